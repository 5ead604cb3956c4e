"""Runs the repair between the host's stages, and sees that no kernel is ever silently stock.

    before_first_stage -> [ttir] -> before_ttgir -> [ttgir] -> after_ttgir
        -> before_lowering -> [MetaX's mlir] -> [llir] -> after_lowering -> [the rest]

A stage destroys its input, but a repair that changes a module returns a new one. So the modules to
fall back on come free, and a kernel that needs no repair goes through the host's stages untouched.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from .._hosts import adapters, release
from .._support import extensions, notify
from .._support import settings as _settings
from . import Repair, Target, self_check
from .record import Record

Metadata = dict[str, Any]
Stage = Callable[[Any, Metadata], Any]


def attach(backend: Any, stages: dict[str, Stage], options: Any, settings: _settings.Settings) -> None:
    """Wraps the stages that the host has just listed for one compilation."""
    host = adapters.for_backend(backend, settings, options)
    if host.profile == "off":
        return
    for problem in filter(None, (release.problem(), extensions.passes_failure())):
        notify.complain(problem, settings.strict)
    if not release.repairable() or extensions.passes_failure():
        return
    if "ttgir" not in list(stages)[:-1]:
        message = f"the {host.name} backend has no ttgir stage to lower, so nothing is repaired"
        notify.complain(message, settings.strict)
        return
    stages.update(_Compilation(host.target, settings, dict(stages)).stages())


class _Compilation:
    def __init__(self, target: Target, settings: _settings.Settings, stages: dict[str, Stage]) -> None:
        self._target = target
        self._settings = settings
        self._stages = stages
        names = list(stages)
        count = names.index("ttgir") + 1
        self._early, self._later = names[:count], names[count:]
        self._reset()

    def _reset(self) -> None:
        self._repair = Repair(self._target)
        #: What the latest stage returned. Any other input to the next comes from a user's file.
        self._made: Any = None
        #: The last module that no repair had touched, if one did, and how many stages it has been through.
        self._checkpoint: tuple[Any, int] | None = None
        #: The TTIR of a kernel with volatile loads, for the audit.
        self._ttir: Any = None
        #: Why the repair was given up before the lowering.
        self._failure: Exception | None = None
        #: The input and output of each stage that was run before its turn.
        self._ahead: dict[str, tuple[Any, Any]] = {}

    def stages(self) -> dict[str, Stage]:
        lowering, *rest = self._later
        early = {name: functools.partial(self._advance, index) for index, name in enumerate(self._early)}
        return {
            **early,
            lowering: self._lower,
            **{name: functools.partial(self._finish, name) for name in rest},
        }

    def _advance(self, index: int, module: Any, metadata: Metadata) -> Any:
        """Runs a stage up to ttgir."""
        if module is not self._made:
            self._reset()
        stage = self._stages[self._early[index]]
        if self._failure or (self._settings.skip and _kernel_name(module) in self._settings.skip):
            self._made = stage(module, metadata)
            return self._made

        try:
            repaired = self._before(index, module)
            if self._checkpoint is None and repaired is not module:
                self._checkpoint = (module, index)
            if self._checkpoint:
                made = _transaction(functools.partial(stage, repaired), metadata)
                self._made = self._repair.after_ttgir(made) if self._early[index] == "ttgir" else made
                return self._made
        except Exception as error:
            self._failure = error
        # The kernel is stock here, so an error is the host's own.
        self._made = self._replay(index + 1, metadata) if self._checkpoint else stage(module, metadata)
        return self._made

    def _before(self, index: int, module: Any) -> Any:
        if index == 0:
            return self._repair.before_first_stage(module)
        if self._early[index] != "ttgir" or "ttir" not in self._early:
            return module
        guarded = self._repair.before_ttgir(module)
        self._ttir = None if guarded is module else module
        return guarded

    def _replay(self, count: int, metadata: Metadata) -> Any:
        """What stock makes of the kernel in its first `count` stages."""
        assert self._checkpoint is not None
        (module, done), self._checkpoint = self._checkpoint, None
        for name in self._early[done:count]:
            module = self._stages[name](module, metadata)
        return module

    def _lower(self, module: Any, metadata: Metadata) -> Any:
        if module is not self._made:
            self._reset()
        name, strict = _kernel_name(module), self._settings.strict
        lower = self._stages[self._later[0]]
        if name in self._settings.skip:
            Record("off").publish(metadata, strict)
            return lower(module, metadata)

        failures = [self._failure] if self._failure else []
        for repair in [] if failures else self._repairs():
            try:
                repaired = repair.before_lowering(module)
            except Exception as error:
                failures.append(error)
                continue
            if repaired is module and not repair.applied:
                lowered, audit = lower(module, metadata), self_check.NOT_NEEDED
            else:
                try:
                    lowered = _transaction(functools.partial(self._run_ahead, repair, repaired), metadata)
                except Exception as error:
                    failures.append(error)
                    if repaired is module:
                        break  # The host has destroyed what another profile would start from.
                    continue
                if repaired is not module and self._overfills_lds(metadata):
                    repair, lowered = self._fit_into_lds(repair, module, metadata) or (repair, lowered)
                audit = self._audit()
            Record.of_repair(name, repair, audit, failures).publish(metadata, strict)
            return lowered

        # A kernel that stock cannot compile either raises the host's own error here, with no warning.
        stock = self._replay(len(self._early), metadata) if self._checkpoint else module
        lowered = self._run_ahead(None, stock, metadata)
        Record.of_failure(name, failures[0]).publish(metadata, strict, failures[0])
        return lowered

    def _repairs(self) -> list[Repair]:
        """The profile's own repair, then the portable one, which does the same up to this stage."""
        if self._target.profile != "hcu":
            return [self._repair]
        return [self._repair, self._repair.variant(profile="portable")]

    def _overfills_lds(self, metadata: Metadata) -> bool:
        return self._target.lds_limit is not None and (metadata.get("shared") or 0) > self._target.lds_limit

    def _fit_into_lds(self, repair: Repair, module: Any, metadata: Metadata) -> tuple[Repair, Any] | None:
        """Lowers again with no more LDS than stock takes. None if the kernel is too large even so."""
        thrifty, trial, ahead = repair.variant(lds_is_full=True), dict(metadata), self._ahead
        with contextlib.suppress(Exception):  # The first attempt stands, and its launch says what is wrong.
            lowered = self._run_ahead(thrifty, thrifty.before_lowering(module), trial)
            if not self._overfills_lds(trial):
                metadata.update(trial)
                return thrifty, lowered
        self._ahead = ahead
        return None

    def _run_ahead(self, repair: Repair | None, module: Any, metadata: Metadata) -> Any:
        """Lowers, and runs the later stages too: the vendor's compiler may be what rejects a repair.

        Triton stores each stage's output at once, so it must not see any from an attempt that fails.
        """
        self._ahead = {}
        for name in self._later:
            output = self._stages[name](module, metadata)
            if repair and name == "llir" and isinstance(output, str):
                output = repair.after_lowering(output)
            self._ahead[name] = (module, output)
            if not isinstance(output, str):
                break  # The binary, or a module that the next stage would change before it is stored.
            module = output
        return self._ahead[self._later[0]][1]

    def _finish(self, name: str, source: Any, metadata: Metadata) -> Any:
        expected, output = self._ahead.get(name, (None, None))
        return output if source is expected else self._stages[name](source, metadata)

    def _audit(self) -> self_check.Audit:
        if failure := extensions.analysis_failure():
            notify.complain(failure, self._settings.strict)
            return self_check.UNAUDITED
        _, llir = self._ahead.get("llir", (None, None))
        return self_check.audit(llir, self._ttir, self._target)


def _kernel_name(module: Any) -> str:
    return str(module.get_entry_func_name()) if hasattr(module, "get_entry_func_name") else "(unnamed)"


def _transaction(step: Callable[[Metadata], Any], metadata: Metadata) -> Any:
    """Runs `step`, and keeps its changes to the metadata only if it succeeds."""
    before = dict(metadata)
    try:
        return step(metadata)
    except Exception:
        metadata.clear()
        metadata.update(before)
        raise
