// Which wave runs next and for how long. Everything follows from the seed.
#pragma once

#include "machine/Wave.h"

namespace executor {

class Schedule {
public:
  struct Turn {
    Wave *wave; // Null if every wave is held back, napping or at a barrier.
    u32 length; // In instructions that may end a turn.
  };

  Schedule(u64 seed, u32 workgroups, u32 wavesEach);

  const std::string &description() const { return words; }
  /// For how many of its compute unit's turns a write stays in flight.
  u32 writeDelay() const { return delay; }

  void add(Wave &wave) { ready.push_back(&wave); }
  Turn next();
  /// Lets waves that were held back go on. Returns whether there were any.
  bool release(bool all);
  /// From now on the schedule is random and holds nobody back.
  void relent();
  /// Forgets every wave.
  void clear() { head = 0, ready.clear(), held.clear(), released.clear(); }

private:
  static constexpr u32 kAny = ~0u;
  bool holdsBack(const Wave &wave);

  Random random;
  std::string words;
  bool isRandom = true;
  u32 longestTurn, delay;
  /// A victim is held back before one turn in `holdOdds` until all others wait. 0 is never.
  u32 victimGroup = kAny, victimWave = kAny, holdOdds = 0;
  bool holdsOnce = false;
  /// Every waiter but this workgroup's is held back between a nap and its next poll.
  u32 promptWaiter = kAny;
  /// A wave is held back when its atomic has overtaken a write, so that others see the gap.
  bool pausesAfterOvertaking = false;
  std::vector<Wave *> ready; // A queue that starts at `head`.
  size_t head = 0;
  std::vector<Wave *> held, released;
};

} // namespace executor
