"""Finds what a name stands for, through imports and aliases, by reading files."""

import ast
import functools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .modules import Binding, Import, Module, UnreadableSource, dotted

#: The trees of a large library would fill gigabytes, so only the latest are kept.
_KEPT_MODULES = 64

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


def _is_known(parts: Parts) -> bool:
    """Its functions go by their names, and are never read. Of torch, only Inductor has kernels."""
    is_torch = parts[0] == "torch" and parts[1:2] != ("_inductor",)
    return is_torch or parts[0] in ("triton", "numpy") or parts[0] in sys.stdlib_module_names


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
            return [] if rest else [*self._if_compiled(module, binding)] or [_ORDINARY_FUNCTION]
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
        """A name that leads nowhere goes by its spelling, as in a file that is run with names supplied."""
        parts = dotted(node.func if isinstance(node, ast.Call) else node)
        return [each.parts for each in self._in_module(module, parts) if isinstance(each, Outside)] or [parts]

    def _is_tritons(self, module: Module, node: ast.expr) -> bool:
        return any("triton" in parts for parts in self._callee(module, node))

    def _if_compiled(self, module: Module, node: ast.FunctionDef) -> Iterator[Function]:
        for wrapper in (*node.decorator_list, *module.wrappers.get(node.name, ())):
            # Following every other decorator would parse half of a library again and again.
            spelled = dotted(wrapper.func if isinstance(wrapper, ast.Call) else wrapper)
            if not spelled or not ("jit" in spelled[-1].lower() or self._is_renamed_jit(module, spelled[0])):
                continue
            if any(
                parts[-1] == "jit" and {"triton", "gluon"} & {*parts}
                for parts in self._callee(module, wrapper)
            ):
                yield Function(module.real_path, node.lineno, module, node)
                return

    @staticmethod
    def _is_renamed_jit(module: Module, name: str) -> bool:
        return any(
            (each.parts if isinstance(each, Import) else dotted(each))[-1:] == ("jit",)
            for each in module.bindings.get(name, ())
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
