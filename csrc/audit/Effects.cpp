#include "Effects.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

constexpr unsigned sharedSpace = 3;
constexpr unsigned privateSpace = 5;

using Names = std::initializer_list<StringRef>;

bool startsWithAny(StringRef name, Names prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

bool containsAny(StringRef text, Names parts) {
  return any_of(parts, [&](StringRef part) { return text.contains(part); });
}

/// The name of a target's intrinsic without `llvm.<target>.`, else an empty string.
StringRef targetIntrinsic(const CallBase &call) {
  StringRef name = call.getCalledOperand()->getName();
  for (StringRef prefix : {"llvm.amdgcn.", "llvm.nvvm.", "llvm.mxc.", "llvm.hcu.", "llvm.ppu."})
    if (name.consume_front(prefix))
      return name;
  return {};
}

const Value *argument(const CallBase &call, unsigned index) {
  return index < call.arg_size() ? call.getArgOperand(index) : nullptr;
}

/// The parameter that `pointer` is an offset from, or -1.
int baseArgument(const Value *pointer) {
  for (int steps = 0; pointer && steps < 32; ++steps) {
    if (auto *parameter = dyn_cast<Argument>(pointer))
      return parameter->getArgNo();
    if (auto *call = dyn_cast<CallBase>(pointer))
      pointer = targetIntrinsic(*call).starts_with("make.buffer") ? argument(*call, 0) : nullptr;
    else if (isa<GetElementPtrInst, CastInst>(pointer))
      pointer = cast<Instruction>(pointer)->getOperand(0);
    else
      break;
  }
  return -1;
}

const Value *firstPointer(const CallBase &call) {
  auto found = find_if(call.args(), [](const Use &use) { return use->getType()->isPointerTy(); });
  return found == call.arg_end() ? nullptr : found->get();
}

Operation memoryOperation(Kind kind, const Value *pointer, bool isShared) {
  Operation operation{{kind}};
  if (isShared)
    operation.effect.kind = kind == Kind::Load ? Kind::SharedLoad : Kind::SharedStore;
  operation.effect.base = baseArgument(pointer);
  return operation;
}

void setOrdering(Effect &effect, AtomicOrdering ordering) {
  effect.acquires = isAcquireOrStronger(ordering);
  effect.releases = isReleaseOrStronger(ordering);
}

std::optional<Operation> access(Kind kind, const Value *pointer, AtomicOrdering ordering,
                                bool isVolatile, bool isSwap = false) {
  unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space == privateSpace)
    return {};
  Operation operation = memoryOperation(kind, pointer, space == sharedSpace);
  operation.effect.isFresh = isVolatile || ordering != AtomicOrdering::NotAtomic;
  operation.effect.isSwap = isSwap;
  setOrdering(operation.effect, ordering);
  return operation;
}

StringRef scopeOf(const Instruction &instruction) {
  std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction);
  return scope ? instruction.getContext().getSyncScopeName(*scope).value_or("") : "";
}

/// A fence that reaches no further than the workgroup is part of a barrier, and of no interest.
std::optional<Operation> classifyFence(const FenceInst &fence) {
  if (startsWithAny(scopeOf(fence), {"workgroup", "wavefront", "block", "warp", "singlethread"}))
    return {};
  Operation operation{{Kind::Fence}};
  setOrdering(operation.effect, fence.getOrdering());
  return operation;
}

/// AMD's buffer intrinsics end in (resource, offset, scalar offset, cache policy).
Operation classifyBuffer(const CallBase &call, StringRef name) {
  Kind kind = name.contains(".atomic.") ? Kind::Atomic
              : name.contains(".store") ? Kind::Store
                                        : Kind::Load;
  if (name.contains("atomic.buffer.load"))
    kind = Kind::Load;
  Operation operation = memoryOperation(kind, firstPointer(call), false);
  auto *policy = dyn_cast_or_null<ConstantInt>(argument(call, call.arg_size() - 1));
  bool isVolatile = policy && policy->isNegative();
  operation.effect.isFresh = isVolatile || name.contains(".atomic.");
  operation.effect.isSwap = name.contains("swap");
  if (!name.contains(".lds"))
    operation.offset = argument(call, call.arg_size() - 3);
  return operation;
}

