"""`opt`: runs passes on MLIR text."""

import argparse
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import Any

from .._hosts import bridge
from .._repair import PROFILES, Repair, Target, passes_at
from .._support.errors import InputError, RepairError
from .._support.terminal import printable

MAX_BYTES = 16 * 2**20
#: An op with no location of its own gets one in the file that the host parsed.
_SCRATCH_FILE = re.compile(f"^.*{bridge.SCRATCH_SUFFIX}")


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--pass", dest="passes", action="append", metavar="P", help="run this pass; may be repeated"
    )
    choice.add_argument("--profile", choices=PROFILES, help="run a profile (default: the target's own)")
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="TTIR or TTGIR (default: stdin)")


def main(args: argparse.Namespace) -> int:
    _check_names(args.passes or [])
    name = "<stdin>" if args.file == "-" else args.file
    text = _read(args.file, name)
    # The host's parser and verifier write to the process's stderr, and abort on some bad input.
    with tempfile.TemporaryFile() as log, ProcessPoolExecutor(1, get_context("fork")) as child:
        try:
            output, warnings = child.submit(_run, text, args.passes, args.profile, log.fileno()).result()
        except (RepairError, BrokenProcessPool) as error:
            log.seek(0)
            raise InputError(f"{name}: {_first_error(log.read()) or error}") from error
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
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not text") from error
    if not text.strip():
        raise InputError(f"{name} is empty")
    return text


def _first_error(log: bytes) -> str:
    for line in log.decode(errors="replace").splitlines():
        if located := re.search(r":(\d+):\d+\)?: error: (.*)", line):
            return f"line {located[1]}: {located[2]}"
        if re.search("error|ERROR|Assertion", line):
            return line
    return ""


def _run(text: str, passes: list[str] | None, profile: str | None, log: int) -> tuple[str, list[str]]:
    os.dup2(log, 2)
    context, target = _host_for(text)
    module = bridge.from_text(text, context)
    repair = Repair(target._replace(profile=profile or target.profile))
    is_ttir = module.get_int_attr("ttg.num-warps") is None
    points = ("frontend", "before_ttgir") if is_ttir else ("before_lowering",)
    pipeline = passes_at(repair.target.profile, *points)
    module = repair.run(module, passes or pipeline)
    return module.str_nodebug() + "\n" if "loc(" not in text else str(module), repair.warnings


def _host_for(text: str) -> tuple[Any, Target]:
    """A context with the dialects of the backend that the text names, or else of the stand-in."""
    try:
        from triton._C.libtriton import ir
        from triton.backends.compiler import GPUTarget
        from triton.compiler.compiler import make_backend
    except ImportError as error:
        raise InputError(f"opt needs Triton to parse and verify its input: {error}") from error
    from .._hosts import adapters

    named = re.search(r'ttg\.target"? = "(\w+):(\w+)"', text)
    backend, arch = named.groups() if named else ("hip", "gfx90a")
    chip = int(arch) if arch.isdigit() else arch
    gpu = GPUTarget(backend, chip, 64 if arch.startswith("gfx9") else 32)
    context = ir.context()
    ir.load_dialects(context)
    try:
        make_backend(gpu).load_dialects(context)
    except (RuntimeError, AssertionError, TypeError, ValueError) as error:
        raise InputError(f"this Triton has no backend for {backend}:{arch}") from error
    return context, adapters.for_target(gpu).target
