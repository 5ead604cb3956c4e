"""`repro`: compiles and runs cases, stock beside repaired."""

import argparse
import json
import sys

from .._cases import session
from .._cases.results import Machine, Result
from .._cases.supervisor import COMPILE_LIMIT
from .._support import settings as _settings
from .._support.errors import InputError
from .._support.terminal import printable
from ..sim.internal import ARCHS
from . import repro_table

_MOST = 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "cases",
        metavar="PATH",
        nargs="*",
        help="case files, or folders of them (default: the reported hangs)",
    )
    add(
        "--on",
        choices=("sim", "device"),
        help="where to run (default: the accelerator if the plugin repairs its backend, else the executor)",
    )
    add("--stock", action="store_true", help="on a device, run the stock build too; it may hang the card")
    add(
        "--arch",
        metavar="A",
        choices=ARCHS,
        help="the chip to simulate: gfx90a (default), gfx942, or Hygon's",
    )
    add(
        "--schedules",
        metavar="N",
        type=_count,
        help=f"schedules to try (default {session.SCHEDULES}), or launches on a device ({session.LAUNCHES})",
    )
    add("--noise", action="store_true", help="simulate LDS and registers that start as noise, not as zeros")
    add("--races", action="store_true", help="report a data race, even where the values come out right")
    add(
        "--compile-limit",
        metavar="SECONDS",
        type=_count,
        default=COMPILE_LIMIT,
        help=f"stop a compile that takes longer, and count it as failed (default {COMPILE_LIMIT})",
    )
    add("--json", action="store_true", help="print each case's outcomes, causes and seeds as JSON")


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or not 1 <= int(text) <= _MOST:
        raise argparse.ArgumentTypeError(f"must be a number from 1 to {_MOST}, not {text!r}")
    return int(text)


def main(args: argparse.Namespace) -> int:
    for option in ("arch", "noise", "races"):
        if args.on == "device" and getattr(args, option):
            raise InputError(f"--{option} is for the executor, not for --on device")
    settings = _settings.validated()
    options = session.Options(
        args.on, args.stock, args.arch, args.schedules, args.noise, args.races, args.compile_limit
    )
    machine, results, left_out = session.run(args.cases, options)
    if args.json:
        print(" ".join(machine.description), file=sys.stderr)
        sys.stderr.writelines(f"{printable(note)}\n" for note in left_out)
        print(json.dumps(list(map(_as_json, results)), indent=2))
    else:
        notes = [*map(printable, left_out), *_notes(machine, results, settings, not args.cases)]
        print(repro_table.render(machine, results, notes, sys.stdout))
    return 0 if all(result.is_as_expected for result in results) else 1


def _as_json(result: Result) -> dict[str, object]:
    row: dict[str, object] = {
        "name": result.name,
        "stock": result.stock and result.stock.outcome,
        "fixed": result.fixed.outcome,
    }
    for prefix, run in (("", result.fixed), ("stock_", result.stock)):
        failure = run.worst if run and run.outcome != "ok" else None
        row[f"{prefix}cause"] = failure and "\n".join(failure.explanation)
        row[f"{prefix}seed"] = failure and failure.seed
    return row | {"path": result.path, "expected": result.expected.outcomes}


def _notes(
    machine: Machine, results: list[Result], settings: _settings.Settings, built_in: bool
) -> list[str]:
    notes = []
    if built_in and machine.kind == "sim" and results[-1].stock and results[-1].stock.outcome == "ok":
        notes.append(f"{results[-1].name} hangs on PPU only, so here it finishes both ways.")
    if any(not each.is_as_expected and each.fixed.is_stock for each in results):
        notes.append("The plugin left a failing kernel as stock: `triton-hcu-fix doctor` says why.")
    if not settings.enabled:
        notes.append(
            f"{_settings.MODE}=0 is set: repro overrides it, but your own programs compile as stock."
        )
    return notes
