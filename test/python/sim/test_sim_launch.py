"""Launches through the executor's driver behave as launches on a GPU do."""

import threading
from typing import NamedTuple

import numpy as np
import pytest
import support
import torch
import triton
import triton.language as tl
from sim_kernels import gather_through_table, launch_case, poke, scale
from triton.compiler.compiler import CompiledKernel, make_backend
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_hcu_fix import sim
from triton_hcu_fix._cases.reports import scalar_atomic_poll

LIBRARIES = pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy], ids=["numpy", "torch"])


def floats(count):
    return np.arange(count, dtype=np.float32)


@LIBRARIES
@pytest.mark.parametrize("arch", support.ARCHS)
def test_a_launch_writes_through_to_its_arguments(convert, arch):
    out = np.full(320, -1, np.float32)
    with sim.device(arch, seed=0):
        kernel = scale[(5,)](convert(floats(300)), convert(out), 300, 1, 0.5, BLOCK=64)
    assert out.tolist() == [*(floats(300) / 2), *[-1] * 20]
    assert arch in kernel.asm["amdgcn"]


@LIBRARIES
def test_views_keep_their_offset_and_stride(convert):
    out = np.zeros(40, np.float32)
    with sim.device():
        scale[(1,)](convert(floats(100))[1::3], convert(out)[3:], 33, 3, 2.0, BLOCK=64)
    assert out.tolist() == [0, 0, 0, *(2 * floats(100)[1::3]), 0, 0, 0, 0]


def test_a_reversed_view_reaches_back_from_its_first_element():
    out = np.zeros(33, np.float32)
    with sim.device(), support.environment(AMDGCN_USE_BUFFER_OPS="0"):
        scale[(1,)](floats(33)[::-1], out, 33, -1, 1.0, BLOCK=64)
    assert (out == floats(33)[::-1]).all()


@pytest.mark.parametrize(("start", "n", "stride"), [(0, 64, 1), (1, 33, 3)])
def test_specialisation_is_that_of_the_hosts_own_binder(start, n, stride):
    x, out = torch.from_numpy(floats(128))[start:], torch.zeros(64)
    backend = make_backend(support.gpu_target("gfx90a"))
    binder = triton.runtime.jit.create_function_from_signature(scale.signature, scale.params, backend)
    bound, specialisation, options = binder(x, out, n, stride, 2.0, BLOCK=64)
    _, signature, _, attributes = scale._pack_args(backend, {}, bound, specialisation, options)
    with sim.device():
        from_torch = scale[(1,)](x, out, n, stride, 2.0, BLOCK=64)
        from_numpy = scale[(1,)](x.numpy(), out.numpy(), np.int64(n), stride, np.float32(2), BLOCK=64)
    assert from_numpy is from_torch
    assert (from_torch.src.signature, from_torch.src.attrs) == (signature, attributes)
    assert (["tt.divisibility", 16] in attributes[0,]) == (start == 0)
    assert ["tt.pointer_range", 32] in attributes[0,]


def test_a_view_of_a_huge_array_gets_no_buffer_ops():
    huge = np.empty(2**29 + 1, np.int32)  # Never touched, so it takes no memory.
    with sim.device():
        kernel = poke[(1,)](huge[:8], 3)
    assert huge[3] == 7
    assert ["tt.pointer_range", 32] not in kernel.src.attrs[0,]


class Pair(NamedTuple):
    array: object
    number: int


@triton.jit
def echo(
    ints,
    reals,
    pair,
    nothing,
    flag,
    small: tl.int8,
    wide,
    huge,
    half: tl.float16,
    brain: tl.bfloat16,
    double: tl.float64,
):
    tl.static_assert(nothing is None)
    tl.store(ints, tl.load(pair.array) + pair.number)
    tl.store(ints + 1, flag)
    tl.store(ints + 2, small)
    tl.store(ints + 3, wide)
    tl.store(ints + 4, huge)
    tl.store(reals, half)
    tl.store(reals + 1, brain.to(tl.float32))
    tl.store(reals + 2, double)


def test_every_kind_of_scalar_and_tuple_arrives():
    ints, reals = np.zeros(5, np.int64), np.zeros(3)
    with sim.device():
        echo[(1,)](ints, reals, Pair(np.array([40]), 2), None, True, -3, -(2**40), 2**64 - 2, 1e9, 1.5, 0.1)
    assert ints.tolist() == [42, 1, -3, -(2**40), -2]
    assert reals.tolist() == [np.inf, 1.5, 0.1]


