"""What an instruction does, in the words of a drawing."""

from ..._analysis import Kind

_WORDS = {
    Kind.BARRIER: "barrier",
    Kind.LANE_EXCHANGE: "lane exchange",
    Kind.SHARED_LOAD: "shared load",
    Kind.SHARED_STORE: "shared store",
    Kind.LOAD: "load",
    Kind.STORE: "store",
    Kind.ATOMIC: "atomic",
    Kind.FENCE: "fence",
    Kind.CALL: "call",
}


def word(kind: Kind, is_fresh: bool = False, acquires: bool = False) -> str:
    if kind is Kind.LOAD and (acquires or is_fresh):
        return "acquire load" if acquires else "volatile load"
    return _WORDS[kind]
