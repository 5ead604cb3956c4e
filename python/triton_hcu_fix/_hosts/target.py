"""What the passes need to know about a host. Its adapter fills this in."""

from dataclasses import dataclass

PROFILES = ("hcu", "portable", "ppu", "off")


@dataclass(frozen=True)
class Target:
    profile: str
    #: The lowering descends from AMD's: it drops volatile, and LLVM's AMDGPU backend follows it.
    amdgpu: bool = False
    #: The host's `use_buffer_ops` and `use_buffer_atomics` knobs are both on, and the chip is gfx9.
    buffer_atomics: bool = False
    #: The host itself puts a barrier before a release and after an acquire, as Triton 3.9 does.
    orders_atomics: bool = False
    #: The bytes of LDS that a workgroup can have, if known.
    lds_limit: int | None = None
    #: The kernel leaves no room for more LDS than stock takes. Set on a second attempt, never by an adapter.
    lds_is_full: bool = False
