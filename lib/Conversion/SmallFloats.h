// Conversions for floats of 8 bits and fewer, which LLVM knows only as integers.
#pragma once

#include "LoweringBuilder.h"

namespace warpfold {

/// Whether `type`, or its element, is such a float.
bool isSmallFloat(mlir::Type type);

/// The value of a small float as the float type `element`.
mlir::Value decodeSmallFloat(LoweringBuilder &b, mlir::Value value, mlir::Type element);

/// Rounds to nearest even. What is too large becomes infinity, or NaN in a type that has no
/// infinity, or the largest value in one that has neither. E8M0 keeps just the exponent.
mlir::Value encodeSmallFloat(LoweringBuilder &b, mlir::Value value, mlir::FloatType element);

} // namespace warpfold
