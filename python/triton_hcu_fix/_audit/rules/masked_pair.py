"""A packed f16 or bf16 atomic, whose two elements share the mask bit of the first."""

from collections.abc import Iterator

from ..._analysis import Kind
from ..finding import Rule
from ..places import Place, place_of
from ..readers.pairs import Value, atomic_operands
from .detector import Detector, Fault, IRKernel


def _always_packed(kernel: IRKernel) -> set[Place | None]:
    """A compiler that heeds both mask bits also emits atomics on single elements, to fall back on."""
    halves: dict[Place | None, set[int]] = {}
    for function in kernel.functions:
        for effect in function.global_effects:
            if effect.kind is Kind.ATOMIC and effect.halves:
                halves.setdefault(place_of(kernel.module.trace(effect.trace)), set()).add(effect.halves)
    return {place for place, counts in halves.items() if 1 not in counts}


def _may_part_a_pair(pointer: Value, mask: Value) -> bool:
    # Triton packs along the axis on which it knows the addresses to follow each other.
    along = [axis for axis, pair in pointer.axes.items() if pair.step == 1]
    return bool(along) and all(mask.along(axis).step != 0 for axis in along)


def _in_ir(kernel: IRKernel) -> Iterator[Fault]:
    if not kernel.source or "tt.atomic_rmw fadd" not in kernel.source.text:
        return
    if not (packed := _always_packed(kernel)):
        return
    for line, operands in atomic_operands(kernel.source):
        trace = kernel.source.trace(line)
        is_packed = "f16>" in line and not packed.isdisjoint({None, place_of(trace)})
        if is_packed and len(operands) == 3 and _may_part_a_pair(operands[0], operands[2]):
            yield Fault(
                trace,
                "This atomic was compiled to add two 16-bit elements at a time, under the mask of the "
                "first. Where the mask parts them, it writes one element too many or too few.",
                "add zero where the mask is off, and make the mask end on an even element",
            )


RULE = Rule(
    "masked-pair",
    "error",
    "A packed 16-bit atomic uses one mask bit for two elements",
    """
```python
col = tl.arange(0, BLOCK)
tl.atomic_add(total + col, halves, mask=col < width)  # reported, unless `width` is known to be even
```

Triton 3.3 to 3.6 for AMD, and HCU, add two neighbouring f16 or bf16 elements at a time, under the mask of
the first. With an odd `width`, the element after the end changes too. A mask that starts on an odd element
loses one.

The plugin fixes it. Without the plugin, add zero where the mask is off, and round the mask out to whole
pairs.

The rule needs the `.ttir` file beside the kernel. It cannot see into a mask or an address that comes from a
branch, a `noinline` call or a reshape.
""",
)
DETECTOR = Detector(RULE, ("amd",), _in_ir)
