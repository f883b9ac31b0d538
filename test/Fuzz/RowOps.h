#pragma once

#include "ProgramText.h"

namespace warpfold::fuzz {

/// A scan, select or sort of `x`, which has at least one axis. Nothing in the result is
/// unspecified.
Array applyRowOp(ProgramText &text, Random &random, const Array &x);

} // namespace warpfold::fuzz
