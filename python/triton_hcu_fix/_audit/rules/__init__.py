"""The rules, one a file. Each file ends with its `RULE`, which holds its part of the manual."""

from collections.abc import Iterable, Iterator

from ..finding import Finding, Gap, Judgement
from ..places import users_places
from . import (
    acquire_poll,
    divergent_barrier,
    endless_loop,
    irreducible_loop,
    lost_volatile,
    masked_pair,
    not_repaired,
    plain_load_wait,
    scalar_cache_load,
    swapped_fences,
    unawaited_write_back,
    uncovered_release,
    unshared_result,
)
from .detector import AssemblyKernel, Detector, Doubt, Fault, IRKernel

#: A rule whose faults explain those of others stands before them.
_DETECTORS = (
    irreducible_loop.DETECTOR,
    divergent_barrier.DETECTOR,
    lost_volatile.DETECTOR,
    unshared_result.DETECTOR,
    endless_loop.DETECTOR,
    acquire_poll.DETECTOR,
    scalar_cache_load.DETECTOR,
    swapped_fences.DETECTOR,
    unawaited_write_back.DETECTOR,
    masked_pair.DETECTOR,
    plain_load_wait.DETECTOR,
    uncovered_release.DETECTOR,
)

RULES = {rule.name: rule for rule in (not_repaired.RULE, *(detector.rule for detector in _DETECTORS))}
NEED_TTIR = tuple(each.RULE.name for each in (lost_volatile, unshared_result, swapped_fences, masked_pair))
NEED_IR = tuple(each.rule.name for each in _DETECTORS if not each.in_assembly)


def in_ir(kernel: IRKernel, artifact: str) -> Judgement:
    seen = [(each, result) for each in _DETECTORS if each.in_ir for result in each.in_ir(kernel)]
    return _judgement(seen, kernel, kernel.entry.facts.name, artifact)


def in_assembly(
    kernel: AssemblyKernel, artifact: str, detectors: Iterable[Detector] = _DETECTORS
) -> Judgement:
    seen = [(each, result) for each in detectors if each.in_assembly for result in each.in_assembly(kernel)]
    return _judgement(seen, kernel, kernel.program.name, artifact)


def _judgement(
    seen: list[tuple[Detector, Fault | Doubt]], kernel: IRKernel | AssemblyKernel, name: str, artifact: str
) -> Judgement:
    faults = ((detector, each) for detector, each in seen if isinstance(each, Fault))
    gaps = (Gap((detector.rule.name,), *each) for detector, each in seen if isinstance(each, Doubt))
    return Judgement(_findings(_unexplained(faults), kernel, name, artifact), list(dict.fromkeys(gaps)))


def _unexplained(faults: Iterable[tuple[Detector, Fault]]) -> Iterator[tuple[Detector, Fault]]:
    explained: set[object] = set()
    for detector, fault in faults:
        if not (fault.lies_in and explained.issuperset(fault.lies_in)):
            explained.update(fault.explains)
            yield detector, fault


def _remedy(detector: Detector, fault: Fault, kernel: IRKernel | AssemblyKernel) -> str:
    must_change = f"kernel must change: {fault.change}."
    if fault.by_compiler is False:
        return f"The plugin cannot cure this. The {must_change}"
    if kernel.repaired:
        return f"The plugin's repair did not cure this. The {must_change}"
    if kernel.vendor not in detector.cured_on:
        return f"By default the plugin does not repair this on this backend, so the {must_change}"
    if fault.is_worked_around:
        return f"The plugin makes this work, with a warning. For other compilers, the {must_change}"
    if fault.by_compiler is None:
        return f"The plugin cures this if the loop waits on a load. If not, the {must_change}"
    return "The plugin cures this: compile with triton-hcu-fix active. The kernel need not change."


def _findings(
    faults: Iterable[tuple[Detector, Fault]], kernel: IRKernel | AssemblyKernel, name: str, artifact: str
) -> list[Finding]:
    """One finding for each rule and line, however often unrolling and inlining have copied it."""
    findings: dict[object, Finding] = {}
    for detector, fault in faults:
        places = users_places(fault.trace)
        file, line = places[0] if places else (None, None)
        rule, remedy = detector.rule, _remedy(detector, fault, kernel)
        finding = Finding(
            rule.name,
            rule.level,
            name,
            artifact,
            file,
            line,
            fault.problem,
            remedy,
            (*places[1:],),
            fault.draw,
            awaits_plugin=fault.by_compiler is not False
            and not kernel.repaired
            and kernel.vendor in detector.cured_on,
        )
        findings.setdefault((rule.name, file, line), finding)
    return sorted(findings.values(), key=lambda each: (each.level, each.file or "", each.line or 0))
