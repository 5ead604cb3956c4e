// Says where each wave stands when a launch stops early.

#include "machine/Machine.h"

#include <algorithm>

namespace executor {
namespace {

std::vector<Reading> readingsOf(const Program &program, const Trace &trace) {
  std::vector<Reading> readings;
  for (const auto &[pc, reading] : trace.readings) {
    const Instruction &instruction = program.code[pc];
    bool bypasses = instruction.has(Modifier::Glc) || instruction.has(Modifier::Sc1);
    if (pc == trace.pc || (instruction.is(ReadsGlobal) && bypasses))
      readings.push_back(reading);
  }
  return readings;
}

} // namespace

void Machine::describeWaves(const Wave *stopped) {
  for (auto &[number, group] : groups)
    for (const Wave &wave : group->waves) {
      WaveStanding standing = {group->id,   wave.index, "running",       wave.pc,
                               wave.exec(), 0,          {wave.lastRead}, wave.pollCounts};
      u64 everActive = wave.exec();
      if (&wave == stopped) {
        standing.state = "stopped";
      } else if (result.outcome == Outcome::Deadlock && traces[&wave].hasRun) {
        const Trace &trace = traces[&wave];
        standing.state = "spinning", standing.pc = trace.pc, standing.active = trace.active;
        standing.readings = readingsOf(program, trace), everActive = trace.everActive;
      } else if (wave.state != Wave::Ready) { // It has run the instruction that made it wait.
        --standing.pc;
        standing.state = wave.state == Wave::AtBarrier ? "barrier"
                         : wave.state == Wave::Napping ? "spinning"
                                                       : "finished";
      }
      standing.pc = std::min<u32>(standing.pc, program.origins.size() - 1);
      if (wave.state != Wave::Finished)
        standing.masked = wave.threads & ~everActive;
      result.waves.push_back(std::move(standing));
    }
}

} // namespace executor
