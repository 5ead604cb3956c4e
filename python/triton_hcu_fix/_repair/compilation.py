"""Wraps the host's stages. Each makes a list of attempts and commits the first that works.

No kernel is ever silently stock, and one that needs no repair goes through the host's stages untouched.
"""

import contextlib
import functools
from typing import Any

from .._hosts import adapters, bridge, features, version
from .._hosts.adapters import Host
from .._hosts.pipeline import AddStages, Metadata, Pipeline, Stage, remember_sources
from .._support import extensions, notify
from .._support.profiles import OFF, PROFILES
from .._support.settings import Settings
from . import attempts, self_check, text_repairs
from .attempts import Attempt, Draft
from .triage import Triage
from .verdict import Verdict


def attach(
    backend: Any, stages: dict[str, Stage], add_stages: AddStages, options: Any, settings: Settings
) -> None:
    """Wraps the stages that `add_stages` has just listed for one compilation."""
    host = adapters.for_backend(backend, settings, options)
    if host.profile == OFF:
        return
    pipeline = Pipeline(stages, add_stages, options)
    no_lowering = f"the {host.name} backend has no ttgir stage to lower, so nothing is repaired"
    if refusal := features.refusal() or extensions.passes_failure() or (not pipeline.late and no_lowering):
        notify.complain(refusal, settings.strict)
        return
    if novelty := version.novelty():
        notify.complain(novelty, settings.strict)
    stages.update(_Compilation(host, pipeline, settings).stages())


class _Compilation:
    def __init__(self, host: Host, pipeline: Pipeline, settings: Settings) -> None:
        self._host = host
        self._pipeline = pipeline
        self._settings = settings
        self._committed: Attempt | None = None
        self._verdict = Verdict(OFF)

    def stages(self) -> dict[str, Stage]:
        lowering, *rest = self._pipeline.late
        return {
            **{name: functools.partial(self._early, name) for name in self._pipeline.early},
            lowering: functools.partial(self._lowering, lowering),
            **{name: functools.partial(self._later, name) for name in rest},
        }

    def _early(self, name: str, module: Any, metadata: Metadata) -> Any:
        draft = self._resume(name, module)
        if not draft.failure and not self._is_skipped(module):
            try:
                draft = self._prepare_for(name, draft)
                if draft.original:
                    attempt = attempts.advance(draft, metadata, self._host, self._pipeline)
                    return self._commit(attempt, metadata).draft.module
            except Exception as error:
                draft = draft._replace(failure=error)
        return self._commit(attempts.stock(draft, name, metadata, self._pipeline), metadata).draft.module

    def _prepare_for(self, name: str, draft: Draft) -> Draft:
        # Gluon's first stage is `ttgir`, and what it takes is TTGIR already.
        if name == self._pipeline.early[0]:
            return attempts.prepare("frontend", draft, self._host, self._pipeline)
        if name != "ttgir":
            return draft
        draft = draft._replace(ttir=str(draft.module) if draft.triage.may_synchronise else None)
        return attempts.prepare("before_ttgir", draft, self._host, self._pipeline)

    def _lowering(self, name: str, module: Any, metadata: Metadata) -> Any:
        draft, kernel = self._resume(name, module), bridge.kernel_name(module)
        if kernel in self._settings.skip:
            attempt, verdict = attempts.stock(draft, name, metadata, self._pipeline), Verdict(OFF)
        else:
            attempt, verdict = self._best_lowering(name, draft, metadata, kernel)
        self._commit(attempt, metadata)
        self._verdict = verdict
        verdict.publish(metadata, self._settings.strict)
        return attempt.outputs[name]

    def _best_lowering(
        self, name: str, draft: Draft, metadata: Metadata, kernel: str
    ) -> tuple[Attempt, Verdict]:
        restore_sources = remember_sources()
        failures = [draft.failure] if draft.failure else []
        for host in [] if failures else self._with_fallbacks():
            try:
                ready = attempts.for_lowering(draft, host, self._pipeline)
                repaired = ready.original and attempts.lower(ready, metadata, host, self._pipeline)
            except Exception as error:
                failures.append(error)
                restore_sources()
                continue
            if repaired and _overfills_lds(repaired, host):
                restore_sources()
                repaired = self._within_lds(draft, metadata, host) or repaired
            attempt = repaired or self._unchanged(name, ready, metadata)
            audit = self_check.audit(attempt, host, self._settings.strict)
            return attempt, Verdict.of_repair(kernel, host.profile, attempt.draft.account, audit, failures)

        # A kernel that stock cannot compile either raises the host's own error, with no warning.
        last = self._pipeline.late[-1] if self._host.adapter.chained_stages else name
        return attempts.stock(draft, last, metadata, self._pipeline), Verdict.of_failure(kernel, failures)

    def _with_fallbacks(self) -> list[Host]:
        """The host under its profile, then under each that stands in for it. Until now they agree."""
        hosts = [self._host]
        while fallback := PROFILES[hosts[-1].profile].fallback:
            hosts.append(_with(self._host, profile=fallback))
        return hosts

    def _within_lds(self, draft: Draft, metadata: Metadata, host: Host) -> Attempt | None:
        """Lowers again with no more LDS than stock takes. None if the kernel is too large even so."""
        thrifty = _with(host, lds_is_full=True)
        with contextlib.suppress(Exception):  # The first attempt stands, and its launch says what is wrong.
            ready = attempts.for_lowering(draft, thrifty, self._pipeline)
            attempt = attempts.lower(ready, metadata, thrifty, self._pipeline)
            return None if _overfills_lds(attempt, host) else attempt
        return None

    def _unchanged(self, name: str, draft: Draft, metadata: Metadata) -> Attempt:
        """No pass changed the kernel. One that may synchronise is taken as far as the self-check needs."""
        audited = draft.triage.may_synchronise and "llir" in self._pipeline.late
        return attempts.stock(draft, "llir" if audited else name, metadata, self._pipeline)

    def _later(self, name: str, source: Any, metadata: Metadata) -> Any:
        if self._committed is None:  # The source is a file of LLVM IR or later.
            self._verdict.write(metadata)
        outputs = self._committed.outputs if self._committed else {}
        previous = self._pipeline.late[self._pipeline.late.index(name) - 1]
        if name in outputs and source is outputs[previous]:
            return outputs[name]
        output = self._pipeline.stages[name](source, metadata)
        if self._verdict.account.synchronises:  # Its releases must hold, even if no pass changed it.
            output, account = text_repairs.run(name, output, self._host.target)
            self._verdict = self._verdict.plus(account)
            self._verdict.write(metadata)
        return output

    def _resume(self, name: str, module: Any) -> Draft:
        """A module other than the committed attempt's comes from the frontend, or from a user's file."""
        if self._committed and self._committed.draft.module is module:
            return self._committed.draft
        return Draft(module, name, Triage(module))

    def _is_skipped(self, module: Any) -> bool:
        return bool(self._settings.skip) and bridge.kernel_name(module) in self._settings.skip

    def _commit(self, attempt: Attempt, metadata: Metadata) -> Attempt:
        self._committed = attempt
        metadata.clear()
        metadata.update(attempt.metadata)
        return attempt


def _with(host: Host, **changes: Any) -> Host:
    return host._replace(target=host.target._replace(**changes))


def _overfills_lds(attempt: Attempt, host: Host) -> bool:
    return host.target.lds_limit is not None and (attempt.metadata.get("shared") or 0) > host.target.lds_limit
