"""A whole library under `run`: FlagGems, whose operators take the place of torch's."""

import os
from pathlib import Path

import pytest
import support

SCRIPT = Path(__file__).parent / "scripts" / "flaggems_sort.py"

pytestmark = pytest.mark.one_triton


def sort(folder, mode, *options):
    path = [str(support.dependency("flaggems")), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"PYTHONPATH": os.pathsep.join(path), "GEMS_VENDOR": "amd", "FLAGGEMS_CACHE_DIR": str(folder)}
    done = support.cli("run", *options, SCRIPT, env={**variables, "TRITON_HCU_FIX": mode})
    assert "Skipped registering" not in done.stderr
    return done


def test_torch_sort_deadlocks_on_stock(tmp_path):
    done = sort(tmp_path, "0", "--no-races")  # Or a race would end the launch first.
    assert done.returncode == 1
    assert "sweep deadlocked" in done.stderr and "flag_gems/ops/sort.py" in done.stderr


def test_torch_sort_is_right_once_repaired(tmp_path):
    done = sort(tmp_path, "strict")
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("True True\n")
