"""Race detection on assembly: each link of a chain is needed, and nothing else is."""

import random

import numpy as np
import pytest
from executor_support import launch, words, wrap
from support import ARCHS
from triton_hcu_fix import _executor

SEEDS = range(8)
WAIT = "s_waitcnt vmcnt(0)"
LDS_WAIT = "s_waitcnt lgkmcnt(0)"
COHERENT = {"gfx90a": "glc", "gfx942": "sc1"}
AWAITED = {"gfx90a": "", "gfx942": f"buffer_wbl2 sc1 | {WAIT}"}
ONE = "v_mov_b32 v3, 1"
STORE = f"{ONE} | global_store_dword v1, v3, s[4:5]"
LOAD = f"global_load_dword v4, v1, s[4:5] | {WAIT}"
SCALAR_LOAD = f"s_load_dword s12, s[4:5], 0 | {LDS_WAIT}"
#: Gives each wave the other's part, in a workgroup of two.
SWAP = "v_xor_b32 v1, 256, v1"
HAND_OVER = f"ds_write_b32 v1, v4 | ds_read_b32 v5, v1 | {LDS_WAIT}"
BRANCH = "v_cmp_eq_u32 vcc, 9, {} | s_cbranch_vccnz 6f | s_nop 0 | 6:"


def leader(code):
    choose = "v_cmp_eq_u32 vcc, 0, v0 | s_and_saveexec_b64 s[20:21], vcc | s_cbranch_execz 7f"
    return f"{choose} | {code} | 7: s_mov_b64 exec, s[20:21]"


def by_workgroup(*bodies):
    parts = (
        f"s_cmp_eq_u32 s2, {n} | s_cbranch_scc0 8f | {body} | s_endpgm | 8:" for n, body in enumerate(bodies)
    )
    return " | ".join(parts)


def gaps(body, arch="gfx90a", grid=1, waves=1, **options):
    """What is missing under each kind of schedule. None stands for a launch with no race."""
    program, found = _executor.Program(wrap(body, 2, arch, waves)), set()
    for seed in SEEDS:
        result = launch(program, (words(256), words(256)), grid, 1024, seed=seed, races=True, **options)
        assert result.outcome == ("race" if result.race else "ok"), result.message
        found.add(result.race and result.race.gap)
    return found


class Chain:
    """One workgroup hands data to another. Each keyword replaces a link."""

    def __init__(self, arch, **links):
        self.arch = arch
        self.links = {
            "first": STORE,
            "drain": WAIT,
            "barrier_before": "s_barrier",
            "write_back": "buffer_wbl2 sc1" if arch == "gfx942" else "",
            "flag": "global_atomic_add v2, v3, s[6:7]",
            "poll": f"global_load_dword v4, v2, s[6:7] {COHERENT[arch]}",
            "invalidate": "buffer_inv sc1" if arch == "gfx942" else "buffer_wbinvl1_vol",
            "barrier_after": "s_barrier",
            "second": LOAD,
        } | links

    def release(self, offset=0):
        flag = leader(f"{{write_back}} | {ONE} | {{flag}} offset:{offset}")
        return f"{{drain}} | {{barrier_before}} | {flag}".format(**self.links)

    def acquire(self, offset=0, count=1):
        loop = f"9: {{poll}} offset:{offset} | {WAIT} | v_cmp_gt_u32 vcc, {count}, v4 | s_cbranch_vccnz 9b"
        return f"{leader(loop + ' | {invalidate}')} | {{barrier_after}}".format(**self.links)

    def gaps(self, waves=1, **options):
        first, second = self.links["first"], self.links["second"]
        body = by_workgroup(f"{first} | {self.release()}", f"{self.acquire()} | {second}")
        return gaps(body, self.arch, 2, waves, **options)


