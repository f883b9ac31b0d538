#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace warpfold {

/// Whether `function` is already past forming kernels, as IR that a user edits and feeds back is.
bool hasKernels(mlir::func::FuncOp function);

/// Reports a body of several blocks, and a type that has no layout in memory or is too large.
mlir::LogicalResult checkSignature(mlir::func::FuncOp function);

/// Reports the first op of a function on tensors that kernels cannot be formed from.
mlir::LogicalResult checkNormalized(mlir::func::FuncOp function);

} // namespace warpfold
