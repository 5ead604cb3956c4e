"""What tests and benchmarks share: the cases, compiling with no GPU, and processes on other Tritons."""

import contextlib
import functools
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from triton_hcu_fix._cases import memory
from triton_hcu_fix._hosts import offline
from triton_hcu_fix._support import kernel_file

ROOT = Path(__file__).resolve().parents[2]
IMPORT_PATH = (ROOT / "test" / "kit", ROOT / "test" / "python")
CASES = {path.stem: path for path in sorted(ROOT.glob("test/cases/*/*.py"), key=lambda path: path.name)}
#: Neither a wrong program, nor one that aborts the host's compiler and with it the test's process.
CORRECT_CASES = [name for name, path in CASES.items() if path.parent.name == "ok"]
_AMD_ARCHS = ("gfx90a", "gfx942")
REFERENCE_TRITON = "3.6.0"
#: Every other Triton that the cases run on, and whether that takes --full.
OTHER_TRITONS = {
    line.split()[0]: line.endswith("full")
    for line in (ROOT / "test" / "tritons.txt").read_text().splitlines()
    if not line.startswith("#")
}
_HOW_TO_GET = {
    "llvm18": "LLVM 18 is missing. Run scripts/test where apt offers llvm-18, or with micromamba on PATH",
    "mlir19": "MLIR 19 is missing. Run scripts/test where apt offers mlir-19-tools (after apt-get "
    "update), or with micromamba on PATH",
}


def dependency(name):
    """A folder that `scripts/test` fills, such as `triton-3.9.0`, `flaggems`, `llvm18` or `mlir19`."""
    path = ROOT / ".deps" / name
    if not path.is_dir():
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report(_HOW_TO_GET.get(name, f".deps/{name} is missing: scripts/test installs it"))
    return path


@functools.cache
def installed_triton():
    """The distribution and version that `import triton` would find, such as "triton 3.6.0"."""
    spec = importlib.util.find_spec("triton")
    if spec is None:
        return "no Triton"
    folder = Path(spec.origin).parents[1]
    for name in ("flagtree", "triton"):
        for found in importlib.metadata.distributions(name=name, path=[str(folder)]):
            return f"{name} {found.version}"
    return f"the Triton in {folder}"


def on_reference_triton():
    """A vendor's may have the same name and number, but not AMD's backend."""
    if installed_triton() != f"triton {REFERENCE_TRITON}":
        return False
    return (Path(importlib.util.find_spec("triton").origin).parent / "backends" / "amd").is_dir()


@functools.cache
def _archs():
    """Hygon's backend may refuse AMD's names. The executor has then found one that it takes."""
    import triton  # noqa: F401 - it discovers the backends
    from triton_hcu_fix._hosts import adapters

    if "hcu" not in adapters.installed():
        return _AMD_ARCHS
    from triton_hcu_fix.sim.internal import target

    first = target(_AMD_ARCHS[0]).arch
    return _AMD_ARCHS if first in _AMD_ARCHS else (first, "gfx938")


def __getattr__(name):
    """`ARCHS` is two chips that the installed backend compiles for. It is lazy, since it imports Triton."""
    if name == "ARCHS":
        return _archs()
    raise AttributeError(name)


def chip(arch):
    """For a test that names `arch`. Hygon's chips run as gfx90a, but none has gfx942's caches."""
    if arch not in _AMD_ARCHS or arch in _archs():
        return arch
    if arch != _AMD_ARCHS[0]:
        pytest.skip(f"this backend does not compile for {arch}")
    return _archs()[0]


def python(*arguments, triton=None, env=None, timeout=600, **options):
    """Runs a child Python that can import these helpers, on the given version of Triton."""
    path = [*map(str, IMPORT_PATH), *filter(None, [os.environ.get("PYTHONPATH")])]
    if triton not in (None, REFERENCE_TRITON):
        path.insert(0, str(dependency(f"triton-{triton}")))
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(path), **(env or {})},
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )


def cli(*arguments, **options):
    return python("-m", "triton_hcu_fix", *arguments, **options)


def pipe(text, *command):
    """Runs a tool, such as one of LLVM's, on `text`. It must succeed."""
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{command[0]} failed: {done.stderr}"
    return done


@contextlib.contextmanager
def environment(**variables):
    with mock.patch.dict(os.environ, variables):
        yield


def stock():
    return environment(TRITON_HCU_FIX="0")


def full():
    """Whether the test command got `--full`. For a test that then tries more; see also the `full` marker."""
    return bool(os.environ.get("HCU_FIX_TEST_FULL"))


def load_file(path):
    """A file of kernels, as a new module."""
    return kernel_file.execute(kernel_file.read(os.fspath(path)))


@functools.cache
def load_case(name):
    """The module of a case. Its test is skipped on a Triton that lacks what it imports, such as Gluon."""
    try:
        return load_file(CASES[name])
    except ImportError as error:
        if on_reference_triton() or not (error.name or "").startswith("triton."):
            raise
        pytest.skip("this Triton lacks a module or a function that the case imports")


def launch(device, kernel, grid, arguments, **options):
    """Launches on an open `sim.device`. A list of arrays among the arguments is a table of pointers."""
    device.expose(*memory.pointees(arguments))
    return kernel[grid](**memory.tabulated(arguments), **options)


def gpu_target(arch):
    from triton.backends.compiler import GPUTarget

    if arch.startswith("sm"):
        return GPUTarget("cuda", int(arch[2:]), 32)
    return GPUTarget("hip", chip(arch), 64 if arch.startswith("gfx9") else 32)


def compile_kernel(kernel, arguments, arch="gfx90a", **options):
    """Compiles as a launch would: arrays are aligned and under 2 GB, so buffer ops apply."""
    return offline.compile(kernel, memory.tabulated(arguments), gpu_target(arch), **options)


def compile_case(name, arch="gfx90a", **options):
    case = load_case(name)
    from triton.compiler.errors import CompilationError

    try:
        return compile_kernel(case.KERNEL, case.args(), arch, **{"num_warps": case.NUM_WARPS, **options})
    except (CompilationError, AttributeError) as error:
        # Triton 3.4's first Gluon lacks most functions, and says so while it hashes the kernel.
        if on_reference_triton() or (isinstance(error, AttributeError) and "gluon" not in str(error)):
            raise
        pytest.skip("this Triton's frontend does not accept the case")
