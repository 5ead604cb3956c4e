// Which values and branches depend on the thread id.
//
// LLVM's uniformity analysis must be safe for code generation, so it calls divergent whatever it
// cannot prove uniform. An audit must err the other way. It runs the same analysis with a target
// description that also vouches for four kinds of value:
//  - those in which only the wave's index is left of the thread id, such as `tid / 256`;
//  - those computed from a shuffle or read from shared memory, as a reduction's result is;
//  - elements of a vector, into which the vectoriser packs uniform values beside others;
//  - phis of uniform values, which LLVM makes when it copies code into both arms of a masked store.

#include "Body.h"
#include "Uniformity.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

constexpr uint64_t allBits = ~uint64_t(0);

using ValueSet = DenseSet<const Value *>;

/// Whether adding `constant` to a value, or comparing the two, never looks at `bits` of the value.
bool liesAbove(uint64_t constant, uint64_t bits) {
  return countr_zero(constant) >= bit_width(bits);
}

uint64_t bitsWithConstant(const Instruction &instruction, uint64_t bits, uint64_t constant) {
  switch (instruction.getOpcode()) {
  case Instruction::And:
    return bits & constant;
  case Instruction::Shl:
    return constant < 64 ? bits << constant : allBits;
  case Instruction::LShr:
  case Instruction::AShr:
    return constant < 64 && bits != allBits ? bits >> constant : allBits;
  case Instruction::UDiv:
  case Instruction::SDiv:
    return constant && liesAbove(constant, bits) ? 0 : allBits;
  case Instruction::Add:
  case Instruction::Sub:
    return liesAbove(constant, bits) ? bits : allBits;
  case Instruction::ICmp: {
    CmpInst::Predicate predicate = cast<ICmpInst>(instruction).getPredicate();
    if (isa<Constant>(instruction.getOperand(0)))
      predicate = ICmpInst::getSwappedPredicate(predicate);
    if (ICmpInst::isEquality(predicate))
      return allBits;
    bool includesConstant = ICmpInst::isGT(predicate) || ICmpInst::isLE(predicate);
    return liesAbove(constant + includesConstant, bits) ? 0 : allBits;
  }
  default:
    return allBits;
  }
}

/// The lane bits of an instruction, one of whose operands has some.
uint64_t transfer(const Body &body, const Instruction &instruction) {
  const Operation *operation = body.operationOf(&instruction);
  if (operation && laneRole(instruction) == LaneRole::Broadcast)
    return 0;
  if (operation && operation->effect.kind == Kind::SharedLoad)
    return allBits;
  uint64_t first = body.laneBits.lookup(instruction.getOperand(0));
  if (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(instruction))
    return first;
  if (!isa<BinaryOperator, ICmpInst>(instruction))
    return allBits;
  const Value *second = instruction.getOperand(1);
  if (instruction.getOpcode() == Instruction::Or || instruction.getOpcode() == Instruction::Xor)
    return first | body.laneBits.lookup(second);
  // Only optimised IR keeps its constants on the right.
  if (isa<Constant>(instruction.getOperand(0)) &&
      (isa<ICmpInst>(instruction) || instruction.isCommutative())) {
    first = body.laneBits.lookup(second);
    second = instruction.getOperand(0);
  }
  auto *constant = dyn_cast<ConstantInt>(second);
  if (constant && constant->getBitWidth() <= 64)
    return bitsWithConstant(instruction, first, constant->getZExtValue());
  return allBits;
}

/// A phi that only records which way a branch went.
bool recordsBranch(const PHINode &phi) {
  return phi.getNumIncomingValues() == 2 && isa<ConstantInt>(phi.getIncomingValue(0)) &&
         isa<ConstantInt>(phi.getIncomingValue(1));
}

bool unpacksVector(const Instruction &instruction) {
  auto *extract = dyn_cast<ExtractElementInst>(&instruction);
  return extract && !extract->getVectorOperandType()->getElementCount().isScalar();
}

/// The values that a shuffle, or an element of a vector, has gone into.
ValueSet findMixed(const Body &body) {
  ValueSet mixed;
  SmallVector<const Value *> pending;
  for (const Instruction &instruction : instructions(body.function))
    if (laneRole(instruction) == LaneRole::Shuffle || unpacksVector(instruction))
      pending.push_back(&instruction);
  while (!pending.empty()) {
    const Value *value = pending.pop_back_val();
    if (body.laneBits.contains(value) && mixed.insert(value).second)
      append_range(pending, value->users());
  }
  return mixed;
}

class AuditTarget final : public TargetTransformInfoImplBase {
public:
  explicit AuditTarget(const Body &body)
      : TargetTransformInfoImplBase(body.function.getDataLayout()), body(body),
        mixed(findMixed(body)) {}

  bool hasBranchDivergence(const llvm::Function *) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value *value) const override {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || instruction->isTerminator() || isLoopExitPhi(*instruction))
      return InstructionUniformity::Default;
    const Operation *operation = body.operationOf(value);
    if (!body.laneBits.contains(value) || mixed.contains(value) ||
        (operation && operation->effect.kind == Kind::SharedLoad))
      return InstructionUniformity::AlwaysUniform;
    if (laneRole(*instruction) != LaneRole::None)
      return InstructionUniformity::NeverUniform;
    return InstructionUniformity::Default;
  }

private:
  /// LLVM asserts that no target vouches for one of these.
  bool isLoopExitPhi(const Instruction &instruction) const {
    const BasicBlock *block = instruction.getParent();
    return isa<PHINode>(instruction) && any_of(predecessors(block), [&](auto *predecessor) {
             const Cycle *cycle = body.cycles.getCycle(predecessor);
             return cycle && !cycle->contains(block);
           });
  }

  const Body &body;
  ValueSet mixed;
};

} // namespace

void traceThreadId(Body &body) {
  SmallVector<const Instruction *> pending;
  auto add = [&](const Instruction &instruction, uint64_t bits) {
    if (bits & ~body.laneBits.lookup(&instruction)) {
      body.laneBits[&instruction] |= bits;
      pending.push_back(&instruction);
    }
  };
  for (const Instruction &instruction : instructions(body.function)) {
    LaneRole role = laneRole(instruction);
    if (role == LaneRole::ThreadId || role == LaneRole::LaneId)
      add(instruction, role == LaneRole::ThreadId ? body.waveSize - 1 : allBits);
  }
  while (!pending.empty()) {
    const Instruction *instruction = pending.pop_back_val();
    for (const User *user : instruction->users())
      add(*cast<Instruction>(user), transfer(body, *cast<Instruction>(user)));
    auto *node = body.dominators.getNode(instruction->getParent());
    if (!node || !instruction->isTerminator())
      continue;
    for (const DomTreeNode *child : node->children())
      for (const PHINode &phi : child->getBlock()->phis())
        if (recordsBranch(phi))
          add(phi, allBits);
  }
}

BitVector findThreadBranches(const Body &body) {
  Uniformity uniformity(body.function, [&] { return std::make_unique<const AuditTarget>(body); });
  BitVector branches(body.function.getMaxBlockNumber());
  for (const BasicBlock &block : body.function)
    if (uniformity.info().hasDivergentTerminator(block))
      branches.set(block.getNumber());
  return branches;
}

} // namespace hcu::analysis
