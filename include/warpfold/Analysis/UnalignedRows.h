#pragma once

#include "warpfold/Analysis/Index.h"

namespace warpfold {

class KernelInfo;

/// Rows of a length that no vector divides, which therefore start anywhere within one.
///
/// A sweep can start at the aligned address before its row, and mask what is not its own. It then
/// moves whole vectors, at the price of a test for each element near either end.
struct UnalignedRows {
  /// Nothing unless every access of a sweep walks the same row, and any point may be evaluated.
  static std::optional<UnalignedRows> find(KernelInfo &info);

  /// Where the row starts, in terms of the parallel loops.
  Index start;
  int64_t length;
  /// The longest vector whose aligned blocks all lie inside the buffers.
  int64_t widest;

  /// The multiple of elements that a sweep starts at, if threads hold `vector` neighbours. It is 1
  /// where every row starts so anyway.
  int64_t alignmentFor(int64_t vector) const;
  /// The most elements by which that can be ahead of a row.
  int64_t leadFor(int64_t vector) const;
};

} // namespace warpfold
