#include "Tuner/CaseTuner.h"

#include "Tuner/Supervisor.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <cmath>
#include <unistd.h>

namespace warpfold::bench {
namespace {

using namespace std::chrono_literals;

/// Shares of a kernel's time: the search explores, then climbs, and leaves the rest for the
/// compiles under way and for the finals.
constexpr double kExploreShare = 0.45, kSearchShare = 0.85;
constexpr size_t kFinalists = 4;
/// A smaller gain is within the noise, and leaves the default in place.
constexpr double kLeastGain = 1.005;

template <typename Future>
bool isReady(const Future &future) {
  return future.wait_for(0s) == std::future_status::ready;
}

} // namespace

/// The candidate that the untuned program took, which need not be the best predicted.
static size_t findDefault(const KernelCandidates &kernel, size_t index, const Program &program) {
  for (size_t i = 0; i < kernel.candidates.size() && index < program.kernels.size(); ++i)
    if (kernel.candidates[i].schedule == program.kernels[index].schedule)
      return i;
  return 0;
}

CaseTuner::CaseTuner(const TuningContext &context, const Case &benchCase)
    : context(context), benchCase(benchCase), preparation(context.pool, benchCase, {context.base}),
      listing(context.pool.submit([&benchCase, options = context.base.options] {
        return listCandidates(benchCase.source, benchCase.path, options);
      })) {}

void CaseTuner::warmUp() {
  try {
    if (!search && isReady(listing) && !listing.get().empty())
      beginKernel(0);
  } catch (const Error &) {
    // `tune` meets the same error, and reports it in its turn.
    return;
  }
}

void CaseTuner::beginKernel(size_t index) {
  kernelIndex = index;
  search.reset();
  passed.clear();
  schedules.resize(listing.get().size(), "auto");
  const std::vector<Candidate> &candidates = kernel().candidates;
  if (candidates.empty())
    return;
  defaultCandidate = findDefault(kernel(), index, preparation.program(0));
  search.emplace(candidates, defaultCandidate);
  compileMore(false);
}

void CaseTuner::compileMore(bool climbs) {
  while (compiling.size() < context.pool.size() + 2) {
    std::optional<size_t> next = climbs ? search->climb() : search->explore();
    if (!next)
      return;
    Variant variant = context.base;
    variant.options.schedules = schedules;
    variant.options.schedules[kernelIndex] = kernel().candidates[*next].schedule;
    compiling.emplace_back(*next, context.pool.submit([variant, &benchCase = benchCase] {
      return variant.compile(benchCase);
    }));
  }
}

CaseTuner::Result CaseTuner::tune(const std::function<void()> &onIdlePool) {
  // The first candidates compile while the inputs travel to the device.
  size_t kernels = listing.get().size();
  warmUp();
  loaded.emplace(context.rig, preparation);
  Clock::time_point end =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(context.budgetSeconds * 1s);
  best = preparation.program(0);

  for (size_t index = 0; index < kernels; ++index) {
    if (index)
      beginKernel(index);
    if (!search)
      continue;
    result.listed += kernel().candidates.size();
    tryCandidate(defaultCandidate, [&] { return best; });
    if (passed.empty())
      throw Error("the default schedule fails, so there is nothing to compare with");
    searchUntil(Clock::now() + (end - Clock::now()) / int(kernels - index), index + 1 == kernels,
                onIdlePool);
    runFinals();
  }
  return result;
}

void CaseTuner::searchUntil(Clock::time_point deadline, bool isLastKernel,
                            const std::function<void()> &onIdlePool) {
  Clock::time_point start = Clock::now();
  auto isPast = [&](double share) { return Clock::now() - start >= (deadline - start) * share; };
  bool showsProgress = isatty(STDERR_FILENO);
  // At the deadline, compiles under way are dropped, unless there is nothing to choose from yet.
  while (!compiling.empty() && !(isPast(1) && passed.size() > 1)) {
    auto done = std::ranges::find_if(compiling, [](auto &one) { return isReady(one.second); });
    if (done == compiling.end()) {
      compiling.front().second.wait_for(1ms);
      continue;
    }
    auto [candidate, program] = std::move(*done);
    compiling.erase(done);
    if (!isPast(kSearchShare))
      compileMore(isPast(kExploreShare));
    else if (isLastKernel)
      onIdlePool();
    tryCandidate(candidate, [&program = program] { return program.get(); });
    if (showsProgress)
      std::fprintf(stderr, "\r%s, kernel %zu: %zu tried, best %.2f us\033[K\r",
                   benchCase.name.c_str(), kernelIndex, result.tried, search->bestSeconds() * 1e6);
  }
  compiling.clear();
  if (showsProgress)
    std::fputs("\033[K", stderr);
}

void CaseTuner::tryCandidate(size_t candidate, const std::function<Program()> &getProgram) {
  const Rig &rig = context.rig;
  ++result.tried;
  try {
    Executable executable(rig.shareDevice(), getProgram());
    Call call = loaded->workload().bind(executable);
    double seconds =
        loaded->check(call, candidate == defaultCandidate ? "the default" : "a candidate");
    // One call tells enough of a hopeless candidate. The first also pays for loading, so it may
    // only look slow.
    double hopeless = passed.empty() ? INFINITY : 4 * search->bestSeconds() + 200e-6;
    if (seconds > hopeless)
      seconds = rig.seconds([&] { call(0); });
    bool isHopeless = seconds > hopeless;
    if (!isHopeless)
      seconds = Timer(rig, call, loaded->workload().rotation(Effort::Quick)).fastest(2);
    record(candidate, isHopeless ? "single" : "quick", seconds);
    search->report(candidate, seconds);
    passed.emplace(candidate, executable.program());
  } catch (const Error &error) {
    ++result.failed;
    record(candidate, "quick", 0, error.what());
    std::string message = error.what();
    std::fprintf(stderr, "warpfold-bench: warning: %s: skipped %s: %s\n", benchCase.name.c_str(),
                 kernel().candidates[candidate].schedule.c_str(),
                 message.substr(0, message.find('\n')).c_str());
    try {
      rig.device().synchronize(rig.stream());
    } catch (const Error &) {
      abandonProcess();
    }
  }
}

void CaseTuner::runFinals() {
  std::vector<size_t> finalists = search->leaders(kFinalists);
  std::erase(finalists, defaultCandidate);
  finalists.insert(finalists.begin(), defaultCandidate);

  size_t winner = defaultCandidate;
  double defaultSeconds = 0;
  for (size_t candidate : finalists) {
    const Workload &workload = loaded->workload();
    Executable executable(context.rig.shareDevice(), passed.at(candidate));
    Call call = workload.bind(executable);
    call(0);
    double seconds = Timer(context.rig, call, workload.rotation()).median(kSamples);
    record(candidate, "final", seconds);
    if (candidate == defaultCandidate) {
      result.tunedSeconds = defaultSeconds = seconds;
    } else if (seconds < std::min(result.tunedSeconds, defaultSeconds / kLeastGain)) {
      result.tunedSeconds = seconds;
      winner = candidate;
    }
  }
  if (result.tuning.empty())
    result.defaultSeconds = defaultSeconds;
  best = passed.at(winner);
  schedules[kernelIndex] = kernel().candidates[winner].schedule;
  result.tuning[kernel().key] = {schedules[kernelIndex], kernel().summary,
                                 context.rig.device().info().name, result.tunedSeconds * 1e6};
}

void CaseTuner::record(size_t candidate, const std::string &round, double seconds,
                       const std::string &error) const {
  Trial trial{round, context.rig.device().info().name, seconds * 1e9, error};
  context.log(candidateRecord(benchCase, kernelIndex, kernel(), kernel().candidates[candidate],
                              candidate == defaultCandidate, &trial));
}

} // namespace warpfold::bench
