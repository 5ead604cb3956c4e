"""What the functions of `triton.language` and of Gluon do, by their last name."""

from typing import NamedTuple

from .events import Access, Events, Past, Places
from .names import Outside
from .values import NONE, Element, Value, computed, sequence

_LOAD = ("pointer", "mask", "other", "boundary_check", "padding_option", "cache_modifier", "eviction_policy")
_UPDATE = ("pointer", "val", "mask", "sem", "scope")
#: The parameters of the accesses that do not take `_UPDATE`.
_PARAMETERS = {
    "load": (*_LOAD, "volatile"),
    "store": ("pointer", "val", "mask"),
    "atomic_cas": ("pointer", "cmp", "val", "sem", "scope"),
    "buffer_load": ("pointer", "offsets", "mask", "other", "cache_modifier"),
    "buffer_store": ("val", "pointer", "offsets", "mask"),
}
_BUFFER_UPDATE = ("pointer", "offsets", "val", "mask", "sem", "scope")
_SYNONYMS = {"ptr": "pointer", "value": "val", "stored_value": "val", "cache": "cache_modifier"}
_DEFAULTS = dict.fromkeys(("pointer", "val", "mask", "sem", "cache_modifier", "volatile"), NONE)

_REDUCTIONS = {"sum", "max", "min", "argmax", "argmin", "xor_sum", "reduce", "reduce_or"}
_SCANS = {"cumsum", "cumprod", "associative_scan", "sort", "softmax", "histogram", "topk", "bitonic_merge"}
_BARRIERS = {"debug_barrier", "thread_barrier", "barrier"}
#: The functions in which threads pass data to each other, or meet.
EXCHANGES = {*_REDUCTIONS, *_SCANS, *_BARRIERS, "dot", "dot_scaled"}
_STATIC = {"constexpr", "static_assert", "static_print", "len", "isinstance"}
_HINTS = {"multiple_of", "max_contiguous", "max_constancy", "convert_layout", "assume"}
_COUNTS = {"argmax", "argmin", "histogram", "xor_sum", "cdiv", "umulhi", "randint", "popc", "clz", "ffs"}
_RESHAPES = {"reshape", "view", "broadcast_to"}


class Call(NamedTuple):
    name: str
    positional: list[Value]
    keywords: dict[str, Value]
    places: Places
    in_while: bool

    def argument(self, position: int, name: str) -> Value:
        return self.positional[position] if position < len(self.positional) else self.keywords.get(name, NONE)

    @property
    def operands(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]


def _element(dtype: Value) -> Element:
    return element_named({each.parts[-1] for each in dtype.names if isinstance(each, Outside)})


def element_named(names: set[str]) -> Element:
    if names and all(name.startswith(("int", "uint")) for name in names):
        return Element.INTEGER
    return Element.WIDE_FLOAT if names and names <= {"float32", "float64"} else Element.UNKNOWN


def _rank(shape: list[Value]) -> int:
    """Of a shape that is one sequence, or a size for each axis."""
    return len(shape[0].items) if len(shape) == 1 and shape[0].items is not None else max(1, len(shape))


def _access(call: Call, events: Events, past: Past) -> Value:
    parameters = _PARAMETERS.get(call.name, _BUFFER_UPDATE if call.name.startswith("buffer_") else _UPDATE)
    named = {_SYNONYMS.get(name, name): value for name, value in call.keywords.items()}
    arguments = {**_DEFAULTS, **dict(zip(parameters, call.positional, strict=False)), **named}
    if offsets := arguments.get("offsets"):
        arguments["pointer"] = computed([arguments["pointer"], offsets])._replace(counts_up=offsets.counts_up)
    pointer, name = arguments["pointer"], call.name.removeprefix("buffer_").removeprefix("atomic_")
    if call.name == "atomic_load":
        name = "read"  # Unlike a `load`, it has an order.
    access = Access(name, call.places, arguments, call.in_while, past.open_write, inputs=pointer.origins)
    events.accesses.append(access)
    if name == "load":
        access.inputs = computed(call.operands).origins
    else:
        events.needed |= computed(call.operands).origins
        if access.is_tensor:
            past.open_write = call.places[0][1]
    shape = "tensor" if access.is_tensor else "scalar"
    if name != "load" or access.is_masked:
        past.branch(f"{shape} {'atomic' if access.is_atomic else name}")
    else:
        past.compute("load")
    return Value(pointer.rank, pointer.pointee, origins=frozenset([access]))


def _exchange(call: Call, events: Events, past: Past) -> Value:
    events.exchanges += 1
    past.open_write = None
    data = call.argument(0, "input")
    result = computed([data])._replace(is_static=False)
    if call.name in _COUNTS:
        result = result._replace(element=Element.INTEGER)
    elif "dtype" in call.keywords:
        result = result._replace(element=_element(call.keywords["dtype"]))
    if call.name in _BARRIERS:
        events.barriers.append(len(events.accesses))
        past.compute("barrier")
        return NONE
    past.branch("reduction")
    if call.name in _REDUCTIONS and not call.keywords.get("keep_dims", NONE).truth:
        whole = call.argument(1, "axis").is_always(None)
        result = result._replace(rank=0 if whole else max(0, result.rank - 1))
    return sequence([result] * len(data.items)) if data.items else result


def apply(call: Call, events: Events, past: Past) -> Value:
    """The call's result. Adds what it does to `events` and `past`."""
    name, first = call.name, call.argument(0, "input")
    if name in _PARAMETERS or name.startswith(("atomic_", "buffer_atomic_")):
        return _access(call, events, past)
    if name in _REDUCTIONS or name in _SCANS or name in _BARRIERS:
        return _exchange(call, events, past)
    if name in _HINTS or name == "constexpr":
        return first
    result = computed(call.operands)
    if name == "pointer_type":
        return Value(is_static=True, pointee=_element(call.argument(0, "element_ty")))
    if name in _STATIC:
        return result._replace(rank=0, is_static=True)
    if name in ("zeros", "full"):
        dtype = call.argument(1 + (name == "full"), "dtype")
        return result._replace(rank=_rank([call.argument(0, "shape")]), element=_element(dtype))
    if not result.is_static:
        past.compute(name)
    if name in ("arange", "program_id", "num_programs"):
        return Value(int(name == "arange"), Element.INTEGER, counts_up=name == "arange")
    if name in ("to", "cast"):
        dtype = call.argument(1, "dtype")
        return first._replace(element=_element(dtype), pointee=dtype.pointee, constants=None)
    if name in ("zeros_like", "full_like"):
        dtype = call.argument(2, "dtype")
        return result._replace(element=first.element if dtype is NONE else _element(dtype))
    if name == "alloc":  # In LDS.
        return result._replace(pointee=_element(call.argument(1, "dtype")))
    if name == "where":
        result = result._replace(element=computed([call.argument(1, "x"), call.argument(2, "y")]).element)
    if name in _COUNTS:
        return result._replace(element=Element.INTEGER)
    if name in _RESHAPES:
        return first._replace(rank=_rank(call.positional[1:] or [call.argument(1, "shape")]))
    if name in ("expand_dims", "join"):
        return result._replace(rank=first.rank + 1, counts_up=first.counts_up)
    if name in EXCHANGES:
        events.exchanges += 1
        return result._replace(element=Element.WIDE_FLOAT)
    if name.startswith("make_"):  # A block pointer, or a descriptor.
        return result._replace(rank=2)
    if name.startswith(("device_", "inline_asm", "extern_")):
        events.needed |= result.origins
    return result._replace(
        counts_up=name in ("where", "trans", "permute") and any(each.counts_up for each in call.operands)
    )
