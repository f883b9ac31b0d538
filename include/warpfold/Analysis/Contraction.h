#pragma once

#include "warpfold/Analysis/KernelInfo.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace warpfold {

/// A sum whose element is `scales... * lhs * rhs`, where a matrix unit can take `lhs` and `rhs`
/// with no loss: each is of its input type, or converts to it exactly.
struct Contraction {
  mlir::Value lhs, rhs;
  /// f16, bf16 or i8.
  mlir::Type input;
  /// Constant over `scaleRun` points of the reduction loop, so applied to the sum of each such run.
  llvm::SmallVector<mlir::Value, 2> scales;
  int64_t scaleRun = 0;

  /// Whether the unit can take `operand` just as it is loaded.
  bool isReady(mlir::Value operand) const {
    return operand.getDefiningOp<LoadOp>() && operand.getType() == input;
  }
  bool decodes() const { return !isReady(lhs) || !isReady(rhs); }
  /// Orders the operands such that `lhs` is the same along the loop `columns`, and `rhs` along
  /// `rows`, if either order does. A loop may be -1, for none.
  bool orient(KernelInfo &info, int rows, int columns);
};

/// Whether the kernel's one sweep feeds nothing but its reductions, as a matrix unit needs.
bool onlyReduces(KernelInfo &info);

/// `depth` is the stretch of the reduction loop that one instruction's lanes span; only a factor
/// that is constant over it can be a scale.
std::optional<Contraction> matchContraction(KernelInfo &info, ReduceOp reduce, int64_t depth);

/// The unsigned code that picks the entry, if `load` reads a table of at most 16 floats. Such a
/// table is held in registers when it feeds the matrix unit.
mlir::Value tableIndexOf(KernelInfo &info, LoadOp load);

/// The float that `value` is extended from, or else `value` itself.
mlir::Value beforeWidening(mlir::Value value);

/// The values that an integer can take, judged from the ops that lead to it.
mlir::ConstantIntRanges rangeOf(mlir::Value integer);

/// Whether every value of `integer` has a magnitude of at most `largest`.
bool isWithin(mlir::Value integer, bool isSigned, int64_t largest);

} // namespace warpfold