@pytest.mark.parametrize("arch", ARCHS)
class TestBetweenWorkgroups:
    @pytest.mark.parametrize("strict", [False, True])
    def test_a_whole_chain_orders(self, arch, strict):
        assert Chain(arch, write_back=AWAITED[arch]).gaps(waves=4, strict_release=strict) == {None}

    @pytest.mark.parametrize("invalidate", ["", "buffer_inv sc0", "s_dcache_inv"])
    def test_a_missing_or_narrow_acquire_is_found_though_no_line_is_stale(self, arch, invalidate):
        assert Chain(arch, invalidate=invalidate).gaps() == {"acquire"}

    @pytest.mark.parametrize("first", [STORE, f"{ONE} | global_atomic_add v1, v3, s[4:5]"])
    @pytest.mark.parametrize("drain", ["", "s_waitcnt vmcnt(1)", LDS_WAIT])
    def test_a_release_must_wait(self, arch, first, drain):
        assert Chain(arch, first=first, drain=drain).gaps() == {"release"}

    def test_a_load_must_be_waited_for_before_another_may_store(self, arch):
        links = {"first": "global_load_dword v9, v1, s[4:5]", "second": STORE, "invalidate": ""}
        assert Chain(arch, **links).gaps() == {None}
        assert Chain(arch, **links, drain="").gaps() == {"release"}

    def test_other_waves_need_both_barriers(self, arch):
        assert Chain(arch, barrier_before="").gaps(waves=2) <= {"barrier before release", "everything"}
        assert Chain(arch, barrier_after="").gaps(waves=2) <= {"barrier after acquire", "everything"}

    def test_only_a_strict_release_needs_every_wave_to_drain(self, arch):
        chain = Chain(arch, drain=leader(WAIT), write_back=AWAITED[arch])
        assert chain.gaps(waves=2) == {None}
        assert chain.gaps(waves=2, strict_release=True) == {"release"}

    def test_the_scalar_cache_needs_its_own_invalidate(self, arch):
        assert Chain(arch, second=SCALAR_LOAD).gaps() == {"scalar invalidate"}
        assert Chain(arch, second=f"s_dcache_inv | {SCALAR_LOAD}").gaps() == {None}

    def test_a_stored_flag_releases_and_its_reader_may_reset_it(self, arch):
        reset = f"{LOAD} | global_store_dword v2, v2, s[6:7]"
        assert Chain(arch, flag="global_store_dword v2, v3, s[6:7]", second=reset).gaps() == {None}

    def test_order_passes_through_a_third_workgroup(self, arch):
        whole, relay = Chain(arch), Chain(arch, invalidate="")
        ends = f"{STORE} | {whole.release()}", f"{whole.acquire(4)} | {LOAD}"
        assert gaps(by_workgroup(*ends, f"{relay.acquire()} | {relay.release(4)}"), arch, 3) == {None}
        assert gaps(by_workgroup(*ends, relay.release(4)), arch, 3) == {"everything"}

    def test_a_store_must_follow_every_reader_however_many(self, arch):
        """All read and arrive, but one of them in the wrong order. The last workgroup then stores."""
        chain = Chain(arch)
        body = f"s_cmp_eq_u32 s2, 99 | s_cbranch_scc0 1f | {chain.acquire(count='s22')} | {STORE} | s_endpgm"
        body += f" | 1: s_cmp_eq_u32 s2, @ | s_cbranch_scc1 2f | {LOAD} | {chain.release()} | s_endpgm"
        body = f"s_movk_i32 s22, 99 | {body} | 2: {chain.release()} | {LOAD}"
        assert gaps(body.replace("@", "-1"), arch, 100) == {None}
        assert gaps(body.replace("@", "3"), arch, 100) == {"everything"}

    def test_a_counter_keeps_every_release_through_many_rounds(self, arch):
        """Each of 40 workgroups stores a cell, meets the rest, loads its neighbour's, and meets again."""
        chain = Chain(arch)
        meet = f"s_add_u32 s22, s22, 40 | {chain.release()} | {chain.acquire(count='s22')}"
        store = "v_lshlrev_b32 v5, 2, s2 | v_mov_b32 v6, s22 | global_store_dword v5, v6, s[4:5]"
        load = f"v_xor_b32 v5, 4, v5 | global_load_dword v6, v5, s[4:5] | {WAIT}"
        body = f"1: {store} | {meet} | {load} | @ | s_cmp_lt_u32 s22, 400 | s_cbranch_scc1 1b"
        assert gaps(body.replace("@", meet), arch, 40) == {None}
        assert None not in gaps(body.replace("@", ""), arch, 40)

    @pytest.mark.parametrize(
        ("use", "is_poll"),
        [
            ("global_store_dword v1, v4, s[6:7]", False),
            (f"{HAND_OVER} | global_store_dword v1, v5, s[6:7]", False),
            (BRANCH.format("v4"), True),
            (f"{HAND_OVER} | {BRANCH.format('v5')}", True),
            ("v_lshlrev_b32 v4, 2, v4 | global_load_dword v5, v4, s[6:7]", True),
            ("v_lshlrev_b32 v4, 2, v4 | global_store_dword v4, v2, s[6:7]", True),
        ],
    )
    def test_a_load_that_bypasses_the_caches_is_a_poll_only_if_it_steers(self, arch, use, is_poll):
        load = f"global_load_dword v4, v1, s[4:5] {COHERENT[arch]} | {WAIT} | {use}"
        assert gaps(by_workgroup(STORE, load), arch, 2) == {None if is_poll else "everything"}
        assert gaps(by_workgroup(leader(STORE), load), arch, 2) == {None}

    def test_such_a_load_may_run_ahead_of_a_flag_but_the_flag_not_ahead_of_the_store(self, arch):
        load = f"global_load_dword v9, v1, s[4:5] {COHERENT[arch]}"
        chain = Chain(arch, second=load, invalidate="")
        assert chain.gaps() == {None}
        ahead = by_workgroup(f"{STORE} | {chain.release()}", f"{load} | {chain.acquire()}")
        assert gaps(ahead, arch, 2) == {None}
        assert Chain(arch, second=load, drain="").gaps() == {"release"}

    def test_an_update_through_such_a_load_needs_the_chain(self, arch):
        update = f"global_load_dword v9, v1, s[4:5] {COHERENT[arch]} | {WAIT} | v_add_u32 v9, 1, v9"
        update += " | global_store_dword v1, v9, s[4:5]"
        chain = Chain(arch, first=update, second=update)
        assert chain.gaps() == {None}
        assert gaps(leader(update), arch, 3) == {"everything"}
        assert None not in gaps(f"{update} | {chain.release()} | {chain.acquire(count=2)}", arch, 2)

    @pytest.mark.parametrize(
        "poll", ["global_atomic_add v4, v2, v2, s[6:7]", "global_atomic_swap v4, v2, v2, s[6:7]"]
    )
    def test_an_atomic_may_poll_a_stored_flag_and_take_it(self, arch, poll):
        links = {"flag": "global_store_dword v2, v3, s[6:7]", "poll": f"{poll} glc"}
        assert Chain(arch, **links).gaps() == {None}
        assert Chain(arch, **links, drain="").gaps() == {"release"}

    def test_a_store_still_races_with_a_ticket(self, arch):
        ticket = f"{ONE} | global_atomic_add v4, v2, v3, s[4:5] glc | {WAIT} | {BRANCH.format('v4')}"
        reset = leader("global_store_dword v2, v2, s[4:5]")
        assert None not in gaps(by_workgroup(reset, leader(ticket)), arch, 2)

    def test_on_hygons_model_a_write_back_must_be_waited_for(self, arch):
        chain = Chain(arch, write_back="buffer_wbl2" + " sc1" * (arch == "gfx942"))
        assert chain.gaps() == {None}
        assert chain.gaps(strict_release=True) == {"write-back"}


