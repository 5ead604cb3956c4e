"""Keeps torch.compile from running a binary that was built without the plugin, or under other settings.

Inductor keeps Triton's binaries in files of its own, which Triton's cache key does not guard.

    a cache with a key that we can change    `keys`      it misses
    a saved graph with its kernels' source   `static`    they are compiled again
    C++ code that holds only the binaries    `embedded`  a warning
    a compile in another process             `workers`   it gets the settings, and the parent its warnings
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from . import embedded, keys, static, workers

#: By module: what to wrap there, and with which function. That gets stock's function, and then its arguments.
#: No version of torch has them all, and some have moved between modules.
WRAPPERS: dict[str, dict[str, Callable[..., Any]]] = {
    "torch._inductor.codecache": {
        "CacheBase.get_system": keys.get_system,
        "FxGraphHashDetails.__init__": keys.hash_details,
        "FxGraphCache._save_graph": embedded.save_graph,
        "AotCodeCompiler.compile": embedded.compile_model,
    },
    "torch._inductor.output_code": {
        "CompiledFxGraph.prepare_for_serialization": embedded.serialise_graph,
        "CompiledFxGraph.after_deserialization": embedded.load_graph,
    },
    "torch._inductor.runtime.triton_heuristics": {
        "CachingAutotuner.save_cuda_kernel": embedded.save_kernel,
        "CachingAutotuner.save_gpu_kernel": embedded.save_kernel,
        "TritonCompileResult.make_launcher": workers.make_launcher,
        "StaticTritonCompileResult.can_statically_launch": static.can_statically_launch,
        "StaticTritonCompileResult.make_launcher": static.make_launcher,
    },
    "torch._inductor.triton_bundler": {"TritonBundler.load_autotuners": static.load_autotuners},
    "torch._export": {"aot_load": embedded.load_library},
    "torch._inductor.package.package": {"AOTICompiledModel.__init__": embedded.load_package},
    "torch.export.pt2_archive._package": {"AOTICompiledModel.__init__": embedded.load_package},
}


def activate(name: str) -> None:
    """Idempotent. `name` is a module of torch that has been imported."""
    module = sys.modules[name]
    if name == "torch._inductor.async_compile":
        workers.send_settings(module)
    for path, around in WRAPPERS.get(name, {}).items():
        owner, _, attribute = path.rpartition(".")
        _wrap(getattr(module, owner, None) if owner else module, attribute, around)


def _wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    found = inspect.getattr_static(owner, name, None) if owner else None
    stock: Any = getattr(found, "__func__", found)
    if stock is None or getattr(stock, "hcu_fix", False):
        return

    @functools.wraps(stock, assigned=(*functools.WRAPPER_ASSIGNMENTS, "cache_clear", "cache_info"))
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return around(stock, *arguments, **keywords)

    vars(wrapper)["hcu_fix"] = True
    setattr(owner, name, type(found)(wrapper) if isinstance(found, staticmethod | classmethod) else wrapper)
