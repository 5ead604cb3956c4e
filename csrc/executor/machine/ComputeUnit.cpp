#include "machine/ComputeUnit.h"

#include <algorithm>

namespace executor {
namespace {

constexpr u32 kL1Lines = 256, kScalarLines = 256;

/// A memcpy whose usual sizes compile to one move.
inline void copy(u8 *to, const u8 *from, u32 size) {
  if (size == 4)
    std::memcpy(to, from, 4);
  else if (size == 16)
    std::memcpy(to, from, 16);
  else if (size == 8)
    std::memcpy(to, from, 8);
  else if (size == 2)
    std::memcpy(to, from, 2);
  else
    std::memcpy(to, from, size);
}

} // namespace

ComputeUnit::ComputeUnit(Memory &memory, u32 number)
    : memory(memory),
      die(memory.dies.empty() ? nullptr : &memory.dies[number % memory.dies.size()]),
      l1(memory.makeCache(kL1Lines)), scalarCache(memory.makeCache(kScalarLines)) {}

// Losing a stale copy changes what a later load returns, just as a write does. Losing a current
// one changes nothing, which lets a deadlock proof ignore the caches while `changes` stands still.
auto ComputeUnit::onDieDrop() {
  return [this](const Line &line, const u8 *bytes) {
    if (memory.isWatching && std::memcmp(bytes, line.host, line.size) != 0)
      ++memory.changes, ++memory.staleDrops;
  };
}

auto ComputeUnit::onUnitDrop() {
  return [this](const Line &line, const u8 *bytes) {
    if (!memory.isWatching)
      return;
    const u8 *below = die ? die->copies.find(line) : nullptr;
    if (std::memcmp(bytes, below ? below : line.host, line.size) != 0)
      ++memory.changes, ++memory.staleDrops;
  };
}

const u8 *ComputeUnit::readThrough(Cache &cache, const Line &line) {
  if (const u8 *bytes = cache.find(line))
    return bytes;
  bool isL2 = die && &cache == &die->copies;
  if (isL2)
    memory.writeBack(*die, line);
  const u8 *below = die && !isL2 ? readThrough(die->copies, line) : line.host;
  u8 *bytes = isL2 ? cache.insert(line, onDieDrop()) : cache.insert(line, onUnitDrop());
  std::memcpy(bytes, below, line.size);
  return bytes;
}

/// A read that bypasses a cache also evicts the line from it, so no later read goes back in time.
const u8 *ComputeUnit::read(const Line &line, Level level) {
  if (level == Level::L1)
    return readThrough(l1, line);
  l1.drop(line, onUnitDrop());
  if (!die)
    return line.host;
  if (level == Level::L2)
    return readThrough(die->copies, line);
  memory.writeBack(*die, line);
  die->copies.drop(line, onDieDrop());
  return line.host;
}

void ComputeUnit::write(const Line &line, u32 offset, const u8 *bytes, u32 size, Level level) {
  for (u8 *cached : {l1.find(line), die ? die->copies.find(line) : nullptr})
    if (cached) {
      memory.changes += memory.isWatching && std::memcmp(cached + offset, bytes, size);
      copy(cached + offset, bytes, size);
    }
  if (die && level != Level::Memory && memory.writeDelay) {
    if (die->dirty.size() >= Memory::kL2Lines)
      memory.writeBack(*die);
    Memory::SavedLine &dirty = die->dirty[line.id];
    dirty.line = line;
    copy(&dirty.bytes[offset], bytes, size);
    std::memset(&dirty.isWritten[offset], 0xff, size);
    return;
  }
  if (die)
    memory.writeBack(*die, line);
  memory.write(line, offset, bytes, size);
}

/// Calls `visit(line, offset in the line, offset in the access, size)` for each line touched.
template <class F> void ComputeUnit::forEachPiece(u64 address, u32 size, bool isWrite, F visit) {
  const Region &region = memory.regionOf(address, size, isWrite);
  for (u32 done = 0; done < size;) {
    u32 offset = (address + done - region.address) & (memory.lineSize - 1);
    u32 piece = std::min(size - done, memory.lineSize - offset);
    visit(memory.lineOf(region, address + done), offset, done, piece);
    done += piece;
  }
}

/// Reads an aligned word that lies partly in a buffer, with zeros for the rest. Returns false,
/// having done nothing, for any other address.
bool ComputeUnit::readStraddlingWord(u64 address, u8 *to, Level level) {
  if (address % 4 || memory.recent->holds(address, 4))
    return false;
  const Region *first = memory.regionAt(address);
  if (first ? first->holds(address, 4)
            : !memory.regionAt(address + 2) && !memory.regionAt(address + 1) &&
                  !memory.regionAt(address + 3))
    return false;
  std::memset(to, 0, 4);
  for (u32 i = 0; i < 4; ++i)
    if (memory.regionAt(address + i))
      forEachPiece(address + i, 1, false, [&](const Line &line, u32 offset, u32, u32) {
        to[i] = read(line, level)[offset];
      });
  return true;
}

void ComputeUnit::load(Access &access, Level level, bool mayBeWidened) {
  memory.polls += level != Level::L1;
  if (!inFlight.empty()) { // A unit always sees its own writes.
    Extent extent = access.extent();
    landIf([&](const Write &write) { return write.extent.overlaps(extent); });
    synchronise();
  }
  // Neighbouring lanes mostly read the same line, so the last one is kept at hand.
  const u8 *bytes = nullptr;
  u64 begin = 0, size = 0;
  const u32 width = access.size;
  for (unsigned lane : LanesOf(access.lanes)) {
    u64 address = access.addresses[lane];
    if (address - begin < size && address - begin + width <= size) {
      copy(access.data[lane], bytes + (address - begin), width);
      continue;
    }
    size = 0;
    if (mayBeWidened && width == 4 && readStraddlingWord(address, access.data[lane], level))
      continue;
    forEachPiece(address, access.size, false, [&](const Line &line, u32 offset, u32 at, u32 piece) {
      bytes = read(line, level);
      begin = address + at - offset, size = line.size;
      copy(access.data[lane] + at, bytes + offset, piece);
    });
  }
}

void ComputeUnit::loadScalar(u64 address, u8 *to, u32 size, bool bypass) {
  // LLVM widens an aligned scalar load past the object's end, where it cannot cross a page.
  const Region &region = memory.regionOf(address, 1, false);
  u64 left = region.address + region.size - address;
  if (left < size && (size == 4 || left > size / 2)) {
    std::memset(to, 0, size);
    size = left;
  }
  memory.polls += bypass;
  forEachPiece(address, size, false, [&](const Line &line, u32 offset, u32 at, u32 piece) {
    if (bypass)
      scalarCache.drop(line, onUnitDrop());
    const u8 *bytes = region.isWritable ? readThrough(scalarCache, line) : line.host;
    std::memcpy(to + at, bytes + offset, piece);
  });
}

void ComputeUnit::store(const Access &access, Level level, u32 wave, u64 ticket) {
  for (unsigned lane : LanesOf(access.lanes))
    memory.regionOf(access.addresses[lane], access.size, true);
  enqueue(access, level, nullptr, nullptr, wave, ticket);
}

void ComputeUnit::storeToLds(const Access &access, u8 *lds, u32 wave, u64 ticket) {
  enqueue(access, Level::L1, lds, nullptr, wave, ticket);
}

void ComputeUnit::enqueue(const Access &access, Level level, u8 *lds, const Atomic *operation,
                          u32 wave, u64 ticket) {
  if (!access.lanes)
    return;
  inFlight.push_back({access, access.extent(), level, lds, operation, wave, ticket, epoch,
                      turns + memory.writeDelay});
  if (!memory.writeDelay)
    land(std::prev(inFlight.end()));
}

/// A write overtakes its own wave's older writes, which is why a release must wait for them.
/// It never overtakes one to the same address. Unless releases are strict, neither does it overtake
/// one that another wave made before the two last synchronised: LLVM releases those with no wait.
void ComputeUnit::land(Writes::iterator write) {
  for (auto older = inFlight.begin(), next = older; older != write; older = next) {
    ++next;
    bool isPublished =
        !memory.isReleaseStrict && older->wave != write->wave && older->epoch < write->epoch;
    if (older->extent.overlaps(write->extent) || (isPublished && !older->lds && !write->lds))
      land(older);
  }
  if (write->operation)
    apply(write->access, *write->operation);
  else
    apply(*write);
  inFlight.erase(write);
}

void ComputeUnit::landOthers(u32 wave) {
  if (memory.isReleaseStrict)
    return;
  landIf(
      [&](const Write &write) { return write.wave != wave && write.epoch < epoch && !write.lds; });
}

void ComputeUnit::apply(const Write &pending) {
  const Access &access = pending.access;
  // Lanes that write one after another are joined into runs, so each line is looked up once.
  u8 run[kLanes * Access::kMaxSize];
  u64 start = 0, limit = 0;
  u32 length = 0;
  auto flush = [&] {
    if (length)
      forEachPiece(start, length, true, [&](const Line &line, u32 offset, u32 at, u32 piece) {
        write(line, offset, run + at, piece, pending.level);
      });
  };
  for (unsigned lane : LanesOf(access.lanes)) {
    u64 address = access.addresses[lane];
    if (pending.lds) {
      copy(pending.lds + address, access.data[lane], access.size);
      continue;
    }
    if (address != start + length || address + access.size > limit) {
      flush();
      const Region &region = memory.regionOf(address, access.size, true);
      start = address, length = 0, limit = region.address + region.size;
    }
    copy(run + length, access.data[lane], access.size);
    length += access.size;
  }
  flush();
}

u64 ComputeUnit::atomic(Access &access, const Atomic &operation, u32 wave) {
  if (!access.lanes)
    return 0;
  ++memory.polls;
  if (!inFlight.empty()) {
    Extent extent = access.extent();
    landIf([&](const Write &write) { return write.extent.overlaps(extent); });
    landOthers(wave);
  }
  return apply(access, operation);
}

bool ComputeUnit::postAtomic(Access &access, const Atomic &operation, u32 wave, u64 ticket) {
  bool stays = mayStayInFlight(access);
  if (stays)
    enqueue(access, Level::Memory, nullptr, &operation, wave, ticket);
  else
    atomic(access, operation, wave);
  return stays;
}

/// A missing release shows when data is slow and a flag is fast. An atomic on many cells is data.
/// One on a single cell may be either, and is likelier to be a flag if it has writes to overtake.
bool ComputeUnit::mayStayInFlight(const Access &access) {
  if (!access.lanes || !memory.writeDelay)
    return false;
  // A fault must stop the instruction that causes it.
  for (unsigned lane : LanesOf(access.lanes))
    if (u64 address = access.addresses[lane];
        address % access.size || !memory.isWritable(address, access.size))
      return false;
  Extent extent = access.extent();
  if (!extent.isOneCell())
    return true;
  return !memory.isAwaited(memory.lineIdOf(extent.begin)) &&
         memory.luck.below(4) < (inFlight.empty() ? 3 : 1);
}

u64 ComputeUnit::apply(Access &access, const Atomic &operation) {
  u64 changed = 0;
  for (unsigned lane : LanesOf(access.lanes)) {
    u64 address = access.addresses[lane], old, operands[2];
    u8 *data = access.data[lane], updated[Access::kMaxSize];
    std::memcpy(operands, data, sizeof operands);
    bool straddles = access.size == 4 && readStraddlingWord(address, data, Level::Memory);
    if (!straddles)
      forEachPiece(address, access.size, true,
                   [&](const Line &line, u32 offset, u32 at, u32 piece) {
                     copy(data + at, read(line, Level::Memory) + offset, piece);
                   });
    if (address & (access.size - 1))
      throw Stop{Outcome::Fault,
                 "atomic on " + std::to_string(access.size) + " bytes at a misaligned address",
                 address};
    std::memcpy(&old, data, sizeof old);
    old &= lowBits(8 * access.size);
    u64 value = operation.update(old, operands[0], operands[1]) & lowBits(8 * access.size);
    changed |= u64(value != old) << lane;
    std::memcpy(updated, &value, sizeof value);
    for (u32 i = 0, size = straddles ? 1 : access.size; i < access.size; i += size)
      if ((value ^ old) >> 8 * i & lowBits(8 * size))
        forEachPiece(address + i, size, true, [&](const Line &line, u32 offset, u32 at, u32 piece) {
          memory.write(line, offset, updated + i + at, piece);
        });
  }
  synchronise();
  return changed;
}

void ComputeUnit::invalidateL1() {
  ++memory.polls;
  l1.clear(onUnitDrop());
}

void ComputeUnit::invalidateScalarCache() {
  ++memory.polls;
  scalarCache.clear(onUnitDrop());
}

void ComputeUnit::invalidateL2() {
  if (die)
    die->copies.clear(onDieDrop());
}

/// What has reached the L2 is written back at once, and the wave's own writes follow as they land.
/// So only race detection, with strict releases, finds a `buffer_wbl2` that nothing waits for.
void ComputeUnit::writeBackL2(u32 wave) {
  landOthers(wave);
  for (Write &write : inFlight)
    if (write.wave == wave)
      write.level = Level::Memory;
  if (die)
    memory.writeBack(*die);
}

bool ComputeUnit::landFlags() {
  size_t before = inFlight.size();
  landIf([](const Write &write) { return write.operation && write.extent.isOneCell(); });
  return inFlight.size() != before;
}

bool ComputeUnit::drain() {
  bool hadWrites = !inFlight.empty();
  while (!inFlight.empty())
    land(inFlight.begin());
  return hadWrites;
}

void ComputeUnit::describeCaches(std::string &text) const {
  l1.describe(text);
  scalarCache.describe(text);
}

} // namespace executor
