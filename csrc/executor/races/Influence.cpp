#include "races/Influence.h"

#include "program/Dataflow.h"

#include <bitset>
#include <map>

namespace executor {
namespace {

/// The registers that may depend on the load. One more bit says that EXEC has changed since.
using Taint = std::bitset<kRegisterIds + 1>;
constexpr size_t kMasked = kRegisterIds;

bool reads(const Instruction &instruction, const std::string &name, const Taint &taint) {
  bool isTainted = false;
  auto visit = [&](unsigned id) { isTainted |= taint[id]; };
  forEachCondition(name, visit);
  for (const Operand &operand : instruction.operands)
    if (!operand.isOutput)
      forEachRegister(operand, visit);
  return isTainted;
}

/// Past these, the analysis cannot tell where the value goes.
bool losesTrack(const Instruction &instruction, const std::string &name, bool readsIt,
                bool hasScratch) {
  bool steers = instruction.writesExec || instruction[0].kind == Operand::Label;
  bool maySpill = hasScratch && instruction.is(WritesGlobal) && !mentions(name, "global_");
  for (const char *part : {"s_swappc", "s_setpc", "movrel", "gpr_idx", "v_swap"})
    if (mentions(name, part))
      return true;
  return readsIt && (steers || maySpill);
}

void advance(const Instruction &instruction, const std::string &name, bool readsIt, Taint &taint) {
  // A write leaves the lanes that are off, and some leave part of each lane.
  bool keepsOld = taint[kMasked] || instruction.is(KeepsHalf) || mentions(name, "d16") ||
                  mentions(name, "writelane") || instruction.has(Modifier::Dpp) ||
                  instruction.get(Modifier::DstUnused) == UnusedPreserve;
  forEachOutput(instruction,
                [&](size_t id) { taint[id] = readsIt || (id >= kSgprs && keepsOld && taint[id]); });
  if (instruction.is(SetsScc))
    taint[kScc] = readsIt;
  if (instruction.writesExec)
    taint[kMasked] = name != "s_or_b64";
}

std::vector<bool> trace(const Program &program, u32 load) {
  std::vector<bool> affected(program.code.size()), all(program.code.size(), true);
  if (!program.code[load][0].isOutput) // It goes to LDS.
    return all;
  std::map<u32, Taint> before, pending;
  forEachOutput(program.code[load], [&](size_t id) { pending[load + 1].set(id); });
  while (!pending.empty()) {
    auto next = pending.extract(pending.begin());
    u32 pc = next.key();
    Taint taint = before[pc] | next.mapped();
    if (pc == program.origins.size() || taint == before[pc])
      continue;
    before[pc] = taint;
    const Instruction &instruction = program.code[pc];
    const std::string &name = program.origins[pc].name;
    bool readsIt = affected[pc] = reads(instruction, name, taint);
    if (losesTrack(instruction, name, readsIt, program.metadata.scratchSize != 0))
      return all;
    advance(instruction, name, readsIt, taint);
    if (taint.count() == taint[kMasked])
      continue;
    if (!instruction.is(Terminator))
      pending[pc + 1] |= taint;
    if (instruction[0].kind == Operand::Label)
      pending[instruction[0].value] |= taint;
  }
  return affected;
}

} // namespace

const std::vector<bool> &Influence::of(u32 load) {
  auto [entry, isNew] = known.try_emplace(load);
  if (isNew)
    entry->second = trace(program, load);
  return entry->second;
}

} // namespace executor
