// The scalar unit: arithmetic, EXEC manipulation and control flow.

#include "isa/Numbers.h"
#include "machine/Wave.h"
#include "program/Program.h"

namespace executor {
namespace {

template <class F, class R, class... A, size_t... I>
void runScalar(Wave &wave, const Instruction &instruction, std::index_sequence<I...>) {
  using Result = ResultOf<R>;
  R result =
      instruction.opcode->kept<F>()(fromBits<A>(wave.scalar(instruction[Result::hasValue + I]))...);
  if constexpr (Result::hasValue) {
    wave.setScalar(instruction[0], toBits(Result::value(result)));
    if (instruction.opcode->traits & TestsResult)
      wave.sgpr[kScc] = Result::value(result) != 0;
  }
  if constexpr (Result::hasFlag)
    wave.sgpr[kScc] = Result::flag(result);
}

/// Turns a function into a scalar opcode. A last parameter of type Bit is SCC.
class ScalarOps {
public:
  explicit ScalarOps(Table &table) : table(table) {}

  template <class F> void operator()(const std::string &name, F function, u32 traits = 0) {
    define(name, function, &F::operator(), traits);
  }

  /// Defines s_NAME_b32, s_NAME_b64 and s_NAME_saveexec_b64.
  template <class F> void logic(const std::string &name, F function) {
    (*this)("s_" + name + "_b32", [=](u32 a, u32 b) -> u32 { return function(a, b); }, TestsResult);
    (*this)("s_" + name + "_b64", [=](u64 a, u64 b) { return function(a, b); }, TestsResult);
    toExec<true>("s_" + name + "_saveexec_b64", function);
  }

  /// EXEC becomes `function(source, EXEC)`. The output gets its old or its new value.
  template <bool SavesOld, class F> void toExec(const std::string &name, F function) {
    Handler run = [](Wave &wave, const Instruction &instruction) {
      u64 old = wave.exec(), exec = instruction.opcode->kept<F>()(wave.scalar(instruction[1]), old);
      wave.setScalar(instruction[0], SavesOld ? old : exec);
      wave.setPair(kExec, exec);
      wave.sgpr[kScc] = exec != 0;
    };
    table.add(name, run, {sgprs(2).output(), scalarSource(Type::B64)}, SetsExec | SetsScc)
        .keep(function);
  }

  /// Defines s_cmp_NAME_TYPE, and s_cmpk_NAME_TYPE with its 16-bit constant, for both signs.
  template <class F> void comparison(const std::string &name, F holds) {
    (*this)("s_cmp_" + name + "_i32", [=](i32 a, i32 b) { return holds(a, b); });
    (*this)("s_cmp_" + name + "_u32", [=](u32 a, u32 b) { return holds(a, b); });
    (*this)("s_cmpk_" + name + "_i32", [=](i32 a, i16 k) { return holds(a, k); });
    (*this)("s_cmpk_" + name + "_u32", [=](u32 a, u16 k) { return holds(a, k); });
  }

  template <class F> void branch(const std::string &name, F isTaken, u32 traits = 0) {
    Handler run = [](Wave &wave, const Instruction &instruction) {
      if (instruction.opcode->kept<F>()(wave))
        wave.pc = instruction[0].value;
    };
    table.add(name, run, {{Operand::Label, Type::B32, 0}}, traits).keep(isTaken);
  }

  Table &table;

private:
  template <class F, class R, class... A>
  void define(const std::string &name, F function, R (F::*)(A...) const, u32 traits) {
    Handler run = [](Wave &wave, const Instruction &instruction) {
      runScalar<F, R, A...>(wave, instruction, std::index_sequence_for<A...>());
    };
    add(name, run, signatureOf<R, A...>(), traits).keep(function);
  }

