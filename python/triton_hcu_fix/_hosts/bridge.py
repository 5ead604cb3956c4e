"""Carries modules between the host's MLIR and ours.

The host exports no MLIR symbols, so a module crosses as text in generic form, which MLIR can hold
without knowing the dialects. The host's parser verifies what comes back.
"""

import re
import tempfile
from typing import Any

from .._support.errors import RepairError
from .spellings import LDS_TYPES

SCRATCH_SUFFIX = "-hcu-fix.mlir"
#: PPU prints its MMA layout closed twice, which no parser reads. Only an alias's definition can match.
_CLOSED_EARLY = re.compile(r"^(#\w+ = #\w+\.\w+<\{[^\n\"]*)\}>(, vecSize = \d+\}>)$", re.MULTILINE)


def _ir() -> Any:
    from triton._C.libtriton import ir

    return ir


def to_generic_text(module: Any) -> str:
    # The bindings offer no way to ask for generic form, but the printer falls back to it for a module
    # that fails verification. A second block is a fault that can be taken away again.
    extra = _ir().builder(module.context).create_block_with_parent(module.get_region(0), [])
    try:
        text = str(module)
    finally:
        extra.erase()
    return well_formed(text)


def well_formed(text: str) -> str:
    return _CLOSED_EARLY.sub(r"\1\2", text) if "}>, vecSize" in text else text


def text_without_locations(module: Any) -> str:
    """Triton 3.3 and older can print a module only with them."""
    return str(getattr(module, "str_nodebug", module.__str__)())


def copy(module: Any) -> Any:
    return from_text(well_formed(str(module)), module.context)


def from_text(text: str, context: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=SCRATCH_SUFFIX) as file:
        file.write(text)
        file.flush()
        try:
            module = _ir().parse_mlir_module(file.name, context)
        except RuntimeError:
            raise RepairError("the host's parser rejected the module") from None
    module.context = context
    return module


def barrier_op(context: Any) -> str:
    """The name of the op that this host makes of `tl.debug_barrier()`."""
    builder = _ir().builder(context)
    scratch = builder.create_module()
    builder.set_insertion_point_to_start(builder.create_block_with_parent(scratch.get_region(0), []))
    builder.create_barrier()
    names: list[str] = []
    scratch.walk(lambda op: names.append(op.get_name()))
    return names[0]


def gpu_dialect(module: Any) -> str | None:
    """The name that the module has for TTGIR's dialect, or None if it is TTIR."""
    return next((name for name in LDS_TYPES if module.get_int_attr(f"{name}.num-warps") is not None), None)


def has_volatile_load(module: Any, loads: list[Any]) -> bool:
    """`loads` are the module's `tt.load` ops. Triton 3.1 and older show the flag only in print."""
    if loads and not hasattr(loads[0], "get_bool_attr"):
        return "isVolatile = true" in str(module)
    return any(load.get_bool_attr("isVolatile") for load in loads)


def kernel_name(module: Any) -> str:
    if hasattr(module, "get_entry_func_name"):
        return str(module.get_entry_func_name())
    functions = (op for op in _ops(module) if op.get_name() == "tt.func")
    public = (op for op in functions if op.get_str_attr("sym_visibility") != "private")
    return next((str(op.get_str_attr("sym_name")) for op in public), "(unnamed)")


def module_string(module: Any, name: str) -> str:
    # A walk ends with the module itself, as a plain op, and only those have their strings bound.
    return str(_ops(module)[-1].get_str_attr(name) or "")


def _ops(module: Any) -> list[Any]:
    ops: list[Any] = []
    module.walk(ops.append)
    return ops
