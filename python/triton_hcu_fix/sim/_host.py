"""Which of the installed Triton's backends makes the executor's assembly, and for which chip."""

import functools
import os
from typing import Any

from .._hosts import adapters, features, offline, version
from .._support import chips
from ._errors import UsageError

DEFAULT_ARCH = "gfx90a"
ARCHS = tuple(name for name, chip in chips.CHIPS.items() if chip.runs_as)
_NEEDS_STOCK = "an environment with stock Triton. Make a new one: here it would overwrite the vendor's"


def check_arch(arch: object) -> None:
    if arch not in ARCHS:
        raise UsageError(f"unknown arch {arch!r}: the executor models {', '.join(ARCHS)}")


def import_triton() -> Any:
    try:
        import triton
    except ImportError as error:
        raise UsageError(f"Triton cannot be imported ({error}): install FlagTree or Triton") from None
    if refusal := features.refusal():
        raise UsageError(refusal)
    if _knob(triton, "interpret", os.environ.get("TRITON_INTERPRET") == "1"):
        raise UsageError("TRITON_INTERPRET is set, so Triton would compile nothing: unset it")
    return triton


def _knob(triton: Any, name: str, variable: object) -> Any:
    """Triton 3.3 and older have only the environment's variable."""
    return getattr(triton.knobs.runtime, name) if hasattr(triton, "knobs") else variable


def target(arch: str) -> Any:
    """The `GPUTarget` that this host compiles for when the executor is asked to be `arch`."""
    override = _knob(import_triton(), "override_arch", os.environ.get("TRITON_OVERRIDE_ARCH"))
    if override and override != arch:
        raise UsageError(f"TRITON_OVERRIDE_ARCH={override} contradicts the executor's {arch}: unset it")
    installed = adapters.installed()
    for name in {"metax", "ppu"}.intersection(installed):
        title = adapters.ADAPTERS[name].title
        raise UsageError(f"the executor cannot run {title} code: it needs {_NEEDS_STOCK}")
    if "hcu" in installed or ("amd" in installed and _is_hygons(_gpu_target(DEFAULT_ARCH))):
        return _gpu_target(_hygon_default() if arch == DEFAULT_ARCH and not override else arch)
    try:
        adapters.for_target(_gpu_target(DEFAULT_ARCH))
    except RuntimeError:
        raise UsageError(
            f"this Triton has no AMD or HCU backend: the executor needs {_NEEDS_STOCK}"
        ) from None
    return _gpu_target(chips.named(arch).runs_as or DEFAULT_ARCH)


def describe(gpu_target: Any) -> str:
    """Whose assembly runs, as a sentence."""
    if _is_hygons(gpu_target):
        return f"The code is this HCU backend's own, for {gpu_target.arch}, run on a model of AMD's gfx90a."
    return f"Triton {version.text()}'s AMD backend, for {gpu_target.arch}, is a stand-in for Hygon HCU's."


def _is_hygons(gpu_target: Any) -> bool:
    return adapters.for_target(gpu_target).adapter is adapters.ADAPTERS["hcu"]


def _gpu_target(arch: str) -> Any:
    from triton.backends.compiler import GPUTarget

    return GPUTarget("hip", arch, 64)


@functools.cache
def _hygon_default() -> str:
    """FlagTree's HCU backend refuses AMD's names, but only when it comes to assemble. So ask it."""
    import triton

    def nothing():  # type: ignore[no-untyped-def]
        pass

    try:
        offline.compile(triton.jit(nothing), {}, _gpu_target(DEFAULT_ARCH))
    except Exception:
        return "gfx936"
    return DEFAULT_ARCH