@triton.jit
def copy_tile(descriptor, out):
    tile = descriptor.load([2, 0])
    tl.store(out + tl.arange(0, 4)[:, None] * 8 + tl.arange(0, 8)[None, :], tile)


def test_a_host_side_descriptor_is_passed_in_parts():
    x, out = torch.arange(40.0).reshape(5, 8), torch.ones(4, 8)
    with sim.device():
        copy_tile[(1,)](TensorDescriptor.from_tensor(x, [4, 8]), out)
    assert torch.equal(out, torch.cat([x[2:], torch.zeros(1, 8)]))


def test_a_reinterpreted_tensor_reaches_its_base():
    out = torch.zeros(4)
    with sim.device():
        poke[(1,)](triton.reinterpret(out, tl.int32), 3)
    assert out.view(torch.int32).tolist() == [0, 0, 0, 7]


def test_a_table_of_pointers_needs_its_targets_exposed():
    targets, out = [np.array([5], np.int32), np.array([6], np.int32)], np.zeros(2, np.int32)
    table = np.array([target.ctypes.data for target in targets], np.int64)
    with sim.device() as device:
        with pytest.raises(sim.FaultError):
            gather_through_table[(2,)](table, out)
        device.expose(*targets)
        gather_through_table[(2,)](table, out)
    assert out.tolist() == [5, 6]


