"""In the child: compiles the reports as stock and as a user's program would, and audits both."""

import contextlib
import importlib
import importlib.metadata
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import triton

from ..._hosts import adapters, features, version
from ..._support import extensions
from ..._support import settings as _settings
from ..._support.profiles import OFF
from .. import reports
from . import builds
from .findings import UNAUDITED, Findings, Report


def examine() -> Findings:
    warnings.simplefilter("ignore")
    findings = Findings(triton=version.text(), triton_path=os.path.dirname(triton.__file__))
    findings.distribution = _distribution(Path(triton.__file__))
    if not features.refusal():
        _examine(findings, sys.modules["__main__"].activated_by_itself)
    findings.advice += filter(None, [features.refusal(), version.novelty()])
    return findings


def _examine(findings: Findings, activated_by_itself: bool) -> None:
    target, findings.device = _device()
    if target is None:
        target = _offline_target(findings.advice)
    if target is None:
        return
    host = adapters.for_target(target)
    findings.host, findings.vendor, findings.profile = host.name, host.adapter.title, host.profile
    findings.target = f"{target.backend} {target.arch}"

    problems = list(filter(None, [extensions.analysis_failure()]))
    with contextlib.nullcontext() if activated_by_itself else builds.stock():
        findings.reports = [_report(name, target, problems) for name in reports.NAMES]
    findings.active = (
        not problems
        and all(map(_is_sound, findings.reports))
        and any(each.changed for each in findings.reports)
    )
    if findings.active:
        _try_contract(findings, target)
    else:
        findings.advice.append(_cause(host, str(target.arch), activated_by_itself, problems))
    findings.advice += [
        f"{_settings.PROFILE} names the backend {name!r}, which this Triton lacks. That entry has no effect."
        for name in adapters.unknown_backends(_settings.current())
    ]


def _try_contract(findings: Findings, target: Any) -> None:
    from .contract import try_rules

    findings.rules = try_rules(target)
    for rule in findings.rules:
        if rule.is_broken:
            findings.active = False
            cause = "; ".join(rule.problems) or rule.fixed
            findings.advice.append(
                f"Rule {rule.number} does not hold here ({cause}). Please report this output."
            )


def _is_sound(report: Report) -> bool:
    return not report.fixed or (report.fixed == [UNAUDITED] and report.changed)


def _cause(host: adapters.Host, arch: str, activated_by_itself: bool, problems: list[str]) -> str:
    settings = _settings.current()
    chosen = host.name in dict(settings.profiles)
    if not settings.enabled:
        return f"{_settings.MODE}=0 turns the repair off. Unset it."
    if not activated_by_itself:
        return (
            "`import triton` does not load the plugin here. Install it with pip into this Python's "
            "site-packages, or add `import triton_hcu_fix` to your program."
        )
    if host.profile == OFF and not chosen:
        return (
            f"The {host.name} backend is left as stock, because it is not known to need the repair. If its "
            f"kernels hang, set {_settings.PROFILE}={host.name}=portable, or {host.name}=ppu on a PPU."
        )
    if failure := extensions.passes_failure() or extensions.analysis_failure():
        return failure
    if skipped := sorted(set(settings.skip) & set(reports.NAMES)):
        return f"{_settings.SKIP} exempts {', '.join(skipped)}. Take that out."
    if chosen and host.profile != host.adapter.default_profile(arch):
        return f"The profile {host.profile} is not enough for {host.name}. Change {_settings.PROFILE}."
    detail = f" ({problems[0]})" if problems else ""
    return f"The plugin is loaded, but the kernels come out unrepaired{detail}. Please report this output."


def _distribution(module: Path) -> str | None:
    """A stock Triton's record may lie beside FlagTree's, which has overwritten its files."""
    beside = importlib.metadata.distributions(path=[str(module.parents[1])])
    names = {f"{each.metadata['Name']} {each.version}" for each in beside}
    ours = [name for name in names if name.lower().startswith(("flagtree ", "triton ", "pytorch-triton"))]
    return ", ".join(sorted(ours)) or None


def _device() -> tuple[Any, str | None]:
    try:
        target = triton.runtime.driver.active.get_current_target()
    except Exception:
        return None, None
    try:
        import torch

        return target, f"{torch.cuda.get_device_name()} (torch {torch.__version__})"
    except Exception:
        return target, "present, but torch cannot name it"


def _offline_target(advice: list[str]) -> Any:
    """The first that stock compiles for. A vendor's compiler may know only its own chips."""
    from triton.backends.compiler import GPUTarget

    installed = adapters.installed()
    names = sorted(adapters.ADAPTERS, key=lambda name: name not in installed)
    failures: list[str] = []
    for arguments in dict.fromkeys(
        each for name in names for each in adapters.ADAPTERS[name].offline_targets
    ):
        target = GPUTarget(*arguments)
        with contextlib.suppress(RuntimeError), builds.stock():
            adapters.for_target(target)
            build = _build(reports.NAMES[0], target)
            if build.llir:
                return target
            failures += build.problems
    cause = failures[-1] if failures else f"its backends are {', '.join(installed) or 'missing'}"
    advice.append(f"This Triton cannot compile without a device ({cause}). Run doctor where there is one.")
    return None


def _build(name: str, target: Any) -> builds.Build:
    case = importlib.import_module(f"{reports.__name__}.{name}")
    return builds.build(case.KERNEL, case.args(), case.NUM_WARPS, target)


def _report(name: str, target: Any, problems: list[str]) -> Report:
    with builds.stock():
        stock = _build(name, target)
    fixed = _build(name, target)
    problems += fixed.problems
    return Report(name, stock.faults, fixed.faults, fixed.llir not in (None, stock.llir), fixed.repairs)
