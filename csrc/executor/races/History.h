// The accesses to a byte that a later one could race with: a list, newest first, back to the last
// store that came after all before it.
//
// Lists never change, and share their tails. So all the bytes that an instruction touches, if they
// had one history before, have one afterwards, and each holds only its number.
#pragma once

#include "races/Clock.h"
#include "races/Race.h"

namespace executor {

/// Stands for a list. 0 is the empty one.
using HistoryId = u32;

struct Event {
  u32 workgroup = 0;
  u32 time = 0, pc = 0;
  u8 wave = 0;
  Use use = Use::Load;
  /// A poll has returned this write's value or a later one, so it has certainly landed.
  bool isObserved = false;
  /// All its lanes address one cell.
  bool isScalar = false;
  /// A swap that waits for a value and takes it, as for a lock.
  bool isClaim = false;
  /// A store of a value that was computed from a LoadThrough of the same byte.
  bool isUpdate = false;
  /// One load of the source has read the byte twice in this wave. A store after it inherits that.
  bool isRepeat = false;
  /// What a poll that reads this write learns: all that its wave had seen, and a leaf for its own
  /// workgroup. Once it is observed, `seen` holds both, and those of the older writes too.
  Clock seen, own;

  bool sharesWave(const Event &other) const {
    return workgroup == other.workgroup && wave == other.wave;
  }
  bool isLike(const Event &other) const { return sharesWave(other) && use == other.use; }
};

class Histories {
public:
  struct Entry {
    Event event;
    HistoryId older = 0;
    /// The newest entry, from this one on, that writes, and the newest that can race with an
    /// atomic.
    HistoryId write = 0, plain = 0;
    u32 references = 0;
    /// How many more entries the list takes before its repeats are weeded out.
    u32 room = 0;
    /// A bit for each use that two workgroups have made.
    u8 sharedUses = 0;
  };

  Histories() : entries(1) {}

  /// Valid until the next `push`.
  const Entry &operator[](HistoryId id) const { return entries[id]; }
  HistoryId nextWrite(HistoryId id) const { return entries[entries[id].older].write; }
  HistoryId nextPlain(HistoryId id) const { return entries[entries[id].older].plain; }

  /// The list with `event` on top. It lasts until the caller has retained and released it.
  HistoryId push(HistoryId id, const Event &event);
  /// What a poll of a byte with this history learns. `height` is that of the clocks.
  Clock observe(HistoryId id, unsigned height);

  void retain(HistoryId id, u32 count = 1) { entries[id].references += count; }
  void release(HistoryId id) {
    if (id && --entries[id].references == 0)
      recycle(id);
  }
  size_t bytesInUse() const { return entries.size() * sizeof(Entry); }

private:
  HistoryId link(HistoryId older, const Event &event);
  HistoryId weeded(HistoryId id, const Event &event);
  void recycle(HistoryId id);

  std::vector<Entry> entries;
  std::vector<HistoryId> unused, scratch;
};

} // namespace executor
