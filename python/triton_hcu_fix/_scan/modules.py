"""One file of Python: its functions, and what its names stand for."""

import ast
import functools
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import chain

from .._audit import Finding
from . import notebooks

#: Python needs about a hundred times as much memory to hold a file's tree.
MAX_BYTES = 8 << 20
#: Most of a notebook is the output of its cells.
MAX_NOTEBOOK_BYTES = 64 << 20

_WRAPS = re.compile(r"jit\(\s*\w+\s*[,)]")
_ALWAYS_BIND = {ast.FunctionDef, ast.Import, ast.ImportFrom}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_KINDS: list[type[ast.AST]] = [*ast.stmt.__subclasses__(), ast.ExceptHandler, ast.match_case]
#: For each kind of statement, its fields that hold statements.
_BLOCKS = {
    kind: [field for field in kind._fields if field in ("body", "handlers", "cases", "orelse", "finalbody")]
    for kind in _KINDS
}


class UnreadableSource(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Import:
    #: How many dots lead it.
    level: int
    parts: tuple[str, ...]


#: What a name was bound to. A name that `if` or `try` binds in several ways has them all.
Binding = ast.FunctionDef | Import | ast.expr


def _read(path: str, most: int) -> str:
    try:
        with open(path, "rb") as stream:
            data = stream.read(most + 1)
        if len(data) > most:
            raise UnreadableSource(f"it is larger than the limit of {most >> 20} MiB")
        return decode_source(data)
    except OSError as error:
        raise UnreadableSource(error.strerror) from None
    except (SyntaxError, ValueError, LookupError) as error:
        raise UnreadableSource(f"Python cannot decode it ({error}): save it as UTF-8") from None


def _read_notebook(path: str) -> tuple[str, list[notebooks.Line]]:
    try:
        text, lines = notebooks.code_of(_read(path, MAX_NOTEBOOK_BYTES))
    except ValueError as error:
        raise UnreadableSource(f"it is not a notebook ({error})") from None
    if len(text) > MAX_BYTES:
        raise UnreadableSource(f"its code is larger than the limit of {MAX_BYTES >> 20} MiB")
    return text, lines


def _parse(path: str) -> tuple[ast.Module, str, list[notebooks.Line]]:
    lines: list[notebooks.Line] = []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Such as a bad escape in a string, which is not our business.
            is_notebook = path.lower().endswith(notebooks.SUFFIX)
            text, lines = _read_notebook(path) if is_notebook else (_read(path, MAX_BYTES), lines)
            return ast.parse(text), text, lines
    except SyntaxError as error:
        line = error.lineno
        where = f"{lines[min(line, len(lines)) - 1] if lines else f'line {line}'}: " if line else ""
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise UnreadableSource(f"it does not parse as Python {python} ({where}{error.msg})") from None
    except ValueError as error:
        raise UnreadableSource(f"it does not parse ({error})") from None
    except (RecursionError, MemoryError):
        raise UnreadableSource("it nests too deeply for Python's parser") from None


def statements(body: Sequence[ast.AST]) -> Iterator[tuple[ast.AST, bool]]:
    """Each statement at any depth, and whether it stands outside all functions."""
    pending = [(iter(body), True)]
    while pending:
        block, is_global = pending.pop()
        for node in block:
            yield node, is_global
            if fields := _BLOCKS.get(type(node)):
                inner = chain.from_iterable([getattr(node, field) for field in fields])
                pending += [(block, is_global), (inner, is_global and not isinstance(node, _FUNCTIONS))]
                break


def dotted(node: ast.AST) -> tuple[str, ...]:
    """The parts of `a.b.c`, and none for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if isinstance(node, ast.Name) else ()


def own_calls(function: ast.FunctionDef) -> Iterator[tuple[str, ...]]:
    """The dotted names that it calls, but not those that the functions inside it do."""
    pending: list[ast.AST] = [*function.body]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and (parts := dotted(node.func)):
            yield parts
        if not isinstance(node, (*_FUNCTIONS, ast.Lambda)):
            pending += ast.iter_child_nodes(node)


class Module:
    """Its names share one scope: a kernel that a function defines sees that function's imports."""

    def __init__(self, path: str, real_path: str) -> None:
        self.path = path
        self.real_path = real_path
        self.tree, self.text, self._in_notebook = _parse(path)
        self.lines = self.text.split("\n")
        self.functions: list[ast.FunctionDef] = []
        self.bindings: defaultdict[str, list[Binding]] = defaultdict(list)
        self.star_imports: list[Import] = []
        #: Calls such as `triton.jit(f)`, by the name of their only argument.
        self.wrappers: defaultdict[str, list[ast.expr]] = defaultdict(list)
        wraps = _WRAPS.search(self.text) or "JITFunction(" in self.text
        for node, is_global in statements(self.tree.body):
            # Most statements are a function's own, and bind nothing that a kernel could name.
            if is_global or type(node) in _ALWAYS_BIND or wraps:
                self._bind(node, is_global)

    def _bind(self, node: ast.AST, is_global: bool) -> None:
        if isinstance(node, ast.FunctionDef):
            self.functions.append(node)
            self.bindings[node.name].append(node)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                parts = tuple(alias.name.split("."))
                self.bindings[alias.asname or parts[0]].append(
                    Import(0, parts if alias.asname else parts[:1])
                )
        elif isinstance(node, ast.ImportFrom):
            parts = tuple(node.module.split(".")) if node.module else ()
            for alias in node.names:
                if alias.name == "*":
                    self.star_imports.append(Import(node.level, parts))
                else:
                    self.bindings[alias.asname or alias.name].append(Import(node.level, (*parts, alias.name)))
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Return) and node.value:
            value = node.value
            while isinstance(value, ast.Call) and len(value.args) == 1:
                if isinstance(value.args[0], ast.Name):
                    self.wrappers[value.args[0].id].append(value.func)
                value = value.args[0]
            if is_global and not isinstance(node, ast.Return):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        self.bindings[target.id].append(node.value)

    @functools.cached_property
    def language_call(self) -> re.Pattern[str]:
        """Finds each call into `triton.language` in a text, and some others."""
        if any("language" in star.parts for star in self.star_imports):
            return re.compile(r"\(")
        imported = {
            name
            for name, bindings in self.bindings.items()
            if any(isinstance(each, Import) and "language" in each.parts for each in bindings)
        }
        return re.compile(rf"(?:{'|'.join(sorted({'tl', 'language', *imported}))})(?:\.\w+)*\(")

    def located(self, finding: Finding) -> Finding:
        """The finding of a kernel in this file. In a notebook, its lines become those of the file."""
        if not self._in_notebook:
            return finding
        callers = tuple(
            (file, self._in_notebook[line - 1].in_file if file == self.path else line)
            for file, line in finding.callers
        )
        if finding.file != self.path or not finding.line:
            return finding._replace(callers=callers)
        line = self._in_notebook[finding.line - 1]
        return finding._replace(line=line.in_file, callers=callers, problem=f"In {line}: {finding.problem}")

    def source_of(self, function: ast.FunctionDef) -> str:
        return "\n".join(self.lines[function.lineno - 1 : function.end_lineno])
