"""Finds a backend's row in the table of hosts, and the profile that is in force for it.

Backends are told apart by their package, never by their target: HCU's is "hip", and PPU's may be "cuda".
"""

import sys
from typing import Any, NamedTuple

from .._support import chips
from .._support import settings as _settings
from .._support.profiles import OFF
from . import features, version
from .faults import Evidence
from .table import ADAPTERS, Adapter, for_chip
from .target import Target

__all__ = ["ADAPTERS", "Host", "for_backend", "for_target", "installed", "unknown_backends"]


class Host(NamedTuple):
    """A backend as the plugin sees it under the present settings."""

    #: Its package's name, such as "amd" or "hcu".
    name: str
    adapter: Adapter
    #: All that is known without lowering anything. `probes` learns the rest.
    target: Target
    #: Triton's `GPUTarget`.
    gpu_target: Any

    @property
    def profile(self) -> str:
        """Is "off" whenever kernels compile as stock, as under TRITON_HCU_FIX=0."""
        return self.target.profile

    def with_target(self, **changes: Any) -> "Host":
        return self._replace(target=self.target._replace(**changes))

    def with_faults(self, *known: tuple[str, bool]) -> "Host":
        """Each is a fault's name, and whether the host has it."""
        return self.with_target(known_faults=self.target.known_faults + known)


def installed() -> list[str]:
    """The names of the backends that Triton has discovered."""
    return [_names(cls)[0] for name, cls in _registry().items() if name != "hcu_fix"]


def for_target(gpu_target: Any) -> Host:
    """The host that compiles for a `GPUTarget`. Raises Triton's RuntimeError if there is none."""
    from triton.compiler.compiler import make_backend

    return for_backend(make_backend(gpu_target), _settings.current())


def for_backend(backend: Any, settings: _settings.Settings, options: Any = None) -> Host:
    names = _names(type(backend))
    adapter = _adapter(names)
    gpu_target = getattr(backend, "target", None)
    arch = str(getattr(options, "arch", None) or getattr(gpu_target, "arch", ""))
    chosen = dict(settings.profiles)
    profile = next((chosen[name] for name in names if name in chosen), adapter.profile)
    amdgpu = arch.startswith("gfx")
    chip = chips.named(arch)
    is_cdna3_or_later = chip.family in ("CDNA3", "CDNA4")
    target = Target(
        for_chip(profile, arch) if settings.enabled else OFF,
        Evidence(
            adapter.upstream,
            amdgpu,
            features.has_tle(),
            getattr(options, "num_stages", None) == 0,
            features.has_cv_modifier(),
            features.has_first_pointer_pass(),
        ),
        (*((name, True) for name in adapter.has), *((name, False) for name in adapter.lacks)),
        buffer_atomics=arch.startswith("gfx9") and _uses_buffer_atomics(names),
        # A vendor may lower any chip of its own as CDNA3, as Hygon does all of its.
        combines_lanes=is_cdna3_or_later or (amdgpu and not adapter.upstream),
        has_all_integer_atomics=is_cdna3_or_later and chip.memory_model == "amd",
        device_scope="agent" if amdgpu else "",
        lds_limit=chip.lds_bytes if amdgpu else adapter.lds_bytes,
        watchdog=settings.watchdog,
    )
    return Host(names[0], adapter, target, gpu_target)


def _adapter(names: list[str]) -> Adapter:
    for adapter in ADAPTERS.values():
        if adapter.disguise and adapter.disguise[0] in names and version.is_built_for(adapter.disguise[1]):
            return adapter
    return next((ADAPTERS[name] for name in names if name in ADAPTERS), Adapter())


def unknown_backends(settings: _settings.Settings) -> list[str]:
    """The names in TRITON_HCU_FIX_PROFILE that can only be typos."""
    strangers = [name for name, _ in settings.profiles if name not in ADAPTERS]
    if not strangers:
        return []
    base = sys.modules["triton.backends.compiler"].BaseBackend
    known = {name for cls in (*_registry().values(), *base.__subclasses__()) for name in _names(cls)}
    return [name for name in strangers if name not in known]


def _registry() -> dict[str, type]:
    found = getattr(sys.modules.get("triton.backends"), "backends", {})
    return {name: backend.compiler for name, backend in found.items()}


def _names(cls: type) -> list[str]:
    """What the backend may be called, best name first. A subclass takes after its nearest known parent."""
    names: list[str] = []
    for ancestor in cls.__mro__:
        if ancestor.__name__ == "BaseBackend" or ancestor is object:
            continue
        path = ancestor.__module__.lower().split(".")
        registered = [name.lower() for name, compiler in _registry().items() if compiler is ancestor]
        names += [*path[2:3], *registered] if path[:2] == ["triton", "backends"] else [*registered, path[0]]
        if any(name in ADAPTERS for name in names):
            break
    return names or [cls.__name__.lower()]


def _uses_buffer_atomics(names: list[str]) -> bool:
    knobs = sys.modules.get("triton.knobs")
    for name in (*names, "amd"):
        group: Any = getattr(knobs, name, None)
        if hasattr(group, "use_buffer_ops"):
            return bool(group.use_buffer_ops and getattr(group, "use_buffer_atomics", False))
    return False
