"""The environment variables. They are read at each compile, so one process can compile both ways."""

import functools
import os
from typing import NamedTuple

from .errors import InputError
from .profiles import PROFILES

MODE = "TRITON_HCU_FIX"
PROFILE = "TRITON_HCU_FIX_PROFILE"
SKIP = "TRITON_HCU_FIX_SKIP"
WATCHDOG = "TRITON_HCU_FIX_WATCHDOG"
LOG = "TRITON_HCU_FIX_LOG"
VARIABLES = (MODE, PROFILE, SKIP, WATCHDOG, LOG)
#: A wait counts its polls in 32 bits.
MAX_POLLS = 2**31 - 1


class Settings(NamedTuple):
    mode: str
    #: (backend, profile), sorted.
    profiles: tuple[tuple[str, str], ...]
    #: Names of kernels, sorted.
    skip: tuple[str, ...]
    #: A sentence for each bad value. Its default stands in for it, so that a typo never means stock.
    mistakes: tuple[str, ...]
    #: The polls in a row after which a wait fails the launch. Zero means never.
    watchdog: int = 0
    #: Whether to name each synchronising kernel as it is loaded.
    log: bool = False

    @property
    def enabled(self) -> bool:
        return self.mode != "0"

    @property
    def strict(self) -> bool:
        return self.mode == "strict"


def current() -> Settings:
    return _parse(*(os.environ.get(name, "") for name in VARIABLES))


def validated() -> Settings:
    """For commands, which refuse a bad value where a user's program only gets a warning."""
    settings = current()
    if settings.mistakes:
        raise InputError("; ".join(settings.mistakes))
    return settings


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


@functools.lru_cache(maxsize=16)
def _parse(mode_text: str, profile_text: str, skip_text: str, watchdog_text: str, log_text: str) -> Settings:
    mistakes = []
    mode = mode_text.strip().lower() or "1"
    if mode not in ("0", "1", "strict"):
        mistakes.append(f"{MODE} must be 1, 0 or strict, not {mode_text!r}")
        mode = "1"

    profiles = {}
    for item in _items(profile_text):
        backend, _, profile = (part.strip().lower() for part in item.partition("="))
        if backend and profile in PROFILES:
            profiles[backend] = profile
        else:
            choices = ", ".join(PROFILES)
            mistakes.append(f"{PROFILE} takes backend=profile, with a profile among {choices}, not {item!r}")

    try:
        watchdog = int(watchdog_text.strip() or 0)
    except ValueError:
        watchdog = -1
    if not 0 <= watchdog <= MAX_POLLS:
        mistakes.append(f"{WATCHDOG} must be a number of polls from 0 to {MAX_POLLS}, not {watchdog_text!r}")
        watchdog = 0

    log = log_text.strip() or "0"
    if log not in ("0", "1"):
        mistakes.append(f"{LOG} must be 1 or 0, not {log_text!r}")

    skip = tuple(sorted(set(_items(skip_text))))
    return Settings(mode, tuple(sorted(profiles.items())), skip, tuple(mistakes), watchdog, log == "1")
