#pragma once

#include "Folds.h"

namespace warpfold {

/// How a fold such as argmax picks its element. Applying the fold's own body to the initial values
/// and that one element gives the fold's result.
struct SelectionRule {
  enum class NanRule {
    Ignored,
    FirstWins,
    LastWins,
    /// Nothing from the first NaN on can win, as when `maximumf` tracks the best key.
    Stops,
  };

  /// The element that is compared.
  mlir::Value key;
  /// Other elements that the body passes on, and those that are the position in the fold.
  llvm::SmallVector<mlir::Value> payloads, positions;
  /// The ops of the body that the results need, in order.
  llvm::SmallVector<mlir::Operation *> ops;

  bool isUnsigned = false, largestWins = true, firstOfTiesWins = true;
  NanRule nan = NanRule::Ignored;
};

/// Finds the rule that explains the given results of an ordered fold.
///
/// Front ends spell the comparison in many ways, so none is matched. A body that only compares and
/// selects sees nothing of its keys but their order, so running it on every short sequence over a
/// few keys tells the rules apart.
std::optional<SelectionRule> findSelectionRule(ReduceOp fold, llvm::ArrayRef<unsigned> numbers);

} // namespace warpfold
