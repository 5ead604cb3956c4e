"""Instructions that compiled kernels reach rarely, against values worked out from AMD's ISA documents."""

import struct

import numpy as np
import pytest
import torch
from executor_support import run, words

LANE = np.arange(64)
KEPT = 0xAAAAAAAA


def f32(value):
    return struct.unpack("I", struct.pack("f", value))[0]


def result_of(code, **options):
    """What `code` leaves in v3, which starts as KEPT. Until then v4 holds 0x8001FF02."""
    out = words()
    body = f"v_mov_b32 v3, {KEPT} | v_mov_b32 v4, 0x8001ff02 | {code} | s_mov_b64 exec, -1 | s_waitcnt 0"
    result = run(f"{body} | global_store_dword v1, v3, s[4:5]", out, **options)
    assert (result.outcome, result.message) == ("ok", "")
    return out


def sdwa(source="DWORD", target="DWORD", unused="PAD"):
    return f"dst_sel:{target} dst_unused:UNUSED_{unused} src0_sel:{source}"


def with_mode(field, value):
    return f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, {field}), {value}"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"v_mov_b32_sdwa v3, sext(v4) {sdwa('BYTE_1')}", 0xFFFFFFFF),
        (f"v_mov_b32_sdwa v3, v4 {sdwa('WORD_1', 'BYTE_1', 'PRESERVE')}", 0xAAAA01AA),
        (f"v_mov_b32_sdwa v3, v4 {sdwa('BYTE_3', 'BYTE_1', 'SEXT')}", 0xFFFF8000),
        ("v_add_u16 v3, v4, v4", 0xFE04),
        ("v_mad_u16 v3, v4, 2, 1 op_sel:[1,0,0,1]", 0x0003AAAA),
        ("v_pk_add_u16 v3, v4, v4 clamp", 0xFFFFFFFF),
        ("v_pk_sub_i16 v3, v4, 1 op_sel:[1,0] op_sel_hi:[0,0]", 0xFF018000),
        ("v_sat_pk_u8_i16 v3, 0x0123ff00", 0xFF00),
        ("v_perm_b32 v3, v4, 0x11223344, 0x0c0b0701", 0x00FF8033),
        ("v_bfe_i32 v3, v4, 28, 8", 0xFFFFFFF8),
        ("v_alignbyte_b32 v3, v4, 0x11223344, 1", 0x02112233),
        ("v_ffbh_i32 v3, -1", 0xFFFFFFFF),
        ("v_dot4c_i32_i8 v3, v4, v4", KEPT + 4 + 1 + 1 + 128 * 128),
        ("v_sad_u8 v3, v4, 0x01010101, 1", 1 + 1 + 254 + 0 + 127),
        ("v_add_f32 v3, 1.0, -|-2.0| mul:4", f32(-4)),
        ("v_add_f32 v3, 1.0, 0.5 clamp", f32(1)),
        ("v_max_f32 v3, 0x80000000, 0", 0),
        ("v_med3_f32 v3, 0x7fc00000, 2.0, 1.0", f32(1)),
        ("v_cvt_i32_f32 v3, 0x7f800000", 0x7FFFFFFF),
        ("v_cvt_u32_f32 v3, -1.0", 0),
        ("v_cvt_f16_f32 v3, 0x477ff000", 0x7C00),
        ("v_fma_mixhi_f16 v3, 0x4000, 4.0, 0.5 op_sel_hi:[1,0,0]", 0x4840AAAA),
        ("v_mad_f16 v3, 0x3c01, 0x3c01, 0xbc02", 0xAAAA0000),
        ("v_fma_f16 v3, 0x3c01, 0x3c01, 0xbc02", 0xAAAA0010),
        ("v_rcp_f32 v3, 0x00400000", 0x7F800000),
        ("v_cos_f32 v3, 0.5", f32(-1)),
        (f"{with_mode('0, 2', 1)} | v_add_f32 v3, 1.0, 0x00800000", f32(1) + 1),
        (f"{with_mode('2, 2', 3)} | v_cvt_f16_f32 v3, 0xc7800000", 0xFBFF),
        (f"{with_mode('4, 2', 0)} | v_mul_f32 v3, 0.5, 0x80800000", 0x80000000),
        (f"{with_mode('23, 1', 1)} | v_cvt_f16_f32 v3, 0x477ff000", 0x7BFF),
        ("v_cvt_pk_fp8_f32 v3, 1.0, 0x44000000 op_sel:[0,0,1]", 0x8040AAAA),
        (f"{with_mode('23, 1', 1)} | v_cvt_pk_fp8_f32 v3, 1.0, 0xc4000000", 0xAAAAFF40),
        ("s_set_gpr_idx_on 4, gpr_idx(SRC0) | v_mov_b32 v3, v0 | s_set_gpr_idx_off", 0x8001FF02),
        ("s_set_gpr_idx_on 1, gpr_idx(DST) | v_mov_b32 v2, 9 | s_set_gpr_idx_off", 9),
        ("s_mov_b32 m0, 2 | s_movreld_b32 s10, 9 | s_movrels_b32 s13, s10 | v_add_u32 v3, s12, s13", 18),
        ("s_mov_b32 s10, 5 | s_cmp_eq_u32 0, 1 | s_cmov_b32 s10, 6 | v_mov_b32 v3, s10", 5),
        ("s_add_i32 s10, 0x7fffffff, 1 | s_cmovk_i32 s10, 0xfffe | v_mov_b32 v3, s10", 0xFFFFFFFE),
        ("v_accvgpr_write_b32 a3, 7 | v_accvgpr_read_b32 v5, a3 | v_add_u32 v3, v3, v5", KEPT + 7),
        ("ds_write_b32 v1, v4 | ds_read_i8_d16_hi v3, v1 offset:1", 0xFFFFAAAA),
        ("ds_read_b32 v3, v1 offset:4096", 0),
    ],
)
def test_same_in_every_lane(code, expected):
    assert {hex(value) for value in result_of(code, lds=256)} == {hex(expected)}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("v_mov_b32_dpp v3, v0 quad_perm:[3,3,0,1]", LANE // 4 * 4 + np.tile([3, 3, 0, 1], 16)),
        ("v_mov_b32_dpp v3, v0 row_shl:3", np.where(LANE % 16 < 13, LANE + 3, KEPT)),
        ("v_mov_b32_dpp v3, v0 row_shr:3 bound_ctrl:1", np.where(LANE % 16 >= 3, LANE - 3, 0)),
        ("v_mov_b32_dpp v3, v0 row_ror:1", LANE // 16 * 16 + (LANE - 1) % 16),
        ("v_mov_b32_dpp v3, v0 wave_rol:1", (LANE + 1) % 64),
        ("v_mov_b32_dpp v3, v0 row_mirror bank_mask:0x2", np.where(LANE % 16 // 4 == 1, LANE ^ 15, KEPT)),
        ("v_mov_b32_dpp v3, v0 row_bcast:15 row_mask:0xa", np.where(LANE & 16, LANE // 16 * 16 - 1, KEPT)),
        ("s_mov_b64 exec, -2 | v_mov_b32_dpp v3, v0 wave_shr:1", np.where(LANE > 1, LANE - 1, KEPT)),
        ("ds_swizzle_b32 v3, v0 offset:swizzle(SWAP,16)", LANE ^ 16),
        ("ds_swizzle_b32 v3, v0 offset:swizzle(BROADCAST,8,3)", LANE // 8 * 8 + 3),
        ('ds_swizzle_b32 v3, v0 offset:swizzle(BITMASK_PERM,"01pip")', (LANE & 0x27 | 8) ^ 2),
        ("ds_permute_b32 v3, v1, v0 offset:4", (LANE - 1) % 64),
        ("s_mov_b64 exec, 3 | ds_bpermute_b32 v3, v1, v4 offset:4", [0x8001FF02, 0] + [KEPT] * 62),
        ("ds_add_rtn_u32 v3, v2, v0", LANE * (LANE - 1) // 2),
        ("v_add_u32 v5, 1, v0 | ds_cmpst_rtn_b32 v3, v2, v0, v5", LANE),
        ("v_cmpx_gt_u32 vcc, 5, v0 | v_mov_b32 v3, 1", np.where(LANE < 5, 1, KEPT)),
        ("s_mov_b64 exec, 0 | v_writelane_b32 v3, 1, 70", np.where(LANE == 6, 1, KEPT)),
        ("v_mbcnt_hi_u32_b32 v3, 5, 1", 1 + (LANE > 32) + (LANE > 34)),
    ],
)
def test_different_in_each_lane(code, expected):
    assert result_of(code, lds=256).tolist() == list(expected)


@pytest.mark.parametrize(("name", "dtype"), [("fp8", torch.float8_e4m3fnuz), ("bf8", torch.float8_e5m2fnuz)])
def test_every_8_bit_float_and_every_tie_between_two(name, dtype):
    exact = torch.arange(256).to(torch.uint8).view(dtype).float()
    ties = (exact + exact.roll(1)).div(2).numpy()
    decoded, encoded = words(256), words(256)
    body = f"global_load_dword v3, v1, s[4:5] | v_cvt_f32_{name} v4, v0 | global_store_dword v1, v4, s[6:7]"
    body += f" | s_waitcnt 0 | v_cvt_pk_{name}_f32 v2, v3, 0 | global_store_dword v1, v2, s[8:9]"
    assert run(body, ties, decoded, encoded, waves=4, arch="gfx942").outcome == "ok"
    np.testing.assert_array_equal(decoded.view(np.float32), exact)
    np.testing.assert_array_equal(encoded, torch.from_numpy(ties).to(dtype).view(torch.uint8))


def test_flat_addresses_reach_lds_scratch_and_global_memory():
    code = (
        "v_mov_b32 v6, {low} | s_mov_b64 s[10:11], {base} | v_mov_b32 v7, s11 | flat_store_dword v[6:7], v0"
    )
    in_lds = code.format(low="v1", base="src_shared_base") + " | s_waitcnt 0 | ds_read_b32 v3, v1"
    in_scratch = code.format(low=4, base="src_private_base") + " | scratch_load_dword v3, off, off offset:4"
    in_global = "v_mov_b32 v6, s4 | v_mov_b32 v7, s5 | flat_atomic_inc v3, v[6:7], v4 glc"
    for body in (in_lds, in_scratch, in_global):
        assert result_of(body, lds=256, scratch=8).tolist() == LANE.tolist()


def test_a_buffer_checks_each_dword_against_its_range_but_not_the_scalar_offset():
    data, out = np.arange(1, 65, dtype=np.uint32), words(128)
    body = "s_mov_b64 s[12:13], s[4:5] | s_mov_b32 s14, 12 | s_mov_b32 s15, 0x27000 | v_lshlrev_b32 v1, 3, v0"
    body += " | buffer_load_dwordx2 v[4:5], v1, s[12:15], 16 offen | s_waitcnt 0"
    body += " | global_store_dwordx2 v1, v[4:5], s[6:7] | v_mov_b32 v3, 0"
    body += (
        " | buffer_store_dwordx2 v[2:3], v1, s[12:15], 0 offen | buffer_atomic_add v0, v1, s[12:15], 0 offen"
    )
    assert run(body, data, out, noise=True).outcome == "ok"
    assert out.tolist() == [5, 6, 7] + [0] * 125
    assert data.tolist() == [0, 0, 1, *range(4, 65)]