@pytest.mark.parametrize("write_back", ["", "buffer_wbl2 sc0"])
def test_gfx942_needs_a_write_back_unless_the_store_goes_through(write_back):
    assert Chain("gfx942", write_back=write_back).gaps() == {"write-back"}
    assert Chain("gfx942", write_back=write_back, first=f"{STORE} sc1").gaps() == {None}


@pytest.mark.parametrize("waves", [1, 2])
@pytest.mark.parametrize("wait", ["", "s_waitcnt vmcnt(1)", LDS_WAIT])
def test_only_a_strict_release_must_wait_for_its_write_back(wait, waves):
    chain = Chain("gfx942", write_back=f"buffer_wbl2 sc1 | {wait}")
    assert chain.gaps(waves) == {None}
    assert chain.gaps(waves, strict_release=True) == {"write-back"}


@pytest.mark.parametrize(
    ("first", "second", "races"),
    [
        ("global_atomic_add v1, v0, s[4:5]", "global_atomic_add v1, v0, s[4:5]", False),
        ("global_atomic_add v1, v0, s[4:5]", LOAD, True),
        ("global_atomic_add v1, v0, s[4:5]", STORE, True),
        ("global_atomic_add v4, v1, v2, s[4:5] glc", LOAD, False),
        ("global_atomic_add v4, v1, v2, s[4:5] glc", STORE, True),
        (STORE, STORE, False),
        (STORE, "global_store_dword v1, v0, s[4:5]", True),
        (STORE, f"{ONE} | global_store_byte v1, v3, s[4:5]", False),
        (STORE, f"{ONE} | global_store_byte v1, v3, s[4:5] offset:1", True),
        (f"{STORE} | {LOAD}", f"{STORE} | {LOAD}", False),
        (f"{LOAD} | {STORE}", f"{LOAD} | {STORE}", True),
        ("global_store_short v1, v0, s[4:5]", "global_load_ushort v4, v1, s[4:5] offset:2", False),
        (LOAD, SCALAR_LOAD, False),
    ],
)
def test_which_accesses_conflict(first, second, races):
    assert gaps(by_workgroup(first, second), grid=2) == {"everything" if races else None}


