"""How `scan` finds kernels, and follows their calls from file to file."""

import sys

import pytest

pytestmark = pytest.mark.one_triton

LOCK = """
@triton.jit
def lock(p):
    while tl.atomic_cas(p, 0, 1) == 1:
        pass
"""


def kernels(findings):
    return [each["kernel"] for each in findings]


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from lib.sync.locks import lock", "lock"),
        ("from lib.sync.locks import lock as take", "take"),
        ("import lib.sync.locks", "lib.sync.locks.lock"),
        ("import lib.sync.locks as sync", "sync.lock"),
        ("from lib.sync import locks", "locks.lock"),
        ("from ..sync.locks import lock", "lock"),
        ("from .. import sync", "sync.locks.lock"),
        ("from lib import acquire", "acquire"),
        ("from lib.sync import *", "lock"),
        ("from lib.sync import locks\ntake = locks.lock", "take"),
        ("try:\n    from absent import lock\nexcept ImportError:\n    from lib.sync import lock", "lock"),
    ],
)
def test_a_call_into_another_module(scan, listed, write, tmp_path, imports, call):
    write("lib/__init__.py", "from .sync import lock as acquire\nraise SystemExit('imported')")
    write("lib/sync/__init__.py", "from .locks import *\nfrom .. import *")
    helper = write("lib/sync/locks.py", LOCK)
    kernel = write("lib/ops/k.py", f"{imports}\n@triton.jit\ndef kernel(p):\n    {call}(p)")
    for path in (tmp_path, kernel):
        [found] = listed(path)
        assert (found["kernel"], found["artifact"]) == ("kernel", str(kernel))
        assert (found["file"], found["line"]) == (str(helper), 6)
    done = scan(tmp_path)
    assert f"called from {kernel}:" in done.out and done.err == "" and "lib" not in sys.modules


def test_a_package_beside_the_scanned_one_or_installed(listed, write, tmp_path, monkeypatch):
    write("src/lib/__init__.py", LOCK)
    user = write("tests/k.py", "from lib import lock\n@triton.jit\ndef kernel(p):\n    lock(p)")
    assert kernels(listed(tmp_path)) == ["kernel"] and listed(user) == []
    monkeypatch.syspath_prepend(tmp_path / "src")
    assert kernels(listed(user)) == ["kernel"]


@pytest.mark.parametrize("binding", ["from absent import lock", "from broken import lock", "lock = choose()"])
def test_a_call_that_cannot_be_followed_is_no_silent_pass(scan, write, binding):
    write("broken.py", "def (")
    done = scan(write("k.py", f"{binding}\n@triton.jit\ndef kernel(p):\n    lock(p)"))
    assert done.status == 0 and "1 kernel had a call that cannot be followed" in done.err


@pytest.mark.parametrize(
    "text",
    [
        "import triton as t, triton.language as lang\n@t.jit\ndef k(p): lang.atomic_cas(p, 0, 1)",
        "from triton import jit, language\n@jit(noinline=True)\ndef k(p): language.core.atomic_cas(p, 0, 1)",
        "from triton import jit as gpu\nfrom triton.language import atomic_cas as cas\n"
        "@gpu\ndef k(p): cas(p, 0, 1)",
        "import triton\n@entry()\n@triton.autotune([], key=[])\n"
        "@triton.jit\ndef k(p): tl.atomic_cas(p, 0, 1)",
        "import triton\ndef k(p): tl.atomic_cas(p, 0, 1)\ncompiled = triton.jit(k)",
        "def make():\n  import triton\n  @triton.jit\n  def k(p): tl.atomic_cas(p, 0, 1)\n  return k",
        "import triton\nclass Op:\n  @staticmethod\n  @triton.jit\n  def k(p): tl.atomic_cas(p, 0, 1)",
        "from triton.experimental import gluon\n@gluon.jit\ndef k(p): gl.atomic_cas(p, 0, 1)",
        "from .compat import triton, tl\n@triton.jit\ndef k(p): tl.atomic_cas(p, 0, 1)",
    ],
)
def test_ways_to_define_a_kernel(listed, write, text):
    assert kernels(listed(write("k.py", text, imports=""))) == ["k"]


