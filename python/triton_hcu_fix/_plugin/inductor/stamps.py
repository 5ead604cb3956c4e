"""What we keep beside a binary that has left Triton's cache, and with it its metadata."""

from typing import Any, NamedTuple

from ..._support import settings as _settings
from ..._support.record import Record
from .. import cache_key, loading


class Stamp(NamedTuple):
    name: str
    hash: str
    #: `cache_key.build_key` at the time.
    key: str
    record: Record
    provisional: bool

    @staticmethod
    def of(metadata: Any) -> "Stamp | None":
        """For a kernel that was compiled under the present settings. None if the plugin left it alone."""
        try:
            record = Record.of(metadata)
        except ValueError:  # `loading` has said that it is damaged.
            return None
        return record and Stamp(
            metadata.name, metadata.hash, current_key(), record, loading.is_provisional(metadata)
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data, so that torch can load the file where the plugin is not installed."""
        return {**self._asdict(), "record": self.record.to_json()}

    @staticmethod
    def from_json(value: Any) -> "Stamp | None":
        """None for what is no stamp of ours, which then counts as stock."""
        try:
            return Stamp(**{**value, "record": Record.from_json(value["record"])})
        except (TypeError, KeyError, ValueError):
            return None

    def announce(self) -> None:
        loading.announce(self.name, self.hash, self.record)


def current_key() -> str:
    return cache_key.build_key(_settings.current())
