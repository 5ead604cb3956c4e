"""In the child: compiles a kernel as a launch would, and audits it."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from unittest import mock

from ..._hosts import adapters, offline
from ..._support import child, notify
from ..._support import settings as _settings
from ..._support.profiles import PROFILES
from .findings import BUILD_PHASE, UNAUDITED

COMPILE_ERROR = "compile-error"


class Build(NamedTuple):
    llir: str | None
    #: The rules of `check` that it breaks, or "compile-error" or "unaudited".
    faults: list[str]
    #: What the plugin or the compiler said against it.
    problems: list[str]
    repairs: list[str]


class Supervision(NamedTuple):
    #: Why an earlier child was lost, by its phase.
    failures: Mapping[str, str] = {}
    patience: float = child.PATIENCE


supervision = Supervision()


@contextlib.contextmanager
def stock() -> Iterator[None]:
    with mock.patch.dict(os.environ, {_settings.MODE: "0"}):
        yield


def build(kernel: Any, arguments: dict[str, Any], num_warps: int, target: Any) -> Build:
    phase = f"{BUILD_PHASE} {kernel.__name__} {target} {_settings.current().mode}"
    if phase in supervision.failures:
        return _failed(kernel, supervision.failures[phase])
    child.enter(phase, patience=supervision.patience)
    try:
        compiled = offline.compile(kernel, arguments, target, num_warps=num_warps)
        llir, record = compiled.asm["llir"], getattr(compiled.metadata, "hcu_fix", {})
    except Exception as error:
        return _failed(kernel, notify.summary(error))
    finally:
        child.enter("examine")
    faults = _faults(llir, compiled.asm["ttir"], adapters.for_target(target))
    return Build(llir, faults, record.get("warnings", []), record.get("repairs", []))


def _failed(kernel: Any, cause: str) -> Build:
    return Build(None, [COMPILE_ERROR], [f"{kernel.__name__} does not compile: {cause}"], [])


def _faults(llir: str, ttir: str, host: adapters.Host) -> list[str]:
    try:
        from ..._audit import UnreadableIR, audit_ir
    except ImportError:
        return [UNAUDITED]
    promotes = any(
        "promoted_polls" in PROFILES[name].families for name in (host.profile, host.adapter.profile)
    )
    try:
        found = audit_ir(llir, ttir=ttir, promotes_acquire_polls=promotes)
    except UnreadableIR:
        return [UNAUDITED]
    return sorted({each.rule for each in found if each.level == "error"})
