"""Small loops with no atomic that synchronises, some of which stock Triton gives two entries."""

import itertools

import numpy as np

ARGUMENTS = {"x": np.zeros(1, np.int32), "y": np.zeros(1, np.int32), "n": 7, "start": 3, "is_on": True}

#: What stands before the loop and at the end of its body. Each sets `top`, or leaves it to the body.
_ENDINGS = {
    "reduction": "top = tl.max(tl.load(near))",
    "scaled_reduction": "top = tl.max(tl.load(near)) - n",
    "scan": "row = tl.cumsum(tl.load(near), 0)",
    "masked_load": "top = tl.load(y, mask=is_on, other=0)",
    "masked_tensor_load": "row = tl.load(far, mask=live, other=0)",
    "plain_load": "top = tl.load(y)",
    "scalar_store": "tl.store(y, top)",
    "tensor_store": "tl.store(far, row, mask=live)",
    "dropped_atomic": 'tl.atomic_add(y, top, sem="relaxed")',
}
_LOOPS = {
    "while": ("while top > 0:", ""),
    "counting_while": ("while top > trips:", "trips += 1"),
    "for": ("for i in range(n):", ""),
    "for_from_sum": ("for i in range(start + n, 99):", ""),
}
_KERNEL = """
@triton.jit
def {name}(x, y, n, start, is_on):
    lane = tl.arange(0, 256)
    near, far, live = x + lane, y + lane.to(tl.int64) * n, lane < n
    tl.store(far, tl.load(near), mask=live)
    tl.debug_barrier()
    top, trips, row = start, 0, lane
    {ending}
    {loop}
        top = tl.sum(tl.load(near) + row * top)
        tl.store(near, top)
        tl.debug_barrier()
        {ending}
        {step}
    tl.store(near, row + top)
"""


def write(path):
    """Returns the names of the kernels."""
    names, text = [], "import triton\nimport triton.language as tl\n"
    for (shape, (loop, step)), (kind, ending) in itertools.product(_LOOPS.items(), _ENDINGS.items()):
        names.append(f"{shape}_{kind}")
        text += _KERNEL.format(name=names[-1], ending=ending, loop=loop, step=step)
    path.write_text(text)
    return names
