// Assembly text taken apart into lines, labels and directives. No instruction is decoded, so it
// serves any AMDGPU chip.
#pragma once

#include "program/Program.h"
#include "reader/Text.h"

#include <unordered_map>

namespace executor {

/// Views point into the text that was read.
struct Listing {
  /// The instructions from one label, or one of LLVM's `; %bb.N:` comments, to the next.
  struct Block {
    Text label, comment;
    u32 start;
  };
  struct Line {
    Text text;
    u32 number;
  };

  Line target = {}; // The chip's name.
  std::vector<Text> kernels;
  Descriptor descriptor;
  std::vector<Line> metadata;
  bool hasMetadata = false, endsInsideMetadata = false;

  std::vector<Origin> origins;
  std::vector<std::vector<Location>> sources;
  std::vector<Block> blocks = {{}};
  std::vector<u8> data;
  std::unordered_map<Text, u64> symbols;
  /// Numeric labels may repeat. Each maps to its pcs, in order.
  std::unordered_map<Text, std::vector<u32>> localLabels;

  /// The pc that `word` names in the instruction at `pc`, if it is a label of the code.
  std::optional<u32> findLabel(Text word, u32 pc) const;
  u32 endOf(size_t block) const {
    return block + 1 < blocks.size() ? blocks[block + 1].start : origins.size();
  }
  /// For each block, those that it branches to and then the one that it runs on into.
  std::vector<std::vector<u32>> successors() const;
  void appendData(u64 value, size_t size);
};

/// LLVM leaves only a comment for the barrier of a workgroup that has one wave.
constexpr Text kWaveBarrier = "; wave barrier";

/// `keepsWaveBarriers` lists those comments as instructions. Throws AssemblyError.
Listing readListing(Text text, bool keepsWaveBarriers);

/// Runs `read`, and puts the line's number before the message of an AssemblyError.
template <class F> void atLine(u32 number, F read) {
  try {
    read();
  } catch (const AssemblyError &error) {
    throw AssemblyError("line " + std::to_string(number) + ": " + error.what());
  }
}

} // namespace executor
