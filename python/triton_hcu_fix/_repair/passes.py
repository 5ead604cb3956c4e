"""Runs the native passes on a host's module. Nothing here changes its arguments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._hosts import bridge, printing, probes, purity
from .._hosts.adapters import Host
from .._hosts.pipeline import Pipeline
from .._hosts.spellings import Spelling
from .._support.errors import RepairError
from .._support.profiles import PROFILES
from .._support.record import Change

if TYPE_CHECKING:
    from .._passes import Moved, Positions


class Account(NamedTuple):
    """What the passes and the text repairs have to say of a kernel."""

    #: The passes that changed it, in order.
    applied: tuple[str, ...] = ()
    #: What was knowingly left unrepaired, a sentence each.
    warnings: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    synchronises: bool = False
    #: A pass has added a use of LDS.
    takes_lds: bool = False
    #: Where its accesses stood at first, if it synchronises.
    positions: "Positions | None" = None
    #: Those that now stand elsewhere.
    moved: "tuple[Moved, ...]" = ()
    #: The module as the passes left it, in generic form.
    text: str | None = None

    def plus(self, later: "Account") -> "Account":
        return Account(
            tuple(dict.fromkeys(self.applied + later.applied)),
            tuple(dict.fromkeys(self.warnings + later.warnings)),
            tuple(dict.fromkeys(self.changes + later.changes)),
            self.synchronises or later.synchronises,
            self.takes_lds or later.takes_lds,
            self.positions or later.positions,
            later.moved,
        )


def names_at(profile: str, *points: str) -> list[str]:
    """The passes that a profile runs at these hook points, in order."""
    from .. import _passes

    families = PROFILES[profile].families
    return [row.name for row in _passes.table() if row.point in points and row.family in families]


class Survey(NamedTuple):
    """What a run is to do about the positions of the accesses, once its passes are done."""

    records: bool = False
    compares_with: "Positions | None" = None


def run(
    names: Sequence[str],
    module: Any,
    host: Host,
    pipeline: Pipeline,
    text: str | None = None,
    survey: Survey = Survey(),  # noqa: B008
) -> tuple[Any, Account]:
    """A new module if anything changed, and otherwise the one given. Raises `RepairError`.

    `text` is the module in generic form, if that is at hand.
    """
    from .. import _passes

    text = text or printing.generic_text(module)
    target, spelling, cause = host.target, Spelling(), None
    if dialect := bridge.gpu_dialect(module):
        found = probes.examine(host, pipeline, module, dialect, '"tt.scan"' in text)
        target, spelling, cause = found.applied_to(target), found.spelling, found.failure
    outcome = _passes.run(text, names, target, spelling, purity.known(host.name), *survey)
    if outcome.questions:
        purity.ask(host.name, outcome.questions, outcome.text, module.context)
        outcome = _passes.run(text, names, target, spelling, purity.known(host.name), *survey)
    if outcome.error:
        raise RepairError(outcome.error) from cause
    changed = outcome.text
    account = Account(
        tuple(outcome.applied),
        tuple(outcome.warnings),
        tuple(Change(n.pass_name, n.file or None, n.line or None, n.sentence) for n in outcome.notes),
        outcome.synchronises,
        outcome.takes_lds,
        outcome.positions,
        tuple(outcome.moved),
        changed or text,
    )
    return printing.from_text(changed, module.context) if changed else module, account
