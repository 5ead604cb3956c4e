#include "races/Suspects.h"

namespace executor {

void Suspects::add(const Event &load, const Race &race) {
  WaveState &wave = waves[load.wave];
  const std::vector<bool> &affected = influence.of(load.pc);
  for (auto [pc, time] : wave.writes)
    if (time > load.time && affected[pc])
      throw Race(race);
  wave.races.try_emplace(load.pc, race);
}

void Suspects::noteWrite(const Event &write) {
  WaveState &wave = waves[write.wave];
  wave.writes[write.pc] = write.time;
  for (const auto &[load, race] : wave.races)
    if (influence.of(load)[write.pc])
      throw Race(race);
}

} // namespace executor
