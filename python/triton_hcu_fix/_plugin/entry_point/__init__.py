"""The `triton.backends` entry point: a backend that supports no target.

It exists so that Triton imports the package, which activates the plugin where no `.pth` file is read.
"""

import triton.backends.compiler  # noqa: F401 (so that there is something to wrap)

from .. import hook

hook.activate_in(hook.TRITON)
