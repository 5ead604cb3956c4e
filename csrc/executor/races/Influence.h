// Which instructions a load's value can affect, going by the code alone.
#pragma once

#include "program/Program.h"

#include <unordered_map>

namespace executor {

class Influence {
public:
  explicit Influence(const Program &program) : program(program) {}

  /// By pc: whether the value that the load at `load` gives may decide what that instruction does.
  const std::vector<bool> &of(u32 load);

private:
  const Program &program;
  std::unordered_map<u32, std::vector<bool>> known;
};

} // namespace executor
