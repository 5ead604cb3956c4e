"""A quick look at each function's text, so that most kernels are never walked. It errs towards "yes"."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from .language import EXCHANGES
from .modules import Module
from .names import Function, Names, Outside

_SUSPICIOUS = ("atomic_", "volatile", "while", "cache_modifier", ".cv")
#: The lower bound of a `for` loop.
_LOWER_BOUND = re.compile(r"range\((?<![a_]range\()\s*([^,\n]+),")
#: Leaves only dotted names and numbers, in a tenth of the time that a pattern takes.
_TO_WORDS = str.maketrans(dict.fromkeys(set(string.punctuation) - {"_", "."}, " "))

Key = tuple[str, int]


class Glance(NamedTuple):
    is_suspicious: bool = False
    #: It has a `for` loop that starts at a sum. Only such a one can be merged with the code before it.
    counts_from_sum: bool = False
    exchanges: bool = False
    #: It calls something from a module that cannot be read, or that is chosen at run time.
    is_incomplete: bool = False

    @property
    def may_be_exposed(self) -> bool:
        return self.is_suspicious or (self.counts_from_sum and self.exchanges)


def _counts_from_sum(text: str) -> bool:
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
            self._glances[function.key] = Glance(is_suspicious=True)  # For a function that calls itself.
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
        words = set(text.translate(_TO_WORDS).split())
        counts_from_sum, is_suspicious = _counts_from_sum(text), any(word in text for word in _SUSPICIOUS)
        exchanges = any(f"{name}(" in text for name in EXCHANGES)
        glances = [Glance(is_suspicious, counts_from_sum, exchanges)]
        # Most names are Triton's own, and the searches above have seen all there is to those.
        if self._is_triton(module, "tl"):
            words = {word for word in words if not word.startswith("tl.")}
        for word in words - {function.node.name}:
            is_bound = word.partition(".")[0] in module.bindings
            if is_bound or module.star_imports:
                glances += self._at_name(function, word, is_bound and f"{word}(" in text)
        return Glance(*map(any, zip(*glances, strict=True)))

    def _at_name(self, function: Function, name: str, is_called: bool) -> Iterator[Glance]:
        parts = tuple(name.split("."))
        meanings = self._names.resolve(function.module, parts)
        is_missing = all(isinstance(each, Outside) and each.is_missing for each in meanings)
        if is_called and is_missing and not _is_parameter(function, parts[0]):
            yield Glance(is_incomplete=True)
        for meaning in meanings:
            if isinstance(meaning, Outside):
                yield Glance("atomic_" in meaning.parts[-1], exchanges=meaning.parts[-1] in EXCHANGES)
            elif isinstance(meaning, Function):
                yield self.glance(meaning)
