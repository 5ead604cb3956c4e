"""Activates triton-hcu-fix after `pip install --target DIR`, when DIR is on PYTHONPATH.

Python reads no `.pth` file there, and FlagTree skips the entry point. Any other kind of install puts this
file in the environment's root, which is not on the path, so it does nothing.
"""

import sys
from importlib.machinery import PathFinder
from os.path import dirname, realpath


def _run_the_one_this_hides() -> None:
    here = realpath(dirname(__file__))
    folders = [realpath(folder) for folder in sys.path]
    later = [folder for folder in folders[folders.index(here) + 1 :] if folder != here]
    spec = PathFinder.find_spec(__name__, later)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        module = sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(module)


try:
    import triton_hcu_fix  # noqa: F401
finally:
    _run_the_one_this_hides()
