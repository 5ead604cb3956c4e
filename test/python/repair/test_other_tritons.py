"""Runs this folder's tests again on each other Triton. CI has the oldest and the newest."""

from pathlib import Path

import pytest
from support import ROOT, python

VERSIONS = ["3.5.1", "3.9.0", *(v for v in ("3.7.1", "3.8.0") if (ROOT / ".deps" / f"triton-{v}").is_dir())]


@pytest.mark.one_triton
@pytest.mark.parametrize("version", VERSIONS)
def test_the_repair_holds_on(version):
    assert python("-c", "import triton; print(triton.__version__)", triton=version).stdout.strip() == version
    arguments = ["-m", "not one_triton", "-q", "--tb=short", "-p", "no:cacheprovider", Path(__file__).parent]
    child = python("-m", "pytest", *arguments, triton=version, cwd=ROOT, timeout=900)
    assert child.returncode == 0, child.stdout[-8000:] + child.stderr[-2000:]
