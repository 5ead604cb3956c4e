"""In the child: compiles the reports as stock and as a user's program would, and audits both."""

import contextlib
import dataclasses
import importlib
import importlib.metadata
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import triton

from ..._hosts import adapters, features, version
from ..._support import extensions, notify
from ..._support import settings as _settings
from ..repro import reports
from .findings import Findings, Report

_COMPILE_ERROR, _UNAUDITED = "compile-error", "unaudited"


def main(output: str, activated_by_itself: bool) -> None:
    warnings.simplefilter("ignore")
    findings = Findings(triton=version.text(), triton_path=os.path.dirname(triton.__file__))
    findings.distribution = _distribution(Path(triton.__file__))
    if not features.refusal():
        _examine(findings, activated_by_itself)
    findings.advice += filter(None, [features.refusal(), version.novelty()])
    Path(output).write_text(json.dumps(dataclasses.asdict(findings)))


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
    with contextlib.nullcontext() if activated_by_itself else _stock():
        findings.reports = [_report(name, target, host, problems) for name in reports.NAMES]
    findings.active = (
        not problems
        and all(map(_is_sound, findings.reports))
        and any(each.changed for each in findings.reports)
    )
    if not findings.active:
        findings.advice.append(_cause(host, str(target.arch), activated_by_itself, problems))
    findings.advice += [
        f"{_settings.PROFILE} names the backend {name!r}, which this Triton lacks. That entry has no effect."
        for name in adapters.unknown_backends(_settings.current())
    ]


def _is_sound(report: Report) -> bool:
    return not report.fixed or (report.fixed == [_UNAUDITED] and report.changed)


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
    if host.profile == "off" and not chosen:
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
    failures = []
    for arguments in dict.fromkeys(
        each for name in names for each in adapters.ADAPTERS[name].offline_targets
    ):
        target = GPUTarget(*arguments)
        with contextlib.suppress(RuntimeError), _stock():
            adapters.for_target(target)
            try:
                _compile(reports.NAMES[0], target)
                return target
            except Exception as error:
                failures.append(notify.summary(error))
    cause = failures[-1] if failures else f"its backends are {', '.join(installed) or 'missing'}"
    advice.append(f"This Triton cannot compile without a device ({cause}). Run doctor where there is one.")
    return None


@contextlib.contextmanager
def _stock() -> Iterator[None]:
    with mock.patch.dict(os.environ, {_settings.MODE: "0"}):
        yield


def _compile(name: str, target: Any) -> Any:
    case = importlib.import_module(f"{reports.__name__}.{name}")
    values = case.args()
    constants = {each.name: values[each.name] for each in case.KERNEL.params if each.is_constexpr}
    signature = {
        argument: "constexpr" if argument in constants else _type(values[argument])
        for argument in case.KERNEL.arg_names
    }
    source = triton.compiler.ASTSource(case.KERNEL, signature, constants)
    return triton.compile(source, target=target, options={"num_warps": case.NUM_WARPS})


def _type(value: Any) -> str:
    if isinstance(value, int):
        return "i32"
    return f"*{'fp' if value.dtype.kind == 'f' else value.dtype.kind}{8 * value.itemsize}"


def _report(name: str, target: Any, host: adapters.Host, problems: list[str]) -> Report:
    with _stock():
        stock_ir, stock, _ = _build(name, target, host, [])
    fixed_ir, fixed, record = _build(name, target, host, problems)
    problems += record.get("warnings", [])
    return Report(name, stock, fixed, fixed_ir not in (None, stock_ir), record.get("repairs", []))


def _build(
    name: str, target: Any, host: adapters.Host, problems: list[str]
) -> tuple[str | None, list[str], dict[str, Any]]:
    """The LLVM IR, the rules that it breaks, and what the plugin says that it did."""
    try:
        kernel = _compile(name, target)
        llir, record = kernel.asm["llir"], getattr(kernel.metadata, "hcu_fix", {})
    except Exception as error:
        problems.append(f"{name} does not compile: {notify.summary(error)}")
        return None, [_COMPILE_ERROR], {}
    if extensions.analysis_failure():
        return llir, [_UNAUDITED], record
    from ..._audit import UnreadableIR, audit_ir

    try:
        is_ppu = "ppu" in (host.name, host.profile)
        found = audit_ir(llir, ttir=kernel.asm["ttir"], promotes_acquire_polls=is_ppu)
    except UnreadableIR:
        return llir, [_UNAUDITED], record
    return llir, sorted({each.rule for each in found if each.level == "error"}), record
