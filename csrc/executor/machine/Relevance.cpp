#include "machine/Relevance.h"

#include "program/Dataflow.h"

#include <algorithm>
#include <utility>

namespace executor {
namespace {

/// The analysis is quadratic at worst, and no wait is this long.
constexpr size_t kMostInstructions = 4096;

template <class Live> bool fillsLiveRegister(const Instruction &instruction, const Live &live) {
  bool isLive = instruction.is(SetsScc) && live[kScc];
  forEachOutput(instruction, [&](unsigned id) { isLive |= live[id]; });
  return isLive;
}

/// Whether it does nothing but compute its outputs.
bool isPure(const Instruction &instruction) {
  return (instruction[0].isOutput || instruction.is(SetsScc)) && !instruction.is(Shared) &&
         !instruction.writesExec;
}

bool returnsValue(const Instruction &instruction) {
  return instruction.is(ReadsGlobal) &&
         (!instruction.is(WritesGlobal) || instruction.has(Modifier::Glc));
}

} // namespace

void Footprint::note(u32 pc, Extent extent, bool hasChangedMemory) {
  auto [entry, isNew] = effects.try_emplace(pc);
  Effect &effect = entry->second;
  Extent hull = effect.extent.joined(extent);
  version += isNew || hull.begin != effect.extent.begin || hull.end != effect.extent.end ||
             (hasChangedMemory && !effect.hasChangedMemory);
  effect = {hull, effect.hasChangedMemory || hasChangedMemory};
}

Relevance::Relevance(const Program &program, const Footprint &footprint) : program(&program) {
  for (const auto &[pc, effect] : footprint.effects) {
    const Instruction &instruction = program.code[pc];
    changesExec |= instruction.writesExec;
    steps[pc].isUnread = instruction.is(WritesGlobal) && !returnsValue(instruction) &&
                         effect.extent.end <= kCodeAddress;
  }
}

std::optional<Relevance> Relevance::of(const Program &program, const Footprint &footprint) {
  if (footprint.effects.size() > kMostInstructions)
    return std::nullopt;
  Relevance relevance(program, footprint);
  do
    relevance.solve();
  while (relevance.findReadWrites(footprint));
  bool waits = false;
  for (const auto &[pc, effect] : footprint.effects) {
    const Instruction &instruction = program.code[pc];
    const std::string &name = program.origins[pc].name;
    const Step &step = relevance.steps[pc];
    bool indexesRegisters = mentions(name, "movrel") || mentions(name, "gpr_idx");
    bool heedsClock = mentions(name, "time") && fillsLiveRegister(instruction, step.after);
    if (indexesRegisters || heedsClock || (effect.hasChangedMemory && !step.isUnread))
      return std::nullopt;
    waits |= returnsValue(instruction) || instruction.is(ReadsLds);
  }
  return waits ? std::optional(relevance) : std::nullopt;
}

void Relevance::solve() {
  for (bool hasGrown = true; std::exchange(hasGrown, false);)
    for (auto entry = steps.rbegin(); entry != steps.rend(); ++entry) {
      auto &[pc, step] = *entry;
      step.after = liveAfter(pc);
      Live before = liveBefore(pc, step);
      hasGrown |= before != std::exchange(step.before, before);
    }
}

Relevance::Live Relevance::liveAfter(u32 pc) const {
  const Instruction &instruction = program->code[pc];
  Live live;
  for (unsigned always : {+kExec, kExec + 1, +kM0, +kMode})
    live.set(always);
  auto add = [&](u32 next) {
    if (auto found = steps.find(next); found != steps.end())
      live |= found->second.before;
  };
  if (!instruction.is(Terminator))
    add(pc + 1);
  if (instruction[0].kind == Operand::Label)
    add(instruction[0].value);
  const std::string &name = program->origins[pc].name;
  if (name == "s_setpc_b64" || name == "s_swappc_b64")
    for (const auto &[next, step] : steps)
      live |= step.before;
  return live;
}

Relevance::Live Relevance::liveBefore(u32 pc, const Step &step) const {
  const Instruction &instruction = program->code[pc];
  const std::string &name = program->origins[pc].name;
  Live live = step.after;
  if (isPure(instruction) && !fillsLiveRegister(instruction, live))
    return live;
  // A vector register keeps the lanes that are off, and many opcodes keep part of each lane.
  bool fillsVector = !changesExec && (mentions(name, "_load_dword") ||
                                      (name == "v_mov_b32" && !instruction.modifiers));
  if (instruction.is(SetsScc))
    live.reset(kScc);
  forEachOutput(instruction, [&](unsigned id) {
    live[id] = id >= kSgprs && !fillsVector && (live[id] || name == "v_swap_b32");
  });
  unsigned data = mentions(name, "buffer_") ? 0 : 1;
  for (unsigned i = 0; i < instruction.operandCount; ++i)
    if (!instruction[i].isOutput && !(step.isUnread && i == data))
      forEachRegister(instruction[i], [&](unsigned id) { live.set(id); });
  forEachCondition(name, [&](unsigned id) { live.set(id); });
  return live;
}

bool Relevance::readsWhatMatters(u32 pc) const {
  const Instruction &instruction = program->code[pc];
  return returnsValue(instruction) && (instruction.is(WritesGlobal) || !instruction[0].isOutput ||
                                       fillsLiveRegister(instruction, steps.at(pc).after));
}

/// Returns whether any write turned out to be read, which makes its data relevant.
bool Relevance::findReadWrites(const Footprint &footprint) {
  bool hasFound = false;
  for (const auto &[readPc, read] : footprint.effects)
    if (readsWhatMatters(readPc))
      for (const auto &[writePc, write] : footprint.effects)
        if (write.extent.overlaps(read.extent))
          hasFound |= std::exchange(steps[writePc].isUnread, false);
  return hasFound;
}

bool Relevance::agree(const Registers &a, const Registers &b) const {
  if (a.pc != b.pc || a.state != b.state || a.scratch != b.scratch || a.sgpr[kMode] & kModeIndexing)
    return false;
  auto step = steps.find(a.pc);
  Live live = step == steps.end() ? ~Live() : step->second.before;
  for (unsigned i = 0; i < kSgprs; ++i)
    if (live[i] && a.sgpr[i] != b.sgpr[i])
      return false;
  for (size_t i = 0; i < a.vgprs.size(); i += kLanes)
    if (live[kSgprs + i / kLanes] && std::memcmp(&a.vgprs[i], &b.vgprs[i], 4 * kLanes) != 0)
      return false;
  return true;
}

} // namespace executor
