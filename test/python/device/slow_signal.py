"""A wait that ends by itself after a second, on an NVIDIA card."""

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import globaltimer


@triton.jit
def slow_signal(flag, out, nanoseconds):
    if tl.program_id(0) == 0:
        start = globaltimer()
        while globaltimer() - start < nanoseconds:
            pass
        tl.atomic_xchg(flag, 8, sem="release")
    else:
        while tl.atomic_add(flag, 0, sem="acquire") < 8:
            pass
        tl.store(out, 1)


flag = torch.full((1,), 7, dtype=torch.int32, device="cuda")
out = torch.zeros_like(flag)
slow_signal[(2,)](flag, out, 1_000_000_000)
print("out =", out.item())
