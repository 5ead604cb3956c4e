"""The tests are written as Triton 3.6 spells things. This finds how the installed one does, and what it has.

So a CHECK line leaves out the name of a dialect that hosts spell differently.
"""

import contextlib
import re
from types import SimpleNamespace

from triton_hcu_fix._cli import opt
from triton_hcu_fix._hosts import adapters, printing
from triton_hcu_fix._support import settings
from triton_hcu_fix._support.errors import InputError, RepairError

_MODULE = """
#wide = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>
#square = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [8, 8],
                        warpsPerCTA = [4, 1], order = [1, 0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32} {
  tt.func @probe(%p: !tt.ptr<i32>, %at: tensor<256xi32, #wide>, %go: i1, %n: i32, %long: i64) {
    BODY
    tt.return
  }
}
"""
#: Each is a feature if the host's parser takes it.
_OPS = {
    "cv": "%v = tt.load %p cacheModifier = cv : !tt.ptr<i32>",
    "buffer-loads": "%v = amdg.buffer_load %p[%at] cacheModifier = cv : tensor<256xi32, #wide>",
    "buffer-atomics": "%v = amdg.buffer_atomic_rmw add, acquire, gpu, %at, %p[%at] : tensor<256xi32, #wide>",
    "shared-pointers": "%s = tt.int_to_ptr %long : i64 -> !tt.ptr<i32, 3>",
    "matrix-loads": "%v = tt.matrix_load %p, shape = [%n, %n], strides = [%long, %long], "
    "tensorShape = [64, 64], indices = [%n, %n] : !tt.ptr<i32> -> tensor<64x64xi32, #square>",
    "ping-pong": "amdg.cond_barrier %go",
    "warp-specialisation": "ttg.warp_specialize() default { ttg.warp_yield } : () -> ()",
}


#: Each is taken if the host's parser needs it for that op.
_RESPELLINGS = (
    ("", "ttg", "triton_gpu"),
    (
        _OPS["cv"],
        "cacheModifier = (..)",
        r"{cachePolicy = #tt.cache_policy<cache_modifier = \1, eviction_policy = evict_normal>}",
    ),
    (_OPS["buffer-loads"], "amdg[.]", "amdgpu."),
    (_OPS["buffer-loads"], "amdg[.]", "hcug."),
    (_OPS["buffer-loads"], "(amdg[.]buffer_.*) : tensor", r"\1 : !tt.ptr<i32> -> tensor"),
)


def survey():
    """The backend's name, a script for `sed -E` that respells a test, and lit's features."""
    backend, _, context = opt.backend_for("")
    edits = []

    def parses(body, *more):
        text = _MODULE.replace("BODY", body)
        for old, new in (*edits, *more):
            text = re.sub(old, new, text)
        with contextlib.suppress(RepairError):
            return printing.from_text(text, context) is not None
        return False

    for body, *edit in _RESPELLINGS:
        if not parses(body) and parses(body, edit):
            edits.append(edit)
    if not parses(""):
        raise InputError("it spells TTGIR in no known way")
    features = {name for name, body in _OPS.items() if parses(body)}
    host = adapters.for_backend(backend, settings.current())
    if not host.target.amdgpu:
        edits.append(("hip:gfx[0-9a-f]*", f"cuda:{backend.target.arch}"))
    if adapters.for_backend(
        backend, settings.current(), SimpleNamespace(arch="gfx90a")
    ).target.buffer_atomics:
        features.add("buffer-atomics-knob")
    return host.name, "".join(f"s/{old}/{new}/g\n" for old, new in edits), features
