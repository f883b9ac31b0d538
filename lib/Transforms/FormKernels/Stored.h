#pragma once

#include "Sizes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace warpfold {

/// The loops of its linalg op that `result` is folded over, in order; none for any other value.
llvm::SmallVector<unsigned> foldedLoopsOf(mlir::Value result);

/// The tensor that `tensor` is a reshape or cast of, so that both have the same flat order.
mlir::Value lookThroughReshapes(mlir::Value tensor);

/// The tensors that get a kernel and a buffer. Every other is evaluated where it is needed.
///
/// Storing too much is nearly harmless, since fusion removes a store that turns out to be needless.
llvm::DenseSet<mlir::Value> chooseStoredTensors(mlir::func::FuncOp function, Sizes &sizes);

} // namespace warpfold
