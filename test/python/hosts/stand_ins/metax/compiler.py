"""MetaX's shape on AMD's lowering: a text stage, an external `mlir-opt` 19, and no merging before it.

`mxcc` is played by LLVM 19 at -O3. The IR that it ends with is kept in the metadata, as `final_ir`, and
the "binary" is gfx90a assembly.
"""

import re
import tempfile

from triton._C.libtriton import amd, ir, passes

from .. import borrow, compiler, older_llvm, tool

_stock = borrow("amd", __package__)
_CHIP = "gfx90a"


def _with_volatile_honoured(module):
    """MetaX keeps volatile. AMD's lowering does so only for the `.cv` modifier."""
    text = re.sub(
        r"(tt\.load [^{:]*?)(cacheModifier = \w+ )?(\{[^}]*isVolatile)",
        r"\1cacheModifier = cv \3",
        str(module),
    )
    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
        file.write(text)
        file.flush()
        honoured = ir.parse_mlir_module(file.name, module.context)
    honoured.context = module.context
    return honoured


class MACABackend(compiler.BaseBackend):
    binary_ext = "mcfatbin"

    @staticmethod
    def supports_target(target):
        return target.backend == "maca"

    def parse_options(self, opts):
        # As MetaX's own, they name an NVIDIA architecture.
        known = {name: value for name, value in opts.items() if name in ("num_warps", "num_stages")}
        options = _stock.HIPOptions(arch=_CHIP, **known)
        object.__setattr__(options, "arch", f"sm{self.target.arch}")
        return options

    def pack_metadata(self, metadata):
        return (metadata.num_warps, metadata.shared)

    def get_codegen_implementation(self, options):
        return {"min_dot_size": _stock.get_min_dot_size(self.target)}

    def get_module_map(self):
        return {}

    def load_dialects(self, ctx):
        amd.load_dialects(ctx)

    @staticmethod
    def make_ttgir(mod, metadata, opt, capability):
        pm = ir.pass_manager(mod.context)
        passes.ttir.add_convert_to_ttgpuir(pm, f"hip:{_CHIP}", opt.num_warps, 64, opt.num_ctas)
        passes.ttgpuir.add_coalesce(pm)
        passes.ttgpuir.add_remove_layout_conversions(pm)
        passes.common.add_cse(pm)
        passes.common.add_symbol_dce(pm)
        passes.common.add_canonicalizer(pm)
        pm.run(mod, "make_ttgir")
        return mod

    @staticmethod
    def make_mlir(src, metadata, options, capability):
        mod = _with_volatile_honoured(src)
        pm = ir.pass_manager(mod.context)
        passes.ttgpuir.add_combine_tensor_select_and_if(pm)
        passes.convert.add_scf_to_cf(pm)
        passes.convert.add_index_to_llvmir(pm)
        amd.passes.ttgpuir.add_allocate_shared_memory(pm)
        amd.passes.ttgpuir.add_to_llvmir(pm, _CHIP, True)
        passes.convert.add_arith_to_llvmir(pm)
        passes.common.add_canonicalizer(pm)
        passes.common.add_cse(pm)
        passes.common.add_symbol_dce(pm)
        pm.run(mod, "make_mlir")
        metadata["name"] = src.get_entry_func_name()
        metadata["shared"] = mod.get_int_attr("ttg.shared")
        return mod.str_nodebug()

    @staticmethod
    def make_llir(src, metadata, options, capability):
        flags = ("--convert-scf-to-cf", "--convert-cf-to-llvm", "--convert-linalg-to-parallel-loops")
        merged = older_llvm.pipe(older_llvm.for_mlir_19(src), tool("mlir19", "mlir-opt"), *flags)
        return older_llvm.pipe(merged, tool("mlir19", "mlir-translate"), "-mlir-to-llvmir")

    @staticmethod
    def make_mcfatbin(src, metadata, opt, capability):
        src = re.sub(
            rf"define \w* ?void @{metadata['name']}\(", f"define amdgpu_kernel void @{metadata['name']}(", src
        )
        flags = ("-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={_CHIP}")
        metadata["final_ir"] = older_llvm.pipe(src, tool("mlir19", "opt"), *flags, "-S")
        return older_llvm.pipe(metadata["final_ir"], tool("mlir19", "llc"), *flags).encode()

    def add_stages(self, stages, options, language):
        capability = self.target.arch
        stages["ttir"] = lambda src, metadata: _stock.HIPBackend.make_ttir(src, metadata, options)
        stages["ttgir"] = lambda src, metadata: self.make_ttgir(src, metadata, options, capability)
        stages["mlir"] = lambda src, metadata: self.make_mlir(src, metadata, options, capability)
        stages["llir"] = lambda src, metadata: self.make_llir(src, metadata, options, capability)
        stages["mcfatbin"] = lambda src, metadata: self.make_mcfatbin(src, metadata, options, capability)

    def hash(self):
        return f"mxcc-{self.target.arch}"
