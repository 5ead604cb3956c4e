"""How the values of a TTIR differ between the two elements of a pair: 2k and 2k + 1 along an axis.

This is the part of Triton's axis analysis that says whether one mask bit can serve a packed atomic.
What it cannot see into gets the benefit of the doubt, as a value that is the same for both elements.
A value that a loop carries is taken as it is on the first trip.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .ttir import Source

_NAME = r"%[\w.$-]+"
_VALUE = re.compile(_NAME)
_OPERATION = re.compile(rf'\s*(?:({_NAME})(?::\d+)? = )?"?([\w.]+)"?(.*)')
_PARAMETER = re.compile(rf"({_NAME}): [^%{{]*(\{{[^}}]*\}})?")
_CARRIED = re.compile(rf"({_NAME}) = ({_NAME})(?=[,)])")
_INDUCTION = re.compile(rf"({_NAME}) = ({_NAME})\S* to \S+ step ({_NAME})")
_NUMBER = re.compile(r"-?\d{1,20}")
_HINT = re.compile(r"tt\.(divisibility|contiguity|constancy) = (?:dense<)?\[?([\d, ]+)")
_KEEPS_VALUE = ("arith.extsi", "arith.extui", "arith.trunci", "tt.broadcast", "tt.splat", "tt.bitcast")
_ELEMENTWISE = ("arith.", "math.", "tt.addptr", "tt.load", "tt.atomic_", "tt.extern_elementwise")


class Pair(NamedTuple):
    #: The second element less the first: 0, 1, or None for anything else.
    step: int | None
    first_is_even: bool


class Value(NamedTuple):
    #: Every element is.
    is_even: bool
    #: Only the axes along which it may vary.
    axes: dict[int, Pair]

    def along(self, axis: int) -> Pair:
        return self.axes.get(axis, Pair(0, self.is_even))


_UNSEEN = Value(True, {})


def _step(name: str, predicate: str, pairs: list[Pair]) -> int | None:
    steps = [pair.step for pair in pairs]
    if all(step == 0 for step in steps):
        return 0
    if name in ("arith.addi", "tt.addptr"):
        return 1 if set(steps) == {0, 1} else None
    if name == "arith.subi":
        return 1 if steps == [1, 0] else 0 if steps == [1, 1] else None
    # 2k and 2k + 1 lie on the same side of an even number.
    if all(pair.first_is_even for pair in pairs):
        if name == "arith.cmpi":
            unparted = [1, 0] if predicate in ("lt", "ge") else [0, 1] if predicate in ("gt", "le") else []
            return 0 if steps == unparted else None
        if steps == [1, 0] and name.startswith(("arith.div", "arith.rem")):
            return int(name.startswith("arith.rem"))
    return None


def _is_even(name: str, operands: list[bool]) -> bool:
    if name in ("arith.muli", "arith.andi"):
        return any(operands)
    if name == "arith.select":
        return all(operands[1:])
    keeps = ("arith.addi", "arith.subi", "arith.min", "arith.max", "arith.rem", "tt.addptr")
    return name == "arith.shli" or (name.startswith(keeps) and all(operands))


def _elementwise(name: str, rest: str, operands: list[Value]) -> Value:
    axes = {}
    for axis in {axis for operand in operands for axis in operand.axes}:
        pairs = [operand.along(axis) for operand in operands]
        step = _step(name, rest.lstrip()[1:3], pairs)
        axes[axis] = Pair(step, _is_even(name, [pair.first_is_even for pair in pairs]))
    return Value(_is_even(name, [operand.is_even for operand in operands]), axes)


def _result(name: str, rest: str, operands: list[Value]) -> Value:
    numbers = [int(each) for each in _NUMBER.findall(rest.rpartition("{")[2].replace(": i32", ""))]
    if name == "arith.constant":
        return Value(not numbers or numbers[0] % 2 == 0, {})
    if name == "tt.make_range" and len(numbers) > 1:
        end, start = numbers[:2]
        return Value(False, {0: Pair(1, start % 2 == 0)} if end - start > 1 else {})
    if not operands:
        return Value(False, {})
    first = operands[0]
    if name in _KEEPS_VALUE or name.endswith(".convert_layout"):
        return first
    if name == "tt.expand_dims" and numbers:
        return first._replace(axes={axis + (axis >= numbers[0]): pair for axis, pair in first.axes.items()})
    if name == "tt.trans":
        order = map(int, _NUMBER.findall(rest.partition("array<i32:")[2].partition(">")[0]))
        return first._replace(
            axes={new: first.axes[old] for new, old in enumerate(order) if old in first.axes}
        )
    if name.startswith(_ELEMENTWISE):
        return _elementwise(name, rest, operands)
    return Value(False, {}) if name == "tt.reduce" else _UNSEEN


def _with_hints(value: Value, text: str) -> Value:
    """`tl.multiple_of` and its relatives, and what a launch knows of its arguments."""
    is_even, axes = value.is_even, dict(value.axes)
    for kind, amounts in _HINT.findall(text):
        for axis, amount in enumerate(map(int, _NUMBER.findall(amounts))):
            if amount % 2 == 0 and axis in axes:
                step = {"contiguity": 1, "constancy": 0}.get(kind, axes[axis].step)
                axes[axis] = Pair(step, axes[axis].first_is_even or kind == "divisibility")
            is_even |= amount % 2 == 0 and kind == "divisibility" and not axes
    return Value(is_even, axes)


def atomic_operands(source: Source) -> Iterator[tuple[str, list[Value]]]:
    """The line of each `tt.atomic_rmw`, with its operands."""
    # A name may be used again once it is out of scope, so the last definition is the one that counts.
    values: dict[str, Value] = {}
    for line in source.text.split("\n"):
        found = _OPERATION.match(line)
        if not found:
            values.update(dict.fromkeys(_VALUE.findall(line), _UNSEEN))  # The arguments of a block.
            continue
        result, name, rest = found.groups()
        if name == "tt.func":
            for parameter, hints in _PARAMETER.findall(rest):
                values[parameter] = _with_hints(Value(" private " in line, {}), hints)
            continue
        rest = rest.partition(" loc(")[0]
        operands = [values.get(each, _UNSEEN) for each in _VALUE.findall(rest)]
        if name in ("scf.for", "scf.while"):
            values.update({inner: values.get(outer, _UNSEEN) for inner, outer in _CARRIED.findall(rest)})
            for index, *bounds in _INDUCTION.findall(rest):
                values[index] = Value(all(values.get(each, _UNSEEN).is_even for each in bounds), {})
        if name == "tt.atomic_rmw":
            yield line, operands
        if result:
            values[result] = _with_hints(_result(name, rest, operands), rest)
