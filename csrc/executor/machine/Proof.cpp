#include "machine/Proof.h"

#include <algorithm>
#include <utility>

namespace executor {
namespace {

/// A kernel that writes more than this between checkpoints is taken to be making progress.
constexpr size_t kMostChangedLines = 4096;

} // namespace

bool Proof::Checkpoint::matches() const {
  auto forAllWaves = [&](auto isSame) {
    return std::equal(waves.begin(), waves.end(), group->waves.begin(), isSame);
  };
  using R = const Registers &;
  return forAllWaves([](R a, R b) { return a.pc == b.pc && a.state == b.state; }) &&
         forAllWaves([](R a, R b) { return a.sgpr == b.sgpr; }) &&
         forAllWaves([](R a, R b) { return a.vgprs == b.vgprs && a.scratch == b.scratch; }) &&
         lds == group->lds;
}

bool Proof::Checkpoint::matchesWhere(const Relevance &relevance) const {
  auto agree = [&](const Registers &a, const Registers &b) { return relevance.agree(a, b); };
  return std::equal(waves.begin(), waves.end(), group->waves.begin(), agree) && lds == group->lds;
}

Proof::Finding Proof::search(u64 budget) {
  machine.footprint = {};
  machine.drainWrites();
  machine.wakeAll();
  u32 writeDelay = std::exchange(memory.writeDelay, 0),
      napAfter = std::exchange(memory.napAfter, 0);
  Finding finding = runRounds(budget);
  memory.stopWatching();
  memory.writeDelay = writeDelay, memory.napAfter = napAfter;
  machine.schedule.clear();
  for (auto &[number, group] : machine.groups)
    for (Wave &wave : group->waves)
      if (wave.state == Wave::Ready)
        machine.schedule.add(wave);
  return finding;
}

Proof::Finding Proof::runRounds(u64 budget) {
  u64 end = machine.steps + budget;
  for (u64 rounds = 8;; rounds *= 2) {
    takeCheckpoint();
    for (u64 round = 0; round < rounds; ++round) {
      if (!runRound() || memory.linesChangedWhileWatching() > kMostChangedLines)
        return Nothing;
      if (Finding finding = compare())
        return finding;
      if (machine.steps >= end)
        return Nothing;
    }
  }
}

/// Returns false if a workgroup finished.
bool Proof::runRound() {
  machine.schedule.clear();
  u32 finished = machine.finished;
  for (Checkpoint &checkpoint : checkpoints)
    for (Wave &wave : checkpoint.group->waves) {
      if (wave.state != Wave::Ready)
        continue;
      if (machine.steps >= machine.nextCheck)
        machine.checkLimits();
      machine.takeTurn(wave, 1, &machine.traces[&wave]);
      machine.settle(wave);
      if (machine.finished != finished)
        return false;
    }
  return true;
}

void Proof::takeCheckpoint() {
  checkpoints.clear();
  for (auto &[number, group] : machine.groups)
    checkpoints.push_back({group.get(), {group->waves.begin(), group->waves.end()}, group->lds});
  machine.traces.clear();
  memory.watch();
  changes = memory.changes, clockReads = machine.result.counters.clockReads;
  caches = describeCaches();
  relevance = Relevance::of(machine.program, machine.footprint);
  footprintVersion = machine.footprint.version, staleDrops = memory.staleDrops;
}

Proof::Finding Proof::compare() {
  Finding finding = compareExactly();
  return finding ? finding : isStuck() ? StuckWait : Nothing;
}

bool Proof::isStuck() {
  if (!relevance || footprintVersion != machine.footprint.version ||
      staleDrops != memory.staleDrops)
    return false;
  bool haveAllComeBack = true;
  for (Checkpoint &checkpoint : checkpoints)
    haveAllComeBack &= checkpoint.hasComeBackButForCounts =
        checkpoint.hasComeBackButForCounts || checkpoint.matchesWhere(*relevance);
  return haveAllComeBack;
}

Proof::Finding Proof::compareExactly() {
  if (clockReads != machine.result.counters.clockReads)
    return Nothing;
  if (changes == memory.changes) {
    bool haveAllComeBack = true;
    for (Checkpoint &checkpoint : checkpoints)
      haveAllComeBack &= checkpoint.hasComeBack = checkpoint.hasComeBack || checkpoint.matches();
    return haveAllComeBack ? Deadlock : Nothing;
  }
  bool isSame =
      std::all_of(checkpoints.begin(), checkpoints.end(), std::mem_fn(&Checkpoint::matches));
  return isSame && memory.isAsWhenWatched() && caches == describeCaches() ? Livelock : Nothing;
}

std::string Proof::describeCaches() const {
  std::string text;
  memory.describeCaches(text);
  for (const Checkpoint &checkpoint : checkpoints)
    checkpoint.group->unit.describeCaches(text);
  return text;
}

} // namespace executor
