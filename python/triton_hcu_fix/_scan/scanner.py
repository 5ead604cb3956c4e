"""Takes files one by one, and gives the findings of each kernel in them."""

import gc
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._audit import Finding
from .faults import faults
from .modules import UnreadableSource
from .names import Function, Names
from .strings import generated_kernels
from .survey import Key, Survey
from .walker import walk

_INCOMPLETE = "a call that cannot be followed, so a fault there may go unseen"


class _Kernel(NamedTuple):
    findings: list[Finding]
    gap: str | None = None
    #: Set unless its own file launches it. If another kernel calls it, its faults are listed as that one's.
    as_helper: Key | None = None


class Scanner:
    def __init__(self, files: list[str]) -> None:
        self._names = Names(files)
        self._survey = Survey(self._names)
        self._calls: dict[Key, set[Key]] = {}
        self._kernels: list[_Kernel] = []

    def __enter__(self) -> "Scanner":
        gc.disable()  # A tree has no cycles, and looking for some as it grows takes longer than parsing does.
        return self

    def __exit__(self, *exception: object) -> None:
        gc.enable()

    def add(self, file: str) -> Iterator[str]:
        """Yields what kept it, or a kernel of it, from being scanned."""
        try:
            module = self._names.module(file)
            functions = self._names.kernels(module)
        except UnreadableSource as error:
            yield str(error)
            return
        except RecursionError:
            yield "its aliases nest too deeply"
            return
        self._kernels += [_Kernel([*map(module.located, each)]) for each in generated_kernels(module)]
        for function in functions:
            try:
                self._kernels.append(self._kernel(function))
            except UnreadableSource as error:
                yield f"the kernel {function.node.name} is too large: {error}"
            except RecursionError:
                yield f"the kernel {function.node.name} nests too deeply"

    def _kernel(self, function: Function) -> _Kernel:
        glance = self._survey.glance(function)
        gap = _INCOMPLETE if glance.is_incomplete else None
        if not glance.may_be_exposed:
            return _Kernel([], gap)
        events, name, module = walk(self._names, function), function.node.name, function.module
        self._calls[function.key] = events.called
        findings = [module.located(fault.finding(name, module.path)) for fault in faults(events)]
        is_launched = findings and re.search(rf"\b{name}(?:\[|\.run\(|\.warmup\()", module.text)
        return _Kernel(findings, gap, None if is_launched else function.key)

    def kernels(self) -> Iterator[tuple[list[Finding], str | None]]:
        """The findings of each, and what kept some rules from running on it."""
        calls = self._calls
        helpers = {
            callee for caller in calls for callee in calls[caller] if caller not in calls.get(callee, ())
        }
        for findings, gap, as_helper in self._kernels:
            yield [] if as_helper in helpers else findings, gap
