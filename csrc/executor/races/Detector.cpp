#include "races/Detector.h"

#include "program/Dataflow.h"
#include "races/Guesses.h"
#include "races/Recorder.h"

namespace executor {
namespace {

bool hasPoll(const Program &program, Influence &influence) {
  for (u32 pc = 0; pc < program.code.size(); ++pc) {
    const Instruction &instruction = program.code[pc];
    if (instruction.is(ReadsGlobal) &&
        (instruction.has(Modifier::Glc) || instruction.has(Modifier::Sc1)) &&
        (instruction.is(WritesGlobal) || influence.steers(pc)))
      return true;
  }
  return false;
}

bool isScalar(const Access &access, u64 lanes) {
  u64 first = access.addresses[firstLane(lanes)];
  for (unsigned lane : LanesOf(lanes))
    if (access.addresses[lane] != first)
      return false;
  return access.size <= sizeof(u64);
}

/// Whether a lane's store, or its `atomic`, would leave these bytes as they are.
bool keeps(const u8 *bytes, const Access &access, unsigned lane, const Atomic *atomic) {
  if (!atomic)
    return std::memcmp(bytes, access.data[lane], access.size) == 0;
  u64 old = 0, operands[2];
  std::memcpy(&old, bytes, access.size);
  std::memcpy(operands, access.data[lane], sizeof operands);
  return (atomic->update(old, operands[0], operands[1]) & lowBits(8 * access.size)) == old;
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
  void onPostedAtomic(const Wave &, const Access &, const Atomic &) override;
  void onAtomic(const Wave &, const Access &, u64 changed) override;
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

  /// A silent write is one that no poll could notice. For a claim, see `Event::isClaim`.
  enum class Role : u8 { Usual, Silent, Claim };

  Group &groupOf(const Wave &wave) { return groups.at(wave.group->number); }
  template <class F> void checked(F check);
  void record(const Wave &wave, const Access &access, u64 lanes, Use use, Role role = Role::Usual);
  Role roleOfWrite(const Wave &wave, const Access &access, const Atomic *atomic);
  void poll(const Wave &wave, const Access &access);

  Influence influence;
  const std::vector<bool> guesses;
  /// Whether the code has any poll. Without one, nothing orders two workgroups.
  const bool polls;
  const unsigned clockHeight;
  const u64 maxBytes;
  size_t shadowBytes = 0;
  Histories histories;
  std::optional<Shadow> global;
  std::unordered_map<u32, Group> groups;
};

Tracker::Tracker(const Program &program, u64 workgroups, u64 maxBytes)
    : influence(program), guesses(findGuesses(program)), polls(hasPoll(program, influence)),
      clockHeight(Clock::heightFor(workgroups)), maxBytes(maxBytes) {}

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

void Tracker::record(const Wave &wave, const Access &access, u64 lanes, Use use, Role role) {
  if (!lanes)
    return;
  Group &group = groupOf(wave);
  Order &order = group.order;
  Event event =
      order.begin(wave, use, use == Use::ScalarLoad ? Scoreboard::Scalar : Scoreboard::Vector);
  event.isScalar = isScalar(access, lanes), event.isClaim = role == Role::Claim;
  if (polls && isWrite(use) && role != Role::Silent)
    order.publish(event);
  checked([&] {
    if (isWrite(use))
      group.suspects.noteWrite(event);
    Recorder recorder(histories, *global, order, influence, std::move(event), &group.suspects,
                      !polls);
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
  if (level == Level::Memory && influence.steers(wave.pc - 1))
    poll(wave, access);
  else if (level == Level::Memory)
    record(wave, access, access.lanes, Use::LoadThrough);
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

/// Setting a flag to the value that it has had since the launch began tells nobody anything.
Tracker::Role Tracker::roleOfWrite(const Wave &wave, const Access &access, const Atomic *atomic) {
  if (!polls)
    return Role::Usual;
  const Memory &memory = wave.group->memory;
  bool isWritten = false;
  for (unsigned lane : LanesOf(access.lanes)) {
    u64 address = access.addresses[lane];
    const Region *region = memory.regionAt(address);
    if (isWritten || !region || !region->isWritable || !region->holds(address, access.size) ||
        !keeps(region->host + (address - region->address), access, lane, atomic))
      return Role::Usual;
    global->forEachCell(memory.offsetOf(*region, address), access.size,
                        [&](HistoryId cell, u64, u32) { isWritten |= histories[cell].write != 0; });
  }
  return isWritten ? Role::Usual : Role::Silent;
}

void Tracker::onStore(const Wave &wave, const Access &access, Level level) {
  record(wave, access, access.lanes, level == Level::Memory ? Use::StoreThrough : Use::Store,
         roleOfWrite(wave, access, nullptr));
}

void Tracker::onPostedAtomic(const Wave &wave, const Access &access, const Atomic &atomic) {
  record(wave, access, access.lanes, Use::AtomicWrite, roleOfWrite(wave, access, &atomic));
}

/// An atomic that changes nothing releases nothing, for no other wave can tell that it ran.
void Tracker::onAtomic(const Wave &wave, const Access &access, u64 changed) {
  poll(wave, access);
  u32 pc = wave.pc - 1;
  if (access.size == 4 && guesses[pc]) {
    auto [halves, whole] = narrowed(wave.group->memory, access, changed);
    record(wave, halves, halves.lanes, Use::AtomicWrite);
    record(wave, access, whole, Use::AtomicWrite);
    return;
  }
  bool steers = influence.steers(pc);
  bool isClaim = steers && !guesses[pc] && mentions(wave.group->program.origins[pc].name, "swap");
  record(wave, access, access.lanes & changed, Use::AtomicWrite,
         isClaim ? Role::Claim : Role::Usual);
  if (!steers)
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
    Recorder recorder(histories, group.lds, group.order, influence, std::move(event), nullptr,
                      false);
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
