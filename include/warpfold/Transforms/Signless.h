#pragma once

#include "mlir/IR/Operation.h"

namespace warpfold {

/// Makes every integer type under `root` signless. StableHLO keeps `ui32` and its kin in a
/// function's signature and casts them away inside, where the ops say how the bits are read.
void makeIntegersSignless(mlir::Operation *root);

} // namespace warpfold