@pytest.mark.parametrize(("value", "gap"), [("v0", "lanes"), ("v5", None)])
@pytest.mark.parametrize("address", ["v_and_b32 v5, -8, v1", "v_and_b32 v5, 127, v1"])
def test_lanes_that_store_to_one_address_must_agree(address, value, gap):
    assert gaps(f"{address} | global_store_dword v5, {value}, s[4:5]") == {gap}


def test_the_first_guess_of_a_swap_races_on_purpose():
    swap = "1: v_mov_b32 v7, v4 | v_add_u32 v6, 1, v7 | global_atomic_cmpswap v4, v1, v[6:7], s[4:5] glc"
    swap += f" | {WAIT} | v_cmp_ne_u32 vcc, v4, v7 | s_cbranch_vccnz 1b"
    assert gaps(f"{LOAD} | {swap}", grid=3) == {None}
    assert None not in gaps(f"{LOAD} | v_mov_b32 v4, 0 | {swap}", grid=3)


class TestWithinAWorkgroup:
    WRITE, READ = "ds_write_b32 v1, v0", f"ds_read_b32 v4, v1 | {LDS_WAIT}"
    USE = "v_add_u32 v4, s12, v4 | global_store_dword v1, v4, s[6:7]"

    @pytest.mark.parametrize(
        ("first", "between", "second", "gap"),
        [
            (WRITE, f"{LDS_WAIT} | s_barrier", READ, None),
            (WRITE, LDS_WAIT, READ, "barrier"),
            (WRITE, f"{WAIT} | s_barrier", READ, "wait before barrier"),
            (READ, "s_barrier", WRITE, None),
            (READ, "", WRITE, "barrier"),
            ("ds_add_u32 v1, v0", "", "ds_add_u32 v1, v0", None),
            ("ds_add_u32 v1, v0", "", READ, "barrier"),
            ("ds_write_b32 v1, v2", "", "ds_write_b32 v1, v2", None),
            (WRITE, "", WRITE, "barrier"),
            (STORE, "s_barrier", LOAD, None),
            (STORE, WAIT, LOAD, "barrier"),
            (STORE, f"{WAIT} | s_barrier | s_dcache_inv", SCALAR_LOAD, None),
            (STORE, f"{WAIT} | s_barrier", SCALAR_LOAD, "scalar invalidate"),
            (STORE, "s_barrier | s_dcache_inv", SCALAR_LOAD, "wait before barrier"),
        ],
    )
    def test_a_barrier_orders(self, first, between, second, gap):
        assert gaps(f"{first} | {between} | {SWAP} | {second} | {self.USE}", waves=2) == {gap}

    @pytest.mark.parametrize(
        ("use", "races"),
        [
            ("", False),
            ("v_mov_b32 v4, 0 | global_store_dword v1, v4, s[6:7]", False),
            ("s_mov_b64 exec, 0 | global_store_dword v1, v4, s[6:7]", False),
            ("v_add_u32 v5, 1, v4 | global_store_dword v1, v5, s[6:7]", True),
            ("ds_write_b32 v1, v4", True),
            (f"v_cmp_eq_u32 vcc, 9, v4 | s_cbranch_vccnz 1f | {USE.replace('v4', 'v0')} | 1:", True),
            (f"s_mov_b64 exec, 1 | v_mov_b32 v4, 0 | s_mov_b64 exec, -1 | {USE}", True),
            (f"s_and_saveexec_b64 s[20:21], 1 | v_mov_b32 v4, 0 | {USE}", False),
            (
                f"s_and_saveexec_b64 s[20:21], 1 | v_mov_b32 v4, 0 | s_or_b64 exec, exec, s[20:21] | {USE}",
                True,
            ),
        ],
    )
    def test_a_load_races_only_if_its_wave_uses_the_value(self, use, races):
        """As in an update in place, in which the second wave holds copies."""
        body = f"v_readfirstlane_b32 s10, v0 | s_cmp_eq_u32 s10, 0 | s_cbranch_scc0 2f | {STORE} | s_endpgm"
        assert gaps(f"{body} | 2: {SWAP} | {LOAD} | {use}", waves=2) == {"barrier" if races else None}

    @pytest.mark.parametrize(("wait", "gap"), [(WAIT, None), ("", "wait before barrier")])
    def test_a_load_to_lds_must_land_before_the_barrier(self, wait, gap):
        load = "v_readfirstlane_b32 s10, v1 | s_mov_b32 m0, s10 | global_load_lds_dword v1, s[4:5]"
        assert gaps(f"{load} | {wait} | s_barrier | {SWAP} | {self.READ}", "gfx942", waves=2) == {gap}

    def test_a_flat_access_to_lds_is_followed(self):
        address = "s_mov_b64 s[10:11], src_shared_base | v_mov_b32 v6, v1 | v_mov_b32 v7, s11"
        body = f"{address} | flat_store_dword v[6:7], v0 | s_waitcnt 0 | @ | {SWAP} | {self.READ}"
        assert gaps(body.replace("@", "s_barrier"), waves=2) == {None}
        assert gaps(body.replace("@", ""), waves=2) == {"barrier"}


