"""In the child: what every build of a case has in common, wherever it runs."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from .._support import child, disk
from .._support import settings as _settings
from .._support.errors import InputError
from .._support.notify import RepairWarning, summary
from .._support.profiles import OFF
from .._support.record import Record
from .._support.terminal import printable
from ..sim.internal import import_triton
from .case import Case, load
from .results import Run, Trial

#: Seconds for a case's own Python: its import, or its check.
_CASE_PATIENCE = 120.0


def open_case(path: str) -> Case:
    import_triton()
    child.enter("load", patience=_CASE_PATIENCE)
    return load(path)


@contextlib.contextmanager
def building(stock: bool, polls: int = 0) -> Iterator[None]:
    """The repaired build is repaired even for a user who has switched the plugin off."""
    variables = {_settings.MODE: "0" if stock else "strict" if _settings.current().strict else "1"}
    if polls:
        variables[_settings.WATCHDOG] = str(polls)
    before = {name: os.environ.get(name, "") for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.update(before)


def compile_case(compiling: Callable[[], Any]) -> tuple[Run, Any]:
    """A run with no launches yet and the kernel, or a run that ended in a compile error and None."""
    child.enter("compile", "compiling")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RepairWarning)
        try:
            kernel = compiling()
        except InputError:
            raise
        except Exception as error:
            if disk.lack_of_room(error):  # That says nothing of the case.
                raise
            return Run([Trial("compile-error", explanation=_explain_compile_error(error))]), None
    record = record_of(kernel)
    said = [
        str(each.message).removeprefix("triton-hcu-fix: ")
        for each in caught
        if each.category is RepairWarning
    ]
    problems = dict.fromkeys([*said, *map(printable, record.warnings)])
    return Run(is_stock=record.is_stock, warnings=tuple(problems)), kernel


def record_of(kernel: Any) -> Record:
    return Record.of(kernel.metadata) or Record(OFF)


def _explain_compile_error(error: BaseException) -> tuple[str, ...]:
    """Triton's front end quotes the source around an error, and chains one for each call."""
    while error.__cause__ and hasattr(error, "error_message") and not error.error_message:
        error = error.__cause__
    if not hasattr(error, "error_message"):
        return (printable(summary(error)),)
    lines = [printable(line) for line in str(error).splitlines()]
    caret = next((index for index, line in enumerate(lines) if line.strip() == "^"), 1)
    return tuple(lines[caret - 1 :][:8])


def judge(case: Case, arguments: dict[str, Any], label: str) -> Trial:
    """The verdict on a launch that finished."""
    child.enter("check", patience=_CASE_PATIENCE)
    complaint = case.complaint(arguments)
    return Trial("wrong" if complaint else "ok", label, complaint, case.describe(arguments))
