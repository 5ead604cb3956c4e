"""`triton-hcu-fix repro` on the executor."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
import support
from repro_cases import POINTER_TABLE, outcomes, repro, write
from triton_hcu_fix import sim
from triton_hcu_fix._cases import on_sim
from triton_hcu_fix._cases.results import OUTCOMES, Run, Trial
from triton_hcu_fix._support.errors import InputError

KEYS = ["name", "stock", "fixed", "cause", "seed", "stock_cause", "stock_seed", "path", "expected"]


def test_the_main_command_prints_the_three_reports():
    done = support.cli("repro", "--on", "sim", "--schedules", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [re.split(r"\s{3,}", line.strip()) for line in done.stdout.splitlines()]
    assert ["scalar_atomic_poll", "deadlock", "ok", "counter=2, out_sum=2"] in rows
    assert ["volatile_spin", "deadlock", "ok", "64 in every output"] in rows
    assert ["acquire_poll", "ok", "ok", "64 in every output"] in rows
    for words in ("a simulation", "a stand-in", "lanes 1-63 spin at scalar_atomic_poll.py:", "volatile=True"):
        assert words in done.stdout
    assert "\x1b" not in done.stdout


def test_it_leaves_no_broken_build_in_the_default_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TRITON_CACHE_DIR")
    places = {"HOME": str(tmp_path), "TRITON_HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    assert support.cli("repro", "--on", "sim", "--schedules", "1", env=places).returncode == 0
    assert not list(tmp_path.rglob("*.llir"))


def test_json_has_one_object_a_case_whatever_the_case_does(tmp_path, capfd, monkeypatch):
    changes = {
        "json": "print('a module of this name exists, and this must not reach the JSON')",
        "wrong": "def check(a): assert a['out'][0] == 1",
        "false": "def check(a): return a['out'][0] == 1",
        "looked_up": "def check(a): assert {7: True}[a['out'][0]]",
        "fault": "def args(): return {'out': np.zeros(3, np.int32), 'offset': 2}",
        "shared": """
            OUT = np.zeros(8, np.int32)
            def args(): return {"out": OUT[4:], "offset": np.int32(-2)}
            def check(a):
                assert a["out"].base.view(np.int32).tolist() == [0, 0, 7, 7, 0, 0, 0, 0]
                assert not OUT.any()
            os.environ["AMDGCN_USE_BUFFER_OPS"] = "0"
        """,
        "bad_kernel": """
            @triton.jit
            def KERNEL(out, offset):
                tl.arange(0, 3)
        """,
        "aborts_on_stock": """
            warmup = KERNEL.warmup
            def fragile(*a, **k):
                return os.abort() if os.environ["TRITON_HCU_FIX"] == "0" else warmup(*a, **k)
            KERNEL.warmup = fragile
        """,
        'after \x1b[2J "that"': "",
    }
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    paths = [write(tmp_path, name, change) for name, change in changes.items()]
    status, out, err = repro(capfd, "--json", "--on", "sim", "--schedules", "1", *paths)
    assert status == 1
    assert all(list(row) == KEYS for row in json.loads(out))
    both = dict.fromkeys(("wrong", "false", "looked_up"), "wrong")
    both |= {"fault": "fault", "bad_kernel": "compile-error"}
    expected = {name: (both.get(name, "ok"),) * 2 for name in changes}
    assert outcomes(out) == {**expected, "aborts_on_stock": ("compile-error", "ok")}
    assert "a simulation" in err


def test_the_table_explains_each_failure_and_keeps_text_as_text(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX", "0")
    wrong = write(tmp_path, "red\x1b[31m", "def check(a):\n    assert a['out'][0] == 1, 'one\\x07'")
    status, out, _ = repro(capfd, "--noise", wrong, support.CASES["cas_retry_f32_multiply"])
    assert status == 1
    assert "red\\x1b[31m.py:18: AssertionError: one\\x07\n     18 | assert a['out'][0] == 1" in out
    assert re.search(r"cas_retry_f32_multiply +compile-error +ok", out)
    assert "cmpxchg" in out
    assert "starting as noise" in out and "TRITON_HCU_FIX=0 is set" in out
    assert out.endswith("Stock: 0 of 2 right. Repaired: 1 of 2 right.\n")
    assert out.replace("\n", "").isprintable()


def test_with_the_profile_off_nothing_is_repaired(capfd, monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX_PROFILE", "amd=off")
    status, out, _ = repro(capfd, "--json", support.CASES["poll_add_u32_late_arrival"])
    assert (status, outcomes(out)) == (1, {"poll_add_u32_late_arrival": ("deadlock", "deadlock")})


def test_the_worst_outcome_of_any_schedule_stands():
    order = ["compile-error", "unsupported", "fault", "race", "deadlock", "wrong", "timeout", "ok"]
    assert sorted(OUTCOMES) == sorted(order)
    for index, outcome in enumerate(order):
        assert Run([Trial(each) for each in reversed(order[index:])]).outcome == outcome


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("def (", "is not valid Python"),
        ("\0", "is not valid Python"),
        ("#" * 2**20, "at most 1 MiB"),
        ("import no_such_module", r"case.py:17: importing it failed: ModuleNotFoundError"),
        ("raise SystemExit(0)", "importing it failed: SystemExit"),
        ("del GRID, check", "does not define GRID, check"),
        ("KERNEL = kernel.fn", "KERNEL must be a plain @triton.jit function"),
        ("GRID = 2", "GRID must be a tuple"),
        ("GRID = (0,)", "GRID must be a tuple"),
        ("GRID = (1, 1, 1, 1)", "GRID must be a tuple"),
        ("GRID = (2**20, 2**20)", "the executor's limit is"),
        ("NUM_WARPS = 3", "NUM_WARPS must be a power of two"),
        ("NUM_WARPS = 32", "limit is 16"),
        ("EXPECTED_OUTCOME = 'hang'", "EXPECTED_OUTCOME must be one of compile-error, .* not 'hang'"),
        ("EXPECTED_OUTCOME = ()", "EXPECTED_OUTCOME must be"),
        ("EXPECTED_OUTCOME = np.zeros(2)", "EXPECTED_OUTCOME must be"),
        ("def args(): 1 / 0", r"case.py:17: args\(\) failed: ZeroDivisionError"),
        ("def args(): return []", "must return a dict"),
        ("def args(): return {'offset': 2}", "missing a required argument: 'out'"),
        ("def args(): return {'out': [0], 'offset': 2}", "argument out is a list"),
        ("def args(): return {'out': np.array(['a']), 'offset': 2}", "argument out: Triton has no type"),
        ("def check(a): a['typo']", r"case.py:17: check\(\) is broken: KeyError"),
        ("def check(a): return (x == 1 for x in a['out'])", "it returned a generator"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_a_broken_case_is_refused_with_its_cause(change, cause, tmp_path):
    path = write(tmp_path, "case", change)
    with pytest.raises(InputError, match=cause):
        on_sim.validate(path)
        on_sim.run(path, False, on_sim.Simulation(), 10_000)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--on", "sim", "missing.py"], "cannot read missing.py: No such file"),
        (["--on", "sim", "exits.py"], "while loading exits.py, the process exited with 3"),
        (["--schedules", "0"], "--schedules: must be a number from 1"),
        (["--arch", "sm90"], "invalid choice: 'sm90'"),
        (["--on", "device", "--noise"], "--noise is for the executor"),
        (["--on", "device", "--races"], "--races is for the executor"),
    ],
)
def test_bad_usage_gets_one_line(arguments, cause, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "exits", "os._exit(3)")
    status, out, err = repro(capfd, *arguments)
    assert (status, out) == (2, "")
    (line,) = err.splitlines()
    assert cause in line


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_stopping_the_command_leaves_no_child_behind(number, status, tmp_path):
    path = write(tmp_path, "slow", "import time; print('started'); time.sleep(600)")
    command = [sys.executable, "-m", "triton_hcu_fix", "repro", "--on", "sim", path]

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as process:
        assert process.stderr.readline() == "started\n"
        os.kill(process.pid, number)
        # The child holds this pipe too, so it closes only when both have gone.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status


def test_a_kernel_may_take_num_warps_as_a_parameter(tmp_path):
    change = """
        @triton.jit
        def KERNEL(out, num_warps: tl.constexpr, offset):
            tl.store(out + offset + tl.program_id(0), 5 + num_warps)
        NUM_WARPS = 2
    """
    assert on_sim.run(write(tmp_path, "case", change), False, on_sim.Simulation(), 10_000).outcome == "ok"
    change += "    def args(): return {'out': np.zeros(4, np.int32), 'offset': 2, 'num_warps': 4}"
    with pytest.raises(InputError, match="num_warps contradicts NUM_WARPS"):
        on_sim.validate(write(tmp_path, "other", change))


def test_a_list_of_arrays_is_a_table_of_pointers(tmp_path):
    path = write(tmp_path, "table", POINTER_TABLE)
    assert on_sim.run(path, False, on_sim.Simulation(), 10_000).outcome == "ok"
    case = support.load_file(path)
    arguments = case.args()
    with sim.device() as device:
        support.launch(device, case.KERNEL, case.GRID, arguments)
    case.check(arguments)


def test_races_finds_what_the_values_do_not_show(tmp_path, capfd):
    change = """
        @triton.jit
        def KERNEL(out, offset):
            tl.store(out + offset, tl.load(out + offset) + 1)
        def check(a): assert a["out"][2] in (1, 2)
    """
    paths = write(tmp_path, "unlocked", change), write(tmp_path, "apart")
    status, out, _ = repro(capfd, "--json", "--on", "sim", "--schedules", "1", *paths)
    assert (status, outcomes(out)) == (0, {"unlocked": ("ok", "ok"), "apart": ("ok", "ok")})
    status, out, err = repro(capfd, "--json", "--races", "--schedules", "1", *paths)
    assert (status, outcomes(out)) == (1, {"unlocked": ("race", "race"), "apart": ("ok", "ok")})
    assert "unlocked.py:20" in json.loads(out)[0]["cause"] and "checked for races" in err


def test_json_gives_the_cause_and_the_seed_that_replays_a_failure(tmp_path, capfd):
    change = """
        launches = []
        def check(a):
            launches.append(a)
            assert len(launches) != 3, "the third"
    """
    path = write(tmp_path, "third", change)
    poll = support.CASES["poll_add_u32_late_arrival"]
    third, polled = json.loads(repro(capfd, "--json", "--on", "sim", "--schedules", "4", path, poll)[1])
    assert (third["fixed"], third["seed"]) == ("wrong", 2) and "AssertionError: the third" in third["cause"]
    assert (third["stock"], third["stock_seed"], third["stock_cause"]) == ("ok", None, None)
    assert (polled["fixed"], polled["seed"], polled["cause"]) == ("ok", None, None)
    assert (polled["stock"], polled["stock_seed"]) == ("deadlock", 0) and "spin at" in polled["stock_cause"]


def test_a_compile_that_never_ends_costs_only_its_own_result(tmp_path, capfd):
    change = """
        import time
        def endless(*a, **k):
            time.sleep(3600 * (os.environ["TRITON_HCU_FIX"] == "0"))
            raise RuntimeError("it ended")
        KERNEL.warmup = endless
    """
    status, out, _ = repro(capfd, "--json", "--on", "sim", "--compile-limit", 2, write(tmp_path, "a", change))
    (row,) = json.loads(out)
    assert (status, row["stock"], row["cause"]) == (1, "compile-error", "RuntimeError: it ended")
    assert row["stock_cause"] == "while compiling, no end after 2 s, so the process was killed"


def test_a_compiler_that_crashes_is_quoted_each_time(tmp_path, capfd):
    """Stock 3.6.0 fails an assertion on a tensor of pointers that branches choose, past an early return."""
    change = """
        @triton.jit
        def KERNEL(out, offset):
            if offset < 2:
                if offset == 0:
                    return
                row = out + tl.arange(0, 2)
            else:
                row = out + 2 + tl.arange(0, 2)
            tl.store(row, 7)
    """
    paths = write(tmp_path, "first", change), write(tmp_path, "second", change)
    for row in json.loads(repro(capfd, "--json", "--on", "sim", "--schedules", "1", *paths)[1]):
        assert row["stock"] == "compile-error" and row["stock_seed"] is None
        assert "Assertion `" in row["stock_cause"] and "\\x00" not in row["stock_cause"]
        assert "in the host's pass TritonAMDGPUCanonicalizePointers" in row["stock_cause"]
