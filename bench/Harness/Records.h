// The JSON lines that the runner writes. docs/benchmarks.md describes their fields.
#pragma once

#include "Harness/Case.h"
#include "warpfold/Compiler/Candidates.h"

namespace warpfold::bench {

/// All that a peer in another process needs to run a case.
std::string caseRecord(const Case &benchCase);

/// What the tuner learnt of one candidate in one round.
struct Trial {
  /// `single`, `quick` or `final`.
  std::string round, device;
  double measuredNs = 0;
  std::string error;
};

std::string candidateRecord(const Case &benchCase, size_t kernelIndex,
                            const KernelCandidates &kernel, const Candidate &candidate,
                            bool isDefault, const Trial *trial = nullptr);

} // namespace warpfold::bench
