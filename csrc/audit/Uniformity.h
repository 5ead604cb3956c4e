// LLVM's uniformity analysis, for a target that the caller describes.

#pragma once

#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/TargetTransformInfoImpl.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"

namespace hcu::analysis {

class Uniformity {
public:
  using MakeTarget = std::function<std::unique_ptr<const llvm::TargetTransformInfoImplBase>()>;

  Uniformity(llvm::Function &function, const MakeTarget &makeTarget) : function(function) {
    analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
    analyses.registerPass([] { return llvm::CycleAnalysis(); });
    analyses.registerPass([] { return llvm::UniformityInfoAnalysis(); });
    analyses.registerPass([&] {
      return llvm::TargetIRAnalysis(
          [makeTarget](const llvm::Function &) { return llvm::TargetTransformInfo(makeTarget()); });
    });
  }

  /// Computed on first use.
  llvm::UniformityInfo &info() {
    return analyses.getResult<llvm::UniformityInfoAnalysis>(function);
  }

private:
  llvm::Function &function;
  llvm::FunctionAnalysisManager analyses;
};

} // namespace hcu::analysis
