"""Finds out whether a user's program would really get the repair, by compiling the reports in one."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from ... import __version__
from ..._support import settings as _settings
from .findings import Findings, Report

__all__ = ["Findings", "Report", "examine"]

_PATIENCE = 600
_COMPILE_IN_FULL = {"TRITON_INTERPRET": "0", "TRITON_STORE_BINARY_ONLY": "0"}
_VARIABLES = (
    _settings.MODE,
    _settings.PROFILE,
    _settings.SKIP,
    "FLAGTREE_BACKEND",
    "TRITON_BACKENDS_IN_TREE",
    "TRITON_INTERPRET",
    "TRITON_OVERRIDE_ARCH",
    "AMDGCN_USE_BUFFER_OPS",
    "AMDGCN_USE_BUFFER_ATOMICS",
)
# Importing this package activates it, so the child first notes what `import triton` does by itself.
_CHILD = f"""
import sys
output, sys.path[:] = sys.argv[1], sys.argv[2:]
import triton
by_itself = "triton_hcu_fix._plugin.activation" in sys.modules
from {__name__}.examination import main
main(output, by_itself)
"""


def examine() -> Findings:
    findings = _ask_child()
    findings.version = __version__
    findings.path = str(Path(__file__).parents[2])
    findings.python = f"{platform.python_version()} on {platform.platform()}"
    findings.environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return findings


def _ask_child() -> Findings:
    flags = {"-S": sys.flags.no_site, "-s": sys.flags.no_user_site, "-E": sys.flags.ignore_environment}
    with tempfile.TemporaryDirectory(prefix="triton-hcu-fix-") as folder:
        output = Path(folder, "findings.json")
        command = [sys.executable, *(flag for flag, on in flags.items() if on), "-c", _CHILD, str(output)]
        try:
            child = subprocess.run(
                [*command, *sys.path],
                env={**os.environ, "TRITON_CACHE_DIR": folder, **_COMPILE_IN_FULL},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired:
            return Findings(advice=[f"Triton did not answer in {_PATIENCE} s. Is the device hung?"])
        if output.exists():
            fields = json.loads(output.read_text())
            return Findings(**{**fields, "reports": [Report(**each) for each in fields["reports"]]})

    lines = child.stderr.decode(errors="replace").strip().splitlines()
    cause = lines[-1][:300] if lines else f"exit status {child.returncode}"
    if cause.endswith("No module named 'triton'"):
        advice = "This Python has no Triton. Install FlagTree in it, or: pip install triton==3.6.0"
    else:
        advice = f"Triton failed ({cause}). If it works with {_settings.MODE}=0, please report this."
    return Findings(advice=[advice])
