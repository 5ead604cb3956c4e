"""Puts the plugin's record of a kernel into words, for `check --explain`."""

from .finding import Account, Change
from .readers.metadata import Metadata, Record

#: The passes of release 0.1.0, whose records name them and give no lines.
_RELEASED_PASSES = {
    "pin-cv-loads": "a `.cv` load in a loop is now made on every trip, where stock may read it once",
    "forbid-pipelining": "a loop is no longer pipelined, so that no load moves ahead of a wait",
    "guard-volatile": "volatile loads were hidden from the host's passes, which drop the flag",
    "restore-volatile": "volatile loads now read memory each time, where stock makes plain loads of them",
    "broadcast-atomic-results": "a tensor atomic runs once for each element, and all holders get the result",
    "cast-float-cas": "a CAS on floats now compares their bits, since stock cannot compile it",
    "elect-leader": "one thread now runs the scalar atomics and waits, so that lanes cannot part in them",
    "share-racing-loads": "a value that may change is read once and shared, so that all waves agree on it",
    "order-atomics": "barriers now make each acquire and release cover all waves, and not only its own",
    "lower-leader": "that thread's atomics keep their order and scope, and their results reach every wave",
    "separate-loop-blocks": "loops keep one entry, where merging blocks could split a wave between two",
    "keep-atomic-polls": "a poll stays an atomic, since PPU's acquire load may never see an update",
}


def _changes(record: Record) -> tuple[Change, ...]:
    placed = sorted(dict.fromkeys(record.changes), key=lambda each: (each.file or "", each.line or 0))
    # A record that gives lines leaves out the passes that only prepare for others.
    names = [] if placed else record.repairs
    unplaced = [
        Change(name, None, None, _RELEASED_PASSES.get(name, "this pass changed it")) for name in names
    ]
    left = [Change("not-repaired", None, None, warning) for warning in record.warnings]
    if record.fallback and record.profile != "off":
        left.append(
            Change("fallback", None, None, f"the profile that was asked for failed: {record.fallback}")
        )
    return (*placed, *unplaced, *left)


def account(kernel: str, artifact: str, metadata: Metadata) -> Account:
    record = metadata.record
    if metadata.damage:
        return Account(kernel, artifact, "found with a damaged record")
    if record is None:
        state = "compiled without the plugin" if metadata.labels else "found without a .json file to explain"
        return Account(kernel, artifact, state)
    if record.profile == "off":
        state = "left as stock, because the repair failed" if record.fallback else "exempted from repair"
    else:
        state = f"repaired under the profile {record.profile}" if record.repairs else "in no need of repair"
    return Account(kernel, artifact, state, _changes(record))
