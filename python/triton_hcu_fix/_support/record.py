"""What the plugin did to one kernel: `hcu_fix` in its metadata. It is written, read and checked here alone.

Caches hold two versions of it. Version 1 has no `changes`, and is otherwise the same as version 2.
"""

from typing import Any, NamedTuple, TypeVar

from .profiles import OFF

KEY = "hcu_fix"

#: The states of the self-check. A kernel that was left as stock is `UNAUDITED`.
PASSED, FAILED, UNAUDITED, NOT_NEEDED = "passed", "failed", "unaudited", "not needed"

#: These words mark a warning about a kernel that is fully repaired.
ADVICE = "is repaired, but other compilers break it"

_T = TypeVar("_T")
_MAX_LINE = 2**31 - 1


class DamagedRecord(ValueError):
    """The message names the field that is wrong."""


class Change(NamedTuple):
    """What one repair did at one line of the user's source."""

    pass_name: str
    file: str | None
    line: int | None
    sentence: str


class Record(NamedTuple):
    #: The profile that was really applied: "off" for a kernel that was skipped or given up.
    profile: str
    #: The passes and the text repairs that changed the kernel, in order.
    repairs: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    audit: str = UNAUDITED
    #: Repeated whenever the kernel is loaded from a cache.
    warnings: tuple[str, ...] = ()
    #: Why the profile is not the one that was asked for.
    fallback: str | None = None
    #: The plugin's.
    version: str = ""
    #: The kernel talks to other programs through memory. False in a record that does not say.
    synchronises: bool = False

    @property
    def is_stock(self) -> bool:
        return self.profile == OFF

    @property
    def problems(self) -> list[str]:
        """Why the kernel may still hang or give wrong values. Empty for one that the user exempted."""
        if problems := [each for each in self.warnings if not is_advice(each)]:
            return problems
        if self.is_stock and self.fallback:
            return [f"the repair failed: {self.fallback}"]
        return ["the repaired kernel failed the self-check"] if self.audit == FAILED else []

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "repairs": list(self.repairs),
            "changes": [
                {"pass": each.pass_name, "file": each.file, "line": each.line, "sentence": each.sentence}
                for each in self.changes
            ],
            "audit": self.audit,
            "warnings": list(self.warnings),
            "fallback": self.fallback,
            "version": self.version,
            "synchronises": self.synchronises,
        }

    @staticmethod
    def from_json(value: object) -> "Record":
        """Raises `DamagedRecord`."""
        fields = _expect(value, dict, KEY)
        return Record(
            _expect(fields.get("profile"), str, f"{KEY}.profile"),
            _strings(fields, "repairs"),
            tuple(map(_change, _expect(fields.get("changes", []), list, f"{KEY}.changes"))),
            _expect(fields.get("audit", UNAUDITED), str, f"{KEY}.audit"),
            _strings(fields, "warnings"),
            _optional(fields.get("fallback"), str, f"{KEY}.fallback"),
            _expect(fields.get("version", ""), str, f"{KEY}.version"),
            fields.get("synchronises") is True,
        )

    @staticmethod
    def of(metadata: object) -> "Record | None":
        """From a compiled kernel's `metadata`. None if the plugin did not see it. Raises `DamagedRecord`."""
        return Record.from_json(getattr(metadata, KEY)) if hasattr(metadata, KEY) else None


def is_advice(warning: str) -> bool:
    """Such a warning is no error, even under `strict`."""
    return warning.partition(": ")[0].endswith(ADVICE)


def _expect(value: object, kind: type[_T], what: str) -> _T:
    if not isinstance(value, kind) or isinstance(value, bool):
        names: dict[type, str] = {dict: "an object", list: "a list", str: "a string", int: "a number"}
        raise DamagedRecord(f"{what} is not {names[kind]}")
    return value


def _optional(value: object, kind: type[_T], what: str) -> _T | None:
    return None if value is None else _expect(value, kind, what)


def _strings(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    items = _expect(fields.get(key, []), list, f"{KEY}.{key}")
    return tuple(_expect(item, str, f"an item of {KEY}.{key}") for item in items)


def _change(item: object) -> Change:
    change = _expect(item, dict, f"an item of {KEY}.changes")
    line = _optional(change.get("line"), int, "the line of a change")
    if not 0 <= (line or 0) <= _MAX_LINE:
        raise DamagedRecord("the line of a change is out of range")
    return Change(
        _expect(change.get("pass"), str, "the pass of a change"),
        _optional(change.get("file"), str, "the file of a change") or None,
        line or None,
        _expect(change.get("sentence"), str, "the sentence of a change"),
    )
