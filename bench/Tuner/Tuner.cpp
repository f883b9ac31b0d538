#include "Tuner/Tuner.h"

#include "Harness/Summary.h"
#include "Tuner/CaseTuner.h"
#include "warpfold/Runtime/Error.h"

#include <filesystem>
#include <fstream>

namespace warpfold::bench {

bool tuneCases(const Rig &rig, ThreadPool &pool, std::span<const Case> cases, size_t first,
               const Variant &base, const TuneOptions &options, const BeginCase &begin) {
  Tuning tuning;
  if (std::filesystem::exists(options.outputPath))
    tuning = readTuning(options.outputPath);
  std::ofstream log;
  if (!options.logPath.empty()) {
    log.open(options.logPath, std::ios::app);
    if (!log)
      throw Error("cannot append to '", options.logPath, "'");
  }
  TuningContext context{rig, pool, base, options.budgetSeconds, [&](const std::string &line) {
                          if (log.is_open())
                            log << line << std::flush;
                        }};

  constexpr size_t kLookahead = 3;
  std::deque<CaseTuner> tuners;
  Summary summary("default");
  bool allTuned = true;
  for (size_t index = first; index < cases.size(); ++index) {
    const Case &benchCase = cases[index];
    begin(index, rig.isSimulator() ? 0 : unsigned(2 * options.budgetSeconds) + 45);
    while (tuners.size() <= kLookahead && index + tuners.size() < cases.size())
      tuners.emplace_back(context, cases[index + tuners.size()]);

    CaseTuner::Result result;
    try {
      result = tuners[0].tune([&] {
        if (tuners.size() > 1)
          tuners[1].warmUp();
      });
      if (result.tuning.empty())
        throw Error("it has no kernel of static size");
    } catch (const Error &error) {
      std::fprintf(stderr, "warpfold-bench: error: %s was not tuned: %s\n", benchCase.name.c_str(),
                   error.what());
      allTuned = false;
    }
    tuners.pop_front();
    if (result.tuning.empty())
      continue;

    for (const auto &[key, tuned] : result.tuning)
      tuning[key] = tuned;
    writeTuning(options.outputPath, tuning);
    std::string group = benchCase.group + rig.caveat();
    summary.add(group, benchCase.name, "default", false, result.defaultSeconds);
    summary.add(group, benchCase.name, "tuned", false, result.tunedSeconds);
    std::fprintf(stderr, "[%zu/%zu] %s: %.2f -> %.2f us%s; tried %zu of %zu, %zu failed\n",
                 index + 1, cases.size(), benchCase.name.c_str(), result.defaultSeconds * 1e6,
                 result.tunedSeconds * 1e6, rig.caveat(), result.tried, result.listed,
                 result.failed);
  }
  summary.print(stdout);
  if (log.is_open() && !log)
    throw Error("cannot append to '", options.logPath, "'");
  return allTuned;
}

void printCandidates(ThreadPool &pool, std::span<const Case> cases, const CompileOptions &options) {
  std::vector<std::future<std::string>> texts;
  for (const Case &benchCase : cases)
    texts.push_back(pool.submit([&benchCase, options] {
      std::string text;
      std::vector<KernelCandidates> kernels =
          listCandidates(benchCase.source, benchCase.path, options);
      for (size_t index = 0; index < kernels.size(); ++index)
        for (const Candidate &candidate : kernels[index].candidates)
          text += candidateRecord(benchCase, index, kernels[index], candidate,
                                  candidate.schedule == kernels[index].defaultSchedule);
      return text;
    }));
  for (std::future<std::string> &text : texts)
    std::fputs(text.get().c_str(), stdout);
}

} // namespace warpfold::bench
