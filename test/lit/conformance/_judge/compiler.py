"""In the compiler's process: finds a backend and a chip, compiles a test, and runs it if the executor can."""

import contextlib
from dataclasses import dataclass, field

from triton_hcu_fix._hosts import adapters, offline, version
from triton_hcu_fix._support import child, kernel_file, notify, settings
from triton_hcu_fix._support.errors import InputError

#: Any eight seeds in a row cover every kind of schedule.
_SCHEDULES = 8
_STEP_LIMIT = 2_000_000


@dataclass
class Report:
    #: Why the kernel does not compile.
    failure: str = ""
    views: dict[str, str] = field(default_factory=dict)
    #: A test that holds one of these texts cannot be judged, for that reason.
    unjudged: dict[str, str] = field(default_factory=dict)


def survey(chip):
    """A sentence that says what is tested, and lit's features."""
    host, runs = _choose(chip)
    repair = "as it stands" if host.profile == "off" else f"with the repair's {host.profile} profile"
    how = "The executor runs its code" if runs else "The executor cannot run its code, so its IR is judged"
    features = {host.name: True, "amdgpu": host.target.amdgpu, "executor": runs}
    features["wave64"] = host.gpu_target.warp_size == 64
    return (
        f"Testing Triton {version.text()}'s {host.name} backend, {repair}. {how}.",
        {name for name, has in features.items() if has},
    )


def examine(path, chip, source):
    from triton.compiler.errors import CompilationError
    from triton_hcu_fix import sim
    from triton_hcu_fix._cases.case import Case

    from . import views

    try:
        test = kernel_file.execute(kernel_file.read(str(path)))
    except ImportError as error:
        if not (error.name or "").startswith("triton."):
            raise
        return Report(unjudged={"KERNEL": f"this Triton lacks what the kernel needs: {error}"})
    host, runs = _choose(chip)
    if host.name == "amd" and not chip:
        chip = getattr(test, "AMD_CHIP", None)
        host, runs = _choose(chip)
    case, arch = Case(path), chip or sim.internal.DEFAULT_ARCH
    child.enter("compile")
    try:
        if runs:
            with sim.device(arch):
                compiled = case.compile(case.arguments())
        else:
            compiled = offline.compile(
                case.kernel, case.arguments(), host.gpu_target, num_warps=case.num_warps
            )
    except CompilationError as error:
        return Report(unjudged={"KERNEL": f"this Triton's language does not have it: {error}"})
    except Exception as error:
        return Report(failure=notify.summary(error))
    child.enter("judge")
    report = Report()
    views.add(report, compiled.asm, host)
    if runs and "%outcome" in source:
        with contextlib.suppress(sim.UnsupportedError):
            report.views["outcome"] = _outcome(case, arch, getattr(test, "RACES", False))
    if "%cells" in source and "outcome" not in report.views:
        views.add_cells(report, compiled.asm["llir"], case.num_warps * host.gpu_target.warp_size)
    return report


def _choose(chip):
    """The backend that most likely needs the repair, and whether the executor runs its code."""
    from triton_hcu_fix.sim import internal

    settings.validated()
    triton = internal.import_triton()
    with contextlib.suppress(InputError):
        if chip in (None, *internal.ARCHS):
            return adapters.for_target(internal.target(chip or internal.DEFAULT_ARCH)), True
    from triton.backends.compiler import GPUTarget

    for name, adapter in adapters.ADAPTERS.items():
        for kind, arch, lanes in adapter.offline_targets if name in adapters.installed() else ():
            if chip and chip.isdecimal() != isinstance(arch, int):
                continue
            with contextlib.suppress(RuntimeError):  # No backend takes it.
                return adapters.for_target(GPUTarget(kind, type(arch)(chip or arch), lanes)), False
    if not chip:
        with contextlib.suppress(Exception):
            return adapters.for_target(triton.runtime.driver.active.get_current_target()), False
    backends = ", ".join(adapters.installed())
    raise InputError(f"no chip {f'{chip!r} ' * bool(chip)}is known for this Triton's backends ({backends})")


def _outcome(case, arch, races):
    from triton_hcu_fix import sim

    for seed in range(_SCHEDULES):
        arguments = case.arguments()
        try:
            with sim.device(arch, seed, races=races, step_limit=_STEP_LIMIT, progress=False):
                case.launch(arguments)
        except sim.UnsupportedError:
            raise
        except sim.LaunchError as error:
            return f"{error.launch.outcome}: {error}\n"
        if complaint := case.complaint(arguments):
            return "\n".join((f"wrong, at seed {seed}:", *complaint, ""))
    return "ok\n"
