"""Repairs locks, spin waits and grid barriers inside a vendor's prebuilt Triton.

Importing the package activates it, and once it is installed every Python start-up does, so this module
must stay cheap. That is also too early for pytest to rewrite its assertions: PYTEST_DONT_REWRITE.
"""

from ._plugin import hook

__version__ = "0.1.0"

hook.install()


def __getattr__(name: str) -> object:
    if name == "sim":
        import importlib

        return importlib.import_module(f"{__name__}.sim")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
