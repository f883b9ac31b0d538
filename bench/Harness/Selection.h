#pragma once

#include "warpfold/Runtime/HostTensor.h"

namespace warpfold::bench {

/// Neighbouring positions.
struct Run {
  int64_t start, count;
};

/// About `wanted` of `extent` positions in order: the first few, the last few, and seeded runs
/// between them.
std::vector<Run> spreadRuns(int64_t extent, int64_t wanted);

/// Some elements of a row-major tensor, and the shape that they form.
struct Selection {
  std::vector<Run> runs;
  Shape shape;

  static Selection all(const Shape &shape);
  /// The slices at `positions` along one axis.
  static Selection along(const Shape &shape, size_t axis, std::span<const Run> positions);

  HostTensor gather(const HostTensor &tensor) const;
};

} // namespace warpfold::bench
