"""The hosts that the plugin knows. A row holds only what cannot be learned by asking the host."""

from typing import NamedTuple

from .._support.profiles import OFF, PROFILES


class Adapter(NamedTuple):
    """One kind of backend. The defaults are for one that has no row, and take the safe side."""

    title: str = "no adapter"
    profile: str = OFF
    #: The arguments of each `GPUTarget` that is worth trying when there is no device to ask.
    offline_targets: tuple[tuple[str, str | int, int], ...] = ()
    #: (package, mark): the vendor also ships under an upstream package's name, marked as in 3.3.0+das.
    disguise: tuple[str, str] | None = None
    #: Upstream's own lowering, so one small kernel shows how it treats every atomic.
    upstream: bool = False
    #: Each stage takes the output of the one before. Iluvatar's last stage does not.
    chained_stages: bool = False
    #: The faults that its source shows it to have, or to lack, where no probe can.
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    #: The LDS of a workgroup, for a chip that the table of chips does not describe.
    lds_bytes: int | None = None

    def default_profile(self, arch: str) -> str:
        return for_chip(self.profile, arch)


def for_chip(profile: str, arch: str) -> str:
    """Another chip's code generator would abort on gfx9's intrinsics."""
    if PROFILES[profile].gfx9_instructions and not arch.startswith("gfx9"):
        return PROFILES[profile].fallback or OFF
    return profile


#: By the backend's package. Where a Triton has several, the first most likely needs the repair.
ADAPTERS = {
    "hcu": Adapter(
        "Hygon HCU",
        "hcu",
        offline_targets=(("hip", "gfx90a", 64), ("hip", "gfx936", 64)),
        disguise=("amd", "das"),
        chained_stages=True,
    ),
    "metax": Adapter(
        "MetaX",
        "portable",
        offline_targets=(("maca", 80, 64),),
        chained_stages=True,
        has=("lost-results",),
        lds_bytes=64 << 10,
    ),
    "ppu": Adapter(
        "T-Head PPU",
        "ppu",
        offline_targets=(("ppu", 80, 32), ("cuda", 80, 32)),
        disguise=("nvidia", "ppu"),
        chained_stages=True,
        lacks=("repeated-cas", "ignored-loop-stages"),
    ),
    "mthreads": Adapter(
        "Moore Threads", "volatile", offline_targets=(("musa", "ph1", 32),), chained_stages=True
    ),
    "amd": Adapter(
        "AMD", "hcu", offline_targets=(("hip", "gfx90a", 64),), upstream=True, chained_stages=True
    ),
    "nvidia": Adapter(
        "NVIDIA",
        offline_targets=(("cuda", 80, 32),),
        upstream=True,
        chained_stages=True,
        lacks=("repeated-cas",),
    ),
}
