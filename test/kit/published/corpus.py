"""The published kernels that we test and measure, each with a signature that a real launch could have."""

import atexit
import dataclasses
import functools
import tempfile
from pathlib import Path

import support
from triton_hcu_fix._hosts import offline

from .loader import flaggems, source

#: A value of each type that a launch does not specialise.
_SCALARS = {"i32": 3, "fp32": 0.5}


@dataclasses.dataclass(frozen=True)
class Kernel:
    #: `file:name` in FlagGems, or a function that returns the kernel.
    where: object
    #: For each type, its parameters. The rest are 32-bit integers, taken for multiples of 16.
    types: dict
    #: Constexprs, and arguments that a launch specialises: None and 1.
    constants: dict
    num_warps: int = 4

    @property
    def function(self):
        return self.where() if callable(self.where) else flaggems(self.where)

    def arguments(self):
        names = self.function.arg_names
        types = {name: kind for kind, listed in self.types.items() for name in listed.split()}
        assert {*types, *self.constants} <= set(names), {*types, *self.constants} - set(names)
        typed = {name: _SCALARS.get(kind) or offline.Pointer(kind[1:]) for name, kind in types.items()}
        return dict.fromkeys(names, 16) | typed | self.constants

    def compile(self, arch="gfx90a", **options):
        options = {"num_warps": self.num_warps, **options}
        return offline.compile(self.function, self.arguments(), support.gpu_target(arch), **options)


def _kernel(where, types, ones="", num_warps=4, **constants):
    return Kernel(where, types, dict.fromkeys(ones.split(), 1) | constants, num_warps)


def _inductor(name):
    def load():
        from . import inductor_kernels

        return getattr(inductor_kernels, name)

    return load


@functools.cache
def _scatter():
    """FlagGems writes this kernel's source at run time. With IS_MUL it retries a tensor CAS."""
    code = flaggems("utils/code_utils.py:IndentedBuffer")()
    flaggems("ops/scatter.py:generate_scatter_kernel")(1, "scatter", code)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name) / "scatter.py"
    path.write_text(code.getvalue())
    return source(path).scatter


_TILES = {"BLOCK_M": 64, "BLOCK_N": 64, "BLOCK_K": 32, "GROUP_M": 8}
_ROW_MAJOR = "stride_ak stride_bn stride_cn"

