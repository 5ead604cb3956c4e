"""Collects one kernel's text, buffers and expected values, and writes them out as a case file."""

import contextlib
import dataclasses
import re
import textwrap

from hypothesis import strategies as st

from .buffers import HOMES, OVERLAPPING, Buffers, literal
from .cells import TYPES

#: In the docstring of a case that the race detector must not judge.
RACY = "A plain load races on purpose."
#: The feature of a kernel in which a thread may access several elements at once.
WIDE = "accesses: wide"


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

    @property
    def turns(self):
        """Each pair of a visit and a rank, in the order of `row`."""
        return [(visit, rank) for visit in range(self.visits) for rank in range(self.size)]

    def inner(self, **changes):
        return dataclasses.replace(self, depth=self.depth + 1, **changes)


class Writer:
    """Every program keeps a running total `acc`, which all its warps store at the end."""

    def __init__(self, draw, host, programs, threads, block):
        self.draw, self.host, self.threads, self.block = draw, host, threads, block
        self.totals = list(range(programs))
        self.features, self.imports = set(), set()
        self.arch = self.feature("arch", *host.chips)
        #: Whether a plain load races on purpose, and whether asserts are compiled.
        self.is_racy = self.is_debug = False
        self.buffers = Buffers(programs, block)
        self._homes = self.pick(*[HOMES[:1]] * 2, HOMES[1:2], HOMES[1:2], HOMES[2:3], HOMES)
        self._overlaps = self.pick(False, False, False, True)
        self._checks, self._functions, self._lines = [], [], []
        self._indent = 1
        self._names = []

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
        self._names.append(f"{stem}{len(self._names)}")
        return self._names[-1]

    def write(self, *lines):
        self._lines += ["    " * self._indent + re.sub(r"\w+", self._either_name, line) for line in lines]

    def _either_name(self, word):
        return (
            self.pick(word[0], self.buffers.aliases[word[0]]) if word[0] in self.buffers.aliases else word[0]
        )

    def define(self, function):
        self._functions.append(f"{function}\n\n\n")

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
    def function(self, noinline):
        """What is written inside becomes a function of its own, called from here."""
        outer, older = (self._lines, self._indent), list(self._names)
        self._lines, self._indent = [], 1
        yield
        self.write("return acc")
        body = "\n".join(self._lines)
        self._lines, self._indent = outer
        used = set(re.findall(r"\w+", body))
        names = [name for name in dict.fromkeys(["out", "two", *self.buffers.views, *older]) if name in used]
        name, parameters = self.name("part"), ", ".join(["acc", *names])
        decorator = "@triton.jit(noinline=True)" if noinline else "@triton.jit"
        self.define(f"{decorator}\ndef {name}({parameters}):\n{self._prologue}\n{body}")
        self.write(f"acc = {name}({parameters})")

    def add(self, at, expression, values):
        """Adds to `acc` an expression whose sum over all visits is values[rank]."""
        self.write(f"acc += {expression}")
        for pid, value in zip(at.group, values, strict=True):
            self.totals[pid] += value

    def store_total(self):
        self.write(f"tl.store(out + pid * {self.block} + lane, acc)")

    def check(self, condition, *names):
        """`condition` must hold at the end of every element. `{0}`, `{1}` stand for the named buffers."""
        self._checks.append(f"np.all({condition.format(*(self.buffers.views[name] for name in names))})")

    def cells(self, stem, kind, first, last=None, overlapping=None):
        """A buffer that starts with the counts `first` and must end with `last`.

        Unless `overlapping` is False it may be passed twice, and then only scalar accesses keep their order.
        """
        homes = OVERLAPPING if (self._overlaps if overlapping is None else overlapping) else None
        # A 16-bit atomic works on the whole word around it, which must exist and stay as it is.
        name = self._buffer(stem, kind.storage, kind.stored([*first, 7]), homes)
        if last is not None:
            self._checks.append(f"{self.buffers.views[name]}.tolist() == {literal(kind.stored([*last, 7]))}")
        return name

    def tiles(self, stem, rows, check=None, fill=0):
        """An int32 buffer of `rows` tiles. `check` is text about `{}`, the tiles at the end, and `LANE`."""
        name = self._buffer(stem, "int32", [fill] * (rows * self.block))
        if check:
            self.check(check.replace("{}", "{0}.reshape(-1, BLOCK)"), name)
        return name

    def words(self, stem, count):
        return self._buffer(stem, "int32", [0] * count)

    def halves(self, stem, count):
        return self._buffer(stem, "float16", [0] * count)

    def _buffer(self, stem, dtype, values, homes=None):
        name = self.name(stem)
        self.buffers.add(name, dtype, values, self.feature("memory", *(homes or self._homes)))
        return name

    @property
    def _prologue(self):
        return f"    pid = tl.program_id(0)\n    lane = tl.arange(0, {self.block})"

    def case(self, summary, num_warps):
        totals = f'(a["out"].reshape(-1, BLOCK).T == {self.totals}).all()'
        arguments = self.buffers.arguments()
        pointers = [f"    {line}" for line in self.buffers.pointers]
        return _CASE.format(
            summary=f"{summary} {RACY}" if self.is_racy else summary,
            imports="".join(f"{line}\n" for line in sorted(self.imports)),
            functions="".join(self._functions),
            options="(debug=True)" * self.is_debug,
            parameters=", ".join(arguments),
            body="\n".join([self._prologue, *pointers, "    acc = pid", *self._lines]),
            programs=len(self.totals),
            num_warps=num_warps,
            block=self.block,
            arguments="\n".join(f'        "{name}": {value},' for name, value in arguments.items()),
            checks=textwrap.indent("\n".join(f"assert {check}" for check in [totals, *self._checks]), "    "),
        )


_CASE = '''\
"""{summary}"""

import numpy as np
import triton
{imports}import triton.language as tl


{functions}@triton.jit{options}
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
