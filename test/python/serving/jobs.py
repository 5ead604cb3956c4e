"""Jobs on the mock card. Importing torch is slow, so this program does that once and forks for each job.

It reads a job from each line of its input, and answers with a line that says what happened.
"""

import contextlib
import errno
import hashlib
import io
import json
import os
import sys
import traceback
import warnings
from pathlib import Path
from types import SimpleNamespace

import mock_card
import torch
import triton
import triton.language as tl
from torch._dynamo.utils import counters
from torch._inductor import async_compile, codecache, config
from torch._inductor.output_code import CompiledFxGraph
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch._inductor.triton_bundler import TritonBundler
from torch.fx.experimental.proxy_tensor import make_fx
from triton_hcu_fix._hosts import printing
from triton_hcu_fix._plugin.inductor import embedded

ROW = torch.ones(1 << 16)


def scan(x):
    return (x.cumsum(0),)


def add_one(x):
    return (x + 1,)


@triton.jit
def publish(flag, data):
    """No barrier can go under a branch on the lane, so this cannot be repaired in full."""
    lane = tl.inline_asm_elementwise("v_mbcnt_lo_u32_b32 $0, -1, 0", "=v", [], tl.int32, True, 1)
    if lane == 0:
        tl.store(data + tl.arange(0, 256), 1)
        tl.atomic_xchg(flag, 1, sem="release")


def compile_scan():
    torch.compile(scan)(ROW)


def compile_view():
    """It has no kernel, so it is quick."""
    torch.compile(lambda x: x.t())(torch.ones(2, 3))


def compile_publish():
    def launch(flag, data):
        publish[(1,)](flag, data)

    torch.compile(launch)(torch.zeros(1, dtype=torch.int32), torch.zeros(256, dtype=torch.int32))


def serve():
    """As vLLM and SGLang do: a folder named after these factors, and its contents loaded by name."""
    factors = [codecache.CacheBase.get_system(), codecache.torch_key(), config.save_config_portable()]
    standalone(hashlib.sha256(str(factors).encode()).hexdigest())


def standalone(path="standalone"):
    if os.path.exists(path):
        counters["inductor"]["file_loaded"] += 1
        torch._inductor.CompiledArtifact.load(path=path)
        return
    options = {"config_patches": {"triton.autotune_at_compile_time": False}}
    graph = make_fx(scan)(ROW)
    compiled = torch._inductor.standalone_compile(
        graph, [ROW], dynamic_shapes="from_example_inputs", options=options
    )
    compiled.save(path=path)


def aot(function=scan):
    path = Path(f"{function.__name__}.aot")
    if path.exists():
        counters["inductor"]["file_loaded"] += 1
        with path.open("rb") as file:
            torch.compiler.load_compiled_function(file)
        return
    torch.compile(function, fullgraph=True).aot_compile(((ROW,), {})).save_compiled_function(str(path))


def aot_add_one():
    aot(add_one)


def mega():
    path = Path("mega")
    if path.exists():
        torch.compiler.load_cache_artifacts(path.read_bytes())
    compile_scan()
    if not path.exists():
        path.write_bytes(torch.compiler.save_cache_artifacts()[0])


def cpp_graph():
    """A graph as `cpp_wrapper` makes it, but for the C++, which needs a card's headers."""
    init = CompiledFxGraph.__init__

    def with_cpp(graph, *arguments, **keywords):
        init(graph, *arguments, **keywords)
        graph.source_code += _cpp_for_kernels()

    CompiledFxGraph.__init__ = with_cpp
    _hand_kernels_to_cpp()


def _hand_kernels_to_cpp():
    """Inductor does that after a kernel's first launch."""
    precompile = CachingAutotuner.precompile

    def precompile_and_save(autotuner, *arguments, **keywords):
        autotuner.inductor_meta["store_cubin"] = True
        precompile(autotuner, *arguments, **keywords)
        autotuner.save_gpu_kernel(0, autotuner.launchers[0])

    CachingAutotuner.precompile = precompile_and_save