# fmt: off
#: Kernels that do not synchronise, and so must compile to stock's bytes.
ORDINARY = {
    "mm": _kernel("ops/mm.py:mm_kernel_general", {"*fp16": "A B C"}, _ROW_MAJOR, **_TILES),
    "bmm": _kernel(
        "ops/bmm.py:bmm_kernel", {"*fp16": "A B O"}, "stride_ak stride_bn stride_on",
        TILE_M=64, TILE_N=64, TILE_K=32, GROUP_M=2, DIVISIBLE_M=True, DIVISIBLE_N=True, DIVISIBLE_K=False),
    "mv": _kernel("ops/mv.py:mv_kernel", {"*fp32": "A B C"}, "stride_am stride_bm stride_cn",
        BLOCK_N=8, BLOCK_M=128),
    "attention": _kernel(
        "ops/attention.py:_attn_fwd", {"*fp16": "Q K V Out", "*fp32": "M", "fp32": "sm_scale"},
        "stride_q_headsize stride_k_headsize stride_v_headsize stride_o_headsize", attn_mask=None,
        GROUP_HEAD=1, HEAD_DIM=64, BLOCK_M=64, BLOCK_N=32, STAGE=1, HAS_ATTN_MASK=False, PRE_LOAD_V=False),
    "softmax": _kernel("ops/softmax.py:softmax_kernel_inner", {"*fp32": "output_ptr input_ptr"},
        TILE_N=1024, ONE_TILE_PER_CTA=True),
    "softmax_loop": _kernel("ops/softmax.py:softmax_kernel_inner", {"*fp16": "output_ptr input_ptr"},
        TILE_N=1024, ONE_TILE_PER_CTA=False),
    "layer_norm": _kernel(
        "ops/layernorm.py:layer_norm_persistent_kernel",
        {"*fp32": "in_ptr out_ptr weight_ptr bias_ptr out_mean_ptr out_rstd_ptr", "fp32": "eps"},
        TILE_N=1024),
    "layer_norm_loop": _kernel(
        "ops/layernorm.py:layer_norm_loop_kernel",
        {"*fp16": "in_ptr out_ptr weight_ptr bias_ptr out_mean_ptr out_rstd_ptr", "fp32": "eps"},
        TILE_N=1024),
    "rms_norm": _kernel(
        "ops/rms_norm.py:rms_norm_kernel",
        {"*bf16": "out_ptr in_ptr w_ptr", "*fp32": "INV_RMS", "fp32": "eps"},
        "y_stride_c x_stride_c", BLOCK_SIZE=1024),
    "cumsum": _kernel("ops/cumsum.py:reduce_then_scan_block_scan_kernel_row",
        {"*fp32": "in_ptr previous_sum_ptr out_ptr"}, TILE_SIZE=1024),
    "var_mean": _kernel("ops/var_mean.py:var_mean_welford_kernel", {"*fp32": "X Var Mean"}, "correction",
        BLOCK_M=4, BLOCK_N=256),
    "argmax": _kernel("ops/argmax.py:argmax_kernel_1", {"*fp32": "inp mid_value", "*i64": "mid_index"},
        BLOCK_SIZE=1024),
    "cross_entropy": _kernel(
        "fused/cross_entropy_loss.py:celoss_indices_kernel",
        {"*fp32": "inp_ptr w_ptr out_ptr w_tgt_ptr", "*i64": "tgt_ptr"}, BLOCK_C=256, BLOCK_D=4),
    "embedding": _kernel("ops/embedding.py:embedding_kernel",
        {"*fp16": "out_ptr weight_ptr", "*i64": "in_ptr"}, N=768, BLOCK_SIZE=1024),
    "triu": _kernel("ops/triu.py:triu_kernel", {"*fp32": "X Y"}, M_BLOCK_SIZE=4, N_BLOCK_SIZE=256),
    # These have a `while`.
    "upsample_1d": _kernel(
        "ops/upsample_nearest1d.py:upsample_nearest1d_kernel",
        {"*fp32": "ptr_o ptr_i", "fp32": "reciprocal_scale_l"},
        BLOCK_SIZE=512, SAME_L=False, USE_INT32_IDX=True),
    "upsample_2d": _kernel(
        "ops/upsample_nearest2d.py:upsample_nearest2d_kernel",
        {"*fp16": "ptr_o ptr_i", "fp32": "reciprocal_scale_h reciprocal_scale_w"},
        BLOCK_SIZE=512, SAME_H=False, SAME_W=False, USE_INT32_IDX=True),
    # These have atomics whose results are unused.
    "count_nonzero": _kernel("ops/count_nonzero.py:count_nonzero_kernel_1",
        {"*fp32": "x_ptr", "*i32": "out_ptr"}, BLOCK_SIZE=1024),
    "dot": _kernel("ops/vdot.py:dot_kernel_fp32", {"*fp32": "inp_ptr other_ptr out_ptr"},
        "inp_stride other_stride", BLOCK_SIZE=1024),
    "bincount": _kernel("fused/bincount.py:bincount_kernel", {"*i64": "input_ptr output_ptr"},
        BLOCK_SIZE=1024),
    "embedding_backward": _kernel(
        "ops/embedding.py:embedding_backward_kernel", {"*fp32": "grad_in grad_out", "*i64": "indices"},
        HAS_PADDING_IDX=True, N=768, BLOCK_SIZE=1024),
    "radix_histogram": _kernel(
        "ops/sort.py:compute_global_hist_kernel", {"*i32": "arr_ptr out_ptr"},
        tiles_n_per_cta=8, TILE_N=256, TILE_R=4, num_bits_per_pass=4, descending=False),
}
# fmt: on


def _sweep(folder, **constants):
    types = {
        "*i32": "arr_ptr out_ptr",
        "*i64": "associate_arr_ptr associate_out_ptr",
        "*u32": "excumsum_bins_ptr status_ptr",
        "i32": "n_passes pass_id bit_offset m OUT_N",
    }
    where = f"{folder}/sort.py:sweep"
    return _kernel(where, types, TILE_N=2048, TILE_R=8, k_bits=4, descending=False, **constants)


