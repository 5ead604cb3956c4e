"""Small cases that test the rules of the contract. `doctor` runs them, and `repro` takes this folder."""

from typing import NamedTuple


class Rule(NamedTuple):
    number: int
    text: str
    cases: tuple[str, ...]
    #: The repaired code must have no more stores than stock's.
    keeps_width: bool = False


RULES = (
    Rule(1, "a scalar has one value in all waves", ("one_scalar", "scalar_then_atomic", "scalar_then_dot")),
    Rule(2, "a scalar write keeps its program order", ("program_order",)),
    Rule(
        3,
        "an atomic runs once, and all get its result",
        ("small_atomic", "small_claim", "small_atomic_then_sum"),
    ),
    Rule(4, "no access passes an acquire (with tl.dot)", ("product_after_acquire",)),
    Rule(5, "every wave drains before a release", ("drain_before_release",)),
    Rule(6, "a volatile load reads memory each time", ("volatile_counter", "volatile_flags")),
    Rule(7, "hints and vector widths survive", ("hinted_ticket",), keeps_width=True),
)
