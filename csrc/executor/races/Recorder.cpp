#include "races/Recorder.h"

namespace executor {

Recorder::~Recorder() {
  for (const Change &change : changes)
    forget(change);
  histories.release(fresh);
}

void Recorder::forget(const Change &change) {
  if (change.after)
    histories.release(change.before), histories.release(change.after);
}

/// A read must follow every atomic that wrote. Several stores in one history have the same value,
/// so it is enough to follow one of them.
HistoryId Recorder::conflictOfRead(HistoryId id) const {
  HistoryId store = 0;
  for (id = histories[id].write; id; id = histories.nextWrite(id)) {
    bool isOrdered = follows(id);
    if (!isStore(histories[id].event.use)) {
      if (!isOrdered)
        return id;
    } else if (isOrdered) {
      return 0;
    } else if (!store) {
      store = id;
    }
  }
  return store;
}

HistoryId Recorder::conflictOfAtomic(HistoryId id, u64 address) {
  for (id = histories[id].plain; id; id = histories.nextPlain(id))
    if ((isWrite(event.use) || isWrite(histories[id].event.use)) && !follows(id) &&
        !isHeldBack(id, address))
      return id;
  return 0;
}

/// A write comes first: if it is a store of the same value, the reads since then lose nothing.
HistoryId Recorder::conflictOfStore(HistoryId id, u64 address) {
  for (HistoryId write = histories[id].write; write; write = histories.nextWrite(write))
    if (!follows(write))
      return write;
  for (; id; id = histories[id].older)
    if (!isWrite(histories[id].event.use) && !follows(id) && !isHeldBack(id, address))
      return id;
  return 0;
}

void Recorder::decide(Change &change, HistoryId before, u64 address) {
  HistoryId conflict = isStore(event.use)    ? conflictOfStore(before, address)
                       : isAtomic(event.use) ? conflictOfAtomic(before, address)
                                             : conflictOfRead(before);
  if (conflict && !(isStore(event.use) && isStore(histories[conflict].event.use))) {
    if (!isHeldBack(conflict, address))
      throw raceWith(conflict, address);
    conflict = 0;
  }
  HistoryId after;
  if (isStore(event.use))
    after = conflict ? histories.push(before, event) : replacement();
  else if (isIsolated && histories[before].sharedUses >> unsigned(event.use) & 1)
    after = before; // Whatever would race with this access races with one of those two.
  else
    after = histories.push(before, event);
  // They are kept so that their numbers mean the same until the access is over.
  histories.retain(before), histories.retain(after);
  forget(std::exchange(change, {before, after, conflict}));
}

/// The history of every byte in which this store follows all else.
HistoryId Recorder::replacement() {
  if (!fresh)
    histories.retain(fresh = histories.push(0, event));
  return fresh;
}

void Recorder::compare(HistoryId twin, u64 offset, u64 address, u32 size, const u8 *values) {
  const u8 *different = std::mismatch(values, values + size, shadow.valuesAt(offset)).first;
  if (different != values + size)
    throw raceWith(twin, address + (different - values));
}

bool Recorder::isHeldBack(HistoryId conflict, u64 address) {
  const Event &earlier = histories[conflict].event, &read = isWrite(event.use) ? earlier : event;
  if (!suspects || earlier.workgroup != event.workgroup || isWrite(read.use) || isAtomic(read.use))
    return false;
  suspects->add(read, raceWith(conflict, address));
  return true;
}

Race Recorder::raceWith(HistoryId conflict, u64 address) {
  const Event &earlier = histories[conflict].event;
  auto partyOf = [](const Event &e) { return Race::Party{e.workgroup, e.wave, e.pc, e.use}; };
  auto [gap, gapPc] = order.findGap(earlier, event, !suspects);
  return {partyOf(earlier), partyOf(event), address, !suspects, gap, gapPc};
}

} // namespace executor
