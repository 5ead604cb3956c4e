"""`run`: a script written for a GPU, with its kernels on the executor."""

import argparse
import importlib.util
import os
import sys
import threading
import traceback
import types

from .. import sim
from .._support import settings as _settings
from .._support.errors import InputError
from ..sim import internal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arch",
        metavar="A",
        choices=internal.ARCHS,
        default=internal.DEFAULT_ARCH,
        help="the chip to simulate: gfx90a (default), gfx942, or one of Hygon's",
    )
    parser.add_argument(
        "--seed", metavar="N", type=int, default=0, help="the schedule (default 0: round robin)"
    )
    # One list, so that whatever follows the script is its own, even `--` or `--help`.
    parser.add_argument("command", metavar="SCRIPT.py [ARG ...]", nargs=argparse.REMAINDER)


def main(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise InputError("run needs a script (see triton-hcu-fix run --help)")
    code = _compile(command[0])
    _settings.validated()
    with sim.device(args.arch, args.seed, cuda=importlib.util.find_spec("torch") is not None) as device:
        try:
            status = _execute(code, command, device)
        finally:
            internal.stop_all()
    sys.stdout.flush()
    launches = f"{device.launches} launch{'es' * (device.launches != 1)}"
    print(
        f"triton-hcu-fix: simulated {launches} on the CPU. {internal.describe(device.target)}",
        file=sys.stderr,
    )
    return status


def _compile(path: str) -> types.CodeType:
    try:
        with open(path, "rb") as file:
            if not file.seekable():
                raise InputError(f"cannot run {path}: Triton reads kernels from a file, and this is a pipe")
            return compile(file.read(), os.path.abspath(path), "exec", dont_inherit=True)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None


def _execute(code: types.CodeType, command: list[str], device: sim.Device) -> int:
    """Runs the script as `python SCRIPT.py` would, and returns its exit status."""
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    script.__file__ = code.co_filename
    sys.argv = command
    sys.path.insert(0, os.path.dirname(os.path.realpath(code.co_filename)))
    status = 0
    try:
        exec(code, vars(script))
    except SystemExit as request:
        status = _exit_status(request.code)
    except (InputError, BrokenPipeError):
        raise
    except sim.LaunchError as error:
        _report(error)
        return 1
    except Exception as error:
        sys.stdout.flush()
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        return 1
    # What Python does at exit, but while the script's threads still have their device.
    threading._shutdown()  # type: ignore[attr-defined]
    # On a GPU there would have been no exception to catch, so catching one must not make a pass.
    if device.first_failure:
        _report(internal.ERRORS[device.first_failure.outcome](device.first_failure))
        return status or 1
    return status


def _exit_status(code: object) -> int:
    if code is None or isinstance(code, int):
        return code or 0
    print(code, file=sys.stderr)
    return 1


def _report(error: sim.LaunchError) -> None:
    sys.stdout.flush()
    print(f"triton-hcu-fix: {error}", file=sys.stderr)
    libraries = tuple(
        os.path.dirname(sys.modules[name].__file__ or "") + os.sep for name in ("triton", "triton_hcu_fix")
    )
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries)
    ]
    if frames:
        place = sim.Place(frames[-1].filename, frames[-1].lineno or 0)
        print(f"  launched from {internal.name_place(place)}", file=sys.stderr)
