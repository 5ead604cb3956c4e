"""A kernel's `.json` file: its target, and the plugin's record of what it did."""

import json
from typing import NamedTuple

from ..._support.record import KEY, DamagedRecord, Record


class Metadata(NamedTuple):
    name: str = ""
    arch: str = ""
    #: Whatever may name the vendor: the backend, the target and the profile.
    labels: tuple[object, ...] = ()
    #: None if the kernel was compiled without the plugin.
    record: Record | None = None
    #: Why the file or its record cannot be read.
    damage: str | None = None

    @property
    def was_repaired(self) -> bool:
        return self.record is not None and not self.record.is_stock

    @property
    def is_for_ppu(self) -> bool:
        """PPU's IR is NVIDIA's but for its inline assembly, and some builds even call their target "cuda"."""
        return "ppu" in self.labels


def parse(data: bytes) -> Metadata:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return Metadata(damage="it is not a whole JSON object")
    target = fields["target"] if isinstance(fields.get("target"), dict) else {}
    labels = (fields.get("backend_name"), target.get("backend"))
    metadata = Metadata(str(fields.get("name", "")), str(target.get("arch", "")), labels)
    if KEY not in fields:
        return metadata
    try:
        record = Record.from_json(fields[KEY])
    except DamagedRecord as error:
        return metadata._replace(damage=str(error))
    return metadata._replace(labels=(*labels, record.profile), record=record)
