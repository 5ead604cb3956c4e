// Finds the loads after an acquire that AMD's code generator will give to the scalar unit.
//
// It does so for a load of whole words from a uniform address, in a kernel, if nothing on any path
// from the entry may have written there. Fences and barriers do not count as writes, nor does a
// relaxed atomic on another cell. So a relaxed poll and an acquire fence can leave a load scalar,
// and no acquire refreshes the scalar cache.
//
// This repeats that reasoning, and says no wherever LLVM's answer depends on its version or on a
// subtler alias analysis. The assembly has the last word.

#include "Body.h"
#include "Uniformity.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/MemoryLocation.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

constexpr unsigned globalSpace = 1;
constexpr int64_t wordSize = 4;
/// With more writes than this before it, a load is taken to be overwritten.
constexpr size_t maxWrites = 16;

/// Bytes at a constant distance from an argument.
struct Cell {
  const Argument *base;
  int64_t begin, end;
};

/// Zero if it is not fixed.
int64_t sizeOf(const Instruction &access) {
  LocationSize size = MemoryLocation::get(&access).Size;
  return size.hasValue() && !size.isScalable() ? int64_t(size.getValue().getFixedValue()) : 0;
}

/// Only for an argument that comes in registers, as Triton's do from 3.2 on. Any other base is an
/// instruction by then, and LLVM forgets the size of such an access once it looks past a join.
std::optional<Cell> cellOf(const Instruction &access) {
  const DataLayout &layout = access.getDataLayout();
  const Value *pointer = MemoryLocation::get(&access).Ptr;
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  const auto *base =
      dyn_cast<Argument>(pointer->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (!base || !base->hasInRegAttr() || !offset.isSignedIntN(32) || sizeOf(access) < wordSize)
    return {};
  return Cell{base, offset.getSExtValue(), offset.getSExtValue() + sizeOf(access)};
}

bool areApart(const Instruction &one, const Instruction &other) {
  std::optional<Cell> left = cellOf(one), right = cellOf(other);
  return left && right && left->base == right->base &&
         (left->end <= right->begin || right->end <= left->begin);
}

enum class Write {
  None,
  /// A fence or a barrier, where LLVM's search stops, and then goes on.
  Fence,
  /// To shared memory, or a volatile load.
  Elsewhere,
  OneCell,
  Anything,
};

/// The code generator may make an atomic load of an update that changes nothing.
bool mayBecomeLoad(const AtomicRMWInst &update) {
  const auto *operand = dyn_cast<Constant>(update.getValOperand());
  return operand && update.getOperation() != AtomicRMWInst::Xchg &&
         (operand->isNullValue() || operand->isAllOnesValue());
}

Write writeOf(const Body &body, const Instruction &instruction) {
  if (!instruction.mayWriteToMemory())
    return Write::None;
  if (isa<FenceInst>(instruction))
    return Write::Fence;
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    StringRef name = call->getCalledOperand()->getName();
    bool isInert = name.consume_front("llvm.amdgcn.") &&
                   (name == "s.barrier" || name == "wave.barrier" || name == "sched.barrier");
    return isInert ? Write::Fence : Write::Anything;
  }
  if (isa<LoadInst, StoreInst>(instruction) && instruction.isAtomic())
    return Write::Anything;
  const Operation *operation = body.operationOf(&instruction);
  if (!operation || operation->effect.acquires || operation->effect.releases)
    return Write::Anything;
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction); update && mayBecomeLoad(*update))
    return Write::Anything;
  Kind kind = operation->effect.kind;
  return kind == Kind::Store || kind == Kind::Atomic ? Write::OneCell : Write::Elsewhere;
}

/// What has happened on some path to a point.
struct Past {
  bool isReached = false;
  bool wroteAnything = false;
  SmallSetVector<const Instruction *, 4> writes;
  /// The index of an acquire fence, or -1.
  int acquire = -1;
  /// The last fence, or the block at which paths with different last fences met.
  const Value *lastFence = nullptr;
  bool wroteSinceFence = false;

  void step(const Body &body, const Instruction &instruction) {
    const Operation *operation = body.operationOf(&instruction);
    if (operation && operation->effect.kind == Kind::Fence && operation->effect.acquires)
      acquire = body.operationIndex.lookup(&instruction);
    Write write = writeOf(body, instruction);
    if (write == Write::OneCell)
      add(&instruction);
    wroteAnything |= write == Write::Anything;
    if (write == Write::Fence)
      lastFence = &instruction;
    if (write != Write::None)
      wroteSinceFence = write != Write::Fence;
  }

