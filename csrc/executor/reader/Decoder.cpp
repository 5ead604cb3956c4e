#include "reader/Decoder.h"

#include "isa/Numbers.h"
#include "program/Chip.h"

namespace executor {
namespace {

template <class T> using Names = std::initializer_list<std::pair<Text, T>>;

template <class T> std::optional<T> lookUp(Names<T> names, Text name) {
  for (const auto &entry : names)
    if (entry.first == name)
      return entry.second;
  return std::nullopt;
}

// clang-format off
const Names<Modifier> kModifiers = {
    {"offset", Modifier::Offset}, {"offset0", Modifier::Offset0}, {"offset1", Modifier::Offset1},
    {"offen", Modifier::Offen}, {"lds", Modifier::Lds},
    {"glc", Modifier::Glc}, {"sc0", Modifier::Glc}, {"slc", Modifier::Slc}, {"nt", Modifier::Slc},
    {"sc1", Modifier::Sc1}, {"scc", Modifier::Sc1},
    {"clamp", Modifier::Clamp}, {"mul", Modifier::Multiply}, {"div", Modifier::Divide},
    {"op_sel", Modifier::OpSel}, {"op_sel_hi", Modifier::OpSelHi},
    {"neg_lo", Modifier::NegLo}, {"neg_hi", Modifier::NegHi},
    {"dst_sel", Modifier::DstSel}, {"dst_unused", Modifier::DstUnused},
    {"src0_sel", Modifier::Src0Sel}, {"src1_sel", Modifier::Src1Sel},
    {"row_mask", Modifier::RowMask}, {"bank_mask", Modifier::BankMask},
    {"bound_ctrl", Modifier::BoundCtrl},
    {"cbsz", Modifier::Cbsz}, {"abid", Modifier::Abid}, {"blgp", Modifier::Blgp},
    {"vmcnt", Modifier::VmCount}, {"lgkmcnt", Modifier::LgkmCount}, {"expcnt", Modifier::ExpCount}};

const Names<i32> kSelects = {
    {"BYTE_0", Byte0}, {"BYTE_1", Byte1}, {"BYTE_2", Byte2}, {"BYTE_3", Byte3},
    {"WORD_0", Word0}, {"WORD_1", Word1}, {"DWORD", Dword}};
const Names<i32> kUnused = {
    {"UNUSED_PAD", UnusedPad}, {"UNUSED_SEXT", UnusedSext}, {"UNUSED_PRESERVE", UnusedPreserve}};

/// A name's first register and its width.
const Names<std::pair<u16, u8>> kSpecialRegisters = {
    {"vcc", {kVcc, 2}}, {"vcc_lo", {kVcc, 1}}, {"vcc_hi", {kVcc + 1, 1}},
    {"exec", {kExec, 2}}, {"exec_lo", {kExec, 1}}, {"exec_hi", {kExec + 1, 1}},
    {"flat_scratch", {kFlatScratch, 2}},
    {"flat_scratch_lo", {kFlatScratch, 1}}, {"flat_scratch_hi", {kFlatScratch + 1, 1}},
    {"xnack_mask", {kXnackMask, 2}}, {"m0", {kM0, 1}}, {"src_scc", {kScc, 1}}};

const Names<u64> kApertures = {
    {"src_shared_base", kLdsAperture}, {"src_shared_limit", kLdsAperture + 0xffffffff},
    {"src_private_base", kScratchAperture}, {"src_private_limit", kScratchAperture + 0xffffffff}};

/// The lane that `lane` reads under a DPP control with argument `n`, or -1. A row is 16 lanes.
const Names<int (*)(int lane, int n)> kDppControls = {
    {"quad_perm", [](int lane, int n) { return (lane & ~3) | (n >> 2 * (lane & 3) & 3); }},
    {"row_shl", [](int lane, int n) { return (lane & 15) + n < 16 ? lane + n : -1; }},
    {"row_shr", [](int lane, int n) { return (lane & 15) >= n ? lane - n : -1; }},
    {"row_ror", [](int lane, int n) { return (lane & ~15) | ((lane - n) & 15); }},
    {"wave_shl", [](int lane, int) { return lane < 63 ? lane + 1 : -1; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_newbcast", [](int lane, int n) { return (lane & ~15) | (n & 15); }},
    {"row_bcast", [](int lane, int n) { return n == 15 ? (lane & ~15) - 1 : lane >= 32 ? 31 : -1; }}};
// clang-format on

/// Packs a list such as `0,1,1`, first item lowest.
i32 packList(const std::vector<Text> &items, unsigned bitsEach) {
  if (items.size() > 4)
    throw AssemblyError("a modifier's list has more than four items");
  i32 packed = 0;
  for (size_t i = 0; i < items.size(); ++i)
    packed |= expectNumber(items[i], lowBits(bitsEach)) << i * bitsEach;
  return packed;
}

/// Encodes `swizzle(...)` as the offset of `ds_swizzle_b32`: lane = ((lane & and) | or) ^ xor.
i32 parseSwizzle(Text text) {
  std::vector<Text> words = splitWords(text);
  auto masks = [](u32 andMask, u32 orMask, u32 xorMask) {
    return (andMask & 31) | (orMask & 31) << 5 | (xorMask & 31) << 10;
  };
  if (words.size() == 5 && words[0] == "QUAD_PERM")
    return 0x8000 | packList({words.begin() + 1, words.end()}, 2);
  if (words.size() == 2 && words[0] == "SWAP")
    return masks(31, 0, expectNumber(words[1], 16));
  if (words.size() == 2 && words[0] == "REVERSE")
    return masks(31, 0, expectNumber(words[1], 32) - 1);
  if (words.size() == 3 && words[0] == "BROADCAST")
    return masks(32 - expectNumber(words[1], 32), expectNumber(words[2], 31), 0);
  if (words.size() != 2 || words[0] != "BITMASK_PERM" || !stripAround(words[1], "\"", "\""))
    throw NotModelled{"the swizzle " + quote(text)};
  u32 andMask = 0, orMask = 0, xorMask = 0;
  for (char c : words[1]) {
    andMask = andMask << 1 | (c == 'p' || c == 'i');
    orMask = orMask << 1 | (c == '1');
    xorMask = xorMask << 1 | (c == 'i');
  }
  return masks(andMask, orMask, xorMask);
}

i32 parseModifierValue(Modifier modifier, Text text) {
  std::optional<i64> value;
  if (modifier == Modifier::DstUnused)
    value = lookUp(kUnused, text);
  else if (modifier >= Modifier::DstSel && modifier <= Modifier::Src1Sel)
    value = lookUp(kSelects, text);
  else if (text.empty())
    value = 1;
  else if (stripAround(text, "[", "]"))
    value = packList(splitWords(text), 1);
  else if (stripAround(text, "swizzle(", ")"))
    value = parseSwizzle(text);
  else
    value = parseInteger(text);
  if (!value || *value != i32(*value))
    throw AssemblyError("a modifier cannot have the value " + quote(text));
  return *value;
}

/// Returns false if `word` is no modifier.
bool parseModifier(Text word, Instruction &instruction) {
  Text value = word, name = takeUntil(value, ":(");
  if (word.size() > name.size() && word[name.size()] == '(')
    stripSuffix(value, ")");
  std::optional<Modifier> modifier = lookUp(kModifiers, name);
  if (modifier) {
    instruction.values[unsigned(*modifier)] = parseModifierValue(*modifier, value);
  } else if (auto control = lookUp(kDppControls, name)) {
    int n = value.empty()                  ? 0
            : stripAround(value, "[", "]") ? packList(splitWords(value), 2)
                                           : expectNumber(value, 31);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      instruction.dppSource[lane] = (*control)(lane, n);
    modifier = Modifier::Dpp;
  } else {
    return false;
  }
  instruction.modifiers |= modifierSet({*modifier});
  return true;
}

Operand scalarRegister(u16 index, u8 dwords) {
  return {0, index, Operand::Sgpr, Type::B32, dwords};
}

std::optional<Operand> parseRegister(Text word) {
  if (auto special = lookUp(kSpecialRegisters, word))
    return scalarRegister(special->first, special->second);
  Text range = word;
  Operand operand;
  operand.kind = stripPrefix(range, "s")   ? Operand::Sgpr
                 : stripPrefix(range, "v") ? Operand::Vgpr
                 : stripPrefix(range, "a") ? Operand::Agpr
                                           : Operand::Off;
  if (operand.kind == Operand::Off || !(stripAround(range, "[", "]") || parseInteger(range)))
    return std::nullopt;
  u32 largest = (operand.kind == Operand::Sgpr ? u32(kGeneralSgprs) : kVgprs) - 1;
  u32 first = expectNumber(takeUntil(range, ":"), largest);
  u32 last = range.empty() ? first : expectNumber(range, largest);
  if (last < first || last - first >= 32)
    throw AssemblyError(quote(word) + " is not a range of 1 to 32 registers");
  operand.index = first, operand.dwords = last - first + 1;
  return operand;
}

/// Encodes `hwreg(HW_REG_MODE, offset, size)` as the hardware does.
i64 parseHardwareRegister(Text text) {
  std::vector<Text> words = splitWords(text);
  if (words.empty() || words[0] != "HW_REG_MODE")
    throw NotModelled{"the hardware register " + quote(text)};
  if (words.size() != 3)
    return 1 | 31 << 11;
  return 1 | expectNumber(words[1], 31) << 6 | ((expectNumber(words[2], 32) - 1) & 31) << 11;
}

u64 parseIndexedPositions(Text text) {
  u64 positions = 0;
  for (Text word : splitWords(text))
    if (auto bit = lookUp<u64>({{"SRC0", 1}, {"SRC1", 2}, {"SRC2", 4}, {"DST", 8}}, word))
      positions |= *bit;
    else
      throw AssemblyError(quote(word) + " is not a position that can be indexed");
  return positions;
}

/// A constant's bits depend on its slot, so until then `type` says whether it was written as a
/// float.
Operand parseBareOperand(Text word, const SymbolResolver &resolve) {
  if (word == "off")
    return {};
  if (std::optional<Operand> operand = parseRegister(word))
    return *operand;
  if (std::optional<i64> value = parseInteger(word))
    return {u64(*value), 0, Operand::Constant};
  if (std::optional<u64> address = lookUp(kApertures, word))
    return {*address, 0, Operand::Constant};
  if (stripAround(word, "hwreg(", ")"))
    return {u64(parseHardwareRegister(word)), 0, Operand::Constant};
  if (stripAround(word, "gpr_idx(", ")"))
    return {parseIndexedPositions(word), 0, Operand::Constant};
  double real;
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), real);
  if (error == std::errc() && end == word.data() + word.size() && std::isfinite(real))
    return {bitCast<u64>(real), 0, Operand::Constant, Type::F64};
  if (std::optional<Operand> operand = resolve(word))
    return *operand;
  if (startsWith(word, ".L"))
    throw AssemblyError("the label " + quote(word) + " is not defined");
  throw NotModelled{"the operand or modifier " + quote(word)};
}

Operand parseOperand(Text word, const SymbolResolver &resolve) {
  bool isNumber = word.size() > 1 && word[1] >= '0' && word[1] <= '9';
  bool negate = (!isNumber && stripPrefix(word, "-")) || stripAround(word, "neg(", ")");
  bool absolute = stripAround(word, "|", "|") || stripAround(word, "abs(", ")");
  bool signExtend = stripAround(word, "sext(", ")");
  Operand operand = parseBareOperand(word, resolve);
  operand.negate = negate, operand.absolute = absolute, operand.signExtend = signExtend;
  return operand;
}

u64 encodeConstant(const Operand &written, Type type) {
  if (written.type == Type::F64) {
    double real = bitCast<double>(written.value);
    return isHalfWord(type)      ? Half(real).bits
           : dwordsOf(type) == 1 ? toBits(float(real))
                                 : written.value;
  }
  // A 32-bit literal is the high half of a double. Up to 64 it is an inline integer.
  if (type == Type::F64 && written.value > 64 && written.value <= 0xffffffff)
    return written.value << 32;
  return dwordsOf(type) == 1 ? u32(written.value) : written.value;
}

void conform(Operand &operand, const Slot &slot, Text word) {
  bool isRegister = operand.kind & (Operand::Sgpr | Operand::Vgpr | Operand::Agpr);
  bool hasSigns = operand.negate || operand.absolute || operand.signExtend;
  if (!(operand.kind & slot.kinds) || (hasSigns && !slot.takesSigns))
    throw AssemblyError(quote(word) + " is the wrong kind of operand here");
  if (isRegister && slot.dwords && operand.dwords != slot.dwords)
    throw AssemblyError(quote(word) + " must be " + std::to_string(slot.dwords) +
                        " registers wide");
  if (operand.kind == Operand::Constant)
    operand.value = encodeConstant(operand, slot.type), operand.dwords = slot.dwords;
  operand.type = slot.type, operand.isOutput = slot.isOutput;
}

void appendImplicitOperands(Instruction &instruction) {
  auto append = [&](Operand operand, Type type) {
    operand.type = type, operand.isOutput = false;
    instruction.operands.at(instruction.operandCount++) = operand;
  };
  if (instruction.is(ReadsOutput))
    append(instruction[0], instruction[0].type);
  if (instruction.is(ReadsVcc))
    append(scalarRegister(kVcc, 2), Type::Mask);
  if (instruction.is(ReadsScc))
    append(scalarRegister(kScc, 1), Type::B32);
}

} // namespace

Instruction decode(Text line, const SymbolResolver &resolve) {
  Text name = opcodeName(takeUntil(line, " \t"));
  Instruction instruction;
  if (!(instruction.opcode = Table::find(name)))
    throw NotModelled{"the instruction " + quote(name)};

  std::vector<Text> words;
  for (Text word : splitWords(line))
    if (word != "&" && !parseModifier(word, instruction))
      words.push_back(word);
  if (instruction.has(Modifier::Clamp))
    if (const Opcode *saturating = Table::find(std::string(name) + " clamp"))
      instruction.opcode = saturating;
  const Opcode &opcode = *instruction.opcode;
  if (instruction.modifiers & ~opcode.modifiers)
    throw NotModelled{quote(name) + " with these modifiers"};

  if (words.size() >= Instruction::kMaxOperands)
    throw AssemblyError(quote(name) + " has too many operands");
  for (Text word : words)
    instruction.operands[instruction.operandCount++] = parseOperand(word, resolve);
  Slots slots = opcode.slotsFor ? opcode.slotsFor(instruction) : opcode.slots;
  if (slots.size() != words.size())
    throw AssemblyError(quote(name) + " takes " + std::to_string(slots.size()) + " operands, not " +
                        std::to_string(words.size()));
  instruction.writesExec = instruction.is(SetsExec);
  for (size_t i = 0; i < slots.size(); ++i) {
    Operand &operand = instruction.operands[i];
    conform(operand, slots[i], words[i]);
    instruction.writesExec |=
        operand.isOutput && operand.kind == Operand::Sgpr && operand.index >= kExec;
  }
  appendImplicitOperands(instruction);
  instruction.run = opcode.run;
  instruction.mayEndTurn = instruction.is(Shared);
  return instruction;
}

} // namespace executor
