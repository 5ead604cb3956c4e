"""Audits many kernels, and reports each as it comes."""

from collections.abc import Callable, Iterator

from .._support import settings
from .._support.progress import Bar
from .files import Outcome, audit_file
from .output import Tally
from .readers.discovery import Input
from .twins import Twins


def _report(outcome: Outcome, twins: Twins, tally: Tally, explain: bool) -> None:
    artifact = outcome.input.artifact
    if outcome.failure:
        tally.unreadable(artifact, outcome.failure)
        tally.add(outcome.findings)
        return
    if outcome.metadata.damage:
        tally.damaged(artifact, outcome.metadata.damage)
    if explain:
        tally.explain(outcome.explanation())
    tally.kernel(twins.findings(outcome))
    for gap in outcome.gaps:
        tally.gap(artifact, gap)


def audit_all(inputs: Callable[[], Iterator[Input]], tally: Tally, explain: bool) -> None:
    """`inputs` may be called several times, so that no list of a large cache is kept."""
    nvidia_as_ppu = ("nvidia", "ppu") in settings.current().profiles
    twins = Twins(inputs)
    progress = Bar("kernels", lambda: sum(1 for _ in inputs()))
    try:
        for source in inputs():
            outcome = audit_file(source, nvidia_as_ppu)
            if outcome.findings or outcome.failure or outcome.gaps or outcome.metadata.damage or explain:
                progress.clear()
            _report(outcome, twins, tally, explain)
            progress.advance()
    finally:
        progress.clear()
