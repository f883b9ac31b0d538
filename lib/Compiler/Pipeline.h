#pragma once

#include "warpfold/Compiler/Candidates.h"
#include "warpfold/Compiler/Tuning.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace warpfold {

struct PipelineOptions {
  /// Empty for the module's own, or else the default.
  std::string target;
  std::string function;
  SelectSchedulePassOptions selection;

  void setTuning(const Tuning &tuning);
};

/// One named step of the pipeline, which runs on `builtin.module`.
struct PipelineStage {
  llvm::StringLiteral name;
  void (*addPasses)(mlir::OpPassManager &, const PipelineOptions &);
};

/// In order. Each accepts IR that has already been through it.
llvm::ArrayRef<PipelineStage> pipelineStages();

std::vector<KernelCandidates> listCandidates(mlir::func::FuncOp, const SelectSchedulePassOptions &);

/// Registers `warpfold-pipeline`.
void registerPipeline();

} // namespace warpfold
