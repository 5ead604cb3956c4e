"""Litmus tests in assembly: what LLVM's sequences guarantee, and what weaker ones must not."""

import pytest
from executor_support import launch, words, wrap
from support import ARCHS
from triton_hcu_fix import _executor

SEEDS = range(32)
WAIT = "s_waitcnt vmcnt(0)"
COHERENT = {"gfx90a": "glc", "gfx942": "sc1"}
ACQUIRE = {"gfx90a": "buffer_wbinvl1_vol", "gfx942": "buffer_inv sc1"}
RELEASE = {"gfx90a": WAIT, "gfx942": f"buffer_wbl2 sc1 | {WAIT}"}

STORE_DATA = "v_mov_b32 v3, 1 | global_store_dword v1, v3, s[4:5]"
SET_FLAG = "v_mov_b32 v3, 1 | global_atomic_or v2, v3, s[6:7]"
TOUCH_DATA = f"global_load_dword v4, v1, s[4:5] | {WAIT}"
REPORT_DATA = f"{TOUCH_DATA} | global_store_dword v1, v4, s[8:9]"


def poll(bits):
    load = f"global_load_dword v4, v2, s[6:7] {bits} | {WAIT}"
    return f"9: {load} | v_cmp_eq_u32 vcc, 0, v4 | s_cbranch_vccnz 9b"


def outcomes(arch, writer, reader, waves=1, distance=1, **options):
    """Workgroup 0 writes data and then a flag. Workgroup `distance` reads them in the other order."""
    body = f"s_cmp_eq_u32 s2, {distance} | s_cbranch_scc1 reader | s_cmp_eq_u32 s2, 0 | s_cbranch_scc0 end"
    body += f" | {writer} | s_branch end | reader: {reader} | end:"
    program, seen = _executor.Program(wrap(body, 3, arch, waves)), set()
    for seed in SEEDS:
        data, flag, out = words(64 * waves), words(1), words(64 * waves)
        result = launch(program, (data, flag, out), distance + 1, seed=seed, **options)
        seen.add(result.outcome if result.outcome != "ok" else "fresh" if out.all() else "stale")
    return seen


def passing(arch, release=None, bits=None, acquire=None, before="", **options):
    release, acquire = (
        RELEASE[arch] if release is None else release,
        ACQUIRE[arch] if acquire is None else acquire,
    )
    writer = f"{STORE_DATA} | {release} | {SET_FLAG}"
    reader = f"{before} | {poll(COHERENT[arch] if bits is None else bits)} | {acquire} | {REPORT_DATA}"
    return outcomes(arch, writer, reader, **options)


@pytest.mark.parametrize("arch", ARCHS)
class TestMessagePassing:
    def test_release_and_acquire_pass_the_data(self, arch):
        assert passing(arch, before=TOUCH_DATA) == {"fresh"}

    def test_without_the_acquire_a_line_read_earlier_is_stale(self, arch):
        assert "stale" in passing(arch, acquire="", before=TOUCH_DATA)

    def test_without_the_acquire_a_line_never_read_is_fresh(self, arch):
        assert passing(arch, acquire="") == {"fresh"}

    def test_without_the_wait_the_flag_overtakes_the_data(self, arch):
        assert "stale" in passing(arch, release=RELEASE[arch].replace(WAIT, ""))

    def test_a_wait_that_leaves_the_store_outstanding_is_not_enough(self, arch):
        assert "stale" in passing(arch, release=RELEASE[arch].replace("(0)", "(2)"))

    def test_a_cached_poll_never_ends(self, arch):
        assert "deadlock" in passing(arch, bits="")

    def test_a_cached_poll_ends_if_its_loop_invalidates(self, arch):
        assert passing(arch, bits=f"| {WAIT} | {ACQUIRE[arch]}") == {"fresh"}

    def test_a_release_covers_waves_that_passed_a_barrier_with_no_wait(self, arch):
        """LLVM's own sequence: at workgroup scope it waits for no store, and it drops a wait that a wave
        with nothing outstanding does not need."""
        leader = "v_readfirstlane_b32 s10, v0 | s_cmp_eq_u32 s10, 0 | s_cbranch_scc0 1f"
        flag = f"{leader} | {'buffer_wbl2 sc1' * (arch == 'gfx942')} | {SET_FLAG} | 1:"
        own = f"{leader} | {WAIT} | 1:"
        reader = f"{poll(COHERENT[arch])} | {ACQUIRE[arch]} | {REPORT_DATA}"
        assert outcomes(arch, f"{STORE_DATA} | {own} | s_barrier | {flag}", reader, waves=4) == {"fresh"}
        assert "stale" in outcomes(arch, f"{STORE_DATA} | {own} | {flag}", reader, waves=4)
        strict = {"waves": 4, "strict_release": True}
        assert "stale" in outcomes(arch, f"{STORE_DATA} | {own} | s_barrier | {flag}", reader, **strict)
        assert outcomes(arch, f"{STORE_DATA} | {WAIT} | s_barrier | {flag}", reader, **strict) == {"fresh"}

    def test_an_atomic_that_returns_nothing_must_be_waited_for_too(self, arch):
        add = "v_mov_b32 v3, 1 | global_atomic_add v1, v3, s[4:5]"
        reader = f"{poll(COHERENT[arch])} | {ACQUIRE[arch]} | {REPORT_DATA}"
        assert "stale" in outcomes(arch, f"{add} | {SET_FLAG}", reader)
        assert outcomes(arch, f"{add} | {WAIT} | {SET_FLAG}", reader) == {"fresh"}

    def test_a_flag_that_is_only_stored_arrives_in_the_end(self, arch):
        writer = f"{STORE_DATA} | {RELEASE[arch]} | global_store_dword v2, v3, s[6:7]"
        writer += f" | 1: s_load_dword s10, s[8:9], 0 | s_dcache_inv | {ACQUIRE[arch]} | s_waitcnt lgkmcnt(0)"
        writer += " | s_cmp_eq_u32 s10, 0 | s_cbranch_scc1 1b"
        assert outcomes(arch, writer, f"{poll(COHERENT[arch])} | {REPORT_DATA}") == {"fresh"}

    def test_the_scalar_cache_ignores_an_acquire(self, arch):
        load = "s_load_dword s10, s[4:5], 0 | s_waitcnt lgkmcnt(0)"
        writer = f"{STORE_DATA} | {RELEASE[arch]} | {SET_FLAG}"
        reader = f"{load} | {poll(COHERENT[arch])} | {ACQUIRE[arch]} | @ | {load}"
        reader += " | v_mov_b32 v4, s10 | global_store_dword v1, v4, s[8:9]"
        assert "stale" in outcomes(arch, writer, reader.replace("@", ""))
        assert outcomes(arch, writer, reader.replace("@", "s_dcache_inv | buffer_invl2")) == {"fresh"}


