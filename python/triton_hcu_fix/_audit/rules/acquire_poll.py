"""A loop that an acquire load steers, on PPU."""

from collections.abc import Iterator
from functools import partial

from ..._analysis import Kind
from ..finding import Rule
from .detector import Detector, Fault, IRKernel

_VENDORS = ("ppu",)


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    for function in kernel.functions if kernel.vendor in _VENDORS else ():
        for loop in function.loops:
            for read in loop.steering:
                if read.kind is Kind.LOAD and read.acquires:
                    yield Fault(
                        function.trace(read.trace, loop.trace),
                        "This poll was compiled to an acquire load, which on PPU may never see another "
                        "program's update. The loop can hang.",
                        'poll with `sem="acq_rel"`',
                        draw=partial(function.graph, loop.blocks),
                    )


RULE = Rule(
    "acquire-poll",
    "error",
    "A poll was promoted to an acquire load on PPU",
    """
```python
while tl.atomic_add(counter, 0, sem="acquire") < n:  # reported on PPU
    pass
```

PPU's backend turns a scalar add of zero into a load. A user of a PPU-ZW810E reported that the acquire form
never sees the other programs' updates, so the kernel hangs.

The plugin fixes it. Without the plugin, poll with `sem="acq_rel"`, which stays an atomic.

A kernel counts as PPU's if its inline assembly has the prefix `ppu.`, or its metadata names that backend or
profile. With `TRITON_HCU_FIX_PROFILE=nvidia=ppu`, all NVIDIA kernels do.
""",
)
DETECTOR = Detector(RULE, _VENDORS, _in_ir)