/// MetaX's store takes (pointer, offset, value, lanes), where `lanes` is a ballot of its mask.
Operation classifyPredicatedStore(const CallBase &call) {
  Operation operation = memoryOperation(Kind::Store, firstPointer(call), false);
  auto *lanes = dyn_cast_or_null<CallBase>(argument(call, 3));
  if (lanes && targetIntrinsic(*lanes).starts_with("icmp"))
    operation.predicate = argument(*lanes, 0);
  return operation;
}

bool isBarrier(StringRef name) {
  if (containsAny(name, {".warp", ".init", ".arrive", ".signal", "cluster"}))
    return false;
  return startsWithAny(name, {"s.barrier", "barrier", "bar."});
}

/// PTX, and PPU's dialect of it, which prefixes each opcode with `ppu.`.
std::optional<Operation> classifyOpcode(const CallBase &call, StringRef opcode) {
  opcode.consume_front("ppu.");
  if (isBarrier(opcode) || opcode == "s_barrier")
    return Operation{{Kind::Barrier}};
  Kind kind;
  if (startsWithAny(opcode, {"ld.", "ldmatrix."}))
    kind = Kind::Load;
  else if (startsWithAny(opcode, {"st.", "stmatrix."}))
    kind = Kind::Store;
  else if (startsWithAny(opcode, {"atom.", "red."}))
    kind = Kind::Atomic;
  else if (startsWithAny(opcode, {"cp.async.ca.", "cp.async.cg."}))
    return Operation{{Kind::Load}};
  else
    return {};
  Operation operation = memoryOperation(kind, firstPointer(call), opcode.contains(".shared"));
  Effect &effect = operation.effect;
  effect.acquires = containsAny(opcode, {".acquire", ".acq_rel"});
  effect.releases = containsAny(opcode, {".release", ".acq_rel"});
  effect.isFresh = kind == Kind::Atomic || effect.acquires ||
                   containsAny(opcode, {".volatile", ".relaxed", ".cv.", ".mmio"});
  effect.isSwap = containsAny(opcode, {".cas.", ".exch."});
  return operation;
}

std::optional<Operation> classifyAssembly(const CallBase &call, StringRef text) {
  while (!text.empty()) {
    StringRef statement;
    std::tie(statement, text) = text.split(';');
    statement = statement.ltrim(" \t\n{");
    // Operands are numbered with the results first.
    unsigned predicate = ~0u;
    if (statement.consume_front("@$"))
      statement.consumeInteger(10, predicate);
    else if (statement.starts_with("@"))
      statement = statement.split(' ').second;
    std::optional<Operation> operation = classifyOpcode(call, statement.ltrim().split(' ').first);
    if (!operation)
      continue;
    Type *type = call.getType();
    unsigned results = type->isStructTy() ? type->getStructNumElements() : !type->isVoidTy();
    operation->predicate = argument(call, predicate - results);
    return operation;
  }
  return {};
}

/// The one bit that a vector mask has in all its elements, or null.
const Value *commonBit(const Value &mask) {
  auto *type = dyn_cast<FixedVectorType>(mask.getType());
  if (!type)
    return nullptr;
  const auto *insert = dyn_cast<InsertElementInst>(&mask);
  return insert && type->getNumElements() == 1 ? insert->getOperand(1) : getSplatValue(&mask);
}