  [[gnu::noinline]] Opcode &add(const std::string &name, Handler run, Signature signature,
                                u32 traits) {
    Slots slots;
    if (signature.hasValue)
      slots.push_back(sgprs(dwordsOf(signature.result)).output());
    for (unsigned i = 0; i < signature.sourceCount; ++i)
      if (signature.sources[i] == Type::Mask)
        traits |= ReadsScc;
      else
        slots.push_back(scalarSource(signature.sources[i]));
    if (signature.hasFlag || traits & TestsResult)
      traits |= SetsScc;
    if (traits & ReadsOutput)
      slots.pop_back();
    return table.add(name, run, slots, traits);
  }
};

Flagged<u32> withCarry(u64 wide) { return {u32(wide), wide >> 32 != 0}; }
Flagged<u32> withOverflow(i64 wide) { return {u32(wide), wide != i32(wide)}; }
template <class T> Flagged<T> choose(bool takeFirst, T a, T b) {
  return {takeFirst ? a : b, takeFirst};
}
u32 fieldWidth(u32 field) { return field >> 16 & 127; }

void jump(Wave &wave, u64 address) {
  u64 offset = address - kCodeAddress;
  if (offset % 4 || offset / 4 >= wave.group->program.origins.size())
    throw Stop{Outcome::Fault, "jump to " + hex(address) + ", which is not an instruction"};
  wave.pc = offset / 4;
}

void call(Wave &wave, const Instruction &instruction) {
  u64 returnAddress = addressOfPc(wave.pc);
  jump(wave, wave.scalar(instruction[1]));
  wave.setScalar(instruction[0], returnAddress);
}

void waitForCounters(Wave &wave, const Instruction &instruction) {
  u32 vector = instruction.get(Modifier::VmCount, 63);
  u32 lgkm = instruction.get(Modifier::LgkmCount, 15);
  if (instruction.operandCount) {
    u32 encoded = instruction[0].value;
    vector = (encoded & 15) | (encoded >> 14 & 3) << 4, lgkm = encoded >> 8 & 15;
  }
  Scoreboard &scoreboard = wave.scoreboard;
  scoreboard.waitFor(Scoreboard::Vector, vector);
  scoreboard.waitFor(Scoreboard::Lds, lgkm);
  if (lgkm == 0)
    scoreboard.waitFor(Scoreboard::Scalar, 0);
  wave.group->unit.complete(wave.index, scoreboard.completed(Scoreboard::Vector));
}

/// The barrier counts waves, whatever their EXEC.
void arriveAtBarrier(Wave &wave, const Instruction &) {
  ++wave.group->counters.barriers;
  wave.group->counters.divergentBarriers += (wave.threads & ~wave.exec()) != 0;
  wave.state = Wave::AtBarrier;
}

void trap(Wave &, const Instruction &instruction) {
  if (instruction[0].value != 3) // A breakpoint does nothing without a debugger.
    throw Stop{Outcome::Fault, "the kernel trapped, as it does when an assertion fails"};
}

u32 modeField(u32 hardwareRegister) {
  if (hardwareRegister % 64 != 1)
    throw Stop{Outcome::Unsupported, "the executor models no hardware register but MODE"};
  return lowBits((hardwareRegister >> 11 & 31) + 1) << (hardwareRegister >> 6 & 31);
}

void setMode(Wave &wave, const Instruction &instruction) {
  u32 field = modeField(instruction[0].value), old = wave.sgpr[kMode];
  u32 mode = (old & ~field) | (wave.scalar(instruction[1]) << firstLane(field) & field);
  if ((mode ^ old) & ~(0x3f | kModeFp16Overflow))
    throw Stop{Outcome::Unsupported,
               "the executor models only MODE's rounding, f32 denormal and FP16_OVFL bits"};
  wave.sgpr[kMode] = mode;
}

void getMode(Wave &wave, const Instruction &instruction) {
  u32 field = modeField(instruction[1].value);
  wave.setScalar(instruction[0], (wave.sgpr[kMode] & field) >> firstLane(field));
}

/// From here on, M0 is added to the vector registers in the chosen positions.
void startIndexing(Wave &wave, const Instruction &instruction) {
  wave.sgpr[kM0] = (wave.sgpr[kM0] & ~0xf0ff) | u8(wave.scalar(instruction[0])) |
                   instruction[1].value % 16 << 12;
  wave.sgpr[kMode] |= kModeIndexing;
}

/// M0 is added to the register in position `Indexed`. Out of range, it stands for s0 or for
/// nothing.
template <unsigned Indexed> void moveRelative(Wave &wave, const Instruction &instruction) {
  Operand operands[] = {instruction[0], instruction[1]};
  u64 index = u64(operands[Indexed].index) + wave.sgpr[kM0];
  bool isInRange = index + operands[Indexed].dwords <= kGeneralSgprs;
  operands[Indexed].index = isInRange ? index : 0;
  if (isInRange || Indexed == 1)
    wave.setScalar(operands[0], wave.scalar(operands[1]));
}

void readClock(Wave &wave, const Instruction &instruction) {
  ++wave.group->counters.clockReads;
  wave.setScalar(instruction[0], wave.group->counters.instructions);
  wave.scoreboard.issue(Scoreboard::Scalar, &instruction[0]);
}

// clang-format off
void addArithmetic(ScalarOps &op) {
  op("s_mov_b32", [](u32 a) { return a; });
  op("s_mov_b64", [](u64 a) { return a; });
  op("s_movk_i32", [](i16 k) -> i32 { return k; });
  op("s_cselect_b32", [](u32 a, u32 b, Bit scc) { return scc ? a : b; });
  op("s_cselect_b64", [](u64 a, u64 b, Bit scc) { return scc ? a : b; });
  op("s_cmov_b32", [](u32 a, u32 old, Bit scc) { return scc ? a : old; }, ReadsOutput);
  op("s_cmov_b64", [](u64 a, u64 old, Bit scc) { return scc ? a : old; }, ReadsOutput);
  op("s_cmovk_i32", [](i16 k, i32 old, Bit scc) { return scc ? k : old; }, ReadsOutput);
  op("s_add_u32", [](u32 a, u32 b) { return withCarry(u64(a) + b); });
  op("s_sub_u32", [](u32 a, u32 b) { return withCarry(u64(a) - b); });
  op("s_addc_u32", [](u32 a, u32 b, Bit scc) { return withCarry(u64(a) + b + scc); });
  op("s_subb_u32", [](u32 a, u32 b, Bit scc) { return withCarry(u64(a) - b - scc); });
  op("s_add_i32", [](i32 a, i32 b) { return withOverflow(i64(a) + b); });
  op("s_sub_i32", [](i32 a, i32 b) { return withOverflow(i64(a) - b); });
  op("s_addk_i32", [](i16 k, i32 old) { return withOverflow(i64(old) + k); }, ReadsOutput);
  for (unsigned n = 1; n <= 4; ++n)
    op("s_lshl" + std::to_string(n) + "_add_u32", [n](u32 a, u32 b) { return withCarry((u64(a) << n) + b); });
  op("s_mul_i32", [](u32 a, u32 b) { return a * b; });
  op("s_mulk_i32", [](i16 k, u32 old) { return old * k; }, ReadsOutput);
  op("s_mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64(a) * b >> 32; });
  op("s_mul_hi_i32", [](i32 a, i32 b) -> u32 { return i64(a) * b >> 32; });
  op("s_min_i32", [](i32 a, i32 b) { return choose(a < b, a, b); });
  op("s_min_u32", [](u32 a, u32 b) { return choose(a < b, a, b); });
  op("s_max_i32", [](i32 a, i32 b) { return choose(a > b, a, b); });
  op("s_max_u32", [](u32 a, u32 b) { return choose(a > b, a, b); });
  op("s_abs_i32", [](i32 a) -> u32 { return std::abs(i64(a)); }, TestsResult);
  op("s_absdiff_i32", [](u32 a, u32 b) -> u32 { return std::abs(i64(i32(a - b))); }, TestsResult);
  op("s_sext_i32_i8", [](u32 a) -> i32 { return i8(a); });
  op("s_sext_i32_i16", [](u32 a) -> i32 { return i16(a); });
  op("s_cmp_eq_u64", [](u64 a, u64 b) { return a == b; });
  op("s_cmp_lg_u64", [](u64 a, u64 b) { return a != b; });
  op.comparison("eq", [](i64 a, i64 b) { return a == b; });
  op.comparison("lg", [](i64 a, i64 b) { return a != b; });
  op.comparison("lt", [](i64 a, i64 b) { return a < b; });
  op.comparison("le", [](i64 a, i64 b) { return a <= b; });
  op.comparison("gt", [](i64 a, i64 b) { return a > b; });
  op.comparison("ge", [](i64 a, i64 b) { return a >= b; });
}

void addBitOps(ScalarOps &op) {
  op.logic("and", [](u64 a, u64 b) { return a & b; });
  op.logic("or", [](u64 a, u64 b) { return a | b; });
  op.logic("xor", [](u64 a, u64 b) { return a ^ b; });
  op.logic("andn2", [](u64 a, u64 b) { return a & ~b; });
  op.logic("orn2", [](u64 a, u64 b) { return a | ~b; });
  op.logic("nand", [](u64 a, u64 b) { return ~(a & b); });
  op.logic("nor", [](u64 a, u64 b) { return ~(a | b); });
  op.logic("xnor", [](u64 a, u64 b) { return ~(a ^ b); });
  op.toExec<true>("s_andn1_saveexec_b64", [](u64 a, u64 exec) { return ~a & exec; });
  op.toExec<true>("s_orn1_saveexec_b64", [](u64 a, u64 exec) { return ~a | exec; });
  op.toExec<false>("s_andn1_wrexec_b64", [](u64 a, u64 exec) { return ~a & exec; });
  op.toExec<false>("s_andn2_wrexec_b64", [](u64 a, u64 exec) { return a & ~exec; });
  op("s_not_b32", [](u32 a) { return ~a; }, TestsResult);
  op("s_not_b64", [](u64 a) { return ~a; }, TestsResult);
  op("s_lshl_b32", [](u32 a, u32 n) { return a << n % 32; }, TestsResult);
  op("s_lshl_b64", [](u64 a, u32 n) { return a << n % 64; }, TestsResult);
  op("s_lshr_b32", [](u32 a, u32 n) { return a >> n % 32; }, TestsResult);
  op("s_lshr_b64", [](u64 a, u32 n) { return a >> n % 64; }, TestsResult);
  op("s_ashr_i32", [](i32 a, u32 n) { return a >> n % 32; }, TestsResult);
  op("s_ashr_i64", [](i64 a, u32 n) { return a >> n % 64; }, TestsResult);
  op("s_bfe_u32", [](u32 a, u32 f) -> u32 { return a >> f % 32 & lowBits(fieldWidth(f)); }, TestsResult);
  op("s_bfe_u64", [](u64 a, u32 f) { return a >> f % 64 & lowBits(fieldWidth(f)); }, TestsResult);
  op("s_bfe_i32", [](i32 a, u32 f) -> i32 { return signExtend(a >> f % 32, fieldWidth(f)); }, TestsResult);
  op("s_bfe_i64", [](i64 a, u32 f) { return signExtend(a >> f % 64, fieldWidth(f)); }, TestsResult);
  op("s_bfm_b32", [](u32 n, u32 at) -> u32 { return lowBits(n % 32) << at % 32; });
  op("s_bfm_b64", [](u32 n, u32 at) { return lowBits(n % 64) << at % 64; });
  op("s_brev_b32", [](u32 a) { return reverseBits(a); });
  op("s_brev_b64", [](u64 a) { return join(reverseBits(a >> 32), reverseBits(a)); });
  op("s_bcnt0_i32_b32", [](u32 a) { return 32 - countBits(a); }, TestsResult);
  op("s_bcnt0_i32_b64", [](u64 a) { return 64 - countBits(a); }, TestsResult);
  op("s_bcnt1_i32_b32", [](u32 a) { return countBits(a); }, TestsResult);
  op("s_bcnt1_i32_b64", [](u64 a) { return countBits(a); }, TestsResult);
  op("s_ff0_i32_b32", [](u32 a) { return lowestSetBit(~a); });
  op("s_ff0_i32_b64", [](u64 a) { return lowestSetBit(~a); });
  op("s_ff1_i32_b32", [](u32 a) { return lowestSetBit(a); });
  op("s_ff1_i32_b64", [](u64 a) { return lowestSetBit(a); });
  op("s_flbit_i32_b32", [](u32 a) { return leadingZeros(a); });
  op("s_flbit_i32_b64", [](u64 a) { return leadingZeros(a); });
  op("s_flbit_i32", [](i32 a) { return leadingZeros(u32(a ^ a >> 31)); });
  op("s_flbit_i32_i64", [](i64 a) { return leadingZeros(u64(a ^ a >> 63)); });
  op("s_bitset0_b32", [](u32 n, u32 old) { return old & ~(1u << n % 32); }, ReadsOutput);
  op("s_bitset0_b64", [](u32 n, u64 old) { return old & ~(u64(1) << n % 64); }, ReadsOutput);
  op("s_bitset1_b32", [](u32 n, u32 old) { return old | 1u << n % 32; }, ReadsOutput);
  op("s_bitset1_b64", [](u32 n, u64 old) { return old | u64(1) << n % 64; }, ReadsOutput);
  op("s_bitcmp0_b32", [](u32 a, u32 n) { return (a >> n % 32 & 1) == 0; });
  op("s_bitcmp0_b64", [](u64 a, u32 n) { return (a >> n % 64 & 1) == 0; });
  op("s_bitcmp1_b32", [](u32 a, u32 n) { return (a >> n % 32 & 1) == 1; });
  op("s_bitcmp1_b64", [](u64 a, u32 n) { return (a >> n % 64 & 1) == 1; });
  op("s_pack_ll_b32_b16", [](u32 a, u32 b) { return pack(a, b); });
  op("s_pack_lh_b32_b16", [](u32 a, u32 b) { return pack(a, b >> 16); });
  op("s_pack_hh_b32_b16", [](u32 a, u32 b) { return pack(a >> 16, b >> 16); });
}

void addControl(ScalarOps &op) {
  op.branch("s_branch", [](Wave &) { return true; }, Terminator);
  op.branch("s_cbranch_scc0", [](Wave &wave) { return !wave.sgpr[kScc]; });
  op.branch("s_cbranch_scc1", [](Wave &wave) { return wave.sgpr[kScc]; });
  op.branch("s_cbranch_vccz", [](Wave &wave) { return !wave.pair(kVcc); });
  op.branch("s_cbranch_vccnz", [](Wave &wave) { return wave.pair(kVcc); });
  op.branch("s_cbranch_execz", [](Wave &wave) { return !wave.exec(); });
  op.branch("s_cbranch_execnz", [](Wave &wave) { return wave.exec(); });

  Table &table = op.table;
  Slot number = {Operand::Constant, Type::B32, 1}, toPair = sgprs(2).output();
  table.add("s_getpc_b64", [](Wave &wave, const Instruction &i) { wave.setScalar(i[0], addressOfPc(wave.pc)); }, {toPair});
  table.add("s_setpc_b64", [](Wave &wave, const Instruction &i) { jump(wave, wave.scalar(i[0])); }, {sgprs(2)}, Shared | Terminator);
  table.add("s_swappc_b64", call, {toPair, sgprs(2)}, Shared);
  table.add("s_endpgm", [](Wave &wave, const Instruction &) { wave.state = Wave::Finished; }, {}, Shared | Terminator);
  table.add("s_barrier", arriveAtBarrier, {}, Shared);
  table.add("s_trap", trap, {number});
  table.add("s_setreg_b32", setMode, {number, sgprs(1)});
  table.add("s_setreg_imm32_b32", setMode, {number, number});
  table.add("s_getreg_b32", getMode, {sgprs(1).output(), number});
  table.add("s_set_gpr_idx_on", startIndexing, {scalarSource(Type::B32), number});
  table.add("s_set_gpr_idx_off", [](Wave &wave, const Instruction &) { wave.sgpr[kMode] &= ~kModeIndexing; }, {});
  table.add("s_movreld_b32", moveRelative<0>, {sgprs(1).output(), scalarSource(Type::B32)});
  table.add("s_movreld_b64", moveRelative<0>, {toPair, scalarSource(Type::B64)});
  table.add("s_movrels_b32", moveRelative<1>, {sgprs(1).output(), sgprs(1)});
  table.add("s_movrels_b64", moveRelative<1>, {toPair, sgprs(2)});
  table.add("s_memtime", readClock, {toPair});
  table.add("s_memrealtime", readClock, {toPair});
  for (const char *hint : {"s_nop", "s_sleep", "s_setprio"})
    table.add(hint, [](Wave &, const Instruction &) {}, {number});
  for (const char *hint : {"s_wakeup", "s_icache_inv"})
    table.add(hint, [](Wave &, const Instruction &) {}, {});
  table.add("s_waitcnt", waitForCounters, {}, 0, modifierSet({Modifier::VmCount, Modifier::LgkmCount, Modifier::ExpCount}))
      .slotsFor = [](const Instruction &i) { return Slots(!i.modifiers, {Operand::Constant, Type::B32, 1}); };
}
// clang-format on

} // namespace

void addScalarOps(Table &table) {
  ScalarOps op(table);
  addArithmetic(op);
  addBitOps(op);
  addControl(op);
}

} // namespace executor
