"""Attempts at taking a kernel through the host's stages. One that fails leaves nothing to undo.

    frontend -> [ttir] -> after_ttir -> before_ttgir -> [ttgir] -> after_ttgir
        -> before_lowering -> [MetaX's mlir] -> [llir] -> [the rest]

A stage destroys its input and writes to the metadata. So an attempt gives it a module that the passes
made, and a copy of the metadata. Only stock's attempt, which comes last, spends the kernel's own module.
"""

from typing import Any, NamedTuple

from .._hosts import printing
from .._hosts.adapters import Host
from .._hosts.pipeline import Metadata, Pipeline
from . import passes, text_repairs
from .passes import Account
from .triage import Triage

#: Where the host's pipeliner ignores a loop's stage count, this pass's request is made for the whole kernel.
_FORBIDS_PIPELINING = "forbid-pipelining"
#: In generic form, all that the passes before the ttgir stage act on. A `.cv` load is volatile by then.
_BEFORE_TTGIR = ('"scf.for"', "isVolatile = true", "hcu_fix.guard", '"tt.matrix_load"')


class Draft(NamedTuple):
    """A kernel between two stages."""

    module: Any
    #: The stage that takes it next.
    due: str
    triage: Triage
    account: Account = Account()
    #: The kernel as it was before any pass changed it. None while it is still stock.
    original: "Draft | None" = None
    #: The TTIR of a kernel that may synchronise, for the self-check.
    ttir: str | None = None
    #: Why the repair was given up. The module is then stock's.
    failure: Exception | None = None
    #: The module in generic form, once it has been printed.
    text: str | None = None
    #: The passes have found that it does not synchronise, so nothing is left to do until the lowering.
    is_ordinary: bool = False


class Attempt(NamedTuple):
    draft: Draft
    metadata: Metadata
    #: The output of each stage from the lowering on, as far as they ran.
    outputs: dict[str, Any]


def printed(draft: Draft) -> Draft:
    """With its text, if the passes will read it. A stage that must run again then has its input."""
    is_read = draft.triage.may_synchronise and draft.text is None and not draft.is_ordinary
    return draft._replace(text=printing.generic_text(draft.module)) if is_read else draft


def may_act(point: str, draft: Draft, host: Host) -> bool:
    """Whether the passes of a hook point that comes before a stage may have anything to do."""
    if host.target.pinned:
        return True
    is_known = draft.is_ordinary or draft.account.positions
    if point == "before_ttgir" and is_known and not host.target.has("copied-calls"):
        return not draft.is_ordinary and any(sign in (draft.text or sign) for sign in _BEFORE_TTGIR)
    return draft.triage.may_act(point)


def prepare(point: str, draft: Draft, host: Host, pipeline: Pipeline) -> Draft:
    """Runs the passes of a hook point. After a stage, it also checks where the accesses now stand."""
    positions = draft.account.positions
    if point.startswith("after_"):
        survey, acts = passes.Survey(compares_with=positions), positions is not None
    else:
        survey = passes.Survey(records=positions is None and point != "before_lowering")
        acts = may_act(point, draft, host)
    if not acts:
        return draft
    if draft.is_ordinary and (draft.original or draft).triage.reduces_by_descriptor:
        host = host.with_target(is_ordinary=True)
    names = passes.names_at(host.profile, point)
    module, account = passes.run(names, draft.module, host, pipeline, draft.text, survey)
    told = draft._replace(account=draft.account.plus(account), text=account.text)
    if survey.records:
        told = told._replace(is_ordinary=account.positions is None)
    if module is draft.module:
        return told
    return told._replace(module=module, triage=Triage(module), original=draft.original or draft)


def advance(draft: Draft, metadata: Metadata, host: Host, pipeline: Pipeline) -> Attempt:
    """Takes a repaired kernel through one stage, up to `ttgir`."""
    if _FORBIDS_PIPELINING in draft.account.applied and host.target.has("ignored-loop-stages"):
        pipeline = pipeline.with_options(num_stages=1)
    metadata = dict(metadata)
    return Attempt(_through_stage(draft, metadata, pipeline), metadata, {})


def lower(draft: Draft, metadata: Metadata, host: Host, pipeline: Pipeline) -> Attempt:
    """Lowers a repaired kernel, and runs the later stages too: a vendor's compiler may be what rejects it.

    Triton stores each stage's output at once, so it must not see any from an attempt that fails.
    """
    metadata, outputs, source = dict(metadata), {}, draft.module
    for name in pipeline.late:
        output, account = text_repairs.run(name, pipeline.stages[name](source, metadata), host.target)
        draft = draft._replace(account=draft.account.plus(account))
        outputs[name] = source = output
        # What is not text is the binary, or a module that the next stage would change before it is stored.
        if not isinstance(output, str) or (name == "llir" and not host.adapter.chained_stages):
            break
    return Attempt(draft, metadata, outputs)


def for_lowering(draft: Draft, host: Host, pipeline: Pipeline) -> Draft:
    """Runs the last passes. A repaired kernel comes out in a module of its own, for `lower` to spend."""
    ready = prepare("before_lowering", draft, host, pipeline)
    if ready.original and ready.module is draft.module:
        return ready._replace(
            module=printing.parse(ready.text or printing.generic_text(draft.module), draft.module.context)
        )
    return ready


def stock(draft: Draft, last: str, metadata: Metadata, pipeline: Pipeline) -> Attempt:
    """What the host alone makes of the kernel, up to the stage `last`. An error here is the host's own."""
    if draft.original:
        draft = draft.original._replace(account=Account(), failure=draft.failure)
    metadata, outputs = dict(metadata), {}
    names = list(pipeline.stages)
    for name in names[names.index(draft.due) : names.index(last) + 1]:
        draft = _through_stage(draft, metadata, pipeline)
        if name in pipeline.late:
            outputs[name] = draft.module
    return Attempt(draft, metadata, outputs)


def _through_stage(draft: Draft, metadata: Metadata, pipeline: Pipeline) -> Draft:
    names = [*pipeline.stages, ""]
    module = pipeline.stages[draft.due](draft.module, metadata)
    # Stages change a module in place, so an ordinary kernel is looked at only once.
    is_new = module is not draft.module and draft.due in pipeline.early
    triage = Triage(module) if is_new else draft.triage
    return draft._replace(module=module, due=names[names.index(draft.due) + 1], triage=triage, text=None)
