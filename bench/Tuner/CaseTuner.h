#pragma once

#include "Harness/Preparation.h"
#include "Harness/Records.h"
#include "Tuner/Search.h"

#include <list>

namespace warpfold::bench {

/// What the tuning of all cases shares.
struct TuningContext {
  const Rig &rig;
  ThreadPool &pool;
  /// How the default is compiled.
  Variant base;
  double budgetSeconds;
  /// Takes each line of the log.
  std::function<void(const std::string &)> log;
};

/// Tunes one case, a kernel at a time: each with the best schedules found for those before it.
class CaseTuner {
public:
  /// Starts the host's work on other threads.
  CaseTuner(const TuningContext &context, const Case &benchCase);

  /// Starts compiling the first candidates, if they have been listed.
  void warmUp();

  struct Result {
    Tuning tuning;
    double defaultSeconds = 0, tunedSeconds = 0;
    size_t tried = 0, failed = 0, listed = 0;
  };

  /// `onIdlePool` is called when this case has no more to compile. Throws if the default fails.
  Result tune(const std::function<void()> &onIdlePool);

private:
  using Clock = std::chrono::steady_clock;

  void beginKernel(size_t index);
  /// Keeps every worker busy.
  void compileMore(bool climbs);
  void searchUntil(Clock::time_point deadline, bool isLastKernel,
                   const std::function<void()> &onIdlePool);
  void tryCandidate(size_t candidate, const std::function<Program()> &getProgram);
  void runFinals();
  void record(size_t candidate, const std::string &round, double seconds,
              const std::string &error = {}) const;
  const KernelCandidates &kernel() const { return listing.get()[kernelIndex]; }

  const TuningContext &context;
  const Case &benchCase;
  Preparation preparation;
  std::shared_future<std::vector<KernelCandidates>> listing;
  std::optional<LoadedCase> loaded;
  Result result;

  /// The best program so far, and its schedule for each kernel.
  Program best;
  std::vector<std::string> schedules;

  size_t kernelIndex = 0, defaultCandidate = 0;
  std::optional<Search> search;
  std::list<std::pair<size_t, std::future<Program>>> compiling;
  /// The programs of the candidates that passed.
  std::map<size_t, Program> passed;
};

} // namespace warpfold::bench