@pytest.mark.parametrize(
    "text",
    [
        "own = functools.partial(triton.jit, debug=True)\n@own\ndef k(p): lock(p)",
        "own = triton.jit(debug=True)\n@own\ndef k(p): lock(p)",
        "from lib import lib_jit\n@lib_jit\ndef k(p): lock(p)",
        "from triton.runtime.jit import JITFunction\ndef k(p): lock(p)\ncompiled = JITFunction(k)",
        "from absent import kernel\n@kernel(warps=4)\ndef k(p): lock(p + tl.program_id(0))",
        "from triton.language import atomic_cas as cas\ndef k(p): cas(p, 0, 1)\nTABLE = [compiled(k, 4)]",
        "def make(wrap):\n  @wrap\n  def k(p): tl.atomic_cas(p, 0, 1)\n  return k",
        "@own\ndef take(p): tl.atomic_cas(p, 0, 1)\n@triton.jit\ndef k(p): take(p)",
    ],
)
def test_a_kernel_that_something_else_hands_to_jit(listed, write, text):
    write("lib.py", f"{LOCK}def lib_jit(fn):\n    return triton.jit(fn)")
    assert kernels(listed(write("k.py", f"from lib import lock\n{text}"))) == ["k"]


@pytest.mark.parametrize(
    "text",
    [
        "from numba import cuda, jit\n@jit\ndef k(p): cuda.atomic_cas(p, 0, 1)",
        "import torch\n@cache\ndef k(p): return torch.load(p).sum(), tl.constexpr(1), 'tl.load(p)'",
        "@tl.core.builtin\ndef k(p, _semantic=None): return tl.load(p, _semantic=_semantic)",
        "def k(p): return lambda: tl.load(p)",
    ],
)
def test_functions_that_python_or_another_compiler_runs_are_no_kernels(scan, write, text):
    done = scan(write("k.py", text))
    assert done.status == 2 and "no @triton.jit function" in done.err


def test_a_call_brings_its_constants_and_takes_its_result(listed, write):
    path = write(
        "k.py",
        """
        @triton.jit
        def add(p, SEM: tl.constexpr = "relaxed"):
            return 0, tl.atomic_add(p, 1, sem=SEM)
        @triton.jit
        def apply(f: tl.constexpr, p):
            f(p, SEM="release")
        @triton.jit
        def drops(p):
            zero, old = add(p)
            tl.store(p, zero)
        @triton.jit
        def uses(p):
            zero, old = add(p)
            tl.store(p, old)
        @triton.jit
        def releases(p):
            apply(add, p)
        """,
    )
    assert kernels(listed(path)) == ["uses", "releases"]


def test_a_helper_is_listed_if_it_is_launched_or_has_no_caller(listed, write):
    caller = "@triton.jit\ndef kernel(p):\n    lock(p)\n"
    assert kernels(listed(write("a.py", LOCK))) == ["lock"]
    assert kernels(listed(write("b.py", LOCK + caller))) == ["kernel"]
    assert kernels(listed(write("c.py", f"{LOCK}{caller}lock[(1,)](0)"))) == ["lock", "kernel"]


def test_functions_that_call_each_other(listed, write):
    text = "@triton.jit\ndef a(p): b(p)\n@triton.jit\ndef b(p): a(p); tl.atomic_cas(p, 0, 1)"
    assert kernels(listed(write("k.py", text))) == ["a", "b"]


def test_a_kernel_in_a_string(listed, write):
    text = """
        def generate(code):
            "It uses tl.atomic_cas(p, 0, 1)."
            code.writeline("tl.atomic_add(p, 1)")
            code.writeline(f"old = tl.atomic_cas({code.p}, 0, 1)")
    """
    assert [(each["kernel"], each["rule"], each["line"]) for each in listed(write("k.py", text))] == [
        ("generate", "generated-kernel", 7)
    ]
