#pragma once

#include "warpfold/Runtime/HostTensor.h"

namespace warpfold::fuzz {

struct Case {
  std::string source;
  std::vector<HostTensor> inputs;
  /// How many steps the program has.
  int64_t steps = 0;
};

/// A random program of at most `maxSteps` steps, with data for it. With a lower limit the same
/// seed gives the beginning of the same program. No op has far more than `maxPoints` iterations.
Case generate(uint64_t seed, int64_t maxSteps, int64_t maxPoints);

} // namespace warpfold::fuzz
