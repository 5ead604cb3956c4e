"""Lifts a `skipif` that asks for a GPU from a test that takes the fixture.

Its condition was computed at import, before any device was open, and the mark holds only the answer. So the
condition is found in the source and computed again, with the test's device open. Any other `skipif` stays.
"""

import ast
import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import pytest

Opener = Callable[[], contextlib.AbstractContextManager[Any]]


@contextlib.contextmanager
def lifted(item: "pytest.Item", device: Opener) -> Iterator[None]:
    """Only for a while, since a module's marks are shared with tests that have no device."""
    module = getattr(item, "module", None)
    marks = list(item.iter_markers_with_node("skipif")) if module else []
    chosen = [(node, mark) for node, mark in marks if _wants_only_a_gpu(mark, module, device)]
    for node, mark in chosen:
        node.own_markers = [each for each in node.own_markers if each is not mark]
    try:
        yield
    finally:
        for node, mark in chosen:
            node.own_markers.append(mark)


def _wants_only_a_gpu(mark: "pytest.Mark", module: Any, device: Opener) -> bool:
    # A condition that cannot be computed again stays as it was, and the summary names its test.
    with contextlib.suppress(Exception):
        given = _conditions(mark.args, mark.kwargs)
        if not any(given):
            return False
        if all(isinstance(each, str) for each in given):
            sources = [(ast.parse(each, mode="eval").body, module) for each in given]
        else:
            sources = [(node, home) for home in _homes(mark, module) for node in _sources(mark, home)]
        if holding := [source for source in sources if _evaluate(*source)]:
            with device():
                return not any(_evaluate(*source) for source in holding)
    return False


def _conditions(args: Any, kwargs: Any) -> list[Any]:
    return [kwargs["condition"]] if "condition" in kwargs else list(args)


def _homes(mark: "pytest.Mark", module: ModuleType) -> set[ModuleType]:
    """The test's module, and those that give the mark a name."""
    modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType]
    return {module} | {
        each
        for each in modules
        for value in list(vars(each).values())
        if type(value) is pytest.MarkDecorator and value.mark is mark
    }


@functools.cache
def _nodes(module: ModuleType) -> list[ast.AST]:
    return list(ast.walk(ast.parse(inspect.getsource(module))))


def _sources(mark: "pytest.Mark", module: ModuleType) -> Iterator[ast.expr]:
    """The conditions of each `skipif` in the module that may have made the mark."""
    for node in _nodes(module):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("skipif"):
            keywords = {each.arg: each.value for each in node.keywords}
            with contextlib.suppress(NameError):  # It is made inside a function.
                reason = _evaluate(keywords["reason"], module) if "reason" in keywords else None
                if reason == mark.kwargs.get("reason"):
                    yield from _conditions(node.args, keywords)


def _evaluate(node: ast.expr, module: ModuleType) -> Any:
    names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    flags = {name: _flag(name, module) for name in names if type(vars(module).get(name)) is bool}
    return eval(compile(ast.Expression(node), "<skipif>", "eval"), {"sys": sys, **vars(module), **flags})


def _flag(name: str, module: ModuleType) -> Any:
    """Computes a name such as `HAS_CUDA` again, if one statement gives it its value."""
    values: list[Callable[[], Any]] = []
    for node in _nodes(module):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if name in map(ast.unparse, targets):
                values.append(functools.partial(_evaluate, node.value, module))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if name == (alias.asname or alias.name):
                    home = importlib.import_module("." * node.level + (node.module or ""), module.__package__)
                    values.append(functools.partial(_flag, alias.name, home))
    return values[0]() if len(values) == 1 else vars(module)[name]
