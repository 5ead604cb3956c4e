#pragma once

#include "machine/Memory.h"

#include <algorithm>
#include <list>

namespace executor {

/// The bytes from the lowest address of an access to the end of the highest.
struct Extent {
  u64 begin = ~u64(0), end = 0;

  bool overlaps(Extent other) const { return begin < other.end && other.begin < end; }
  bool isOneCell() const { return end - begin <= 8; }
  Extent joined(Extent other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// One wave-instruction's access: `size` bytes in each of `lanes`.
struct Access {
  static constexpr unsigned kMaxSize = 16;

  u64 lanes;
  unsigned size;
  u64 addresses[kLanes];
  alignas(16) u8 data[kLanes][kMaxSize];

  Extent extentOf(u64 chosen) const {
    Extent extent;
    for (unsigned lane : LanesOf(chosen))
      extent = extent.joined({addresses[lane], addresses[lane] + size});
    return extent;
  }
  Extent extent() const { return extentOf(lanes); }
};

/// A read-modify-write. Only compare-and-swap uses `expected`.
struct Atomic {
  u64 (*update)(u64 old, u64 data, u64 expected);
  u8 size;
  bool compares = false;
};

/// The nearest level that an access may be served from, or may stop at.
enum class Level { L1, L2, Memory };

/// A compute unit's view of global memory.
class ComputeUnit {
public:
  ComputeUnit(Memory &memory, u32 number);

  /// LLVM widens an 8- or 16-bit atomic to a load and a swap of the aligned word around it, which
  /// may stick out of its buffer. An atomic may always do so if it changes nothing out there.
  void load(Access &access, Level level, bool mayBeWidened);
  void loadScalar(u64 address, u8 *to, u32 size, bool bypass);
  /// `ticket` is the write's place in the wave's vmcnt order.
  void store(const Access &access, Level level, u32 wave, u64 ticket);
  /// A load whose data goes to LDS lands as late as a store does.
  void storeToLds(const Access &access, u8 *lds, u32 wave, u64 ticket);
  /// A lane's data is the operand and then the expected value, in 8 bytes each. It is replaced with
  /// the value found. Returns the lanes that changed memory.
  u64 atomic(Access &access, const Atomic &operation, u32 wave);
  /// An atomic that returns nothing may stay in flight, as a store does. Returns whether it did.
  bool postAtomic(Access &access, const Atomic &operation, u32 wave, u64 ticket);

  void invalidateL1();
  void invalidateScalarCache();
  void invalidateL2();
  void writeBackL2(u32 wave);

  /// Notes that the unit's waves may have learnt of each other's writes so far.
  void synchronise() { ++epoch; }
  /// Lands the wave's writes whose ticket is below `ticket`.
  void complete(u32 wave, u64 ticket) {
    if (!inFlight.empty())
      landIf([&](const Write &write) { return write.wave == wave && write.ticket < ticket; });
  }
  /// Lands the writes whose delay is over.
  void tick() {
    for (++turns; !inFlight.empty() && inFlight.front().due <= turns;)
      land(inFlight.begin());
  }
  bool hasWritesInFlight() const { return !inFlight.empty(); }
  /// Lands the atomics on one cell, which overtake the rest. Returns whether there was any.
  bool landFlags();
  /// Lands every write. Returns whether there was any.
  bool drain();
  void describeCaches(std::string &text) const;

private:
  struct Write {
    Access access;
    Extent extent;
    Level level;
    u8 *lds;
    const Atomic *operation; // Null for a store.
    u32 wave;
    u64 ticket, epoch, due;
  };
  using Writes = std::list<Write>;

  template <class F> void forEachPiece(u64 address, u32 size, bool isWrite, F visit);
  bool readStraddlingWord(u64 address, u8 *to, Level level);
  template <class F> void landIf(F isChosen) {
    // Landing a write lands only older ones with it, so `next` stays valid.
    for (auto write = inFlight.begin(), next = write; write != inFlight.end(); write = next)
      if (++next; isChosen(*write))
        land(write);
  }
  bool mayStayInFlight(const Access &access);
  void enqueue(const Access &access, Level level, u8 *lds, const Atomic *operation, u32 wave,
               u64 ticket);
  void land(Writes::iterator write);
  void landOthers(u32 wave);
  void apply(const Write &write);
  u64 apply(Access &access, const Atomic &operation);
  void write(const Line &line, u32 offset, const u8 *bytes, u32 size, Level level);
  const u8 *read(const Line &line, Level level);
  const u8 *readThrough(Cache &cache, const Line &line);
  auto onUnitDrop();
  auto onDieDrop();

  Memory &memory;
  Memory::Die *die; // Null on gfx90a, whose one L2 is always coherent.
  Cache l1, scalarCache;
  Writes inFlight; // Oldest first.
  u64 epoch = 0, turns = 0;
};

} // namespace executor
