"""TRITON_HCU_FIX_WATCHDOG bounds every wait, and changes nothing else."""

import inspect
import re

import pytest
import triton
import triton.language as tl
from published.machine_code import loops
from repair_support import BACKEND, case_outcomes, in_loops, outcomes, repairs, zeros
from support import CORRECT_CASES, compile_case, compile_kernel, environment, full
from triton_hcu_fix import sim

WAYS = ("atomic", "read first", "volatile", "cas", "vector", "float", "nested", "called", "semaphore")
WAYS += ("holder works", "else works", "inner if", "either lock", "test first", "callee works")


def watchdog(polls, profile="hcu"):
    return environment(TRITON_HCU_FIX_WATCHDOG=str(polls), TRITON_HCU_FIX_PROFILE=f"{BACKEND}={profile}")


@triton.jit(noinline=True)
def peek(cell):
    return tl.atomic_add(cell, 0)


@triton.jit(noinline=True)
def bump(cell):
    tl.store(cell, tl.load(cell) + 1)


@triton.jit
def stuck(cell, out, WAY: tl.constexpr):
    if tl.program_id(0) == 1:
        if WAY == "atomic":
            while tl.atomic_add(cell, 0, sem="acquire") < 50:
                pass
        elif WAY == "read first":
            seen = tl.atomic_add(cell, 0)
            while seen < 50:
                seen = tl.atomic_add(cell, 0)
        elif WAY == "volatile":
            while tl.load(cell, volatile=True) < 50:
                pass
        elif WAY == "cas":
            while tl.atomic_cas(cell, 0, 1) != 0:
                pass
        elif WAY == "vector":
            while tl.min(tl.load(cell + tl.zeros([8], tl.int32), volatile=True)) < 50:
                pass
        elif WAY == "float":
            while tl.atomic_add(cell, 0).to(tl.float32) < 49.5:
                pass
        elif WAY == "nested":
            busy = 1
            while busy != 0:
                while tl.load(cell, volatile=True) != 0:
                    pass
                busy = tl.atomic_cas(cell, 0, 1)
        elif WAY == "called":
            while peek(cell) < 50:
                pass
        elif WAY == "holder works":
            done = 0
            while done == 0:
                if tl.atomic_cas(cell, 0, 1) == 0:
                    tl.store(out, tl.load(out) + 1)
                    tl.atomic_xchg(cell, 0)
                    done = 1
        elif WAY == "else works":
            left = 2
            while left > 0:
                if tl.load(cell, volatile=True) < 50:
                    tl.debug_barrier()
                else:
                    tl.store(out + tl.arange(0, 256), left)
                    left -= 1
        elif WAY == "inner if":
            done = 0
            while done == 0:
                state = tl.atomic_add(cell, 0)
                if state == 1:
                    done = 1
                elif state == 2:
                    tl.store(out, 1)
        elif WAY == "either lock":
            done = 0
            while done == 0:
                if tl.atomic_cas(cell, 0, 1) == 0:
                    tl.store(out, 1)
                    done = 1
                elif tl.atomic_cas(cell, 2, 3) == 2:
                    tl.store(out + 1, 1)
                    done = 1
        elif WAY == "test first":
            busy = 7
            while busy != 0:
                if tl.load(cell, volatile=True) == 0:
                    busy = tl.atomic_cas(cell, 0, 1)
        elif WAY == "callee works":
            done = 0
            while done == 0:
                if tl.atomic_cas(cell, 0, 1) == 0:
                    bump(out)
                    done = 1
        else:
            while tl.atomic_add(cell, 1) >= 4:
                tl.atomic_add(cell, -1)
    tl.store(out + tl.program_id(0) * 256 + tl.arange(0, 256), 1)


def stuck_arguments(way):
    return {"cell": zeros() + 42, "out": zeros(512), "WAY": way}


