// Parses a module and runs the analyses on each function.
//
// LLVM's verifier is not run: it would reject the intrinsics of newer and vendors' LLVMs, whose
// signatures no rule depends on. So nothing here may trust an operand's type or the shape of
// metadata.

#include "Body.h"
#include "Recovery.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace hcu::analysis {
namespace {

constexpr unsigned maxThreads = 1024;
constexpr size_t maxInlineDepth = 64;

std::string fileOf(const Metadata *metadata) {
  auto *scope = dyn_cast_or_null<DIScope>(metadata);
  auto *file = scope ? dyn_cast_or_null<DIFile>(scope->getRawFile()) : nullptr;
  if (!file)
    return "";
  if (file->getDirectory().empty() || file->getFilename().starts_with("/"))
    return file->getFilename().str();
  return (file->getDirectory().rtrim('/') + "/" + file->getFilename()).str();
}

bool isKernel(const llvm::Function &function) {
  return is_contained(
             {CallingConv::AMDGPU_KERNEL, CallingConv::PTX_Kernel, CallingConv::SPIR_KERNEL},
             function.getCallingConv()) ||
         (function.use_empty() && !function.hasLocalLinkage());
}

/// The size of a workgroup, or 0 if the function does not say.
unsigned declaredThreads(const llvm::Function &function) {
  for (Attribute attribute : function.getAttributes().getFnAttrs()) {
    if (!attribute.isStringAttribute())
      continue;
    StringRef name = attribute.getKindAsString(), value = attribute.getValueAsString();
    if (name.ends_with("flat-work-group-size"))
      value = value.split(',').second.trim();
    else if (!name.ends_with("ntid") && !name.ends_with("max-block-size"))
      continue;
    if (unsigned threads; !value.consumeInteger(10, threads))
      return std::min(threads, maxThreads);
  }
  return 0;
}

/// Triton 3.9 traps by inline assembly, after which LLVM sees the code go on.
bool endsInTrap(const BasicBlock &block) {
  return isa<UnreachableInst>(block.getTerminator()) || any_of(block, [](const Instruction &each) {
           const auto *call = dyn_cast<CallBase>(&each);
           const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
           return assembly && StringRef(assembly->getAsmString()).starts_with("s_trap 2");
         });
}

BitVector findTraps(const llvm::Function &function) {
  BitVector traps(function.getMaxBlockNumber());
  SmallVector<const BasicBlock *> pending;
  for (const BasicBlock &block : function)
    if (endsInTrap(block))
      pending.push_back(&block);
  const SmallPtrSet<const BasicBlock *, 8> ends(pending.begin(), pending.end());
  auto isTrap = [&](const BasicBlock *block) { return traps.test(block->getNumber()); };
  // Walk up to the branch that leads to the trap. What it alone leads to may hold loops, as
  // printing does.
  while (!pending.empty()) {
    const BasicBlock *block = pending.pop_back_val();
    if (!isTrap(block)) {
      traps.set(block->getNumber());
      append_range(pending, predecessors(block));
    }
  }
  SmallVector<const BasicBlock *> live;
  for (const BasicBlock &block : function)
    if (!isTrap(&block))
      live.push_back(&block);
  while (!live.empty())
    for (const BasicBlock *predecessor : predecessors(live.pop_back_val()))
      if (isTrap(predecessor) && !ends.contains(predecessor)) {
        traps.reset(predecessor->getNumber());
        live.push_back(predecessor);
      }
  return traps;
}

class Summarizer {
public:
  Summarizer(Module &module, unsigned waveSize, Summary &summary) : summary(summary) {
    for (llvm::Function &function : module) {
      if (function.isDeclaration())
        continue;
      functionIndex[&function] = bodies.size();
      bodies.emplace_back(new Body{function, waveSize});
      if (isKernel(function))
        summary.threads = std::max(summary.threads, declaredThreads(function));
    }
    if (!summary.threads)
      summary.threads = 2 * waveSize;
    summary.functions.resize(bodies.size());
  }

  void run() {
    for (auto [body, function] : zip(bodies, summary.functions))
      findOperations(*body, function);
    spreadBarriersToCallers();
    bool releases = any_of(summary.functions, [](const Function &each) { return each.releases; });
    for (auto [body, function] : zip(bodies, summary.functions)) {
      if (releases)
        markOtherWaves(*body, summary.threads);
      for (const Operation &operation : body->operations)
        function.effects.push_back(operation.effect);
      describeControlFlow(*body, function);
      function.scalarLoads = findScalarLoads(*body);
      function.missingResults = findMissingResults(*body, summary.threads);
    }
  }

private:
  int traceOf(const Instruction &instruction) {
    const MDNode *node = instruction.getDebugLoc().getAsMDNode();
    auto *location = dyn_cast_or_null<DILocation>(node);
    if (!location || !location->getLine())
      return 0;
    auto [entry, isNew] = traceIndex.try_emplace(location, summary.traces.size());
    if (isNew) {
      Trace &trace = summary.traces.emplace_back();
      for (; location && trace.size() < maxInlineDepth;
           location = dyn_cast_or_null<DILocation>(location->getRawInlinedAt()))
        trace.emplace_back(fileOf(location->getRawScope()), location->getLine(),
                           location->getColumn());
    }
    return entry->second;
  }

