"""Collects one kernel's text, buffers and expected values, and writes them out as a case file."""

import contextlib
import dataclasses
import itertools
import re
import textwrap

from hypothesis import strategies as st

from .cells import TYPES


@dataclasses.dataclass(frozen=True)
class Place:
    """Who runs a piece of the kernel. Each program of `group` comes here `visits` times."""

    group: range
    visits: int = 1
    #: Kernel text that numbers the visit. Each visit has cells of its own, so none is ever reset.
    visit: str = "0"
    #: A lock is held, so waiting for the whole group would deadlock.
    exclusive: bool = False
    #: Triton's pipeliner cannot compile a call, with or without the repair.
    pipelined: bool = False
    depth: int = 0

    @property
    def size(self):
        return len(self.group)

    @property
    def rank(self):
        """Kernel text for the program's position in its group."""
        shifted = f"(pid - {self.group.start})" if self.group.start else "pid"
        return shifted if self.group.step == 1 else f"({shifted} // {self.group.step})"

    def row(self, rank=None, width=None):
        """Kernel text that numbers each pair of a visit and a rank."""
        rank = rank or self.rank
        return rank if self.visit == "0" else f"({self.visit} * {width or self.size} + {rank})"

    def inner(self, **changes):
        return dataclasses.replace(self, depth=self.depth + 1, **changes)


class Writer:
    """Every program keeps a running total `acc`, which all its warps store at the end."""

    def __init__(self, draw, programs, block):
        self.draw, self.block = draw, block
        self.totals = list(range(programs))
        self.features = set()
        self._arguments = {"out": f"np.zeros({programs} * BLOCK, np.int32)", "two": "2"}
        self._checks, self._functions, self._lines = [], [], []
        self._indent = 1
        self._numbers = itertools.count()

    def pick(self, *choices):
        """One of the choices. A failure shrinks toward the first."""
        return self.draw(st.sampled_from(choices))

    def feature(self, kind, *choices):
        """Picks, and notes the choice, so that a campaign can say what it covered."""
        choice = self.pick(*choices)
        self.features.add(f"{kind}: {getattr(choice, '__name__', getattr(choice, 'name', choice))}")
        return choice

    def type(self, *needs):
        """A type that has one of these atomics."""
        return self.feature("type", *(kind for kind in TYPES if set(needs) & set(kind.atomics)))

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def write(self, *lines):
        self._lines += ["    " * self._indent + line for line in lines]

    @contextlib.contextmanager
    def suite(self, header):
        self.write(f"{header}:")
        length = len(self._lines)
        self._indent += 1
        yield
        if len(self._lines) == length:
            self.write("pass")
        self._indent -= 1

    @contextlib.contextmanager
    def function(self, at, noinline):
        """What is written inside becomes a function of its own, called from here."""
        outer = self._lines, self._indent
        self._lines, self._indent = [], 1
        yield
        self.write("return acc")
        body = "\n".join(self._lines)
        self._lines, self._indent = outer
        used = set(re.findall(r"\w+", body))
        names = [name for name in (*self._arguments, *re.findall(r"[a-z]\w*", at.visit)) if name in used]
        name, parameters = self.name("part"), ", ".join(["acc", *names])
        decorator = "@triton.jit(noinline=True)" if noinline else "@triton.jit"
        self._functions.append(f"{decorator}\ndef {name}({parameters}):\n{self._prologue}\n{body}\n\n\n")
        self.write(f"acc = {name}({parameters})")

    def add(self, at, expression, values):
        """Adds to `acc` an expression whose sum over all visits is values[rank]."""
        self.write(f"acc += {expression}")
        for pid, value in zip(at.group, values, strict=True):
            self.totals[pid] += value

    def store_total(self):
        self.write(f"tl.store(out + pid * {self.block} + lane, acc)")

    def cells(self, stem, kind, first, last):
        """A buffer that starts with the counts `first` and must end with `last`."""
        name = self.name(stem)
        # A 16-bit atomic works on the whole word around it, which must exist and stay as it is.
        self._arguments[name] = f"np.array({kind.stored([*first, 7])}, np.{kind.storage})"
        self._checks.append(f'a["{name}"].tolist() == {kind.stored([*last, 7])}')
        return name

    def tiles(self, stem, rows, check=None, fill=0):
        """An int32 buffer of `rows` tiles. `check` is text about `{}`, the tiles at the end, and `LANE`."""
        name = self.name(stem)
        self._arguments[name] = f"np.full({rows} * BLOCK, {fill}, np.int32)"
        if check:
            self._checks.append(f"({check}).all()".replace("{}", f'a["{name}"].reshape(-1, BLOCK)'))
        return name

    @property
    def _prologue(self):
        return f"    pid = tl.program_id(0)\n    lane = tl.arange(0, {self.block})"

    def case(self, summary, num_warps):
        totals = f'(a["out"].reshape(-1, BLOCK).T == {self.totals}).all()'
        return _CASE.format(
            summary=summary,
            functions="".join(self._functions),
            parameters=", ".join(self._arguments),
            body="\n".join([self._prologue, "    acc = pid", *self._lines]),
            programs=len(self.totals),
            num_warps=num_warps,
            block=self.block,
            arguments="\n".join(f'        "{name}": {value},' for name, value in self._arguments.items()),
            checks=textwrap.indent("\n".join(f"assert {check}" for check in [totals, *self._checks]), "    "),
        )


_CASE = '''\
"""{summary}"""

import numpy as np
import triton
import triton.language as tl


{functions}@triton.jit
def kernel({parameters}):
{body}


KERNEL = kernel
GRID = ({programs},)
NUM_WARPS = {num_warps}
BLOCK = {block}
LANE = np.arange(BLOCK)


def args():
    return {{
{arguments}
    }}


def check(a):
{checks}
'''