@pytest.mark.parametrize("profile", ["hcu", "portable"])
@pytest.mark.parametrize("way", WAYS)
def test_a_stuck_wait_names_the_kernel_the_line_the_program_and_the_value(way, profile, capsys):
    arguments = stuck_arguments(way)
    with watchdog(20, profile), pytest.raises(sim.FaultError), sim.device(seed=1, progress=False):
        stuck[(2,)](**arguments)
    said = re.fullmatch(
        r"pid \(1, 0, 0\) .*watchdog: the wait on line (\d+) of test_watchdog.py, in kernel stuck\w*, "
        r"polled 20 times in a row; last value seen: 42\n",
        capsys.readouterr().out,
    )
    source, first = inspect.getsourcelines(stuck.fn)
    before = source[: int(said[1]) - first + 1]
    branch = [line for line in before if "WAY ==" in line or "else:" in line][-1]
    assert "while" in before[-1] and (way in branch or way == "semaphore")
    assert not arguments["out"][256:].any(), "a wave got past the wait"


@triton.jit
def wait_for(cell, goal):
    while tl.atomic_add(cell, 0, sem="acquire") < goal:
        pass


@triton.jit
def meet(cell, goal):
    wait_for(cell, goal)


@triton.jit(noinline=True)
def meet_apart(cell, goal):
    wait_for(cell, goal)  # apart


@triton.jit
def two_barriers(cell, WAY: tl.constexpr):
    if WAY == "twice apart":
        meet_apart(cell, tl.program_id(0) + 40)  # passes
    else:
        meet(cell, 40)
    if WAY == "inlined":
        meet(cell, 50)  # hangs inlined
    else:
        meet_apart(cell, tl.program_id(0) + 50)  # hangs apart
    if WAY == "inlined":
        meet(cell, 60)


@pytest.mark.parametrize(
    "way, path",
    [
        ("inlined", "{meet}, called from {hangs_inlined}"),
        ("apart", "{apart}, called from {hangs_apart}"),
        ("twice apart", "{apart}, called from {passes} or from {hangs_apart}"),
    ],
)
def test_a_wait_in_a_helper_names_the_call_that_hung(way, path, capsys):
    def place(function, text):
        source, first = inspect.getsourcelines(function.fn)
        return f"line {first + next(i for i, line in enumerate(source) if text in line)} of test_watchdog.py"

    with watchdog(20), pytest.raises(sim.FaultError), sim.device(progress=False):
        two_barriers[(1,)](zeros() + 42, way)
    path = path.format(
        meet=place(meet, "wait_for"),
        apart=place(meet_apart, "# apart"),
        passes=place(two_barriers, "# passes"),
        hangs_inlined=place(two_barriers, "# hangs inlined"),
        hangs_apart=place(two_barriers, "# hangs apart"),
    )
    assert f"the wait on {place(wait_for, 'while')}, called from {path}, in kernel" in capsys.readouterr().out


def test_without_it_the_same_wait_hangs():
    assert outcomes(stuck, lambda: stuck_arguments("atomic"), None, (2,), schedules=1) == {"deadlock"}


@triton.jit
def free_on_poll(cell, out, GOAL: tl.constexpr):
    """Each poll leaves its number in the cell, so the wait ends on poll `GOAL`."""
    polls = 1
    while tl.atomic_xchg(cell, polls) < GOAL - 1:
        polls += 1
    tl.store(out, polls)


@pytest.mark.parametrize("profile", ["hcu", "portable"])
def test_the_last_poll_allowed_may_succeed(profile):
    def launch(goal):
        out = zeros()
        with watchdog(5, profile), sim.device(progress=False):
            free_on_poll[(1,)](zeros(), out, goal)
        return out[0]

    assert launch(5) == 5
    with pytest.raises(sim.FaultError):
        launch(6)


@triton.jit
def work_now_and_then(cell, out, EVERY: tl.constexpr):
    """Each poll leaves its number in the cell, and one in `EVERY` is followed by work."""
    polls, jobs = 1, 0
    while jobs < 10:
        if tl.atomic_xchg(cell, polls) % EVERY == EVERY - 1:
            tl.store(out + jobs * 256 + tl.arange(0, 256), polls)
            jobs += 1
        polls += 1


@pytest.mark.parametrize("profile", ["hcu", "portable"])
def test_a_trip_that_works_starts_the_count_anew(profile):
    def launch(every):
        out = zeros(2560)
        with watchdog(5, profile), sim.device(progress=False):
            work_now_and_then[(1,)](zeros(), out, every)
        return out[255::256].tolist()

    assert launch(5) == list(range(5, 55, 5))
    with pytest.raises(sim.FaultError):
        launch(6)


