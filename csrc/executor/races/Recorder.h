#pragma once

#include "races/Order.h"
#include "races/Shadow.h"
#include "races/Suspects.h"

namespace executor {

/// Checks one access against the histories of the bytes that it touches, and adds it to them.
/// Throws Race.
class Recorder {
public:
  /// LDS has no `suspects`. `isIsolated` says that nothing can ever order two workgroups.
  Recorder(Histories &histories, Shadow &shadow, Order &order, Influence &influence, Event event,
           Suspects *suspects, bool isIsolated)
      : histories(histories), shadow(shadow), order(order), influence(influence),
        event(std::move(event)), suspects(suspects), isIsolated(isIsolated) {}
  Recorder(const Recorder &) = delete;
  Recorder &operator=(const Recorder &) = delete;
  ~Recorder();

  /// The bytes lie at `offset` in the shadow and at `address` for the kernel. Only a store has
  /// `values`.
  void touch(u64 offset, u64 address, u64 size, const u8 *values) {
    shadow.forEachCell(offset, size, [&](HistoryId &cell, u64 at, u32 width) {
      Change &change = changes[cell % changes.size()];
      if (change.before != cell || !change.after)
        decide(change, cell, address + (at - offset));
      if (change.twin)
        compare(change.twin, at, address + (at - offset), width, values + (at - offset));
      histories.retain(change.after);
      histories.release(std::exchange(cell, change.after));
    });
    if (values)
      shadow.setValues(offset, values, size);
  }

private:
  /// What becomes of one history. Most of an access's bytes share a few.
  struct Change {
    HistoryId before = 0, after = 0;
    /// A store that nothing orders with this one, so that their values must agree.
    HistoryId twin = 0;
  };

  void decide(Change &change, HistoryId before, u64 address);
  void mark(HistoryId id);
  bool mayAgree(HistoryId conflict) const;
  HistoryId replacement();
  void forget(const Change &change);
  bool follows(HistoryId id) const { return order.orders(histories[id].event, event, !suspects); }
  HistoryId conflictOfRead(HistoryId id) const;
  HistoryId conflictOfLoadThrough(HistoryId id) const;
  bool racesInIsolation(const Event &store, const Event &load) const;
  HistoryId conflictOfAtomic(HistoryId id, u64 address);
  HistoryId conflictOfStore(HistoryId id, u64 address);
  bool isHeldBack(HistoryId conflict, u64 address);
  void compare(HistoryId twin, u64 offset, u64 address, u32 size, const u8 *values);
  Race raceWith(HistoryId conflict, u64 address);

  Histories &histories;
  Shadow &shadow;
  Order &order;
  Influence &influence;
  Event event;
  Suspects *const suspects;
  const bool isIsolated;
  std::array<Change, 32> changes = {};
  HistoryId fresh = 0;
};

} // namespace executor
