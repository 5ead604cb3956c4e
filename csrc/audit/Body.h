// One function under analysis, and the analyses that run on it.

#pragma once

#include "Effects.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"

namespace hcu::analysis {

struct Body {
  llvm::Function &function;
  unsigned waveSize;
  /// Blocks go by `BasicBlock::getNumber`, here and in the summary.
  llvm::DominatorTree dominators{};
  llvm::CycleInfo cycles{};
  std::vector<Operation> operations{};
  llvm::DenseMap<const llvm::Value *, int> operationIndex{};
  /// Blocks from which every path ends in a trap, as after a failed assertion.
  llvm::BitVector traps{};
  /// For each value that may differ between the lanes of a wave, the bits in which it may.
  llvm::DenseMap<const llvm::Value *, uint64_t> laneBits{};

  const Operation *operationOf(const llvm::Value *value) const {
    auto found = operationIndex.find(value);
    return found == operationIndex.end() ? nullptr : &operations[found->second];
  }
};

/// What a conditional branch or a switch tests, else null.
inline const llvm::Value *conditionOf(const llvm::BasicBlock &block) {
  const llvm::Instruction *terminator = block.getTerminator();
  if (auto *branch = llvm::dyn_cast<llvm::BranchInst>(terminator))
    return branch->isConditional() ? branch->getCondition() : nullptr;
  auto *choice = llvm::dyn_cast<llvm::SwitchInst>(terminator);
  return choice ? choice->getCondition() : nullptr;
}

// Threads.cpp

/// Fills `body.laneBits`.
void traceThreadId(Body &body);
/// The blocks whose branch splits a wave by thread id. A reduction's result splits none.
llvm::BitVector findThreadBranches(const Body &body);

// OneThread.cpp. `threads` is the size of a workgroup.

/// Sets `inOtherWaves` on each operation.
void markOtherWaves(Body &body, unsigned threads);
/// Atomics that some thread leaves out, each with a block in which that thread uses the result.
std::vector<Link> findMissingResults(const Body &body, unsigned threads);

// ScalarLoads.cpp

/// Loads that will be scalar, each with the block of an acquire before it.
std::vector<Link> findScalarLoads(const Body &body);

// Barriers.cpp

/// `barriers` holds the index of each operation that is a barrier or calls one.
/// Returns each with the block whose branch splits a wave before it.
std::vector<Link> findDivergentBarriers(const Body &body, const std::vector<int> &barriers);

// Loops.cpp

/// All of `Loop` but its trace.
Loop describeLoop(const Body &body, const llvm::Cycle &cycle);

} // namespace hcu::analysis
