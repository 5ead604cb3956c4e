// Says where each wave stands when a launch stops early.

#include "machine/Machine.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

namespace executor {
namespace {

bool reads(const Instruction &instruction, u16 sgpr) {
  return std::any_of(
      instruction.operands.begin(), instruction.operands.end(),
      [&](const Operand &o) { return o.kind == Operand::Sgpr && o.index == sgpr && !o.isOutput; });
}

/// The first instruction after `start`, breadth first through the branches, that `isWanted`.
template <class F> std::optional<u32> findAfter(const Program &program, u32 start, F isWanted) {
  std::deque<u32> queue = {start};
  std::unordered_set<u32> seen = {start};
  for (; !queue.empty(); queue.pop_front()) {
    u32 pc = queue.front();
    if (pc != start && isWanted(pc))
      return pc;
    auto visit = [&](u32 next) {
      if (next < program.origins.size() && seen.insert(next).second)
        queue.push_back(next);
    };
    const Instruction &instruction = program.code[pc];
    if (!instruction.is(Terminator))
      visit(pc + 1);
    if (instruction[0].kind == Operand::Label)
      visit(instruction[0].value);
  }
  return std::nullopt;
}

/// LLVM keeps the lanes that it switches off in a register pair: the output of `s_and_saveexec`,
/// or the mask in `s_andn2 exec, exec, mask` at the end of a loop. They wait where that pair is
/// next merged into EXEC.
std::optional<u32> resumePcOf(const Program &program, u32 pc) {
  const Instruction &branch = program.code[pc];
  const Operand &saved =
      branch.is(SetsExec) ? branch[0] : branch[std::max(branch.operandCount, u8(1)) - 1];
  if (saved.kind != Operand::Sgpr)
    return std::nullopt;
  u16 pair = saved.index;
  // Before an `else`, the other side's lanes are moved to a new pair.
  if (const Instruction &next = program.code[pc + 1];
      next.opcode && reads(next, kExec) && reads(next, pair) && !next.writesExec)
    pair = next[0].index;
  std::optional<u32> merge = findAfter(program, pc, [&](u32 at) {
    return program.code[at].writesExec && reads(program.code[at], pair) &&
           program.origins[at].name != program.origins[pc].name;
  });
  if (!merge)
    return std::nullopt;
  // Mask arithmetic has no line, or a neighbour's. The first real work shows what they wait to do.
  return findAfter(program, *merge,
                   [&](u32 at) {
                     const std::string &name = program.origins[at].name;
                     return (name.rfind("s_", 0) != 0 || name == "s_barrier" ||
                             name == "s_endpgm") &&
                            !program.sourceOf(at).empty();
                   })
      .value_or(*merge);
}

} // namespace

void Machine::describeWaves(const Wave *stopped) {
  std::unordered_map<u32, std::optional<u32>> resumePcs;
  for (auto &[number, group] : groups)
    for (const Wave &wave : group->waves) {
      WaveStanding standing = {group->id,   wave.index, "running",    wave.pc,
                               wave.exec(), {},         wave.lastRead};
      u64 everActive = wave.exec();
      if (&wave == stopped) {
        standing.state = "stopped";
      } else if (result.outcome == Outcome::Deadlock && traces[&wave].hasRun) {
        const Trace &trace = traces[&wave];
        standing.state = "spinning", standing.pc = trace.pc, standing.active = trace.active;
        standing.lastRead = trace.reading, everActive = trace.everActive;
      } else if (wave.state != Wave::Ready) { // It has run the instruction that made it wait.
        --standing.pc;
        standing.state = wave.state == Wave::AtBarrier ? "barrier"
                         : wave.state == Wave::Napping ? "spinning"
                                                       : "finished";
      }
      standing.pc = std::min<u32>(standing.pc, program.origins.size() - 1);
      for (MaskedLanes masked : wave.masked) {
        if (wave.state == Wave::Finished || !(masked.lanes &= ~everActive))
          continue;
        auto [resume, isNew] = resumePcs.try_emplace(masked.pc);
        if (isNew)
          resume->second = resumePcOf(program, masked.pc);
        standing.masked.push_back({masked.lanes, masked.pc, resume->second});
      }
      result.waves.push_back(std::move(standing));
    }
}

} // namespace executor
