// Races within one workgroup that matter only if the load's value is used.
//
// When a tensor is smaller than its workgroup, several waves load each element and only one stores
// it. So every update in place has loads that nothing orders with the store, in waves that throw
// the value away. Such a race is held back until the wave writes something that may depend on it.
#pragma once

#include "races/History.h"
#include "races/Influence.h"

namespace executor {

/// Both functions throw Race.
class Suspects {
public:
  Suspects(Influence &influence, size_t waveCount) : influence(influence), waves(waveCount) {}

  void add(const Event &load, const Race &race);
  /// For a store or an atomic in which some lane takes part.
  void noteWrite(const Event &write);

private:
  struct WaveState {
    /// The latest time at which each pc wrote.
    std::unordered_map<u32, u32> writes;
    /// By the pc of the load.
    std::unordered_map<u32, Race> races;
  };

  Influence &influence;
  std::vector<WaveState> waves;
};

} // namespace executor
