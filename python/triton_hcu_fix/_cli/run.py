"""The options of `run`, and what it says at the end."""

import argparse
import contextlib
import functools
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from .. import sim
from .._support import child, settings, termination
from .._support.errors import InputError
from ..sim import internal

_DEVICE_OPTIONS = ("arch", "seed", "noise", "races", "resident", "step_limit")
_MOST_SCHEDULES = 100_000
#: Any 8 seeds in a row cover every kind of schedule.
_KINDS = 8
_NO_LAUNCH = """\
triton-hcu-fix: error: no kernel was launched, so this run says nothing about any kernel.
  Any result is from torch's CPU code. Look for skipped tests, for tensors that are not on "cuda",
  and for a library that was never enabled. If no launch is expected, give --allow-no-launch."""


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
    add("--noise", action="store_true", default=None, help="LDS, scratch and registers start as noise")
    add(
        "--races",
        action="store_true",
        default=None,
        help="look for races even on a device that turns that off",
    )
    add("--no-races", dest="races", action="store_false", help="do not look for data races")
    add("--resident", metavar="N", type=int, help="the most workgroups on the chip at once")
    add("--step-limit", metavar="N", type=int, help="the wave-instructions after which a launch gives up")
    add("--first-config", action="store_true", help="autotuners take the first configuration that compiles")
    add("--allow-no-launch", action="store_true", help="do not fail if no kernel is launched")
    add("--one-of-many", action="store_true", help=argparse.SUPPRESS)  # The parent sums up the schedules.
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
    program = internal.Program(args.module, args.command)
    settings.validated()
    given = {name: getattr(args, name) for name in _DEVICE_OPTIONS}
    options = {name: value for name, value in given.items() if value is not None}
    if args.schedules > 1:
        return _repeat(program, options, args)
    with internal.start_session(options, args.first_config) as session:
        return _run(program, session, args)


def _run(program: internal.Program, session: internal.Session, args: argparse.Namespace) -> int:
    is_reported = False
    with session.before_os_exit(lambda status: _conclude(session, args, status, is_reported)):
        try:
            try:
                status = program.run()
            except sim.LaunchError as error:
                _report(error)
                internal.stop_all()
                status, is_reported = 1, True
            termination.check()
            program.finish()
        finally:
            internal.stop_all()
    return _conclude(session, args, status, is_reported)


def _conclude(session: internal.Session, args: argparse.Namespace, status: int, is_reported: bool) -> int:
    """Says what ran, and gives the exit status of the run for that of the program."""
    if session.is_in_fork():
        return status
    # On a GPU there would have been no exception to catch, so catching one must not make a pass.
    if (failure := session.first_failure()) and not is_reported:
        _say(f"triton-hcu-fix: {failure}")
    count, host = session.launches(), " ".join(map(internal.describe, session.targets()))
    _say(f"triton-hcu-fix: simulated {count} launch{'es' * (count != 1)} on the CPU. {host}")
    if not count and not status and not args.allow_no_launch:
        _say(_NO_LAUNCH)
        return 1
    if count and not args.one_of_many:
        _sum_up(session.seeds(), has_passed=not (status or failure))
    return status or int(bool(failure))


def _sum_up(seeds: list[int], has_passed: bool) -> None:
    count, first, last = len(seeds), seeds[0], seeds[-1]
    which = (
        f"1 schedule ran (seed {first})" if count == 1 else f"{count} schedules ran (seeds {first} to {last})"
    )
    more = f"--schedules {_KINDS}" if count == 1 else f"--seed {last + 1} --schedules {count}"
    advice = f" Another may fail. To try more, give {more}." if has_passed else ""
    _say(f"triton-hcu-fix: {which}.{advice}")


def _repeat(program: internal.Program, options: dict[str, Any], args: argparse.Namespace) -> int:
    """Each seed gets a new process, since a program cannot be run twice in one."""
    first = options.get("seed", 0)
    seeds = list(range(first, first + args.schedules))
    for seed in (first, seeds[-1]):
        sim.device(**{**options, "seed": seed})  # Refuses bad options before anything runs.
    switches = {name: True for name in ("first_config", "allow_no_launch") if getattr(args, name)}
    for seed in seeds:
        _say(f"triton-hcu-fix: seed {seed} ({seed - first + 1} of {len(seeds)})")
        flags = [_flag(*each) for each in {**options, **switches, "seed": seed, "one_of_many": True}.items()]
        command = [sys.executable, "-m", "triton_hcu_fix", "run", *flags, *program.words]
        if status := child.run(command, os.environ):
            _say(f"triton-hcu-fix: seed {seed} failed. To replay it, give --seed {seed} and no --schedules.")
            return status if status > 0 else 128 - status
    _sum_up(seeds, has_passed=True)
    return 0


def _flag(name: str, value: object) -> str:
    name = name.replace("_", "-")
    return f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name}={value}"


def _report(error: sim.LaunchError) -> None:
    _say(f"triton-hcu-fix: {error}")
    frames = [each for each in traceback.extract_tb(error.__traceback__) if internal.is_users(each.filename)]
    if frames:
        place = sim.Place(frames[-1].filename, frames[-1].lineno or 0)
        _say(f"  launched from {internal.name_place(place)}")


def _say(text: str) -> None:
    with contextlib.suppress(ValueError):  # The program may have closed its streams.
        sys.stdout.flush()
    with contextlib.suppress(ValueError):
        print(text, file=sys.stderr, flush=True)
