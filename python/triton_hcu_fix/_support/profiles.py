"""The profiles. Each is a choice among the passes, and of what they may emit."""

from typing import NamedTuple


class Profile(NamedTuple):
    #: The families of faults that it repairs. `Passes.h` gives each pass its family.
    families: tuple[str, ...] = ()
    #: The passes may emit gfx9's own instructions.
    gfx9_instructions: bool = False
    #: The profile that stands in on another chip, or if the host rejects this one's repair.
    fallback: str | None = None


OFF = "off"
PROFILES = {
    "hcu": Profile(("volatile", "common", "lowering"), gfx9_instructions=True, fallback="portable"),
    "portable": Profile(("volatile", "common", "lowering")),
    "ppu": Profile(("volatile", "common", "promoted_polls")),
    "volatile": Profile(("volatile",)),
    OFF: Profile(),
}