class TestTheDiesOfGfx942:
    def test_data_stays_in_the_writers_l2_without_a_write_back(self):
        assert "stale" in passing("gfx942", release=WAIT)

    def test_workgroups_on_one_die_share_it(self):
        assert passing("gfx942", release=WAIT, distance=8) == {"fresh"}

    @pytest.mark.parametrize("distance", [1, 8])
    def test_a_workgroup_scope_acquire_does_nothing(self, distance):
        assert "stale" in passing("gfx942", acquire="buffer_inv sc0", before=TOUCH_DATA, distance=distance)

    @pytest.mark.parametrize("bits", ["sc0", "nt"])
    def test_only_sc1_polls_another_die(self, bits):
        assert "deadlock" in passing("gfx942", bits=bits)


@pytest.mark.parametrize("arch", ARCHS)
def test_a_wave_sees_its_own_writes_in_order(arch):
    body = f"{TOUCH_DATA} | v_mov_b32 v5, 7 | global_store_dword v1, v5, s[4:5] | {STORE_DATA}"
    body += f" | global_atomic_add v1, v3, s[4:5] | {REPORT_DATA}"
    program = _executor.Program(wrap(body, 3, arch))
    for seed in SEEDS:
        data, out = words(), words()
        launch(program, (data, words(), out), seed=seed)
        assert set(data) == set(out) == {2}


@pytest.mark.parametrize("arch", ARCHS)
def test_workgroups_that_write_bytes_of_one_line_do_not_undo_each_other(arch):
    body = f"v_mov_b32 v3, s2 | global_load_ubyte v4, v3, s[4:5] | {WAIT} | global_store_byte v3, v3, s[4:5]"
    program = _executor.Program(wrap(body, 1, arch))
    for seed in range(8):
        data = words(32).view("u1")
        launch(program, (data,), 128, seed=seed)
        assert data.tolist() == list(range(128))


@pytest.mark.parametrize(("wait", "expected"), [(WAIT, 5), ("", 0)])
def test_a_load_to_lds_lands_at_its_wait(wait, expected):
    body = f"s_mov_b32 m0, 256 | global_load_lds_dword v1, s[4:5] | {wait} | ds_read_b32 v4, v1 offset:256"
    body += " | s_waitcnt lgkmcnt(0) | global_store_dword v1, v4, s[6:7]"
    out = words()
    launch(_executor.Program(wrap(body, 2, "gfx942")), (words() + 5, out), lds=512)
    assert set(out) == {expected}


def test_lgkmcnt_counts_a_global_load_to_lds():
    body = "ds_read_b32 v4, v1 | global_load_lds_dword v1, s[4:5] | s_waitcnt lgkmcnt(1) | v_mov_b32 v5, v4"
    assert launch(_executor.Program(wrap(body, arch="gfx942")), (words(),), lds=256).outcome == "ok"
