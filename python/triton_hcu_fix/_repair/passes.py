"""Runs the native passes on a host's module. Nothing here changes its arguments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._hosts import bridge, printing, probes
from .._hosts.adapters import Host
from .._hosts.pipeline import Pipeline
from .._hosts.spellings import Spelling
from .._support.errors import RepairError
from .._support.profiles import PROFILES
from .._support.record import Change


class Account(NamedTuple):
    """What the passes and the text repairs have to say of a kernel."""

    #: The passes that changed it, in order.
    applied: tuple[str, ...] = ()
    #: What was knowingly left unrepaired, a sentence each.
    warnings: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    synchronises: bool = False

    def plus(self, later: "Account") -> "Account":
        return Account(
            tuple(dict.fromkeys(self.applied + later.applied)),
            tuple(dict.fromkeys(self.warnings + later.warnings)),
            tuple(dict.fromkeys(self.changes + later.changes)),
            self.synchronises or later.synchronises,
        )


def names_at(profile: str, *points: str) -> list[str]:
    """The passes that a profile runs at these hook points, in order."""
    from .. import _passes

    families = PROFILES[profile].families
    return [row.name for row in _passes.table() if row.point in points and row.family in families]


def run(names: Sequence[str], module: Any, host: Host, pipeline: Pipeline) -> tuple[Any, Account]:
    """A new module if the account lists a pass, and otherwise the one given. Raises `RepairError`."""
    from .. import _passes

    target, spelling, cause = host.target, Spelling(), None
    if dialect := bridge.gpu_dialect(module):
        found = probes.examine(host, pipeline, module, dialect)
        target, spelling, cause = found.applied_to(host, target), found.spelling, found.failure
    outcome = _passes.run(printing.generic_text(module), names, target, spelling)
    if outcome.error:
        raise RepairError(outcome.error) from cause
    changes = (Change(n.pass_name, n.file or None, n.line or None, n.sentence) for n in outcome.notes)
    account = Account(tuple(outcome.applied), tuple(outcome.warnings), tuple(changes), outcome.synchronises)
    return bridge.from_text(outcome.text, module.context) if outcome.applied else module, account