def test_a_race_names_both_accesses_and_the_byte():
    store = "global_store_byte v2, v2, s[4:5] offset:77"
    program = _executor.Program(wrap(by_workgroup("", store, f"s_barrier | {LOAD}")))
    data = words()
    race = launch(program, (data,), 3, races=True).race
    parties = {(a.workgroup, a.use, program.instructions[a.pc].opcode) for a in (race.earlier, race.later)}
    assert parties == {(1, "store", "global_store_byte"), (2, "load", "global_load_dword")}
    assert (race.address - data.ctypes.data, race.is_in_lds) == (77, False)


@pytest.mark.parametrize("seed", range(150))
def test_random_accesses_race_exactly_when_a_search_of_all_pairs_says_so(seed):
    """Two workgroups of two waves make accesses of every width and stride, between barriers."""
    rng = random.Random(seed)
    code, accesses = [[], []], []
    for group, phase, _ in np.ndindex(2, 3, 2):
        wave, is_store, lanes = rng.randrange(2), rng.random() < 0.4, rng.choice([1, 3, 64])
        size, name = rng.choice([(1, "byte"), (2, "short"), (4, "dword"), (16, "dwordx4")])
        start, stride = rng.randrange(3000), size * rng.choice([0, 1, 1, 2]) if lanes < 64 else min(size, 3)
        touched = {start + lane * stride + i for lane in range(lanes) for i in range(size)}
        accesses.append((group, wave, phase, is_store, touched))
        value = " | ".join(f"v_mov_b32 v{8 + i}, {len(accesses) * 0x01010101}" for i in range(4))
        data = "v[8:11]" if size == 16 else "v8"
        access = f"store_{name} v5, {data}" if is_store else f"load_{'u' * (size < 4)}{name} {data}, v5"
        body = f"v_subrev_u32 v5, {64 * wave}, v0 | v_cmp_gt_u32 vcc, {lanes}, v5 | s_mov_b64 exec, vcc"
        use = "v_lshlrev_b32 v6, 2, v0 | ds_write_b32 v6, v8"
        body += f" | v_mul_lo_u32 v5, v5, {stride} | {value} | global_{access}, s[4:5] offset:{start}"
        code[group].append(
            f"{body} | {WAIT} | {use} | s_mov_b64 exec, -1" + " | s_barrier" * (len(accesses) % 2 == 0)
        )
    racing = {
        byte
        for a in accesses
        for b in accesses
        if (a[3] or b[3]) and (a[0] != b[0] or (a[1] != b[1] and a[2] == b[2]))
        for byte in a[4] & b[4]
    }
    data = words(1024)
    program = _executor.Program(wrap(by_workgroup(*map(" | ".join, code)), waves=2))
    result = launch(program, (data,), 2, 512, seed=seed, races=True)
    assert result.outcome == ("race" if racing else "ok")
    assert not racing or result.race.address - data.ctypes.data in racing


def test_detection_does_not_change_the_schedule():
    chain = Chain("gfx942")
    program = _executor.Program(wrap(f"{chain.release()} | {chain.acquire(count=20)}", 2, "gfx942", 2))
    for seed in SEEDS:
        plain, checked = (
            launch(program, (words(), words()), 20, seed=seed, races=on) for on in (False, True)
        )
        assert (checked.outcome, checked.executions) == ("ok", plain.executions)


def test_past_its_limit_of_memory_detection_is_refused():
    body = "v_lshl_add_u32 v1, s2, 8, v0 | global_store_byte v1, v0, s[4:5] offset:1"
    program, data = _executor.Program(wrap(body)), words(1 << 18)
    result = launch(program, (data,), 4096, races=True, race_memory=1 << 20)
    assert result.outcome == "unsupported"
    assert "race detection would need more than its limit of 1 MiB" in result.message
    assert launch(program, (data,), 4096, races=True).outcome == "ok"
