#pragma once

#include "warpfold/Analysis/IndexValues.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace warpfold {

/// Works out each tensor's shape from the sizes of the arguments, and writes the host code that
/// checks them. Sizes that the program needs to be equal are checked once and then share one
/// variable, which lets kernels of dynamic size fuse as static ones do.
class Sizes {
public:
  /// `host` appends to the new function.
  Sizes(IndexValues &indices, mlir::OpBuilder &host) : indices(indices), host(host) {}

  void addArgument(mlir::BlockArgument original, mlir::BlockArgument replacement);
  /// Takes each top-level op of the original function, in order.
  mlir::LogicalResult visit(mlir::Operation *op);

  Indices shapeOf(mlir::Value tensor);
  Indices loopExtentsOf(mlir::linalg::LinalgOp op);

  /// The host's copy of a scalar; null if it is not a whole-number function of the sizes and
  /// scalar arguments.
  mlir::Value findOnHost(mlir::Value scalar) { return hostValues.lookup(scalar); }
  /// A host scalar that the program uses as a size or an offset, and so must not be negative.
  Index sizeOf(mlir::OpFoldResult size);
  std::optional<Index> dimensionOf(mlir::Value scalar);

  mlir::OpFoldResult emit(mlir::Location loc, const Index &size);
  mlir::Value compare(mlir::Location loc, mlir::arith::CmpIPredicate predicate, const Index &a,
                      const Index &b);
  /// Checks at launch that `value` is not negative, unless `unlessZero` is zero.
  void requireNonNegative(mlir::Operation *op, const Index &value, const Index &unlessZero,
                          const llvm::Twine &message);

private:
  void visitScalar(mlir::Operation *op);
  mlir::LogicalResult visitLinalg(mlir::linalg::LinalgOp op);
  mlir::LogicalResult visitRowOp(mlir::DestinationStyleOpInterface op);
  mlir::FailureOr<Indices> inferShape(mlir::Operation *op);
  mlir::FailureOr<Indices> sizesOf(mlir::Operation *op, llvm::ArrayRef<mlir::OpFoldResult> sizes);
  mlir::FailureOr<Indices> checkSlice(mlir::OffsetSizeAndStrideOpInterface op, mlir::Value whole);
  mlir::LogicalResult unify(mlir::Operation *op, const Index &a, const Index &b);
  void require(mlir::Operation *op, mlir::Value condition, const llvm::Twine &message);
  Index resolve(const Index &size);

  IndexValues &indices;
  mlir::OpBuilder &host;
  llvm::DenseMap<mlir::Value, Indices> shapes;
  llvm::DenseMap<mlir::Value, mlir::Value> hostValues;
  llvm::DenseMap<mlir::Value, Index> opaqueSizes;
  llvm::DenseMap<Atom, Index> replacements;
};

/// The axes of a slice that survive in its rank-reduced type.
llvm::SmallVector<unsigned> keptAxes(mlir::Operation *slice);

} // namespace warpfold
