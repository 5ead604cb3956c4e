"""Waits for Triton and Inductor to be imported, and activates the plugin in each.

Every Python start-up runs this file, so it imports nothing that is not loaded already.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

TRITON = "triton"
#: `inductor` wraps something in each of torch's.
_WATCHED = (
    TRITON,
    "torch._export",
    "torch._inductor.async_compile",
    "torch._inductor.codecache",
    "torch._inductor.output_code",
    "torch._inductor.package.package",
    "torch._inductor.runtime.triton_heuristics",
    "torch._inductor.triton_bundler",
    "torch.export.pt2_archive._package",
)
#: What `after_import` is still to call, by each module that it waits for.
_waiting: "dict[str, Callable[[], None]]" = {}


def activate_in(name: str) -> None:
    try:
        if name == TRITON:
            from . import activation

            activation.activate()
        else:
            from . import inductor

            inductor.activate(name)
    except Exception as error:
        # Nothing may break the host's import, and the rest of this package may be what is broken.
        print(f"triton-hcu-fix: not active in {name}, so kernels may be stock: {error!r}", file=sys.stderr)


def _is_running(name: str) -> bool:
    return bool(getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False))


def after_import(names: "Sequence[str]", function: "Callable[[], None]") -> None:
    """Calls `function` once, when the first of these modules has been imported. That may be at once."""
    _waiting.update(dict.fromkeys(names, function))
    for name in names:
        if name in sys.modules and not _is_running(name):
            _call_waiting(name)


def _call_waiting(name: str) -> None:
    function = _waiting.get(name)
    names = [other for other in _waiting if _waiting[other] is function]
    # If one of them imports another, wait for the outer one.
    if function is None or any(_is_running(other) for other in names if other != name):
        return
    for other in names:
        del _waiting[other]
    try:
        function()
    except Exception as error:
        print(f"triton-hcu-fix: the simulated device is not active in {name}: {error!r}", file=sys.stderr)


class _Loader:
    """Stands in for a module's own loader until the module is run."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if self._spec.name in _WATCHED:
            activate_in(self._spec.name)
        _call_waiting(self._spec.name)


class _Finder:
    def __init__(self) -> None:
        #: Inductor imports Triton, whose entry point may be the first to import us. It is then too late to
        #: wrap Inductor's loader and too early to activate, so that waits for some later import.
        self._overdue = [name for name in _WATCHED if _is_running(name)]

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if self._overdue:
            self._catch_up()
        if name not in _WATCHED and name not in _waiting:
            return None
        # Only later finders: an earlier one may be another hook, which is now asking us.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                # A folder that merely has the name has no loader, and is not the host.
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec)  # type: ignore[assignment]
                return spec
        return None

    def _catch_up(self) -> None:
        finished = [name for name in self._overdue if not _is_running(name)]
        self._overdue = [name for name in self._overdue if name not in finished]
        for name in finished:
            if name in sys.modules:
                activate_in(name)


def install() -> None:
    """Activates the plugin in what is imported already, and waits for the rest."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
    for name in _WATCHED:
        if getattr(sys.modules.get(name), "__file__", None) and not _is_running(name):
            activate_in(name)
