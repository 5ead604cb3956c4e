"""A kernel's `.json` file: its target, and the plugin's record of what it did."""

import json
from typing import Any, NamedTuple, TypeVar

from ..finding import Change

_T = TypeVar("_T")
_MAX_LINE = 2**31 - 1


class Record(NamedTuple):
    profile: str
    repairs: list[str]
    audit: str
    warnings: list[str]
    fallback: str | None
    #: Empty in the records of release 0.1.0, which name only the passes.
    changes: list[Change]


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
        return self.record is not None and self.record.profile != "off"

    @property
    def is_for_ppu(self) -> bool:
        """PPU's IR is NVIDIA's but for its inline assembly, and some builds even call their target "cuda"."""
        return "ppu" in self.labels


def _expect(value: object, kind: type[_T], what: str) -> _T:
    if not isinstance(value, kind) or isinstance(value, bool):
        names: dict[type, str] = {dict: "an object", list: "a list", str: "a string", int: "a number"}
        raise ValueError(f"{what} is not {names[kind]}")
    return value


def _optional(value: object, kind: type[_T], what: str) -> _T | None:
    return None if value is None else _expect(value, kind, what)


def _strings(record: dict[str, Any], key: str) -> list[str]:
    items = _expect(record.get(key, []), list, f"hcu_fix.{key}")
    return [_expect(item, str, f"an item of hcu_fix.{key}") for item in items]


def _change(item: object) -> Change:
    change = _expect(item, dict, "an item of hcu_fix.changes")
    line = _optional(change.get("line"), int, "the line of a change")
    if not 0 <= (line or 0) <= _MAX_LINE:
        raise ValueError("the line of a change is out of range")
    return Change(
        _expect(change.get("pass"), str, "the pass of a change"),
        _optional(change.get("file"), str, "the file of a change") or None,
        line or None,
        _expect(change.get("sentence"), str, "the sentence of a change"),
    )


def _record(value: object) -> Record:
    record = _expect(value, dict, "hcu_fix")
    return Record(
        _expect(record.get("profile"), str, "hcu_fix.profile"),
        _strings(record, "repairs"),
        _expect(record.get("audit", ""), str, "hcu_fix.audit"),
        _strings(record, "warnings"),
        _optional(record.get("fallback"), str, "hcu_fix.fallback"),
        [_change(item) for item in _expect(record.get("changes", []), list, "hcu_fix.changes")],
    )


def parse(data: bytes) -> Metadata:
    try:
        fields = _expect(json.loads(data), dict, "it")
    except (ValueError, RecursionError):
        return Metadata(damage="it is not a whole JSON object")
    target = fields["target"] if isinstance(fields.get("target"), dict) else {}
    labels = (fields.get("backend_name"), target.get("backend"))
    metadata = Metadata(str(fields.get("name", "")), str(target.get("arch", "")), labels)
    if "hcu_fix" not in fields:
        return metadata
    try:
        record = _record(fields["hcu_fix"])
    except ValueError as error:
        return metadata._replace(damage=str(error))
    return metadata._replace(labels=(*labels, record.profile), record=record)
