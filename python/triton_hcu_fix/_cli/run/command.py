"""The options of `run`, and what it says at the end."""

import argparse
import contextlib
import functools
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ... import sim
from ..._support import child, settings
from ..._support.errors import InputError
from ..._support.terminal import styled
from ...sim import internal
from .program import Program

_DEVICE_OPTIONS = ("arch", "seed", "noise", "races", "resident", "step_limit")
_MOST_SCHEDULES = 100_000
_NO_LAUNCH = """\
triton-hcu-fix: WARNING: NO KERNEL WAS LAUNCHED, so this run says nothing about any kernel.
  Any result is from torch's CPU code. Look for skipped tests, for tensors that are not on "cuda",
  and for a library that was never enabled."""


def configure(parser: argparse.ArgumentParser) -> None:
    # Or a program's own `--s` would be refused as ambiguous among ours.
    parser.allow_abbrev = False
    parser.usage = "%(prog)s [OPTION ...] (SCRIPT.py | -m MODULE) [ARG ...]"
    add = parser.add_argument
    add(
        "--arch",
        metavar="A",
        choices=internal.ARCHS,
        help="the chip to simulate: gfx90a (default), gfx942, or one of Hygon's",
    )
    add("--seed", metavar="N", type=int, help="the schedule (default 0: round robin)")
    add("--schedules", metavar="N", type=int, default=1, help="run with N seeds in turn, until one fails")
    add("--noise", action="store_true", help="LDS, scratch and registers start as noise")
    add("--races", action="store_true", help="a data race fails its launch")
    add("--resident", metavar="N", type=int, help="the most workgroups on the chip at once")
    add("--step-limit", metavar="N", type=int, help="the wave-instructions after which a launch gives up")
    # Lists, so that whatever follows the program is its own, even `--` or `--help`.
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as python -m does")
    add("command", metavar="SCRIPT.py [ARG ...]", nargs=argparse.REMAINDER)
    vars(parser)["parse_known_args"] = functools.partial(_parse, parser.parse_known_args)


def _parse(parse: Callable[..., Any], words: list[str], namespace: None) -> Any:
    """Takes `-mNAME` for `-m NAME`. argparse would read what follows it as our own options."""
    at = next((index for index, word in enumerate(words) if word.startswith("-m")), None)
    if at is not None and words[at] != "-m":
        args, rest = parse([*words[:at], "-m", words[at][2:], *words[at + 1 :]], namespace)
        if args.module is not None:  # Or it is an argument of a script.
            return args, rest
    return parse(words, namespace)


def main(args: argparse.Namespace) -> int:
    if not 1 <= args.schedules <= _MOST_SCHEDULES:
        raise InputError(f"--schedules must be from 1 to {_MOST_SCHEDULES}, not {args.schedules}")
    program = Program(args.module, args.command)
    settings.validated()
    given = {name: getattr(args, name) for name in _DEVICE_OPTIONS}
    options = {name: value for name, value in given.items() if value is not None and value is not False}
    return _run(program, options) if args.schedules == 1 else _repeat(program, options, args.schedules)


def _run(program: Program, options: dict[str, Any]) -> int:
    with internal.start_session(options) as session, _concluding_at_os_exit(session):
        is_reported = False
        try:
            try:
                status = program.run()
            except sim.LaunchError as error:
                _report(error)
                internal.stop_all()
                status, is_reported = 1, True
            program.finish()
        finally:
            internal.stop_all()
        return _conclude(session, status, is_reported)


@contextlib.contextmanager
def _concluding_at_os_exit(session: internal.Session) -> Iterator[None]:
    """`os._exit` passes by every `finally` and every handler."""
    leave = os._exit

    def conclude_and_leave(status: int) -> NoReturn:
        with contextlib.suppress(OSError, ValueError):  # The program may have closed its streams.
            if not session.is_in_fork() and session.first_failure():
                status = status or 1
            _conclude(session, status)
        session.remove_folder()
        leave(status)

    os._exit = conclude_and_leave
    try:
        yield
    finally:
        os._exit = leave


def _conclude(session: internal.Session, status: int, is_reported: bool = False) -> int:
    """Says what ran, and gives the exit status of the run for that of the program."""
    if session.is_in_fork():
        return status
    # On a GPU there would have been no exception to catch, so catching one must not make a pass.
    if not is_reported and (failure := session.first_failure()):
        _say(f"triton-hcu-fix: {failure}")
        status = status or 1
    count, host = session.launches(), " ".join(map(internal.describe, session.targets()))
    _say(f"triton-hcu-fix: simulated {count} launch{'es' * (count != 1)} on the CPU. {host}")
    if not count:
        rule = "!" * 100
        _say(styled(f"\n{rule}\n{_NO_LAUNCH}\n{rule}", "red", sys.stderr))
    return status


def _repeat(program: Program, options: dict[str, Any], count: int) -> int:
    """Each seed gets a new process, since a program cannot be run twice in one."""
    first = options.get("seed", 0)
    for seed in (first, first + count - 1):
        sim.device(**{**options, "seed": seed})  # Refuses bad options before anything runs.
    for seed in range(first, first + count):
        _say(f"triton-hcu-fix: seed {seed} ({seed - first + 1} of {count})")
        flags = [
            f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}"
            for name, value in {**options, "seed": seed}.items()
        ]
        command = [sys.executable, "-m", "triton_hcu_fix", "run", *flags, *program.words]
        if status := child.run(command, os.environ):
            _say(f"triton-hcu-fix: seed {seed} failed. To replay it, give --seed {seed} and no --schedules.")
            return status if status > 0 else 128 - status
    return 0


def _report(error: sim.LaunchError) -> None:
    _say(f"triton-hcu-fix: {error}")
    packages = filter(None, map(sys.modules.get, ("torch", "triton", "triton_hcu_fix")))
    libraries = tuple(os.path.dirname(package.__file__ or "") + os.sep for package in packages)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries)
    ]
    if frames:
        place = sim.Place(frames[-1].filename, frames[-1].lineno or 0)
        _say(f"  launched from {internal.name_place(place)}")


def _say(text: str) -> None:
    sys.stdout.flush()
    print(text, file=sys.stderr)
