#pragma once

#include "Harness/Preparation.h"
#include "Tuner/Supervisor.h"

namespace warpfold::bench {

struct TuneOptions {
  /// Entries that it holds already are kept, unless their kernel is tuned again.
  std::string outputPath = "warpfold-tuning.json";
  /// Empty for no log.
  std::string logPath;
  double budgetSeconds = 8;
};

/// Tunes the cases from `first` on, and writes the tuning file after each. Returns false if a case
/// could not be tuned.
bool tuneCases(const Rig &rig, ThreadPool &pool, std::span<const Case> cases, size_t first,
               const Variant &base, const TuneOptions &options, const BeginCase &begin);

/// Prints a line of JSON for each candidate of each kernel. Needs no device.
void printCandidates(ThreadPool &pool, std::span<const Case> cases, const CompileOptions &options);

} // namespace warpfold::bench
