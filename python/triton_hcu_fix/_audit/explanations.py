"""Puts the plugin's record of a kernel into words, for `check --explain`."""

from .._support.record import Change, Record
from .finding import Explanation
from .readers.metadata import Metadata


def _changes(record: Record) -> tuple[Change, ...]:
    placed = sorted(
        dict.fromkeys(record.changes), key=lambda each: (not each.line, each.file or "", each.line or 0)
    )
    # A record that gives lines leaves out the passes that only prepare for others.
    names = [] if placed else record.repairs
    unplaced = [Change(name, None, None, "this pass changed it") for name in names]
    changes = [*placed, *unplaced]
    if record.fallback and not record.is_stock:
        sentence = f"the profile that was asked for failed: {record.fallback}"
        changes.append(Change("fallback", None, None, sentence))
    return tuple(changes)


def explain(kernel: str, artifact: str, metadata: Metadata) -> Explanation:
    record = metadata.record
    if metadata.damage:
        return Explanation(kernel, artifact, "found with a damaged record")
    if record is None:
        state = "compiled without the plugin" if metadata.labels else "found without a .json file to explain"
        return Explanation(kernel, artifact, state)
    if record.is_stock:
        state = "left as stock, because the repair failed" if record.fallback else "exempted from repair"
    elif record.problems:
        state = "not fully repaired"
    else:
        state = f"repaired under the profile {record.profile}" if record.repairs else "in no need of repair"
    return Explanation(kernel, artifact, state, _changes(record))
