#include "races/Detector.h"

#include "races/Guesses.h"
#include "races/Recorder.h"

namespace executor {
namespace {

bool hasPoll(const Program &program) {
  return std::any_of(program.code.begin(), program.code.end(), [](const Instruction &instruction) {
    return instruction.is(ReadsGlobal) &&
           (instruction.has(Modifier::Glc) || instruction.has(Modifier::Sc1));
  });
}

/// Calls `visit(address, size, values)` for each run of lanes whose bytes lie in a row.
template <class F> void forEachRun(const Access &access, u64 lanes, bool hasValues, F visit) {
  u8 values[kLanes * Access::kMaxSize];
  u64 start = 0, length = 0, size = access.size;
  for (unsigned lane : LanesOf(lanes)) {
    u64 address = access.addresses[lane];
    if (!hasValues && length && address == start + length - size)
      continue;
    if (length && address != start + length)
      visit(start, std::exchange(length, 0), hasValues ? values : nullptr);
    if (!length)
      start = address;
    if (hasValues)
      std::memcpy(values + length, access.data[lane], Access::kMaxSize);
    length += size;
  }
  if (length)
    visit(start, length, hasValues ? values : nullptr);
}

/// Calls `visit(offset in the shadow, address, size)` for the parts that a kernel could write.
template <class F> void forEachWritable(const Memory &memory, u64 address, u64 size, F visit) {
  for (u64 end = address + size, piece; address < end; address += piece) {
    const Region *region = memory.regionAt(address); // A widened access may overhang its buffer.
    piece = region ? std::min(end, region->address + region->size) - address : 1;
    if (region && region->isWritable)
      visit(memory.offsetOf(*region, address), address, piece);
  }
}

/// A 16-bit atomic swaps the whole word round it, but does not access its neighbour. Returns the
/// halves that a swap has changed alone, and the lanes that have changed both.
std::pair<Access, u64> narrowed(const Memory &memory, const Access &swap, u64 changed) {
  Access halves;
  halves.lanes = 0, halves.size = 2;
  for (unsigned lane : LanesOf(changed)) {
    auto isKept = [&](u64 at) {
      u64 address = swap.addresses[lane] + at;
      const Region *region = memory.regionAt(address);
      return !region || !region->holds(address, 2) ||
             std::memcmp(region->host + (address - region->address), swap.data[lane] + at, 2) == 0;
    };
    halves.addresses[lane] = swap.addresses[lane] + (isKept(0) ? 2 : 0);
    halves.lanes |= u64(isKept(0) != isKept(2)) << lane;
  }
  return {halves, changed & ~halves.lanes};
}

class Tracker final : public Detector {
public:
  Tracker(const Program &program, u64 workgroups, u64 maxBytes);

  void onStart(const Workgroup &) override;
  void onEnd(const Workgroup &) override;
  void onBarrierOpen(const Workgroup &) override;
  void onLoad(const Wave &, const Access &, Level) override;
  void onScalarLoad(const Wave &, u64 address, u32 size) override;
  void onStore(const Wave &, const Access &, Level) override;
  void onAtomic(const Wave &, const Access &, bool returns, u64 changed) override;
  void onLds(const Wave &, const Access &, LdsUse) override;
  void onInvalidate(const Wave &) override;
  void onScalarInvalidate(const Wave &) override;
  void onWriteBack(const Wave &) override;

private:
  struct Group {
    Group(const Workgroup &group, Histories &histories, Influence &influence, size_t &bytesInUse)
        : order(group), suspects(influence, group.waves.size()),
          lds(group.lds.size(), histories, bytesInUse) {}
    Order order;
    Suspects suspects;
    Shadow lds;
  };

  Group &groupOf(const Wave &wave) { return groups.at(wave.group->number); }
  template <class F> void checked(F check);
  void record(const Wave &wave, const Access &access, u64 lanes, Use use);
  void poll(const Wave &wave, const Access &access);

