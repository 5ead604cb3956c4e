"""Prints the repairs that a worker of Inductor's own pool makes, before and after a setting changes."""

import json
import os

import program
from torch._inductor import async_compile
from torch._inductor.compile_worker.subproc_pool import SubprocPool

if __name__ == "__main__":
    pool = SubprocPool(1)
    try:
        as_started = pool.submit(program.repairs).result(300)
        os.environ["TRITON_HCU_FIX_WATCHDOG"] = "1000"
        task = type(async_compile._worker_compile_triton)(program.repairs)
        print(json.dumps([as_started, pool.submit(task).result(300)]))
    finally:
        pool.shutdown()