  /// Adds another way into `block`, and returns whether that changed anything.
  bool join(const Past &other, const BasicBlock &block) {
    auto before = summary();
    bool fencesDiffer = lastFence == &block || (isReached && !block.getSinglePredecessor() &&
                                                lastFence != other.lastFence);
    lastFence = fencesDiffer ? &block : other.lastFence;
    isReached = true;
    wroteSinceFence |= other.wroteSinceFence;
    // At such a join LLVM takes the last write on each path for an overwrite, wherever it went.
    wroteAnything |= other.wroteAnything || (fencesDiffer && wroteSinceFence);
    for (const Instruction *write : other.writes)
      add(write);
    acquire = acquire < 0 ? other.acquire : acquire;
    return before != summary();
  }

private:
  std::tuple<bool, bool, size_t, int, const Value *, bool> summary() const {
    return {isReached, wroteAnything, writes.size(), acquire, lastFence, wroteSinceFence};
  }

  void add(const Instruction *write) {
    if (!wroteAnything)
      writes.insert(write);
    wroteAnything |= writes.size() > maxWrites;
  }
};

/// For each block, the past at its start.
std::vector<Past> findPasts(const Body &body) {
  std::vector<Past> pasts(body.function.getMaxBlockNumber());
  pasts.front().isReached = true;
  SetVector<const BasicBlock *> pending;
  pending.insert(&body.function.getEntryBlock());
  while (!pending.empty()) {
    const BasicBlock *block = pending.pop_back_val();
    Past past = pasts[block->getNumber()];
    for (const Instruction &instruction : *block)
      past.step(body, instruction);
    for (const BasicBlock *successor : successors(block))
      if (pasts[successor->getNumber()].join(past, *successor))
        pending.insert(successor);
  }
  return pasts;
}

/// Calls divergent all that AMD's own description does, and more.
class CautiousTarget final : public TargetTransformInfoImplBase {
public:
  explicit CautiousTarget(const DataLayout &layout) : TargetTransformInfoImplBase(layout) {}

  bool hasBranchDivergence(const llvm::Function *) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value *value) const override {
    if (const auto *call = dyn_cast<CallBase>(value)) {
      StringRef name = call->getCalledOperand()->getName();
      if (name.consume_front("llvm.amdgcn."))
        return name.starts_with("workgroup.id") || name.starts_with("readfirstlane") ||
                       name.starts_with("ballot")
                   ? InstructionUniformity::AlwaysUniform
                   : InstructionUniformity::NeverUniform;
      return name.starts_with("llvm.") ? InstructionUniformity::Default
                                       : InstructionUniformity::NeverUniform;
    }
    const auto *load = dyn_cast<LoadInst>(value);
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(value) ||
                   (load && load->getPointerAddressSpace() != globalSpace)
               ? InstructionUniformity::NeverUniform
               : InstructionUniformity::Default;
  }
};

bool fitsScalarUnit(const LoadInst &load) {
  return load.isSimple() && load.getPointerAddressSpace() == globalSpace &&
         load.getAlign() >= wordSize && sizeOf(load) >= wordSize && !load.use_empty();
}

} // namespace

std::vector<Link> findScalarLoads(const Body &body) {
  std::vector<Link> found;
  if (body.function.getCallingConv() != CallingConv::AMDGPU_KERNEL ||
      none_of(body.operations, [](const Operation &each) {
        return each.effect.kind == Kind::Fence && each.effect.acquires;
      }))
    return found;
  Uniformity uniformity(body.function, [&] {
    return std::make_unique<const CautiousTarget>(body.function.getDataLayout());
  });
  std::vector<Past> pasts = findPasts(body);
  for (const BasicBlock &block : body.function) {
    Past &past = pasts[block.getNumber()];
    for (const Instruction &instruction : block) {
      if (!past.isReached || past.wroteAnything)
        break;
      const auto *load = dyn_cast<LoadInst>(&instruction);
      if (load && past.acquire >= 0 && fitsScalarUnit(*load) && body.operationOf(load) &&
          all_of(past.writes, [&](auto *write) { return areApart(*load, *write); }) &&
          !uniformity.info().isDivergentUse(load->getOperandUse(0)))
        found.push_back(
            {body.operationIndex.lookup(load), body.operations[past.acquire].effect.block});
      past.step(body, instruction);
    }
  }
  return found;
}

} // namespace hcu::analysis
