"""A case file: `KERNEL`, `GRID`, `NUM_WARPS`, `args()` and `check(a)`.

It may also have `describe(a)` and `EXPECTED_OUTCOME`.
"""

import contextlib
import functools
import os
import sys
import traceback
import types
from collections.abc import Coroutine, Iterator
from typing import Any

import numpy as np

from .._support import kernel_file
from .._support.errors import InputError
from .._support.notify import summary
from .._support.terminal import printable
from ..sim import Place
from ..sim.internal import check_dtype, name_place, quote
from . import memory
from .results import OUTCOMES, Expectation

_MOST_WARPS = 32


class Case:
    def __init__(self, path: str) -> None:
        """Raises InputError for anything that is wrong with the file."""
        self.path = path
        self._file = os.path.abspath(path)
        module = self._import()
        missing = [
            name for name in ("KERNEL", "GRID", "NUM_WARPS", "args", "check") if not hasattr(module, name)
        ]
        if missing:
            raise InputError(f"{path} is not a case: it does not define {', '.join(missing)}")
        self._module = module
        self.kernel = self._kernel(module.KERNEL)
        self.grid = self._grid(module.GRID)
        self.num_warps = self._num_warps(module.NUM_WARPS)
        self.expected = self._expected(getattr(module, "EXPECTED_OUTCOME", "ok"))
        self._require(callable(module.check), "check must be a function")
        self.arguments()

    def arguments(self) -> dict[str, Any]:
        """Fresh arguments for one launch, in the order of the kernel's parameters."""
        with self._blamed("args() failed"):
            given = self._module.args()
        self._require(isinstance(given, dict), f"args() must return a dict, not {type(given).__name__}")
        if "num_warps" in self.kernel.signature.parameters:
            given = {"num_warps": self.num_warps, **given}
            same = _is_integer(given["num_warps"]) and given["num_warps"] == self.num_warps
            self._require(same, "the argument num_warps contradicts NUM_WARPS")
        try:
            bound = self.kernel.signature.bind(**given)
        except TypeError as error:
            raise InputError(f"{self.path}: args() does not fit the kernel: {error}") from None
        bound.apply_defaults()
        for parameter in self.kernel.params:
            if not parameter.is_constexpr:
                self._check_argument(parameter.name, bound.arguments[parameter.name])
        return memory.copied(bound.arguments)

    def compile(self, arguments: dict[str, Any]) -> Any:
        """For the active driver. Loading checks the chip's limits, and may run a C compiler."""
        values, keywords = self._call(arguments)
        compiled = self.kernel.warmup(*values, grid=self.grid, **keywords)
        compiled[1, 1, 1]
        return compiled

    def launch(self, arguments: dict[str, Any]) -> None:
        values, keywords = self._call(arguments)
        self.kernel[self.grid](*values, **keywords)

    def _call(self, arguments: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """By position, since a parameter may be named `grid`. But `num_warps` may be one and the option."""
        items = list(memory.tabulated(arguments).items())
        split = list(arguments).index("num_warps") if "num_warps" in arguments else len(items)
        return [value for _, value in items[:split]], {**dict(items[split:]), "num_warps": self.num_warps}

    def complaint(self, arguments: dict[str, Any]) -> tuple[str, ...]:
        """Why the values are wrong. Empty if they are right."""
        try:
            verdict = self._module.check(arguments)
        except BaseException as error:  # pytest.fail raises no Exception.
            if _is_mistake(error):
                raise InputError(f"{self._where(error)}: check() is broken: {summary(error)}") from None
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((each for each in reversed(frames) if each.filename == self._file), frames[-1])
            place = Place(frame.filename, frame.lineno or 0)
            reason = f": {printable(summary(error))}" if str(error) else ""
            return (f"check failed at {name_place(place)}{reason}", *quote(place))
        lazy = isinstance(verdict, Iterator | Coroutine)
        self._require(not lazy, f"check() is broken: it returned a {type(verdict).__name__}, which never ran")
        return () if verdict is None or np.all(verdict) else ("check returned False",)

    def describe(self, arguments: dict[str, Any]) -> str:
        with self._blamed("describe() failed"):
            return str(self._module.describe(arguments)) if hasattr(self._module, "describe") else ""

    def _import(self) -> types.ModuleType:
        code = kernel_file.read(self.path, most_mebibytes=1)
        sys.path.append(os.path.dirname(self._file))
        with self._blamed("importing it failed"):
            return kernel_file.execute(code)

    def _kernel(self, kernel: Any) -> Any:
        from triton import JITFunction

        self._require(isinstance(kernel, JITFunction), "KERNEL must be a plain @triton.jit function")
        return kernel

    def _grid(self, grid: Any) -> tuple[int, ...]:
        sizes = grid if isinstance(grid, tuple | list) else ()
        valid = 1 <= len(sizes) <= 3 and all(_is_integer(size) and 0 < size < 2**31 for size in sizes)
        self._require(valid, f"GRID must be a tuple of one to three positive integers, not {grid!r:.60}")
        return tuple(map(int, sizes))

    def _num_warps(self, count: Any) -> int:
        valid = _is_integer(count) and 0 < count <= _MOST_WARPS and count & (count - 1) == 0
        self._require(valid, f"NUM_WARPS must be a power of two up to {_MOST_WARPS}, not {count!r:.60}")
        return int(count)

    def _expected(self, stated: object) -> Expectation:
        outcomes = tuple(stated) if isinstance(stated, tuple | list) else (stated,)
        valid = bool(outcomes) and all(isinstance(each, str) and each in OUTCOMES for each in outcomes)
        choices = f"one of {', '.join(OUTCOMES)}, or a tuple of them"
        self._require(valid, f"EXPECTED_OUTCOME must be {choices}, not {stated!r:.60}")
        return Expectation(outcomes)

    def _check_argument(self, name: str, value: object) -> None:
        if isinstance(value, tuple) or memory.is_table(value):
            for item in value:
                self._require(not isinstance(item, list), f"argument {name} has a list inside a tuple")
                self._check_argument(name, item)
        elif isinstance(value, np.ndarray):
            try:
                check_dtype(value)
            except InputError as error:
                raise InputError(f"{self.path}: argument {name}: {error}") from None
        else:
            valid = value is None or isinstance(value, int | float | np.number | np.bool_)
            self._require(
                valid,
                f"argument {name} is a {type(value).__name__}, not an array, a list of arrays or a scalar",
            )

    def _require(self, condition: bool, message: str) -> None:
        if not condition:
            raise InputError(f"{self.path}: {message}")

    def _where(self, error: BaseException) -> str:
        lines = [
            each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == self._file
        ]
        return f"{self.path}:{lines[-1]}" if lines else self.path

    @contextlib.contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise InputError(f"{self._where(error)}: {what}: {summary(error)}") from None


def _is_mistake(error: BaseException) -> bool:
    """Whether `check` raised this because the case is broken, and not because the values are."""
    if isinstance(error, KeyError):  # A name is mistyped, but a number is a result that was looked up.
        return all(isinstance(key, str) for key in error.args)
    return isinstance(error, NameError | AttributeError | TypeError | ImportError | SystemExit)


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


@functools.cache
def load(path: str) -> Case:
    return Case(path)
