#pragma once

#include "Sizes.h"

namespace warpfold {

/// Where a tensor lies in memory.
struct TensorBuffer {
  mlir::Value memref;
  /// The tensor's own element type. A temporary holds it widened to `wholeByteType`.
  mlir::Type element;
  Indices shape, strides;

  /// Whether several elements share a byte.
  bool isPacked() const;
  Index offsetOf(llvm::ArrayRef<Index> position) const;
};

Indices rowMajorStrides(llvm::ArrayRef<Index> shape);

/// The narrowest type that can be loaded and stored and that holds `element`.
mlir::Type wholeByteType(mlir::Type element);

/// Converts a value to its `wholeByteType`, with zeros in the bits that it gains.
mlir::Value widenToBytes(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

mlir::Value loadElement(mlir::ImplicitLocOpBuilder &builder, IndexValues &indices,
                        const TensorBuffer &buffer, llvm::ArrayRef<Index> position);

} // namespace warpfold
