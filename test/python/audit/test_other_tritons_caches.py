"""`check` on the caches of stock Triton 3.0 to 3.9. Each has its own LLVM, and its own faults."""

from pathlib import Path

import pytest
import support

pytestmark = pytest.mark.one_triton

FILL = """
import sys, support
from triton_hcu_fix._hosts import offline

kernels, target = support.load_file(sys.argv[1]), support.gpu_target("gfx90a")
for name in ("lock", "relay", "pair", "tickets", "harmless"):
    arguments = {"p": offline.Pointer("i32"), "h": offline.Pointer("fp16"), "n": 7}
    offline.compile(getattr(kernels, name), arguments, target)
"""
KERNELS = Path(__file__).with_name("portable_kernels.py")
#: For a rule and the start of its line, the minor versions that have the fault.
FAULTS = {
    ("irreducible-loop", "while held == 1:"): range(8),
    ("lost-volatile", "seen = tl.load("): range(9),
    ("endless-loop", "while seen == 0:"): range(9),
    ("masked-pair", "tl.atomic_add(h"): range(3, 7),
    ("unshared-result", "old = tl.atomic_add("): range(5),
}


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(version, marks=[pytest.mark.full] * is_full)
        for version, is_full in support.OTHER_TRITONS.items()
    ],
)
def test_a_cache_of_another_triton(check, findings, tmp_path, version):
    env = {"TRITON_HCU_FIX": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    done = support.python("-c", FILL, KERNELS, triton=version, env=env)
    assert done.returncode == 0, done.stderr
    lines = KERNELS.read_text().splitlines()
    found = {
        (each["rule"], lines[each["line"] - 1].strip())
        for each in findings(tmp_path)
        if each["level"] == "error"
    }
    named = {
        next((key for key in FAULTS if key[0] == rule and line.startswith(key[1])), (rule, line))
        for rule, line in found
    }
    assert named == {key for key, minors in FAULTS.items() if int(version.split(".")[1]) in minors}
    done = check(tmp_path)
    assert "Audited 5 kernels" in done.out and done.err == ""
    assert "Audited 5 kernels" in check(*tmp_path.glob("*/*.amdgcn")).out
