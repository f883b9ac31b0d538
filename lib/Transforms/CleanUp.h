#pragma once

#include "mlir/IR/Operation.h"

namespace warpfold {

/// Removes what the passes leave behind under `root`: repeated and unused ops, stores to buffers
/// that nothing reads, and kernels that do nothing. No op leaves or enters a kernel.
void cleanUp(mlir::Operation *root);

/// Removes only the ops under `root` whose results are unused.
void removeDeadOps(mlir::Operation *root);

} // namespace warpfold
