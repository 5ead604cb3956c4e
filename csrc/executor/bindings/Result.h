#pragma once

#include "machine/Launch.h"
#include "races/Race.h"

namespace executor {

/// A launch's result, with what race detection found.
struct CheckedResult : Result {
  std::optional<Race> race = std::nullopt;
  size_t raceBytes = 0;
};

} // namespace executor
