// Which registers can steer the loops that a deadlock proof has seen.
//
// A wait that counts its trips never repeats a state. But if the count reaches no branch, no EXEC,
// no address and no value that anybody reads, the rest of the state decides the future alone. This
// is a liveness analysis of the instructions that ran, in which only such uses count.
#pragma once

#include "machine/Wave.h"
#include "program/Program.h"

#include <bitset>
#include <optional>

namespace executor {

/// The instructions that ran in a search, and what they did to global memory.
class Footprint {
public:
  struct Effect {
    Extent extent;
    bool hasChangedMemory = false;
  };

  void note(u32 pc, Extent extent, bool hasChangedMemory);

  std::map<u32, Effect> effects;
  /// Rises whenever `effects` changes.
  u64 version = 0;
};

class Relevance {
public:
  /// Nothing if the loops wait for nothing, heed a clock, or change memory that steers them.
  static std::optional<Relevance> of(const Program &program, const Footprint &footprint);

  /// Whether two states of a wave have the same future while it keeps to the footprint.
  bool agree(const Registers &a, const Registers &b) const;

private:
  using Live = std::bitset<kSgprs + 2 * kVgprs>;
  struct Step {
    Live before, after;
    /// A write to bytes that no relevant load reads.
    bool isUnread = false;
  };

  Relevance(const Program &program, const Footprint &footprint);
  void solve();
  Live liveAfter(u32 pc) const;
  Live liveBefore(u32 pc, const Step &step) const;
  bool readsWhatMatters(u32 pc) const;
  bool findReadWrites(const Footprint &footprint);

  const Program *program;
  std::map<u32, Step> steps;
  bool changesExec = false;
};

} // namespace executor
