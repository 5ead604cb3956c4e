"""Runs one generated case on the executor, repaired or stock, and says how it fared."""

import re
import runpy
import traceback
import warnings
from typing import NamedTuple

import support
from triton_hcu_fix import sim
from triton_hcu_fix._audit import irreducible_loops

#: Any eight seeds in a row cover every kind of schedule.
SCHEDULES = 8
#: In wave-instructions. Correct kernels take a small fraction of this.
STEP_LIMIT = 2_000_000


class Verdict(NamedTuple):
    #: One of `repro`'s outcomes, "crash", or "flagged": right values, but a finding, a warning or a fallback.
    outcome: str
    detail: str = ""
    #: The most wave-instructions that a finished launch took.
    instructions: int = 0


def judge(path, repaired=True, first_seed=0, schedules=SCHEDULES, step_limit=STEP_LIMIT):
    """Stops at the first schedule that fails. The case's docstring says how to compile it."""
    case = runpy.run_path(str(path))
    arch, profile, buffer_ops = re.search(
        r"for (\w+), the (\w+) profile and buffer ops (\w+)", case["__doc__"]
    ).groups()
    settings = support.environment(
        TRITON_HCU_FIX=str(int(repaired)),
        TRITON_HCU_FIX_PROFILE=f"amd={profile}",
        AMDGCN_USE_BUFFER_OPS=str(int(buffer_ops == "on")),
    )
    with settings, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are in the kernel's metadata too.
        try:
            with sim.device(arch):
                compiled = case["KERNEL"].warmup(**case["args"](), grid=case["GRID"], **_options(case))
        except Exception as error:
            return Verdict("compile-error", repr(error)[-500:])
        most = 0
        for seed in range(first_seed, first_seed + schedules):
            # Of each kind of schedule, half the kernels get noise in LDS and registers.
            noise = repaired and (seed + seed // SCHEDULES) % 2 == 1
            verdict = _launch(
                case, sim.device(arch, seed, noise=noise, step_limit=step_limit, progress=False)
            )
            if verdict.outcome != "ok":
                return verdict
            most = max(most, verdict.instructions)
    complaint = repaired and _complaint(compiled, profile)
    return Verdict("flagged", complaint) if complaint else Verdict("ok", instructions=most)


def _options(case):
    # Outside debug mode the overflow checks are dead code, and writing them is a tenth of a compile.
    return {"num_warps": case["NUM_WARPS"], "sanitize_overflow": False}


def _launch(case, device):
    arguments = case["args"]()
    try:
        with device:
            case["KERNEL"][case["GRID"]](**arguments, **_options(case))
        case["check"](arguments)
    except sim.LaunchError as error:
        return Verdict(error.launch.outcome, f"{device}: {error}"[:1500])
    except AssertionError as error:
        return Verdict("wrong", f"{device}: {traceback.extract_tb(error.__traceback__)[-1].line}")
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
    return " ".join(record["warnings"])


def compare(path, first_seed=0):
    """The verdicts repaired and stock. Stock gets fewer steps, since many of its hangs end only there."""
    repaired = judge(path, first_seed=first_seed)
    limit = min(STEP_LIMIT, 100_000 + 10 * repaired.instructions)
    return repaired, judge(path, repaired=False, first_seed=first_seed, step_limit=limit)
