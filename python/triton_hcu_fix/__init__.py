"""Repairs locks, spin waits and grid barriers inside a vendor's prebuilt Triton.

Importing the package activates it, and once it is installed every Python start-up does, so this module
must stay cheap. That is also too early for pytest to rewrite its assertions: PYTEST_DONT_REWRITE.
"""

import os

from ._plugin import hook

__version__ = "0.3.0"
#: Set by `run`, so that the Python processes which a program starts get its device too.
_RUN = "_TRITON_HCU_FIX_RUN"


def _join_run() -> None:
    import importlib

    importlib.import_module(f"{__name__}.sim.internal").join_session()


hook.install()
if _RUN in os.environ:
    hook.after_import(["torch", "triton"], _join_run)


def require() -> None:
    """Raises `RuntimeError`, with the reason, unless this process repairs kernels for its active backend."""
    import importlib

    importlib.import_module(f"{__name__}._plugin.status").require()


def __getattr__(name: str) -> object:
    if name == "sim":
        import importlib

        return importlib.import_module(f"{__name__}.sim")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
