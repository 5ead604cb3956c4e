#include "races/Influence.h"

#include "program/Dataflow.h"

#include <bitset>
#include <map>

namespace executor {
namespace {

using RegisterSet = std::bitset<kRegisterIds>;

/// What may depend on the load.
struct Taint {
  /// The registers that may in the lanes that are on, and in those that EXEC has switched off.
  RegisterSet active, parked;
  bool lds = false;

  bool any() const { return active.any() || parked.any() || lds; }
  /// Returns whether that added anything.
  bool add(const Taint &other) {
    Taint old = *this;
    active |= other.active, parked |= other.parked, lds |= other.lds;
    return active != old.active || parked != old.parked || lds != old.lds;
  }
};

bool isAnyIn(const Operand &operand, const RegisterSet &registers) {
  bool isIn = false;
  forEachRegister(operand, [&](unsigned id) { isIn |= registers[id]; });
  return isIn;
}

bool reads(const Instruction &instruction, const std::string &name, const Taint &taint) {
  RegisterSet visible = mentions(name, "readlane") ? taint.active | taint.parked : taint.active;
  bool isTainted = taint.lds && instruction.is(ReadsLds);
  forEachCondition(name, [&](unsigned id) { isTainted |= visible[id]; });
  for (const Operand &operand : instruction.operands)
    isTainted |= !operand.isOutput && isAnyIn(operand, visible);
  return isTainted;
}

/// Whether the value reaches global memory as anything but the data of a store.
bool steersAccess(const Instruction &instruction, const std::string &name, const Taint &taint) {
  if (instruction.is(ReadsGlobal))
    return reads(instruction, name, taint);
  unsigned data = mentions(name, "buffer_") ? 0 : 1;
  for (unsigned at = 0; instruction.is(WritesGlobal) && at < instruction.operandCount; ++at)
    if (at != data && isAnyIn(instruction[at], taint.active))
      return true;
  return false;
}

/// A spill through a buffer has no offset for each lane, or else uses the stack's own, s[0:3].
bool mayWriteScratch(const Instruction &instruction, const std::string &name) {
  if (mentions(name, "buffer_store"))
    return !instruction.has(Modifier::Offen) || instruction[2].index == 0;
  return instruction.is(WritesGlobal) && !mentions(name, "global_");
}

/// Past these, the analysis cannot tell where the value goes.
bool losesTrack(const Instruction &instruction, const std::string &name, bool readsIt,
                bool hasScratch) {
  bool steers = instruction.writesExec || instruction[0].kind == Operand::Label;
  bool maySpill = hasScratch && mayWriteScratch(instruction, name);
  for (const char *part : {"s_swappc", "s_setpc", "movrel", "gpr_idx", "v_swap"})
    if (mentions(name, part))
      return true;
  return readsIt && (steers || maySpill);
}

/// Whether it can only switch lanes off.
bool narrowsExec(const Instruction &instruction, const std::string &name) {
  bool startsFromExec = instruction[1].kind == Operand::Sgpr && instruction[1].index == kExec;
  return name == "s_and_saveexec_b64" || mentions(name, "v_cmpx") ||
         (startsFromExec && (name == "s_and_b64" || name == "s_andn2_b64"));
}

void advance(const Instruction &instruction, const std::string &name, bool readsIt, Taint &taint) {
  static const RegisterSet kVectors = ~RegisterSet() << kSgprs;
  // Some writes leave part of each lane, or some of the lanes that are on.
  bool keepsOld = instruction.is(KeepsHalf) || mentions(name, "d16") ||
                  mentions(name, "writelane") || instruction.has(Modifier::Dpp) ||
                  instruction.get(Modifier::DstUnused) == UnusedPreserve;
  forEachOutput(instruction, [&](size_t id) {
    taint.active[id] = readsIt || (id >= kSgprs && keepsOld && taint.active[id]);
  });
  if (instruction.is(SetsScc))
    taint.active[kScc] = readsIt;
  if (!instruction.writesExec)
    return;
  if (!narrowsExec(instruction, name))
    taint.active |= taint.parked;
  // LLVM ends a branch with this instruction. It is taken to switch every lane on again.
  taint.parked = name == "s_or_b64" ? RegisterSet() : taint.parked | (taint.active & kVectors);
}

Influence::Reach trace(const Program &program, u32 load, bool throughLds) {
  Influence::Reach reach = {std::vector<bool>(program.code.size())},
                   all = {std::vector<bool>(program.code.size(), true), true};
  // A buffer atomic returns its value in its data operand. Any other load with no output goes to
  // LDS.
  const Instruction &first = program.code[load];
  if (!first[0].isOutput && !first.is(WritesGlobal))
    return all;
  std::map<u32, Taint> before, pending;
  forEachRegister(first[0], [&](size_t id) { pending[load + 1].active.set(id); });
  while (!pending.empty()) {
    auto next = pending.extract(pending.begin());
    u32 pc = next.key();
    if (pc == program.origins.size() || !before[pc].add(next.mapped()))
      continue;
    Taint taint = before[pc];
    const Instruction &instruction = program.code[pc];
    const std::string &name = program.origins[pc].name;
    bool readsIt = reach.affected[pc] = reads(instruction, name, taint);
    if (losesTrack(instruction, name, readsIt, program.metadata.scratchSize != 0) ||
        (throughLds && readsIt && steersAccess(instruction, name, taint)))
      return all;
    taint.lds |= throughLds && readsIt && instruction.is(Shared) && mentions(name, "ds_") &&
                 !mentions(name, "ds_read");
    advance(instruction, name, readsIt, taint);
    if (!taint.any())
      continue;
    if (!instruction.is(Terminator))
      pending[pc + 1].add(taint);
    if (instruction[0].kind == Operand::Label)
      pending[instruction[0].value].add(taint);
  }
  return reach;
}

} // namespace

const Influence::Reach &Influence::reachOf(u32 load, bool throughLds) {
  auto [entry, isNew] = known[throughLds].try_emplace(load);
  if (isNew)
    entry->second = trace(program, load, throughLds);
  return entry->second;
}

} // namespace executor
