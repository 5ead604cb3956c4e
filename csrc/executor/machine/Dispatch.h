#pragma once

#include "machine/Launch.h"

namespace executor {

/// What the runtime and the command processor do: lay out the arguments, and start workgroups.
class Dispatcher {
public:
  /// Throws std::invalid_argument.
  Dispatcher(const Program &program, const Launch &launch);

  u32 workgroupCount() const { return launch.grid[0] * launch.grid[1] * launch.grid[2]; }
  u32 wavesPerWorkgroup() const { return (program.metadata.workgroupSize + kLanes - 1) / kLanes; }
  /// The most workgroups that run at once.
  u64 resident() const;
  /// The launch's buffers, and the memory that the runtime provides.
  std::vector<Region> regions();
  void start(Workgroup &group);

private:
  void validate() const;
  u64 hiddenArgument(const std::string &kind) const;
  void setScalarRegisters(Wave &wave) const;
  u64 bytesEach() const;

  const Program &program;
  const Launch &launch;
  std::vector<u8> kernarg, packet, queue, data;
  Random noise;
};

} // namespace executor
