"""The passes, triage, the audit and `scan` each decide what synchronises, from different inputs.

This one table holds them all. Triage alone may say yes where it says no.
"""

import functools
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
import support
from triton_hcu_fix._audit import kernels
from triton_hcu_fix._audit.readers import llvm_ir
from triton_hcu_fix._audit.rules import synchronising
from triton_hcu_fix._cli.opt import backend_for
from triton_hcu_fix._hosts import adapters, printing
from triton_hcu_fix._repair import passes
from triton_hcu_fix._repair.triage import Triage
from triton_hcu_fix._scan.scanner import Scanner
from triton_hcu_fix._support import settings

pytestmark = pytest.mark.one_triton

ORDINARY, PRODUCES, SYNCHRONISES = "ordinary", "only produces", "synchronises"
FILL = "tl.store(data + row, n)"
TABLE = {
    ORDINARY: {
        "copy": "tl.store(data + row, tl.load(flag + row))",
        "histogram": "tl.atomic_add(data + tl.load(flag + row), 1)",
        "tally_after_store": f"{FILL}; tl.atomic_add(flag + row, 1)",
        "count_before_store": f"tl.atomic_add(flag, 1); {FILL}",
        "count_after_tally": "tl.atomic_add(data + row, 1); tl.atomic_add(flag, 1)",
        "sum_after_tally": "tl.atomic_add(data + row, 1); tl.atomic_add(flag, tl.sum(row * n))",
        "relaxed_count": f"{FILL}; tl.atomic_add(flag, 1, sem='relaxed')",
        "relaxed_exchange": f"{FILL}; tl.atomic_xchg(flag, 1, sem='relaxed')",
        "stored_flag_alone": f"{FILL}; tl.debug_barrier(); tl.store(flag, 1)",
        "cv_stream": "tl.store(data + row, tl.load(data + row, cache_modifier='.cv') + 1)",
        "cv_parameter": "tl.store(data + row, tl.load(flag, cache_modifier='.cv'))",
        "loaded_bound": "while n < tl.load(flag): n += 3\n" + FILL,
        "loaded_step": "while n < 999: n += 1 + (tl.load(flag) == 0)\n" + FILL,
        "pointer_chase": "while n != 0: n = tl.load(flag + n)\n" + FILL,
    },
    PRODUCES: {
        "count_after_store": f"{FILL}; tl.atomic_add(flag, 1)",
        "count_after_barrier": f"{FILL}; tl.debug_barrier(); tl.atomic_add(flag, 1)",
        "count_after_scalar_store": "tl.store(data, n); tl.atomic_add(flag, 1)",
        "count_on_next_trip": "for i in range(n): tl.atomic_add(flag, 1); tl.store(data + row, i)",
        "count_after_met_tally": "tl.atomic_add(data + row, 1); tl.debug_barrier(); tl.atomic_add(flag, 1)",
    },
    SYNCHRONISES: {
        "cas": "tl.atomic_cas(flag, 0, 1)",
        "unlock": "tl.atomic_xchg(flag, 0)",
        "release": "tl.atomic_add(flag, 1, sem='release')",
        "unused_acquire": "tl.atomic_add(flag, 0, sem='acquire')",
        "ticket": "tl.store(data + row, tl.atomic_add(flag, 1, sem='relaxed'))",
        "tickets": "tl.store(data + row, tl.atomic_add(flag + row, 1))",
        "volatile_load": "tl.store(data + row, tl.load(flag, volatile=True))",
        "volatile_wait": "while tl.load(flag, volatile=True) == 0: pass\n" + FILL,
        "cv_wait": "while tl.load(flag, cache_modifier='.cv') == 0: pass\n" + FILL,
        "cv_own_cell": "tl.store(flag, tl.load(flag, cache_modifier='.cv') + 1)",
        "cv_tallies": "tl.atomic_add(flag + row, tl.load(flag + row + n, cache_modifier='.cv'))",
        "plain_wait": "while tl.load(flag) == 0: pass\n" + FILL,
        "plain_wait_that_stores": f"while tl.load(flag) == 0: {FILL}",
        "plain_wait_that_counts": "while (tl.load(flag) == 0) & (n < 999): n += 1\n" + FILL,
    },
}
ROWS = [(name, kind) for kind, bodies in TABLE.items() for name in bodies]
ARGUMENTS = {"data": np.zeros(256, np.int32), "flag": np.zeros(256, np.int32), "n": 7}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    text = "import triton\nimport triton.language as tl\n"
    for name, kind in ROWS:
        body = textwrap.indent(f"row = tl.arange(0, 256)\n{TABLE[kind][name]}", "    ")
        text += f"@triton.jit\ndef {name}(data, flag, n):\n{body}\n"
    path = tmp_path_factory.mktemp("table") / "table.py"
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def stages(path):
    """For a kernel's name, the texts of its stock build."""
    module = support.load_file(path)

    @functools.cache
    def stages(name):
        with support.stock():
            return support.compile_kernel(getattr(module, name), ARGUMENTS).asm

    return stages


def verdict(synchronises, releases):
    return SYNCHRONISES if synchronises else PRODUCES if releases else ORDINARY


@pytest.mark.parametrize(("name", "kind"), ROWS)
def test_the_passes_and_triage(stages, name, kind):
    text = stages(name)["source"]
    backend, pipeline, context = backend_for(text)
    module = printing.from_text(text, context)
    assert Triage(module).may_synchronise or kind == ORDINARY
    host = adapters.for_backend(
        backend, settings.current()._replace(mode="1"), SimpleNamespace(arch="gfx90a")
    )
    names = passes.names_at(host.profile, "frontend")
    _, account = passes.run(names, module, host, pipeline, survey=passes.Survey(records=True))
    assert verdict(account.positions is not None, account.synchronises) == kind


@pytest.mark.parametrize(("name", "kind"), ROWS)
def test_the_audit(stages, name, kind):
    texts = stages(name)
    (kernel,) = kernels.in_module(llvm_ir.read(texts["llir"]), texts["ttir"], "amd", False, texts["source"])
    assert verdict(synchronising.in_ir(kernel), synchronising.releases_in_ir(kernel)) == kind


def test_scan_lists_all_but_the_ordinary_kernels(path):
    with Scanner([str(path)]) as scanner:
        assert list(scanner.add(str(path))) == []
        listed = {each.kernel for findings, _ in scanner.kernels() for each in findings}
    assert listed == {name for name, kind in ROWS if kind != ORDINARY}
