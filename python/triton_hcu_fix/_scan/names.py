"""Finds what a name stands for, through imports and aliases, by reading files."""

import ast
import functools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .modules import Binding, Import, Module, UnreadableSource, dotted, own_calls

#: The trees of a large library would fill gigabytes, so only the latest are kept.
_KEPT_MODULES = 64
_COMPILERS = ("jit", "JITFunction")
_RETURNS_COMPILED = re.compile(r"return .*\b(?:triton\.jit|gluon\.jit|JITFunction)\b")
#: Functions of `triton.language` that raise outside a kernel.
_KERNELS_ONLY = re.compile(
    r"(?:buffer_)?(?:load|store|atomic_\w+)|program_id|arange|debug_barrier"
    r"|sum|max|min|reduce|cumsum|associative_scan|dot"
)
#: Python runs a function with such a parameter: it is an extension of the language.
_BUILDERS = ("_builder", "_semantic")

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Function:
    """A function that `triton.jit` compiles. It is the same one whenever its file is parsed again."""

    real_path: str
    line: int
    module: Module = field(compare=False)
    node: ast.FunctionDef = field(compare=False)

    @property
    def key(self) -> tuple[str, int]:
        return self.real_path, self.line


@dataclass(frozen=True)
class Outside:
    """Something whose source is not read, such as `triton.language.load`."""

    parts: Parts
    #: Its module was looked for, and not found.
    is_missing: bool = False


@dataclass(frozen=True)
class Constant:
    value: object


Meaning = Function | Outside | Constant
#: Python runs it while the kernel is compiled, so it adds no code.
_ORDINARY_FUNCTION = Outside(("",))
#: What a library's own decorator stands for, if it returns a kernel.
_JIT = Outside(("triton", "jit"))


def _is_known(parts: Parts) -> bool:
    """Its functions go by their names, and are never read. Of torch, only Inductor has kernels."""
    is_torch = parts[0] == "torch" and parts[1:2] != ("_inductor",)
    return is_torch or parts[0] in ("triton", "numpy") or parts[0] in sys.stdlib_module_names


def _without_options(node: ast.expr) -> ast.expr:
    """`partial(jit, debug=True)` and `jit(debug=True)` are decorators as `jit` is."""
    if not isinstance(node, ast.Call):
        return node
    if node.args and dotted(node.func)[-1:] != ("partial",):
        return node
    inner = node.args[0] if node.args else node.func
    return inner if any(name in _COMPILERS for name in dotted(inner)[-1:]) else node


def _package_root(file: Path) -> Path:
    """The folder from which `file` can be imported."""
    return next((each for each in file.parents if not os.path.isfile(each / "__init__.py")), file.parent)


