"""The chips of AMD's kind, for the passes, the executor and the commands."""

from typing import Literal, NamedTuple


class Chip(NamedTuple):
    """The defaults are for a chip that has no row, and take the safe side."""

    #: The generation that its backend lowers for. Hygon's backend calls its own chips CDNA3 or CDNA4.
    family: Literal["CDNA1", "CDNA2", "CDNA3", "CDNA4", "other"] = "other"
    #: The most LDS that one workgroup can have.
    lds_bytes: int = 64 << 10
    #: On AMD's chips, a release covers other waves' stores from before a barrier. On Hygon's, a barrier
    #: does not wait for vector memory, so each wave must wait for its own.
    memory_model: Literal["amd", "hygon"] = "hygon"
    #: The chip whose instructions and caches the executor runs it with, if any.
    runs_as: Literal["gfx90a", "gfx942"] | None = None

    @property
    def is_hygons(self) -> bool:
        return self.memory_model == "hygon" and self.runs_as is not None


CHIPS = {
    "gfx908": Chip("CDNA1", memory_model="amd"),
    "gfx90a": Chip("CDNA2", memory_model="amd", runs_as="gfx90a"),
    "gfx940": Chip("CDNA3", memory_model="amd"),
    "gfx941": Chip("CDNA3", memory_model="amd"),
    "gfx942": Chip("CDNA3", memory_model="amd", runs_as="gfx942"),
    "gfx950": Chip("CDNA4", 160 << 10, "amd"),
    "gfx1250": Chip("other", 320 << 10, "amd"),
    # Only Hygon's 3.0 knows gfx926.
    "gfx926": Chip("CDNA3", runs_as="gfx90a"),
    "gfx928": Chip("CDNA3", runs_as="gfx90a"),
    # Hygon's sources disagree about its LDS, and too large a limit would let a repair outgrow the chip.
    "gfx92a": Chip("CDNA3", runs_as="gfx90a"),
    "gfx936": Chip("CDNA3", runs_as="gfx90a"),
    "gfx938": Chip("CDNA3", runs_as="gfx90a"),
    "gfx946": Chip("CDNA4", 160 << 10, runs_as="gfx90a"),
}


def named(arch: str) -> Chip:
    """`arch` may have features after it, as in `gfx90a:xnack-`."""
    return CHIPS.get(arch.partition(":")[0], Chip())
