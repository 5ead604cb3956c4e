// Finds the barriers that only some lanes of a wave reach.
//
// Lying between a branch on the thread id and its post-dominator is not enough: jump threading
// copies uniform tests into both arms of such a branch, and all lanes still arrive together.
// A barrier counts if one arm leads to it and another does not, or if one arm leaves its loop.

#include "Body.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

/// Uniform conditions, with the value that each must have for a branch to split a wave.
using Assumptions = SmallVector<std::pair<const Value *, bool>>;

/// `tid == 0 && flag` splits a wave only where `flag` holds.
void assumeSplit(const Body &body, const Value *condition, Assumptions &assumptions,
                 unsigned depth = 0) {
  using namespace PatternMatch;
  const Value *left, *right;
  bool isAnd = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
  if (depth > 8 || !(isAnd || match(condition, m_LogicalOr(m_Value(left), m_Value(right)))))
    return;
  for (const Value *operand : {left, right}) {
    if (body.laneBits.contains(operand))
      assumeSplit(body, operand, assumptions, depth + 1);
    else
      assumptions.emplace_back(operand, isAnd);
  }
}

class Search {
public:
  Search(const Body &body, const std::vector<int> &barriers)
      : body(body), postDominators(body.function),
        barrierIn(body.function.getMaxBlockNumber(), -1) {
    for (int barrier : reverse(barriers))
      barrierIn[body.operations[barrier].effect.block] = barrier;
  }

  /// The barrier that the branch ending `block` would split a wave at, or -1.
  int splitBarrier(const BasicBlock &block) {
    SmallVector<const BasicBlock *> arms;
    copy_if(successors(&block), std::back_inserter(arms),
            [&](const BasicBlock *arm) { return !body.traps.test(arm->getNumber()); });
    if (arms.size() < 2 || rejoinsBeforeAnyBarrier(block, arms))
      return -1;
    assumptions.clear();
    assumeSplit(body, conditionOf(block), assumptions);

    BitVector some(barrierIn.size()), all(barrierIn.size(), true);
    for (const BasicBlock *arm : arms) {
      BitVector reached = reach(*arm, block, nullptr);
      some |= reached;
      // Lanes that come round to the branch again can still go wherever its loop leads.
      if (reached.test(block.getNumber()))
        reached |= outside(*body.cycles.getCycle(&block));
      all &= reached;
    }
    some.reset(all);
    for (const Cycle *cycle = body.cycles.getCycle(&block); cycle; cycle = cycle->getParentCycle())
      if (any_of(arms, [&](const BasicBlock *arm) { return !cycle->contains(arm); }))
        for (const BasicBlock *arm : arms)
          some |= reach(*arm, block, cycle);
    for (unsigned index : some.set_bits())
      if (barrierIn[index] >= 0)
        return barrierIn[index];
    return -1;
  }

private:
  /// The shape of a masked access or a leader's wait, which most branches on the thread id have.
  /// It costs only what lies under the branch, where the full search costs the whole function.
  bool rejoinsBeforeAnyBarrier(const BasicBlock &branch, ArrayRef<const BasicBlock *> arms) const {
    const DomTreeNode *node = postDominators.getNode(&branch);
    const BasicBlock *join = node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
    SmallSetVector<const BasicBlock *, 8> under(arms.begin(), arms.end());
    for (size_t i = 0; i < under.size(); ++i) {
      const BasicBlock *block = under[i];
      if (block == join || body.traps.test(block->getNumber()))
        continue;
      if (barrierIn[block->getNumber()] >= 0)
        return false;
      under.insert_range(successors(block));
    }
    return true;
  }

  BitVector outside(const Cycle &cycle) const {
    BitVector blocks(barrierIn.size(), true);
    for (const BasicBlock *block : cycle.blocks())
      blocks.reset(block->getNumber());
    return blocks;
  }

  /// The one successor that the assumptions leave to `block`, if they do.
  const BasicBlock *forcedSuccessor(const BasicBlock &block) const {
    auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    if (branch && branch->isConditional())
      for (auto [condition, value] : assumptions)
        if (std::optional<bool> implied = isImpliedCondition(condition, branch->getCondition(),
                                                             body.function.getDataLayout(), value))
          return branch->getSuccessor(!*implied);
    return nullptr;
  }

  /// The blocks that `start` leads to without going past `branch`, nor out of `within` if given.
  BitVector reach(const BasicBlock &start, const BasicBlock &branch, const Cycle *within) const {
    BitVector reached(barrierIn.size());
    SmallVector<const BasicBlock *> pending{&start};
    while (!pending.empty()) {
      const BasicBlock *block = pending.pop_back_val();
      unsigned index = block->getNumber();
      if (reached.test(index) || body.traps.test(index) || (within && !within->contains(block)))
        continue;
      reached.set(index);
      if (block == &branch)
        continue;
      if (const BasicBlock *forced = forcedSuccessor(*block))
        pending.push_back(forced);
      else
        append_range(pending, successors(block));
    }
    return reached;
  }

  const Body &body;
  PostDominatorTree postDominators;
  /// The first barrier of each block, or -1.
  std::vector<int> barrierIn;
  Assumptions assumptions;
};

} // namespace

std::vector<Link> findDivergentBarriers(const Body &body, const std::vector<int> &barriers) {
  std::vector<Link> found;
  if (barriers.empty())
    return found;
  Search search(body, barriers);
  for (const BasicBlock &block : body.function) {
    if (!body.laneBits.contains(conditionOf(block)) ||
        !body.dominators.isReachableFromEntry(&block))
      continue;
    if (int barrier = search.splitBarrier(block); barrier >= 0)
      found.push_back({barrier, int(block.getNumber())});
  }
  // The uniformity analysis costs more than all the rest, and few kernels leave it a candidate.
  if (!found.empty()) {
    BitVector branches = findThreadBranches(body);
    erase_if(found, [&](const Link &each) { return !branches.test(each.block); });
  }
  return found;
}

} // namespace hcu::analysis
