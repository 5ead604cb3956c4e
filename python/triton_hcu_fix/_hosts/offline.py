"""Compiles as a launch would, with no device, no linker and no torch."""

import contextlib
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

#: Triton's driver is one for the whole process.
_driver_lock = threading.RLock()


class Pointer:
    """Stands for a tensor that is aligned and under 2 GiB. `dtype` is NumPy's, or a name such as "fp16"."""

    def __init__(self, dtype: object) -> None:
        self.dtype = dtype

    def data_ptr(self) -> int:
        return 0

    def ptr_range(self) -> int:
        return 0


def compile(kernel: Any, arguments: Mapping[str, Any], target: Any, **options: Any) -> Any:
    """The `CompiledKernel` that a launch with these arguments would run. Arrays stand for `Pointer`s.

    The host's own JIT builds the signature, so this holds for every generation of Triton, and for Gluon.
    """
    values = {name: _as_argument(value) for name, value in arguments.items()}
    driver = _Driver(target)
    with _driver_lock, without_tools(target), with_driver(lambda displaced: driver):
        try:
            return kernel.run(grid=(1,), warmup=True, **values, **options)
        finally:
            for cache in ("cache", "device_caches"):
                getattr(kernel, cache, {}).pop(driver, None)


def _as_argument(value: Any) -> Any:
    if hasattr(value, "__array_interface__"):
        return Pointer(value.dtype) if hasattr(value, "__len__") else value.item()
    return tuple(map(_as_argument, value)) if type(value) is tuple else value


class _Driver:
    def __init__(self, target: Any) -> None:
        self._target = target

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> object:
        """A JIT keeps its binaries by device. A new device each time keeps it from serving an old one."""
        return self

    def get_current_stream(self, device: object) -> int:
        return 0


@contextlib.contextmanager
def with_driver(make: Callable[[Any], Any]) -> Iterator[None]:
    """Makes `make(the displaced driver)` Triton's.

    Not by `set_active`: reading the old one back would start a real driver, or fail for want of one.
    """
    from triton.runtime import driver

    name = "_active" if "_active" in vars(driver) else "active"
    with _replaced(driver, name, make(vars(driver)[name])):
        yield


@contextlib.contextmanager
def without_tools(target: Any) -> Iterator[None]:
    """Lets the backend of a `GPUTarget` compile where there is no linker, and without importing torch."""
    from triton.compiler.compiler import make_backend

    with contextlib.ExitStack() as stack:
        for backend in type(make_backend(target)).__mro__:
            own = vars(backend)
            if "is_within_2gb" in own:
                stack.enter_context(_replaced(backend, "is_within_2gb", _without_torch(own["is_within_2gb"])))
            if "path_to_rocm_lld" in own and not _succeeds(own["path_to_rocm_lld"]):
                # The binary comes out empty. Such a backend hashes what its linker says of itself, so no
                # launch on a device is ever served that binary.
                idle = staticmethod(lambda: shutil.which("true"))
                stack.enter_context(_replaced(backend, "path_to_rocm_lld", idle))
        yield


def _succeeds(call: Callable[[], object]) -> bool:
    try:
        call()
    except Exception:
        return False
    return True


def _without_torch(is_within_2gb: Callable[[Any], bool]) -> Any:
    """The backend's own test imports torch, which is optional here and takes seconds."""

    def wrapper(argument: Any) -> bool:
        if "torch" in sys.modules:
            return is_within_2gb(argument)
        return hasattr(argument, "ptr_range") and bool(argument.ptr_range() < 2**31)

    return staticmethod(wrapper)


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    own = vars(owner)[name]
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, own)