@triton.jit
def take_turns(turn, total, ROUNDS: tl.constexpr):
    rounds = 0
    while rounds < ROUNDS:
        if tl.atomic_add(turn, 0, sem="acquire") == rounds * tl.num_programs(0) + tl.program_id(0):
            if total is not None:
                bump(total)
            tl.atomic_add(turn, 1, sem="release")
            rounds += 1


def test_passing_the_turn_on_is_work():
    turn = zeros()
    with watchdog(1), sim.device(progress=False):
        take_turns[(1,)](turn, None, 30)
    assert turn[0] == 30


@pytest.mark.parametrize("profile", ["hcu", "portable"])
def test_a_wait_that_calls_its_work_stays_right(profile):
    def check(a):
        assert (a["turn"][0], a["total"][0]) == (12, 12)

    def arguments():
        return {"turn": zeros(), "total": zeros(), "ROUNDS": 4}

    with watchdog(1_000_000, profile):
        assert "bound-waits" in repairs(compile_kernel(take_turns, arguments()))
        assert outcomes(take_turns, arguments, check, (3,), schedules=8) == {"ok"}


@triton.jit
def drain_queue(head, out, n, HOW: tl.constexpr):
    total = 0
    item = tl.atomic_add(head, 1)
    while item < n:
        if HOW == "store":
            tl.store(out, item)
        elif HOW == "atomic":
            tl.atomic_add(out, item)
        total += item
        if HOW == "counted":
            item += 1
            total += tl.load(out, volatile=True)
        else:
            item = tl.atomic_add(head, n // 100)
    tl.store(out + 1, total)


@pytest.mark.parametrize("how", ["store", "atomic", "registers", "counted"])
def test_a_loop_that_does_real_work_is_not_a_wait(how):
    def arguments():
        return {"head": zeros(), "out": zeros(2), "n": 100, "HOW": how}

    def check(a):
        assert a["out"][1] == 4950

    with watchdog(3):
        compiled = compile_kernel(drain_queue, arguments())
        assert "bound-waits" not in repairs(compiled)
        told = [change["sentence"] for change in compiled.metadata.hcu_fix["changes"]]
        assert any("unbounded" in sentence for sentence in told) == (how != "counted")
        assert outcomes(drain_queue, arguments, check, (1,), schedules=1) == {"ok"}


@pytest.mark.parametrize("name", CORRECT_CASES if full() else CORRECT_CASES[::8])
def test_a_patient_watchdog_changes_no_result(name):
    with watchdog(1_000_000):
        assert compile_case(name).metadata.hcu_fix["fallback"] is None
        assert case_outcomes(name, schedules=4) == {"ok"}


@pytest.mark.one_triton
@pytest.mark.parametrize("way", ["atomic", "read first", "volatile", "cas"])
def test_a_trip_costs_three_more_instructions(way):
    def trip():
        text = compile_kernel(stuck, stuck_arguments(way)).asm["amdgcn"]
        # The print has loops of its own, all longer.
        (wait,) = [
            loop for loop in loops(text) if re.search("global_.* glc", loop[0] + loop[1]) and len(loop) < 10
        ]
        return wait

    without = trip()
    with watchdog(1000):
        assert (len(without), len(trip())) == (4, 7) and "s_barrier" not in trip()


def test_off_it_leaves_no_trace():
    with watchdog(0):
        compiled = compile_kernel(stuck, stuck_arguments("atomic"))
    assert "bound-waits" not in repairs(compiled) and len(in_loops(compiled)) <= 5


@pytest.mark.one_triton
@pytest.mark.parametrize("way", WAYS)
def test_the_ppu_profile_uses_the_hosts_assert(way):
    with environment(TRITON_HCU_FIX_WATCHDOG="20", TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        compiled = compile_kernel(stuck, stuck_arguments(way), "sm80")
    assert compiled.metadata.hcu_fix["fallback"] is None
    assert "__assertfail" in compiled.asm["ptx"] and "vprintf" in compiled.asm["ptx"]
