#pragma once

#include "LoweringBuilder.h"

namespace warpfold {

/// The code for `arith.remf` or an op of the math dialect, on f32, f64 or integer scalars. Null if
/// LLVM's own instruction serves.
mlir::Value expandMathFunction(LoweringBuilder &b, mlir::Operation *op);

} // namespace warpfold