class Names:
    def __init__(self, files: list[str]) -> None:
        """Imports are looked for above the importing file, beside `files`, and then on `sys.path`."""
        self._real_path = functools.cache(os.path.realpath)
        self._spelling = {self._real_path(file): file for file in files}
        one_a_folder = {os.path.dirname(file): file for file in self._spelling}.values()
        roots = dict.fromkeys(_package_root(Path(file)) for file in one_a_folder)
        self._roots = [*map(str, roots), *filter(None, sys.path)]
        self._parsed = functools.lru_cache(_KEPT_MODULES)(Module)
        self._ancestors = functools.cache(lambda path: [*map(str, Path(path).parents)])
        self._exists = functools.cache(os.path.exists)
        self._meanings = functools.lru_cache(512)(self._look_up)
        #: The look-ups under way, since imports may form a cycle.
        self._open: set[tuple[str, str]] = set()

    def module(self, path: str) -> Module:
        """Raises UnreadableSource."""
        real_path = self._real_path(path)
        return self._parsed(self._spelling.get(real_path, path), real_path)

    def kernels(self, module: Module) -> list[Function]:
        return [function for node in module.functions for function in self._if_compiled(module, node)]

    def resolve(self, module: Module, parts: Parts) -> tuple[Meaning, ...]:
        return self._meanings(module.path, parts) if parts else ()

    def _look_up(self, path: str, parts: Parts) -> tuple[Meaning, ...]:
        return tuple(dict.fromkeys(self._in_module(self.module(path), parts)))

    def _in_module(self, module: Module, parts: Parts) -> list[Meaning]:
        if not parts or (key := (module.real_path, parts[0])) in self._open:
            return []
        self._open.add(key)
        try:
            if parts[0] in module.bindings:
                return [
                    each
                    for bound in module.bindings[parts[0]]
                    for each in self._bound(module, bound, parts[1:])
                ]
            return [each for star in module.star_imports for each in self._imported(module, star, parts)]
        finally:
            self._open.remove(key)

    def _bound(self, module: Module, binding: Binding, rest: Parts) -> list[Meaning]:
        if isinstance(binding, Import):
            return self._imported(module, binding, rest)
        if isinstance(binding, ast.FunctionDef):
            if rest:
                return []
            return [*self._if_compiled(module, binding)] or [
                _JIT if _RETURNS_COMPILED.search(module.source_of(binding)) else _ORDINARY_FUNCTION
            ]
        binding = _without_options(binding)
        # A wrapper such as `tl.constexpr(x)` or `triton.jit(f)` stands for its argument.
        while (
            isinstance(binding, ast.Call)
            and len(binding.args) == 1
            and self._is_tritons(module, binding.func)
        ):
            binding = binding.args[0]
        if isinstance(binding, ast.Constant):
            return [] if rest else [Constant(binding.value)]
        return self._in_module(module, (*parts, *rest)) if (parts := dotted(binding)) else []

    def _callee(self, module: Module, node: ast.expr) -> list[Parts]:
        return self._outside(module, dotted(node.func if isinstance(node, ast.Call) else node))

    def _outside(self, module: Module, parts: Parts) -> list[Parts]:
        """A name that leads nowhere goes by its spelling, as in a file that is run with names supplied."""
        return [each.parts for each in self._in_module(module, parts) if isinstance(each, Outside)] or [parts]

    def _is_tritons(self, module: Module, node: ast.expr) -> bool:
        return any("triton" in parts for parts in self._callee(module, node))

    def _if_compiled(self, module: Module, node: ast.FunctionDef) -> Iterator[Function]:
        wrappers = (*node.decorator_list, *module.wrappers.get(node.name, ()))
        if any(self._is_jit(module, each) for each in wrappers) or self._has_kernel_body(module, node):
            yield Function(module.real_path, node.lineno, module, node)

    def _is_jit(self, module: Module, wrapper: ast.expr) -> bool:
        # Following every other decorator would parse half of a library again and again.
        spelled = dotted(wrapper.func if isinstance(wrapper, ast.Call) else wrapper)
        if not spelled or not ("jit" in spelled[-1].lower() or self._is_renamed_jit(module, spelled[0])):
            return False
        return any(
            parts[-1] in _COMPILERS and {"triton", "gluon"} & {*parts}
            for parts in self._callee(module, wrapper)
        )

    @staticmethod
    def _is_renamed_jit(module: Module, name: str) -> bool:
        spellings = (
            each.parts if isinstance(each, Import) else dotted(_without_options(each))
            for each in module.bindings.get(name, ())
            if not isinstance(each, ast.FunctionDef)
        )
        return any(parts and parts[-1] in _COMPILERS for parts in spellings)

    def _has_kernel_body(self, module: Module, node: ast.FunctionDef) -> bool:
        """It can run only as a kernel, so something compiles it, however that is spelled."""
        if not module.language_call.search(module.source_of(node)):
            return False
        if any(each.arg in _BUILDERS for each in (*node.args.args, *node.args.kwonlyargs)):
            return False
        return any(
            _KERNELS_ONLY.fullmatch(parts[-1]) and ("tl" in parts or {"triton", "language"} <= {*parts})
            for called in set(own_calls(node))
            if module.language_call.search(f"{'.'.join(called)}(")
            for parts in self._outside(module, called)
        )

    def _imported(self, module: Module, source: Import, rest: Parts) -> list[Meaning]:
        parts = (*source.parts, *rest)
        if not source.level and _is_known(parts):
            return [Outside(parts)]
        folders = self._ancestors(module.real_path)
        if source.level:
            found = self._below(folders[min(source.level, len(folders)) - 1], parts)
        else:
            # A folder with no `__init__.py` may be a package too, so any ancestor can be a root.
            stems = (os.path.join(root, parts[0]) for root in (*folders, *self._roots))
            found = None
            for stem in stems:
                if self._exists(stem) or self._exists(f"{stem}.py"):
                    found = self._at(stem, parts[1:])
                if found is not None:
                    break
        return [Outside(parts, is_missing=True)] if found is None else found

    def _at(self, stem: str, rest: Parts) -> list[Meaning] | None:
        """What `rest` names in the module or package at `stem`. None if there is none to read."""
        return self._in_file(f"{stem}.py", rest) if self._exists(f"{stem}.py") else self._below(stem, rest)

    def _below(self, folder: str, parts: Parts) -> list[Meaning] | None:
        if not parts or not self._exists(folder):
            return None if parts else []
        # A package may give a function the name of the module that defines it.
        inner = self._at(os.path.join(folder, parts[0]), parts[1:]) if len(parts) > 1 else None
        return self._in_file(os.path.join(folder, "__init__.py"), parts) if inner is None else inner

    def _in_file(self, path: str, parts: Parts) -> list[Meaning] | None:
        try:
            return self._in_module(self.module(path), parts) if os.path.isfile(path) else None
        except UnreadableSource:
            return None
