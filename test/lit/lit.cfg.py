# ruff: noqa: F821
import atexit
import glob
import importlib.util
import os
import shlex
import shutil
import sys
import tempfile

import lit.formats

config.name = "triton-hcu-fix"
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
scratch = tempfile.TemporaryDirectory(prefix="hcu-fix-lit-")
config.test_exec_root = scratch.name
atexit.register(scratch.cleanup)

for package in ("triton", "triton_hcu_fix"):
    if importlib.util.find_spec(package) is None:
        lit_config.fatal(f"these tests need {package}: install it and lit into one Python")

# Upstream's later wheels ship FileCheck. Debian keeps it off PATH.
folders = [*(os.path.join(each, "triton") for each in sys.path), *os.get_exec_path()]
filecheck = shutil.which("FileCheck", path=os.pathsep.join([*folders, *glob.glob("/usr/lib/llvm-*/bin")]))
if filecheck is None:
    lit_config.fatal(
        "these tests need LLVM's FileCheck, and this Triton ships none. Put the bin folder of the LLVM "
        "that you build Triton with on PATH, or install your distribution's, such as llvm-18-tools"
    )
config.substitutions.append((r"(?<![\w/])FileCheck", shlex.quote(filecheck)))

# A vendor's backend finds its tools by variables of its own.
config.environment = {**os.environ, "TRITON_CACHE_DIR": os.path.join(scratch.name, "cache")}
