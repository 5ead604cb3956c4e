"""A user's program. It never imports the plugin, so it shows whether that became active by itself."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# Hashing Triton's own library would take most of a short child's time.
triton.runtime.cache.triton_key = triton.compiler.compiler.triton_key = lambda: triton.__file__


@triton.jit
def poll(flag):
    here = tl.atomic_add(flag, 0)
    while here < 2:
        here = tl.atomic_add(flag, 0)


@triton.jit
def spin(flag):
    while tl.load(flag, volatile=True) < 2:
        pass


def repairs(kernel=poll, arch="gfx90a"):
    compiled = triton.compile(ASTSource(kernel, {"flag": "*i32"}), target=GPUTarget("hip", arch, 64))
    return getattr(compiled.metadata, "hcu_fix", {}).get("repairs")
