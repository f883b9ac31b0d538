#pragma once

#include "mlir/IR/Builders.h"

namespace warpfold {

/// Copies `op` for an evaluator that makes values only on demand.
///
/// `evaluate` gives the copy of any value, building at the builder's insertion point. For each of
/// the op's blocks, `inScope` must bind the old block's arguments to the new ones, run its
/// callback, and then forget whatever was evaluated meanwhile. Nested ops that nothing uses are
/// left out.
mlir::Operation *cloneLazily(
    mlir::OpBuilder &builder, mlir::Operation *op,
    llvm::function_ref<mlir::Value(mlir::Value)> evaluate,
    llvm::function_ref<void(mlir::ValueRange from, mlir::ValueRange to, llvm::function_ref<void()>)>
        inScope);

} // namespace warpfold