def _radix_scatter(folder):
    types = {
        "*i32": "key_out key_in d_lookback",
        "*i64": "value_out value_in digit_hist",
        "i32": "bit_offset passes p num_portions portion_id bit_mask bins_segment max_tiles_per_portion",
    }
    return _kernel(f"{folder}/randperm.py:radix_sortbykey_scatter_kernel", types, bins=16, BLOCK_SIZE=1024)


def _stream_k(name, types, **constants):
    types = {"*i32": "locks", **types}
    return _kernel(f"ops/mm_streamk.py:{name}", types, _ROW_MAJOR, **_TILES, **constants)


_VENDOR = "runtime/backend/_{}/ops".format
_PART_SUMS = {"*i1": "mask_ptr", "*i32": "part_sums_ptr counter_ptr", "i32": "num_blocks num_blocks_per_row"}
_NLL_LOSS = {"*fp32": "inp_ptr wgt_ptr out_ptr", "*i64": "tgt_ptr", "i32": "ignore_index"}

# fmt: off
#: Every kernel of the two packages that synchronises and that stock Triton can parse. Of FlagGems' copies
#: for single vendors, those that wait in another way than the original.
SYNCHRONISING = {
    "sweep": _sweep("ops"),
    "sweep_mthreads": _sweep(_VENDOR("mthreads")),
    "sweep_cambricon": _sweep(_VENDOR("cambricon"), M_PER_SPLIT=1),
    "radix_scatter": _radix_scatter("ops"),
    "radix_scatter_hygon": _radix_scatter(_VENDOR("hygon")),
    "stream_k": _stream_k("first_wave", {"*fp16": "A B C"}, EVEN_K=True),
    "stream_k_bf16": _stream_k("first_wave_for_bf16", {"*bf16": "A B C", "*fp32": "P"}, EVEN_K=True),
    "stream_k_mac_loop": _stream_k("mac_loop", {"*fp16": "A B C", "*fp32": "P"}),
    "masked_select": _kernel("ops/masked_select.py:mask_part_sum_kernel", {"*fp32": "inp_ptr", **_PART_SUMS},
        NP_BLOCK=128, BLOCK_SIZE=1024),
    "masked_scatter": _kernel("ops/masked_scatter.py:mask_part_sum_kernel", _PART_SUMS, num_warps=16,
        NP_BLOCK=128, BLOCK_SIZE=4096),
    "nll_loss": _kernel("ops/nllloss.py:nll_loss_forward_kernel", _NLL_LOSS, reduction=1, BLOCK_N=128),
    "nll_loss_2d": _kernel("ops/nllloss.py:nll_loss2d_forward_kernel", _NLL_LOSS, reduction=1, BLOCK_ND=128),
    "nll_loss_nd": _kernel(
        "ops/nll_loss_nd.py:nll_loss_nd_forward_kernel",
        {"*fp32": "input_ptr weight_ptr out_ptr scratch_ptr", "*i64": "target_ptr", "i32": "ignore_index"},
        "stride_in_s stride_tgt_s", HAS_WEIGHT=True, REDUCTION=1, BLOCK_S=1024),
    "moe_align": _kernel(
        "fused/moe_align_block_size.py:moe_align_block_size_stage4",
        {"*i32": "topk_ids_ptr sorted_token_ids_ptr expert_ids_ptr tokens_cnts_ptr cumsum_ptr"},
        num_experts=64, block_size=16, tokens_per_thread=64),
    "scatter_multiply": _kernel(
        _scatter, {"*i32": "src_strided inp out", "*i64": "index"},
        IS_ADD=False, IS_MUL=True, BLOCK=128, LOOP=4, INT32_OFFSET=True),
    "grid_barrier": _kernel(_inductor("cooperative_sum"),
        {"*fp32": "values partials out", "*u32": "semaphore"}, SPLIT=64, BLOCK=1024),
    "lookback": _kernel(_inductor("split_cumsum"), {"*fp32": "values out", "*u64": "scratch"}, BLOCK=1024),
    "lookback_64": _kernel(_inductor("split_cumsum"), {"*i64": "values out", "*u64": "scratch"}, BLOCK=1024),
}
# fmt: on
