"""MetaX's shape on AMD's lowering: a text stage, an external `mlir-opt` 19, and no merging before it.

`mxcc` is played by LLVM 19 at -O3. The IR that it ends with is kept in the metadata, as `final_ir`, and
the "binary" is gfx90a assembly. Nobody knows whether `mxcc` takes inline assembly: with STAND_IN_NO_ASSEMBLY
it does not. As on a real card, nothing tells the compiler how much LDS there is.
"""

import os
import re

from triton._C.libtriton import amd, passes

from .. import borrow, compiler, ir_text, older_llvm, tool
from . import faults

_stock = borrow("amd", __package__)
_CHIP = "gfx90a"
#: AMD's lowering takes this from a library.
_NUM_GROUPS = """define internal i64 @__ockl_get_num_groups(i32 %axis) alwaysinline {
  %counts = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i32, ptr addrspace(4) %counts, i32 %axis
  %count = load i32, ptr addrspace(4) %place
  %wide = zext i32 %count to i64
  ret i64 %wide
}"""
ir_text.disguise(faults.OPS)


class MACABackend(compiler.BaseBackend):
    binary_ext = "mcfatbin"

    @staticmethod
    def supports_target(target):
        return target.backend == "maca"

    def parse_options(self, opts):
        # As MetaX's own, they name an NVIDIA architecture.
        known = {name: value for name, value in opts.items() if name in ("num_warps", "num_stages")}
        options = _stock.HIPOptions(arch=_CHIP, **{"num_stages": 3, **known})
        object.__setattr__(options, "arch", f"sm{self.target.arch}")
        return options

    def pack_metadata(self, metadata):
        return (metadata.num_warps, metadata.shared)

    def get_codegen_implementation(self, options):
        return {"min_dot_size": _stock.get_min_dot_size(self.target)}

    def get_target_name(self, options):
        return f"hip:{_CHIP}"

    def get_module_map(self):
        return {}

    def load_dialects(self, ctx):
        amd.load_dialects(ctx)

    @staticmethod
    def make_ttir(mod, metadata, opt):
        return ir_text.edited(_stock.HIPBackend.make_ttir(mod, metadata, opt), faults.with_reciprocals)

    @staticmethod
    def make_ttgir(mod, metadata, opt, capability):
        # Its pipeliner reads only the kernel's count of stages.
        mod = ir_text.edited(mod, lambda text: text.replace("tt.num_stages", "unread_stages"))
        ir_text.run(
            mod,
            (passes.ttir.add_convert_to_ttgpuir, f"hip:{_CHIP}", opt.num_warps, 64, opt.num_ctas),
            passes.ttgpuir.add_coalesce,
            passes.ttgpuir.add_remove_layout_conversions,
            (amd.passes.ttgpuir.add_accelerate_matmul, _CHIP, 0, 1),
            passes.ttgpuir.add_remove_layout_conversions,
            (amd.passes.ttgpuir.add_schedule_loops, opt.num_stages),
            (amd.passes.ttgpuir.add_pipeline, False, False),
            passes.common.add_canonicalizer,
            passes.ttgpuir.add_remove_layout_conversions,
            passes.ttgpuir.add_reduce_data_duplication,
            passes.common.add_cse,
            passes.common.add_symbol_dce,
            passes.common.add_canonicalizer,
        )
        return ir_text.edited(mod, faults.with_pipelines_marked)

    @staticmethod
    def make_mlir(src, metadata, options, capability):
        metadata["lowered_ttgir"] = src.str_nodebug()
        source = faults.before_lowering(str(src))
        mod = ir_text.run(
            ir_text.parsed(source, src.context),
            passes.ttgpuir.add_combine_tensor_select_and_if,
            passes.convert.add_scf_to_cf,
            passes.convert.add_index_to_llvmir,
            amd.passes.ttgpuir.add_allocate_shared_memory,
        )
        mod = ir_text.run(
            ir_text.edited(mod, faults.with_results_unshared),
            (amd.passes.ttgpuir.add_to_llvmir, _CHIP, True),
            passes.convert.add_arith_to_llvmir,
            passes.common.add_canonicalizer,
            passes.common.add_cse,
            passes.common.add_symbol_dce,
        )
        metadata["name"] = src.get_entry_func_name()
        metadata["shared"] = mod.get_int_attr("ttg.shared")
        lowered = (ir_text.edited(mod, faults.after_lowering) if "intrinsic" in source else mod).str_nodebug()
        return faults.with_halves_added(lowered)

    @staticmethod
    def make_llir(src, metadata, options, capability):
        flags = ("--convert-scf-to-cf", "--convert-cf-to-llvm", "--convert-linalg-to-parallel-loops")
        merged = older_llvm.pipe(older_llvm.for_mlir_19(src), tool("mlir19", "mlir-opt"), *flags)
        return older_llvm.pipe(merged, tool("mlir19", "mlir-translate"), "-mlir-to-llvmir")

    @staticmethod
    def make_mcfatbin(src, metadata, opt, capability):
        if "STAND_IN_NO_ASSEMBLY" in os.environ and re.search(r"\bcall .*\basm ", src):
            raise RuntimeError("mxcc does not take inline assembly")
        size = f'"amdgpu-flat-work-group-size"="1,{64 * opt.num_warps}" "uniform-work-group-size"="true"'
        src = re.sub(
            rf"define \w* ?(void @{metadata['name']}\(.*\))", rf"define amdgpu_kernel \1 {size}", src
        )
        src = re.sub(r"declare i64 @__ockl_get_num_groups.*", _NUM_GROUPS, src)
        flags = ("-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={_CHIP}")
        metadata["final_ir"] = older_llvm.pipe(src, tool("mlir19", "opt"), *flags, "-S")
        # LLVM 19 believes that attribute, yet needs the id for LDS in a called function.
        final_ir = metadata["final_ir"].replace(' "amdgpu-no-lds-kernel-id"', "")
        return older_llvm.pipe(final_ir, tool("mlir19", "llc"), *flags).encode()

    def add_stages(self, stages, options, language):
        capability = self.target.arch
        if language == compiler.Language.GLUON:
            stages["ttgir"] = lambda src, metadata: _stock.HIPBackend.gluon_to_ttgir(src, metadata, options)
        else:
            stages["ttir"] = lambda src, metadata: self.make_ttir(src, metadata, options)
            stages["ttgir"] = lambda src, metadata: self.make_ttgir(src, metadata, options, capability)
        stages["mlir"] = lambda src, metadata: self.make_mlir(src, metadata, options, capability)
        stages["llir"] = lambda src, metadata: self.make_llir(src, metadata, options, capability)
        stages["mcfatbin"] = lambda src, metadata: self.make_mcfatbin(src, metadata, options, capability)

    def hash(self):
        return f"mxcc-{self.target.arch}"
