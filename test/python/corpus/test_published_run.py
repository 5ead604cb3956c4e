"""Published synchronising kernels give right values on the executor, over hostile schedules."""

import numpy as np
import pytest
import support
from published import SYNCHRONISING, flaggems
from triton_hcu_fix import sim

pytestmark = pytest.mark.filterwarnings("ignore:.* deprecated:UserWarning")

SEEDS = range(16)


def radix_sweep(rng):
    """One pass of the sort, as FlagGems launches it, over five tiles of which the last is short."""
    n, tile, bits = 1200, 256, 2
    keys, tiles = rng.integers(-1000, 1000, n, np.int32), -(-n // tile)
    digits = keys & (2**bits - 1)
    counts = np.bincount(digits, minlength=2**bits)
    starts, status = (counts.cumsum() - counts).astype(np.uint32), np.zeros(2**bits * tiles, np.uint32)
    sorted_keys, order = np.zeros_like(keys), np.zeros(n, np.int64)
    arguments = (keys, np.arange(n), sorted_keys, order, starts, status, 1, 0, 0, 1, n, tiles)
    flaggems("ops/sort.py:sweep")[tiles, 2](*arguments, TILE_N=tile, TILE_R=2, k_bits=bits, descending=False)
    expected = np.argsort(digits, kind="stable")
    return np.array_equal(order, expected) and np.array_equal(sorted_keys, keys[expected])


def _radix_scatter(folder, rng):
    n, block, bins = 1200, 256, 4
    keys, tiles = rng.integers(0, 1000, n, np.int32), -(-n // block)
    starts = np.append(0, np.bincount(keys % bins, minlength=bins).cumsum())
    sorted_keys, order = np.zeros_like(keys), np.zeros(n, np.int64)
    buffers = (sorted_keys, order, keys, np.arange(n), starts, np.zeros(tiles * bins, np.int32))
    flaggems(f"{folder}/randperm.py:radix_sortbykey_scatter_kernel")[tiles, 2](
        *buffers, n, bit_offset=0, passes=2, p=0, num_portions=1, portion_size=2**30, portion_id=0,
        bit_mask=bins - 1, bins_segment=2, max_tiles_per_portion=tiles, bins=bins, BLOCK_SIZE=block,
    )  # fmt: skip
    return np.array_equal(order, np.argsort(keys % bins, kind="stable"))


def radix_scatter(rng):
    return _radix_scatter("ops", rng)


def radix_scatter_hygon(rng):
    """FlagGems' own workaround for Hygon, which polls with a CAS."""
    return _radix_scatter("runtime/backend/_hygon/ops", rng)


def _stream_k(name, rng, with_partials):
    """Seven programs share four tiles of five steps each, so most tiles are split. Sums are exact."""
    m, n, k, programs, steps = 64, 64, 160, 7, 4 * 5
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    c, locks = np.full((m, n), np.nan, np.float16), np.zeros(programs, np.int32)
    partials = [np.full((programs, 32, 32), np.nan, np.float32)] * with_partials
    flaggems(f"ops/mm_streamk.py:{name}")[(programs,)](
        a, b, c, *partials, m, n, k, locks, k, 1, n, 1, n, 1, *divmod(steps, programs), 5,
        BLOCK_M=32, BLOCK_N=32, BLOCK_K=32, GROUP_M=8, EVEN_K=True,
    )  # fmt: skip
    return np.array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def stream_k(rng):
    return _stream_k("first_wave", rng, with_partials=False)


def stream_k_with_partials(rng):
    return _stream_k("first_wave_for_bf16", rng, with_partials=True)


def scatter_multiply(rng):
    """A tile of 128 at four warps, so two waves hold each element."""
    n = 256
    factors, index, out = rng.integers(2, 4, n, np.int32), rng.permutation(n) // 2, np.ones(n // 2, np.int32)
    expected = out.copy()
    np.multiply.at(expected, index, factors)
    SYNCHRONISING["scatter_multiply"].function[(2,)](
        factors, index, out, out, 0, 1, 1, n, len(out), 1, n,
        IS_ADD=False, IS_MUL=True, BLOCK=128, LOOP=1, INT32_OFFSET=True,
    )  # fmt: skip
    return np.array_equal(out, expected)


def grid_barrier(rng):
    from published.inductor_kernels import cooperative_sum

    semaphore, is_right = np.zeros(1, np.uint32), True
    for _ in range(2):  # The semaphore's top bit flips one way, then the other.
        values = rng.integers(0, 100, 8 * 512).astype(np.float32)
        partials, out = np.zeros((2, 8), np.float32)
        cooperative_sum[(8,)](values, partials, semaphore, out, SPLIT=8, BLOCK=512)
        is_right &= (out == values.sum()).all()
    return is_right


def _lookback(values):
    from published.inductor_kernels import split_cumsum

    out = np.zeros_like(values)
    split_cumsum[(8,)](values, np.zeros(3 * 8, np.uint64), out, BLOCK=512)
    return np.array_equal(out, values.cumsum())


def lookback(rng):
    return _lookback(rng.integers(-100, 100, 8 * 512).astype(np.float32))


def lookback_64(rng):
    return _lookback(rng.integers(-(2**40), 2**40, 8 * 512))


def outcomes(run, arch):
    for seed in SEEDS:
        try:
            with sim.device(arch, seed, noise=seed >= 8, step_limit=20_000_000, progress=False):
                yield "ok" if run(np.random.default_rng(seed)) else "wrong"
        except (sim.DeadlockError, sim.FaultError) as error:
            yield error.launch.outcome


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize(
    "run",
    [
        radix_sweep,
        radix_scatter,
        radix_scatter_hygon,
        stream_k,
        stream_k_with_partials,
        scatter_multiply,
        grid_barrier,
        lookback,
        lookback_64,
    ],
)
def test_values_are_right(run, arch):
    with support.environment(TRITON_HCU_FIX="strict"):
        assert list(outcomes(run, arch)) == ["ok"] * len(SEEDS)


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize("run", [radix_sweep, radix_scatter])
def test_stock_hangs(run, arch):
    with support.stock():
        assert "deadlock" in list(outcomes(run, arch))


def test_without_buffer_ops_stock_multiplies_twice():
    with support.environment(AMDGCN_USE_BUFFER_OPS="0"):
        assert set(outcomes(scatter_multiply, "gfx90a")) == {"ok"}
        with support.stock():
            assert "wrong" in list(outcomes(scatter_multiply, "gfx90a"))
