#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace warpfold {

/// Leaves one spelling of scalar code for the later passes: arith in place of affine ops, selects
/// in place of a reduction's branches, and sizes folded as far as they go.
void simplifyScalars(mlir::func::FuncOp function);

} // namespace warpfold
