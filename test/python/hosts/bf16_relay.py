"""A relay whose flag is a bfloat16. As a script, it prints MetaX's builds of it as JSON."""

import json
from unittest import mock

import numpy as np
import support
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton_hcu_fix._hosts import faults, offline


@triton.jit
def relay(data, flag, started, out):
    """The consumer has the old data in its cache before it waits."""
    lane, half = tl.arange(0, 256), flag.to(tl.pointer_type(tl.bfloat16))
    if tl.program_id(0) == 0:
        while tl.atomic_add(started, 0, sem="acquire") == 0:
            pass
        tl.store(data + lane, lane + 1)
        tl.atomic_add(half, 1.5, sem="release")
    else:
        before = tl.load(data + lane)
        tl.atomic_add(started, 1, sem="release")
        while tl.atomic_add(half, 0.0, sem="acquire") != 1.5:
            pass
        tl.store(out + lane, tl.load(data + lane) - before)


def arguments():
    sizes = {"data": 256, "flag": 1, "started": 1, "out": 256}
    return {name: np.zeros(size, np.int32) for name, size in sizes.items()}


def is_right(flag, out, **_):
    return flag[0] == 0x3FC0 and (out == np.arange(1, 257)).all()


def _build():
    kernel = offline.compile(relay, arguments(), GPUTarget("maca", 80, 64))
    return {"assembly": kernel.asm["mcfatbin"].decode(), "lds": kernel.metadata.shared}


if __name__ == "__main__":
    import program  # noqa: F401 - for its quick cache key

    fault = faults.BY_NAME["unordered-bf16-add"]
    with support.environment(TRITON_ALWAYS_COMPILE="1"):
        repaired = _build()
        with mock.patch.dict(faults.BY_NAME, {fault.name: fault._replace(is_present=lambda _: False)}):
            print(json.dumps({"repaired": repaired, "trusting": _build()}))
