"""Small kernels that the tests of the driver share, so that each is compiled once."""

import inspect

import support
import triton
import triton.language as tl


@triton.jit
def scale(x, out, n, stride, factor, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = index < n
    tl.store(out + index, tl.load(x + index * stride, mask=live) * factor, mask=live)


@triton.jit
def poke(out, offset):
    tl.store(out + offset, 7)


@triton.jit
def increment_unlocked(cell):
    tl.store(cell, tl.load(cell) + tl.program_id(0) + 1)


@triton.jit
def count_for_ever(cell):
    while tl.atomic_add(cell, 2) != 1:
        pass


@triton.jit
def gather_through_table(table, out):
    me = tl.program_id(0)
    tl.store(out + me, tl.load(tl.load(table + me).to(tl.pointer_type(tl.int32))))


def launch_case(case):
    """Launches a case, given as a module or by its name, and returns its arguments."""
    case = support.load_case(case) if isinstance(case, str) else case
    arguments = case.args()
    case.KERNEL[case.GRID](**arguments, num_warps=case.NUM_WARPS)
    return arguments


def line_of(kernel, text):
    """The number of the last line of `kernel` that holds `text`."""
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + max(index for index, line in enumerate(lines) if text in line)
