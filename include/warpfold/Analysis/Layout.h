#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace warpfold {

/// One position of a mixed-radix register, lane or warp number.
struct Digit {
  /// Threads that differ only in this digit hold the same values.
  static constexpr int kCopy = -1;

  int loop;
  int64_t size;
  /// How far along `loop` one unit of the digit moves.
  int64_t step;

  bool operator==(const Digit &) const = default;
};

using Digits = llvm::SmallVector<Digit, 6>;

/// A position along each loop.
using Point = llvm::SmallVector<int64_t, 4>;

/// How many values the digits count through.
int64_t countOf(llvm::ArrayRef<Digit> digits);

/// The same for the digits that step along `loop`.
int64_t countAlong(llvm::ArrayRef<Digit> digits, int loop);

/// Where `number`, read in `digits`, moves to along each of `numLoops` loops.
Point pointOf(llvm::ArrayRef<Digit> digits, int64_t number, unsigned numLoops);
/// The number that moves to `point`, along the loops and steps that the digits have.
int64_t numberAt(llvm::ArrayRef<Digit> digits, const Point &point);

/// Says which point of a tile each register, lane and warp works on.
///
/// Each hardware number is written in digits, lowest first, and every digit either steps along one
/// loop or is a copy. With registers = [k: 4 by 1] and lanes = [k: 8 by 4, m: 4 by 1], register 1
/// of lane 9 works on k = 1 + 4 = 5 and m = 1. Summing over k takes three adds inside the thread,
/// then shuffles at distances 1, 2 and 4.
///
/// The digits of a loop cover its tile exactly once. Lane digits are powers of two; the others may
/// be any size, so that a row of 7 x 512 elements wastes nothing. There are no swizzles. Extents
/// that the tile does not divide belong to the loop and the mask outside.
struct Layout {
  Digits registers, lanes, warps;
  /// Of the number of a workgroup in its cluster. Only results are laid out over those.
  Digits ranks;

  /// The extent of the tile along `loop`.
  int64_t tileSize(int loop) const;

  /// How many neighbouring points a thread holds along each loop.
  Point vectors(unsigned numLoops) const;
};

} // namespace warpfold
