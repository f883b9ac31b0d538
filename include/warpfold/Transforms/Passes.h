#pragma once

#include "warpfold/Dialect/Schedule.h"

#include "mlir/Pass/Pass.h"

namespace warpfold {

/// The spellings of `Strategy` in options.
inline llvm::cl::ValuesClass strategyOptionValues() {
  return llvm::cl::values(
      clEnumValN(Strategy::Auto, "auto", "The cheapest schedule of either family"),
      clEnumValN(Strategy::WarpReduction, "warp-reduction", "One warp or workgroup per output"),
      clEnumValN(Strategy::VectorDistribute, "vector-distribute", "A tile of outputs at once"));
}

#define GEN_PASS_DECL
#include "warpfold/Transforms/Passes.h.inc"

} // namespace warpfold
