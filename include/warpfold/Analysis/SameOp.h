#pragma once

#include "mlir/IR/Operation.h"

namespace warpfold {

/// Keys a hash table by what an op computes: its name, attributes and operands.
struct SameOp : llvm::DenseMapInfo<mlir::Operation *> {
  using Equivalence = mlir::OperationEquivalence;

  static unsigned getHashValue(const mlir::Operation *op) {
    return Equivalence::computeHash(const_cast<mlir::Operation *>(op), Equivalence::directHashValue,
                                    Equivalence::ignoreHashValue, Equivalence::IgnoreLocations);
  }
  static bool isEqual(const mlir::Operation *a, const mlir::Operation *b) {
    if (a == b || a == getEmptyKey() || a == getTombstoneKey() || b == getEmptyKey() ||
        b == getTombstoneKey())
      return a == b;
    return Equivalence::isEquivalentTo(const_cast<mlir::Operation *>(a),
                                       const_cast<mlir::Operation *>(b),
                                       Equivalence::IgnoreLocations);
  }
};

} // namespace warpfold
