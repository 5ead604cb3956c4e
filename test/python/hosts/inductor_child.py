"""Compiles one graph again and again, and prints what Inductor's cache did. Then tries a real worker."""

import json
from unittest import mock

import program
import support
import torch
from torch._dynamo.utils import counters
from torch._inductor import codecache
from torch._inductor.compile_worker.subproc_pool import SubprocPool


def compile_once():
    torch._dynamo.reset()
    counters.clear()
    # A view needs no generated kernel, and so no C++ compiler.
    torch.compile(lambda x: x.t())(torch.ones(2, 3))
    (outcome,) = (kind for kind in ("hit", "miss") if counters["inductor"][f"fxgraph_cache_{kind}"])
    return outcome


def cache_history():
    details = codecache.FxGraphHashDetails
    with mock.patch.object(details, "__init__", details.__init__.__wrapped__):
        history = [compile_once(), compile_once()]
    for variables in [
        {},
        {},
        {"TRITON_HCU_FIX": "strict"},
        {"TRITON_HCU_FIX_PROFILE": "amd=portable"},
        {"TRITON_HCU_FIX_SKIP": "kernel"},
        {"TRITON_HCU_FIX_WATCHDOG": "1000"},
        {"TRITON_HCU_FIX": "0"},
    ]:
        with support.environment(**variables):
            history.append(compile_once())
    return history


if __name__ == "__main__":
    pool = SubprocPool(1)
    try:
        print(json.dumps({"cache": cache_history(), "worker": pool.submit(program.repairs).result(300)}))
    finally:
        pool.shutdown()