  const std::vector<bool> guesses;
  /// Whether the code has any poll. Without one, nothing orders two workgroups.
  const bool polls;
  const unsigned clockHeight;
  const u64 maxBytes;
  size_t shadowBytes = 0;
  Influence influence;
  Histories histories;
  std::optional<Shadow> global;
  std::unordered_map<u32, Group> groups;
};

Tracker::Tracker(const Program &program, u64 workgroups, u64 maxBytes)
    : guesses(findGuesses(program)), polls(hasPoll(program)),
      clockHeight(Clock::heightFor(workgroups)), maxBytes(maxBytes), influence(program) {}

void Tracker::onStart(const Workgroup &group) {
  if (!global)
    global.emplace(group.memory.size(), histories, shadowBytes);
  groups.try_emplace(group.number, group, histories, influence, shadowBytes);
}

void Tracker::onEnd(const Workgroup &group) { groups.erase(group.number); }
void Tracker::onBarrierOpen(const Workgroup &group) { groups.at(group.number).order.passBarrier(); }
void Tracker::onInvalidate(const Wave &wave) { groupOf(wave).order.invalidate(wave); }
void Tracker::onWriteBack(const Wave &wave) { groupOf(wave).order.writeBack(wave); }
void Tracker::onScalarInvalidate(const Wave &wave) {
  groupOf(wave).order.invalidateScalarCache(wave);
}

template <class F> void Tracker::checked(F check) {
  try {
    check();
  } catch (const Race &found) {
    race = found;
    throw Stop{Outcome::Race, "two waves race"};
  }
  peakBytes = std::max(peakBytes, shadowBytes + histories.bytesInUse() + Clock::bytesInUse());
  if (peakBytes > maxBytes)
    throw Stop{Outcome::Unsupported, "race detection would need more than its limit of " +
                                         std::to_string(maxBytes >> 20) +
                                         " MiB: launch on less data, or without it"};
}

void Tracker::record(const Wave &wave, const Access &access, u64 lanes, Use use) {
  if (!lanes)
    return;
  Group &group = groupOf(wave);
  Order &order = group.order;
  Event event =
      order.begin(wave, use, use == Use::ScalarLoad ? Scoreboard::Scalar : Scoreboard::Vector);
  if (polls && isWrite(use))
    order.publish(event);
  checked([&] {
    if (isWrite(use))
      group.suspects.noteWrite(event);
    Recorder recorder(histories, *global, order, std::move(event), &group.suspects, !polls);
    forEachRun(access, lanes, isStore(use), [&](u64 start, u64 length, const u8 *values) {
      forEachWritable(wave.group->memory, start, length, [&](u64 offset, u64 address, u64 size) {
        recorder.touch(offset, address, size, values ? values + (address - start) : nullptr);
      });
    });
  });
}

void Tracker::poll(const Wave &wave, const Access &access) {
  Clock learnt;
  HistoryId last = 0;
  forEachRun(access, access.lanes, false, [&](u64 start, u64 length, const u8 *) {
    forEachWritable(wave.group->memory, start, length, [&](u64 offset, u64, u64 size) {
      global->forEachCell(offset, size, [&](HistoryId cell, u64, u32) {
        if (cell != std::exchange(last, cell))
          learnt = learnt.joined(histories.observe(cell, clockHeight));
      });
    });
  });
  groupOf(wave).order.poll(wave, std::move(learnt));
}

void Tracker::onLoad(const Wave &wave, const Access &access, Level level) {
  if (level == Level::Memory)
    poll(wave, access);
  else if (!guesses[wave.pc - 1])
    record(wave, access, access.lanes, Use::Load);
}

void Tracker::onScalarLoad(const Wave &wave, u64 address, u32 size) {
  if (address >= kKernargAddress || guesses[wave.pc - 1])
    return;
  Access access;
  access.size = size, access.addresses[0] = address;
  record(wave, access, 1, Use::ScalarLoad);
}

void Tracker::onStore(const Wave &wave, const Access &access, Level level) {
  record(wave, access, access.lanes, level == Level::Memory ? Use::StoreThrough : Use::Store);
}

/// An atomic that changes nothing releases nothing, for no other wave can tell that it ran.
void Tracker::onAtomic(const Wave &wave, const Access &access, bool returns, u64 changed) {
  if (returns)
    poll(wave, access);
  if (returns && access.size == 4 && guesses[wave.pc - 1]) {
    auto [halves, whole] = narrowed(wave.group->memory, access, changed);
    record(wave, halves, halves.lanes, Use::AtomicWrite);
    record(wave, access, whole, Use::AtomicWrite);
    return;
  }
  record(wave, access, access.lanes & changed, Use::AtomicWrite);
  record(wave, access, access.lanes & ~changed, Use::AtomicRead);
}

void Tracker::onLds(const Wave &wave, const Access &access, LdsUse how) {
  if (wave.group->waves.size() == 1 || !access.lanes)
    return;
  static constexpr Use kUses[] = {Use::Load, Use::Store, Use::AtomicWrite, Use::StoreFromGlobal};
  Use use = kUses[int(how)];
  Group &group = groupOf(wave);
  Event event = group.order.begin(
      wave, use, use == Use::StoreFromGlobal ? Scoreboard::Vector : Scoreboard::Lds);
  checked([&] {
    if (isWrite(use))
      group.suspects.noteWrite(event);
    Recorder recorder(histories, group.lds, group.order, std::move(event), nullptr, false);
    forEachRun(access, access.lanes, isStore(use), [&](u64 start, u64 length, const u8 *values) {
      recorder.touch(start, start, length, values);
    });
  });
}

} // namespace

std::unique_ptr<Detector> makeDetector(const Program &program, u64 workgroups, u64 maxBytes) {
  return std::make_unique<Tracker>(program, workgroups, maxBytes);
}

} // namespace executor
