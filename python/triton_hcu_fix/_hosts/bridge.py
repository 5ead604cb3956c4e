"""Carries modules between the host's MLIR and ours.

The host exports no MLIR symbols, so a module crosses as text in generic form, which MLIR can hold
without knowing the dialects. The host's parser verifies what comes back.
"""

import tempfile
from typing import Any

from .._support.errors import RepairError

SCRATCH_SUFFIX = "-hcu-fix.mlir"


def _ir() -> Any:
    from triton._C.libtriton import ir

    return ir


def to_generic_text(module: Any) -> str:
    # The bindings offer no way to ask for generic form, but the printer falls back to it for a module
    # that fails verification. A second block is a fault that can be taken away again.
    extra = _ir().builder(module.context).create_block_with_parent(module.get_region(0), [])
    try:
        return str(module)
    finally:
        extra.erase()


def from_text(text: str, context: Any) -> Any:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=SCRATCH_SUFFIX) as file:
        file.write(text)
        file.flush()
        try:
            module = _ir().parse_mlir_module(file.name, context)
        except RuntimeError as error:
            raise RepairError("the host's parser rejected the module") from error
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
