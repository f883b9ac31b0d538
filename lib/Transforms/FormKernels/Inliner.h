#pragma once

#include "TensorBuffer.h"

#include <map>

namespace warpfold {

/// Fills the body of one kernel: gives the scalar that a tensor holds at a position, by evaluating
/// its producers there until it comes to tensors that are in memory.
class Inliner {
public:
  Inliner(KernelOp kernel, IndexValues &indices, Sizes &sizes,
          const llvm::DenseMap<mlir::Value, TensorBuffer> &buffers);

  mlir::Value elementOf(mlir::Value tensor, llvm::ArrayRef<Index> position);
  mlir::Value scalarOf(mlir::Value scalar) { return valueIn(function, scalar); }

  /// Folds the body of `op` at `loops` over the kernel's reduction loop, for the given results.
  mlir::ValueRange fold(mlir::linalg::LinalgOp op, llvm::ArrayRef<Index> loops,
                        llvm::ArrayRef<mlir::OpResult> results);

  /// What the region of a scan or a select yields for `arguments`. Nothing that this makes is used
  /// again, so the builder may be in a region of its own.
  llvm::SmallVector<mlir::Value> apply(mlir::Operation *op, mlir::ValueRange arguments);

  /// The position in the whole tensor of `position` in a slice of it.
  Indices positionInWhole(mlir::OffsetSizeAndStrideOpInterface slice, mlir::Value whole,
                          llvm::ArrayRef<Index> position);

  /// `index` moved into `[0, limit)`. If that may change it, `inside` is narrowed to where it does
  /// not.
  Index clamp(const Index &index, const Index &limit, mlir::Value &inside);
  mlir::Value select(mlir::Value inside, mlir::Value chosen,
                     llvm::function_ref<mlir::Value()> other);
  mlir::Value zeroOf(mlir::Type type);

  mlir::ImplicitLocOpBuilder builder;

private:
  /// One evaluation of an op's region.
  struct Body {
    explicit Body(mlir::Operation *op = nullptr, llvm::ArrayRef<Index> loops = {})
        : op(op), loops(loops) {}

    mlir::Operation *op;
    Indices loops;
    llvm::DenseMap<mlir::Value, mlir::Value> values;
    llvm::DenseMap<mlir::Value, std::optional<Index>> raised;
  };

  // Tensors, in Inliner.cpp.
  mlir::Value compute(mlir::OpResult tensor, llvm::ArrayRef<Index> position);
  mlir::Value computeLayered(mlir::Operation *op, llvm::ArrayRef<Index> position);
  void takeSchedule(mlir::Operation *op);
  mlir::Value yieldOf(mlir::Operation *op, llvm::ArrayRef<Index> loops, unsigned result);
  mlir::Value operandOf(Body &body, mlir::OpOperand &operand);
  mlir::Value readPart(mlir::Value part, llvm::ArrayRef<Index> position, mlir::Value inside,
                       llvm::function_ref<mlir::Value()> other);
  Index offsetOf(mlir::OpFoldResult offset, const Index &limit);
  void narrow(mlir::Value &inside, mlir::Value a, mlir::Value b);

  // Scalars, in InlineScalars.cpp.
  mlir::Value valueIn(Body &body, mlir::Value value);
  mlir::Value computeScalar(Body &body, mlir::OpResult value);
  std::optional<Index> raise(Body &body, mlir::Value value);
  std::optional<Index> raiseOp(Body &body, mlir::Operation *op);
  std::optional<Index> raiseBroadcast(Body &body, mlir::arith::SelectOp select);
  Index clampValue(mlir::Value index, const Index &limit);
  void inScope(Body &body, mlir::ValueRange from, mlir::ValueRange to, llvm::function_ref<void()>);

  KernelOp kernel;
  IndexValues &indices;
  Sizes &sizes;
  const llvm::DenseMap<mlir::Value, TensorBuffer> &buffers;
  Body function;
  std::map<std::pair<void *, Indices>, mlir::Value> elements;
};

/// The loops of the op that defines `result`, with those that index it set to `position`.
Indices loopsAt(mlir::OpResult result, llvm::ArrayRef<Index> position);

} // namespace warpfold
