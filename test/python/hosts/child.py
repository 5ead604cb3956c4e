"""Compiles kernels in a child process, for `flagtree.build`."""

import importlib
import json
import sys
from unittest import mock

import program  # noqa: F401 - for its quick cache key
import support
from triton.backends.compiler import GPUTarget
from triton_hcu_fix._cases import reports

POLL = "poll_add_u32_late_arrival"


def compile_for(target, name):
    """`name` is a case, a report, a kernel of quirks.py, or one of polls.py as in "masked:float32:gpu"."""
    arch = target[1] if target[0] == "hip" else "sm80"
    with mock.patch.object(support, "gpu_target", lambda _: GPUTarget(*target)):
        if name in support.CASES:
            return support.compile_case(name, arch)
        if name in reports.NAMES:
            case = importlib.import_module(f"{reports.__name__}.{name}")
            return support.compile_kernel(case.KERNEL, case.args(), arch, num_warps=case.NUM_WARPS)
        if ":" not in name:
            from quirks import OTHERS, QUIRKS

            trial = (QUIRKS | OTHERS)[name]
            return support.compile_kernel(trial.kernel, trial.arguments(), arch)
        import polls

        return polls.compile_poll(name, arch)


def _result(target, name):
    try:
        kernel = compile_for(target, name)
    except Exception as error:
        return {"error": str(error)}
    texts = {
        stage: text if isinstance(text, str) else text.decode("latin-1") for stage, text in kernel.asm.items()
    }
    return {
        **texts,
        **{
            key: getattr(kernel.metadata, key, None)
            for key in ("hcu_fix", "final_ir", "lowered_ttgir", "shared")
        },
    }


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    repaired = {name: _result(request["target"], name) for name in request["repaired"]}
    with support.stock():
        stock = {name: _result(request["target"], name) for name in request["stock"]}
    adapter = sys.modules["triton_hcu_fix._hosts.adapters"].for_target(GPUTarget(*request["target"])).adapter
    json.dump({"stock": stock, "repaired": repaired, "vendor": adapter.title}, sys.stdout)