std::optional<Operation> classifyCall(const CallBase &call) {
  LaneRole role = laneRole(call);
  if (role == LaneRole::Broadcast || role == LaneRole::Shuffle)
    return Operation{{Kind::LaneExchange}};
  if (auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return classifyAssembly(call, assembly->getAsmString());
  if (const llvm::Function *callee = call.getCalledFunction(); callee && !callee->isDeclaration())
    return Operation{{Kind::Call}};

  StringRef name = targetIntrinsic(call);
  if (isBarrier(name))
    return Operation{{Kind::Barrier}};
  if (startsWithAny(name, {"raw.", "struct."}) && name.contains(".buffer."))
    return classifyBuffer(call, name);
  if (startsWithAny(name, {"ds.read", "ds.load", "ldmatrix"}))
    return Operation{{Kind::SharedLoad}};
  if (startsWithAny(name, {"global.load", "ldg."}))
    return memoryOperation(Kind::Load, firstPointer(call), false);
  if (name.starts_with("stg."))
    return classifyPredicatedStore(call);

  StringRef generic = call.getCalledOperand()->getName();
  const Value *pointer = firstPointer(call);
  if (!pointer || !startsWithAny(generic, {"llvm.masked.load", "llvm.masked.store"}))
    return {};
  bool loads = generic.contains("load");
  std::optional<Operation> operation =
      access(loads ? Kind::Load : Kind::Store, pointer, AtomicOrdering::NotAtomic, false);
  if (const Value *mask = argument(call, call.arg_size() - (loads ? 2 : 1)); operation && mask)
    operation->predicate = commonBit(*mask);
  return operation;
}

std::optional<Operation> classifyInstruction(const Instruction &instruction) {
  // Triton never uses this scope. AMD's device library does, to hand `device_print` to the host.
  if (scopeOf(instruction) == "one-as")
    return {};
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return access(Kind::Load, load->getPointerOperand(), load->getOrdering(), load->isVolatile());
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return access(Kind::Store, store->getPointerOperand(), store->getOrdering(), false);
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return access(Kind::Atomic, update->getPointerOperand(), update->getOrdering(), false,
                  update->getOperation() == AtomicRMWInst::Xchg);
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return access(Kind::Atomic, swap->getPointerOperand(), swap->getSuccessOrdering(), false, true);
  if (auto *fence = dyn_cast<FenceInst>(&instruction))
    return classifyFence(*fence);
  if (auto *call = dyn_cast<CallBase>(&instruction))
    return classifyCall(*call);
  return {};
}

LaneRole assemblyRole(StringRef text) {
  if (text.contains("%tid.x"))
    return LaneRole::ThreadId;
  if (containsAny(text, {"%laneid", "elect.sync"}))
    return LaneRole::LaneId;
  if (containsAny(text, {"redux.sync", "vote.", "v_readfirstlane", "v_readlane"}))
    return LaneRole::Broadcast;
  if (containsAny(text, {"shfl.", "_dpp", "permlane", "permute"}))
    return LaneRole::Shuffle;
  return LaneRole::None;
}

} // namespace

LaneRole laneRole(const Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return LaneRole::None;
  if (auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand()))
    return assemblyRole(assembly->getAsmString());

  StringRef name = targetIntrinsic(*call);
  if (name.empty())
    return LaneRole::None;
  name.consume_front("read.ptx.sreg.");
  if (name == "workitem.id.x" || name == "tid.x" || name == "thread.id.x")
    return LaneRole::ThreadId;
  if (startsWithAny(name, {"workitem.id.", "tid.", "thread.id.", "laneid", "mbcnt", "elect."}))
    return LaneRole::LaneId;
  if (startsWithAny(name, {"readfirstlane", "readlane", "ballot", "icmp", "fcmp", "wave.reduce",
                           "redux.", "vote."}))
    return LaneRole::Broadcast;
  if (name.starts_with("shfl.sync.idx") && isa_and_nonnull<Constant>(argument(*call, 2)))
    return LaneRole::Broadcast;
  if (containsAny(name, {"shfl", "dpp", "permlane", "permute", "swizzle"}))
    return LaneRole::Shuffle;
  return LaneRole::None;
}

std::optional<Operation> classify(const Instruction &instruction) {
  std::optional<Operation> operation = classifyInstruction(instruction);
  if (operation) {
    operation->instruction = &instruction;
    operation->effect.isUsed = !instruction.use_empty();
    if (const Type *type = instruction.getType(); type->getScalarType()->is16bitFPTy())
      operation->effect.halves = int(type->getPrimitiveSizeInBits().getKnownMinValue() / 16);
  }
  return operation;
}

} // namespace hcu::analysis
