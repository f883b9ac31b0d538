// Compares random programs, under random schedules, with the reference.

#include "Generator.h"
#include "Options/CommandLine.h"
#include "ProgramText.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Reference/Reference.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"
#include "warpfold/Runtime/Invocation.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <unistd.h>

using namespace warpfold;

namespace {

struct Settings {
  int64_t seed = 0, count = 100, steps = 6, points = 1 << 18, maxFailures = 10;
  int64_t threads = std::max(std::thread::hardware_concurrency(), 1U);
  double seconds = 0;
  std::string device = "auto", target;
  bool print = false;
};

struct Outcome {
  /// Empty if the case passed.
  std::string failure;
  std::string description;
  int64_t steps = 0;
  /// Whether the reference had an answer for at least half of the elements.
  bool isConclusive = true;
};

constexpr int64_t kMaxThreads = 256;

/// One more than the seed that each thread is working on.
std::array<std::atomic<int64_t>, kMaxThreads> running;

void reportCrash(int signal) {
  for (int64_t seed : running) {
    char text[64] = "crashed while running --seed=";
    char *end = std::to_chars(text + std::strlen(text), std::end(text), seed - 1).ptr;
    *end++ = '\n';
    if (seed != 0)
      (void)!write(STDERR_FILENO, text, end - text);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

CompileOptions pickOptions(const std::string &source, uint64_t seed, const DeviceChoice &choice) {
  fuzz::Random random(~seed);
  CompileOptions options{.target = choice.target,
                         .strategy =
                             random.oneOf({"auto", "auto", "warp-reduction", "vector-distribute"}),
                         .batchInvariant = random.percent(8),
                         .overlap = random.percent(85),
                         .simulatorOnly = choice.device->info().kind == DeviceKind::Simulator};
  if (random.percent(70))
    for (const KernelCandidates &kernel : listCandidates(source, "random.mlir", options))
      options.schedules.push_back(
          kernel.candidates.empty()
              ? "auto"
              : kernel.candidates[random.below(kernel.candidates.size())].schedule);
  return options;
}

/// The flags of warpfold-run that give the same kernels.
std::string describe(const CompileOptions &options, std::span<const HostTensor> inputs) {
  std::string flags = concat("// --target=", options.target, " --strategy=", options.strategy,
                             options.batchInvariant ? " --batch-invariant" : "",
                             options.overlap ? "" : " --no-overlap");
  for (const std::string &schedule : options.schedules)
    flags += concat(" --schedule='", schedule, '\'');
  for (const HostTensor &input : inputs)
    flags += " --input=" + toString(input.type());
  return flags + '\n';
}

bool isConclusive(std::span<const ExpectedOutput> expected) {
  int64_t elements = 0, open = 0;
  for (const ExpectedOutput &output : expected) {
    elements += output.values.size();
    open += std::ranges::count(output.tolerances, HUGE_VAL);
  }
  return open * 2 <= elements;
}

Outcome runCase(int64_t seed, int64_t steps, const Settings &settings, const DeviceChoice &choice) {
  fuzz::Case test = fuzz::generate(seed, steps, settings.points);
  Outcome outcome{.description = test.source, .steps = test.steps};
  if (settings.print)
    writeFile("-", test.source);
  try {
    CompileOptions options = pickOptions(test.source, seed, choice);
    std::string flags = describe(options, test.inputs);
    outcome.description += flags;
    if (settings.print)
      writeFile("-", flags);
    Executable executable(choice.device, compile(test.source, "random.mlir", options).program);
    std::vector<HostTensor> outputs = run(executable, test.inputs);
    std::vector<ExpectedOutput> expected = computeReference(executable.program(), test.inputs);
    outcome.isConclusive = isConclusive(expected);
    outcome.failure = findMismatch(outputs, expected).value_or("");
    if (outcome.failure.empty() && run(executable, test.inputs) != outputs)
      outcome.failure = "a second run gave other bits";
  } catch (const Error &error) {
    outcome.failure = error.what();
  }
  return outcome;
}

/// Reports the shortest beginning of the program that still fails.
std::string explainFailure(int64_t seed, Outcome outcome, const Settings &settings,
                           const DeviceChoice &choice) {
  for (int64_t steps = 1; steps < outcome.steps; ++steps)
    if (Outcome shorter = runCase(seed, steps, settings, choice); !shorter.failure.empty())
      outcome = shorter;
  return concat("FAILED seed ", seed, ": ", outcome.failure, '\n', outcome.description,
                "repeat: warpfold-fuzz --device=", settings.device, " --target=", choice.target,
                " --points=", settings.points, " --seed=", seed, " --steps=", outcome.steps,
                " --count=1\n\n");
}

int runAll(const Settings &settings) {
  DeviceChoice choice = chooseDevice(settings.device, settings.target);
  auto start = std::chrono::steady_clock::now();
  auto hasTime = [&] {
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return settings.seconds == 0 || elapsed.count() < settings.seconds;
  };
  std::atomic<int64_t> next = 0, passed = 0, failed = 0, inconclusive = 0;
  std::mutex printing;
  auto work = [&](size_t thread) {
    for (int64_t index = next++;
         index < settings.count && failed < settings.maxFailures && hasTime(); index = next++) {
      int64_t seed = settings.seed + index;
      running[thread] = seed + 1;
      Outcome outcome = runCase(seed, settings.steps, settings, choice);
      if (outcome.failure.empty()) {
        ++(outcome.isConclusive ? passed : inconclusive);
        continue;
      }
      ++failed;
      std::string report = explainFailure(seed, outcome, settings, choice);
      std::scoped_lock lock(printing);
      writeFile("-", report);
    }
  };
  std::vector<std::jthread> workers(std::clamp<int64_t>(settings.threads, 1, kMaxThreads));
  for (size_t thread = 0; thread < workers.size(); ++thread)
    workers[thread] = std::jthread(work, thread);
  workers.clear();
  writeFile("-", concat(passed.load(), " passed, ", failed.load(), " failed, ", inconclusive.load(),
                        " left mostly open by the numerical contract, ",
                        settings.count - passed - failed - inconclusive, " not run, on ",
                        choice.device->info().name, " (", choice.target, ")\n"));
  return failed == 0 ? 0 : 1;
}

} // namespace

int main(int argc, char **argv) {
  Settings settings;
  CommandLine commandLine("warpfold-fuzz",
                          "Compares random programs, under random schedules, with the reference.");
  commandLine.add("--seed", settings.seed, "The first case; the others follow it");
  commandLine.add("--count", settings.count, "How many cases to run");
  commandLine.add("--device", settings.device, "auto, cuda, hip or sim");
  commandLine.add("--target", settings.target, "The chip to compile for");
  commandLine.add("--threads", settings.threads, "How many cases run at once");
  commandLine.add("--seconds", settings.seconds, "Start no case after this long; 0 for no limit");
  commandLine.add("--max-failures", settings.maxFailures, "Stop after this many");
  commandLine.add("--steps", settings.steps, "The most steps in a program");
  commandLine.add("--points", settings.points, "About the most elements in a tensor");
  commandLine.add("--print", settings.print, "Print each program before compiling it");
  for (int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGBUS})
    std::signal(signal, reportCrash);
  return commandLine.run(argc, argv, [&] { return runAll(settings); });
}
