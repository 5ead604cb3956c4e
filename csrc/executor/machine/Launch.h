// What goes into a launch and what comes out. `_executor.pyi` documents each field.
#pragma once

#include "machine/Host.h"
#include "machine/Wave.h"
#include "program/Program.h"

#include <optional>

namespace executor {

constexpr u64 kMaxWorkgroups = 1 << 24;
constexpr u64 kDefaultLdsLimit = 64 << 10;
constexpr u64 kDefaultStepLimit = 500'000'000;

struct Launch {
  std::string arguments;
  std::vector<Region> buffers;
  std::array<u64, 3> grid;
  u64 ldsSize = 0, ldsLimit = kDefaultLdsLimit;
  u64 seed = 0;
  bool noise = false, isReleaseStrict = false;
  std::optional<u64> resident; // By default, as many as the chip holds.
  u64 stepLimit = kDefaultStepLimit;
  /// Called about ten times a second with the wave-instructions run and the workgroups finished.
  /// It may throw.
  std::function<void(u64, u64)> progress;
  Host::Printer print;
  Observer *observer = nullptr;
};

struct WaveStanding {
  std::array<u32, 3> workgroup;
  u32 index;
  const char *state;
  u32 pc;
  u64 active, masked;
  std::vector<Reading> readings;
  std::vector<PollCount> polls;
};

struct Result {
  Outcome outcome = Outcome::Ok;
  std::string message, schedule;
  std::optional<u64> address;
  std::vector<WaveStanding> waves;
  u64 unstarted = 0;
  Counters counters;
  std::vector<u64> executions;
};

/// Throws std::invalid_argument for a launch that is malformed or past a limit.
Result run(const Program &program, const Launch &launch);

} // namespace executor
