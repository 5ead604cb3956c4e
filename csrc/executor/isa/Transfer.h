// What global and LDS instructions share: moving data between registers and an Access, and atomics.
#pragma once

#include "isa/Numbers.h"
#include "machine/Wave.h"

namespace executor {

constexpr u32 kCacheBits = modifierSet({Modifier::Glc, Modifier::Slc, Modifier::Sc1});

inline std::string dwordName(u8 count) {
  return count == 1 ? "dword" : "dwordx" + std::to_string(count);
}

/// How the bytes in memory map to registers.
struct Transfer {
  enum Part : u8 { Whole, LowHalf, HighHalf };

  u8 size;
  bool isSigned = false;
  Part part = Whole;

  u8 dwords() const { return (size + 3) / 4; }

  void fromRegisters(const u32 *registers, u64 lanes, Access &access) const {
    unsigned shift = part == HighHalf ? 16 : 0;
    for (size_t i = 0, count = dwords(); i < count; ++i)
      forEachLane(lanes, [&](size_t lane) {
        u32 value = registers[i * kLanes + lane] >> shift;
        std::memcpy(access.data[lane] + 4 * i, &value, 4);
      });
  }

  void toRegisters(const Access &access, u64 lanes, u32 *registers) const {
    auto word = [&](size_t lane, size_t i) {
      u32 value;
      std::memcpy(&value, access.data[lane] + 4 * i, 4);
      return value;
    };
    if (size < 4)
      forEachLane(lanes, [&, self = *this](size_t lane) {
        registers[lane] = self.widen(word(lane, 0), registers[lane]);
      });
    for (size_t i = 0, count = size / 4; i < count; ++i)
      forEachLane(lanes, [&](size_t lane) { registers[i * kLanes + lane] = word(lane, i); });
  }

  u32 widen(u32 value, u32 old) const {
    value = isSigned ? signExtend(value, 8 * size) : value & lowBits(8 * size);
    return part == Whole ? value : part == LowHalf ? pack(value, old >> 16) : pack(old, value);
  }
};

inline u64 laneOf(const u32 *registers, unsigned lane, unsigned size) {
  return size == 8 ? join(registers[lane], registers[lane + kLanes]) : registers[lane];
}

struct NamedAtomic {
  const char *globalName, *ldsName;
  Atomic atomic;
};

template <class T> u64 lesser(u64 old, u64 data, u64) {
  if constexpr (std::is_floating_point_v<T>)
    return toBits(minimum(fromBits<T>(old), fromBits<T>(data)));
  return T(data) < T(old) ? data : old;
}
template <class T> u64 greater(u64 old, u64 data, u64) {
  if constexpr (std::is_floating_point_v<T>)
    return toBits(maximum(fromBits<T>(old), fromBits<T>(data)));
  return T(data) > T(old) ? data : old;
}
template <class T> u64 floatSum(u64 old, u64 data, u64) {
  return toBits(T(fromBits<T>(old) + fromBits<T>(data)));
}

// clang-format off
inline std::vector<NamedAtomic> atomics() {
  auto swap = [](u64, u64 data, u64) { return data; };
  auto compareAndSwap = [](u64 old, u64 data, u64 expected) { return old == expected ? data : old; };
  auto add = [](u64 old, u64 data, u64) { return old + data; };
  auto subtract = [](u64 old, u64 data, u64) { return old - data; };
  auto bitAnd = [](u64 old, u64 data, u64) { return old & data; };
  auto bitOr = [](u64 old, u64 data, u64) { return old | data; };
  auto bitXor = [](u64 old, u64 data, u64) { return old ^ data; };
  auto increment = [](u64 old, u64 limit, u64) { return old >= limit ? 0 : old + 1; };
  auto decrement = [](u64 old, u64 limit, u64) { return old == 0 || old > limit ? limit : old - 1; };
  auto addHalves = [](u64 old, u64 data, u64) -> u64 {
    return pack(floatSum<Half>(old, data, 0), floatSum<Half>(old >> 16, data >> 16, 0));
  };
  auto addBf16s = [](u64 old, u64 data, u64) -> u64 {
    return pack(toBf16(double(fromBf16(old)) + fromBf16(data)), toBf16(double(fromBf16(old >> 16)) + fromBf16(data >> 16)));
  };
  // In an LDS name, `*` is where `_rtn` goes.
  return {
      {"swap", "wrxchg*_b32", {swap, 4}},              {"swap_x2", "wrxchg*_b64", {swap, 8}},
      {"cmpswap", "cmpst*_b32", {compareAndSwap, 4, true}}, {"cmpswap_x2", "cmpst*_b64", {compareAndSwap, 8, true}},
      {"add", "add*_u32", {add, 4}},                   {"add_x2", "add*_u64", {add, 8}},
      {"sub", "sub*_u32", {subtract, 4}},              {"sub_x2", "sub*_u64", {subtract, 8}},
      {"and", "and*_b32", {bitAnd, 4}},                {"and_x2", "and*_b64", {bitAnd, 8}},
      {"or", "or*_b32", {bitOr, 4}},                   {"or_x2", "or*_b64", {bitOr, 8}},
      {"xor", "xor*_b32", {bitXor, 4}},                {"xor_x2", "xor*_b64", {bitXor, 8}},
      {"inc", "inc*_u32", {increment, 4}},             {"inc_x2", "inc*_u64", {increment, 8}},
      {"dec", "dec*_u32", {decrement, 4}},             {"dec_x2", "dec*_u64", {decrement, 8}},
      {"smin", "min*_i32", {lesser<i32>, 4}},          {"smin_x2", "min*_i64", {lesser<i64>, 8}},
      {"umin", "min*_u32", {lesser<u32>, 4}},          {"umin_x2", "min*_u64", {lesser<u64>, 8}},
      {"smax", "max*_i32", {greater<i32>, 4}},         {"smax_x2", "max*_i64", {greater<i64>, 8}},
      {"umax", "max*_u32", {greater<u32>, 4}},         {"umax_x2", "max*_u64", {greater<u64>, 8}},
      {"add_f32", "add*_f32", {floatSum<float>, 4}},   {"add_f64", "add*_f64", {floatSum<double>, 8}},
      {"fmin", "min*_f32", {lesser<float>, 4}},        {"min_f64", "min*_f64", {lesser<double>, 8}},
      {"fmax", "max*_f32", {greater<float>, 4}},       {"max_f64", "max*_f64", {greater<double>, 8}},
      {"pk_add_f16", "pk_add*_f16", {addHalves, 4}},   {"pk_add_bf16", "pk_add*_bf16", {addBf16s, 4}}};
}
// clang-format on

/// The bytes at an LDS address, or null where the hardware reads zeros and drops writes.
/// A write just past what the launch asked for is a fault: the compiler never means to lose one.
inline u8 *ldsAt(Workgroup &group, u64 address, unsigned size, bool isWrite) {
  if (address + size <= group.lds.size())
    return &group.lds[address];
  if (isWrite && address < 0x10000)
    throw Stop{Outcome::Fault, "write to LDS at " + std::to_string(address) + ", past the " +
                                   std::to_string(group.lds.size()) + " bytes of the launch"};
  return nullptr;
}

/// Applies an atomic to memory that no other compute unit sees, and returns the old value.
inline u64 applyLocally(const Atomic &atomic, u8 *bytes, u64 data, u64 expected) {
  u64 old = 0;
  if (bytes) {
    std::memcpy(&old, bytes, atomic.size);
    u64 value = atomic.update(old, data, expected);
    std::memcpy(bytes, &value, atomic.size);
  }
  return old;
}

} // namespace executor
