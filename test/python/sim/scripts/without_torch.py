"""Uses most of the driver, on whichever Triton is on the path, with torch made unimportable."""

import gc
import sys

import hide_torch  # noqa: F401
import numpy as np
import triton
import triton.language as tl
from triton_hcu_fix import sim


@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 512)], key=[], reset_to_zero=["total"])
@triton.jit
def dot(pair, total, factor, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(pair[0] + index) * tl.load(pair[1] + index)) * factor)


x, total = np.arange(513, dtype=np.float32), np.zeros(1, np.float32)
with sim.device(sys.argv[1]) as device:
    kernel = dot[lambda meta: (512 // meta["BLOCK"],)]((x[1:], np.ones(512, np.float32)), total, 0.5)
    try:
        dot[(1,)]((x[1:8].copy()[1:], np.ones(512, np.float32)), total.copy(), 0.5)
    except sim.FaultError as error:
        print("fault at line", next(w for w in error.launch.waves if w.state == "stopped").source[0].line)
print(triton.__version__, device.arch, total[0], "tt.pointer_range" in kernel.asm["ttir"])

# Triton 3.8 and later ask the active driver to unload a kernel that is collected.
del dot, kernel
gc.collect()
