// A data race, as a launch ends with it. `_executor.pyi` documents each field.
#pragma once

#include "Support.h"

#include <optional>

namespace executor {

/// What an access does to a byte. An atomic that leaves the value as it was only reads.
enum class Use : u8 {
  Load,
  ScalarLoad,
  /// A load that bypasses the caches, and is no poll.
  LoadThrough,
  AtomicRead,
  AtomicWrite,
  Store,
  /// A store that gfx942's L2 does not keep.
  StoreThrough,
  /// The write to LDS that a global load makes.
  StoreFromGlobal,
};
constexpr bool isWrite(Use use) { return use >= Use::AtomicWrite; }
constexpr bool isStore(Use use) { return use >= Use::Store; }
constexpr bool isAtomic(Use use) { return use == Use::AtomicRead || use == Use::AtomicWrite; }

/// The first link that is missing from the chain that would order two accesses.
enum class Gap : u8 {
  Everything,
  Barrier,
  WaitBeforeBarrier,
  BarrierBeforeRelease,
  Release,
  WriteBack,
  BarrierAfterAcquire,
  Acquire,
  ScalarInvalidate,
  /// Both are elements of one store, in one wave.
  Lanes,
};

struct Race {
  struct Party {
    u32 workgroup, wave, pc;
    Use use;
  };
  Party earlier, later;
  u64 address;
  bool isInLds;
  Gap gap;
  std::optional<u32> gapPc;
};

} // namespace executor
