"""One file of Python: its functions, and what its names stand for."""

import ast
import functools
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import chain

#: Python needs about a hundred times as much memory to hold a file's tree.
MAX_BYTES = 8 << 20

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


def _parse(path: str) -> tuple[ast.Module, str]:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UnreadableSource(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Such as a bad escape in a string, which is not our business.
            return ast.parse(data), decode_source(data)
    except OSError as error:
        raise UnreadableSource(error.strerror) from None
    except SyntaxError as error:
        where = f"line {error.lineno}: " if error.lineno else ""
        raise UnreadableSource(f"it does not parse ({where}{error.msg})") from None
    except (ValueError, LookupError) as error:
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
        self.tree, self.text = _parse(path)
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

    def source_of(self, function: ast.FunctionDef) -> str:
        return "\n".join(self.lines[function.lineno - 1 : function.end_lineno])
