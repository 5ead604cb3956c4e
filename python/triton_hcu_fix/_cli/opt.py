"""`opt`: runs passes on MLIR text."""

import argparse
import contextlib
import re
import sys
from types import SimpleNamespace
from typing import Any

from .._hosts import adapters, bridge, faults, printing
from .._hosts.pipeline import Pipeline
from .._repair import passes as _repair
from .._support import settings as _settings
from .._support.child import Child, Lost
from .._support.errors import InputError, RepairError
from .._support.profiles import PROFILES
from .._support.terminal import printable

MAX_BYTES = 16 * 2**20
#: An op with no location of its own gets one in the file that the host parsed.
_SCRATCH_FILE = re.compile(f"^.*{printing.SCRATCH_SUFFIX}")


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--pass", dest="passes", action="append", metavar="P", help="run this pass; may be repeated"
    )
    choice.add_argument("--profile", choices=PROFILES, help="run a profile (default: the target's own)")
    for flag, verb in (("--fault", "have"), ("--no-fault", "lack")):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            choices=faults.BY_NAME,
            metavar="F",
            help=f"take the compiler to {verb} this fault; may be repeated",
        )
    parser.add_argument(
        "--chip", help="repair for this chip, such as gfx942 or 80 (default: the target's own)"
    )
    parser.add_argument(
        "--no-assembly", action="store_true", help="take the compiler to refuse inline assembly"
    )
    parser.add_argument(
        "--pin",
        action="append",
        default=[],
        metavar="NAME",
        help='take it to have moved the load or store at loc("hcu_fix.NAME"); may be repeated',
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="TTIR or TTGIR (default: stdin)")


def main(args: argparse.Namespace) -> int:
    _settings.validated()
    _check_names(args.passes or [])
    if args.chip is not None and not re.fullmatch(r"gfx[0-9a-f]+|[0-9]+", args.chip):
        raise InputError(f"--chip takes a name such as gfx942, or a number such as 80, not {args.chip!r}")
    name = "<stdin>" if args.file == "-" else args.file
    if both := sorted(set(args.fault) & set(args.no_fault)):
        raise InputError(f"--fault and --no-fault both name {both[0]}")
    known = tuple((fault, fault in args.fault) for fault in (*args.fault, *args.no_fault))
    # Analysis/Places.cpp makes these keys: a read or a write, and its location.
    pinned = frozenset(f"{kind}hcu_fix.{place} " for place in args.pin for kind in "RW")
    facts = {"pinned": pinned, "takes_assembly": not args.no_assembly}
    text = _read(args.file, name)
    for place in args.pin:
        if f'"hcu_fix.{place}"' not in text:
            raise InputError(f'{name} has no loc("hcu_fix.{place}") to pin')
    # The host's parser and verifier write to the process's stderr, and abort on some bad input.
    with Child() as child:
        try:
            output, warnings = child.call(_run, text, args.passes, args.profile, args.chip, known, facts)
        except (RepairError, Lost) as error:
            raise InputError(f"{name}: {_with_line(child.native_error()) or error}") from error
    for warning in warnings:
        print(f"warning: {printable(_SCRATCH_FILE.sub(lambda _: name, warning))}", file=sys.stderr)
    sys.stdout.write(output)
    return 0


def _check_names(passes: list[str]) -> None:
    try:
        from .. import _passes
    except ImportError as error:
        raise InputError(f"the passes do not load: {error}") from error
    known = dict.fromkeys(row.name for row in _passes.table())
    for name in passes:
        if name not in known:
            raise InputError(f"there is no pass {name!r}; choose from {', '.join(known)}")


def _read(path: str, name: str) -> str:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MiB")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text") from error
    if not text.strip():
        raise InputError(f"{name} is empty")
    return text


def _with_line(error: str) -> str:
    located = re.search(r":(\d+):\d+\)?: error: (.*)", error)
    return f"line {located[1]}: {located[2]}" if located else error


def _run(
    text: str,
    passes: list[str] | None,
    profile: str | None,
    chip: str | None,
    known: tuple[tuple[str, bool], ...],
    facts: dict[str, Any],
) -> tuple[str, tuple[str, ...]]:
    backend, pipeline, context = backend_for(text)
    module = printing.from_text(printing.well_formed(text), context)
    # The passes run whatever the switch says, since that is what was asked for.
    host = adapters.for_backend(backend, _settings.current()._replace(mode="1"), SimpleNamespace(arch=chip))
    host = host.with_target(profile=profile or host.profile, known_faults=host.target.known_faults + known)
    host = host.with_target(**facts)
    points = ("before_lowering",) if bridge.gpu_dialect(module) else ("frontend", "before_ttgir")
    module, account = _repair.run(passes or _repair.names_at(host.profile, *points), module, host, pipeline)
    return str(module) if "loc(" in text else printing.text_without_locations(module) + "\n", account.warnings


def backend_for(text: str) -> tuple[Any, Pipeline, Any]:
    """The backend that the text names, or else an installed one, with its stages and its dialects."""
    try:
        from triton._C.libtriton import ir
        from triton.backends.compiler import GPUTarget
        from triton.compiler.compiler import make_backend
    except ImportError as error:
        raise InputError(f"opt needs Triton to parse and verify its input: {error}") from error

    named = re.search(r'(?:ttg|triton_gpu)\.target"? = "(\w+):(\w+)"', text)
    kind, arch = named.groups() if named else ("hip", "gfx90a")
    chip = int(arch) if arch.isdecimal() else arch
    installed = [row for name, row in adapters.ADAPTERS.items() if name in adapters.installed()]
    # A vendor's module may name another's target: MetaX's says "cuda:80".
    own = [each for row in installed for each in row.offline_targets if not named or each[1] == chip]
    own = own if kind == "cuda" or not named else [each for each in own if each[0] == kind]
    for target in (*own, (kind, chip, 64 if arch.startswith("gfx9") else 32)):
        with contextlib.suppress(RuntimeError, AssertionError, TypeError, ValueError):
            backend = make_backend(GPUTarget(*target))
            context = ir.context()
            ir.load_dialects(context)
            backend.load_dialects(context)
            return backend, Pipeline.default(backend), context
    raise InputError(f"this Triton has no backend for {kind}:{arch}")
