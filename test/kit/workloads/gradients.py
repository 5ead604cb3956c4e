"""Attention and normalisation, whose programs add up what they have found."""

import numpy as np
import triton
import triton.language as tl

from .workload import Workload, flags, gives, listed, named, small


@triton.jit
def _attention_backward(
    q, k, v, do, lse, delta, dq, dk, dv, sync, out, N, LOCKS: tl.constexpr, B: tl.constexpr
):
    """A program has one block of keys. All add to `dq`, under a lock or by atomics. The last rounds it."""
    r = tl.arange(0, B)
    at = r[:, None] * B + r[None, :]
    own = tl.program_id(0) * B * B + at
    keys, values = tl.load(k + own), tl.load(v + own)
    dk_sum, dv_sum = tl.zeros([B, B], tl.float32), tl.zeros([B, B], tl.float32)
    for row in range(0, N, B):
        queries, grads = tl.load(q + row * B + at), tl.load(do + row * B + at)
        p = tl.exp(tl.dot(queries, tl.trans(keys)) - tl.load(lse + row + r)[:, None])
        ds = (p * (tl.dot(grads, tl.trans(values)) - tl.load(delta + row + r)[:, None])).to(tl.float16)
        dv_sum = tl.dot(tl.trans(p.to(tl.float16)), grads, dv_sum)
        dk_sum = tl.dot(tl.trans(ds), queries, dk_sum)
        part = tl.dot(ds, keys)
        if LOCKS:
            while tl.atomic_cas(sync + row // B, 0, 1) == 1:
                pass
            tl.store(dq + row * B + at, tl.load(dq + row * B + at) + part)
            tl.debug_barrier()
            tl.atomic_xchg(sync + row // B, 0)
        else:
            tl.atomic_add(dq + row * B + at, part)
    tl.store(dk + own, dk_sum)
    tl.store(dv + own, dv_sum)
    if not LOCKS:
        tl.debug_barrier()
        if tl.atomic_add(sync, 1) == tl.num_programs(0) - 1:
            for row in range(0, N, B):
                tl.store(out + row * B + at, tl.load(dq + row * B + at).to(tl.float16))


def _attention(locks):
    rows, block = 256, 32
    q, do = small(np.float16, 2, rows, block) / np.float16(4)
    k, v = small(np.float16, 2, 2 * block, block, seed=1) / np.float16(4)
    scores = np.float32(q) @ np.float32(k).T
    lse = np.log(np.exp(scores).sum(1))
    p, dp = np.exp(scores - lse[:, None]), np.float32(do) @ np.float32(v).T
    delta = (p * dp).sum(1)
    ds = p * (dp - delta[:, None])
    dq, dk, dv = ds @ k, ds.T @ q, p.T @ do
    results = (*map(np.zeros_like, (dq, dk, dv)), flags(rows // block), np.zeros_like(q))
    arguments = named(_attention_backward, q, k, v, do, lse, delta, *results, rows, locks, block)
    is_right = gives(0.005, dk=dk, dv=dv, **{"dq" if locks else "out": dq})
    return Workload(_attention_backward, (2,), arguments, is_right, loop_synchronises=locks)


@listed
def attention_backward_atomics():
    return _attention(locks=False)


@listed
def attention_backward_locks():
    return _attention(locks=True)


@triton.jit
def _decode(q, k, v, pages, partials, weights, done, out, count, PAGE: tl.constexpr, D: tl.constexpr):
    """One query against a paged cache, split over programs. The last to finish merges their parts."""
    pid, d, t = tl.program_id(0), tl.arange(0, D), tl.arange(0, PAGE)
    query, acc, weight = tl.load(q + d), tl.zeros([PAGE, D], tl.float32), tl.zeros([PAGE], tl.float32)
    for i in range(pid * count, (pid + 1) * count):
        at = tl.load(pages + i) * PAGE * D + t[:, None] * D + d[None, :]
        p = tl.exp(tl.sum(tl.load(k + at) * query[None, :], 1))
        acc += p[:, None] * tl.load(v + at)
        weight += p
    tl.store(partials + pid * D + d, tl.sum(acc, 0))
    tl.store(weights + pid, tl.sum(weight))
    tl.debug_barrier()
    if tl.atomic_add(done, 1) == tl.num_programs(0) - 1:
        merged, total = tl.zeros([D], tl.float32), 0.0
        for other in range(tl.num_programs(0)):
            merged += tl.load(partials + other * D + d)
            total += tl.load(weights + other)
        tl.store(out + d, merged / total)


@listed
def paged_decode_split():
    q, (k, v) = small(np.float32, 64) / 8, small(np.float16, 2, 32 * 32, 64)
    pages, p = np.random.default_rng(0).permutation(32).astype(np.int32), np.exp(k @ q)
    scratch = (np.zeros((2, 64), np.float32), np.zeros(2, np.float32), flags())
    arguments = named(_decode, q, k, v, pages, *scratch, np.zeros_like(q), 16, 32, 64)
    return Workload(_decode, (2,), arguments, gives(0.001, out=p @ v / p.sum()))


@triton.jit
def _layer_norm_backward(x, dy, w, mean, rstd, dx, dw, db, lock, rows, N: tl.constexpr):
    """The gradients of the weights are summed over a program's rows, then over programs under a lock."""
    col = tl.arange(0, N)
    weights, dw_sum, db_sum = tl.load(w + col), tl.zeros([N], tl.float32), tl.zeros([N], tl.float32)
    for row in range(tl.program_id(0) * rows, (tl.program_id(0) + 1) * rows):
        scale, grad = tl.load(rstd + row), tl.load(dy + row * N + col).to(tl.float32)
        normal, scaled = (tl.load(x + row * N + col) - tl.load(mean + row)) * scale, weights * grad
        shift = normal * (tl.sum(normal * scaled) / N) + tl.sum(scaled) / N
        tl.store(dx + row * N + col, (scaled - shift) * scale)
        dw_sum += grad * normal
        db_sum += grad
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    if tl.load(lock + 1) == 0:
        tl.atomic_xchg(lock + 1, 1)
    else:
        dw_sum += tl.load(dw + col)
        db_sum += tl.load(db + col)
    tl.store(dw + col, dw_sum)
    tl.store(db + col, db_sum)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


def _layer_norm(rows, width):
    (x, dy), w = small(np.float16, 2, 4 * rows, width), small(np.float32, width, seed=1)
    mean, rstd = np.float32(x).mean(1), 1 / np.float32(x).std(1)
    normal, scaled = (x - mean[:, None]) * rstd[:, None], w * dy
    shift = normal * (normal * scaled).mean(1)[:, None] + scaled.mean(1)[:, None]
    expected = {"dx": (scaled - shift) * rstd[:, None], "dw": (dy * normal).sum(0), "db": dy.sum(0)}
    results = (np.zeros_like(x), np.zeros_like(w), np.zeros_like(w), flags(2))
    arguments = named(_layer_norm_backward, x, dy, w, mean, rstd, *results, rows, width)
    return Workload(_layer_norm_backward, (4,), arguments, gives(0.01, **expected))


@listed
def layer_norm_backward():
    return _layer_norm(rows=16, width=1024)


@listed
def layer_norm_backward_by_row():
    return _layer_norm(rows=1, width=4096)


@triton.jit
def _clip(grads, squares, arrived, n, BLOCK: tl.constexpr):
    """Scales all the gradients, in place, to a norm of one."""
    pid, lane = tl.program_id(0), tl.arange(0, BLOCK)
    acc = tl.zeros([BLOCK], tl.float32)
    for start in range(pid * n, (pid + 1) * n, BLOCK):
        part = tl.load(grads + start + lane)
        acc += part * part
    tl.store(squares + pid, tl.sum(acc))
    tl.debug_barrier()
    tl.atomic_add(arrived, 1, sem="release")
    while tl.atomic_add(arrived, 0, sem="acquire") < tl.num_programs(0):
        pass
    scale = tl.rsqrt(tl.sum(tl.load(squares + tl.arange(0, 4))))
    for start in range(pid * n, (pid + 1) * n, BLOCK):
        tl.store(grads + start + lane, tl.load(grads + start + lane) * scale)


@listed
def gradient_clipping():
    grads = small(np.float32, 4 * 32768)
    arguments = named(_clip, grads, np.zeros(4, np.float32), flags(), 32768, 1024)
    is_right = gives(1e-6, grads=grads / np.linalg.norm(grads))
    return Workload(_clip, (4,), arguments, is_right, awaited=("squares", "arrived"))
