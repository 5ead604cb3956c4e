"""`emit.py FILE.py ARCH STAGE...` compiles the file's `kernel` for its `SIGNATURE`, and prints stages."""

import sys

from triton.backends.compiler import GPUTarget
from triton_hcu_fix._hosts import offline
from triton_hcu_fix._support import kernel_file

path, arch, *stages = sys.argv[1:]
test = kernel_file.load(path)
target = GPUTarget("cuda", int(arch[2:]), 32) if arch.startswith("sm") else GPUTarget("hip", arch, 64)
# A launch does not specialise the integer 3.
arguments = {name: offline.Pointer(kind[1:]) if "*" in kind else 3 for name, kind in test.SIGNATURE.items()}
compiled = offline.compile(test.kernel, arguments, target, num_warps=test.NUM_WARPS)
for stage in stages:
    print(compiled.asm[stage])
