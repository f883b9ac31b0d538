#pragma once

#include "Harness/Preparation.h"
#include "Peers/Peer.h"

namespace warpfold::bench {

struct RunOptions {
  /// A case with a dynamic source runs each variant on that too.
  std::vector<Variant> variants;
  std::vector<std::unique_ptr<Peer>> peers;
  /// Also time a kernel that only reads each case's bytes.
  bool timesReader = true;
  /// The program's name and Google Benchmark's flags.
  std::vector<std::string> benchmarkArguments;
};

/// Checks and times every contender on every case through Google Benchmark, then prints the
/// closing table. Returns false if any failed.
bool runBenchmarks(const Rig &rig, ThreadPool &pool, const std::vector<Case> &cases,
                   const RunOptions &options);

} // namespace warpfold::bench
