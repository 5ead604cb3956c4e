"""Prints a host's module as text, and has the host parse text.

The host exports no MLIR symbols, so a module crosses to the passes as text in generic form, which MLIR can
hold without knowing the dialects. The host's parser verifies what comes back.

Vendors' printers lose parts of a layout, so their text is completed here. The bindings cannot read a layout's
fields, and older ones cannot even compare two types. But a printer gives two layouts one alias only if they
are the same, so types are compared by printing them side by side.
"""

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from .._support.errors import RepairError
from . import bridge

SCRATCH_SUFFIX = "-hcu-fix.mlir"
_muting = threading.Lock()
#: PPU prints its MMA layout closed twice. Only an alias's definition can match, and no string.
_CLOSED_EARLY = re.compile(r'^(#\w+ = #\w+\.\w+<\{[^\n"]*)\}>(, vecSize = \d+\}>)$', re.MULTILINE)
#: By layout, a field that the printer omits and the values that it can have. Hygon's parser leaves an
#: omitted `KDim` uninitialised, and its lowering chooses the instruction by it.
_OMITTED = {"triton_gpu.hcu_mfma": ("KDim", ("4", "8", "16", "32", "64", "128"))}
_EXTRA_BLOCK = re.compile(r"^\^bb1\b.*\n", re.MULTILINE)


def generic_text(module: Any) -> str:
    """The module in generic form, with an empty block at its end. Raises `RepairError`."""
    text = _print(module, [])
    for layout, (field, values) in _OMITTED.items():
        if f"#{layout}<" in text:
            text = _with_field(module, text, layout, field, values)
    return well_formed(text)


def well_formed(text: str) -> str:
    return _CLOSED_EARLY.sub(r"\1\2", text) if "}>, vecSize" in text else text


def survives(module: Any) -> bool:
    """Whether the host can parse what it prints of the module."""
    try:
        with muted():
            parse(generic_text(module), module.context)
    except RepairError:
        return False
    return True


def parse(text: str, context: Any) -> Any:
    """The module that `generic_text` or the passes printed."""
    return from_text(_EXTRA_BLOCK.sub("", text), context)


def text_without_locations(module: Any) -> str:
    """Triton 3.3 and older can print a module only with them."""
    return str(getattr(module, "str_nodebug", module.__str__)())


def from_text(text: str, context: Any) -> Any:
    from triton._C.libtriton import ir

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=SCRATCH_SUFFIX) as file:
        file.write(text)
        file.flush()
        try:
            module = ir.parse_mlir_module(file.name, context)
        except RuntimeError:
            raise RepairError("the host's parser rejected the module") from None
    module.context = context
    return module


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


def _print(module: Any, types: Sequence[Any]) -> str:
    # The bindings offer no way to ask for generic form, but the printer falls back to it for a module
    # that fails verification. A second block is a fault that can be taken away again.
    extra = bridge.builder(module.context).create_block_with_parent(module.get_region(0), list(types))
    try:
        return str(module)
    finally:
        extra.erase()


def _arguments(text: str) -> list[str]:
    """The layout of each of the extra block's arguments, as it is printed."""
    return re.findall(r": tensor<\w+, (.*?)>(?: loc|, %|\):)", "".join(_EXTRA_BLOCK.findall(text)))


def _with_field(module: Any, text: str, layout: str, field: str, values: Sequence[str]) -> str:
    definition = re.compile(rf"^(#\w+) = #{re.escape(layout)}<\{{(?!.*\b{field} = )(.*)\}}>$", re.MULTILINE)
    guesses = [(rest, value) for rest in {each[2] for each in definition.finditer(text)} for value in values]
    if not guesses:
        return text
    types = [
        f"tensor<{_shape(rest)}f32, #{layout}<{{{field} = {value}, {rest}}}>>" for rest, value in guesses
    ]
    source = f"%guesses:{len(types)} = builtin.unrealized_conversion_cast to {', '.join(types)}"
    holder = from_text(f"module {{ {source} }}", module.context)
    cast = bridge.operations(holder)[0]
    text = _print(module, [cast.get_result(index).get_type() for index in range(len(types))])
    value_of = {alias: value for alias, (_, value) in zip(_arguments(text), guesses, strict=True)}

    def completed(match: re.Match[str]) -> str:
        if match[1] not in value_of:
            raise RepairError(f"the host does not print the {field} of {layout}, and it is none that we know")
        return f"{match[1]} = #{layout}<{{{field} = {value_of[match[1]]}, {match[2]}}}>"

    return definition.sub(completed, text)


def _shape(fields: str) -> str:
    waves = fields.partition("warpsPerCTA = [")[2].partition("]")[0]
    return "64x" * (waves.count(",") + 1)
