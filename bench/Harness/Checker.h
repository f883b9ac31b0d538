#pragma once

#include "Harness/Workload.h"
#include "warpfold/Reference/Reference.h"

namespace warpfold::bench {

/// Decides whether a contender computes a case.
///
/// Outputs are compared with the CPU reference. Where the whole of that would be slow, it covers a
/// sample with both edges, and the rest must agree with the first contender that passed.
class Checker {
public:
  /// Runs the reference. `signature` is any of the case's programs.
  Checker(const Case &benchCase, const Program &signature, std::span<const HostTensor> inputs);

  /// Throws unless the workload's outputs are right. A peer need not keep Warpfold's numerical
  /// contract, and gets more room.
  void check(const Workload &workload, const std::string &contender, bool isPeer = false);

private:
  struct Expectation {
    std::vector<Selection> selections;
    std::vector<ExpectedOutput> outputs;
    /// Ends the message of a mismatch.
    std::string note;

    void check(const Workload &workload) const;
  };

  Expectation reference, firstPassed;
  bool isSampled = false;
};

} // namespace warpfold::bench
