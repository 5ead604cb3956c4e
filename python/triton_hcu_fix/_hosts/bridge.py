"""Asks about a host's module through the host's bindings, which differ from one Triton to the next."""

import re
from typing import Any

from .spellings import LDS_TYPES


def _ir() -> Any:
    from triton._C.libtriton import ir

    return ir


def builder(context: Any) -> Any:
    return _ir().builder(context)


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
