"""What the passes need to know about a host."""

import enum
from typing import NamedTuple

from .._support.profiles import PROFILES
from . import faults
from .faults import Evidence


class LdsBudget(enum.IntEnum):
    """How much LDS the repair may take beyond stock's."""

    FREE = 0
    #: Only what the contract cannot be kept without.
    TIGHT = 1
    NONE = 2


class Target(NamedTuple):
    profile: str
    evidence: Evidence
    #: Faults that the host has, or lacks, whatever the evidence: from its source, or from `opt`'s flags.
    known_faults: tuple[tuple[str, bool], ...] = ()
    #: The host's `use_buffer_ops` and `use_buffer_atomics` knobs are both on, and the chip is gfx9.
    buffer_atomics: bool = False
    #: The lanes of a wave may combine their operands before an atomic, as on CDNA3 and CDNA4.
    combines_lanes: bool = False
    #: Every integer atomic works on every kind of memory, and not only add, swap and CAS.
    has_all_integer_atomics: bool = False
    #: LLVM's name for the device's scope. Empty if the host does not make LLVM's own atomics.
    device_scope: str = ""
    #: The bytes of LDS that a workgroup can have, if known.
    lds_limit: int | None = None
    #: A wait that polls this many times in a row fails the launch. Zero means never.
    watchdog: int = 0

    #: The kernel does not synchronise, whatever it has come to look like.
    is_ordinary: bool = False

    # These change only for a second attempt.
    lds_budget: LdsBudget = LdsBudget.FREE
    #: The host's last compiler is given inline assembly.
    takes_assembly: bool = True
    #: The accesses that the host's passes have moved.
    pinned: frozenset[str] = frozenset()

    @property
    def amdgpu(self) -> bool:
        """The lowering descends from AMD's: it drops volatile, and LLVM's AMDGPU backend follows it."""
        return self.evidence.amdgpu

    @property
    def has_cv_modifier(self) -> bool:
        return self.evidence.has_cv_modifier

    @property
    def gfx9_instructions(self) -> bool:
        return PROFILES[self.profile].gfx9_instructions

    @property
    def needs_volatile(self) -> bool:
        """The profile leaves alone every kernel that has no volatile load."""
        return PROFILES[self.profile].families == ("volatile",)

    def has(self, fault: str) -> bool:
        return dict(self.known_faults).get(fault, faults.BY_NAME[fault].is_present(self.evidence))
