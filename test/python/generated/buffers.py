"""A kernel's buffers: how it gets a pointer to each, and how the case file makes and finds it."""

import itertools

import numpy as np

#: An argument of its own; side by side with others in one argument; behind a table of pointers; and
#: an argument whose address goes through an integer.
HOMES = ("argument", "workspace", "table", "integer")
#: One array passed twice, and two views of one. Each mention of such a buffer takes either argument.
OVERLAPPING = ("twice", "views")


def literal(values):
    """Python text for a list, with long runs written as products."""
    counted = next((index for index, value in enumerate(values) if value != index), len(values))
    if counted >= 8:
        return f"list(range({counted})) + {literal(values[counted:])}"
    runs = [(value, len(list(run))) for value, run in itertools.groupby(values)]
    # Python's compiler recurses once for each `+`.
    if len(runs) > 100 or all(length < 8 for _, length in runs):
        return str(list(values))
    return " + ".join(f"[{value}] * {length}" if length > 1 else f"[{value}]" for value, length in runs)


class Buffers:
    def __init__(self, programs, block):
        #: Kernel text that defines each pointer that is not an argument.
        self.pointers = []
        #: For each buffer, text that finds it in `check`.
        self.views = {}
        #: For each buffer that has one, its second name.
        self.aliases = {}
        self._own = {"out": f"np.zeros({programs} * BLOCK, np.int32)", "two": "2"}
        self._table, self._workspace, self._words = [], [], 0

    def add(self, name, dtype, values, home):
        array, pointer = f"np.array({literal(values)}, np.{dtype})", f"tl.pointer_type(tl.{dtype})"
        if home == "workspace":
            self._add_to_workspace(name, dtype, values)
        elif home in OVERLAPPING:
            self._add_overlapping(name, dtype, values, skip=8 * (home == "views"))
        elif home == "table":
            self.pointers.append(f"{name} = tl.load(table + {len(self._table)}).to({pointer})")
            self.views[name] = f'a["table"][{len(self._table)}]'
            self._table.append(array)
        else:
            argument = name if home == "argument" else f"{name}_base"
            self._own[argument], self.views[name] = array, f'a["{argument}"]'
            if home == "integer":
                self.pointers.append(f"{name} = ({argument}.to(tl.int64) + (two - 2)).to({pointer})")

    def _add_overlapping(self, name, dtype, values, skip):
        alias = self.aliases[name] = f"{name}_alias"
        self._own[f"{name}_whole"] = f"({name} := np.array({literal([0] * skip + values)}, np.{dtype}))"
        self._own[name] = f"{name}[{skip}:]" if skip else name
        self.pointers.append(f"{alias} = {name}_whole + {skip}")
        self.views[name] = self.views[alias] = f'a["{name}"]'

    def _add_to_workspace(self, name, dtype, values):
        """It is made of int32 words, and each buffer starts at a multiple of 8 bytes."""
        size = np.dtype(dtype).itemsize
        padded = [*values, *[0] * (-len(values) % (8 // size))]
        start, self._words = self._words, self._words + len(padded) * size // 4
        self._workspace.append(f"np.array({literal(padded)}, np.{dtype}).view(np.int32)")
        cast = f".to(tl.pointer_type(tl.{dtype}))" * (dtype != "int32")
        self.pointers.append(f"{name} = (work + {start}){cast}")
        self.views[name] = f'a["work"][{start}:{self._words}].view(np.{dtype})[:{len(values)}]'

    def arguments(self):
        """Text for each of the kernel's arguments."""
        shared = {
            "work": self._workspace and f"np.concatenate([{', '.join(self._workspace)}])",
            "table": self._table and f"[{', '.join(self._table)}]",
        }
        return self._own | {name: text for name, text in shared.items() if text}
