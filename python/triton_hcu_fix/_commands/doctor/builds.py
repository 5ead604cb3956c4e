"""In the child: compiles a kernel as a launch would, and audits it."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

from ..._hosts import adapters, offline
from ..._support import notify
from ..._support import settings as _settings
from ..._support.profiles import PROFILES
from .findings import UNAUDITED

COMPILE_ERROR = "compile-error"


class Build(NamedTuple):
    llir: str | None
    #: The rules of `check` that it breaks, or "compile-error" or "unaudited".
    faults: list[str]
    #: What the plugin or the compiler said against it.
    problems: list[str]
    repairs: list[str]


@contextlib.contextmanager
def stock() -> Iterator[None]:
    with mock.patch.dict(os.environ, {_settings.MODE: "0"}):
        yield


def build(kernel: Any, arguments: dict[str, Any], num_warps: int, target: Any) -> Build:
    try:
        compiled = offline.compile(kernel, arguments, target, num_warps=num_warps)
        llir, record = compiled.asm["llir"], getattr(compiled.metadata, "hcu_fix", {})
    except Exception as error:
        return Build(
            None, [COMPILE_ERROR], [f"{kernel.__name__} does not compile: {notify.summary(error)}"], []
        )
    faults = _faults(llir, compiled.asm["ttir"], adapters.for_target(target))
    return Build(llir, faults, record.get("warnings", []), record.get("repairs", []))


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
