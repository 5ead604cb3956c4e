// Integer names, bit helpers and the executor's two kinds of error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>

namespace executor {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr unsigned kLanes = 64;
constexpr u64 kAllLanes = ~u64(0);

template <class To, class From> To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

constexpr u64 lowBits(unsigned count) { return count >= 64 ? ~u64(0) : (u64(1) << count) - 1; }
constexpr i64 signExtend(u64 value, unsigned bits) {
  return bits == 0 ? 0 : bits >= 64 ? i64(value) : i64(value << (64 - bits)) >> (64 - bits);
}
inline unsigned firstLane(u64 lanes) { return __builtin_ctzll(lanes); }
inline unsigned countBits(u64 bits) { return __builtin_popcountll(bits); }

/// `for (unsigned lane : LanesOf(mask))` visits the set bits, lowest first.
struct LanesOf {
  explicit LanesOf(u64 lanes) : lanes(lanes) {}
  LanesOf begin() const { return *this; }
  LanesOf end() const { return LanesOf(0); }
  bool operator!=(LanesOf other) const { return lanes != other.lanes; }
  unsigned operator*() const { return firstLane(lanes); }
  void operator++() { lanes &= lanes - 1; }
  u64 lanes;
};

/// The same visits in a form that the compiler can vectorise when every lane is on.
template <class F> [[gnu::always_inline]] inline void forEachLane(u64 lanes, F visit) {
  if (lanes == kAllLanes)
    for (size_t lane = 0; lane < kLanes; ++lane)
      visit(lane);
  else
    for (unsigned lane : LanesOf(lanes))
      visit(lane);
}

inline std::string hex(u64 value) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%llx", static_cast<unsigned long long>(value));
  return text;
}

/// SplitMix64. The standard distributions differ between libraries, and a seed must replay
/// anywhere.
class Random {
public:
  explicit Random(u64 seed) : state(seed) {}
  u64 next() {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  u32 below(u32 bound) { return (next() >> 32) * bound >> 32; }

private:
  u64 state;
};

/// The text is not assembly that the executor can load.
struct AssemblyError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Outcome { Ok, Deadlock, Timeout, Fault, Unsupported, Race };

/// Thrown by an instruction to end the launch. It is the kernel's failure, not the executor's.
struct Stop {
  Outcome outcome;
  std::string message;
  /// Where an access went wrong.
  std::optional<u64> address = std::nullopt;
};

} // namespace executor
