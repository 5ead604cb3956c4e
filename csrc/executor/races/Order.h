// What the machine code of one workgroup has ordered so far: happens-before, as the chip gives it.
//
// Within a workgroup, a barrier orders. Between two, an access is ordered by this chain, in which
// every write is a possible flag and every atomic or cache-bypassing load a possible poll:
//
//   access ─ barrier ─ s_waitcnt ─ buffer_wbl2 ─ flag ─┐
//   ┌──────────────────────────────────────────────────┘
//   └─ poll ─ s_waitcnt ─ invalidate ─ barrier ─ access
//
// A link is needed only where it does something: a barrier between different waves, a write-back
// for a store on gfx942, and an invalidate for a load that a cache may answer.
#pragma once

#include "machine/Wave.h"
#include "races/History.h"

namespace executor {

class Order {
public:
  explicit Order(const Workgroup &group) : group(group), waves(group.waves.size()) {}

  /// Numbers the access that `wave` is making. It completes with the next operation in `queue`.
  Event begin(const Wave &wave, Use use, Scoreboard::Queue queue);
  /// Gives a write what a poll of it would learn.
  void publish(Event &write) const;
  /// The wave learns `clock` once it has waited for the poll that it is making.
  void poll(const Wave &wave, Clock clock);

  void invalidate(const Wave &wave);
  void invalidateScalarCache(const Wave &wave);
  void writeBack(const Wave &wave);
  void passBarrier();

  /// `later` is the access that a wave of this workgroup is making.
  bool orders(const Event &earlier, const Event &later, bool isInLds) const;
  /// Whether a poll has told `later`'s wave that `earlier` was made, released or not.
  bool hasHeardOf(const Event &earlier, const Event &later) const;
  /// Whether one wave makes both for one load or store of the source. A thread that holds several
  /// elements of a tensor may use an instruction for each.
  bool areOneOperation(const Event &earlier, const Event &later) const;
  /// For two accesses that are not ordered: what is missing, and the instruction where it belongs.
  std::pair<Gap, std::optional<u32>> findGap(const Event &earlier, const Event &later,
                                             bool isInLds);

private:
  static constexpr unsigned kMaxWaves = 16;

  /// A wave's accesses in one queue of its scoreboard that it has yet to wait for.
  class Outstanding {
  public:
    void add(u64 ticket, u32 time) {
      if (first == last || entries[(last - 1) % kDepth].first != u32(ticket))
        entries[last++ % kDepth] = {ticket, time};
    }
    void retire(u64 completed) {
      while (first != last && i32(entries[first % kDepth].first - u32(completed)) < 0)
        ++first;
    }
    /// The time up to which all are complete.
    u32 doneUntil(u32 now) const {
      return first == last ? now : entries[first % kDepth].second - 1;
    }

  private:
    /// An access is added before a full scoreboard makes room for it.
    static constexpr unsigned kDepth = Scoreboard::kDepth + 1;
    u64 first = 0, last = 0;
    std::pair<u32, u32> entries[kDepth]; // A ticket's low bits, and a time.
  };

  struct PendingPoll {
    u64 ticket;
    u32 pc;
    Clock clock;
  };

  struct PendingWriteBack {
    u64 ticket;
    u32 time;
    bool isSinceBarrier;
  };

  struct WaveOrder {
    u32 now = 0;
    Outstanding vector, lds;
    std::vector<PendingPoll> polls;
    /// What its polls have told it, and what they had when each cache was last invalidated.
    Clock seen, seenByL1, seenByScalarCache;
    /// How far the other waves had drained when the scalar cache was last invalidated.
    std::array<u32, kMaxWaves> drainedForScalarCache = {};
    /// `now` at its last write-back, and whether it has made one since the last barrier.
    u32 writtenBack = 0;
    bool hasWrittenBack = false;
    /// If releases are strict, a write-back counts only once the wave has waited for it.
    std::optional<PendingWriteBack> writingBack;
    /// What the other waves know of it from the last barrier.
    struct {
      u32 issued = 0, drained = 0, ldsDone = 0, flushed = 0;
      std::optional<u32> pc;
    } atBarrier;
  };

  WaveOrder &catchUp(const Wave &wave);
  Progress progressOf(u32 wave, u32 asker) const;
  u32 storedAtBarrier(const WaveOrder &wave) const;

  const Workgroup &group;
  std::vector<WaveOrder> waves;
  /// The latest poll that told a wave something new.
  std::optional<u32> pollPc;
};

} // namespace executor
