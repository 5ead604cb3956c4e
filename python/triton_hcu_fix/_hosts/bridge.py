"""Reads the host's modules through its bindings, and has it parse ours.

The host exports no MLIR symbols, so a module crosses as text in generic form, which MLIR can hold
without knowing the dialects. The host's parser verifies what comes back.
"""

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from typing import Any

from .._support.errors import RepairError
from .spellings import LDS_TYPES

SCRATCH_SUFFIX = "-hcu-fix.mlir"
_muting = threading.Lock()


def _ir() -> Any:
    from triton._C.libtriton import ir

    return ir


def builder(context: Any) -> Any:
    return _ir().builder(context)


def text_without_locations(module: Any) -> str:
    """Triton 3.3 and older can print a module only with them."""
    return str(getattr(module, "str_nodebug", module.__str__)())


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


def eliminate_common_expressions(module: Any) -> None:
    from triton._C.libtriton import passes

    manager = _ir().pass_manager(module.context)
    passes.common.add_cse(manager)
    # From Triton 3.6 on, a run has a name.
    manager.run(module, *(["hcu_fix"] if "arg1" in manager.run.__doc__ else []))


def barrier_op(context: Any) -> str:
    """The name of the op that this host makes of `tl.debug_barrier()`."""
    build = builder(context)
    scratch = build.create_module()
    build.set_insertion_point_to_start(build.create_block_with_parent(scratch.get_region(0), []))
    build.create_barrier()
    return str(operations(scratch)[0].get_name())


def gpu_dialect(module: Any) -> str | None:
    """The name that the module has for TTGIR's dialect, or None if it is TTIR."""
    return next((name for name in LDS_TYPES if module.get_int_attr(f"{name}.num-warps") is not None), None)


def has_volatile_load(module: Any, loads: list[Any]) -> bool:
    """`loads` are the module's `tt.load` ops. Triton 3.1 and older show the flag only in print."""
    if loads and not hasattr(loads[0], "get_bool_attr"):
        return "isVolatile = true" in str(module)
    return any(load.get_bool_attr("isVolatile") for load in loads)


def gives_one_element(op: Any) -> bool:
    return not re.match(r"tensor<(1x)*(?!1x)\d", str(op.get_result(0).get_type()))


def kernel_name(module: Any) -> str:
    if hasattr(module, "get_entry_func_name"):
        return str(module.get_entry_func_name())
    functions = (op for op in operations(module) if op.get_name() == "tt.func")
    public = (op for op in functions if op.get_str_attr("sym_visibility") != "private")
    return next((str(op.get_str_attr("sym_name")) for op in public), "(unnamed)")


def module_string(module: Any, name: str) -> str:
    # A walk ends with the module itself, as a plain op, and only those have their strings bound.
    return str(operations(module)[-1].get_str_attr(name) or "")


def operations(module: Any) -> list[Any]:
    ops: list[Any] = []
    module.walk(ops.append)
    return ops


@contextlib.contextmanager
def muted() -> Iterator[None]:
    """The host's parser writes its complaints straight to the process's stderr."""
    with _muting, open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
