"""Which of the installed Triton's backends makes the executor's assembly, and for which chip."""

import functools
from typing import Any

from .._hosts import adapters, release
from ._errors import UsageError

DEFAULT_ARCH = "gfx90a"
_AMD = (DEFAULT_ARCH, "gfx942")
_HYGON = ("gfx928", "gfx92a", "gfx936", "gfx938", "gfx946")
ARCHS = (*_AMD, *_HYGON)
_NEEDS_STOCK = "an environment with stock Triton (pip install triton==3.6.0)"


def check_arch(arch: object) -> None:
    if arch not in ARCHS:
        raise UsageError(f"unknown arch {arch!r}: the executor models {', '.join(ARCHS)}")


def import_triton() -> Any:
    try:
        import triton
    except ImportError as error:
        raise UsageError(f"Triton cannot be imported ({error}): install FlagTree or Triton") from None
    if (release.number() or (3, 5)) < (3, 5):
        raise UsageError(f"Triton {release.text()} is too old: this needs {_NEEDS_STOCK}")
    if triton.knobs.runtime.interpret:
        raise UsageError("TRITON_INTERPRET is set, so Triton would compile nothing: unset it")
    return triton


def target(arch: str) -> Any:
    """The `GPUTarget` that this host compiles for when the executor is asked to be `arch`."""
    override = import_triton().knobs.runtime.override_arch
    if override and override != arch:
        raise UsageError(f"TRITON_OVERRIDE_ARCH={override} contradicts the executor's {arch}: unset it")
    installed = adapters.installed()
    for name in {"metax", "ppu"}.intersection(installed):
        title = adapters.ADAPTERS[name].title
        raise UsageError(f"the executor cannot run {title} code: it needs {_NEEDS_STOCK}")
    if "hcu" in installed:
        return _gpu_target(_hygon_default() if arch == DEFAULT_ARCH and not override else arch)
    try:
        adapters.for_target(_gpu_target(DEFAULT_ARCH))
    except RuntimeError:
        raise UsageError(
            f"this Triton has no AMD or HCU backend: the executor needs {_NEEDS_STOCK}"
        ) from None
    return _gpu_target(arch if arch in _AMD else DEFAULT_ARCH)


def describe(gpu_target: Any) -> str:
    """Whose assembly runs, as a sentence."""
    if adapters.for_target(gpu_target).name == "hcu":
        return f"The code is this HCU backend's own, for {gpu_target.arch}, run on a model of AMD's gfx90a."
    return f"Triton {release.text()}'s AMD backend, for {gpu_target.arch}, is a stand-in for Hygon HCU's."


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
        triton.compile(triton.compiler.ASTSource(triton.jit(nothing), {}), target=_gpu_target(DEFAULT_ARCH))
    except Exception:
        return "gfx936"
    return DEFAULT_ARCH
