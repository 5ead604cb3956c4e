#include "isa/VectorUnit.h"

#include "machine/Wave.h"

namespace executor {
namespace {

using M = Modifier;
constexpr u32 kSdwa = modifierSet({M::DstSel, M::DstUnused, M::Src0Sel, M::Src1Sel});
constexpr u32 kDpp = modifierSet({M::Dpp, M::RowMask, M::BankMask, M::BoundCtrl});
constexpr u32 kOutputModifiers = modifierSet({M::Clamp, M::Multiply, M::Divide});
constexpr u32 kPacked = modifierSet({M::OpSel, M::OpSelHi, M::NegLo, M::NegHi});

/// MODE for rounding to nearest with denormals kept.
constexpr u32 kUsualMode = 0x3f0;

struct Sources {
  const u32 *lanes[4];
  alignas(32) u32 buffers[4][2 * kLanes];

  /// Replaces each lane of a source, or of its high half, with `change(value)`.
  template <class F> void transform(unsigned i, F change, unsigned half = 0) {
    for (unsigned part = 0; lanes[i] != buffers[i] && part <= half; ++part)
      writeLanes(buffers[i] + part * kLanes, lanes[i] + part * kLanes, kAllLanes);
    lanes[i] = buffers[i];
    for (size_t lane = 0; lane < kLanes; ++lane)
      buffers[i][half * kLanes + lane] = change(buffers[i][half * kLanes + lane]);
  }
};

const Signature &signatureOf(const Opcode &opcode) { return opcode.kept<Signature>(); }

void applyLoop(const Opcode &opcode, const Sources &sources, LaneResults &results,
               size_t eights = kLanes / 8) {
  reinterpret_cast<LaneLoop>(opcode.function)(opcode, sources.lanes, eights, results);
}

void expandMask(u64 mask, u32 *lanes) {
  for (u32 i = 0; i < 32; ++i)
    lanes[i] = u32(mask) >> i & 1, lanes[i + 32] = u32(mask >> 32) >> i & 1;
}

u64 packFlags(const u32 *flags) {
  u32 low = 0, high = 0;
  for (u32 i = 0; i < 32; ++i)
    low |= flags[i] << i, high |= flags[i + 32] << i;
  return join(low, high);
}

inline const u32 *fetch(Wave &wave, const Operand &operand, u32 *buffer) {
  if (operand.kind == Operand::Vgpr)
    return wave.vgpr(operand.index);
  u64 value = wave.scalar(operand);
  if (operand.type == Type::Mask) {
    expandMask(value, buffer);
    return buffer;
  }
  std::fill_n(buffer, kLanes, u32(value));
  if (operand.dwords == 2)
    std::fill_n(buffer + kLanes, kLanes, u32(value >> 32));
  return buffer;
}

void applySigns(Sources &sources, unsigned i, Type type, bool absolute, bool negate) {
  if (!absolute && !negate)
    return;
  u32 sign = isHalfWord(type) ? 0x8000 : 0x80000000;
  u32 keep = absolute ? ~sign : ~0u, flip = negate ? sign : 0;
  sources.transform(i, [=](u32 x) { return (x & keep) ^ flip; }, dwordsOf(type) - 1);
}

unsigned shiftOf(i32 select) { return select < Word0 ? 8 * select : select == Word1 ? 16 : 0; }
unsigned widthOf(i32 select) { return select < Word0 ? 8 : select < Dword ? 16 : 32; }

void selectField(Sources &sources, unsigned i, i32 select, bool isSigned) {
  if (select == Dword)
    return;
  unsigned down = 32 - widthOf(select), up = down - shiftOf(select);
  u32 keep = isSigned ? ~0u : lowBits(widthOf(select));
  sources.transform(i, [=](u32 x) { return (i32(x << up) >> down) & keep; });
}

/// Moves the first source between lanes, and returns the lanes that get a result.
u64 applyDpp(const Instruction &instruction, u64 exec, Sources &sources, unsigned dwords) {
  u32 isValid[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane)
    isValid[lane] = instruction.dppSource[lane] >= 0;
  for (size_t lane = 0; exec != kAllLanes && lane < kLanes; ++lane)
    isValid[lane] &= exec >> (instruction.dppSource[lane] & 63);
  for (unsigned half = 0; half < dwords; ++half) {
    u32 moved[kLanes];
    const u32 *from = sources.lanes[0] + half * kLanes;
    for (size_t lane = 0; lane < kLanes; ++lane)
      moved[lane] = from[instruction.dppSource[lane] & 63] & -isValid[lane];
    writeLanes(sources.buffers[0] + half * kLanes, moved, kAllLanes);
  }
  sources.lanes[0] = sources.buffers[0];
  u64 valid = packFlags(isValid);
  u64 rows = 0, banks = 0;
  for (unsigned i = 0; i < 4; ++i) {
    rows |= u64(instruction.get(M::RowMask, 15) >> i & 1) * 0xffff << 16 * i;
    banks |= u64(instruction.get(M::BankMask, 15) >> i & 1) * 0x000f000f000f000f << 4 * i;
  }
  return exec & rows & banks & (instruction.has(M::BoundCtrl) ? kAllLanes : valid);
}

u32 flushed(u32 bits) { return bits & 0x7f800000 ? bits : bits & 0x80000000; }

template <class T>
[[gnu::noinline]] void scaleAndClamp(const Instruction &instruction, u32 *values) {
  double scale = double(instruction.get(M::Multiply, 1)) / instruction.get(M::Divide, 1);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    double x = readLane<T>(values, lane) * scale;
    u64 bits = toBits(T(!instruction.has(M::Clamp) ? x : x > 0 ? std::min(x, 1.0) : 0));
    values[lane] = bits, values[lane + kLanes] = bits >> 32;
  }
}

/// Makes the host round and saturate as MODE says.
class ModeScope {
public:
  ModeScope(u32 rounding, bool saturates) : isUnusual(rounding || saturates) {
    static constexpr int kRoundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (isUnusual)
      std::fesetround(kRoundings[rounding]), overflowSaturates = saturates;
  }
  ~ModeScope() {
    if (isUnusual)
      std::fesetround(FE_TONEAREST), overflowSaturates = false;
  }

private:
  bool isUnusual;
};

/// Runs the opcode under MODE's rounding and denormal settings, then `clamp`, `mul` and `div`.
void compute(Wave &wave, const Instruction &instruction, Sources &sources, LaneResults &results) {
  const Signature &signature = signatureOf(*instruction.opcode);
  u32 mode = wave.sgpr[kMode];
  if (instruction.is(Flushes))
    mode &= ~0x30;
  for (unsigned i = 0; i < signature.sourceCount; ++i)
    if (signature.sources[i] == Type::F32 && !(mode & 0x10))
      sources.transform(i, flushed);

  u32 rounding =
      isFloat(signature.result) ? mode >> (signature.result == Type::F32 ? 0 : 2) & 3 : 0;
  {
    ModeScope scope(rounding, mode & kModeFp16Overflow);
    applyLoop(*instruction.opcode, sources, results);
  }

  if (signature.result == Type::F32 && !(mode & 0x20))
    for (unsigned lane = 0; lane < kLanes; ++lane)
      results.values[lane] = flushed(results.values[lane]);
  if (instruction.modifiers & kOutputModifiers && isFloat(signature.result))
    (signature.result == Type::F16   ? scaleAndClamp<Half>
     : signature.result == Type::F32 ? scaleAndClamp<float>
                                     : scaleAndClamp<double>)(instruction, results.values);
}

/// Moves each result into a field of the register that holds `old`.
void placeField(u32 *values, const u32 *old, i32 select, i32 unused) {
  unsigned shift = shiftOf(select), down = 32 - widthOf(select);
  u32 field = lowBits(widthOf(select)) << shift;
  u32 keepNew = unused == UnusedSext ? ~0u : field, keepOld = unused == UnusedPreserve ? ~field : 0;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    values[lane] =
        (u32(i32(values[lane] << down) >> down) << shift & keepNew) | (old[lane] & keepOld);
}

inline void writeResults(Wave &wave, const Instruction &instruction, const LaneResults &results,
                         u64 lanes) {
  const Signature &signature = signatureOf(*instruction.opcode);
  if (signature.hasValue)
    for (unsigned i = 0; i < instruction[0].dwords; ++i)
      writeLanes(wave.vgpr(instruction[0].index + i), results.values + i * kLanes, lanes);
  if (signature.hasFlag) {
    u64 mask = packFlags(results.flags) & lanes;
    wave.setScalar(instruction[signature.hasValue], mask);
    if (instruction.is(SetsExec))
      wave.setPair(kExec, mask);
  }
}

/// Runs an instruction after `s_set_gpr_idx_on`. Out of range, a source is v0 and a result is lost.
[[gnu::noinline]] void runIndexed(Wave &wave, Instruction instruction) {
  const Signature &signature = signatureOf(*instruction.opcode);
  u32 m0 = wave.sgpr[kM0], firstSource = signature.hasValue + signature.hasFlag;
  for (unsigned i = 0; i < instruction.operandCount; ++i) {
    Operand &operand = instruction.operands[i];
    if (operand.kind != Operand::Vgpr || !(m0 >> (i < firstSource ? 15 : 12 + i - firstSource) & 1))
      continue;
    operand.index += u8(m0);
    if ((operand.index + operand.dwords) * kLanes <= wave.vgprs.size())
      continue;
    if (operand.isOutput)
      return;
    operand.index = 0;
  }
  wave.sgpr[kMode] &= ~kModeIndexing;
  instruction.run(wave, instruction);
  wave.sgpr[kMode] |= kModeIndexing;
}

void runVector(Wave &wave, const Instruction &instruction) {
  if (wave.sgpr[kMode] & kModeIndexing)
    return runIndexed(wave, instruction);
  const Signature &signature = signatureOf(*instruction.opcode);
  const Operand *operands = &instruction[signature.hasValue + signature.hasFlag];
  Sources sources;
  LaneResults results;
  u64 lanes = wave.exec();
  bool isPlain = !instruction.modifiers && !instruction.is(Trait(KeepsHalf | Flushes)) &&
                 wave.sgpr[kMode] == kUsualMode;
  for (unsigned i = 0; i < signature.sourceCount; ++i) {
    sources.lanes[i] = fetch(wave, operands[i], sources.buffers[i]);
    isPlain &= !operands[i].absolute && !operands[i].negate;
  }
  if (isPlain) {
    // Synchronising code mostly runs in lane 0 alone.
    bool isNarrow = lanes < 256;
    if (isNarrow && signature.hasFlag)
      std::fill_n(results.flags, kLanes, 0);
    applyLoop(*instruction.opcode, sources, results, isNarrow ? 1 : kLanes / 8);
    return writeResults(wave, instruction, results, lanes);
  }

  if (instruction.has(M::Dpp))
    lanes = applyDpp(instruction, lanes, sources, dwordsOf(signature.sources[0]));
  for (unsigned i = 0; i < signature.sourceCount; ++i) {
    i32 select = instruction.get(M::OpSel) >> i & 1 ? Word1 : Dword;
    if (i < 2)
      select = instruction.get(i ? M::Src1Sel : M::Src0Sel, select);
    if (dwordsOf(signature.sources[i]) == 1)
      selectField(sources, i, select, operands[i].signExtend);
    applySigns(sources, i, signature.sources[i], operands[i].absolute, operands[i].negate);
  }
  compute(wave, instruction, sources, results);
  bool toHighHalf = instruction.get(M::OpSel) >> signature.sourceCount & 1;
  if (signature.hasValue && instruction.has(M::DstSel))
    placeField(results.values, wave.vgpr(instruction[0].index), instruction.get(M::DstSel),
               instruction.get(M::DstUnused, UnusedPreserve));
  else if (isHalfWord(signature.result) && (toHighHalf || instruction.is(KeepsHalf)))
    placeField(results.values, wave.vgpr(instruction[0].index), toHighHalf ? Word1 : Word0,
               UnusedPreserve);
  writeResults(wave, instruction, results, lanes);
}

void runPacked(Wave &wave, const Instruction &instruction) {
  const Signature &signature = signatureOf(*instruction.opcode);
  bool isNarrow = isHalfWord(signature.result);
  LaneResults results[2];
  for (unsigned half = 0; half < 2; ++half) {
    i32 takesHigh = half ? instruction.get(M::OpSelHi, 7) : instruction.get(M::OpSel);
    i32 negates = instruction.get(half ? M::NegHi : M::NegLo);
    Sources sources;
    for (unsigned i = 0; i < signature.sourceCount; ++i) {
      const Operand &operand = instruction[1 + i];
      sources.lanes[i] = fetch(wave, operand, sources.buffers[i]);
      if (takesHigh >> i & 1 && isNarrow)
        selectField(sources, i, Word1, false);
      else if (takesHigh >> i & 1)
        sources.lanes[i] += kLanes;
      applySigns(sources, i, signature.sources[i], false, negates >> i & 1);
    }
    compute(wave, instruction, sources, results[half]);
  }
  u32 *low = results[0].values, *high = results[1].values;
  for (unsigned lane = 0; isNarrow && lane < kLanes; ++lane)
    low[lane] = pack(low[lane], high[lane]);
  writeLanes(wave.vgpr(instruction[0].index), low, wave.exec());
  if (!isNarrow)
    writeLanes(wave.vgpr(instruction[0].index + 1), high, wave.exec());
}

void runMixed(Wave &wave, const Instruction &instruction) {
  Select place = instruction.opcode->kept<VectorFunction<Select>>().function;
  Sources sources;
  for (unsigned i = 0; i < 3; ++i) {
    const Operand &operand = instruction[1 + i];
    sources.lanes[i] = fetch(wave, operand, sources.buffers[i]);
    // An inline float constant has been encoded as f32 already.
    bool isInlineFloat = operand.kind == Operand::Constant && operand.value >> 16;
    unsigned shift = instruction.get(M::OpSel) >> i & 1 ? 16 : 0;
    if (instruction.get(M::OpSelHi) >> i & 1 && !isInlineFloat)
      sources.transform(i, [=](u32 x) { return toBits(Half::fromBits(x >> shift).toFloat()); });
    applySigns(sources, i, Type::F32, operand.absolute, operand.negate);
  }
  LaneResults results;
  compute(wave, instruction, sources, results);
  u32 *output = wave.vgpr(instruction[0].index);
  if (place != Dword) {
    ModeScope scope(wave.sgpr[kMode] >> 2 & 3, wave.sgpr[kMode] & kModeFp16Overflow);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      results.values[lane] = Half(bitCast<float>(results.values[lane])).bits;
    placeField(results.values, output, place, UnusedPreserve);
  }
  writeLanes(output, results.values, wave.exec());
}

} // namespace

