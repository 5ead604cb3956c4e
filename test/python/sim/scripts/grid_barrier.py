"""A reporter's kind of script: written for a GPU, and knowing nothing of the executor."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def meet(arrivals, seen, programs):
    tl.atomic_add(arrivals, 1, sem="release")
    arrived = tl.atomic_add(arrivals, 0)
    while arrived < programs:
        arrived = tl.atomic_add(arrivals, 0)
    tl.store(seen + tl.program_id(0), arrived)


if __name__ == "__main__":
    arrivals = torch.zeros(1, dtype=torch.uint32, device="cuda")
    seen = torch.zeros(8, dtype=torch.int32).cuda()
    meet[(8,)](arrivals, seen, 8, num_warps=1)
    torch.cuda.synchronize()
    print(arrivals.item(), seen.sum().item(), sys.argv[1:])
