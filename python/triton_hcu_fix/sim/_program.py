"""Runs a script or a module in this process, as `python` would."""

import atexit
import importlib.util
import os
import re
import runpy
import shlex
import sys
import threading
import traceback
import types

from .._support import disk, kernel_file
from .._support.errors import InputError
from ._errors import LaunchError

#: Frames from these files stand above the program's own.
_STARTERS = (__file__, kernel_file.__file__, runpy.run_module.__code__.co_filename)
_MACHINERY = ("torch", "triton", "triton_hcu_fix", "_pytest", "pluggy")


class Program:
    def __init__(self, module: list[str] | None, rest: list[str]) -> None:
        """`module` is what follows any `-m`. Raises `InputError` if there is nothing to run."""
        self._code: types.CodeType | None = None
        if module is not None:
            self._argv = [*module, *rest]
            if not self._argv:
                raise InputError("-m needs the name of a module")
            if not _is_module(self._argv[0]):
                raise InputError(f"no module named {self._argv[0]!r}")
        else:
            self._argv = rest[1:] if rest[:1] == ["--"] else rest
            if not self._argv:
                raise InputError("run needs a script, or -m and a module (see triton-hcu-fix run --help)")
            _refuse_command(self._argv)
            self._code = kernel_file.read(self._argv[0])
        #: The program and its arguments, as `run` takes them.
        self.words = ["--" if self._code else "-m", *self._argv]

    def run(self) -> int:
        """Returns the exit status. A failed launch that the program does not catch is the caller's."""
        sys.argv = list(self._argv)
        try:
            if self._code:
                sys.path.insert(0, os.path.dirname(os.path.realpath(self._code.co_filename)))
                kernel_file.execute(self._code, "__main__")
            else:
                sys.path.insert(0, os.getcwd())
                runpy.run_module(self._argv[0], run_name="__main__", alter_sys=True)
        except SystemExit as request:
            return _exit_status(request.code)
        except (InputError, BrokenPipeError, LaunchError):
            raise
        except Exception as error:
            if message := disk.lack_of_room(error):
                raise InputError(message) from None
            _print_traceback(error)
            return 1
        return 0

    @staticmethod
    def finish() -> None:
        """What Python does at exit, but while the program's threads and handlers still have their device."""
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()


def is_users(file: str) -> bool:
    """Whether a frame in this file is the program's own, and not part of what runs it or its launches."""
    packages = filter(None, map(sys.modules.get, _MACHINERY))
    folders = tuple(os.path.dirname(package.__file__ or "") + os.sep for package in packages)
    return not file.startswith((*folders, "<"))


def _is_module(name: str) -> bool:
    """Asks only about its top package, since finding the rest would import that with no device."""
    package = name.partition(".")[0]
    if not package or package == "__main__":
        return False
    sys.path.insert(0, os.getcwd())
    try:
        return importlib.util.find_spec(package) is not None
    finally:
        del sys.path[0]


def _refuse_command(words: list[str]) -> None:
    """Says what to type in place of `run pytest` and `run python ...`."""
    name = os.path.basename(words[0])
    if re.fullmatch(r"python[\d.]*", name) and words[1:]:
        meant = words[1:]
    elif not os.path.isfile(words[0]) and name.isidentifier() and name == words[0] and _is_runnable(name):
        meant = ["-m", *words]
    else:
        return
    raise InputError(f"run takes a script or a module, so type: triton-hcu-fix run {shlex.join(meant)}")


def _is_runnable(name: str) -> bool:
    """A mere folder would pass for a module."""
    spec = None if name == "__main__" else importlib.util.find_spec(name)
    return bool(spec and spec.has_location)


def _exit_status(code: object) -> int:
    if code is None or isinstance(code, int):
        return int(code or 0)
    print(code, file=sys.stderr)
    return 1


def _print_traceback(error: Exception) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename in _STARTERS:
        frames = frames.tb_next
    if frames is None:  # None of the program ran, as when a package has no `__main__`.
        raise InputError(str(error)) from None
    sys.stdout.flush()
    traceback.print_exception(type(error), error, frames)
