// Vector integer and bit operations, and those that move values between lanes.

#include "isa/VectorUnit.h"
#include "machine/Wave.h"

namespace executor {
namespace {

u32 u24(u32 x) { return x & 0xffffff; }
i64 i24(u32 x) { return i32(x << 8) >> 8; }

Flagged<u32> addWithCarry(u32 a, u32 b, u32 carry) {
  u32 sum = a + b;
  return {sum + carry, bool((sum < a) | (sum + carry < sum))};
}
Flagged<u32> subtractWithBorrow(u32 a, u32 b, u32 borrow) {
  return {a - b - borrow, bool((a < b) | (a - b < borrow))};
}

template <class T> T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}
u32 distance(u32 a, u32 b) { return a > b ? a - b : b - a; }

u32 permuteBytes(u32 high, u32 low, u32 selectors) {

  u32 result = 0;
  for (unsigned i = 0; i < 32; i += 8) {
    u32 selector = selectors >> i & 0xff;
    u32 chosen = (selector & 4 ? high : low) >> 8 * (selector & 3);
    u32 sign = i32((selector & 2 ? high : low) << 16 * (~selector & 1)) >> 31;
    u32 byte = selector < 8 ? chosen : selector < 12 ? sign : -u32(selector != 12);
    result |= (byte & 0xff) << i;
  }
  return result;
}

/// Sums `combine` over the `Bits`-wide fields of `a` and `b`.
template <unsigned Bits, bool IsSigned, class F> i64 sumFields(u32 a, u32 b, F combine) {
  auto field = [](u32 x) { return IsSigned ? signExtend(x, Bits) : i64(x & lowBits(Bits)); };
  i64 sum = 0;
  for (unsigned i = 0; i < 32; i += Bits)
    sum += combine(field(a >> i), field(b >> i));
  return sum;
}
template <unsigned Bits, bool IsSigned> i64 dot(u32 a, u32 b) {
  return sumFields<Bits, IsSigned>(a, b, std::multiplies<i64>());
}

unsigned laneOf(Wave &wave, const Operand &operand) { return wave.scalar(operand) % kLanes; }

void readFirstLane(Wave &wave, const Instruction &i) {
  wave.setScalar(i[0], wave.vgpr(i[1].index)[wave.exec() ? firstLane(wave.exec()) : 0]);
}
void readOneLane(Wave &wave, const Instruction &i) {
  wave.setScalar(i[0], wave.vgpr(i[1].index)[laneOf(wave, i[2])]);
}
void writeOneLane(Wave &wave, const Instruction &i) {
  wave.vgpr(i[0].index)[laneOf(wave, i[2])] = wave.scalar(i[1]);
}
void swapRegisters(Wave &wave, const Instruction &i) {
  for (unsigned lane : LanesOf(wave.exec()))
    std::swap(wave.vgpr(i[0].index)[lane], wave.vgpr(i[1].index)[lane]);
}

u32 laneValue(Wave &wave, const Operand &operand, unsigned lane, unsigned dword = 0) {
  return operand.kind == Operand::Vgpr ? wave.vgpr(operand.index + dword)[lane]
                                       : u32(wave.scalar(operand) >> 32 * dword);
}

template <unsigned Shift> void countLowerLanes(Wave &wave, const Instruction &i) {
  for (unsigned lane : LanesOf(wave.exec()))
    wave.vgpr(i[0].index)[lane] =
        countBits(u64(laneValue(wave, i[1], lane)) << Shift & lowBits(lane)) +
        laneValue(wave, i[2], lane);
}

void movePair(Wave &wave, const Instruction &i) {
  for (unsigned lane : LanesOf(wave.exec())) {
    u32 low = laneValue(wave, i[1], lane, i.get(Modifier::OpSel) & 1);
    u32 high = laneValue(wave, i[2], lane, i.get(Modifier::OpSel) >> 1 & 1);
    wave.vgpr(i[0].index)[lane] = low, wave.vgpr(i[0].index + 1)[lane] = high;
  }
}

// clang-format off
void addLaneOps(Table &table) {
  Slot toScalar = sgprs(1).output(), toVector = vgprs(1).output();
  Slot scalar = scalarSource(Type::B32), any = anySource(Type::B32), pair = {any.kinds, Type::B32, 2};
  table.add("v_nop", [](Wave &, const Instruction &) {}, {});
  table.add("v_readfirstlane_b32", readFirstLane, {toScalar, vgprs(1)});
  table.add("v_readlane_b32", readOneLane, {toScalar, vgprs(1), scalar});
  table.add("v_writelane_b32", writeOneLane, {toVector, scalar, scalar});
  table.add("v_swap_b32", swapRegisters, {toVector, toVector});
  table.add("v_mbcnt_lo_u32_b32", countLowerLanes<0>, {toVector, any, any});
  table.add("v_mbcnt_hi_u32_b32", countLowerLanes<32>, {toVector, any, any});
  table.add("v_pk_mov_b32", movePair, {vgprs(2).output(), pair, pair}, 0, modifierSet({Modifier::OpSel, Modifier::OpSelHi}));
}

void addBitOps(VectorOps &op) {
  op("v_mov_b32", [](u32 a) { return a; });
  op("v_mov_b64", [](u64 a) { return a; });
  for (const char *name : {"v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"})
    op.table.copy(name, "v_mov_b32");
  op("v_cndmask_b32", [](u32 a, u32 b, Bit takeB) { return takeB ? b : a; });
  op("v_not_b32", [](u32 a) { return ~a; });
  op("v_and_b32", [](u32 a, u32 b) { return a & b; });
  op("v_or_b32", [](u32 a, u32 b) { return a | b; });
  op("v_xor_b32", [](u32 a, u32 b) { return a ^ b; });
  op("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  op("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  op("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  op("v_lshl_or_b32", [](u32 a, u32 n, u32 c) { return a << n % 32 | c; });
  op("v_lshlrev_b16", [](u16 n, u16 a) -> u16 { return a << n % 16; });
  op("v_lshrrev_b16", [](u16 n, u16 a) -> u16 { return a >> n % 16; });
  op("v_ashrrev_i16", [](u16 n, i16 a) -> i16 { return a >> n % 16; });
  op("v_lshlrev_b32", [](u32 n, u32 a) { return a << n % 32; });
  op("v_lshrrev_b32", [](u32 n, u32 a) { return a >> n % 32; });
  op("v_ashrrev_i32", [](u32 n, i32 a) { return a >> n % 32; });
  op("v_lshlrev_b64", [](u32 n, u64 a) { return a << n % 64; });
  op("v_lshrrev_b64", [](u32 n, u64 a) { return a >> n % 64; });
  op("v_ashrrev_i64", [](u32 n, i64 a) { return a >> n % 64; });
  op("v_bfe_u32", [](u32 a, u32 at, u32 n) -> u32 { return a >> at % 32 & lowBits(n % 32); });
  op("v_bfe_i32", [](i32 a, u32 at, u32 n) -> i32 { return signExtend(a >> at % 32, n % 32); });
  op("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  op("v_bfm_b32", [](u32 n, u32 at) -> u32 { return lowBits(n % 32) << at % 32; });
  op("v_alignbit_b32", [](u32 a, u32 b, u32 n) -> u32 { return join(b, a) >> n % 32; });
  op("v_alignbyte_b32", [](u32 a, u32 b, u32 n) -> u32 { return join(b, a) >> 8 * (n % 4); });
  op("v_perm_b32", [](u32 a, u32 b, u32 c) { return permuteBytes(a, b, c); });
  op("v_bfrev_b32", [](u32 a) { return reverseBits(a); });
  op("v_bcnt_u32_b32", [](u32 a, u32 b) { return countBits(a) + b; });
  op("v_ffbl_b32", [](u32 a) { return lowestSetBit(a); });
  op("v_ffbh_u32", [](u32 a) { return leadingZeros(a); });
  op("v_ffbh_i32", [](i32 a) { return leadingZeros(u32(a ^ a >> 31)); });
}

void addArithmetic32(VectorOps &op) {
  op("v_add_u32", [](u32 a, u32 b) { return a + b; });
  op("v_sub_u32", [](u32 a, u32 b) { return a - b; });
  op("v_subrev_u32", [](u32 a, u32 b) { return b - a; });
  op.table.copy("v_add_i32", "v_add_u32");
  op.table.copy("v_sub_i32", "v_sub_u32");
  op("v_add_u32 clamp", [](u32 a, u32 b) { return saturate<u32>(i64(a) + b); });
  op("v_sub_u32 clamp", [](u32 a, u32 b) { return saturate<u32>(i64(a) - b); });
  op("v_subrev_u32 clamp", [](u32 a, u32 b) { return saturate<u32>(i64(b) - a); });
  op("v_add_i32 clamp", [](i32 a, i32 b) { return saturate<i32>(i64(a) + b); });
  op("v_sub_i32 clamp", [](i32 a, i32 b) { return saturate<i32>(i64(a) - b); });
  op("v_add_co_u32", [](u32 a, u32 b) { return addWithCarry(a, b, 0); });
  op("v_sub_co_u32", [](u32 a, u32 b) { return subtractWithBorrow(a, b, 0); });
  op("v_subrev_co_u32", [](u32 a, u32 b) { return subtractWithBorrow(b, a, 0); });
  op("v_addc_co_u32", [](u32 a, u32 b, Bit c) { return addWithCarry(a, b, c); });
  op("v_subb_co_u32", [](u32 a, u32 b, Bit c) { return subtractWithBorrow(a, b, c); });
  op("v_subbrev_co_u32", [](u32 a, u32 b, Bit c) { return subtractWithBorrow(b, a, c); });
  op("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  op("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  op("v_lshl_add_u32", [](u32 a, u32 n, u32 c) { return (a << n % 32) + c; });
  op("v_lshl_add_u64", [](u64 a, u32 n, u64 c) { return (a << n % 8) + c; });
  op("v_add_lshl_u32", [](u32 a, u32 b, u32 n) { return (a + b) << n % 32; });
  op("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  op("v_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64(a) * b >> 32; });
  op("v_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64(a) * b >> 32; });
  op("v_mul_u32_u24", [](u32 a, u32 b) { return u24(a) * u24(b); });
  op("v_mul_i32_i24", [](u32 a, u32 b) -> u32 { return i24(a) * i24(b); });
  op("v_mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return u64(u24(a)) * u24(b) >> 32; });
  op("v_mul_hi_i32_i24", [](u32 a, u32 b) -> u32 { return i24(a) * i24(b) >> 32; });
  op("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return u24(a) * u24(b) + c; });
  op("v_mad_i32_i24", [](u32 a, u32 b, u32 c) -> u32 { return i24(a) * i24(b) + c; });
  op("v_mad_u64_u32", [](u32 a, u32 b, u64 c) { u64 r = u64(a) * b + c; return Flagged<u64>{r, r < c}; });
  op("v_mad_i64_i32", [](i32 a, i32 b, i64 c) { __int128 r = __int128(i64(a) * b) + c; return Flagged<u64>{u64(r), r < 0}; });
  op("v_min_u32", [](u32 a, u32 b) { return std::min(a, b); });
  op("v_min_i32", [](i32 a, i32 b) { return std::min(a, b); });
  op("v_max_u32", [](u32 a, u32 b) { return std::max(a, b); });
  op("v_max_i32", [](i32 a, i32 b) { return std::max(a, b); });
  op("v_min3_u32", [](u32 a, u32 b, u32 c) { return std::min(std::min(a, b), c); });
  op("v_min3_i32", [](i32 a, i32 b, i32 c) { return std::min(std::min(a, b), c); });
  op("v_max3_u32", [](u32 a, u32 b, u32 c) { return std::max(std::max(a, b), c); });
  op("v_max3_i32", [](i32 a, i32 b, i32 c) { return std::max(std::max(a, b), c); });
  op("v_med3_u32", [](u32 a, u32 b, u32 c) { return median(a, b, c); });
  op("v_med3_i32", [](i32 a, i32 b, i32 c) { return median(a, b, c); });
  op("v_sad_u32", [](u32 a, u32 b, u32 c) { return distance(a, b) + c; });
  op("v_sad_u16", [](u32 a, u32 b, u32 c) -> u32 { return sumFields<16, false>(a, b, distance) + c; });
  op("v_sad_u8", [](u32 a, u32 b, u32 c) -> u32 { return sumFields<8, false>(a, b, distance) + c; });
  op("v_dot2_i32_i16", [](u32 a, u32 b, u32 c) -> u32 { return dot<16, true>(a, b) + c; });
  op("v_dot2_u32_u16", [](u32 a, u32 b, u32 c) -> u32 { return dot<16, false>(a, b) + c; });
  op("v_dot4_i32_i8", [](u32 a, u32 b, u32 c) -> u32 { return dot<8, true>(a, b) + c; });
  op("v_dot4_u32_u8", [](u32 a, u32 b, u32 c) -> u32 { return dot<8, false>(a, b) + c; });
  op("v_dot8_i32_i4", [](u32 a, u32 b, u32 c) -> u32 { return dot<4, true>(a, b) + c; });
  op("v_dot8_u32_u4", [](u32 a, u32 b, u32 c) -> u32 { return dot<4, false>(a, b) + c; });
  op("v_dot2c_i32_i16", [](u32 a, u32 b, u32 c) -> u32 { return dot<16, true>(a, b) + c; }, ReadsOutput);
  op("v_dot4c_i32_i8", [](u32 a, u32 b, u32 c) -> u32 { return dot<8, true>(a, b) + c; }, ReadsOutput);
  op("v_dot8c_i32_i4", [](u32 a, u32 b, u32 c) -> u32 { return dot<4, true>(a, b) + c; }, ReadsOutput);
}

void addArithmetic16(VectorOps &op) {
  op("v_add_u16", [](u16 a, u16 b) -> u16 { return a + b; });
  op("v_sub_u16", [](u16 a, u16 b) -> u16 { return a - b; });
  op("v_subrev_u16", [](u16 a, u16 b) -> u16 { return b - a; });
  op("v_add_i16", [](u16 a, u16 b) -> u16 { return a + b; }, KeepsHalf);
  op("v_sub_i16", [](u16 a, u16 b) -> u16 { return a - b; }, KeepsHalf);
  op("v_add_u16 clamp", [](u16 a, u16 b) { return saturate<u16>(a + b); });
  op("v_sub_u16 clamp", [](u16 a, u16 b) { return saturate<u16>(a - b); });
  op("v_add_i16 clamp", [](i16 a, i16 b) { return saturate<i16>(a + b); }, KeepsHalf);
  op("v_sub_i16 clamp", [](i16 a, i16 b) { return saturate<i16>(a - b); }, KeepsHalf);
  op("v_mul_lo_u16", [](u16 a, u16 b) -> u16 { return u32(a) * b; });
  op("v_mad_u16", [](u16 a, u16 b, u16 c) -> u16 { return u32(a) * b + c; }, KeepsHalf);
  op("v_mad_legacy_u16", [](u16 a, u16 b, u16 c) -> u16 { return u32(a) * b + c; });
  op.table.copy("v_mad_i16", "v_mad_u16");
  op.table.copy("v_mad_legacy_i16", "v_mad_legacy_u16");
  op("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32(a) * b + c; });
  op("v_mad_i32_i16", [](i16 a, i16 b, u32 c) { return a * b + c; });
  op("v_min_u16", [](u16 a, u16 b) { return std::min(a, b); });
  op("v_min_i16", [](i16 a, i16 b) { return std::min(a, b); });
  op("v_max_u16", [](u16 a, u16 b) { return std::max(a, b); });
  op("v_max_i16", [](i16 a, i16 b) { return std::max(a, b); });
  op("v_min3_u16", [](u16 a, u16 b, u16 c) { return std::min(std::min(a, b), c); }, KeepsHalf);
  op("v_min3_i16", [](i16 a, i16 b, i16 c) { return std::min(std::min(a, b), c); }, KeepsHalf);
  op("v_max3_u16", [](u16 a, u16 b, u16 c) { return std::max(std::max(a, b), c); }, KeepsHalf);
  op("v_max3_i16", [](i16 a, i16 b, i16 c) { return std::max(std::max(a, b), c); }, KeepsHalf);
  op("v_med3_u16", [](u16 a, u16 b, u16 c) { return median(a, b, c); }, KeepsHalf);
  op("v_med3_i16", [](i16 a, i16 b, i16 c) { return median(a, b, c); }, KeepsHalf);
  op("v_sat_pk_u8_i16", [](u32 a) -> u16 { return saturate<u8>(i16(a)) | saturate<u8>(i16(a >> 16)) << 8; });
  op("v_cvt_pk_u16_u32", [](u32 a, u32 b) { return pack(saturate<u16>(a), saturate<u16>(b)); });
  op("v_cvt_pk_i16_i32", [](i32 a, i32 b) { return pack(saturate<i16>(a), saturate<i16>(b)); });
  for (std::string name : {"add_u16", "sub_u16", "add_i16", "sub_i16", "mul_lo_u16", "mad_u16", "mad_i16",
                           "min_u16", "min_i16", "max_u16", "max_i16", "lshlrev_b16", "lshrrev_b16", "ashrrev_i16"})
    op.packed("v_pk_" + name, "v_" + name);
}
// clang-format on

} // namespace

void addIntegerOps(Table &table) {
  VectorOps op(table);
  addLaneOps(table);
  addBitOps(op);
  addArithmetic32(op);
  addArithmetic16(op);
  op.comparisons<u16>("u16");
  op.comparisons<i16>("i16");
  op.comparisons<u32>("u32");
  op.comparisons<i32>("i32");
  op.comparisons<u64>("u64");
  op.comparisons<i64>("i64");
}

} // namespace executor
