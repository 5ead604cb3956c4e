"""Finds out whether a user's program would really get the repair, by compiling the reports in one."""

import os
import platform
import tempfile
from pathlib import Path

from ... import __version__
from ..._support import settings as _settings
from ..._support.child import Child, Lost
from .findings import BUILD_PHASE, Findings, Report, Rule

__all__ = ["Findings", "Report", "Rule", "examine"]

#: In seconds. Each of these kernels compiles in less than one.
_BUILD_PATIENCE = 120.0
_COMPILE_IN_FULL = {"TRITON_INTERPRET": "0", "TRITON_STORE_BINARY_ONLY": "0"}
_VARIABLES = (
    _settings.MODE,
    _settings.PROFILE,
    _settings.SKIP,
    _settings.WATCHDOG,
    "FLAGTREE_BACKEND",
    "TRITON_BACKENDS_IN_TREE",
    "TRITON_INTERPRET",
    "TRITON_OVERRIDE_ARCH",
    "AMDGCN_USE_BUFFER_OPS",
    "AMDGCN_USE_BUFFER_ATOMICS",
)
# Importing this package activates it, so the child first notes what `import triton` does by itself.
_PRELUDE = 'import triton; activated_by_itself = "triton_hcu_fix._plugin.activation" in sys.modules'


def examine() -> Findings:
    findings = _ask_child()
    findings.version = __version__
    findings.path = str(Path(__file__).parents[2])
    findings.python = f"{platform.python_version()} on {platform.platform()}"
    findings.environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return findings


def _ask_child() -> Findings:
    environment = dict(_COMPILE_IN_FULL)
    if _settings.current().watchdog:  # It is compiled in, but must not end the trials' own waits.
        environment[_settings.WATCHDOG] = str(_settings.MAX_POLLS)
    with (
        tempfile.TemporaryDirectory(prefix="triton-hcu-fix-") as cache,
        Child(environment={"TRITON_CACHE_DIR": cache, **environment}, prelude=_PRELUDE) as child,
    ):
        try:
            return _despite_lost_builds(child)
        except Lost as lost:
            if lost.overran:
                return Findings(advice=[f"Triton did not answer ({lost}). Is the device hung?"])
            cause = child.last_words()[:300] or str(lost)
    if cause.endswith("No module named 'triton'"):
        advice = "This Python has no Triton. Install FlagTree in it, or: pip install triton==3.6.0"
    else:
        advice = f"Triton failed ({cause}). If it works with {_settings.MODE}=0, please report this."
    return Findings(advice=[advice])


def _despite_lost_builds(child: Child) -> Findings:
    """A compile that aborts or never ends is a verdict on that build. A new child goes on without it."""
    failures: dict[str, str] = {}
    while True:
        try:
            return child.call(_in_child, failures, _BUILD_PATIENCE)
        except Lost as lost:
            if not lost.phase.startswith(BUILD_PHASE):
                raise
            failures[lost.phase] = child.native_error()[:300] or str(lost)


def _in_child(failures: dict[str, str], patience: float) -> Findings:
    from . import builds, examination

    builds.supervision = builds.Supervision(failures, patience)
    return examination.examine()
