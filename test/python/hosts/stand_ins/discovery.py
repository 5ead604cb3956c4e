"""Stands in for FlagTree's `triton/backends/__init__.py`, which loads one entry point and skips the rest."""

import importlib
import importlib.metadata
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from .compiler import BaseBackend
from .driver import DriverBase

_ROOT = Path(__file__).parent


def borrow(stock_backend, package):
    """A private copy of a stock backend's compiler module, for the stand-in to build on."""
    path = (_ROOT / "compiler.py").resolve().parent / stock_backend / "compiler.py"
    spec = importlib.util.spec_from_file_location(f"{package}._borrowed", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def tool(folder, name):
    return str(_ROOT / "tools" / folder / "bin" / name)


def _only_class(module_name, base):
    members = vars(importlib.import_module(module_name)).values()
    (cls,) = {c for c in members if isinstance(c, type) and issubclass(c, base) and not inspect.isabstract(c)}
    return cls


def _packages():
    if os.environ.get("TRITON_BACKENDS_IN_TREE") == "1":
        return {path.parent.name: f"{__name__}.{path.parent.name}" for path in _ROOT.glob("*/driver.py")}
    active = os.environ.get("FLAGTREE_BACKEND") or (_ROOT / "FLAGTREE_BACKEND").read_text()
    entry_points = importlib.metadata.entry_points(group="triton.backends")
    return {entry.name: entry.value for entry in entry_points if entry.name == active}


backends = {
    name: SimpleNamespace(
        compiler=_only_class(f"{package}.compiler", BaseBackend),
        driver=_only_class(f"{package}.driver", DriverBase),
    )
    for name, package in _packages().items()
}
