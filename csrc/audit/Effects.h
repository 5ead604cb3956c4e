// Recognises what an instruction does, in the spelling of each backend: LLVM's own instructions,
// the intrinsics of AMD, NVIDIA and MetaX, and the inline assembly of NVIDIA and PPU.

#pragma once

#include "Summary.h"

#include "llvm/IR/Instructions.h"

namespace hcu::analysis {

/// How a value relates to the lanes of a wave.
enum class LaneRole {
  /// Follows its operands.
  None,
  /// The thread's index in its workgroup.
  ThreadId,
  /// Differs between lanes in some other way.
  LaneId,
  /// One value for the whole wave, whatever its operands.
  Broadcast,
  /// Another lane's value: a step of a reduction or of a change of layout.
  Shuffle,
};

LaneRole laneRole(const llvm::Instruction &instruction);

/// An effect, with the operands that the analyses need.
struct Operation {
  Effect effect;
  const llvm::Instruction *instruction = nullptr;
  /// For a predicated instruction: it does nothing where this is false.
  const llvm::Value *predicate = nullptr;
  /// For a buffer instruction: it does nothing where this has its top bit set.
  const llvm::Value *offset = nullptr;
};

/// Nothing for an instruction that neither synchronises nor touches memory that threads share.
std::optional<Operation> classify(const llvm::Instruction &instruction);

} // namespace hcu::analysis
