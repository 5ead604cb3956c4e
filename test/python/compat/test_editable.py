"""An editable install keeps the extensions in site-packages, apart from the Python sources."""

import shutil
from pathlib import Path

import pytest
import support
import triton_hcu_fix

# As the editable install's finder does, before anything is compiled.
COMPILE = """
import sys, triton_hcu_fix
triton_hcu_fix.__path__.append(sys.argv[1])
import support
print(support.compile_case("poll_add_u32_late_arrival").hash, sys.modules["triton_hcu_fix._passes"].__file__)
"""


@pytest.mark.parametrize("rebuilt", ["_passes", pytest.param("_analysis", marks=pytest.mark.full)])
def test_a_rebuild_changes_the_cache_key(rebuilt, tmp_path):
    package, built = Path(triton_hcu_fix.__file__).parent, tmp_path / "built"
    shutil.copytree(package, tmp_path / "sources" / package.name, ignore=shutil.ignore_patterns("*.so"))
    built.mkdir()
    for extension in package.glob("*.so"):
        shutil.copy(extension, built)

    def key():
        done = support.python("-c", COMPILE, built, env={"PYTHONPATH": search_path})
        assert done.stdout.split()[1].startswith(str(built)), done.stderr
        return done.stdout.split()[0]

    search_path = f"{tmp_path / 'sources'}:{Path(support.__file__).parent}"
    before = key()
    assert key() == before
    with next(built.glob(f"{rebuilt}.*")).open("ab") as file:
        file.write(b"rebuilt")
    assert key() != before
