"""What the passes need to know about a host."""

from typing import NamedTuple

from .._support.profiles import PROFILES


class Target(NamedTuple):
    profile: str
    #: The lowering descends from AMD's: it drops volatile, and LLVM's AMDGPU backend follows it.
    amdgpu: bool = False
    #: The host's `use_buffer_ops` and `use_buffer_atomics` knobs are both on, and the chip is gfx9.
    buffer_atomics: bool = False
    #: The host itself puts a barrier before a release and after an acquire, as Triton 3.9 does.
    orders_atomics: bool = False
    #: The bytes of LDS that a workgroup can have, if known.
    lds_limit: int | None = None
    #: The kernel leaves no room for more LDS than stock takes. Set on a second attempt, never by a host.
    lds_is_full: bool = False
    #: Every thread that holds an element gets a tensor atomic's result, and not only the one that ran it.
    tensor_results_reach_copies: bool = True
    #: To pass those results on, each owner also writes its own to the first element's place in LDS.
    tensor_results_collide: bool = False
    #: Every thread that holds an element runs a tensor CAS on it.
    cas_runs_in_every_copy: bool = False
    #: The host puts a barrier between the read of one atomic's result from LDS and the next one's write.
    separates_atomics: bool = True
    #: The lowering of a volatile load aborts if one thread holds the same pointer twice.
    volatile_needs_whole_layout: bool = False
    #: A masked atomic on a pair of 16-bit floats obeys only the first one's mask.
    pairs_ignore_mask: bool = True
    #: The host cannot compile the buffer form of an exchange, or of a signed maximum or minimum.
    buffer_swap_fails: bool = True
    #: AMD's scan of a short axis gives wrong values to the lanes that hold copies.
    scans_miss_copies: bool = False
    #: The host may put a barrier between a store to LDS and a load, and no wait for the store.
    leaves_barriers_bare: bool = False
    #: The host starts loads early in any kernel, and not only around a loop that it pipelines.
    hoists_every_load: bool = False
    #: Loads can have the cache modifier `.cv`.
    has_cv_modifier: bool = True
    #: The pipeliner obeys a loop's own stage count. If not, it reads only the kernel's `num_stages`.
    reads_loop_stages: bool = True
    #: A wait that polls this many times in a row fails the launch. Zero means never.
    watchdog: int = 0

    @property
    def gfx9_instructions(self) -> bool:
        return PROFILES[self.profile].gfx9_instructions
