"""HCU's shape on AMD's lowering: two merging passes, then an external LLVM 18 at -O3.

Hygon's chips run CDNA3's passes but have gfx90a's cache bits, so TTGIR is made for gfx942 and lowered
for gfx90a, but for a tensor's maximum or minimum, where CDNA3's lowering shows. The IR that LLVM 18 ends with
is kept in the metadata, as `final_ir`.
"""

import dataclasses
import functools
import math
import os
import re
from types import SimpleNamespace

from triton import knobs
from triton._C.libtriton import amd, ir, passes

from .. import borrow, careless, ir_text, older_llvm, tool

_CHIPS = ("gfx928", "gfx936", "gfx938", "gfx92a", "gfx946")
_BUFFER_ATOMIC = re.compile(
    r"^ *(%\S+) = amdg\.buffer_atomic_\w+ .* : (tensor<[\dx]+\D+(\d+), .*>) loc", re.M
)


def _like(namespace, **changes):
    return SimpleNamespace(**{**vars(namespace), **changes})


def _merge_twice(pm, flush_denormals):
    for _ in range(2):
        amd.passes.ttgpuir.add_builtin_func_to_llvmir(pm, flush_denormals)


def _stock_llir(module, metadata, options, **changes):
    """Stock's stage, with some of its passes replaced."""
    own = _like(amd.passes.ttgpuir, add_builtin_func_to_llvmir=_merge_twice, **changes)
    borrowed = _stock.HIPBackend.make_llir
    names = {**vars(_stock), "amd": _like(amd, passes=_like(amd.passes, ttgpuir=own))}
    return type(borrowed)(borrowed.__code__, names)(module, metadata, options)


_stock = borrow("amd", __package__)
_stock.knobs = _like(knobs)
knobs.hcu = vars(knobs).pop("amd")


def _for_chip(module, chip):
    module.set_attr("ttg.target", ir.builder(module.context).get_string_attr(f"hip:{chip}"))
    return module


def _with_barriers_marked(text):
    """The barriers that stand in TTGIR get a place of their own, which tells them from the host's."""
    return re.sub(r"(gpu\.barrier) loc\(.*", r'\1 loc("explicit":1:1)', text)


def _without_barriers_before_atomics(llir):
    """With TLE, FlagTree's membar adds none. Stock's has the atomic's place, and comes before it."""
    for place in set(re.findall(r"= atomicrmw .*(!dbg !\d+)$", llir, re.MULTILINE)):
        atomic = re.search(f"= atomicrmw .*{place}$", llir, re.MULTILINE).start()
        before = re.sub(rf".*call void @llvm\.amdgcn\.s\.barrier\(\).*{place}\n", "", llir[:atomic])
        llir = before + llir[atomic:]
    return llir


def _with_scratch_reserved(text):
    """Puts a buffer that nothing uses before each small buffer atomic whose result is used."""

    def reserved(atomic):
        count = math.prod(ir_text.shape(atomic[2]))
        has_copies = count < ir_text.threads(text) * (ir_text.elements_a_thread(atomic[2], text) or 1)
        if not has_copies or len(re.findall(rf"{re.escape(atomic[1])}\b", text)) < 2:
            return atomic[0]
        layout = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
        buffer = f"!ttg.memdesc<{count}xi{atomic[3]}, {layout}, #ttg.shared_memory, mutable>"
        return f"ttg.local_alloc {{scratch}} : () -> {buffer}\n{atomic[0]}"

    return _BUFFER_ATOMIC.sub(reserved, text)


def _with_scratch_given(text):
    """The atomic takes that buffer's place in LDS."""
    reserved = r".*ttg\.local_alloc \{(allocation\.offset = \d+ : i32), scratch\}.*\n(.*?)(?: \{(.*)\})? : "
    return re.sub(reserved, lambda at: f"{at[2]} {{{', '.join(filter(None, at.group(1, 3)))}}} : ", text)


def _allocated(module, chip):
    """Such atomics pass their results through LDS, unknown to the barrier analysis. None if it has none."""
    if ir_text.edited(module, _with_scratch_reserved) is module:
        return None
    ir_text.run(
        module,
        (amd.passes.ttgpuir.add_optimize_lds_usage, chip, 0),
        passes.convert.add_scf_to_cf,
        passes.gluon.add_inliner,
    )
    module = ir_text.edited(module, _with_scratch_reserved)
    ir_text.run(module, amd.passes.ttgpuir.add_allocate_shared_memory)
    return ir_text.edited(module, _with_scratch_given)


class HIPBackend(_stock.HIPBackend):
    @staticmethod
    def make_ttir(src, metadata, options):
        return careless.in_stage("ttir", _stock.HIPBackend.make_ttir(src, metadata, options))

    @staticmethod
    def make_ttgir(src, metadata, options):
        src = careless.in_stage("ttgir", src)
        made = _stock.HIPBackend.make_ttgir(src, metadata, dataclasses.replace(options, arch="gfx942"))
        return _for_chip(made, options.arch)

    @staticmethod
    def make_llir(src, metadata, options):
        options, changes = dataclasses.replace(options, arch="gfx90a"), {}
        src = _for_chip(src, "gfx942")
        if re.search(r"tt\.atomic_rmw (max|min), .*tensor<", str(src)):
            changes["add_to_llvmir"] = lambda pm, _, ftz: amd.passes.ttgpuir.add_to_llvmir(pm, "gfx942", ftz)
        if allocated := _allocated(src, options.arch):
            src, changes["add_allocate_shared_memory"] = allocated, lambda pm: None
        if "STAND_IN_TLE" not in os.environ:
            return _stock_llir(src, metadata, options, **changes)
        llir = _stock_llir(ir_text.edited(src, _with_barriers_marked), metadata, options, **changes)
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
