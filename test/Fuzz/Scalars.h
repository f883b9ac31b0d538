// Random scalar code. It keeps floats moderate and avoids undefined results, so that the
// reference has an answer for nearly every element.
#pragma once

#include "ProgramText.h"

namespace warpfold::fuzz {

/// A type that arithmetic is done in.
ElementType pickType(Random &random);

Scalar convert(ProgramText &text, const Scalar &value, ElementType type);
Scalar applyUnary(ProgramText &text, Random &random, const Scalar &x);
Scalar applyBinary(ProgramText &text, Random &random, const Scalar &x, const Scalar &y);

struct Combiner {
  /// A value to start from.
  double initial = 0;
  std::function<Scalar(const Scalar &accumulator, const Scalar &element)> apply;
};

/// Mostly associative ones, but also folds that only work in order.
Combiner pickCombiner(ProgramText &text, Random &random, ElementType type);

/// One step of an argmin or argmax: takes a value, its position, and the best two so far.
using Selector = std::function<std::vector<Scalar>(const Scalar &, const Scalar &, const Scalar &,
                                                   const Scalar &)>;
Selector pickSelector(ProgramText &text, Random &random, ElementType type, bool isMax);

} // namespace warpfold::fuzz
