"""The device's random numbers. Its generators hold what Philox does: a seed and an offset, in 16 bytes.

Libraries read and advance that state for their own kernels. torch's own operators draw from the CPU's
generator instead, seeded from the state, so they repeat as on a card but give other numbers.
"""

import secrets
import struct
from typing import Any

import torch

from . import keys, marks

_STATE = struct.Struct("<QQ")
#: Philox makes four numbers at a time.
_STEP = 4


class Philox(torch._C.Generator):  # type: ignore[misc]
    device = marks.CUDA
    _seed, _offset = torch._C.Generator().initial_seed(), 0

    def manual_seed(self, seed: int) -> "Philox":
        super().manual_seed(seed)  # It checks the range, and wraps a negative one.
        self._seed, self._offset = super().initial_seed(), 0
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(53)).initial_seed()

    def initial_seed(self) -> int:
        return int(self._seed)

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> "Philox":
        if offset % _STEP:
            raise RuntimeError(f"offset must be a multiple of {_STEP}")
        self._offset = offset
        return self

    def get_state(self) -> Any:
        with torch._C.DisableTorchFunction():
            return torch.tensor(list(_STATE.pack(self._seed, self._offset)), dtype=torch.uint8, device="cpu")

    def set_state(self, state: Any) -> "Philox":
        if state.dtype != torch.uint8 or state.numel() != _STATE.size:
            raise RuntimeError(f"RNG state is wrong size: the device's is {_STATE.size} bytes")
        seed, offset = _STATE.unpack(bytes(state.tolist()))
        return self.manual_seed(seed).set_offset(offset)

    def clone_state(self) -> "Philox":
        return Philox().set_state(self.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return Philox, (), self.get_state()

    def __setstate__(self, state: Any) -> None:
        self.set_state(state)

    def draw(self) -> Any:
        """A CPU generator for one operation. It heeds only 32 bits of its seed."""
        mixed = self._seed + (self._seed >> 32) + self._offset // _STEP * 0x9E3779B1
        self._offset += _STEP
        return torch._C.Generator().manual_seed(mixed % 2**32)


default = Philox()


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class Generator(metaclass=_AnyGenerator):
    """Stands in for `torch.Generator`."""

    def __new__(cls, device: object = "cpu") -> Any:
        return Philox() if marks.is_cuda(device) else torch._C.Generator(device)


def register() -> None:
    for name in keys.aten_operators("CPU"):
        if any(each.name == "generator" for each in keys.schema(name).arguments):
            keys.register_own(name, keys.BACKEND, _drawing)


def _drawing(operator: Any, keyset: Any, /, *args: Any, **kwargs: Any) -> Any:
    named = dict(zip((each.name for each in operator._schema.arguments), args, strict=False)) | kwargs
    generator = named.get("generator") or default
    named["generator"] = generator.draw() if isinstance(generator, Philox) else generator
    return operator.redispatch(keys.below(keyset, keys.BACKEND), **named)
