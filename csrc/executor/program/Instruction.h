// A decoded instruction, and the table entry that gives it meaning.
#pragma once

#include "Support.h"

#include <array>
#include <initializer_list>
#include <vector>

namespace executor {

struct Instruction;
struct Wave;

/// Scalar registers have their hardware numbers. MODE and SCC take two that are spare.
enum ScalarRegister : u16 {
  kGeneralSgprs = 102,
  kFlatScratch = 102,
  kXnackMask = 104,
  kVcc = 106,
  kScc = 123,
  kM0 = 124,
  kMode = 125,
  kExec = 126,
  kSgprs = 128,
};
constexpr u32 kModeFp16Overflow = 1 << 23, kModeIndexing = 1 << 27;
constexpr unsigned kVgprs = 256; // There are as many accumulation registers again.

/// What an operand holds. It decides how a constant is encoded and where the sign bit is.
enum class Type : u8 { B16, B32, B64, F16, F32, F64, Mask };
constexpr bool isFloat(Type t) { return t == Type::F16 || t == Type::F32 || t == Type::F64; }
constexpr bool isHalfWord(Type t) { return t == Type::B16 || t == Type::F16; }
constexpr u8 dwordsOf(Type t) {
  return t == Type::B64 || t == Type::F64 || t == Type::Mask ? 2 : 1;
}

struct Operand {
  /// The reader renumbers each Agpr as a Vgpr, so no handler sees one.
  enum Kind : u8 { Sgpr = 1, Vgpr = 2, Agpr = 4, Constant = 8, Off = 16, Label = 32 };

  u64 value = 0; // A constant's bits, or a label's pc.
  u16 index = 0;
  Kind kind = Off;
  Type type = Type::B32;
  u8 dwords = 0;
  bool negate = false, absolute = false, signExtend = false, isOutput = false;
};

/// What an opcode accepts in one position.
struct Slot {
  u8 kinds;
  Type type;
  u8 dwords; // 0 accepts any width.
  bool isOutput = false;
  bool takesSigns = false;

  constexpr Slot output() const { return {kinds, type, dwords, true}; }
  constexpr Slot orOff() const { return {u8(kinds | Operand::Off), type, dwords, isOutput}; }
};
constexpr Slot vgprs(u8 dwords) { return {Operand::Vgpr | Operand::Agpr, Type::B32, dwords}; }
constexpr Slot sgprs(u8 dwords) { return {Operand::Sgpr, Type::B32, dwords}; }
constexpr Slot scalarSource(Type t) { return {Operand::Sgpr | Operand::Constant, t, dwordsOf(t)}; }
constexpr Slot anySource(Type t) {
  return {u8(scalarSource(t).kinds | vgprs(1).kinds), t, dwordsOf(t), false, true};
}
using Slots = std::vector<Slot>;

/// gfx942's sc0 and nt are the bits that gfx90a calls glc and slc.
// clang-format off
enum class Modifier : u8 {
  Offset, Offset0, Offset1, Offen, Glc, Slc, Sc1, Lds,
  Clamp, Multiply, Divide, OpSel, OpSelHi, NegLo, NegHi,
  DstSel, DstUnused, Src0Sel, Src1Sel,
  Dpp, RowMask, BankMask, BoundCtrl,
  Cbsz, Abid, Blgp,
  VmCount, LgkmCount, ExpCount,
  Count
};
// clang-format on
constexpr u32 modifierSet(std::initializer_list<Modifier> modifiers) {
  u32 set = 0;
  for (Modifier modifier : modifiers)
    set |= 1u << unsigned(modifier);
  return set;
}

/// The values of the SDWA modifiers.
enum Select { Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword };
enum Unused { UnusedPad, UnusedSext, UnusedPreserve };

enum Trait : u32 {
  /// Other waves can tell when it runs, so a turn may end before it.
  Shared = 1 << 0,
  /// These append an operand that the text leaves out.
  ReadsOutput = 1 << 1,
  ReadsVcc = 1 << 2,
  ReadsScc = 1 << 3,
  /// Writes EXEC without naming it.
  SetsExec = 1 << 4,
  /// SCC becomes whether the result is not zero.
  TestsResult = 1 << 5,
  /// A 16-bit result leaves the other half of its register alone.
  KeepsHalf = 1 << 6,
  /// Denormal f32 inputs and results become zero whatever MODE says.
  Flushes = 1 << 7,
  ReadsGlobal = 1 << 8,
  ReadsLds = 1 << 9,
  /// Control never goes on to the next instruction.
  Terminator = 1 << 10,
  /// Writes SCC, which is never named.
  SetsScc = 1 << 11,
  WritesGlobal = 1 << 12,
};

using Handler = void (*)(Wave &, const Instruction &);

struct Opcode {
  Handler run = nullptr;
  Slots slots;
  u32 modifiers = 0;
  u32 traits = 0;
  /// Replaces `slots` where they depend on the modifiers or on other operands.
  Slots (*slotsFor)(const Instruction &) = nullptr;

  /// What tells this opcode from the others with the same handler: a function that applies it,
  /// and a small value. Each family of opcodes knows their types.
  void (*function)() = nullptr;
  alignas(8) unsigned char storage[24] = {};

  template <class T> void keep(const T &value) {
    static_assert(sizeof(T) <= sizeof storage && std::is_trivially_copyable_v<T>);
    new (storage) T(value);
  }
  template <class T> const T &kept() const { return *reinterpret_cast<const T *>(storage); }
};

struct Instruction {
  static constexpr unsigned kMaxOperands = 6;

  Handler run = nullptr;
  const Opcode *opcode = nullptr; // Null if unsupported.
  bool mayEndTurn = false;        // Shared, or able to close a loop.
  bool writesExec = false;
  u8 operandCount = 0;
  u32 modifiers = 0;
  std::array<Operand, kMaxOperands> operands;
  std::array<i32, unsigned(Modifier::Count)> values = {};
  std::array<i8, kLanes> dppSource = {}; // The lane that each lane reads, or -1.

  bool has(Modifier modifier) const { return modifiers >> unsigned(modifier) & 1; }
  i32 get(Modifier modifier, i32 otherwise = 0) const {
    return has(modifier) ? values[unsigned(modifier)] : otherwise;
  }
  bool is(Trait trait) const { return opcode && opcode->traits & trait; }
  const Operand &operator[](unsigned index) const { return operands[index]; }
};

} // namespace executor
