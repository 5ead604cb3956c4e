#include "machine/Schedule.h"

#include <algorithm>
#include <utility>

namespace executor {
namespace {

constexpr u32 kUntilItWaits = 4096, kLongDelay = 1 << 20;

} // namespace

Schedule::Schedule(u64 seed, u32 workgroups, u32 wavesEach) : random(seed) {
  bool isFirstOfItsKind = seed < 8;
  longestTurn = 1 << random.below(3);
  delay = isFirstOfItsKind || random.below(4) ? kLongDelay : 4 << random.below(5);
  u32 group = random.below(std::max(workgroups, 1u)), wave = random.below(wavesEach);
  u32 odds = 1 << random.below(4);
  switch (seed % 8) {
  case 0:
    words = "round robin";
    isRandom = false, longestTurn = isFirstOfItsKind ? 4 : longestTurn;
    break;
  case 1:
    words = "random";
    pausesAfterOvertaking = true;
    break;
  case 2:
    words = "wave " + std::to_string(wave) + " of workgroup " + std::to_string(group) + " starved";
    victimGroup = group, victimWave = wave, holdOdds = odds, longestTurn = 1;
    break;
  case 3:
    words = "workgroup " + std::to_string(group) + " late";
    victimGroup = group, holdOdds = 1, holdsOnce = true;
    break;
  case 4:
    words = "random pauses";
    promptWaiter = isFirstOfItsKind ? workgroups - 1 : group, pausesAfterOvertaking = true;
    holdOdds = 4 * odds, longestTurn = 1;
    break;
  case 5:
    words = "workgroup " + std::to_string(group) + " starved";
    victimGroup = group, holdOdds = 2 * odds, longestTurn = 1;
    break;
  case 6:
    words = "one wave at a time";
    promptWaiter = seed % 16 < 8 ? 0 : group, pausesAfterOvertaking = true;
    longestTurn = kUntilItWaits;
    break;
  case 7:
    words = "wave " + std::to_string(wave) + " of every workgroup starved";
    victimWave = wave, holdOdds = odds, longestTurn = 1;
  }
}

bool Schedule::holdsBack(const Wave &wave) {
  if ((wave.hasNapped && promptWaiter != kAny && promptWaiter != wave.group->number) ||
      (wave.hasOvertaken && pausesAfterOvertaking))
    return true;
  return holdOdds && (victimGroup == kAny || victimGroup == wave.group->number) &&
         (victimWave == kAny || victimWave == wave.index) && random.below(holdOdds) == 0;
}

Schedule::Turn Schedule::next() {
  // In a crowd, short turns find no more races, and each misses the host's cache.
  u32 longest = longestTurn * (1 + std::min<size_t>((ready.size() - head) / 16, 15));
  u32 length = isRandom && longest > 1 ? 1 + random.below(longest) : longest;
  if (!released.empty()) { // Each gets a turn before it can be held back again.
    Wave *wave = released.back();
    released.pop_back();
    return {wave, length};
  }
  if (head > 64 && 2 * head > ready.size())
    ready.erase(ready.begin(), ready.begin() + std::exchange(head, 0));
  while (head < ready.size()) {
    if (isRandom)
      std::swap(ready[head], ready[head + random.below(ready.size() - head)]);
    Wave *wave = ready[head++];
    if (!holdsBack(*wave))
      return {wave, length};
    held.push_back(wave);
  }
  return {nullptr, 0};
}

bool Schedule::release(bool all) {
  if (held.empty())
    return false;
  // Keeping a few back varies who is last.
  for (size_t kept = all || holdsOnce ? 0 : std::min<size_t>(held.size() / 2, 4);
       held.size() > kept;) {
    std::swap(held.back(), held[random.below(held.size())]);
    released.push_back(held.back());
    held.pop_back();
  }
  if (holdsOnce)
    holdOdds = 0;
  return true;
}

void Schedule::relent() {
  holdOdds = 0, promptWaiter = kAny, pausesAfterOvertaking = false;
  isRandom = true, longestTurn = 16;
  release(true);
}

} // namespace executor
