"""In the child: which Triton this is, which device it has, and what its settings ask for."""

import contextlib
import importlib.metadata
import os
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from ..._hosts import adapters, features, version
from ..._support import child, extensions, notify
from ..._support import settings as _settings
from ..._support.profiles import OFF
from .. import reports
from .findings import Findings

#: Importing this package activates it, so the child first notes what `import triton` does by itself.
PRELUDE = 'import triton; activated_by_itself = "triton_hcu_fix._plugin.activation" in sys.modules'


class Target(NamedTuple):
    """The arguments of a `GPUTarget`, for a parent that does not import Triton."""

    backend: str
    arch: str | int
    warp_size: int

    def __str__(self) -> str:
        return f"{self.backend} {self.arch}"


class Host(NamedTuple):
    #: The device's target, or else those to try in turn. Each has its profile.
    targets: dict[Target, str]
    #: Whether a user's program gets the plugin at all.
    has_plugin: bool
    #: What to say if the kernels come out unrepaired, where the installation or a setting explains it.
    obstacle: str | None


def survey() -> tuple[Findings, Host | None]:
    """There is no host if nothing can be built, and then the advice says why."""
    import triton

    warnings.simplefilter("ignore")
    findings = Findings(triton=version.text(), triton_path=os.path.dirname(triton.__file__))
    findings.distribution = _distribution(Path(triton.__file__))
    refusal = (
        features.refusal()
        or extensions.passes_failure()
        or extensions.analysis_failure()
        or extensions.executor_failure()
    )
    findings.advice += filter(None, [refusal, version.novelty()])
    return findings, None if refusal else _host(findings)


def _host(findings: Findings) -> Host | None:
    device = _device(findings)
    hosts = {device: _for_target(device)} if device else _offline_hosts()
    if not hosts:
        backends = ", ".join(adapters.installed()) or "missing"
        findings.advice.append(
            f"There is no device, and no chip is known for this Triton's backends ({backends}). "
            "Run doctor where there is a device."
        )
        return None
    first = next(iter(hosts.values()))
    findings.host, findings.vendor, findings.profile = first.name, first.adapter.title, first.profile
    findings.advice += [
        f"{_settings.PROFILE} names the backend {name!r}, which this Triton lacks. That entry has no effect."
        for name in adapters.unknown_backends(_settings.current())
    ]
    activated_by_itself = sys.modules["__main__"].activated_by_itself
    return Host(
        {target: host.profile for target, host in hosts.items() if host.name == first.name},
        activated_by_itself and _settings.current().enabled,
        _obstacle(first, activated_by_itself),
    )


def _obstacle(host: adapters.Host, activated_by_itself: bool) -> str | None:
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
    if skipped := sorted(set(settings.skip) & set(reports.NAMES)):
        return f"{_settings.SKIP} exempts {', '.join(skipped)}. Take that out."
    if chosen and host.profile != host.adapter.default_profile(str(host.gpu_target.arch)):
        return f"The profile {host.profile} is not enough for {host.name}. Change {_settings.PROFILE}."
    return None


def _distribution(module: Path) -> str | None:
    """A stock Triton's record may lie beside FlagTree's, which has overwritten its files."""
    beside = importlib.metadata.distributions(path=[str(module.parents[1])])
    names = {f"{each.metadata['Name']} {each.version}" for each in beside}
    ours = [name for name in names if name.lower().startswith(("flagtree ", "triton ", "pytorch-triton"))]
    return ", ".join(sorted(ours)) or None


def _device(findings: Findings) -> Target | None:
    import triton

    child.enter("device")
    try:
        target = triton.runtime.driver.active.get_current_target()
    except Exception as error:
        if "0 active drivers" not in str(error) and not isinstance(error, ImportError):
            findings.advice.append(f"Triton's driver did not start ({notify.summary(error)}).")
        return None
    try:
        import torch

        findings.device = f"{torch.cuda.get_device_name()} (torch {torch.__version__})"
    except Exception:
        findings.device = "present, but torch cannot name it"
    return Target(target.backend, target.arch, target.warp_size)


def _offline_hosts() -> dict[Target, adapters.Host]:
    installed = adapters.installed()
    hosts = {}
    for name in sorted(adapters.ADAPTERS, key=lambda name: name not in installed):
        for target in map(Target._make, adapters.ADAPTERS[name].offline_targets):
            with contextlib.suppress(RuntimeError):  # No backend takes it.
                hosts[target] = _for_target(target)
    return hosts


def _for_target(target: Target) -> adapters.Host:
    return adapters.for_target(gpu_target(target))


def gpu_target(target: Target) -> Any:
    from triton.backends.compiler import GPUTarget

    return GPUTarget(*target)
