"""What `scan` makes of one kernel's code. A comment on a line names the rules that must be reported there."""

import textwrap

import pytest

pytestmark = pytest.mark.one_triton

KERNEL = """
SEM = tl.constexpr("acquire")
RELAXED: tl.constexpr = "relaxed"

@triton.jit
def kernel(p, q, n, FLAG: tl.constexpr):
    lane = tl.arange(0, 256)
{}
"""
BODIES = {
    "a histogram": "tl.atomic_add(p + tl.load(q + lane), 1, mask=lane < n)",
    "a sum into a scalar": "tl.atomic_add(p, tl.sum(tl.load(q + lane)))",
    "a result that is never read": "old = tl.atomic_add(p, 1)\nalso = old + 1",
    "a result that is overwritten": "old = tl.atomic_add(p, 1)\nold = n\ntl.store(q, old)",
    "a result that is stored": "old = tl.atomic_add(p, 1)  # one-thread-order\ntl.store(q, old + 1)",
    "a result in an address": "old = tl.atomic_add(p, 1)  # one-thread-order\ntl.store(q, tl.load(q + old))",
    "a result in a test": "if tl.atomic_add(p, 1) == n:  # one-thread-order\n    tl.store(q, 1)",
    "a result for the next trip": """
        old = 0
        for i in range(n):
            tl.store(q, old)
            old = tl.atomic_add(p, 1)  # one-thread-order
    """,
    "a method": "p.atomic_cas(0, 1)  # one-thread-order",
    "an unlock": "tl.atomic_xchg(p, 0)  # one-thread-order",
    "a relaxed exchange": "tl.atomic_xchg(p, 0, None, RELAXED)",
    "an order by position": 'tl.atomic_add(p, 1, None, "release")  # one-thread-order',
    "an order from a constant": "tl.atomic_add(p, 1, sem=SEM)  # one-thread-order",
    "an order from the launch": "tl.atomic_add(p, 1, sem=FLAG)  # one-thread-order",
    "a choice of orders": 'tl.atomic_add(p, 1, sem="relaxed" if FLAG else "acq_rel")',
    "a poll": 'while tl.atomic_add(p, 0, sem="acquire") < n:  # acquire-poll\n    pass',
    "an early release": 'tl.store(q + lane, n)\ntl.atomic_add(p, 1, sem="release")  # uncovered-release',
    "a release after a barrier": """
        tl.store(q + lane, n)
        tl.debug_barrier()
        tl.atomic_add(p, 1, sem="release")  # one-thread-order
    """,
    "a volatile load": "tl.store(q, tl.load(p, volatile=True))  # lost-volatile",
    "a load that is not volatile": "tl.store(q, tl.load(p, volatile=False))",
    "dead code": "if SEM == 'release':\n    tl.atomic_cas(p, 0, 1)",
    "code after a return": "return\ntl.atomic_cas(p, 0, 1)",
    "a streaming .cv load": 'tl.atomic_add(q, tl.sum(tl.load(p + tl.arange(0, 64), cache_modifier=".cv")))',
    "a .cv load beside an atomic": 'tl.atomic_add(q + n, tl.load(p + n, cache_modifier=".cv"))',
    "a .cv load of a cell that is stored": 'tl.store(p, tl.load(p, cache_modifier=".cv"))  # lost-volatile',
    "a .cv load of what an atomic writes": """
        tl.atomic_add(p, 1, sem="relaxed")
        tl.store(q, tl.sum(tl.load(p + tl.arange(0, 64), cache_modifier=".cv")))  # lost-volatile
    """,
    "a .cv wait": 'while tl.load(p, cache_modifier=".cv") == 0:  # lost-volatile\n    pass',
    "a .cv load under a lock": """
        tl.atomic_cas(p, 0, 1)  # one-thread-order
        tl.store(q, tl.load(q, cache_modifier=".cv"))  # lost-volatile
    """,
    "a plain wait": "while tl.load(p) < n:  # plain-load-wait\n    tl.store(q, 1)",
    "a search": "i = 0\nwhile tl.load(p + i) < n:\n    i += 1\ntl.store(q, i)",
    "a pointer chase": "node = n\nwhile node >= 0:\n    node = tl.load(p + node)\ntl.store(q, node)",
    "a count in memory": "while tl.load(p) > 0:\n    tl.store(p, tl.load(p) - 1)",
    "masked halves": "tl.atomic_add(p + lane, tl.load(q + lane), mask=lane < n)  # masked-pair",
    "masked singles": "tl.atomic_add(p + lane, tl.load(q + lane).to(tl.float32), mask=lane < n)",
    **{
        f"masked integers: {value}": f"x = tl.load(q + lane)\ntl.atomic_add(p + lane, {value}, mask=lane < n)"
        for value in (
            *(
                "x & 1",
                "x >> n",
                "x // n",
                "~x",
                "tl.cdiv(x, n)",
                "tl.where(x, 1, 0)",
                "tl.histogram(x, 256)",
            ),
            *("tl.argmax(x[:, None], 1)", "tl.cumsum(x, dtype=tl.int32)", "tl.zeros_like(lane) + 1"),
            "tl.load(q.to(tl.pointer_type(tl.int32)) + lane)",
        )
    },
    "masked halves by choice": "tl.atomic_add(p + lane, tl.where(lane, n, 0), mask=lane < n)  # masked-pair",
    "a masked add to integers": "tl.atomic_add(p.to(tl.pointer_type(tl.int32)) + lane, n, mask=lane < n)",
    "masked counts from a loop": """
        total = tl.zeros([256], tl.int32)
        for i in range(n):
            total += tl.load(q + lane)
        tl.atomic_add(p + lane, total, mask=lane < n)
    """,
    "masked offsets": "tl.store(q + tl.atomic_add(p + lane, n, mask=lane < n), 1)  # unshared-result",
    "masked halves far apart": "tl.atomic_add(p + lane * 4, tl.load(q + lane), mask=lane < n)",
    "unmasked halves": "tl.atomic_add(p + lane, tl.load(q + lane))",
    "a row's sums": "tl.atomic_xchg(p + tl.sum(lane[:, None] + lane[None, :], 1), 1)  # uncompilable-atomic",
    "a total": "tl.atomic_xchg(p + tl.sum(lane[:, None] + lane[None, :]), 1, sem=RELAXED)",
    "a tensor CAS": "tl.atomic_cas(p + lane, lane, lane)  # uncompilable-atomic unshared-result",
    "tensor tickets": "tl.store(q + lane, tl.atomic_add(p + lane, 1))  # unshared-result",
    "a scattered maximum": "tl.atomic_max(p + tl.load(q + lane), lane - n)  # unsigned-extreme",
    "scattered rows": "tl.atomic_min(p + tl.load(q + lane)[:, None] + lane[None, :], n)  # unsigned-extreme",
    "a maximum by column": "tl.atomic_max(p + lane, lane - n)",
}


@pytest.mark.parametrize("name", BODIES)
def test_a_kernel(listed, write, name):
    path = write("k.py", KERNEL.format(textwrap.indent(textwrap.dedent(BODIES[name]), "    ")))
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = [(number, rule) for number, line in lines for rule in line.partition("#")[2].split()]
    found = listed(path)
    assert [(each["line"], each["rule"]) for each in found] == expected
    assert all(("must change" in each["message"]) == (name == "a plain wait") for each in found)
