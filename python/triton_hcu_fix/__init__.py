"""Repairs locks, spin waits and grid barriers inside a vendor's prebuilt Triton.

Installing the package activates it. Triton imports this module, so it must stay cheap.
"""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name == "sim":
        import importlib

        return importlib.import_module(f"{__name__}.sim")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
