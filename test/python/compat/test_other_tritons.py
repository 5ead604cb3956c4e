"""Runs the repair's tests again on each other Triton: all of them on two, and the cases on the rest."""

import pytest
import support

REPAIR = support.ROOT / "test" / "python" / "repair"
IN_FULL = ("3.5.1", "3.9.0")
VERSIONS = [
    pytest.param(version, marks=[pytest.mark.full] * only_full)
    for version, only_full in support.OTHER_TRITONS.items()
]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_repair_holds_on(version):
    imported = support.python("-c", "import triton; print(triton.__version__)", triton=version)
    assert imported.stdout.strip() == version
    tests = REPAIR if version in IN_FULL or support.full() else REPAIR / "test_repaired_cases.py"
    arguments = ["-m", "not one_triton", "-q", "--tb=short", "-p", "no:cacheprovider", tests]
    child = support.python("-m", "pytest", *arguments, triton=version, cwd=support.ROOT, timeout=3600)
    assert child.returncode == 0, child.stdout[-8000:] + child.stderr[-2000:]