@triton.jit
def accumulate(x, total, n, EVEN: tl.constexpr, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.static_assert(EVEN)
    tl.atomic_add(total, tl.sum(tl.load(x + index)))
    tl.store(x + index, 0)


@LIBRARIES
def test_autotuning_and_heuristics_work_and_leave_no_choice_behind(convert, monkeypatch):
    monkeypatch.setattr(Autotuner, "check_disk_cache", lambda *_: pytest.fail("wrote the disk cache"))
    configs = [triton.Config({"BLOCK": block}, num_warps=1) for block in (64, 256)]
    guessed = triton.heuristics({"EVEN": lambda a: a["x"].shape[0] % 256 == 0})(accumulate)
    settings = {"key": ["n"], "reset_to_zero": ["total"], "restore_value": ["x"], "cache_results": True}
    tuned = triton.autotune(configs, **settings)(guessed)
    total = np.zeros(1, np.int32)
    with sim.device() as device:
        tuned[lambda a: (a["n"] // a["BLOCK"],)](convert(np.ones(1024, np.int32)), convert(total), 1024)
    assert total[0] == 1024
    assert device.launches == 3
    assert tuned.best_config.kwargs == {"BLOCK": 256}
    assert tuned.cache == {} and tuned.cache_results and "do_bench" not in vars(tuned)


def test_do_bench_and_launch_hooks_work():
    seen, out = [], np.zeros(4, np.int32)

    def hook(metadata):
        seen.append(metadata.get()["name"])

    triton.knobs.runtime.launch_enter_hook.add(hook)
    try:
        with sim.device() as device:
            assert triton.testing.do_bench(lambda: poke[(1,)](out, 3), warmup=1, rep=1) > 0
    finally:
        triton.knobs.runtime.launch_enter_hook.remove(hook)
    assert seen == ["poke"] * device.launches


def test_counters_add_up_over_launches():
    with sim.device() as device:
        poke[(3,)](np.zeros(4, np.int32), 3)
        once = device.counters
        poke[(3,)](np.zeros(4, np.int32), 3)
    assert device.last.counters == once
    assert device.counters == once + once
    assert (once.stores, once.atomics, once.barriers) == (3, 0, 0)
    assert once.instructions > once.stores


def test_an_empty_grid_runs_nothing():
    with sim.device() as device:
        poke[(0,)](np.zeros(0, np.int32), 3)
    assert device.counters.instructions == 0


def test_no_setting_is_served_anothers_binary():
    def finishes(**variables):
        with support.environment(**variables):
            try:
                launch_case(scalar_atomic_poll)
            except sim.DeadlockError:
                return False
        return True

    with sim.device():
        assert finishes()
        assert not finishes(TRITON_HCU_FIX="0")
        assert finishes()
        assert not finishes(TRITON_HCU_FIX_PROFILE="amd=off")
        assert not finishes(TRITON_HCU_FIX_SKIP="scalar_atomic_poll")
    # What a real device would look its binaries up under.
    assert 0 not in scalar_atomic_poll.KERNEL.device_caches


def test_a_program_finds_its_binaries_under_device_zero():
    with sim.device(cuda=True):
        compiled = poke[(1,)](np.zeros(4, np.int32), 3)
        assert torch.cuda.current_device() == driver.active.get_current_device() == 0
        assert list(poke.device_caches) == [0]
        assert compiled in poke.device_caches[0][0].values()
        poke.device_caches.clear()
        assert poke[(1,)](np.zeros(4, np.int32), 3) is not compiled


def test_devices_nest_and_each_compiles_for_its_own_chip():
    out = np.zeros(4, np.int32)
    with sim.device("gfx90a") as outer:
        with sim.device("gfx942") as inner:
            newer = poke[(1,)](out, 3)
        older = poke[(1,)](out, 3)
        with pytest.raises(ValueError, match="compiled for gfx942, not gfx90a"):
            newer[1, 1, 1](out, 3)
        older[1, 1, 1](out, 2)
    assert (outer.launches, inner.launches) == (2, 1)
    assert out.tolist() == [0, 0, 7, 7]


def test_each_thread_launches_on_the_device_that_it_opened():
    devices, both = [sim.device(seed=seed) for seed in (1, 2)], threading.Barrier(2, timeout=60)

    def work(device):
        with device:
            both.wait()
            poke[(1,)](np.zeros(4, np.int32), 3)
            both.wait()

    threads = [threading.Thread(target=work, args=(device,)) for device in devices]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [(device.launches, device.last.seed) for device in devices] == [(1, 1), (1, 2)]


def test_everything_is_put_back_even_after_an_error():
    backend = type(make_backend(support.gpu_target("gfx90a")))
    owners = [driver, triton.JITFunction, Autotuner, CompiledKernel, backend, torch.cuda, threading.Thread]

    def state():
        return [dict(vars(owner)) for owner in owners], torch.Generator, torch._C._len_torch_function_stack()

    with sim.device(cuda=True):
        pass  # Lets torch finish importing what it imports lazily.
    before = state()
    with pytest.raises(sim.FaultError), sim.device(cuda=True):
        assert state() != before
        poke[(1,)](np.zeros(4, np.int32), 1 << 20)
    assert state() == before
    assert not isinstance(driver._active, sim._driver.Driver)


def test_stock_triton_compiles_for_gfx90a_in_place_of_a_hygon_chip():
    device = sim.device("gfx936")
    assert (device.chip, device.arch, repr(device)) == ("gfx936", "gfx90a", "sim.device('gfx936', seed=0)")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"arch": "gfx1100"}, "unknown arch 'gfx1100'"),
        ({"seed": -1}, "seed must be an integer from 0"),
        ({"seed": 1.5}, "seed must be an integer"),
        ({"resident": 0}, "resident must be an integer from 1"),
        ({"step_limit": None}, "step_limit must be an integer"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        sim.device(**options)


@pytest.mark.parametrize(
    ("variable", "value"), [("TRITON_INTERPRET", "1"), ("TRITON_OVERRIDE_ARCH", "gfx942")]
)
def test_settings_that_would_bypass_the_executor_are_refused(variable, value):
    with support.environment(**{variable: value}), pytest.raises(ValueError, match=variable):
        sim.device("gfx90a")


@pytest.mark.parametrize(
    ("grid", "out", "cause"),
    [
        ((-1,), np.zeros(4, np.int32), "each size of poke's grid"),
        ((1.0,), np.zeros(4, np.int32), "each size of poke's grid"),
        ((2**30, 2**30), np.zeros(4, np.int32), "cannot launch poke"),
        ((1,), np.zeros(4, np.complex64), "no type for an array of complex64"),
        ((1,), np.zeros(4, ">i4"), "no type for an array of >i4"),
        ((1,), torch.zeros(4, dtype=torch.int32, device="meta"), "argument out is on meta"),
    ],
)
def test_bad_launches_are_refused(grid, out, cause):
    with sim.device(), pytest.raises(ValueError, match=cause):
        poke[grid](out, 3)


@triton.jit
def transpose(x, out):
    row, column = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    tl.store(out + column * 64 + row, tl.load(x + row * 64 + column))


@pytest.mark.parametrize("chips", [("gfx936", "gfx946"), ("gfx946", "gfx936")])
def test_each_chip_has_its_own_size_of_lds(chips, monkeypatch):
    x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
    for chip in chips:
        out = np.zeros_like(x)
        with sim.device(chip):
            kernel = transpose.warmup(x, out, grid=(1,))
            monkeypatch.setattr(kernel, "metadata", kernel.metadata._replace(shared=160 << 10))
            if chip == "gfx946":
                kernel[1, 1, 1](x, out)
                assert (out == x.T).all()
            else:
                with pytest.raises(triton.OutOfResources, match="limit: 65536"):
                    kernel[1, 1, 1](x, out)
