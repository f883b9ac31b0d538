#pragma once

#include "warpfold/Dialect/Dialect.h"

namespace warpfold {

/// Checks that the op's region takes `taken` and ends in a `warpfold.yield` of `yielded`.
inline mlir::LogicalResult verifyRegion(mlir::Operation *op, mlir::TypeRange taken,
                                        mlir::TypeRange yielded) {
  mlir::Block &body = op->getRegion(0).front();
  if (mlir::TypeRange(body.getArguments()) != taken)
    return op->emitOpError() << "needs a region that takes (" << taken << ")";
  auto yield = body.empty() ? nullptr : mlir::dyn_cast<YieldOp>(body.back());
  if (!yield || mlir::TypeRange(yield.getValues()) != yielded)
    return op->emitOpError() << "must end in a warpfold.yield of (" << yielded << ")";
  return mlir::success();
}

/// The same for a region that makes one value of each of `types` from two.
inline mlir::LogicalResult verifyCombiner(mlir::Operation *op, mlir::TypeRange types) {
  llvm::SmallVector<mlir::Type> both(types);
  llvm::append_range(both, types);
  return verifyRegion(op, both, types);
}

} // namespace warpfold
