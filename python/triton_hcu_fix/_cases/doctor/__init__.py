"""Finds out whether a user's program would really get the repair, by building cases as it would."""

import os
import platform
from pathlib import Path

from ... import __version__
from ..._support import settings as _settings
from ..._support.child import Lost
from ..supervisor import COMPILE_LIMIT, Supervisor
from .findings import Findings
from .survey import PRELUDE, survey

__all__ = ["Findings", "examine"]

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


def examine() -> Findings:
    environment = dict(_COMPILE_IN_FULL)
    if _settings.current().watchdog:  # It is compiled in, but must not end the cases' own waits.
        environment[_settings.WATCHDOG] = str(_settings.MAX_POLLS)
    with Supervisor(COMPILE_LIMIT, environment=environment, prelude=PRELUDE) as supervisor:
        findings = _examine(supervisor)
    findings.version = __version__
    findings.path = str(Path(__file__).parents[2])
    findings.python = f"{platform.python_version()} on {platform.platform()}"
    findings.environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return findings


def _examine(supervisor: Supervisor) -> Findings:
    try:
        findings, host = supervisor.child.call(survey)
    except Lost as lost:
        return Findings(advice=[_why_lost(lost, supervisor.child.last_words()[:300] or str(lost))])
    if host:
        from .examination import Examination  # It needs the native modules, which the survey has tried.

        Examination(supervisor.run, host, findings).conduct()
    return findings


def _why_lost(lost: Lost, cause: str) -> str:
    if lost.overran:
        return f"Triton did not answer ({lost}).{' Is the device hung?' * (lost.phase == 'device')}"
    if cause.endswith("No module named 'triton'"):
        return "This Python has no Triton. Install FlagTree in it, or: pip install triton==3.6.0"
    return f"Triton failed ({cause}). If it works with {_settings.MODE}=0, please report this."