Opcode &VectorOps::add(const char *name, const Signature &signature, LaneLoop loop, u32 traits) {
  Slots slots;
  if (signature.hasValue)
    slots.push_back({vgprs(1).kinds, signature.result, dwordsOf(signature.result), true});
  if (signature.hasFlag)
    slots.push_back(sgprs(2).output());
  unsigned written = signature.sourceCount - countBits(traits & (ReadsOutput | ReadsVcc));
  for (unsigned i = 0; i < written; ++i) {
    Type type = signature.sources[i];
    slots.push_back(type == Type::Mask ? scalarSource(type) : anySource(type));
  }
  u32 modifiers = kSdwa | kDpp | modifierSet({M::OpSel});
  if (isFloat(signature.result))
    modifiers |= kOutputModifiers;
  else if (std::strstr(name, " clamp"))
    modifiers |= modifierSet({M::Clamp});
  Opcode &opcode = table.add(name, fastest<runVector>(), slots, traits, modifiers);
  opcode.function = reinterpret_cast<void (*)()>(loop);
  return opcode;
}

void VectorOps::packed(const std::string &name, const std::string &each) {
  Opcode &opcode = table.copy(name, each);
  opcode.run = fastest<runPacked>();
  opcode.modifiers = kPacked | (opcode.modifiers & modifierSet({M::Clamp}));
  for (Slot &slot : opcode.slots)
    slot.dwords = isHalfWord(slot.type) ? 1 : 2, slot.takesSigns = false;
  if (table.contains(each + " clamp"))
    packed(name + " clamp", each + " clamp");
}

void VectorOps::mixed(const std::string &name, const std::string &each, Select result) {
  Opcode &opcode = table.copy(name, each);
  opcode.run = fastest<runMixed>();
  opcode.keep(VectorFunction<Select>{signatureOf(opcode), result});
  opcode.modifiers = modifierSet({M::OpSel, M::OpSelHi, M::Clamp});
}

void VectorOps::alsoToExec(const std::string &comparison) {
  table.copy("v_cmpx" + comparison.substr(5), comparison).traits |= SetsExec;
}

std::vector<std::string> VectorOps::comparisonNames(const char *type) {
  std::vector<std::string> names = {"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
  if (type[0] == 'f')
    names = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
             "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  for (std::string &name : names)
    name = "v_cmp_" + name + "_" + type;
  return names;
}

} // namespace executor
