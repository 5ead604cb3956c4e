"""Kernels that a program writes at run time. Only their strings can be seen."""

import ast
import re
from bisect import bisect, bisect_left
from collections.abc import Iterator

from .._audit import Finding
from .faults import Fault
from .modules import Module

_SYNCHRONISES = re.compile(
    r"l\.atomic_(?:cas|xchg)\(|= \w+\.atomic_\w+\(|volatile=True|sem=.{1,2}(?:acquire|release)"
    r"|triton_helpers\.(?:x_grid_barrier|exclusive_scan_decoupled_lookback)"
)
_WORDS = ("atomic_", "volatile", "triton_helpers")
_IS_CODE = re.compile(r"\b\w+\.(?:load|atomic_\w+|x_grid_barrier|exclusive_scan\w+)\(")


def _strings(module: Module, lines: list[int]) -> Iterator[tuple[str, ast.Constant]]:
    """The constants on some lines, each with the name of its function. Docstrings are left out."""
    pending: list[tuple[ast.AST, str]] = [(module.tree, "<module>")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.stmt) and bisect_left(lines, node.lineno) == bisect(
            lines, node.end_lineno or 0
        ):
            continue
        if isinstance(node, ast.Constant):
            yield owner, node
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            owner = node.name if isinstance(node, ast.FunctionDef) else owner
            pending += [(child, owner) for child in reversed(list(ast.iter_child_nodes(node)))]


def generated_kernels(module: Module) -> list[list[Finding]]:
    """The findings of each function that writes one."""
    found: dict[str, list[Finding]] = {}
    if not any(word in module.text for word in _WORDS):
        return []
    lines = [number for number, line in enumerate(module.lines, 1) if _SYNCHRONISES.search(line)]
    for owner, node in _strings(module, lines):
        text = node.value if isinstance(node.value, str) else ""
        if (match := _SYNCHRONISES.search(text)) and _IS_CODE.search(text):
            line = min(node.lineno + text.count("\n", 0, match.start()), node.end_lineno or node.lineno)
            fault = Fault(
                "generated-kernel",
                ((module.path, line),),
                "This string is part of a kernel that synchronises, and that exists only at run time.",
                "The plugin cures the compiler's faults in it, as in any other. "
                "`check -- COMMAND` shows which it has.",
            )
            found.setdefault(owner, []).append(fault.finding(owner, module.path))
    return list(found.values())
