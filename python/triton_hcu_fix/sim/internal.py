"""What our own commands need from `sim` beyond its public names. None of it is promised to users."""

from ._errors import ERRORS
from ._explain import name_place
from ._host import ARCHS, DEFAULT_ARCH, describe
from ._running import stop_all

__all__ = ["ARCHS", "DEFAULT_ARCH", "ERRORS", "describe", "name_place", "stop_all"]
