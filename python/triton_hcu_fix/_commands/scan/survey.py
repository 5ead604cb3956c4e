"""A quick look at each function's text, so that most kernels are never walked. It errs towards "yes"."""

import re
from typing import NamedTuple

from .modules import Module
from .names import Function, Names, Outside

_SUSPICIOUS = ("atomic_", "volatile", "while")
#: The lower bound of a `for` loop.
_LOWER_BOUND = re.compile(r"range\((?<![a_]range\()\s*([^,\n]+),")
_NAME = re.compile(r"[\w.]+\(?")

Key = tuple[str, int]


class Glance(NamedTuple):
    may_be_exposed: bool
    #: It calls something from a module that cannot be read, or that is chosen at run time.
    is_incomplete: bool


def _starts_at_sum(text: str) -> bool:
    """Only such a `for` loop can be merged with the code before it."""
    return any(
        "+" in bound or (bound.isidentifier() and re.search(rf"{bound} *(?:\+=|=[^\n]*[+(])", text))
        for bound in set(_LOWER_BOUND.findall(text))
    )


def _is_parameter(function: Function, name: str) -> bool:
    return any(each.arg == name for each in function.node.args.args)


class Survey:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._glances: dict[Key, Glance] = {}

    def glance(self, function: Function) -> Glance:
        """At the function and all that it calls."""
        if function.key not in self._glances:
            self._glances[function.key] = Glance(True, False)  # For a function that calls itself.
            try:
                self._glances[function.key] = self._look(function)
            except RecursionError:
                del self._glances[function.key]
                raise
        return self._glances[function.key]

    def _is_triton(self, module: Module, name: str) -> bool:
        meanings = self._names.resolve(module, (name,))
        return bool(meanings) and all(isinstance(each, Outside) for each in meanings)

    def _look(self, function: Function) -> Glance:
        module = function.module
        text = module.source_of(function.node)
        may_be_exposed = any(word in text for word in _SUSPICIOUS) or _starts_at_sum(text)
        is_incomplete = False
        # Most names are Triton's own, and the search above has seen all there is to those.
        languages = {name for name in ("tl", "triton") if self._is_triton(module, name)}
        for name in set(_NAME.findall(text)):
            parts, is_called = tuple(name.rstrip("(").split(".")), name.endswith("(")
            if parts[0] in languages or not (module.star_imports or parts[0] in module.bindings):
                continue
            meanings = self._names.resolve(module, parts)
            if is_called and parts[0] in module.bindings and not _is_parameter(function, parts[0]):
                is_incomplete |= all(isinstance(each, Outside) and each.is_missing for each in meanings)
            for meaning in meanings:
                if isinstance(meaning, Outside):
                    may_be_exposed |= "atomic_" in meaning.parts[-1]
                elif isinstance(meaning, Function) and meaning != function:
                    inner = self.glance(meaning)
                    may_be_exposed |= inner.may_be_exposed
                    is_incomplete |= inner.is_incomplete
        return Glance(may_be_exposed, is_incomplete)
