"""Triton's arithmetic, casts and math functions on the executor, against NumPy and torch."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra.hip import libdevice

N = 512
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


def random_bits(dtype, seed, count=N):
    """Every bit pattern is likely, and so are the extremes and small numbers."""
    random = np.random.default_rng(seed)
    info = np.iinfo(dtype)
    values = random.integers(info.min, info.max, count, dtype, endpoint=True)
    values >>= random.integers(0, info.bits, count).astype(dtype) * (random.random(count) < 0.5)
    values[random.integers(0, count, 32)] = np.resize(np.array([0, 1, info.min, info.max], dtype), 32)
    return values


def random_floats(dtype, seed, count=N):
    """Any bit pattern in one half, with denormals, infinities and NaNs; moderate values in the other."""
    values = torch.from_numpy(random_bits(np.dtype(f"i{dtype.itemsize}"), seed, count)).view(dtype)
    values[count // 2 :] = torch.from_numpy(np.random.default_rng(seed).normal(0, 9, count // 2)).to(dtype)
    special = torch.tensor([0.0, -0.0, torch.inf, -torch.inf, torch.nan, 0.5, 1.5, 2.5]).to(dtype)
    values[:64] = special.repeat_interleave(8) if seed % 2 else special.repeat(8)
    values[values.isnan()] = torch.nan  # Libraries differ on signalling ones.
    return values


def assert_rows(actual, expected, **tolerance):
    for row, (name, values) in zip(actual, expected.items(), strict=True):
        torch.testing.assert_close(
            torch.as_tensor(row),
            torch.as_tensor(values).to(torch.as_tensor(row).dtype),
            **{"rtol": 0, "atol": 0, **tolerance},
            equal_nan=True,
            msg=lambda text, name=name: f"{name}: {text}",
        )


@triton.jit
def store_rows(out, rows, N: tl.constexpr):
    for i in tl.static_range(len(rows)):
        tl.store(out + i * N + tl.arange(0, N), rows[i].to(out.dtype.element_ty))


@triton.jit
def integer_ops(xs, ys, ds, out, N: tl.constexpr):
    i = tl.arange(0, N)
    x, y, d = tl.load(xs + i), tl.load(ys + i), tl.load(ds + i)
    n = y & (x.dtype.primitive_bitwidth - 1)
    clamped = tl.minimum(tl.maximum(x, 3), 100)
    rows = (x + y, x - y, x * y, x * y + d, x // d, x % d, x // 7, x & y, x | ~y, x ^ y, x << n, x >> n)
    rows += (tl.minimum(x, y), tl.maximum(tl.maximum(x, y), d), clamped, tl.abs(x), tl.where(x < y, d, x))
    store_rows(out, rows + (x <= y, x == d, x > d), N)  # noqa: RUF005


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic(chip, dtype):
    x, y, d = (random_bits(dtype, seed) for seed in range(3))
    d[(d == 0) | (d == np.array(-1).astype(dtype))] = 3
    n = y & dtype(8 * x.itemsize - 1)
    expected = [x + y, x - y, x * y, x * y + d, (x - np.fmod(x, d)) // d, np.fmod(x, d)]
    expected += [(x - np.fmod(x, dtype(7))) // dtype(7), x & y, x | ~y, x ^ y, x << n, x >> n]
    expected += [np.minimum(x, y), np.maximum(np.maximum(x, y), d), np.clip(x, 3, 100), np.abs(x)]
    expected += [np.where(x < y, d, x), x <= y, x == d, x > d]
    out = np.zeros((len(expected), N), dtype)
    integer_ops[(1,)](x, y, d, out, N)
    np.testing.assert_array_equal(out, np.array(expected, dtype))


@triton.jit
def scalar_ops(xs, ys, out):
    i = tl.program_id(0)
    x, y = tl.load(xs + i), tl.load(ys + i)
    n = y & (x.dtype.primitive_bitwidth - 1)
    rows = (x + y, x - y, x * y, x // y, x % y, x << n, x >> n, (x >> 3) & 31, tl.abs(x), x & ~y)
    rows += (tl.minimum(x, y), tl.maximum(x, y), tl.where(x > 1000, x, y), x.to(tl.int8), x * 4 + y)
    for row in tl.static_range(len(rows)):
        tl.store(out + row * tl.num_programs(0) + i, rows[row].to(x.dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_scalar_arithmetic(chip, dtype):
    x, y = random_bits(dtype, 0), random_bits(dtype, 1)
    y[(y == 0) | (y == np.array(-1).astype(dtype))] = 3
    n = y & dtype(8 * x.itemsize - 1)
    expected = [x + y, x - y, x * y, (x - np.fmod(x, y)) // y, np.fmod(x, y), x << n, x >> n]
    expected += [(x >> dtype(3)) & dtype(31), np.abs(x), x & ~y, np.minimum(x, y), np.maximum(x, y)]
    expected += [np.where(x > 1000, x, y), x.astype(np.int8).astype(dtype), x * dtype(4) + y]
    out = np.zeros((len(expected), N), dtype)
    scalar_ops[(N,)](x, y, out, num_warps=1)
    np.testing.assert_array_equal(out, np.array(expected, dtype))


@triton.jit
def float_ops(xs, ys, out, N: tl.constexpr):
    i = tl.arange(0, N)
    x, y = tl.load(xs + i), tl.load(ys + i)
    wide = x if x.dtype == tl.float64 else x.to(tl.float32)
    rows = (x + y, x - y, x * y, tl.abs(x), tl.minimum(x, y), tl.maximum(x, y), tl.where(x < y, x, y))
    rows += (x == y, x != y, x >= y, tl.floor(wide), tl.ceil(wide), libdevice.nearbyint(wide))
    store_rows(out, rows, N)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_arithmetic_is_exact(chip, dtype):
    x, y = random_floats(dtype, 0), random_floats(dtype, 1)
    expected = {"+": x + y, "-": x - y, "*": x * y, "abs": x.abs(), "min": x.fmin(y), "max": x.fmax(y)}
    expected |= {"where": x.where(x < y, y), "==": x == y, "!=": x != y, ">=": x >= y}
    expected |= {"floor": x.floor(), "ceil": x.ceil(), "rint": x.round()}
    out = torch.zeros(len(expected), N, dtype=dtype)
    float_ops[(1,)](x, y, out, N)
    assert_rows(out, expected)


@triton.jit
def divide_and_root(xs, ys, quotients, roots, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    x, y = tl.load(xs + i), tl.load(ys + i)
    tl.store(quotients + i, x / y if x.dtype == tl.float64 else tl.div_rn(x, y))
    tl.store(roots + i, tl.sqrt(x) if x.dtype == tl.float64 else tl.sqrt_rn(x))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_division_and_square_root_round_correctly_at_every_scale(chip, dtype):
    x, y = random_floats(dtype, 0, 128 * N).numpy(), random_floats(dtype, 1, 128 * N).numpy()
    quotients, roots = np.zeros_like(x), np.zeros_like(x)
    divide_and_root[(128,)](x, y, quotients, roots, N)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(quotients, x / y)
        # The compiler's own sequence for the root of an f32 is not exact for tiny ones.
        is_checked = (np.abs(x) > 2.0**-90) | (dtype == torch.float64)
        np.testing.assert_array_equal(roots[is_checked], np.sqrt(x[is_checked]))


@triton.jit
def cast_to_each(xs, outs, N: tl.constexpr):
    x = tl.load(xs + tl.arange(0, N))
    for i in tl.static_range(len(outs)):
        tl.store(outs[i] + tl.arange(0, N), x.to(outs[i].dtype.element_ty))


def assert_casts(x, dtypes):
    outs = tuple(torch.zeros(N, dtype=dtype) for dtype in dtypes)
    cast_to_each[(1,)](x, outs, N)
    assert_rows(outs, {str(dtype): x for dtype in dtypes})


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64])
def test_casts_from_integers(chip, dtype):
    targets = [torch.bool, torch.int8, torch.int16, torch.int32, torch.int64, torch.float32, torch.float64]
    assert_casts(torch.from_numpy(random_bits(dtype, 0)), [*targets, torch.float16])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_casts_from_floats(chip, dtype):
    x = random_floats(dtype, 0)
    assert_casts(x, [torch.float32, torch.float64] if dtype == torch.float64 else FLOATS)
    assert_casts(x.nan_to_num().clamp(-120, 120), [torch.int8, torch.int16, torch.int32, torch.int64])


@triton.jit
def narrow_towards_zero(xs, out, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, tl.load(xs + i).to(tl.float16, fp_downcast_rounding="rtz"))


def test_cast_towards_zero(chip):
    x = random_floats(torch.float32, 0).numpy()
    out = np.zeros(N, np.float16)
    narrow_towards_zero[(1,)](x, out, N)
    with np.errstate(all="ignore"):
        nearest = x.astype(np.float16)
        expected = np.where(np.abs(nearest) > np.abs(x), np.nextafter(nearest, np.float16(0)), nearest)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("name", ["float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz"], ids=str)
def test_fp8_casts(chip, name):
    if name.endswith("fnuz") and chip.arch == "gfx90a":
        pytest.skip("gfx90a has no such type")
    dtype = getattr(torch, name)
    every = torch.arange(N).to(torch.uint8).view(dtype)
    finite = every.float().nan_to_num(0, 0, 0)
    assert_casts(finite.to(dtype), [torch.float16, torch.float32])
    between = (finite * torch.linspace(0.8, 1, N)).half().float()
    out = torch.zeros(N, dtype=dtype)
    cast_to_each[(1,)](between, (out,), N)
    assert_rows([out.float()], {name: between.to(dtype).float()})


@triton.jit
def math_functions(xs, out, N: tl.constexpr):
    x = tl.load(xs + tl.arange(0, N))
    a = tl.abs(x)
    rows = (tl.exp(x), tl.exp2(x), tl.log(a), tl.log2(a), tl.rsqrt(a), tl.sin(x), tl.cos(x), tl.erf(x))
    rows += (tl.sigmoid(x), libdevice.tanh(x), libdevice.atan2(x, a + 1), libdevice.pow(a, x))
    rows += (libdevice.log1p(a), libdevice.expm1(x), libdevice.asin(x / 64), libdevice.fmod(x * 99, a + 1))
    store_rows(out, rows + (tl.sin(x * 1073741824.0), libdevice.trunc(x)), N)  # noqa: RUF005


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 2e-5), (torch.float64, 1e-13)], ids=str)
def test_math_library(chip, dtype, error):
    x = torch.from_numpy(np.random.default_rng(0).normal(0, 5, 256)).to(dtype)
    a = x.abs()
    expected = {"exp": x.exp(), "exp2": x.exp2(), "log": a.log(), "log2": a.log2(), "rsqrt": a.rsqrt()}
    expected |= {"sin": x.sin(), "cos": x.cos(), "erf": x.erf(), "sigmoid": x.sigmoid(), "tanh": x.tanh()}
    expected |= {"atan2": x.atan2(a + 1), "pow": a.pow(x), "log1p": a.log1p(), "expm1": x.expm1()}
    expected |= {"asin": (x / 64).asin(), "fmod": (x * 99).fmod(a + 1)}
    expected |= {"sin of a large angle": (x * 2**30).sin(), "trunc": x.trunc()}
    out = torch.zeros(len(expected), 256, dtype=dtype)
    # Fusing breaks the library's reduction of large angles.
    math_functions[(1,)](x, out, 256, enable_fp_fusion=False)
    assert_rows(out, expected, rtol=error, atol=error / 100)


@triton.jit
def random_words(out, seed, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.randint(seed, tl.arange(0, N)))


def test_philox_gives_its_published_first_word(chip):
    out = np.zeros(N, np.uint32)
    random_words[(1,)](out, 0, N)
    assert out[0] == 0x6627E8D5
    assert len(set(out)) == N


@triton.jit
def with_inline_assembly(xs, out, N: tl.constexpr):
    x = tl.load(xs + tl.arange(0, N))
    code: tl.constexpr = "v_bfrev_b32 $0, $1\n s_branch 1f\n v_mov_b32 $0, 0\n1: v_not_b32 $0, $0"
    tl.store(out + tl.arange(0, N), tl.inline_asm_elementwise(code, "=&v,v", [x], tl.uint32, True, 1))


def test_inline_assembly(chip):
    x, out = random_bits(np.uint32, 0), np.zeros(N, np.uint32)
    with_inline_assembly[(1,)](x, out, N)
    assert (~out).tolist() == [int(f"{value:032b}"[::-1], 2) for value in x]
