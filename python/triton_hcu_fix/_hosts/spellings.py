"""How each generation of Triton spells what the passes emit. `Spelling.cpp` does the translating."""

from typing import NamedTuple

_SWIZZLE = "vec = 1, perPhase = 1, maxPhase = 1, order = [$order]"
_OLD_LAYOUT = f"shared<{{{_SWIZZLE}, hasLeadingOffset = false}}>"

#: For each name of the GPU dialect, the types of a buffer in LDS. A host's parser takes exactly one.
#: `$contents` is a shape with an element type, such as `4x2xi32`.
LDS_TYPES = {
    "ttg": (
        f"!ttg.memdesc<$contents, #ttg.swizzled_shared<{{{_SWIZZLE}}}>, #ttg.shared_memory, mutable>",
        # Snapshots from between 3.2 and 3.3.
        f"!ttg.memdesc<$contents, #ttg.{_OLD_LAYOUT}, #ttg.shared_memory, mutable>",
    ),
    "triton_gpu": (
        # 3.2, and Hygon's 3.0.
        f"!tt.memdesc<$contents, #triton_gpu.{_OLD_LAYOUT}, #triton_gpu.shared_memory, mutable>",
        # 3.0 and 3.1.
        f"!tt.memdesc<$contents, #triton_gpu.{_OLD_LAYOUT}, mutable>",
    ),
}


class Spelling(NamedTuple):
    """The defaults serve for TTIR, where no pass emits anything that differs."""

    #: The op that the host makes of `tl.debug_barrier()`.
    barrier_op: str = "gpu.barrier"
    dialect: str = "ttg"
    lds_type: str = ""
    #: The lowering makes of a buffer a pointer and this many integers for each dimension. Zero if unknown.
    lds_fields: int = 0
    has_unsplat: bool = True
