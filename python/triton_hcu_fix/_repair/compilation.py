"""Wraps the host's stages. Each makes a list of attempts and commits the first that works.

No kernel is ever silently stock, and one that needs no repair goes through the host's stages untouched.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

from .._hosts import adapters, bridge, features, printing, version
from .._hosts.adapters import Host
from .._hosts.pipeline import AddStages, Metadata, Pipeline, Stage, remember_sources
from .._hosts.target import LdsBudget
from .._support import extensions, notify
from .._support.errors import RepairError
from .._support.profiles import OFF, PROFILES
from .._support.settings import Settings
from . import attempts, lds, ordering, self_check, text_repairs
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
        #: Each lowering uses up the sources of `tle.raw` kernels.
        self._restore_sources: Callable[[], None] = remember_sources()

    def stages(self) -> dict[str, Stage]:
        lowering, *rest = self._pipeline.late
        return {
            **{name: functools.partial(self._early, name) for name in self._pipeline.early},
            lowering: functools.partial(self._lowering, lowering),
            **{name: functools.partial(self._later, name) for name in rest},
        }

    def _early(self, name: str, module: Any, metadata: Metadata) -> Any:
        draft = self._resume(name, module)
        if draft.failure or self._is_skipped(module):
            attempt = attempts.stock(draft, name, metadata, self._pipeline)
        else:
            attempt = ordering.through_stage(draft, metadata, self._host, self._pipeline)
        return self._commit(attempt, metadata).draft.module

    def _lowering(self, name: str, module: Any, metadata: Metadata) -> Any:
        draft, kernel = self._resume(name, module), bridge.kernel_name(module)
        self._restore_sources = remember_sources()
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
        failures = [draft.failure] if draft.failure else []
        for host in [] if failures else self._with_fallbacks():
            try:
                ready, repaired = self._lower(draft, metadata, host)
                if repaired:
                    repaired = self._within_lds(repaired, draft, metadata, host)
            except Exception as error:
                failures.append(error)
                continue
            attempt = repaired or self._unchanged(name, ready, metadata)
            audit = self_check.audit(attempt, host, self._settings.strict)
            # An attempt in the same profile keeps the whole contract, and is no fallback.
            failures = failures if host.profile != self._host.profile else []
            return attempt, Verdict.of_repair(kernel, host.profile, attempt.draft.account, audit, failures)

        # A kernel that stock cannot compile either raises the host's own error, with no warning.
        self._restore_sources()
        last = self._pipeline.late[-1] if self._host.adapter.chained_stages else name
        return attempts.stock(draft, last, metadata, self._pipeline), Verdict.of_failure(kernel, failures)

    def _with_fallbacks(self) -> list[Host]:
        """The host under its profile, then under each that stands in for it. Until now they agree."""
        hosts = [self._host]
        while fallback := PROFILES[hosts[-1].profile].fallback:
            hosts.append(self._host.with_target(profile=fallback))
        # A vendor's last compiler is closed, and may refuse inline assembly.
        if self._host.target.evidence.is_other_vendor:
            hosts.append(hosts[-1].with_target(takes_assembly=False))
        return hosts

    def _lower(self, draft: Draft, metadata: Metadata, host: Host) -> tuple[Draft, Attempt | None]:
        """The kernel after the last passes, and its lowering unless it is still stock."""
        self._restore_sources()
        ready = attempts.for_lowering(draft, host, self._pipeline)
        return ready, attempts.lower(ready, metadata, host, self._pipeline) if ready.original else None

    def _within_lds(self, first: Attempt, draft: Draft, metadata: Metadata, host: Host) -> Attempt:
        def again(budget: LdsBudget) -> Attempt | None:
            with contextlib.suppress(Exception):
                return self._lower(draft, metadata, host.with_target(lds_budget=budget))[1]
            return None

        limit = host.target.lds_limit
        best = lds.within_limit(first, limit, again)
        if limit and lds.size(best) > limit >= self._stocks_lds(draft, metadata):
            raise RepairError(f"the repair needs {lds.size(best)} bytes of LDS, and the chip has {limit}")
        return best

    def _stocks_lds(self, draft: Draft, metadata: Metadata) -> float:
        """Leaves the kernel's own module unspent. Infinite if stock cannot lower it."""
        first = draft.original or draft
        self._restore_sources()
        with contextlib.suppress(Exception):
            copy = printing.parse(printing.generic_text(first.module), first.module.context)
            lowering = self._pipeline.late[0]
            return lds.size(attempts.stock(first._replace(module=copy), lowering, metadata, self._pipeline))
        return math.inf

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
