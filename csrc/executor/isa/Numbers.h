// The value types of the instruction table, and the narrow float formats.
#pragma once

#include "isa/Table.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

namespace executor {

/// The exponent and mantissa fields of finite `x` in a narrower format, rounded in the current
/// mode. A value too large for the format gives a result past its largest.
inline u32 roundMagnitude(double x, int mantissaBits, int bias) {
  int exponent = std::clamp(int(bitCast<u64>(x) >> 52 & 0x7ff) - 1023, 1 - bias, 512);
  // Adding this leaves exactly the wanted bits, rounded by the host, at the bottom of the sum.
  double anchor = bitCast<double>(u64(exponent - mantissaBits + 52 + 1023) << 52);
  u32 significand = u32(bitCast<u64>(x + std::copysign(anchor, x)));
  return (u32(exponent + bias - 1) << mantissaBits) + significand;
}

/// MODE's FP16_OVFL, while an instruction computes: a finite value that overflows a narrow format
/// becomes that format's largest.
inline thread_local bool overflowSaturates = false;

struct Half {
  u16 bits;

  static Half fromBits(u32 bits) { return bitCast<Half>(u16(bits)); }
  Half() = default;
  Half(double x) {
    u32 magnitude = roundMagnitude(x, 10, 15);
    if (magnitude >= 0x7c00)
      magnitude = std::isnan(x) ? 0x7e00 : std::isinf(x) || roundsAway(x) ? 0x7c00 : 0x7bff;
    bits = std::signbit(x) << 15 | magnitude;
  }
  float toFloat() const {
    u32 shifted = u32(bits & 0x7fff) << 13;
    // Subtracting normal numbers avoids the host's slow path for denormals.
    u32 denormal = bitCast<u32>(bitCast<float>(shifted + (113u << 23)) - 0x1p-14f);
    u32 normal = shifted + (shifted >= 0x7c00 << 13 ? 224u << 23 : 112u << 23);
    u32 isDenormal = -u32(shifted < 0x400 << 13);
    return bitCast<float>(u32(bits >> 15) << 31 | (denormal & isDenormal) | (normal & ~isDenormal));
  }
  operator double() const { return toFloat(); }

private:
  static bool roundsAway(double x) {
    int mode = std::fegetround();
    return !overflowSaturates &&
           (mode == FE_TONEAREST || mode == (x < 0 ? FE_DOWNWARD : FE_UPWARD));
  }
};

inline float fromBf16(u32 bits) { return bitCast<float>(bits << 16); }
inline u16 toBf16(double x) {
  u32 magnitude = std::isnan(x) ? 0x7fc0 : std::min(roundMagnitude(x, 7, 127), 0x7f80u);
  return std::signbit(x) << 15 | magnitude;
}

/// gfx942's 8-bit floats have no infinity and no negative zero: 0x80 is their one NaN.
template <int MantissaBits, int Bias> struct Float8 {
  static float decode(u32 byte) {
    if ((byte &= 0xff) == 0x80)
      return std::numeric_limits<float>::quiet_NaN();
    u32 exponent = (byte & 0x7f) >> MantissaBits;
    u32 significand = (byte & lowBits(MantissaBits)) | u32(exponent != 0) << MantissaBits;
    u32 scale = (std::max(exponent, 1u) + 127 - Bias - MantissaBits) << 23 | byte >> 7 << 31;
    return float(significand) * bitCast<float>(scale);
  }
  static u32 encode(float x) {
    u32 magnitude = roundMagnitude(x, MantissaBits, Bias);
    if (magnitude > 0x7f && overflowSaturates && std::isfinite(x))
      magnitude = 0x7f;
    return magnitude > 0x7f ? 0x80 : magnitude == 0 ? 0 : std::signbit(x) << 7 | magnitude;
  }
};
using Fp8 = Float8<3, 8>;
using Bf8 = Float8<2, 16>;

inline u32 pack(u32 low, u32 high) { return (low & 0xffff) | high << 16; }
inline u64 join(u32 low, u32 high) { return low | u64(high) << 32; }

/// A lane's bit of a mask in a vector operation, and SCC in a scalar one.
struct Bit {
  u32 value;
  operator u32() const { return value; }
};

/// A result with a second output: a mask bit in a vector operation, and SCC in a scalar one.
template <class T> struct Flagged {
  T value;
  bool flag;
};

template <class T> constexpr Type typeOf() {
  if constexpr (std::is_same_v<T, Bit> || std::is_same_v<T, bool>)
    return Type::Mask;
  else if constexpr (std::is_same_v<T, Half>)
    return Type::F16;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? Type::F32 : Type::F64;
  else
    return sizeof(T) == 2 ? Type::B16 : sizeof(T) == 4 ? Type::B32 : Type::B64;
}

template <class T> T fromBits(u64 bits) {
  using Raw = std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>;
  return bitCast<T>(Raw(bits));
}
template <class T> auto toBits(T value) {
  using Raw = std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>;
  return bitCast<Raw>(value);
}

/// Splits a table function's result type into its value and its flag.
template <class R> struct ResultOf {
  using Value = R;
  static constexpr bool hasValue = !std::is_same_v<R, bool>, hasFlag = !hasValue;
  static R value(R result) { return result; }
  static bool flag(R result) { return result; }
};
template <class T> struct ResultOf<Flagged<T>> {
  using Value = T;
  static constexpr bool hasValue = true, hasFlag = true;
  static T value(Flagged<T> result) { return result.value; }
  static bool flag(Flagged<T> result) { return result.flag; }
};

/// The operand types of a table function, as the parts of the table that are not templates see
/// them.
struct Signature {
  bool hasValue, hasFlag;
  Type result;
  u8 sourceCount;
  Type sources[4];
};
template <class R, class... A> constexpr Signature signatureOf() {
  using Result = ResultOf<R>;
  return {Result::hasValue,
          Result::hasFlag,
          typeOf<typename Result::Value>(),
          sizeof...(A),
          {typeOf<A>()...}};
}

template <class T> T saturate(i64 value) {
  return T(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// IEEE minNum and maxNum: a NaN loses, and -0 is below +0.
template <class T> T minimum(T a, T b) {
  T tie = fromBits<T>(toBits(a) | toBits(b));
  return a == b ? tie : a < b || b != b ? a : b;
}
template <class T> T maximum(T a, T b) {
  T tie = fromBits<T>(toBits(a) & toBits(b));
  return a == b ? tie : a > b || b != b ? a : b;
}

// Bit operations that the scalar and the vector unit share.

inline u32 reverseBits(u32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
inline u32 lowestSetBit(u64 x) { return x ? __builtin_ctzll(x) : -1; }
template <class T> u32 leadingZeros(T x) {
  return x ? __builtin_clzll(x) - (64 - 8 * sizeof(T)) : -1;
}

} // namespace executor
