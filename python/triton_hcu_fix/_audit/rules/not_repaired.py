"""What the plugin's own record says is wrong with a kernel. The code may show none of it."""

import re
from collections.abc import Iterator

from ..._support.record import Record
from ..finding import Finding, Rule

RULE = Rule(
    "not-repaired",
    "error",
    "The plugin could not fully repair this kernel",
    """
The [record](repairs.md#the-record) in the kernel's `.json` file says that the repair left something out, or
that it failed and the kernel was compiled as stock. The plugin warned of this when it compiled the kernel,
but a warning from a worker process is easily missed.

The message repeats the cause. If that has passed, as a full disk does, delete the kernel's folder and the
compile caches above it, and run the job again. Otherwise change the kernel as the message says.

A kernel named in `TRITON_HCU_FIX_SKIP` is not reported, nor one that got the `portable` repair in place of
`hcu`, which is complete too.
""",
)
_PLACE = re.compile(r"(?<!\S)(\S+\.py):(\d{1,9})\b")


def in_record(record: Record, kernel: str, artifact: str) -> Iterator[Finding]:
    remedy = (
        "Remove the cause, then delete this build's folder so that it is compiled again."
        if record.is_stock
        else "The kernel can still hang or give wrong values, and must change."
    )
    for problem in record.problems:
        place = None if record.is_stock else _PLACE.search(problem)
        file, line = (place[1], int(place[2]) or None) if place else (None, None)
        said = f"The plugin's record says: {problem.rstrip('.')}."
        yield Finding(RULE.name, RULE.level, kernel, artifact, file, line, said, remedy)
