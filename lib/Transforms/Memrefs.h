#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace warpfold {

/// Rewrites a function on memrefs to tensors by following what each buffer holds from op to op.
///
/// A strided argument gets `warpfold.strides`. A written argument gets `warpfold.written`, and its
/// last contents are appended to the results. Distinct arguments are taken not to overlap.
mlir::LogicalResult liftMemrefsToTensors(mlir::func::FuncOp function);

} // namespace warpfold
