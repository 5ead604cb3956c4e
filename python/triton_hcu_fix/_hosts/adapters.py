"""What differs from backend to backend, and which profile is in force.

Backends are told apart by their package, never by their target: HCU's is "hip", and PPU's may be "cuda".
"""

import sys
from dataclasses import dataclass
from typing import Any

from .._support import settings as _settings
from . import release
from .target import Target


class Adapter:
    """Any backend that has no class below. It is left alone unless the user gives it a profile."""

    title = "no adapter"
    #: The arguments of each `GPUTarget` that is worth trying when there is no device to ask.
    offline_targets: tuple[tuple[str, str | int, int], ...] = ()

    def default_profile(self, arch: str) -> str:
        return "off"

    def orders_atomics(self) -> bool:
        return False


class _Upstream(Adapter):
    def orders_atomics(self) -> bool:
        return (release.number() or (0, 0)) >= (3, 9)


class Nvidia(_Upstream):
    title = "NVIDIA"
    offline_targets = (("cuda", 80, 32),)

    def default_profile(self, arch: str) -> str:
        # T-Head's own Triton may keep NVIDIA's package name. The profile is harmless if this is wrong.
        return "ppu" if release.is_built_for("ppu") else "off"


class Amd(_Upstream):
    title = "AMD"
    offline_targets = (("hip", "gfx90a", 64),)

    def default_profile(self, arch: str) -> str:
        return "hcu" if arch.startswith("gfx9") else "portable"


class Hcu(Adapter):
    title = "Hygon HCU"
    offline_targets = (("hip", "gfx90a", 64), ("hip", "gfx936", 64))

    def default_profile(self, arch: str) -> str:
        return "hcu"


class Metax(Adapter):
    title = "MetaX"
    offline_targets = (("maca", 80, 64),)

    def default_profile(self, arch: str) -> str:
        return "portable"


class Ppu(Adapter):
    title = "T-Head PPU"
    offline_targets = (("ppu", 80, 32), ("cuda", 80, 32))

    def default_profile(self, arch: str) -> str:
        return "ppu"


#: Where a Triton has several, the first is the one that its user most likely needs repaired.
#: The AMD chips whose workgroups can have more than 64 KiB.
_LDS_BYTES = {"gfx950": 160 * 1024, "gfx1250": 320 * 1024}

ADAPTERS = {"hcu": Hcu(), "metax": Metax(), "ppu": Ppu(), "amd": Amd(), "nvidia": Nvidia()}


@dataclass(frozen=True)
class Host:
    """A backend as the plugin sees it under the present settings."""

    #: Its package's name, such as "amd" or "hcu".
    name: str
    adapter: Adapter
    target: Target

    @property
    def profile(self) -> str:
        """Is "off" whenever kernels compile as stock, as under TRITON_HCU_FIX=0."""
        return self.target.profile


def installed() -> list[str]:
    """The names of the backends that Triton has discovered."""
    return [_names(cls)[0] for name, cls in _registry().items() if name != "hcu_fix"]


def for_target(gpu_target: Any) -> Host:
    """The host that compiles for a `GPUTarget`. Raises Triton's RuntimeError if there is none."""
    from triton.compiler.compiler import make_backend

    return for_backend(make_backend(gpu_target), _settings.current())


def for_backend(backend: Any, settings: _settings.Settings, options: Any = None) -> Host:
    names = _names(type(backend))
    adapter = next((ADAPTERS[name] for name in names if name in ADAPTERS), Adapter())
    arch = str(getattr(options, "arch", None) or getattr(getattr(backend, "target", None), "arch", ""))
    amdgpu = arch.startswith("gfx")
    gfx9 = amdgpu and arch.startswith("gfx9")

    chosen = dict(settings.profiles)
    profile = next((chosen[name] for name in names if name in chosen), adapter.default_profile(arch))
    if not settings.enabled:
        profile = "off"
    elif profile == "hcu" and not gfx9:
        profile = "portable"  # Another chip's code generator would abort on gfx9's intrinsics.

    buffer_atomics = gfx9 and _uses_buffer_atomics(names)
    lds_limit = _LDS_BYTES.get(arch, 64 * 1024) if amdgpu else None
    target = Target(profile, amdgpu, buffer_atomics, adapter.orders_atomics(), lds_limit)
    return Host(names[0], adapter, target._replace(watchdog=settings.watchdog))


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
