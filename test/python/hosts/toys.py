"""A vendor's backend that differs from AMD's in a stage or two, installed in the test's own process."""

import dataclasses

import numpy as np
import triton
from executor.executor_support import launch
from triton_hcu_fix import _executor
from triton_hcu_fix._hosts import probes

_AMD = triton.backends.backends["amd"]
Stock = _AMD.compiler


def install(monkeypatch, name, **stages):
    """`stages` replace the backend's own, such as `make_llir`. Nothing is then served from the cache."""
    toy = type("Toy", (Stock,), {stage: staticmethod(function) for stage, function in stages.items()})
    monkeypatch.delitem(triton.backends.backends, "amd")
    monkeypatch.setitem(triton.backends.backends, name, dataclasses.replace(_AMD, compiler=toy))
    monkeypatch.setattr(probes, "_found", {})
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")


def outcomes(assembly, lds, arguments, is_right, programs, races=False):
    """The set of what eight schedules gave, with noise in LDS and registers."""
    program, seen = _executor.Program(assembly), set()
    for seed in range(8):
        values = arguments()
        outcome = launch(program, values.values(), programs, lds, seed=seed, noise=True, races=races).outcome
        seen.add("wrong" if outcome == "ok" and not np.all(is_right(**values)) else outcome)
    return seen


def outcomes_of(compiled, *rest, **options):
    return outcomes(compiled.asm["amdgcn"], compiled.metadata.shared, *rest, **options)
