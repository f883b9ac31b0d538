#pragma once

#include <string>
#include <vector>

namespace warpfold {

/// A schedule that a kernel could take.
struct Candidate {
  /// As printed in the IR: `#warpfold.schedule<...>`.
  std::string schedule;
  double predictedNs;
  /// The terms that the cost model weighs to get `predictedNs`.
  std::vector<double> costTerms;
  /// The knobs of the search that spell it; empty if it was given by hand.
  std::vector<int> knobs;
};

/// The choice that schedule selection has for one kernel of static size.
struct KernelCandidates {
  /// Names the kernel in a tuning file: a hash of its code, the target and the options.
  std::string key;
  /// The kernel for a reader, such as `4x14336 reduce 4096, f16`.
  std::string summary;
  /// Cheapest first.
  std::vector<Candidate> candidates;
  /// What a compile takes. Its search is shorter, so this need not be the cheapest.
  std::string defaultSchedule;
};

} // namespace warpfold
