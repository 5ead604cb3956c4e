// One launch in progress: the resident workgroups, and the loop that gives their waves turns.
#pragma once

#include "machine/Dispatch.h"
#include "machine/Relevance.h"
#include "machine/Schedule.h"

#include <chrono>
#include <deque>
#include <map>

namespace executor {

/// What a wave did in the cycle that proved a deadlock.
struct Trace {
  bool hasRun = false;
  u64 everActive = 0;
  /// The instruction that best shows what the wave waits for, its EXEC, and how good it is.
  u32 pc = 0;
  u64 active = 0;
  int rank = -1;
  /// By pc: that instruction's, and every other poll's.
  std::map<u32, Reading> readings;
};
using Traces = std::unordered_map<const Wave *, Trace>;

class Machine {
public:
  Machine(const Program &program, const Launch &launch);
  Result run();

private:
  friend class Proof;

  void runToTheEnd();
  void admit();
  bool widen(u64 factor);
  void step(Wave &wave, const Instruction &instruction);
  void stepTraced(Wave &wave, const Instruction &instruction, Trace &trace);
  void takeTurn(Wave &wave, u32 length, Trace *trace = nullptr);
  void settle(Wave &wave);
  void openBarrier(Workgroup &group);
  void retire(Workgroup &group);
  void wake(std::vector<Wave *> &waves, size_t most);
  void relent();
  bool wakeAll();
  bool forEachUnit(bool (ComputeUnit::*act)());
  bool drainUnits();
  void drainWrites();
  void onStall();
  void onLongRun();
  void attemptProof();
  void checkLimits();
  u64 residentWaves() const { return groups.size() * dispatcher.wavesPerWorkgroup(); }
  void describeWaves(const Wave *stopped);

  const Program &program;
  const Launch &launch;
  Dispatcher dispatcher;
  Memory memory;
  Host host;
  Schedule schedule;
  Result result;
  u64 &steps = result.counters.instructions;

  std::map<u32, std::unique_ptr<Workgroup>> groups;
  /// Finished workgroups whose writes are still in flight, oldest first.
  std::deque<std::unique_ptr<Workgroup>> lingering;
  u32 started = 0, finished = 0;
  /// How many workgroups run at once. It grows up to the resident limit only when waves wait, so an
  /// ordinary kernel needs little memory however large its grid.
  u64 window;
  Wave *running = nullptr;

  /// Napping waves, by the low bits of the line that they poll.
  std::vector<std::vector<Wave *>> nappers;
  u64 napperCount = 0, changesAtWake = 0;
  bool hasJustWoken = false;
  /// A write wakes only a few. Waking a crowd for every arrival at a barrier takes quadratic time.
  size_t wokenByAWrite = 8;

  u64 nextCheck = 0, lastLongRun = 0, nextProof = 0;
  u32 longRuns = 0, finishedAtLongRun = 0;
  u64 pollsAtLongRun = 0;
  u32 livelocks = 0, finishedAtLivelock = 0;
  std::chrono::steady_clock::time_point lastProgress = std::chrono::steady_clock::now();
  Traces traces;
  Footprint footprint;
};

} // namespace executor
