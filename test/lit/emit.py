"""`emit.py FILE.py ARCH STAGE...` compiles the file's `kernel` for its `SIGNATURE`, and prints stages."""

import runpy
import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

path, arch, *stages = sys.argv[1:]
test = runpy.run_path(path)
target = GPUTarget("cuda", int(arch[2:]), 32) if arch.startswith("sm") else GPUTarget("hip", arch, 64)
pointers = [index for index, kind in enumerate(test["SIGNATURE"].values()) if kind.startswith("*")]
hints = {(index,): [["tt.divisibility", 16], ["tt.pointer_range", 32]] for index in pointers}
source = ASTSource(test["kernel"], test["SIGNATURE"], attrs=hints)
compiled = triton.compile(source, target=target, options={"num_warps": test["NUM_WARPS"]})
for stage in stages:
    print(compiled.asm[stage])
