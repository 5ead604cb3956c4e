"""AOTInductor's models and `cpp_wrapper`'s graphs: C++ code that loads binaries, and has no Triton source.

Nothing can be compiled again. So each is saved with a label, and one whose label is missing or old is named.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._support import notify
from ..._support import settings as _settings
from .. import status
from .stamps import Stamp, current_key

_LABEL = "triton_hcu_fix"
#: The latest kernel that Inductor has handed to its C++ code under each name.
_saved: dict[str, Stamp] = {}


def save_kernel(stock: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    launcher = keywords.get("launcher", arguments[-1])
    if stamp := Stamp.of(launcher.bin.metadata):
        _saved[stamp.name] = stamp
    return stock(*arguments, **keywords)


def compile_model(
    stock: Callable[..., Any], compiler: type, graph: Any, code: str, *rest: Any, **keywords: Any
) -> Any:
    """A package keeps the label in its metadata, and a bare library in a file beside it."""
    if "cuda" not in graph.device_types or not status.repairs_are_wanted():
        return stock(compiler, graph, code, *rest, **keywords)
    from torch._inductor import config

    label, metadata = _label(code), getattr(config.aot_inductor, "metadata", None)
    with config.patch({} if metadata is None else {"aot_inductor.metadata": {**metadata, _LABEL: label}}):
        made = stock(compiler, graph, code, *rest, **keywords)
    if isinstance(made, str):
        _beside(made).write_text(label)
    return made


def load_package(stock: Callable[..., None], model: Any, loader: Any) -> None:
    metadata = loader.get_metadata()
    if metadata.get("AOTI_DEVICE_KEY", "").startswith("cuda"):
        _review("an AOTInductor package", metadata.get(_LABEL, ""))
    stock(model, loader)


def load_library(stock: Callable[..., Any], so_path: str, device: str) -> Any:
    if device.startswith("cuda") and Path(so_path).is_file():
        label = _beside(so_path)
        _review(f"the AOTInductor library {so_path}", label.read_bytes() if label.is_file() else "")
    return stock(so_path, device)


def save_graph(stock: Callable[..., None], key: str, graph: Any, *rest: Any, **keywords: Any) -> None:
    """Keeps a graph out of the cache if its binary is a passing fallback, or its warning would be lost."""
    stamps = _named_in(graph.source_code) if _loads_binaries(graph) else []
    is_reviewed = hasattr(graph, "after_deserialization")
    if not any(each.provisional or (each.record.warnings and not is_reviewed) for each in stamps):
        stock(key, graph, *rest, **keywords)


def serialise_graph(stock: Callable[[Any], None], graph: Any) -> None:
    if _loads_binaries(graph) and _settings.current().enabled and not hasattr(graph, _LABEL):
        setattr(graph, _LABEL, _label(graph.source_code))
    stock(graph)


def load_graph(stock: Callable[..., Any], graph: Any, *rest: Any, **keywords: Any) -> Any:
    if _loads_binaries(graph):
        # If it is saved again, it must not get a new label.
        _review("a saved cpp_wrapper graph", vars(graph).setdefault(_LABEL, ""))
    return stock(graph, *rest, **keywords)


def _loads_binaries(graph: Any) -> bool:
    return 'loadKernel("' in (getattr(graph, "source_code", None) or "")


def _named_in(code: str) -> list[Stamp]:
    return [stamp for name, stamp in _saved.items() if f'"{name}"' in code]


def _beside(library: str) -> Path:
    return Path(f"{library}.hcu_fix")


def _label(code: str) -> str:
    return json.dumps({"key": current_key(), "kernels": [each.to_json() for each in _named_in(code)]})


def _review(what: str, label: str | bytes) -> None:
    if not status.repairs_are_wanted():
        return
    try:
        fields = json.loads(label)
        key, stamps = fields["key"], list(filter(None, map(Stamp.from_json, fields["kernels"])))
    except (ValueError, TypeError, KeyError):
        key, stamps = "", []
    if fault := _fault(key, stamps):
        remedy = "To rebuild it, compile and save the model again in this environment"
        notify.complain(f"{what} was compiled {fault}. {remedy}", _settings.current().strict)
    for stamp in stamps:
        stamp.announce()


def _fault(key: str, stamps: list[Stamp]) -> str | None:
    if not key:
        return "without this plugin, so its kernels are unrepaired and may hang"
    if key != current_key():
        return "with another version of this plugin or under other settings, which its kernels keep"
    if any(each.provisional for each in stamps):
        return "while a repair was failing for a cause that may have passed, such as a full disk"
    return None
