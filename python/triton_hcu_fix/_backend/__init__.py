"""The `triton.backends` entry point: a backend that supports no target.

It exists so that Triton imports the package, which activates the plugin where no `.pth` file is read.
"""

from .. import _hook

_hook.install()
