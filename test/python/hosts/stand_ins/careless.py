"""Passes that move, copy or merge a load across an atomic, as one that nobody has read might.

STAND_IN_PASS names a stage and a pass, as in "ttgir:sink". Like any pass, these keep a value's definition
ahead of its uses, and leave a volatile load alone. They look only at a function's outermost statements.
"""

import os
import re

from . import ir_text

_STATEMENT = re.compile(r"^    [^ }^].*\n(?:    [ }^].*\n)*", re.MULTILINE)
_LOAD = re.compile(r" *(%[\w$.-]+) = tt\.load (?!.*isVolatile = true)(.*?) loc\(")


def _names(statement):
    return set(re.findall(r"%[\w$.-]+", statement))


def _renamed(statements, old, new):
    return [re.sub(rf"{re.escape(old)}(?![\w$.-])", new, each) for each in statements]


def _atomic(statements):
    """The index of the first that holds an atomic."""
    return next((index for index, each in enumerate(statements) if "tt.atomic_" in each), None)


def hoist(before, load, after):
    """Ahead of the last atomic before it, if its operands are there by then."""
    if (distance := _atomic(before[::-1])) is not None:
        start = len(before) - 1 - distance
        if not any(_names(each.partition(" = ")[0]) & _names(load[2]) for each in before[start:]):
            return [*before[:start], load.string, *before[start:], *after]


def sink(before, load, after):
    """Behind the next atomic, if nothing needs it by then."""
    if (at := _atomic(after)) is not None and load[1] not in _names("".join(after[: at + 1])):
        return [*before, *after[: at + 1], load.string, *after[at + 1 :]]


def copy(before, load, after):
    """The uses behind the next atomic get a load of their own."""
    if (at := _atomic(after)) is not None and load[1] in _names("".join(after[at + 1 :])):
        again = _renamed([load.string, *after[at + 1 :]], load[1], f"%again_{load[1][1:]}")
        return [*before, load.string, *after[: at + 1], *again]


def merge(before, load, after):
    """An earlier load of the same pointers serves for it, whatever atomics stand between."""
    for index, earlier in enumerate(map(_LOAD.match, before)):
        if earlier and earlier[2] == load[2] and _atomic(before[index:]) is not None:
            return [*before, *_renamed(after, load[1], earlier[1])]


def _once_a_function(text, change):
    def body(match):
        statements = _STATEMENT.findall(match[0])
        for index, load in enumerate(map(_LOAD.match, statements)):
            if load and (changed := change(statements[:index], load, statements[index + 1 :])):
                return "".join(changed)
        return match[0]

    return re.sub(f"(?:{_STATEMENT.pattern})+", body, text, flags=re.MULTILINE)


def in_stage(stage, module):
    """`module` is TTIR."""
    chosen, _, name = os.environ.get("STAND_IN_PASS", "").partition(":")
    if chosen != stage:
        return module
    return ir_text.edited(module, lambda text: _once_a_function(text, globals()[name]))
