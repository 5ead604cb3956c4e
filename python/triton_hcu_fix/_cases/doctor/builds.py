"""In the child: compiles a case as a launch would, with no device, and audits it."""

from ..._audit import UnreadableIR, judge_ir
from ..._hosts import adapters, offline
from ..._support import child
from ..._support.profiles import PROFILES
from .. import runner
from ..results import Code, Run
from .survey import Target, gpu_target


def build(path: str, stock: bool, target: Target) -> Run:
    """It has the code and no launches, or no code and the cause."""
    case, chip = runner.open_case(path), gpu_target(target)
    with runner.building(stock):
        run, kernel = runner.compile_case(
            lambda: offline.compile(case.kernel, case.arguments(), chip, num_warps=case.num_warps)
        )
    if kernel is not None:
        child.enter("audit")
        llir, record = kernel.asm["llir"], runner.record_of(kernel)
        faults = _faults(llir, kernel.asm["ttir"], adapters.for_target(chip))
        run.warnings = record.warnings  # Those about the process, such as a mistyped setting, are no verdict.
        run.code = Code(llir, faults, list(record.repairs), record.fallback)
    return run


def _faults(llir: str, ttir: str, host: adapters.Host) -> list[str] | None:
    promotes = any(
        "promoted_polls" in PROFILES[name].families for name in (host.profile, host.adapter.profile)
    )
    try:
        found, gaps = judge_ir(llir, ttir=ttir, promotes_acquire_polls=promotes)
    except UnreadableIR:
        return None
    faults = sorted({each.rule for each in found if each.level == "error"})
    return None if not faults and any(gap.is_fatal for gap in gaps) else faults
