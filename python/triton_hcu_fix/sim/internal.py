"""What our own commands need from `sim` beyond its public names. None of it is promised to users."""

from ._arguments import allocation, check_dtype, convert
from ._context import Judge
from ._device import requested
from ._errors import ERRORS
from ._explain import explain, name_place, quote
from ._host import ARCHS, DEFAULT_ARCH, describe, import_triton, target
from ._program import Program, is_users
from ._running import stop_all
from ._session import Session, asking, join_session, start_session, watching

__all__ = [
    "ARCHS",
    "DEFAULT_ARCH",
    "ERRORS",
    "Judge",
    "Program",
    "Session",
    "allocation",
    "asking",
    "check_dtype",
    "convert",
    "describe",
    "explain",
    "import_triton",
    "is_users",
    "join_session",
    "name_place",
    "quote",
    "requested",
    "start_session",
    "stop_all",
    "target",
    "watching",
]
