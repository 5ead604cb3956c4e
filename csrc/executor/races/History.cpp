#include "races/History.h"

#include <unordered_set>

namespace executor {
namespace {

constexpr u32 kLeastRoom = 32;

} // namespace

HistoryId Histories::link(HistoryId older, const Event &event) {
  HistoryId id = unused.empty() ? entries.size() : unused.back();
  if (unused.empty())
    entries.emplace_back();
  else
    unused.pop_back();
  retain(older);
  const Entry &tail = entries[older];
  bool isShared = older && tail.event.use == event.use && tail.event.workgroup != event.workgroup;
  entries[id] = {event,
                 older,
                 isWrite(event.use) ? id : tail.write,
                 isAtomic(event.use) || event.use == Use::LoadThrough ? tail.plain : id,
                 0,
                 tail.room ? tail.room - 1 : kLeastRoom,
                 u8(tail.sharedUses | isShared << unsigned(event.use))};
  return id;
}

/// Whatever comes after a wave's access also comes after that wave's earlier ones of the same use,
/// so only the newest is needed.
HistoryId Histories::push(HistoryId id, const Event &event) {
  const Entry &top = entries[id];
  if (id && top.event.isLike(event) && top.event.time == event.time)
    return id;
  if (id && top.event.isLike(event) && !top.event.isObserved)
    return link(top.older, event);
  return id && !top.room ? weeded(id, event) : link(id, event);
}

HistoryId Histories::weeded(HistoryId id, const Event &event) {
  auto keyOf = [](const Event &e) { return u64(e.workgroup) << 16 | e.wave << 8 | u8(e.use); };
  std::unordered_set<u64> found = {keyOf(event)};
  scratch.clear();
  // The newest write that has been observed holds the clock of all the older ones.
  for (bool hasClock = false; id; id = entries[id].older) {
    const Event &old = entries[id].event;
    bool holdsClock = old.isObserved && !std::exchange(hasClock, true);
    if (found.insert(keyOf(old)).second || holdsClock)
      scratch.push_back(id);
  }
  for (auto kept = scratch.rbegin(); kept != scratch.rend(); ++kept)
    id = link(id, Event(entries[*kept].event));
  id = link(id, event);
  entries[id].room = kLeastRoom + 2 * scratch.size();
  return id;
}

Clock Histories::observe(HistoryId id, unsigned height) {
  scratch.clear();
  for (id = entries[id].write; id && !entries[id].event.isObserved; id = nextWrite(id))
    scratch.push_back(id);
  Clock clock = entries[id].event.seen;
  for (auto write = scratch.rbegin(); write != scratch.rend(); ++write) {
    Event &event = entries[*write].event;
    clock = clock.joined(event.seen).with(event.workgroup, event.own, height);
    event.isObserved = true, event.seen = clock, event.own = {};
  }
  // No poll will look past the newest write, unless another byte's list shares the older ones.
  for (HistoryId at = scratch.empty() ? id : scratch.front(); at != id;) {
    at = entries[at].older;
    if (entries[at].references != 1)
      break;
    entries[at].event.seen = {};
  }
  return clock;
}

void Histories::recycle(HistoryId id) {
  while (id && entries[id].references == 0) {
    Entry &entry = entries[id];
    entry.event.seen = {}, entry.event.own = {};
    unused.push_back(id);
    id = entry.older;
    --entries[id].references;
  }
}

} // namespace executor
