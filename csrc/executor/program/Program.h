// A kernel as the reader understood it.
#pragma once

#include "program/Chip.h"
#include "program/Instruction.h"

#include <map>
#include <memory>
#include <string_view>

namespace executor {

/// More than any chip has. A launch gives its own chip's limit.
constexpr u32 kMaxLdsSize = 1 << 20;

struct Location {
  std::shared_ptr<const std::string> file;
  u32 line, column;

  bool operator==(const Location &other) const {
    return line == other.line && column == other.column && *file == *other.file;
  }
};

struct Argument {
  u32 offset = 0, size = 0;
  std::string kind; // The metadata's `.value_kind`.

  bool isHidden() const { return kind.rfind("hidden_", 0) == 0; }
};

/// What the `.amdgpu_metadata` block says about the kernel.
struct Metadata {
  std::vector<Argument> arguments;
  u32 kernargSize = 0, staticLdsSize = 0, scratchSize = 0, workgroupSize = 0;
  /// What the kernel is allotted, which decides how many of its waves fit on a compute unit.
  u32 vgprCount = 0, sgprCount = 0;

  /// Where the last explicit argument ends.
  u32 explicitSize() const {
    u32 size = 0;
    for (const Argument &argument : arguments)
      if (!argument.isHidden())
        size = std::max(size, argument.offset + argument.size);
    return size;
  }
};

/// Where an instruction came from.
struct Origin {
  std::string name, text;
  u32 assemblyLine;
  u32 source;              // An index into `Program::sources`.
  std::string unsupported; // Why it cannot run, if so.
};

/// The `.amdhsa_` directives that have a plain number, without that prefix.
using Descriptor = std::map<std::string, u32, std::less<>>;

struct Program {
  std::string name;
  Chip chip;
  Metadata metadata;
  Descriptor descriptor;

  /// One more than `origins`: the last stops a wave that runs off the end.
  std::vector<Instruction> code;
  std::vector<Origin> origins;
  /// Chains of places, innermost first. The first chain is empty.
  std::vector<std::vector<Location>> sources;
  u32 entry = 0;
  u32 vgprCount = 1; // Accumulation registers included.
  bool hasCompareAndSwap = false;
  std::vector<u8> data;

  const std::vector<Location> &sourceOf(u32 pc) const {
    return sources[pc < origins.size() ? origins[pc].source : 0];
  }
  u32 setting(std::string_view name, u32 otherwise = 0) const {
    auto found = descriptor.find(name);
    return found == descriptor.end() ? otherwise : found->second;
  }
};

/// Instructions count as four bytes each: no kernel can tell, as it only gets addresses from
/// labels.
constexpr u64 addressOfPc(u32 pc) { return kCodeAddress + 4 * u64(pc); }

} // namespace executor
