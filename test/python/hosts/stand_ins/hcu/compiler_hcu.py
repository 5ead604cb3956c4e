"""HCU's shape on AMD's lowering: two merging passes, then an external LLVM 18 at -O3.

Hygon's chips run CDNA3's passes but have gfx90a's cache bits, so TTGIR is made for gfx942 and lowered
for gfx90a. The IR that LLVM 18 ends with is kept in the metadata, as `final_ir`.
"""

import dataclasses
import functools
import os
import re
import tempfile
from types import SimpleNamespace

from triton import knobs
from triton._C.libtriton import amd, ir

from .. import borrow, older_llvm, tool

_CHIPS = ("gfx928", "gfx936", "gfx938", "gfx92a", "gfx946")


def _like(namespace, **changes):
    return SimpleNamespace(**{**vars(namespace), **changes})


def _merge_twice(pm, flush_denormals):
    for _ in range(2):
        amd.passes.ttgpuir.add_builtin_func_to_llvmir(pm, flush_denormals)


_stock = borrow("amd", __package__)
_passes = _like(amd.passes.ttgpuir, add_builtin_func_to_llvmir=_merge_twice)
_stock.amd = _like(amd, passes=_like(amd.passes, ttgpuir=_passes))
_stock.knobs = _like(knobs)
knobs.hcu = vars(knobs).pop("amd")


def _with_barriers_marked(module):
    """The barriers that stand in TTGIR get a place of their own, which tells them from the host's."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(re.sub(r"(gpu\.barrier) loc\(.*", r'\1 loc("explicit":1:1)', str(module)))
        file.flush()
        marked = ir.parse_mlir_module(file.name, module.context)
    marked.context = module.context
    return marked


def _without_barriers_before_atomics(llir):
    """With TLE, FlagTree's membar adds none. Stock's has the atomic's place, and comes before it."""
    for place in set(re.findall(r"= atomicrmw .*(!dbg !\d+)$", llir, re.MULTILINE)):
        atomic = re.search(f"= atomicrmw .*{place}$", llir, re.MULTILINE).start()
        before = re.sub(rf".*call void @llvm\.amdgcn\.s\.barrier\(\).*{place}\n", "", llir[:atomic])
        llir = before + llir[atomic:]
    return llir


class HIPBackend(_stock.HIPBackend):
    @staticmethod
    def make_ttgir(src, metadata, options):
        return _stock.HIPBackend.make_ttgir(src, metadata, dataclasses.replace(options, arch="gfx942"))

    @staticmethod
    def make_llir(src, metadata, options):
        options = dataclasses.replace(options, arch="gfx90a")
        if "STAND_IN_TLE" not in os.environ:
            return _stock.HIPBackend.make_llir(src, metadata, options)
        llir = _stock.HIPBackend.make_llir(_with_barriers_marked(src), metadata, options)
        return _without_barriers_before_atomics(llir)

    @staticmethod
    def make_amdgcn(src, metadata, options):
        if options.arch not in _CHIPS:
            raise ValueError(f"{options.arch} is not one of Hygon's chips")
        metadata["name"] = re.search(r"define amdgpu_kernel void @(\w+)", src)[1]
        flags = ("-O3", "-mcpu=gfx90a")
        final_ir = older_llvm.pipe(older_llvm.for_llvm_18(src), tool("llvm18", "opt"), *flags, "-S")
        metadata["final_ir"] = final_ir
        return older_llvm.pipe(final_ir, tool("llvm18", "llc"), *flags)

    @staticmethod
    def make_hsaco(src, metadata, options):
        return src.encode()

    @functools.lru_cache  # noqa: B019 - as HCU's, which a wrapper must not be fooled by
    def hash(self):
        return f"clang 18-{self.target}"
