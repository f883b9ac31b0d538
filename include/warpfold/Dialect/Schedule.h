#pragma once

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace warpfold {

/// The family of schedules to choose from.
enum class Strategy { Auto, WarpReduction, VectorDistribute };

/// The value of a `#warpfold.schedule`; Attributes.td describes the fields.
struct Schedule {
  /// The share of one loop that each level of the hardware takes, innermost first.
  struct Tiling {
    int64_t vector = 1, lanes = 1, unroll = 1, warps = 1;
    bool operator==(const Tiling &) const = default;
  };
  /// The loops along the rows and columns of the matrix unit; -1 for none.
  struct MatrixLoops {
    int rows = -1, columns = -1;
    bool operator==(const MatrixLoops &) const = default;
  };

  /// The `split` that is written `all`.
  static constexpr int64_t kEveryTile = 0;

  llvm::SmallVector<Tiling, 3> loops;
  std::optional<MatrixLoops> matrix;
  int64_t warpgroup = 1, split = 1, cluster = 1, pipeline = 0, prefetch = 0, residents = 1;

  bool splitsEveryTile() const { return split == kEveryTile; }
  bool operator==(const Schedule &) const = default;
};

llvm::hash_code hash_value(const Schedule &schedule); // NOLINT(readability-identifier-naming)

} // namespace warpfold
