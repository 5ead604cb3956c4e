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

/// Where programs communicate, a load that bypasses the caches may run ahead of a flag on purpose.
/// Where nothing can order them, only a look at a scalar flag makes sense.
bool Recorder::racesInIsolation(const Event &store, const Event &load) const {
  return isIsolated && store.workgroup != load.workgroup && !store.isScalar;
}

/// It is never on purpose that a flag announces a store which may still be in flight.
HistoryId Recorder::conflictOfLoadThrough(HistoryId id) const {
  id = histories[id].write;
  const Event &write = histories[id].event;
  if (!isStore(write.use) || write.workgroup == event.workgroup || conflictOfRead(id) == 0)
    return 0;
  return racesInIsolation(write, event) || order.hasHeardOf(write, event) ? id : 0;
}

HistoryId Recorder::conflictOfAtomic(HistoryId id, u64 address) {
  for (id = histories[id].plain; id; id = histories.nextPlain(id)) {
    const Event &plain = histories[id].event;
    bool conflicts = !isWrite(plain.use)  ? isWrite(event.use)
                     : isWrite(event.use) ? !event.isClaim
                                          : !plain.isScalar;
    if (conflicts && !follows(id) && !isHeldBack(id, address))
      return id;
  }
  return 0;
}

/// A write comes first: if it is a store of the same value, the reads since then lose nothing.
HistoryId Recorder::conflictOfStore(HistoryId id, u64 address) {
  for (HistoryId write = histories[id].write; write; write = histories.nextWrite(write))
    if (!follows(write))
      return write;
  const Event &top = histories[id].event;
  if (suspects && (top.time == event.time || top.isRepeat) && order.areOneOperation(top, event))
    return id;
  for (; id; id = histories[id].older) {
    const Event &read = histories[id].event;
    bool conflicts = read.use == Use::LoadThrough  ? racesInIsolation(event, read)
                     : read.use == Use::AtomicRead ? !event.isScalar
                                                   : !isWrite(read.use);
    if (conflicts && !follows(id) && !isHeldBack(id, address))
      return id;
  }
  return 0;
}

/// Two stores of one value do no harm, unless one is an update: then the other's is lost.
bool Recorder::mayAgree(HistoryId conflict) const {
  const Event &other = histories[conflict].event;
  return isStore(event.use) && isStore(other.use) &&
         !(other.isUpdate && other.workgroup != event.workgroup);
}

/// Notes in the event what it has to do with the accesses before it in this history.
void Recorder::mark(HistoryId id) {
  const Event &top = histories[id].event;
  event.isUpdate = false;
  if (!isStore(event.use)) {
    event.isRepeat =
        !isAtomic(event.use) && top.pc != event.pc && order.areOneOperation(top, event);
    return;
  }
  event.isRepeat = top.isRepeat && top.sharesWave(event) &&
                   (!isWrite(top.use) || order.areOneOperation(top, event));
  for (; id && !event.isUpdate && !isWrite(histories[id].event.use); id = histories[id].older) {
    const Event &read = histories[id].event;
    event.isUpdate = read.use == Use::LoadThrough && read.workgroup == event.workgroup &&
                     influence.feeds(read.pc, event.pc);
  }
}

void Recorder::decide(Change &change, HistoryId before, u64 address) {
  HistoryId conflict = isStore(event.use)              ? conflictOfStore(before, address)
                       : isAtomic(event.use)           ? conflictOfAtomic(before, address)
                       : event.use == Use::LoadThrough ? conflictOfLoadThrough(before)
                                                       : conflictOfRead(before);
  if (conflict && !mayAgree(conflict)) {
    if (!isHeldBack(conflict, address))
      throw raceWith(conflict, address);
    conflict = 0;
  }
  if (suspects)
    mark(before);
  bool mayBeUpdated = event.use == Use::LoadThrough && event.isScalar;
  HistoryId after;
  if (isStore(event.use))
    after = conflict ? histories.push(before, event) : replacement();
  else if (isIsolated && !mayBeUpdated && histories[before].sharedUses >> unsigned(event.use) & 1)
    after = before; // Whatever would race with this access races with one of those two.
  else
    after = histories.push(before, event);
  // They are kept so that their numbers mean the same until the access is over.
  histories.retain(before), histories.retain(after);
  forget(std::exchange(change, {before, after, conflict}));
}

/// The history of every byte in which this store follows all else.
HistoryId Recorder::replacement() {
  const Event &last = histories[fresh].event;
  if (!fresh || last.isUpdate != event.isUpdate || last.isRepeat != event.isRepeat) {
    histories.release(std::exchange(fresh, histories.push(0, event)));
    histories.retain(fresh);
  }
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
