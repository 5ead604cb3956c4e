// Finds the first data race of a launch: two accesses to one byte from different waves, one of them
// a write, that nothing in the machine code orders.
//
// Two elements of one store race too, even within a wave. Two atomics do not race, nor do two
// stores of one value. A poll races on purpose, and leaves no trace.
#pragma once

#include "machine/Observer.h"
#include "program/Program.h"
#include "races/Race.h"

namespace executor {

constexpr u64 kMaxDetectorBytes = u64(4) << 30;

struct Detector : Observer {
  /// Set when the launch has stopped with Outcome::Race.
  std::optional<Race> race;
  /// The most memory that it has used.
  size_t peakBytes = 0;
};

/// A launch for which it needs more than `maxBytes` stops as unsupported.
std::unique_ptr<Detector> makeDetector(const Program &program, u64 workgroups, u64 maxBytes);

} // namespace executor
