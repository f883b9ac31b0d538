#pragma once

#include "warpfold/Dialect/Dialect.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace warpfold {

/// Builds a reduction whose region is `combine(accumulators, elements)`.
mlir::ValueRange createReduce(
    mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange elements, mlir::ValueRange identities,
    llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange, mlir::ValueRange)> combine);

/// Builds result `number` of an ordered fold as a parallel reduction, if its accumulator is updated
/// by one commutative operation with values that depend on no accumulator. Null otherwise.
mlir::Value splitUpdate(mlir::ImplicitLocOpBuilder &builder, ReduceOp fold, unsigned number);

/// Builds the given results of an ordered fold from a parallel search for one winning element, as
/// in argmax, if the fold can be shown to behave so.
std::optional<llvm::SmallVector<mlir::Value>> splitSelection(mlir::ImplicitLocOpBuilder &builder,
                                                             ReduceOp fold,
                                                             llvm::ArrayRef<unsigned> numbers);

/// Whether `value` is defined outside the fold, and so depends on no accumulator.
inline bool isElement(ReduceOp fold, mlir::Value value) {
  return !fold.getRegion().isAncestor(value.getParentRegion());
}

} // namespace warpfold
