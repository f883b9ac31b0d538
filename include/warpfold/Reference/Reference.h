#pragma once

#include "warpfold/Runtime/HostTensor.h"
#include "warpfold/Runtime/Program.h"

#include <optional>

namespace warpfold {

/// What one output of a program should be.
struct ExpectedOutput {
  /// Such as `result 0` or `argument 2`.
  std::string name;
  HostTensor values;
  /// For each element, how far from `values` the numerical contract lets a result lie. Empty if
  /// all are exact. Infinite where it allows anything, as after an overflow that wider
  /// arithmetic would avoid.
  std::vector<double> tolerances;
};

/// Runs `program.source` on the CPU through upstream's lowering to loops, with floating-point sums
/// in f64. None of Warpfold's passes take part. Gives the results, then the written arguments, as
/// `Invocation::outputs` does.
///
/// Run the compiled program first: that checks the extents of `inputs` against each other, which
/// this does not. Throws if a `cf.assert` fails. Safe to call from several threads at once.
std::vector<ExpectedOutput> computeReference(const Program &program,
                                             std::span<const HostTensor> inputs);

/// Nothing if `outputs` agree with `expected`. Otherwise a message with the number of wrong
/// elements, and the index, value and expected value of the first few.
std::optional<std::string> findMismatch(std::span<const HostTensor> outputs,
                                        std::span<const ExpectedOutput> expected);

} // namespace warpfold
