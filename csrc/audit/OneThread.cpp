// What one thread does, as far as its id alone decides: which operations it runs, and which results
// it uses although it never ran their atomic.

#include "Body.h"

#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

/// Folds the values that follow from the thread id alone, for one thread. A broadcast is taken to
/// come from that thread, which is right for the first lane of a wave.
class OneThread {
public:
  explicit OneThread(unsigned threadId) : threadId(threadId) {}

  /// Null if the value is not known.
  ConstantInt *evaluate(const Value *value, unsigned depth = 0) {
    if (auto *constant = dyn_cast_or_null<ConstantInt>(value))
      return const_cast<ConstantInt *>(constant);
    auto *instruction = dyn_cast_or_null<Instruction>(value);
    if (!instruction || !value->getType()->isIntegerTy() || depth > 24)
      return nullptr;
    // A value that comes round a loop finds itself unknown.
    if (auto [entry, isNew] = known.try_emplace(value); !isNew)
      return entry->second;
    auto *result = dyn_cast_or_null<ConstantInt>(fold(*instruction, depth + 1));
    return known[value] = result;
  }

  BitVector reachableBlocks(const llvm::Function &function) {
    BitVector reached(function.getMaxBlockNumber());
    SmallVector<const BasicBlock *> pending{&function.getEntryBlock()};
    while (!pending.empty()) {
      const BasicBlock *block = pending.pop_back_val();
      if (reached.test(block->getNumber()))
        continue;
      reached.set(block->getNumber());
      auto *branch = dyn_cast<BranchInst>(block->getTerminator());
      if (ConstantInt *condition = branch ? evaluate(conditionOf(*block)) : nullptr)
        pending.push_back(branch->getSuccessor(condition->isZero()));
      else
        append_range(pending, successors(block));
    }
    // Only now can a phi be folded.
    known.clear();
    return reachable = reached;
  }

  bool isMaskedOff(const Operation &operation) {
    ConstantInt *predicate = evaluate(operation.predicate);
    ConstantInt *offset = evaluate(operation.offset);
    return (predicate && predicate->isZero()) || (offset && offset->isNegative());
  }

private:
  Constant *fold(const Instruction &instruction, unsigned depth) {
    auto operand = [&](unsigned index) { return evaluate(instruction.getOperand(index), depth); };
    if (laneRole(instruction) == LaneRole::ThreadId)
      return ConstantInt::get(instruction.getType(), threadId, false, /*ImplicitTrunc=*/true);
    if (auto *call = dyn_cast<CallBase>(&instruction)) {
      StringRef name = call->getCalledOperand()->getName();
      if (name.contains(".shfl.sync.idx") && call->arg_size() > 2)
        return operand(2) && operand(2)->isZero() ? sameType(operand(1), instruction) : nullptr;
      return name.contains(".readfirstlane") ? sameType(operand(0), instruction) : nullptr;
    }
    if (auto *phi = dyn_cast<PHINode>(&instruction))
      return foldPhi(*phi, depth);
    if (isa<ExtractElementInst>(instruction) && operand(1))
      return element(*instruction.getOperand(0), operand(1)->getLimitedValue(), depth);
    if (isa<FreezeInst>(instruction))
      return operand(0);
    if (isa<SelectInst>(instruction)) {
      if (ConstantInt *condition = operand(0))
        return operand(condition->isZero() ? 2 : 1);
      return operand(1) == operand(2) ? operand(1) : nullptr;
    }
    if (isa<CastInst>(instruction) && operand(0))
      return ConstantFoldCastInstruction(instruction.getOpcode(), operand(0),
                                         instruction.getType());
    if (isa<BinaryOperator, ICmpInst>(instruction))
      return foldBinary(instruction, operand(0), operand(1));
    return nullptr;
  }