def _cpp_for_kernels():
    kernels = codecache.CudaKernelParamCache.cache.values()
    path = codecache.get_cpp_wrapper_cubin_path_name()
    return "".join(f'\n# loadKernel("{each[path]}", "{each["mangled_name"]}", 0)' for each in kernels)


def _aot_inductor():
    """Calls our wrapper around a compiler that only saves the metadata, as torch's does."""

    def stock(*arguments):
        Path("model.so").write_text(json.dumps({**config.aot_inductor.metadata, "AOTI_DEVICE_KEY": "cuda"}))
        return "model.so"

    assert codecache.AotCodeCompiler.compile.hcu_fix
    embedded.compile_model(stock, None, SimpleNamespace(device_types={"cuda"}), _cpp_for_kernels())


def save_model(compile_kernels=compile_scan):
    _hand_kernels_to_cpp()
    compile_kernels()
    _aot_inductor()


def save_unrepairable_model():
    save_model(compile_publish)


def load_package():
    from torch.export.pt2_archive._package import AOTICompiledModel

    AOTICompiledModel(SimpleNamespace(get_metadata=lambda: json.loads(Path("model.so").read_text())))


def load_library():
    torch._C._aoti.AOTIModelContainerRunnerCuda = lambda *arguments: None
    torch._export.aot_load("model.so", "cuda")


def workers():
    """Starts the pool. Forked workers have the mock card too."""
    config.compile_threads, config.worker_start_method = 2, "fork"
    async_compile.AsyncCompile.process_pool().submit(int).result()
    async_compile.AsyncCompile.use_process_pool = classmethod(lambda cls: True)
    # What a worker has compiled, this process must not.
    triton.compile = None


def watchdog():
    os.environ["TRITON_HCU_FIX_WATCHDOG"] = "1000"


def disk_is_full():
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    printing.from_text = refuse


def no_static_launcher():
    config.use_static_triton_launcher = False


def stock_system_key():
    codecache.CacheBase.get_system = staticmethod(codecache.CacheBase.get_system.__wrapped__)


def stock_graph_key():
    codecache.FxGraphHashDetails.__init__ = codecache.FxGraphHashDetails.__init__.__wrapped__


def stock_bundler():
    TritonBundler.load_autotuners = classmethod(TritonBundler.load_autotuners.__wrapped__)


def run(job):
    os.chdir(job["folder"])
    os.environ.update(job["variables"])
    error = None
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stderr(io.StringIO()) as stderr:
        warnings.simplefilter("always")
        try:
            for step in job["steps"]:
                globals()[step]()
        except Exception:
            error = traceback.format_exc()
    async_compile.shutdown_compile_workers()
    return {
        "pid": os.getpid(),
        "error": error,
        "loaded": mock_card.loaded,
        "warnings": [str(each.message) for each in caught if "triton-hcu-fix" in str(each.message)],
        "log": [line for line in stderr.getvalue().splitlines() if line.startswith("triton-hcu-fix")],
        "graph_cache_hit": counters["inductor"]["fxgraph_cache_hit"] > 0,
        "file_loaded": counters["inductor"]["file_loaded"] > 0,
    }


def warm_up():
    """Does once what every job would, and forgets all that depends on the settings."""
    torch.compile(add_one)(ROW)
    torch._dynamo.reset()
    torch._inductor.utils.clear_caches()
    torch.utils._triton.triton_hash_with_backend.cache_clear()
    torch.compiler._cache.CacheArtifactManager.clear()
    counters.clear()
    mock_card.loaded.clear()


if __name__ == "__main__":
    mock_card.install()
    warm_up()
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            print(json.dumps(run(json.loads(line))), flush=True)
            os._exit(0)
        if os.waitpid(pid, 0)[1]:
            sys.exit("a job crashed")
