"""The faults that a host may have. The passes and the text repairs go by their names.

A vendor has each fault that its kind of lowering can have, unless a probe clears it. Only upstream's
own releases are judged by one trait for another, since a vendor may have taken either without the other.
"""

from collections.abc import Callable
from typing import NamedTuple


class Evidence(NamedTuple):
    """The defaults are for what has not been probed, and take the safe side."""

    upstream: bool
    amdgpu: bool
    #: FlagTree's language extension is built in.
    has_tle: bool = False
    #: `num_stages` is zero, which asks for AMD's first pipeliner.
    has_first_pipeliner: bool = False
    #: Loads can have the cache modifier `.cv`.
    has_cv_modifier: bool = True
    #: Buffer ops are turned on, in a Triton that may have AMD's first pass for them.
    has_first_pointer_pass: bool = False

    orders_atomics: bool = False
    passes_results_on: bool = False
    stores_results_once: bool = False
    keeps_system_scope: bool = False
    keeps_volatile: bool = False
    scans_each_copy: bool = False
    has_own_barrier_op: bool = False
    has_ttg_dialect: bool = False

    @property
    def is_latest(self) -> bool:
        """Upstream mended CAS and the buffer exchange before it ordered atomics."""
        return self.upstream and self.orders_atomics

    @property
    def is_other_vendor(self) -> bool:
        """A vendor's lowering that does not descend from AMD's."""
        return not self.upstream and not self.amdgpu


class Fault(NamedTuple):
    name: str
    summary: str
    is_present: Callable[[Evidence], bool]


TABLE = (
    Fault(
        "dropped-volatile",
        "No flag or cache modifier makes a load volatile",
        lambda host: (
            not host.has_cv_modifier if host.amdgpu else host.is_other_vendor and not host.keeps_volatile
        ),
    ),
    Fault(
        "unordered-atomics",
        "No barrier stands before a release or after an acquire",
        lambda host: not host.is_latest,
    ),
    Fault(
        "lost-results",
        "Only the thread that ran a tensor atomic gets its result",
        lambda host: not host.passes_results_on,
    ),
    Fault(
        "colliding-results",
        "Each result of a tensor atomic is also written to the first one's place in shared memory",
        lambda host: host.amdgpu and not host.stores_results_once,
    ),
    Fault(
        "repeated-cas",
        "Every thread that holds an element runs a tensor CAS on it",
        lambda host: not host.is_latest,
    ),
    Fault(
        "first-threads-own",
        "A tensor atomic runs in the first threads, whichever threads hold the elements",
        lambda host: not host.passes_results_on and not (host.upstream and host.has_ttg_dialect),
    ),
    Fault(
        "broken-wide-atomics",
        "A CAS with several elements a thread, or an update of two float16 values, does not compile",
        lambda host: host.is_other_vendor,
    ),
    Fault(
        "narrowed-scope",
        "An atomic at the system's scope gets the device's",
        lambda host: host.is_other_vendor and not host.keeps_system_scope,
    ),
    Fault(
        "unordered-bf16-add",
        "An atomic add of bfloat16 ignores its `sem`",
        lambda host: host.is_other_vendor,
    ),
    Fault(
        "unmasked-pairs",
        "A masked atomic on two 16-bit floats obeys only the first one's mask",
        lambda host: not (host.upstream and host.has_own_barrier_op),
    ),
    Fault(
        "misnamed-buffer-atomics",
        "The buffer form of an exchange, or of a signed maximum or minimum, does not compile",
        lambda host: not host.is_latest,
    ),
    Fault(
        "joined-atomics",
        "No barrier stands between two atomics that pass their results through shared memory",
        lambda host: not host.upstream or host.has_tle,
    ),
    Fault(
        "missed-lds-hazards",
        "The analysis that places barriers does not see every use of shared memory",
        lambda host: not host.upstream or host.has_tle,
    ),
    Fault(
        "bare-barriers",
        "A barrier does not wait for the stores to shared memory before it",
        lambda host: host.amdgpu and not host.upstream,
    ),
    Fault(
        "short-scans",
        "A scan along an axis shorter than a wave is wrong in the lanes that hold copies",
        lambda host: host.amdgpu and not host.scans_each_copy,
    ),
    Fault(
        "repeated-pointers",
        "A volatile load aborts the compiler if one thread holds the same pointer twice",
        lambda host: host.is_other_vendor,
    ),
    # On AMD's lineage, the check of each kernel's order finds a pipeliner that has this fault.
    Fault(
        "ignored-loop-stages",
        "The pipeliner reads only the kernel's `num_stages`, and not a loop's own",
        lambda host: host.is_other_vendor or host.has_first_pipeliner,
    ),
    Fault(
        "copied-calls",
        "A call is made twice if two of its pointers come from one argument",
        lambda host: host.amdgpu and host.has_first_pointer_pass,
    ),
    # Each kernel with such a load is its own probe.
    Fault(
        "unparsable-matrix-loads",
        "The layout that `tt.matrix_load` gets in shared memory is printed in a form that has no parser",
        lambda host: False,
    ),
)
BY_NAME = {fault.name: fault for fault in TABLE}