  /// LLVM may do the arithmetic of several indices at once, in a vector.
  ConstantInt *element(const Value &vector, uint64_t index, unsigned depth) {
    const auto *type = dyn_cast<FixedVectorType>(vector.getType());
    if (!type || index >= type->getNumElements() || depth > 24)
      return nullptr;
    if (const auto *constant = dyn_cast<Constant>(&vector))
      return dyn_cast_or_null<ConstantInt>(constant->getAggregateElement(unsigned(index)));
    auto of = [&](unsigned operand, uint64_t at) {
      return element(*cast<Instruction>(vector).getOperand(operand), at, depth + 4);
    };
    if (const auto *insert = dyn_cast<InsertElementInst>(&vector)) {
      ConstantInt *at = evaluate(insert->getOperand(2), depth + 1);
      if (!at)
        return nullptr;
      return at->equalsInt(index) ? evaluate(insert->getOperand(1), depth + 1) : of(0, index);
    }
    if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&vector)) {
      uint64_t at = shuffle->getMaskValue(unsigned(index));
      uint64_t first = cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
      return at < first ? of(0, at) : of(1, at - first);
    }
    const auto *binary = dyn_cast<BinaryOperator>(&vector);
    return binary ? dyn_cast_or_null<ConstantInt>(foldBinary(*binary, of(0, index), of(1, index)))
                  : nullptr;
  }

  /// The one value that comes in from all the blocks that the thread reaches.
  Constant *foldPhi(const PHINode &phi, unsigned depth) {
    SmallVector<Constant *> incoming;
    for (const Use &use : phi.incoming_values())
      if (!reachable.empty() && reachable.test(phi.getIncomingBlock(use)->getNumber()))
        incoming.push_back(evaluate(use, depth));
    return !incoming.empty() && all_equal(incoming) ? incoming.front() : nullptr;
  }

  static Constant *sameType(ConstantInt *value, const Instruction &instruction) {
    return value && value->getType() == instruction.getType() ? value : nullptr;
  }

  static Constant *foldBinary(const Instruction &instruction, Constant *left, Constant *right) {
    if (left && right) {
      if (auto *compare = dyn_cast<ICmpInst>(&instruction))
        return ConstantFoldCompareInstruction(compare->getPredicate(), left, right);
      return ConstantFoldBinaryInstruction(instruction.getOpcode(), left, right);
    }
    Constant *side = left ? left : right;
    bool decides = side && ((instruction.getOpcode() == Instruction::And && side->isNullValue()) ||
                            (instruction.getOpcode() == Instruction::Or && side->isAllOnesValue()));
    return decides ? side : nullptr;
  }

  unsigned threadId;
  DenseMap<const Value *, ConstantInt *> known;
  BitVector reachable;
};

/// Follows the results of the atomics that a thread leaves out, up to where it acts on one.
class MissingResults {
public:
  MissingResults(const Body &body, unsigned threadId)
      : body(body), thread(threadId), isFirstLane(threadId % body.waveSize == 0),
        reached(thread.reachableBlocks(body.function)) {}

  void find(std::vector<Link> &found) {
    for (auto [index, operation] : enumerate(body.operations))
      if (operation.effect.kind == Kind::Atomic && operation.effect.isUsed && !runs(operation) &&
          seen.insert(operation.instruction).second)
        if (const Instruction *use = firstAction(*operation.instruction))
          found.push_back({int(index), int(use->getParent()->getNumber())});
  }

private:
  bool runs(const Operation &operation) {
    return reached.test(operation.effect.block) && !thread.isMaskedOff(operation);
  }

  /// A branch or an access to global memory that the thread makes with a value from `atomic`.
  const Instruction *firstAction(const Instruction &atomic) {
    SmallVector<const Instruction *> pending{&atomic};
    while (!pending.empty()) {
      const Instruction *value = pending.pop_back_val();
      for (const User *each : value->users()) {
        const auto *user = cast<Instruction>(each);
        const Operation *operation = body.operationOf(user);
        if (operation && operation->effect.kind != Kind::LaneExchange) {
          if (isGlobalAccess(operation->effect.kind) && runs(*operation))
            return user;
        } else if (isa<BranchInst, SwitchInst>(user)) {
          if (reached.test(user->getParent()->getNumber()))
            return user;
        } else if (passesOn(*user, *value) && seen.insert(user).second) {
          pending.push_back(user);
        }
      }
    }
    return nullptr;
  }

  bool passesOn(const Instruction &user, const Instruction &value) {
    // An earlier lane of the wave may have run the atomic.
    if (laneRole(user) != LaneRole::None)
      return isFirstLane;
    if (const auto *phi = dyn_cast<PHINode>(&user);
        phi && reached.test(phi->getParent()->getNumber()))
      return any_of(phi->incoming_values(), [&](const Use &use) {
        return reached.test(phi->getIncomingBlock(use)->getNumber()) &&
               (use == &value || isa<UndefValue>(use));
      });
    if (const auto *select = dyn_cast<SelectInst>(&user);
        select && select->getCondition() != &value) {
      const ConstantInt *condition = thread.evaluate(select->getCondition());
      return condition && select->getOperand(condition->isZero() ? 2 : 1) == &value;
    }
    return !thread.evaluate(&user);
  }

  const Body &body;
  OneThread thread;
  bool isFirstLane;
  BitVector reached;
  DenseSet<const Instruction *> seen;
};

} // namespace

void markOtherWaves(Body &body, unsigned threads) {
  for (Operation &operation : body.operations)
    operation.effect.inOtherWaves = false;
  for (unsigned thread = body.waveSize; thread < threads; thread += body.waveSize) {
    OneThread lane(thread);
    BitVector reached = lane.reachableBlocks(body.function);
    for (Operation &operation : body.operations)
      if (!operation.effect.inOtherWaves && reached.test(operation.effect.block))
        operation.effect.inOtherWaves = !lane.isMaskedOff(operation);
  }
}

std::vector<Link> findMissingResults(const Body &body, unsigned threads) {
  std::vector<Link> found;
  if (none_of(body.operations, [](const Operation &each) {
        return each.effect.kind == Kind::Atomic && each.effect.isUsed;
      }))
    return found;
  MissingResults(body, body.waveSize - 1).find(found);
  for (unsigned thread = body.waveSize; thread < threads && found.empty(); thread += body.waveSize)
    MissingResults(body, thread).find(found);
  return found;
}

} // namespace hcu::analysis
