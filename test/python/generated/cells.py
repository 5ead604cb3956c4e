"""The types that a synchronising cell can have, and how to write their values in a kernel."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Type:
    name: str
    #: The atomics that Triton's front end accepts.
    atomics: tuple

    @property
    def tl(self):
        return f"tl.{self.name}"

    @property
    def storage(self):
        """NumPy has no bfloat16, so those cells are passed as bits."""
        return "uint16" if self.name == "bfloat16" else self.name

    @property
    def is_float(self):
        return "float" in self.name

    @property
    def unit(self):
        """What one counts as. A 64-bit integer holds each value twice, so that losing a half shows."""
        return 2**32 + 1 if self.name.endswith("int64") else 1

    def value(self, count):
        """Kernel text for a count, which is a number or an int32 expression."""
        if isinstance(count, int):
            return f"tl.full((), {count * self.unit}, {self.tl})"
        if self.name == "int32":
            return f"({count})"
        return f"({count}).to({self.tl})" + (f" * {self.value(1)}" if self.unit > 1 else "")

    def count(self, value):
        """Kernel text for the int32 count that a value stands for."""
        return f"({value} >> 32).to(tl.int32)" if self.unit > 1 else f"{value}.to(tl.int32)"

    def pointer(self, buffer, offset):
        cast = ".to(tl.pointer_type(tl.bfloat16))" if self.name == "bfloat16" else ""
        return f"{buffer}{cast}" + ("" if offset == "0" else f" + {offset}")

    def stored(self, counts):
        """What a buffer of these counts holds."""
        if self.name == "bfloat16":
            return (np.array(counts, np.float32).view(np.uint32) >> 16).tolist()
        return [count * self.unit for count in counts]


_INTEGER = ("add", "xchg", "cas", "max", "min", "or", "and", "xor")
_FLOAT = ("add", "xchg", "cas", "max", "min")

INT32 = Type("int32", _INTEGER)
FLOAT16 = Type("float16", ("add", "cas"))
TYPES = (
    INT32,
    Type("uint32", _INTEGER),
    Type("int64", _INTEGER),
    Type("uint64", _INTEGER),
    Type("float32", _FLOAT),
    Type("float64", _FLOAT),
    FLOAT16,
    Type("bfloat16", ("add", "cas")),
    Type("int16", ("cas",)),
    Type("uint16", ("cas",)),
)
