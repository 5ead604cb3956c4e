"""Finds, for a broken stock build, a repaired build of the same kernel among the other inputs."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from .files import Outcome
from .finding import Finding, UnreadableIR
from .readers.discovery import Input
from .readers.metadata import Metadata
from .readers.neighbours import Neighbours

#: The first place in a TTIR is that of the kernel's `def`.
_FIRST_PLACE = re.compile(r'loc\("([^\n]*?":\d+):')
_ONLY_STOCK = (
    "Other kernels here are repaired, but this one has only its stock build: "
    "a job that was not restarted, or that lacks the plugin, may still run it."
)


def _identity(source: Input, metadata: Metadata) -> tuple[str, ...]:
    """Many kernels share a name, and many builds a kernel."""
    place = _FIRST_PLACE.search(Neighbours(source.path, metadata.name).ttir(b""))
    return metadata.name, metadata.arch, place[1] if place else ""


class Twins:
    def __init__(self, inputs: Callable[[], Iterable[Input]]) -> None:
        """The inputs are gone through once more, and only if some finding needs it."""
        self._inputs = inputs

    @cached_property
    def _repaired(self) -> dict[tuple[str, ...], str]:
        builds: dict[tuple[str, ...], str] = {}
        for source in self._inputs():
            try:
                metadata = Neighbours(source.path, os.path.basename(source.artifact)).metadata()
                record = metadata.record
                if record and metadata.was_repaired and record.repairs and not record.problems:
                    builds.setdefault(_identity(source, metadata), source.artifact)
            except UnreadableIR:
                continue  # Its own audit reports that.
        return builds

    def findings(self, outcome: Outcome) -> list[Finding]:
        """The outcome's, with the remedy that fits a user who already has the plugin."""
        if not any(each.awaits_plugin for each in outcome.findings):
            return outcome.findings
        twin = None
        if record := outcome.metadata.record:
            why = (
                f"its repair failed: {record.fallback}" if record.fallback else "it was exempted from repair"
            )
            remedy = f"The plugin was active, but left this build as stock because {why.rstrip('.')}."
        elif not self._repaired:
            return outcome.findings
        elif twin := self._repaired.get(_identity(outcome.input, outcome.metadata)):
            remedy = (
                f"The plugin has already repaired this kernel, in {twin}. This build was made without it, "
                "and is loaded only where the plugin is off: delete its folder if nothing needs it."
            )
        else:
            return [
                each._replace(remedy=f"{each.remedy} {_ONLY_STOCK}") if each.awaits_plugin else each
                for each in outcome.findings
            ]
        return [
            each._replace(remedy=remedy, repaired_in=twin) if each.awaits_plugin else each
            for each in outcome.findings
        ]
