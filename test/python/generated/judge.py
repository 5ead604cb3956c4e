"""Runs one generated case on the executor, repaired or stock, and says how it fared."""

import collections
import re
import traceback
import warnings
from pathlib import Path
from typing import NamedTuple

import support
from auditing import irreducible_loops
from triton_hcu_fix import sim
from triton_hcu_fix.sim.internal import Judge

from . import host
from .writer import RACY

#: Any eight seeds in a row cover every kind of schedule.
SCHEDULES = 8
#: In wave-instructions. Correct kernels take a small fraction of this.
STEP_LIMIT = 2_000_000
_LINE_OR_ACCESS = re.compile(
    r"^\s*(?:\.loc\s+\d+ (\d+)|(?:global|buffer|flat)_(load|store)_(\w+))", re.MULTILINE
)


class Verdict(NamedTuple):
    #: One of `repro`'s outcomes; "refused" by the host's front end; "no-load", as for want of LDS; or
    #: "flagged": right values, but a finding, a warning or a fallback.
    outcome: str
    detail: str = ""
    #: The most wave-instructions that a finished launch took.
    instructions: int = 0
    #: How many instructions there are by source line, "load" or "store", and whether wider than a word.
    accesses: collections.Counter | None = None


def judge(path, repaired=True, first_seed=0, schedules=SCHEDULES, step_limit=STEP_LIMIT):
    """Stops at the first schedule that fails. The case's docstring says how to compile it."""
    case = support.load_file(path)
    arch, profile, buffer_ops = re.search(
        r"for (\w+), the (\w+) profile and buffer ops (\w+)", case.__doc__
    ).groups()
    arch = dict(zip(host.Host().chips, host.installed().chips, strict=True)).get(arch, arch)
    # Other vendors' code runs only through a finish for AMD's chip, whose memory model it then has.
    is_amds = sim.device(arch).target.backend == "hip"
    profile = profile if is_amds else "portable"
    settings = support.environment(
        TRITON_HCU_FIX=str(int(repaired)),
        TRITON_HCU_FIX_PROFILE=f"{host.installed().name}={profile}",
        AMDGCN_USE_BUFFER_OPS=str(int(buffer_ops == "on")),
    )
    with settings, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are in the kernel's metadata too.
        try:
            with sim.device(arch):
                arguments = support.memory.tabulated(case.args())
                compiled = case.KERNEL.warmup(**arguments, grid=case.GRID, **_options(case))
        except Exception as error:
            traceback.print_exc()
            return Verdict("refused" if _is_front_ends(error) else "compile-error", repr(error)[-500:])
        most = 0
        for seed in range(first_seed, first_seed + schedules):
            # Of each kind of schedule, half the kernels get noise in LDS and registers.
            noise = repaired and (seed + seed // SCHEDULES) % 2 == 1
            # One run finds a race on the paths that it takes. A second takes other paths.
            races = repaired and seed < first_seed + 2 and RACY not in case.__doc__
            device = (Judge if is_amds else sim.device)(
                arch, seed, noise=noise, races=races, step_limit=step_limit, progress=False
            )
            verdict = _launch(case, device)
            if verdict.outcome != "ok":
                return verdict
            most = max(most, verdict.instructions)
    if complaint := repaired and _complaint(compiled, profile):
        return Verdict("flagged", complaint)
    return Verdict("ok", "", most, collections.Counter(_accesses(compiled.asm["amdgcn"], path)))


def _accesses(assembly, path):
    """Volatile loads are left out: stock joins neighbouring ones, which the contract forbids."""
    source = enumerate(Path(path).read_text().splitlines(), 1)
    plain = {str(number) for number, text in source if "volatile" not in text and ".cv" not in text}
    line = None
    for new_line, kind, size in _LINE_OR_ACCESS.findall(assembly):
        line = new_line or line
        if kind and line in plain:
            yield int(line), kind, "dwordx" in size


def _is_front_ends(error):
    from triton.compiler import CompilationError

    lacks_a_name = isinstance(error, AttributeError) and "module 'triton.language" in str(error)
    return lacks_a_name or isinstance(error, CompilationError)


def narrowed(repaired, stock):
    """Which accesses the repair has split, if any: a line has fewer wide ones, and more narrow ones."""
    fewer, more = stock.accesses - repaired.accesses, repaired.accesses - stock.accesses
    return "; ".join(
        f"line {line}: {count} wide {kind}s became {more[line, kind, False]} narrow ones"
        for (line, kind, is_wide), count in fewer.items()
        if is_wide and 2 * count <= more[line, kind, False]
    )


def _options(case):
    # Outside debug mode the overflow checks are dead code, and writing them is a tenth of a compile.
    options = {"num_warps": case.NUM_WARPS, "sanitize_overflow": False}
    return {name: value for name, value in options.items() if name in host.installed().options}


def _launch(case, device):
    from triton.runtime.errors import OutOfResources

    arguments = case.args()
    try:
        with device:
            support.launch(device, case.KERNEL, case.GRID, arguments, **_options(case))
        case.check(arguments)
    except OutOfResources as error:
        return Verdict("no-load", str(error))
    except sim.LaunchError as error:
        return Verdict(error.launch.outcome, f"{error}\n{device}"[:1500])
    except AssertionError as error:
        return Verdict("wrong", f"{traceback.extract_tb(error.__traceback__)[-1].line[:300]}\n{device}")
    return Verdict("ok", instructions=device.counters.instructions)


def _complaint(compiled, profile):
    """The plugin audits the LLVM IR of whatever it repairs, and records what it finds."""
    record = compiled.metadata.hcu_fix
    if loops := irreducible_loops(compiled.asm["llir"]):
        return f"irreducible loops at {', '.join(loops)}"
    if record["profile"] != profile or record["fallback"]:
        return f"fell back to {record['profile']}: {record['fallback']}"
    if record["repairs"] and record["audit"] == "unaudited":
        return "not audited"
    # MetaX has no system scope, so there that warning is true.
    return " ".join(
        each for each in record["warnings"] if not (host.installed().name == "metax" and "scope" in each)
    )
