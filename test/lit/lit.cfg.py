# ruff: noqa: F821
import atexit
import importlib.util
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import lit.formats

here = Path(__file__).parent
config.name = "triton-hcu-fix"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py"]
config.excludes = ["lit.cfg.py", "emit.py"]
config.test_source_root = str(here)
scratch = tempfile.TemporaryDirectory(prefix="hcu-fix-lit-")
config.test_exec_root = scratch.name
atexit.register(scratch.cleanup)

triton = importlib.util.find_spec("triton")
if triton is None:
    lit_config.fatal("these tests need Triton")
# Triton's wheel ships FileCheck. A vendor's may not.
filecheck = shutil.which(
    "FileCheck", path=os.pathsep.join([str(Path(triton.origin).parent), os.environ["PATH"]])
)
if filecheck is None:
    lit_config.fatal("these tests need FileCheck on PATH")

for name in ("PYTHONPATH", "FLAGTREE_BACKEND", "LD_PRELOAD", "ASAN_OPTIONS", "UBSAN_OPTIONS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment.update(TRITON_CACHE_DIR=f"{scratch.name}/cache", TRITON_HCU_FIX="strict")

python = shlex.quote(sys.executable)
config.substitutions += [
    ("%opt", f"{python} -m triton_hcu_fix opt"),
    ("%emit", f"{python} {shlex.quote(str(here / 'emit.py'))}"),
    (r"(?<![\w/])FileCheck", shlex.quote(filecheck)),
]
