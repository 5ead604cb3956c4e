// Which instructions a load's value can affect, going by the code alone.
#pragma once

#include "program/Program.h"

#include <unordered_map>

namespace executor {

class Influence {
public:
  explicit Influence(const Program &program) : program(program) {}

  /// By pc: whether the value that the load at `load` gives may decide what that instruction does
  /// in the same wave.
  const std::vector<bool> &of(u32 load) { return reachOf(load, false).affected; }

  /// Whether the value may decide a branch, a mask, an address or an atomic in any wave of the
  /// workgroup. A load that does none of these is no poll.
  bool steers(u32 load) { return reachOf(load, true).steers; }
  /// Whether the value may reach the instruction at `pc` in any wave of the workgroup.
  bool feeds(u32 load, u32 pc) { return reachOf(load, true).affected[pc]; }

  struct Reach {
    std::vector<bool> affected;
    bool steers = false;
  };

private:
  const Reach &reachOf(u32 load, bool throughLds);

  const Program &program;
  std::array<std::unordered_map<u32, Reach>, 2> known;
};

} // namespace executor
