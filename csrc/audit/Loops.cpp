// What decides when a loop ends.

#include "Body.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

using Values = SmallVector<const Value *>;
using Slice = SetVector<const Instruction *>;

bool readsGlobalMemory(const Operation *operation) {
  return operation &&
         (operation->effect.kind == Kind::Load || operation->effect.kind == Kind::Atomic);
}

/// The conditions of the branches that lead into `cycle`.
Values entryConditions(const Cycle &cycle) {
  Values conditions;
  SetVector<const BasicBlock *> blocks(cycle.block_begin(), cycle.block_end());
  for (size_t i = 0; i < blocks.size(); ++i)
    for (const BasicBlock *predecessor : predecessors(blocks[i])) {
      if (const Value *condition = conditionOf(*predecessor); !condition)
        blocks.insert(predecessor);
      else if (!cycle.contains(predecessor))
        conditions.push_back(condition);
    }
  return conditions;
}

class ExitAnalysis {
public:
  ExitAnalysis(const Body &body, const Cycle &cycle) : body(body), cycle(cycle) {
    for (const BasicBlock *block : cycle.blocks())
      if (any_of(successors(block), [&](const BasicBlock *next) {
            return !cycle.contains(next) && !body.traps.test(next->getNumber());
          })) {
        exiting.push_back(block);
        conditions.push_back(conditionOf(*block));
      }
  }

  void describe(Loop &loop) const {
    Slice inside = slice(conditions, /*withinCycle=*/true);
    loop.makesProgress = any_of(inside, [&](auto *each) { return makesProgress(*each); });
    loop.isEndless = !loop.makesProgress &&
                     all_of(inside, [&](auto *each) { return settles(*each); }) &&
                     all_of(exiting, [&](auto *block) { return runsOnEveryTrip(*block); });
    // The load that was meant to end an endless loop has been hoisted out of it.
    if (loop.isEndless)
      inside = slice(exiting.empty() ? entryConditions(cycle) : conditions, /*withinCycle=*/false);
    for (const Instruction *instruction : inside)
      if (readsGlobalMemory(body.operationOf(instruction)))
        loop.steering.push_back(body.operationOf(instruction)->effect);
  }

private:
  bool contains(const Instruction *instruction) const {
    return cycle.contains(instruction->getParent());
  }

  Values sharedStores() const {
    Values stores;
    for (const BasicBlock *block : cycle.blocks())
      for (const Instruction &instruction : *block)
        if (const Operation *operation = body.operationOf(&instruction);
            operation && operation->effect.kind == Kind::SharedStore)
          stores.push_back(&instruction);
    return stores;
  }

  bool isEntryPhi(const Instruction &instruction) const {
    return isa<PHINode>(instruction) && cycle.isEntry(instruction.getParent());
  }

  /// The instructions that `values` are computed from, through shared memory too.
  Slice slice(const Values &values, bool withinCycle) const {
    Slice found;
    auto add = [&](const Value *value) {
      auto *instruction = dyn_cast_or_null<Instruction>(value);
      if (instruction && (!withinCycle || contains(instruction)))
        found.insert(instruction);
    };
    for_each(values, add);
    bool throughShared = false;
    for (size_t i = 0; i < found.size(); ++i) {
      const Instruction *instruction = found[i];
      const Operation *operation = body.operationOf(instruction);
      if (!withinCycle && readsGlobalMemory(operation))
        continue;
      for_each(instruction->operand_values(), add);
      if (operation && operation->effect.kind == Kind::SharedLoad &&
          !std::exchange(throughShared, true))
        for_each(sharedStores(), add);
      // A phi at a join also depends on the branch that chose the way there.
      if (isa<PHINode>(instruction) && contains(instruction) && !isEntryPhi(*instruction))
        add(conditionOf(*body.dominators.getNode(instruction->getParent())->getIDom()->getBlock()));
    }
    return found;
  }

  /// A value that each trip computes from its last, as a counter is, or one that we cannot see
  /// into.
  bool makesProgress(const Instruction &instruction) const {
    if (isEntryPhi(instruction))
      return slice(Values(instruction.operand_values()), true).contains(&instruction);
    // A loop that serves its first lane and lets it leave has another first lane on each trip.
    if (laneRole(instruction) == LaneRole::Broadcast)
      return any_of(conditions, [&](auto *condition) { return body.laneBits.contains(condition); });
    if (const Operation *operation = body.operationOf(&instruction))
      return operation->effect.kind == Kind::Call;
    return instruction.mayReadFromMemory() && laneRole(instruction) == LaneRole::None;
  }

  /// Whether an instruction stops changing after a trip or two, given that its operands do.
  bool settles(const Instruction &instruction) const {
    // A loop of two trips is a phi of constants.
    if (auto *phi = dyn_cast<PHINode>(&instruction); phi && isEntryPhi(*phi))
      return none_of(phi->incoming_values(), [](const Use &use) { return isa<Constant>(use); });
    const Operation *operation = body.operationOf(&instruction);
    return !operation || operation->effect.kind == Kind::LaneExchange;
  }

  bool runsOnEveryTrip(const BasicBlock &block) const {
    return cycle.isReducible() && all_of(predecessors(cycle.getHeader()), [&](auto *latch) {
             return !cycle.contains(latch) || body.dominators.dominates(&block, latch);
           });
  }

  const Body &body;
  const Cycle &cycle;
  SmallVector<const BasicBlock *> exiting;
  Values conditions;
};

} // namespace

Loop describeLoop(const Body &body, const Cycle &cycle) {
  Loop loop;
  for (const BasicBlock *block : cycle.blocks())
    loop.blocks.push_back(block->getNumber());
  const BasicBlock *gateway = cycle.getHeader();
  for (const BasicBlock *block : cycle.entries()) {
    loop.entries.push_back(block->getNumber());
    gateway = body.dominators.findNearestCommonDominator(gateway, block);
  }
  loop.gateway = gateway->getNumber();
  ExitAnalysis(body, cycle).describe(loop);
  return loop;
}

} // namespace hcu::analysis
