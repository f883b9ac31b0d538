#pragma once

#include "warpfold/Analysis/KernelInfo.h"

namespace warpfold {

/// A kernel's other forms, each inserted before it.

/// What is left to do when the reduction loop has no points.
KernelOp createEmptyVariant(KernelOp kernel);

/// The kernel for when its dynamic extents and strides allow whole vectors, with the host's test of
/// that in `condition`. Null if it has none that matter.
KernelOp createAlignedVariant(KernelOp kernel, mlir::Value &condition);

/// The kernel with the positions of its argmaxes as i32, for when its dynamic reduction loop is
/// short enough. Null if it has none.
KernelOp createNarrowVariant(KernelOp wide);

/// One kernel for each sweep, with the results of reductions passed through memory. Each can then
/// spread a long row over the whole chip.
llvm::SmallVector<KernelOp> createSweepKernels(KernelOp kernel);

} // namespace warpfold
