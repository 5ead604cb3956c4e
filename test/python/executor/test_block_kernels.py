"""Kernels whose threads work together, on the executor, against NumPy and torch."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl


def integers(shape, dtype, seed=0, bound=9):
    """Small whole numbers, whose sums and products are exact in any order and any type."""
    low = -bound if dtype.is_signed else 0
    return torch.from_numpy(np.random.default_rng(seed).integers(low, bound, shape)).to(dtype)


def words_of(compiled):
    return set(compiled.asm["amdgcn"].split())


@triton.jit
def masked_copy(source, target, ids, rows, columns, stride, BLOCK: tl.constexpr):
    row = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[:, None]
    column = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[None, :]
    tile = tl.load(source + row * stride + column, (row < rows) & (column < columns - 1), other=7)
    plane = target + tl.program_id(2) * rows * columns
    tl.store(
        plane + tl.trans(column * rows + row), tl.trans(tile), tl.trans((row < rows) & (column < columns))
    )
    flat = (tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(0) + tl.program_id(0)
    tl.store(ids + flat, flat * tl.num_programs(2))


@pytest.mark.parametrize("dtype", [torch.int8, torch.bfloat16, torch.float32, torch.int64], ids=str)
@pytest.mark.parametrize("buffer_ops", "01")
def test_masks_transposes_and_a_three_dimensional_grid(chip, dtype, buffer_ops, monkeypatch):
    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", buffer_ops)
    masked_copy.device_caches.clear()
    source = integers((70, 50), dtype)[:, 3:44]
    target, ids = torch.zeros(4, 41, 70, dtype=dtype), torch.zeros(24, dtype=torch.int32)
    compiled = masked_copy[(2, 3, 4)](source, target, ids, 70, 41, 50, 32)
    assert any(name.startswith("buffer_load") for name in words_of(compiled)) == (buffer_ops == "1")
    assert (target[:, :40] == source.T[:40]).all()
    assert (target[:, 40] == 7).all()
    assert ids.tolist() == list(range(0, 96, 4))


@triton.jit
def reduce_and_scan(xs, sums, maxima, places, scans, total, M: tl.constexpr, N: tl.constexpr):
    rows, columns = tl.arange(0, M), tl.arange(0, N)
    at = rows[:, None] * N + columns[None, :]
    x = tl.load(xs + at)
    tl.store(sums + columns, tl.sum(x, 0))
    tl.store(maxima + rows, tl.max(x, 1))
    tl.store(places + rows, tl.argmin(x, 1))
    tl.store(scans + at, tl.cumsum(x, 1, reverse=True))
    tl.store(total, tl.sum(x.to(tl.int32)))


@pytest.mark.parametrize(
    "dtype", [torch.int8, torch.int64, torch.float16, torch.float32, torch.float64], ids=str
)
def test_reductions_and_scans(chip, dtype):
    x = integers((8, 128), dtype)
    sums, maxima, scans = (torch.zeros(shape, dtype=dtype) for shape in (128, 8, (8, 128)))
    places, total = torch.zeros(8, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    reduce_and_scan[(1,)](x, sums, maxima, places, scans, total, 8, 128)
    assert sums.tolist() == x.sum(0).tolist()
    assert maxima.tolist() == x.amax(1).tolist()
    assert places.tolist() == x.argmin(1).tolist()
    assert scans.tolist() == x.flip(1).cumsum(1).flip(1).to(dtype).tolist()
    assert total.item() == x.long().sum()


@triton.jit
def rearrange(xs, indices, ordered, gathered, counts, N: tl.constexpr):
    i = tl.arange(0, N)
    x, index = tl.load(xs + i), tl.load(indices + i)
    tl.store(ordered + i, tl.sort(x, descending=True))
    tl.store(gathered + i, tl.flip(tl.gather(x, index, 0), 0))
    tl.store(counts + tl.arange(0, 64), tl.histogram(index % 64, 64))


@pytest.mark.parametrize("dtype", [torch.float16, torch.int32], ids=str)
def test_sort_gather_and_histogram(chip, dtype):
    x, indices = integers(256, dtype, bound=999), integers(256, torch.uint8, bound=256).int()
    ordered, gathered, counts = torch.zeros_like(x), torch.zeros_like(x), torch.zeros(64, dtype=torch.int32)
    rearrange[(1,)](x, indices, ordered, gathered, counts, 256, num_warps=2)
    assert ordered.tolist() == sorted(x.tolist(), reverse=True)
    assert gathered.tolist() == x[indices].flip(0).tolist()
    assert counts.tolist() == (indices % 64).bincount(minlength=64).tolist()


@triton.jit
def every_atomic(xs, cells, olds, N: tl.constexpr):
    i = tl.arange(0, N)
    x = tl.load(xs + tl.program_id(0) * N + i)
    # Where the scope is "sys", Triton 3.6 cannot compile the buffer atomic that it picks for "gpu".
    tl.atomic_add(cells + i, x)
    tl.atomic_add(cells + N + i % 4, x, mask=i % 12 < 4, sem="relaxed", scope="sys")
    if x.dtype.primitive_bitwidth >= 32:
        tl.atomic_max(cells + 2 * N + i, x)
        tl.atomic_min(cells + 3 * N + i, x, scope="sys")
    if x.dtype.is_int():
        tl.atomic_or(cells + 4 * N + i, x)
        tl.atomic_xor(cells + 5 * N + i, x)
        tl.atomic_and(cells + 6 * N + i, x)
        tl.store(olds + tl.program_id(0) * N + i, tl.atomic_xchg(cells + 7 * N + i, x, scope="sys"))
        tl.atomic_cas(cells + 8 * N + i, x, x + 100)


@pytest.mark.parametrize(
    "dtype", [torch.int32, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str
)
def test_atomics(chip, dtype):
    x, cells = integers((5, 256), dtype, bound=3), torch.ones(9, 256, dtype=dtype)
    olds = torch.zeros_like(x)
    every_atomic[(5,)](x, cells, olds, 256, num_warps=2)
    seen = np.vstack([x.long(), np.ones((1, 256), np.int64)])
    assert cells[0].tolist() == seen.sum(0).tolist()
    assert cells[1, :4].tolist() == [1 + seen[:5, start::12].sum() for start in range(4)]
    if dtype.itemsize >= 4:
        assert cells[2:4].tolist() == [seen.max(0).tolist(), seen.min(0).tolist()]
    if not dtype.is_floating_point:
        bitwise = (np.bitwise_or, np.bitwise_xor, np.bitwise_and)
        assert cells[4:7].tolist() == [function.reduce(seen).tolist() for function in bitwise]
        assert np.array_equal(np.sort(np.vstack([olds, cells[7:8]]), 0), np.sort(seen, 0))
        assert cells[8].tolist() == np.where((seen[:5] == 1).any(0), 101, 1).tolist()


@triton.jit
def matmul(a, b, c, depth, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, PRECISION: tl.constexpr):
    m, n, k = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, N), tl.arange(0, K)
    total = tl.zeros((M, N), c.dtype.element_ty)
    for start in range(0, depth, K):
        left = tl.load(a + m[:, None] * depth + start + k[None, :])
        right = tl.load(b + (start + k[:, None]) * N + n[None, :])
        total = tl.dot(left, right, total, input_precision=PRECISION, out_dtype=total.dtype)
    tl.store(c + m[:, None] * N + n[None, :], total)


def check_matmul(left, right, m, n, precision="ieee", k=32, **options):
    a, b = integers((2 * m, 4 * k), torch.int8, 0, 5), integers((4 * k, n), torch.int8, 1, 5)
    total = {torch.int8: torch.int32, torch.float64: torch.float64}.get(left, torch.float32)
    c = torch.zeros(2 * m, n, dtype=total)
    compiled = matmul[(2,)](a.to(left), b.to(right), c, 4 * k, m, n, k, precision, **options)
    assert c.tolist() == (a.long() @ b.long()).tolist()
    return words_of(compiled)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.int8], ids=str)
@pytest.mark.parametrize("size", [16, 32])
def test_dot(chip, dtype, size):
    used = check_matmul(dtype, dtype, 2 * size, 2 * size, matrix_instr_nonkdim=size)
    assert any(name.startswith("v_mfma") and f"_{size}x{size}x" in name for name in used)


@pytest.mark.parametrize("chip", ["gfx942"], indirect=True)
@pytest.mark.parametrize("buffer_ops", "01")
def test_dot_with_loads_straight_to_lds(chip, buffer_ops, monkeypatch):
    monkeypatch.setenv("TRITON_HIP_USE_ASYNC_COPY", "1")
    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", buffer_ops)
    matmul.device_caches.clear()
    used = check_matmul(torch.float32, torch.float32, 32, 32, num_stages=3)
    assert used & {"lds", "global_load_lds_dword"}


def test_dot_of_doubles(chip):
    assert any("mfma_f64" in name for name in check_matmul(torch.float64, torch.float64, 32, 32, k=16))


@pytest.mark.parametrize("shape", [(4, 64), (64, 4)], ids=str)
def test_dot_of_thin_matrices(chip, shape):
    check_matmul(torch.float16, torch.float16, *shape, k=64, num_warps=1)


@pytest.mark.parametrize("chip", ["gfx942"], indirect=True)
@pytest.mark.parametrize("size", [16, 32])
def test_dot_in_the_formats_of_gfx942(chip, size):
    fp8, bf8 = torch.float8_e4m3fnuz, torch.float8_e5m2fnuz
    formats = {"fp8_fp8": (fp8, fp8), "bf8_bf8": (bf8, bf8), "xf32": (torch.float32, torch.float32)}
    if triton.__version__.startswith("3.9"):  # Triton 3.6 swaps the operands but not their formats.
        formats |= {"bf8_fp8": (fp8, bf8), "fp8_bf8": (bf8, fp8)}
    for suffix, (left, right) in formats.items():
        assert any(
            name.endswith(suffix) for name in check_matmul(left, right, size, size, "tf32", num_warps=1)
        )


@triton.jit
def attention(q, k, v, out, length, M: tl.constexpr, D: tl.constexpr):
    rows, d = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    query = tl.load(q + rows[:, None] * D + d[None, :])
    top, weight = tl.full((M,), -float("inf"), tl.float32), tl.zeros((M,), tl.float32)
    total = tl.zeros((M, D), tl.float32)
    for start in range(0, length, M):
        keys = start + tl.arange(0, M)
        scores = tl.dot(query, tl.load(k + keys[None, :] * D + d[:, None])) / D**0.5
        scores = tl.where(rows[:, None] >= keys[None, :], scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        p, scale = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = total * scale[:, None] + tl.dot(
            p.to(query.dtype), tl.load(v + keys[:, None] * D + d[None, :])
        )
        top, weight = new_top, weight * scale + tl.sum(p, 1)
    tl.store(out + rows[:, None] * D + d[None, :], total / weight[:, None])


def test_causal_attention(chip):
    q, k, v = torch.from_numpy(np.random.default_rng(0).normal(size=(3, 96, 32))).half()
    out = torch.zeros(96, 32)
    attention[(3,)](q, k, v, out, 96, 32, 32, num_warps=2)
    expected = torch.nn.functional.scaled_dot_product_attention(
        q.float(), k.float(), v.float(), is_causal=True
    )
    torch.testing.assert_close(out, expected, atol=2e-3, rtol=0)


@triton.jit(noinline=True)
def fold(values, count):
    total = 0
    for i in range(count):
        total = total * 3 + tl.load(values + i)
    return total


@triton.jit
def call_and_spill(xs, out, count, N: tl.constexpr):
    x = tl.load(xs + tl.arange(0, N))
    for _ in range(count):
        x = x * x + fold(xs, count)
    tl.store(out + tl.arange(0, N), x)


def test_calls_and_registers_spilled_to_scratch(chip):
    x = integers(8192, torch.int32).numpy()
    out = np.zeros_like(x)
    compiled = call_and_spill[(1,)](x, out, 2, 8192, num_warps=2, waves_per_eu=8)
    assert "s_swappc_b64" in words_of(compiled)
    assert "Folded Spill" in compiled.asm["amdgcn"]
    folded = 3 * x[0] + x[1]
    np.testing.assert_array_equal(out, (x * x + folded) ** 2 + folded)


@triton.jit
def through_pointers(table, out, N: tl.constexpr):
    row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0), tl.sum(tl.load(row + tl.arange(0, N))))


def test_pointers_read_from_memory(chip):
    rows = [integers(64, torch.float32, seed) for seed in range(3)]
    chip.expose(*rows)
    out = torch.zeros(3)
    through_pointers[(3,)](torch.tensor([row.data_ptr() for row in rows]), out, 64)
    assert out.tolist() == [row.sum() for row in rows]
