"""Runs the steps of `repro` and `doctor` in a child process, and turns the loss of one into a result."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, TypeVar

from .._support.child import Child, Lost
from .._support.errors import InputError
from .._support.progress import StatusLine
from .._support.terminal import printable
from .results import Run, Trial

_P = ParamSpec("_P")
_T = TypeVar("_T")

#: In seconds. A case usually compiles in one or two, but some of the hosts' passes can loop for ever.
COMPILE_LIMIT = 120
_FAILED_PASS = re.compile(r"Pipeline failed while executing \[`(\w+)`")


class Supervisor:
    """`environment` and `prelude` are the child's. `keeps_builds` lets it use a cache that the user chose."""

    def __init__(
        self,
        compile_limit: float = COMPILE_LIMIT,
        *,
        status: StatusLine | None = None,
        environment: Mapping[str, str] | None = None,
        prelude: str = "",
        keeps_builds: bool = False,
    ) -> None:
        self._status = status
        self._doing = "starting"
        # Broken stock builds would stay in the user's cache, and be errors in each later `check` of it.
        self._cache = tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True)
        is_chosen = keeps_builds and (
            "TRITON_CACHE_DIR" in os.environ or "TRITON_CACHE_MANAGER" in os.environ
        )
        variables = {**(environment or {}), **({} if is_chosen else {"TRITON_CACHE_DIR": self._cache.name})}
        self.child = Child(self._show, variables, prelude, {"compile": compile_limit})

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.child.stop()
        self._cache.cleanup()
        if self._status:
            self._status.clear()

    def needed(self, doing: str, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """A step that nothing can follow if it fails."""
        self._doing = doing
        try:
            return self.child.call(function, *args, **kwargs)
        except Lost as lost:
            raise InputError(f"while {doing}, {lost}{self._last_words()}") from None

    def run(self, function: Callable[..., Run], path: str, stock: bool, *settings: object) -> Run:
        """One build of a case. A compile that aborts or never ends costs this result alone."""
        self._doing = f"{Path(path).stem}, {'stock' if stock else 'repaired'}"
        try:
            run = self.child.call(function, path, stock, *settings)
        except Lost as lost:
            if lost.phase in ("load", "check"):
                raise InputError(f"{path}: in its {lost.phase} step, {lost}{self._last_words()}") from None
            # Not only a launch: after one hang, the next process may be unable to open the device.
            ended = "timeout" if lost.overran else "fault"
            is_explained = lost.phase != "start" and (lost.overran or self.child.native_error())
            reason = f"{lost}{'' if is_explained else self._last_words()}"
            if lost.phase == "compile":
                ended, reason = "compile-error", f"while compiling, {reason}"
            run = Run([Trial(ended, "", (reason,))])
        if run.trials and run.outcome in ("compile-error", "fault"):
            explanation = (*self._complaints(), *run.worst.explanation)
            run.trials[run.trials.index(run.worst)] = replace(run.worst, explanation=explanation)
        return run

    def _show(self, status: str) -> None:
        if self._status:
            self._status.show(f"{self._doing}: {status}" if status else self._doing)

    def _complaints(self) -> Iterator[str]:
        """What a compiler or a runtime wrote to stderr, which its exception does not repeat."""
        if said := self.child.native_error():
            yield printable(_shortened(said))
        if found := _FAILED_PASS.search("\n".join(self.child.diagnostics())):
            yield f"in the host's pass {found[1]}"

    def _last_words(self) -> str:
        words = self.child.last_words()
        return words and f": {_shortened(words)}"


def _shortened(line: str) -> str:
    """Keeps the end too: a failed `assert` names its condition after a long path and signature."""
    return line if len(line) <= 400 else f"{line[:200]} ... {line[-200:]}"
