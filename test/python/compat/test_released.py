"""What was written or made under release 0.1.0 still works.

released/cache is what released/program.py left behind under that release, in /tmp/released, on Triton 3.6.0:
one entry as stock, and one repaired.
"""

import json
import shutil
from pathlib import Path

import pytest
import support

RELEASED = Path(__file__).parent / "released"
PASSES = (
    *("pin-cv-loads", "forbid-pipelining", "guard-volatile", "restore-volatile", "keep-atomic-polls"),
    *("broadcast-atomic-results", "cast-float-cas", "elect-leader", "share-racing-loads", "order-atomics"),
    *("lower-leader", "separate-loop-blocks"),
)


@pytest.fixture
def cache(tmp_path):
    folder = shutil.copytree(RELEASED / "cache", tmp_path / "cache")
    for group in folder.glob("*/__grp__*.json"):
        group.write_text(group.read_text().replace("/tmp/released/cache", str(folder)))
    return folder


def records(cache):
    """The `hcu_fix` record of each entry, or None for a stock one."""
    return {path.parent: json.loads(path.read_text()).get("hcu_fix") for path in cache.glob("*/meet.json")}


def test_the_program_runs_on_its_old_cache_and_is_repaired_anew(cache):
    before = {path: path.read_bytes() for path in cache.glob("*/*")}
    old = records(cache)
    done = support.python(RELEASED / "program.py", env={"TRITON_CACHE_DIR": str(cache)})
    assert (done.stdout, done.stderr) == ("passed\n", "")
    assert all(path.read_bytes() == content for path, content in before.items())

    (old_record,) = filter(None, old.values())
    (new_record,) = (record for entry, record in records(cache).items() if record and entry not in old)
    assert all(type(new_record[key]) is type(value) for key, value in old_record.items())


def test_check_reads_the_old_cache(cache):
    done = support.cli("check", "--format", "json", "--ignore", "acquire-poll", cache)
    (error,) = (finding for finding in json.loads(done.stdout) if finding["level"] == "error")
    (stock,) = (entry for entry, record in records(cache).items() if not record)
    released = {
        "rule": "irreducible-loop",
        "kernel": "meet",
        "artifact": str(stock / "meet.llir"),
        "file": "/tmp/released/program.py",
        "line": 16,
    }
    assert done.returncode == 1 and released.items() <= error.items() and error["message"]

    shutil.rmtree(stock)
    assert support.cli("check", cache).returncode == 0


def test_a_kernel_that_was_saved_still_loads_whole_and_runs(cache):
    import numpy as np
    from triton.compiler import ASTSource, CompiledKernel
    from triton_hcu_fix import sim

    ((entry, record),) = ((entry, record) for entry, record in records(cache).items() if record)
    files = json.loads((entry / "__grp__meet.json").read_text())["child_paths"]
    # A kernel with the same parameters stands for the source, which is only asked for its signature.
    signature = {"arrived": "*i32", "seen": "*i32"}
    seen = np.zeros(2, np.int32)
    with sim.device():
        kernel = CompiledKernel(ASTSource(_two_pointers(), signature), files, entry.name)
        kernel[2, 1, 1](np.zeros(1, np.int32), seen)
    assert kernel.metadata.hcu_fix == record and seen.tolist() == [2, 2]


def _two_pointers():
    import triton

    @triton.jit
    def meet(arrived, seen):
        pass

    return meet


def test_run_and_repro_take_their_old_options():
    done = support.cli("run", "--arch", "gfx936", "--seed", "1", RELEASED / "program.py")
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr

    options = ["--on", "sim", "--stock", "--arch", "gfx942", "--schedules", "1", "--noise", "--json"]
    done = support.cli("repro", *options, support.CASES["cas_retry_f32_multiply"])
    (row,) = json.loads(done.stdout)
    assert {"name": "cas_retry_f32_multiply", "stock": "compile-error", "fixed": "ok"}.items() <= row.items()


def test_doctor_keeps_its_json():
    found = json.loads(support.cli("doctor", "--json").stdout)
    same = {"active": True, "advice": [], "triton": "3.6.0", "distribution": "triton 3.6.0", "host": "amd"}
    same |= {"vendor": "AMD", "profile": "hcu", "device": None, "target": "hip gfx90a"}
    assert {key: found[key] for key in same} == same
    assert {"version", "path", "python", "triton_path", "environment"} <= found.keys()
    names = ["scalar_atomic_poll", "volatile_spin", "acquire_poll"]
    assert [report["name"] for report in found["reports"]] == names
    first = found["reports"][0]
    assert {"stock": ["irreducible-loop"], "fixed": [], "changed": True}.items() <= first.items()
    assert first["repairs"]


def test_opt_knows_every_old_pass():
    options = [word for name in PASSES for word in ("--pass", name)]
    done = support.cli("opt", *options, next(RELEASED.glob("cache/*/meet.ttgir")))
    assert done.returncode == 0 and "tt.func public @meet" in done.stdout, done.stderr
