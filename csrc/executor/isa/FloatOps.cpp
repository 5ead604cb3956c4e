// Vector floating-point operations and conversions.

#include "isa/VectorUnit.h"

namespace executor {
namespace {

constexpr double kTwoPi = 6.283185307179586476925;

/// Converts towards zero and saturates. NaN gives 0.
template <class T> T toInteger(double x) {
  using Limits = std::numeric_limits<T>;
  return x != x ? 0 : T(std::clamp<double>(x, Limits::min(), Limits::max()));
}

/// Rounds to the nearest integer, ties to even, whatever the rounding mode.
template <class T> T roundEven(T x) {
  T whole = std::trunc(x), rest = std::abs(x - whole);
  bool isOdd = std::trunc(whole / 2) != whole / 2;
  return rest > T(0.5) || (rest == T(0.5) && isOdd) ? whole + std::copysign(T(1), x) : whole;
}

template <class T> T fraction(T x, T belowOne) {
  T result = x - std::floor(x);
  return result > belowOne ? belowOne : result;
}

template <class T> T mantissaOf(T x) {
  int exponent;
  return std::frexp(x, &exponent);
}
template <class T> i32 exponentOf(T x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

template <class T> T median(T a, T b, T c) {
  if (a != a || b != b || c != c)
    return minimum(minimum(a, b), c);
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

/// The argument is in turns. Reducing it first makes the zeros exact.
double sinOfTurns(double x) {
  double turn = std::remainder(x, 1.0);
  return std::sin(kTwoPi * (std::abs(turn) > 0.25 ? std::copysign(0.5, turn) - turn : turn));
}
double cosOfTurns(double x) { return sinOfTurns(0.25 - std::abs(std::remainder(x, 1.0))); }

/// Bits 0 to 9 of `classes`: signalling NaN, quiet NaN, then -infinity up to +infinity.
bool isInClass(u64 bits, unsigned width, unsigned mantissaBits, u32 classes) {
  u64 magnitude = bits & lowBits(width - 1), infinity = lowBits(width - 1) & ~lowBits(mantissaBits);
  if (magnitude > infinity)
    return classes >> (bits >> (mantissaBits - 1) & 1) & 1;
  unsigned size = (magnitude != 0) + (magnitude >> mantissaBits != 0) + (magnitude == infinity);
  return classes >> (bits >> (width - 1) ? 5 - size : 6 + size) & 1;
}

u16 toHalfTowardsZero(float x) {
  Half nearest = x;
  return nearest.bits - (std::abs(nearest.toFloat()) > std::abs(x));
}
float lowHalf(u32 x) { return Half::fromBits(x).toFloat(); }
float dotOfHalves(u32 a, u32 b, float c) {
  return double(lowHalf(a)) * lowHalf(b) + double(lowHalf(a >> 16)) * lowHalf(b >> 16) + c;
}

template <class F> u64 decodePair(u32 bytes) {
  return join(toBits(F::decode(bytes)), toBits(F::decode(bytes >> 8)));
}

/// The three steps around the Newton iterations of a division. They scale operands so that no
/// intermediate value is denormal, scale the quotient back, and settle the special cases.
template <class T> struct Division {
  using Limits = std::numeric_limits<T>;
  static constexpr bool isSingle = sizeof(T) == 4;
  static constexpr int kScale = isSingle ? 64 : 128;

  static int exponent(T x) { return toBits(std::abs(x)) >> (Limits::digits - 1); }
  static bool isModerate(T x) { return std::abs(x) > 0x1p-46 && std::abs(x) < 0x1p46; }
  static bool isTiny(long double x) { return std::abs(x) < Limits::min(); }

  static Flagged<T> scale(T x, T denominator, T numerator) {
    if (numerator == 0 || denominator == 0)
      return {Limits::quiet_NaN(), false};
    if (isModerate(numerator) && isModerate(denominator))
      return {x, false};
    T up = std::ldexp(x, kScale), down = std::ldexp(x, -kScale);
    if (exponent(numerator) - exponent(denominator) >= (isSingle ? 96 : 768))
      return {x == denominator ? up : x, true};
    if (isTiny(denominator))
      return {up, false};
    bool hasTinyQuotient = isTiny(static_cast<long double>(numerator) / denominator);
    if (isTiny(1.0L / denominator))
      return {!hasTinyQuotient || x == denominator ? down : x, hasTinyQuotient};
    if (hasTinyQuotient)
      return {x == numerator ? up : x, true};
    return {exponent(numerator) <= (isSingle ? 23 : 53) ? up : x, false};
  }

  static T fmaAndScale(T a, T b, T c, bool wasScaled) {
    T result = std::fma(a, b, c);
    if (!wasScaled)
      return result;
    // A denormal quotient must be rounded once, after scaling, so keep the sign of what was lost.
    T lost = std::fma(a, b, c - result);
    long double nudge = 0x1p-62L * std::abs(result) * ((lost > 0) - (lost < 0));
    return std::ldexp(result + nudge, std::abs(c) >= 1 ? kScale : -kScale);
  }

  static T fixUp(T quotient, T denominator, T numerator) {
    if (!std::isfinite(numerator) || !std::isfinite(denominator) || numerator == 0 ||
        denominator == 0)
      return numerator / denominator;
    bool underflows = exponent(numerator) - exponent(denominator) < (isSingle ? -150 : -1075);
    T size = underflows ? 0 : std::isfinite(quotient) ? std::abs(quotient) : Limits::infinity();
    return std::signbit(numerator) != std::signbit(denominator) ? -size : size;
  }
};

/// 53 bits of 2/pi, for reducing a large argument of sine or cosine.
double segmentOfTwoOverPi(double x, u32 segment) {
  static constexpr u64 kFraction[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  int exponent = Division<double>::exponent(x);
  unsigned shift = segment % 32 * 53 + std::max(exponent - 1077, 0);
  u64 bits = 0;
  for (unsigned i = shift; i < shift + 53; ++i)
    bits = bits << 1 | (i < 1201 ? kFraction[i / 64] >> (63 - i % 64) & 1 : 0);
  return std::ldexp(double(bits), -53 - int(shift) + (exponent >= 1968 ? 128 : 0));
}

// clang-format off
void addSingle(VectorOps &op) {
  op("v_add_f32", [](float a, float b) { return a + b; });
  op("v_sub_f32", [](float a, float b) { return a - b; });
  op("v_subrev_f32", [](float a, float b) { return b - a; });
  op("v_mul_f32", [](float a, float b) { return a * b; });
  op("v_mul_legacy_f32", [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  op("v_fma_f32", [](float a, float b, float c) { return std::fma(a, b, c); });
  op("v_fmac_f32", [](float a, float b, float c) { return std::fma(a, b, c); }, ReadsOutput);
  op("v_mad_f32", [](float a, float b, float c) { return a * b + c; }, Flushes);
  op("v_mac_f32", [](float a, float b, float c) { return a * b + c; }, Flushes | ReadsOutput);
  op.table.copy("v_fmaak_f32", "v_fma_f32");
  op.table.copy("v_fmamk_f32", "v_fma_f32");
  op.table.copy("v_madak_f32", "v_mad_f32");
  op.table.copy("v_madmk_f32", "v_mad_f32");
  op("v_min_f32", [](float a, float b) { return minimum(a, b); });
  op("v_max_f32", [](float a, float b) { return maximum(a, b); });
  op("v_min3_f32", [](float a, float b, float c) { return minimum(minimum(a, b), c); });
  op("v_max3_f32", [](float a, float b, float c) { return maximum(maximum(a, b), c); });
  op("v_med3_f32", [](float a, float b, float c) { return median(a, b, c); });
  op("v_floor_f32", [](float a) { return std::floor(a); });
  op("v_ceil_f32", [](float a) { return std::ceil(a); });
  op("v_trunc_f32", [](float a) { return std::trunc(a); });
  op("v_rndne_f32", [](float a) { return roundEven(a); });
  op("v_fract_f32", [](float a) { return fraction(a, 0x1.fffffep-1f); });
  op("v_ldexp_f32", [](float a, i32 n) -> float { return a * bitCast<double>(u64(std::clamp(n, -400, 400) + 1023) << 52); });
  op("v_frexp_mant_f32", [](float a) { return mantissaOf(a); });
  op("v_frexp_exp_i32_f32", [](float a) { return exponentOf(a); });
  op("v_rcp_f32", [](float a) { return 1 / a; }, Flushes);
  op.table.copy("v_rcp_iflag_f32", "v_rcp_f32");
  op("v_sqrt_f32", [](float a) { return std::sqrt(a); }, Flushes);
  op("v_rsq_f32", [](float a) -> float { return 1 / std::sqrt(double(a)); }, Flushes);
  op("v_exp_f32", [](float a) { return std::exp2(a); }, Flushes);
  op("v_log_f32", [](float a) { return std::log2(a); }, Flushes);
  op("v_sin_f32", [](float a) -> float { return sinOfTurns(a); });
  op("v_cos_f32", [](float a) -> float { return cosOfTurns(a); });
  op("v_div_scale_f32", [](float x, float d, float n) { return Division<float>::scale(x, d, n); });
  op("v_div_fmas_f32", [](float a, float b, float c, Bit s) { return Division<float>::fmaAndScale(a, b, c, s); }, ReadsVcc);
  op("v_div_fixup_f32", [](float q, float d, float n) { return Division<float>::fixUp(q, d, n); });
  op("v_cmp_class_f32", [](float a, u32 classes) { return isInClass(toBits(a), 32, 23, classes); });
  for (std::string name : {"add_f32", "mul_f32", "fma_f32"})
    op.packed("v_pk_" + name, "v_" + name);
  for (std::string name : {"fma", "mad"}) {
    op.mixed("v_" + name + "_mix_f32", "v_" + name + "_f32", Dword);
    op.mixed("v_" + name + "_mixlo_f16", "v_" + name + "_f32", Word0);
    op.mixed("v_" + name + "_mixhi_f16", "v_" + name + "_f32", Word1);
  }
}

void addDouble(VectorOps &op) {
  op("v_add_f64", [](double a, double b) { return a + b; });
  op("v_mul_f64", [](double a, double b) { return a * b; });
  op("v_fma_f64", [](double a, double b, double c) { return std::fma(a, b, c); });
  op("v_fmac_f64", [](double a, double b, double c) { return std::fma(a, b, c); }, ReadsOutput);
  op("v_min_f64", [](double a, double b) { return minimum(a, b); });
  op("v_max_f64", [](double a, double b) { return maximum(a, b); });
  op("v_floor_f64", [](double a) { return std::floor(a); });
  op("v_ceil_f64", [](double a) { return std::ceil(a); });
  op("v_trunc_f64", [](double a) { return std::trunc(a); });
  op("v_rndne_f64", [](double a) { return roundEven(a); });
  op("v_fract_f64", [](double a) { return fraction(a, 0x1.fffffffffffffp-1); });
  op("v_ldexp_f64", [](double a, i32 n) { return std::ldexp(a, n); });
  op("v_frexp_mant_f64", [](double a) { return mantissaOf(a); });
  op("v_frexp_exp_i32_f64", [](double a) { return exponentOf(a); });
  op("v_rcp_f64", [](double a) { return 1 / a; });
  op("v_sqrt_f64", [](double a) { return std::sqrt(a); });
  op("v_rsq_f64", [](double a) { return 1 / std::sqrt(a); });
  op("v_trig_preop_f64", [](double a, u32 segment) { return segmentOfTwoOverPi(a, segment); });
  op("v_div_scale_f64", [](double x, double d, double n) { return Division<double>::scale(x, d, n); });
  op("v_div_fmas_f64", [](double a, double b, double c, Bit s) { return Division<double>::fmaAndScale(a, b, c, s); }, ReadsVcc);
  op("v_div_fixup_f64", [](double q, double d, double n) { return Division<double>::fixUp(q, d, n); });
  op("v_cmp_class_f64", [](double a, u32 classes) { return isInClass(toBits(a), 64, 52, classes); });
}

/// A Half computes as a double, in which a sum or product of two is exact, and is rounded once.
void addHalf(VectorOps &op) {
  op("v_add_f16", [](Half a, Half b) -> Half { return a + b; });
  op("v_sub_f16", [](Half a, Half b) -> Half { return a - b; });
  op("v_subrev_f16", [](Half a, Half b) -> Half { return b - a; });
  op("v_mul_f16", [](Half a, Half b) -> Half { return a * b; });
  op("v_fma_f16", [](Half a, Half b, Half c) -> Half { return a * b + c; }, KeepsHalf);
  op("v_fma_legacy_f16", [](Half a, Half b, Half c) -> Half { return a * b + c; });
  op("v_mad_f16", [](Half a, Half b, Half c) -> Half { return Half(a * b) + c; }, KeepsHalf);
  op("v_mad_legacy_f16", [](Half a, Half b, Half c) -> Half { return Half(a * b) + c; });
  op("v_mac_f16", [](Half a, Half b, Half c) -> Half { return Half(a * b) + c; }, ReadsOutput);
  op.table.copy("v_madak_f16", "v_mad_legacy_f16");
  op.table.copy("v_madmk_f16", "v_mad_legacy_f16");
  op("v_min_f16", [](Half a, Half b) -> Half { return minimum<double>(a, b); });
  op("v_max_f16", [](Half a, Half b) -> Half { return maximum<double>(a, b); });
  op("v_min3_f16", [](Half a, Half b, Half c) -> Half { return minimum<double>(minimum<double>(a, b), c); }, KeepsHalf);
  op("v_max3_f16", [](Half a, Half b, Half c) -> Half { return maximum<double>(maximum<double>(a, b), c); }, KeepsHalf);
  op("v_med3_f16", [](Half a, Half b, Half c) -> Half { return median<double>(a, b, c); }, KeepsHalf);
  op("v_floor_f16", [](Half a) -> Half { return std::floor(a); });
  op("v_ceil_f16", [](Half a) -> Half { return std::ceil(a); });
  op("v_trunc_f16", [](Half a) -> Half { return std::trunc(a); });
  op("v_rndne_f16", [](Half a) -> Half { return roundEven<double>(a); });
  op("v_fract_f16", [](Half a) -> Half { return fraction<double>(a, 0x1.ffcp-1); });
  op("v_ldexp_f16", [](Half a, i16 n) -> Half { return std::ldexp(a, std::clamp<int>(n, -99, 99)); });
  op("v_frexp_mant_f16", [](Half a) -> Half { return mantissaOf<double>(a); });
  op("v_frexp_exp_i16_f16", [](Half a) -> i16 { return exponentOf<double>(a); });
  op("v_rcp_f16", [](Half a) -> Half { return 1 / a; });
  op("v_sqrt_f16", [](Half a) -> Half { return std::sqrt(a); });
  op("v_rsq_f16", [](Half a) -> Half { return 1 / std::sqrt(a); });
  op("v_exp_f16", [](Half a) -> Half { return std::exp2(a); });
  op("v_log_f16", [](Half a) -> Half { return std::log2(a); });
  op("v_sin_f16", [](Half a) -> Half { return sinOfTurns(a); });
  op("v_cos_f16", [](Half a) -> Half { return cosOfTurns(a); });
  op("v_div_fixup_f16", [](Half q, Half d, Half n) -> Half { return Division<double>::fixUp(q, d, n); }, KeepsHalf);
  op("v_div_fixup_legacy_f16", [](Half q, Half d, Half n) -> Half { return Division<double>::fixUp(q, d, n); });
  op("v_cmp_class_f16", [](Half a, u32 classes) { return isInClass(a.bits, 16, 10, classes); });
  op("v_pack_b32_f16", [](Half a, Half b) { return pack(a.bits, b.bits); });
  op("v_dot2_f32_f16", [](u32 a, u32 b, float c) { return dotOfHalves(a, b, c); });
  op("v_dot2c_f32_f16", [](u32 a, u32 b, float c) { return dotOfHalves(a, b, c); }, ReadsOutput);
  for (std::string name : {"add_f16", "mul_f16", "fma_f16", "min_f16", "max_f16"})
    op.packed("v_pk_" + name, "v_" + name);
}

void addConversions(VectorOps &op) {
  op("v_cvt_f32_i32", [](i32 a) -> float { return a; });
  op("v_cvt_f32_u32", [](u32 a) -> float { return a; });
  op("v_cvt_f32_f16", [](Half a) { return a.toFloat(); });
  op("v_cvt_f32_f64", [](double a) -> float { return a; });
  op("v_cvt_f32_ubyte0", [](u32 a) -> float { return u8(a); });
  op("v_cvt_f32_ubyte1", [](u32 a) -> float { return u8(a >> 8); });
  op("v_cvt_f32_ubyte2", [](u32 a) -> float { return u8(a >> 16); });
  op("v_cvt_f32_ubyte3", [](u32 a) -> float { return u8(a >> 24); });
  op("v_cvt_off_f32_i4", [](u32 a) { return signExtend(a, 4) / 16.0f; });
  op("v_cvt_f64_i32", [](i32 a) -> double { return a; });
  op("v_cvt_f64_u32", [](u32 a) -> double { return a; });
  op("v_cvt_f64_f32", [](float a) -> double { return a; });
  op("v_cvt_f16_i16", [](i16 a) -> Half { return a; });
  op("v_cvt_f16_u16", [](u16 a) -> Half { return a; });
  op("v_cvt_f16_f32", [](float a) -> Half { return a; });
  op("v_cvt_pkrtz_f16_f32", [](float a, float b) { return pack(toHalfTowardsZero(a), toHalfTowardsZero(b)); });
  op("v_cvt_i32_f32", [](float a) { return toInteger<i32>(a); });
  op("v_cvt_u32_f32", [](float a) { return toInteger<u32>(a); });
  op("v_cvt_flr_i32_f32", [](float a) { return toInteger<i32>(std::floor(a)); });
  op("v_cvt_rpi_i32_f32", [](float a) { return toInteger<i32>(std::floor(a + 0.5)); });
  op("v_cvt_i32_f64", [](double a) { return toInteger<i32>(a); });
  op("v_cvt_u32_f64", [](double a) { return toInteger<u32>(a); });
  op("v_cvt_i16_f16", [](Half a) { return toInteger<i16>(a); });
  op("v_cvt_u16_f16", [](Half a) { return toInteger<u16>(a); });
  op("v_cvt_f32_fp8", [](u32 a) { return Fp8::decode(a); });
  op("v_cvt_f32_bf8", [](u32 a) { return Bf8::decode(a); });
  op("v_cvt_pk_f32_fp8", [](u32 a) { return decodePair<Fp8>(a); });
  op("v_cvt_pk_f32_bf8", [](u32 a) { return decodePair<Bf8>(a); });
  op("v_cvt_pk_fp8_f32", [](float a, float b) -> u16 { return Fp8::encode(a) | Fp8::encode(b) << 8; }, KeepsHalf);
  op("v_cvt_pk_bf8_f32", [](float a, float b) -> u16 { return Bf8::encode(a) | Bf8::encode(b) << 8; }, KeepsHalf);
}
// clang-format on

} // namespace

void addFloatOps(Table &table) {
  VectorOps op(table);
  addSingle(op);
  addDouble(op);
  addHalf(op);
  addConversions(op);
  op.comparisons<Half>("f16");
  op.comparisons<float>("f32");
  op.comparisons<double>("f64");
  for (const char *name : {"v_cmp_class_f16", "v_cmp_class_f32", "v_cmp_class_f64"})
    op.alsoToExec(name);
}

} // namespace executor
