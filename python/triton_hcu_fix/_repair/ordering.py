"""Takes a kernel through one of the host's early stages, and again if that stage has moved an access.

`Analysis/Positions.h` describes the check.
"""

from collections.abc import Sequence
from typing import Any

from .._hosts import printing
from .._hosts.adapters import Host
from .._hosts.pipeline import Metadata, Pipeline
from . import attempts
from .attempts import Attempt, Draft
from .passes import Account
from .triage import Triage

#: Holding one access can let a pass move another. The last attempt also pipelines nothing.
_MOST_ATTEMPTS = 4


def through_stage(draft: Draft, metadata: Metadata, host: Host, pipeline: Pipeline) -> Attempt:
    """If the repair fails, the attempt is stock's and says why. An error is the host's own."""
    stage, stock_pipeline = draft.due, pipeline
    for attempts_left in reversed(range(_MOST_ATTEMPTS)):
        try:
            draft = attempts.printed(draft)
            ready = _prepare(draft, host, pipeline)
            repaired = ready.original and attempts.advance(ready, metadata, host, pipeline)
        except Exception as error:
            draft = draft._replace(failure=error)
            break
        attempt = repaired or attempts.stock(ready, stage, metadata, pipeline)
        try:
            if attempts_left and _has_unreadable_matrix_load(ready, attempt.draft):
                draft, host = _unspent(draft, ready), host.with_faults(("unparsable-matrix-loads", True))
                continue
            checked = attempts.prepare(f"after_{stage}", attempt.draft, host, pipeline)
            moved = checked.account.moved
            # A guess is only a reason to pin. Once that is done, it is another access that was rewritten.
            moved = tuple(
                each
                for each in moved
                if not each.is_guess or (attempts_left and each.key not in host.target.pinned)
            )
            if not moved or not attempts_left:
                return attempt._replace(draft=_with_warnings(checked, moved))
            draft = _unspent(draft, ready)
        except Exception as error:
            draft = attempt.draft._replace(failure=error)
            if not repaired:
                return attempt._replace(draft=draft)
            break
        host = host.with_target(pinned=host.target.pinned.union(each.key for each in moved))
        pipeline = pipeline.with_options(num_stages=1) if attempts_left == 1 else pipeline
    return attempts.stock(draft, stage, metadata, stock_pipeline)


def _prepare(draft: Draft, host: Host, pipeline: Pipeline) -> Draft:
    # Gluon's first stage is `ttgir`, and what it takes is TTGIR already.
    if draft.due == pipeline.early[0]:
        return attempts.prepare("frontend", draft, host, pipeline)
    if draft.due != "ttgir":
        return draft
    draft = draft._replace(ttir=str(draft.module) if draft.triage.may_synchronise else None)
    return attempts.prepare("before_ttgir", draft, host, pipeline)


def _has_unreadable_matrix_load(before: Draft, after: Draft) -> bool:
    is_at_risk = before.due == "ttgir" and '"tt.matrix_load"' in (before.text or "")
    return is_at_risk and before.account.synchronises and not printing.survives(after.module)


def _unspent(draft: Draft, ready: Draft) -> Draft:
    """`draft` as it was, where the stage has had its module."""
    if ready.module is not draft.module or draft.text is None:
        return draft
    module = printing.parse(draft.text, draft.module.context)
    return draft._replace(module=module, triage=Triage(module))


def _with_warnings(draft: Draft, moved: Sequence[Any]) -> Draft:
    return draft._replace(
        account=draft.account.plus(Account(warnings=tuple(each.sentence for each in moved)))
    )
