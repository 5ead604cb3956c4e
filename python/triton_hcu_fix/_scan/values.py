"""What the source alone tells of a value."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .names import Function, Outside

#: A value that may be more constants than this is taken for unknown.
_MAX_CONSTANTS = 8


@dataclass(eq=False)
class Origin:
    """Where a value comes from: a parameter, an access to memory, or a variable that a loop carries."""

    #: What its address, or its value on the next trip, comes from.
    inputs: frozenset["Origin"] = field(default=frozenset(), kw_only=True)


def closure(origins: Iterable[Origin]) -> set[Origin]:
    reached = set(origins)
    work = list(reached)
    while work:
        new = work.pop().inputs - reached
        reached |= new
        work += new
    return reached


class Element(enum.IntEnum):
    """The type of a value's elements. Arithmetic gives the greater of two."""

    INTEGER = 0
    #: It may be f16 or bf16.
    UNKNOWN = 1
    WIDE_FLOAT = 2


class Value(NamedTuple):
    #: 0 for a scalar.
    rank: int = 0
    element: Element = Element.UNKNOWN
    origins: frozenset[Origin] = frozenset()
    #: It is known when the kernel is compiled, and makes no instruction.
    is_static: bool = False
    #: Neighbouring elements may count up by one, as those of `tl.arange` do.
    counts_up: bool = False
    #: All that it may be, or None if that is not known.
    constants: frozenset[object] | None = None
    #: The functions or types that it may name.
    names: tuple[Function | Outside, ...] = ()
    items: tuple["Value", ...] | None = None
    #: For a pointer, or a pointer's type: the type of what it points at.
    pointee: Element = Element.UNKNOWN

    def may_be(self, *constants: object) -> bool:
        return self.constants is None or self.is_sometimes(*constants)

    def is_always(self, *constants: object) -> bool:
        return self.constants is not None and self.constants.issubset(constants)

    def is_sometimes(self, *constants: object) -> bool:
        """The source spells out one of these."""
        return not (self.constants or frozenset()).isdisjoint(constants)

    @property
    def truth(self) -> bool | None:
        """None unless it is known to be always true or always false."""
        truths = {bool(each) for each in self.constants or ()}
        return truths.pop() if len(truths) == 1 else None


def constant(*values: object) -> Value:
    element = Element.INTEGER if all(isinstance(each, int) for each in values) else Element.UNKNOWN
    return Value(element=element, is_static=True, constants=frozenset(values))


NONE = constant(None)


def computed(operands: Iterable[Value]) -> Value:
    """The result of some elementwise operation."""
    rank, elements, origins, is_static = 0, [], NONE.origins, True
    pointee = Element.UNKNOWN
    for each in operands:
        rank = max(rank, each.rank)
        elements.append(each.element)
        origins |= each.origins
        is_static &= each.is_static
        pointee = each.pointee if pointee is Element.UNKNOWN else pointee
    return Value(rank, max(elements), origins, is_static, pointee=pointee) if elements else Value()


def sequence(items: Iterable[Value]) -> Value:
    items = tuple(items)
    return computed(items)._replace(items=items)


def either(one: Value, other: Value) -> Value:
    if one is other:
        return one
    if one.items and other.items and len(one.items) == len(other.items):
        return sequence(map(either, one.items, other.items))
    known = one.constants is not None and other.constants is not None
    constants = (one.constants or frozenset()) | (other.constants or frozenset())
    return computed([one, other])._replace(
        element=one.element if one.element == other.element else Element.UNKNOWN,
        pointee=one.pointee if one.pointee == other.pointee else Element.UNKNOWN,
        counts_up=one.counts_up or other.counts_up,
        constants=constants if known and len(constants) <= _MAX_CONSTANTS else None,
        names=tuple(dict.fromkeys(one.names + other.names)),
    )
