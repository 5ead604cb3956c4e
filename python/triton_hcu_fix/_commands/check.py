"""`triton-hcu-fix check`: audits compiled kernels."""

import argparse
import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from .._audit import RULES, files, reports
from .._audit.files import Input, Outcome
from .._audit.llvm_ir import MAX_BYTES
from .._support import settings as _settings
from .._support.errors import InputError
from .._support.progress import Bar
from .._support.terminal import printable

_STDIN = "<stdin>"
#: Python's share of an audit holds the GIL, so more threads gain nothing.
_MAX_THREADS = 3
_BATCH = 16

Inputs = Callable[[], Iterator[Input]]


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json", "sarif"), default="text", help="default: text")
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="RULE",
        help=f"leave out a rule; repeat it, or separate names by commas: {', '.join(RULES)}",
    )
    parser.add_argument("--graph", action="store_true", help="draw each finding's control flow")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--format text|json|sarif] [--ignore RULE] [--graph] (PATH ... | -- COMMAND ...)"
    parser.epilog = (
        "Exit status: 0 if there is no error, 1 for an error or a failed command, 2 for bad input."
    )
    _add_options(parser)
    # Only a remainder keeps the `--` that tells a command from paths.
    parser.add_argument(
        "rest",
        nargs=argparse.REMAINDER,
        metavar="PATH ... | -- COMMAND ...",
        help=f"caches, dump directories, .llir and .amdgcn files of up to {MAX_BYTES >> 20} MiB, or - for "
        "standard input; or a command, to audit whatever it compiles",
    )
    parser.set_defaults(parser=parser)


def _parse_rest(args: argparse.Namespace) -> tuple[list[str], list[str] | None]:
    """The paths and the command. Options may stand among the paths."""
    split = args.rest.index("--") if "--" in args.rest else len(args.rest)
    command = args.rest[split + 1 :] if split < len(args.rest) else None
    paths, words = [], args.rest[:split]
    while words:
        paths.append(words[0])
        words = args.parser.parse_args(words[1:], args).rest
    if command is not None and (paths or not command):
        raise InputError("give either paths, or -- and then a command")
    if command is None and not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("give a path to audit, - for standard input, or -- and then a command")
    return paths or ["-"], command


def _ignored_rules(arguments: list[str]) -> set[str]:
    names = {name.strip() for argument in arguments for name in argument.split(",")} - {""}
    for name in sorted(names - RULES.keys()):
        raise InputError(f"no rule is called {name!r}; the rules are {', '.join(RULES)}")
    return names


def _inputs(paths: list[str]) -> Iterator[Input]:
    for path in paths:
        if path == "-":
            yield Input(None, _STDIN, is_named=True)
        elif os.path.isdir(path):
            yield from files.walk(path)
        else:
            yield Input(path, path, is_named=True)


def _outcomes(inputs: Iterator[Input]) -> Iterator[Outcome]:
    """In order, with only a few batches in flight. LLVM's parser runs without the GIL."""
    nvidia_as_ppu = ("nvidia", "ppu") in _settings.current().profiles

    def audit(batch: list[Input]) -> list[Outcome]:
        return [files.audit(source, nvidia_as_ppu) for source in batch]

    batches = iter(lambda: list(islice(inputs, _BATCH)), [])
    yield from audit(next(batches, []))
    threads = min(_MAX_THREADS, len(os.sched_getaffinity(0)) - 1)
    if threads < 2:
        yield from chain.from_iterable(map(audit, batches))
        return

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        running = deque(pool.submit(audit, batch) for batch in islice(batches, threads))
        while running:
            running.extend(pool.submit(audit, batch) for batch in islice(batches, 1))
            yield from running.popleft().result()


def _complain(level: str, text: str) -> None:
    print(f"triton-hcu-fix: {level}: {printable(text)}", file=sys.stderr)


class _Run:
    """One audit, from its first kernel to its exit status."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._ignored_rules = _ignored_rules(args.ignore)
        self._graphs_on_stderr = args.graph and args.format != "text"
        self._report: reports.Report
        if args.format == "text":
            self._report = reports.Text(sys.stdout, args.graph)
        else:
            self._report = (reports.Json if args.format == "json" else reports.Sarif)(sys.stdout)
        self._kernels = self._ignored = 0
        self._levels: Counter[str] = Counter()
        self._gaps: Counter[str] = Counter()
        self._problems: list[str] = []
        self._refused = False

    def _take(self, outcome: Outcome) -> None:
        if outcome.failure:
            self._problems.append(f"cannot audit {outcome.input.artifact}: {outcome.failure}")
            self._refused |= outcome.input.is_named
            _complain("error" if outcome.input.is_named else "warning", self._problems[-1])
            return
        self._kernels += 1
        if outcome.gap:
            self._gaps[outcome.gap] += 1
        for finding in outcome.findings:
            if finding.rule in self._ignored_rules:
                self._ignored += 1
                continue
            self._levels[finding.level] += 1
            self._report.add(finding)
            if self._graphs_on_stderr and finding.draw:
                print(printable(f"{finding.rule} at {finding.file}:{finding.line}"), file=sys.stderr)
                reports.write_graph(finding, sys.stderr)

    def audit(self, inputs: Inputs, if_empty: str, failure: str | None = None) -> int:
        """`failure` is how the user's command failed."""
        progress = Bar("kernels", lambda: sum(1 for _ in inputs()))
        try:
            for outcome in _outcomes(inputs()):
                if outcome.findings or outcome.failure:
                    progress.clear()
                self._take(outcome)
                progress.advance()
        finally:
            progress.clear()
        if not self._kernels:
            if self._refused:
                return 2
            raise InputError(f"nothing to audit: {'no kernel could be read' if self._problems else if_empty}")

        summary = reports.summarise(self._kernels, self._levels, len(self._problems), self._ignored)
        self._report.finish(summary, [*self._problems, failure] if failure else self._problems)
        sys.stdout.flush()
        for gap, count in self._gaps.items():
            _complain("note", f"{reports.plural(count, 'kernel')} had {gap}")
        if failure:
            _complain("error", failure)
        return 2 if self._refused else int(bool(self._levels["error"] or failure))


def _check_command(run: _Run, command: list[str], keep_stdout_clean: bool) -> int:
    import tempfile

    from .._audit.command import recorded
    from .._audit.command import run as run_command

    with tempfile.TemporaryDirectory(prefix="triton-hcu-fix-", ignore_cleanup_errors=True) as scratch:
        failure = run_command(command, Path(scratch), keep_stdout_clean)
        if_empty = f"{failure} and compiled no kernel" if failure else "the command compiled no kernel"
        return run.audit(lambda: recorded(Path(scratch)), if_empty, failure)


def main(args: argparse.Namespace) -> int:
    _settings.validated()
    paths, command = _parse_rest(args)
    run = _Run(args)
    if command:
        return _check_command(run, command, keep_stdout_clean=args.format != "text")
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise InputError(f"cannot audit {path}: no such file or directory")
    paths = list({os.path.abspath(path): path for path in paths}.values())
    return run.audit(lambda: _inputs(paths), f"no .llir or .amdgcn file in {', '.join(paths)}")
