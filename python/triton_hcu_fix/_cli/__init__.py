"""The command line. Each command is a module here, with `configure(parser)` and `main(args)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import _RUN, __version__
from .._support import disk, termination
from .._support.errors import InputError
from .._support.terminal import printable

_PROGRAM = "triton-hcu-fix"
#: Each command's module, and its summary.
_COMMANDS = {
    "repro": ("repro", "compile and run cases, stock beside repaired"),
    "run": ("run", "run a script or a module with its kernels on the executor"),
    "check": ("check", "audit compiled kernels"),
    "scan": ("scan", "list the exposed kernels in Python source"),
    "opt": ("opt", "run passes on MLIR text"),
    "doctor": ("doctor", "show the host, and whether the repair is really active"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _dispatch(argv: Sequence[str]) -> int:
    parser = _Parser(prog=_PROGRAM, description="Repairs synchronisation in a vendor's prebuilt Triton.")
    parser.add_argument("--version", action="version", version=f"{_PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, summary) in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        # Only the chosen command is imported, so that `check` starts quickly and needs no Triton.
        if argv and argv[0] == name:
            command = importlib.import_module(f"{__name__}.{module}")
            command.configure(subparser)
            subparser.set_defaults(main=command.main)
    args = parser.parse_args(argv)
    return int(args.main(args))


def main(argv: Sequence[str] | None = None) -> int:
    # A command that a program starts under `run` must not take that simulated device for a real one.
    os.environ.pop(_RUN, None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with termination.handled():
        return _guarded(sys.argv[1:] if argv is None else argv)


def _guarded(argv: Sequence[str]) -> int:
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except InputError as error:
        return _leave(f"error: {printable(str(error))}", 2)
    except KeyboardInterrupt as error:
        return _leave("terminated" if isinstance(error, termination.Terminated) else "interrupted", 130)
    except BrokenPipeError:  # The reader has gone, as with `| head`.
        return _leave(None, 141)
    except Exception as error:
        if message := disk.lack_of_room(error):
            return _leave(f"error: {printable(message)}", 2)
        raise


def _leave(message: str | None, status: int) -> int:
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"{_PROGRAM}: {message}\n" if message else "")):
        try:
            stream.write(text)
            stream.flush()
        except OSError:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
