// Global memory, as LLVM's AMDGPUUsage describes it.
//
//   wave ── writes in flight ─┐
//   wave ── vector L1 ────────┼── L2 of the die (gfx942 only) ── the host's buffers
//   wave ── scalar cache ─────┘
//
// Copies go stale until they are bypassed, invalidated or evicted. Atomics act on the buffers.
#pragma once

#include "machine/Cache.h"
#include "program/Chip.h"

#include <array>
#include <functional>
#include <unordered_map>

namespace executor {

struct Region {
  u64 address, size;
  u8 *host;
  bool isWritable;
  u64 firstLine = 0;

  bool holds(u64 start, u64 bytes) const {
    return bytes <= size && start - address <= size - bytes;
  }
};

class ComputeUnit;

class Memory {
public:
  /// Regions that overlap are merged.
  Memory(Chip chip, std::vector<Region> regions);

  const Chip chip;
  /// Counts the writes that changed a value, and while watching, the stale copies that went away.
  u64 changes = 0;
  /// Those among `changes` that are stale copies.
  u64 staleDrops = 0;
  /// Called with a line whose value has changed in the buffers.
  std::function<void(u64 line)> onChange;
  /// For how many of its unit's turns a write stays in flight. At 0 the L2 writes through, too.
  u32 writeDelay = 0;
  /// Whether a wave naps on this line.
  std::function<bool(u64 line)> isAwaited;
  /// Decides which atomics stay in flight.
  Random luck{0};
  /// A release covers no write that another wave has yet to wait for.
  bool isReleaseStrict = false;
  /// A wave naps once a poll has given the same answer this many times more. 0 is never.
  u32 napAfter = 1;
  /// Counts accesses that could see another workgroup's write.
  u64 polls = 0;

  /// The region that holds all these bytes. Anything else is the kernel's fault.
  const Region &regionOf(u64 address, u64 size, bool isWrite) {
    return recent->holds(address, size) && (!isWrite || recent->isWritable)
               ? *recent
               : search(address, size, isWrite);
  }
  /// The region that holds this byte, or null.
  const Region *regionAt(u64 address) const {
    return recent->holds(address, 1) ? recent : findRegion(address);
  }
  /// The regions laid end to end: how large that is, and where a byte lies in it.
  u64 size() const { return lineCount << lineShift; }
  u64 offsetOf(const Region &region, u64 address) const {
    return (region.firstLine << lineShift) + (address - region.address);
  }
  bool isWritable(u64 address, u64 size) const {
    const Region *region = regionAt(address);
    return region && region->isWritable && region->holds(address, size);
  }
  u64 lineIdOf(u64 address) const {
    const Region *region = regionAt(address);
    return region ? lineOf(*region, address).id : 0;
  }

  /// Writes back every L2. Returns whether any held a write.
  bool writeBackAll();

  /// Starts to record, from now on, what is needed to tell whether memory is as it was.
  void watch();
  void stopWatching();
  bool isWatched() const { return isWatching; }
  size_t linesChangedWhileWatching() const { return originals.size(); }
  bool isAsWhenWatched() const;
  void describeCaches(std::string &text) const;

private:
  friend class ComputeUnit;
  static constexpr u32 kL2Lines = 4096;
  using LineBytes = std::array<u8, kMaxLineSize>;
  struct SavedLine {
    Line line;
    LineBytes bytes, isWritten;
  };
  struct Die {
    Cache copies;
    std::unordered_map<u64, SavedLine> dirty;
  };

  const Region *findRegion(u64 address) const;
  const Region &search(u64 address, u64 size, bool isWrite);
  std::string describeStray(u64 address) const;
  Line lineOf(const Region &region, u64 address) const {
    u64 index = (address - region.address) >> lineShift, start = index << lineShift;
    return {region.firstLine + index, region.host + start,
            u32(std::min<u64>(lineSize, region.size - start))};
  }
  Cache makeCache(u32 capacity) const;
  void write(const Line &line, u32 offset, const u8 *bytes, u32 size);
  void writeBack(Die &die, const Line &line);
  void writeBack(Die &die);
  void writeBack(const SavedLine &dirty);

  const u32 lineShift, lineSize;
  std::vector<Region> regions; // By address.
  const Region *recent;
  u64 lineCount = 0;
  std::vector<Die> dies;
  bool isWatching = false;
  std::unordered_map<u64, SavedLine> originals;
};

} // namespace executor