  void findOperations(Body &body, Function &function) {
    body.function.renumberBlocks();
    function.name = body.function.getName();
    function.isKernel = isKernel(body.function);
    if (auto *program =
            dyn_cast_or_null<DISubprogram>(body.function.getMetadata(LLVMContext::MD_dbg))) {
      function.trace = summary.traces.size();
      summary.traces.push_back({{fileOf(program), program->getLine(), 0}});
    }
    for (const Instruction &instruction : instructions(body.function)) {
      std::optional<Operation> operation = classify(instruction);
      if (!operation)
        continue;
      Effect &effect = operation->effect;
      effect.block = instruction.getParent()->getNumber();
      effect.trace = traceOf(instruction);
      if (effect.kind == Kind::Call)
        effect.callee = functionIndex.lookup(cast<CallBase>(instruction).getCalledFunction());
      function.hasBarrier |= effect.kind == Kind::Barrier;
      function.acquires |= effect.acquires;
      function.releases |= effect.releases;
      body.operationIndex[&instruction] = body.operations.size();
      body.operations.push_back(*operation);
    }
  }

  bool isBarrier(const Operation &operation) const {
    const Effect &effect = operation.effect;
    return effect.kind == Kind::Barrier ||
           (effect.kind == Kind::Call && summary.functions[effect.callee].hasBarrier);
  }

  void spreadBarriersToCallers() {
    for (bool changed = true; std::exchange(changed, false);)
      for (auto [body, function] : zip(bodies, summary.functions))
        if (!function.hasBarrier &&
            any_of(body->operations, [&](auto &each) { return isBarrier(each); }))
          changed = function.hasBarrier = true;
  }

  /// The line of a loop's test, else of any of its branches, else of the test that leads into it:
  /// LLVM 19 leaves no line in a loop whose test it has hoisted.
  int loopTrace(const Body &body, const Cycle &cycle) {
    SmallVector<const BasicBlock *> blocks(cycle.blocks());
    sort(blocks, [](auto *left, auto *right) { return left->getNumber() < right->getNumber(); });
    int fallback = 0;
    for (const BasicBlock *block : blocks) {
      int trace = traceOf(*block->getTerminator());
      if (trace && any_of(successors(block), [&](auto *next) { return !cycle.contains(next); }))
        return trace;
      fallback = fallback ? fallback : trace;
    }
    const DomTreeNode *before = body.dominators.getNode(cycle.getHeader())->getIDom();
    return fallback ? fallback : traceOf(*before->getBlock()->getTerminator());
  }

  void describeControlFlow(Body &body, Function &function) {
    body.dominators.recalculate(body.function);
    body.cycles.compute(body.function);
    body.traps = findTraps(body.function);
    if (function.hasBarrier || !body.cycles.toplevel_cycles().empty())
      traceThreadId(body);

    for (const BasicBlock &block : body.function) {
      Block &described = function.blocks.emplace_back();
      for (const BasicBlock *successor : successors(&block))
        described.successors.push_back(successor->getNumber());
      described.trace = traceOf(*block.getTerminator());
      described.isDivergent = body.laneBits.contains(conditionOf(block));
    }
    for (const Cycle *outermost : body.cycles.toplevel_cycles())
      for (const Cycle *cycle : depth_first(outermost))
        if (!body.traps.test(cycle->getHeader()->getNumber())) {
          function.loops.push_back(describeLoop(body, *cycle));
          function.loops.back().trace = loopTrace(body, *cycle);
        }
    std::vector<int> barriers;
    for (auto [index, operation] : enumerate(body.operations))
      if (isBarrier(operation))
        barriers.push_back(index);
    function.divergentBarriers = findDivergentBarriers(body, barriers);
  }

  Summary &summary;
  std::vector<std::unique_ptr<Body>> bodies;
  DenseMap<const llvm::Function *, int> functionIndex;
  DenseMap<const DILocation *, int> traceIndex;
};

std::optional<std::string> parse(const std::string &text, Module &module) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text), SMLoc());
  sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  SMDiagnostic error;
  // Upgrading debug information runs the verifier, and prints or aborts if that fails.
  if (LLParser(text, sources, error, &module, nullptr, module.getContext())
          .Run(/*UpgradeDebugInfo=*/false)) {
    size_t offset = error.getLoc().isValid() ? error.getLoc().getPointer() - text.data() : 0;
    size_t line = 1 + StringRef(text).take_front(offset).count('\n');
    return "line " + std::to_string(line) + ": " + error.getMessage().str();
  }
  for (const llvm::Function &function : module)
    if (!function.isDeclaration() && !pred_empty(&function.getEntryBlock()))
      return "a branch leads to the entry block of " + function.getName().str();
  return {};
}

} // namespace

std::optional<std::string> summarize(const std::string &text, unsigned waveSize, Summary &summary) {
  std::optional<std::string> error;
  std::optional<std::string> failure = runWithRecovery(text, [&] {
    LLVMContext context;
    Module module("", context);
    if (!(error = parse(text, module)))
      Summarizer(module, waveSize, summary).run();
  });
  return error ? error : failure;
}

} // namespace hcu::analysis
