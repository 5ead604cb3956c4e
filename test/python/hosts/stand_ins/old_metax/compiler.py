"""MetaX's 3.0 and 3.1, and the faults of its lowering in every version, on stock Triton 3.2's for AMD.

That lowering has two of them already: a tensor atomic's result stays with the thread that ran it, and every
holder runs a CAS. The rest are imitated here. The "binary" is gfx90a assembly.
"""

import dataclasses
import importlib.util
import os
import re
import sys
import tempfile
from pathlib import Path

from triton._C.libtriton import ir
from triton.backends import compiler

_spec = importlib.util.spec_from_file_location(
    "borrowed", Path(compiler.__file__).resolve().parent / "amd" / "compiler.py"
)
_stock = sys.modules["borrowed"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_stock)


def _parsed(text, context):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        module = ir.parse_mlir_module(file.name, context)
    module.context = context
    return module


def _without_loop_stages(module):
    """The pipeliner reads only the kernel's count."""
    return _parsed(str(module).replace("tt.num_stages", "unread_stages"), module.context)


def _with_metax_loads(module, threads):
    """Volatile is honoured and `.cv` is not. A volatile load aborts if a thread's pointers repeat."""
    text = str(module).replace("cacheModifier = cv ", "")
    for pointers, count in re.findall(
        r"tt\.load (%\w+)[^{:]*\{[^}]*isVolatile[^}]*\} : tensor<(\d+)x!", text
    ):
        if int(count) > threads and f"{pointers} = tt.splat " in text:
            os.abort()
    return _parsed(
        re.sub(r"(tt\.load [^{:]*)(\{[^}]*isVolatile)", r"\1cacheModifier = cv \2", text), module.context
    )


class MACABackend(_stock.HIPBackend):
    @staticmethod
    def supports_target(target):
        return target.backend == "maca"

    def __init__(self, target):
        self.target, self.binary_ext = target, "mcfatbin"

    def parse_options(self, opts):
        options = _stock.HIPOptions(arch="gfx90a", num_warps=opts.get("num_warps", 4))
        object.__setattr__(options, "arch", None)
        return options

    def get_codegen_implementation(self):
        return {"min_dot_size": lambda *_: (16, 16, 16)}

    def add_stages(self, stages, options):
        own = dataclasses.replace(options, arch="gfx90a")
        threads = 64 * own.num_warps
        stages["ttir"] = lambda src, metadata: self.make_ttir(src, metadata, own)
        stages["ttgir"] = lambda src, metadata: self.make_ttgir(_without_loop_stages(src), metadata, own)
        stages["mlir"] = lambda src, metadata: self.make_llir(_with_metax_loads(src, threads), metadata, own)
        stages["llir"] = lambda src, metadata: src
        stages["mcfatbin"] = lambda src, metadata: self.make_amdgcn(src, metadata, own).encode()

    def hash(self):
        return f"mxcc-{self.target.arch}"
