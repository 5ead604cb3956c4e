"""The same kernels from the oldest and the newest Triton, whose LLVMs pick other instructions."""

from pathlib import Path

import pytest
import support

HERE = Path(__file__).parent
SAMPLE = (
    "integer_arithmetic and int16 or exact and float16 or math or reductions or test_dot and 32 or attention"
)


@pytest.mark.parametrize(
    ("version", "arch"), [pytest.param("3.5.1", "gfx90a", marks=pytest.mark.full), ("3.9.0", "gfx942")]
)
def test_kernels_from(version, arch):
    files = [HERE / "test_elementwise_kernels.py", HERE / "test_block_kernels.py"]
    choice = f"{arch} and ({SAMPLE} or formats or spilled)"
    child = support.python(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", *files, "-k", choice, triton=version
    )
    assert child.returncode == 0, child.stdout + child.stderr
