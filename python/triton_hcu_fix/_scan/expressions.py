"""What Python's operators make of values."""

import ast
import itertools
import operator
from collections.abc import Callable
from typing import Any

from .values import Element, Value, computed, constant

_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
}
#: `x % n` still counts up, as far as Triton knows, if both are multiples of two.
_KEEP_COUNTING = (ast.Add, ast.Sub, ast.Mod)
#: Triton refuses floats for these.
_OF_INTEGERS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift, ast.FloorDiv, ast.Invert, ast.Not)


def binary(op: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Mult):
        # A stride that is an argument may be 1.
        counts_up = any(a.counts_up and not b.rank and b.may_be(1) for a, b in ((left, right), (right, left)))
    else:
        counts_up = isinstance(op, _KEEP_COUNTING) and (left.counts_up or right.counts_up)
    return _typed(op, computed([left, right])._replace(counts_up=counts_up))


def compare(ops: list[ast.cmpop], operands: list[Value]) -> Value:
    fold, (left, right, *rest) = _COMPARISONS.get(type(ops[0])), operands
    if fold and not rest and left.constants and right.constants:
        return constant(*itertools.starmap(fold, itertools.product(left.constants, right.constants)))
    return computed(operands)._replace(element=Element.INTEGER)


def logical(op: ast.boolop, operands: list[Value]) -> Value:
    decisive, truths = isinstance(op, ast.Or), [each.truth for each in operands]
    if decisive in truths:
        return constant(decisive)
    return computed(operands) if None in truths else constant(not decisive)


def unary(op: ast.unaryop, operand: Value) -> Value:
    if isinstance(op, ast.Not) and operand.truth is not None:
        return constant(not operand.truth)
    return _typed(op, computed([operand]))


def _typed(op: ast.AST, result: Value) -> Value:
    return result._replace(element=Element.INTEGER) if isinstance(op, _OF_INTEGERS) else result


def subscript(value: Value, index: ast.expr) -> Value:
    position = index.value if isinstance(index, ast.Constant) else None
    if value.items and isinstance(position, int) and position < len(value.items):
        return value.items[position]
    axes = index.elts if isinstance(index, ast.Tuple) else [index]
    added = sum(isinstance(each, ast.Constant) and each.value is None for each in axes)
    return value._replace(rank=value.rank + added, constants=None, items=None)
