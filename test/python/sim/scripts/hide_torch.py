"""Importing this makes torch look as if it were not installed."""

import sys
from importlib.machinery import PathFinder

_find_spec = PathFinder.find_spec
PathFinder.find_spec = classmethod(
    lambda _, name, *rest: None if name == "torch" else _find_spec(name, *rest)
)
assert "torch" not in sys.modules
