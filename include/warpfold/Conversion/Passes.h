#pragma once

#include "mlir/Pass/Pass.h"

namespace warpfold {

#define GEN_PASS_DECL
#include "warpfold/Conversion/Passes.h.inc"

/// Adds, to a pipeline on `builtin.module`, the passes that take each distributed `gpu.module` to
/// the `llvm` dialect and `nvvm` or `rocdl`. The host function is left as it is, but `gpu.func`
/// becomes `llvm.func`, so whatever reads `warpfold.resources` must run first.
void addLoweringPasses(mlir::OpPassManager &pipeline);

void registerConversionPasses();

} // namespace warpfold
