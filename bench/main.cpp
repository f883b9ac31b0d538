#include "Families/Family.h"
#include "Harness/Records.h"
#include "Harness/Runner.h"
#include "Harness/Text.h"
#include "Options/CommandLine.h"
#include "Options/Inputs.h"
#include "Tuner/Tuner.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Runtime/Files.h"

#include <algorithm>
#include <filesystem>

using namespace warpfold;
using namespace warpfold::bench;

namespace {

constexpr char kDescription[] = "Checks and times programs beside their peers, or tunes them.\n"
                                "Flags that start with --benchmark_ go to Google Benchmark.";

struct Flags {
  std::vector<std::string> files, inputs, filters, overrides, benchmarkArguments;
  CaseQuery query;
  std::string types, orders, print, blas;
  std::string device = "auto", mode = "graph", peers = "all";
  std::string strategies = "all", tuningPath;
  std::vector<std::string> schedules;
  CompileOptions compile;
  int64_t jobs = 0;
  bool tunes = false;
  TuneOptions tune;
};

void addFlags(CommandLine &line, Flags &flags) {
  line.add("files", flags.files, "MLIR files");
  line.add("--input", flags.inputs, "For a file, once for each argument, as in warpfold-run");
  line.add("--shape", flags.query.shapes, "A matvec, as MxNxK or BxMxNxK");
  line.add("--family", flags.query.families,
           "matvec, reductions, blocks or compile; or one set, as in matvec/headline");
  line.add("--where", flags.filters, "Keep the cases with these values, as in M=1,4");
  line.add("--axis", flags.overrides, "Give every case these values, as in constant=yes,no");
  line.add("--type", flags.types, "Short for --axis type=...: f16, bf16 or f32");
  line.add("--order", flags.orders, "Short for --axis order=...: weights stored nk or kn");
  line.add("--print", flags.print, "Run nothing, and print the names, mlir, cases or candidates");
  line.add("--strategy", flags.strategies,
           "all, or some of auto, warp-reduction and vector-distribute");
  line.add("--schedule", flags.schedules,
           "Also time this schedule; put ; between those of several kernels");
  line.add("--tuning", flags.tuningPath, "Also time the schedules of this tuning file");
  line.add("--device", flags.device, "auto, cuda, hip or sim");
  line.add("--mode", flags.mode, "graph (calls back to back) or isolated (one call, L2 flushed)");
  line.add("--peers", flags.peers, "all, none, or some of blas, cub, copy and read");
  line.add("--blas", flags.blas, "The cuBLAS or hipBLAS library, if it is not found");
  line.add("--jobs", flags.jobs, "Threads that compile; 0 is one for each core");
  line.add("--tune", flags.tunes, "Search for the best schedules instead");
  line.add("--tune-output", flags.tune.outputPath, "The tuning file to add to");
  line.add("--tune-budget", flags.tune.budgetSeconds, "Seconds for each case");
  line.add("--tune-log", flags.tune.logPath, "Append a line of JSON for each candidate tried");
  line.addCompileOptions(flags.compile);
}

void requireOneOf(const std::string &flag, const std::string &value,
                  const std::vector<std::string> &choices) {
  if (!std::ranges::count(choices, value))
    throw Error(flag, " is '", value, "', but must be one of ", join(choices, ", "));
}

AxisValues parseAxisFlags(const std::vector<std::string> &flags) {
  AxisValues axes;
  for (const std::string &flag : flags) {
    size_t equals = flag.find('=');
    if (equals == std::string::npos)
      throw Error("'", flag, "' is not of the form axis=value,value");
    for (const std::string &value : split(flag.substr(equals + 1), ','))
      axes[flag.substr(0, equals)].push_back(value);
  }
  return axes;
}

std::vector<Case> chooseCases(Flags flags) {
  if (flags.files.empty() && flags.query.shapes.empty() && flags.query.families.empty())
    throw Error("nothing to run: give --shape, --family or an MLIR file");
  if (flags.files.empty() && !flags.inputs.empty())
    throw Error("--input is for MLIR files; shapes and families make their own inputs");
  if (!flags.types.empty())
    flags.overrides.push_back("type=" + flags.types);
  if (!flags.orders.empty())
    flags.overrides.push_back("order=" + flags.orders);
  flags.query.filters = parseAxisFlags(flags.filters);
  flags.query.overrides = parseAxisFlags(flags.overrides);

  std::vector<Case> cases = findCases(flags.query);
  for (const std::string &path : flags.files) {
    std::string name = "BM_" + std::filesystem::path(path).stem().string();
    if (std::ranges::count(cases, name, &Case::name))
      throw Error("two cases would be named ", name, "; rename '", path, "'");
    cases.push_back({.name = name,
                     .group = "files",
                     .source = readFile(path, kMaxSourceBytes),
                     .path = path,
                     .inputFlags = flags.inputs});
  }
  if (cases.empty())
    throw Error("no case has the values of --where");
  return cases;
}

std::vector<Variant> chooseVariants(const Flags &flags) {
  const std::vector<std::string> all{"auto", "warp-reduction", "vector-distribute"};
  std::vector<std::string> strategies =
      flags.strategies == "all" ? all : split(flags.strategies, ',');
  CompileOptions plain = flags.compile;

  std::vector<Variant> variants;
  for (const std::string &strategy : strategies) {
    requireOneOf("--strategy", strategy, all);
    variants.push_back({strategy, plain});
    variants.back().options.strategy = strategy;
  }
  plain.strategy = strategies[0];
  for (size_t i = 0; i < flags.schedules.size(); ++i) {
    variants.push_back({concat("schedule-", i + 1), plain});
    variants.back().options.schedules = split(flags.schedules[i], ';');
  }
  if (!flags.tuningPath.empty()) {
    variants.push_back({"tuned", plain});
    variants.back().options.tuning = readTuning(flags.tuningPath);
  }
  return variants;
}

/// A user's file has its inputs' types only once it is compiled.
Case withInputs(Case benchCase, CompileOptions options) {
  if (!benchCase.isUsersFile())
    return benchCase;
  options.simulatorOnly = true;
  Program program = Variant{"auto", options}.compile(benchCase);
  for (const HostTensor &input : makeInputs(program, benchCase.inputFlags, 0))
    benchCase.inputs.push_back({input.type()});
  return benchCase;
}

void print(const Flags &flags, const std::vector<Case> &cases) {
  requireOneOf("--print", flags.print, {"names", "mlir", "cases", "candidates"});
  if (flags.print == "candidates") {
    ThreadPool pool(flags.jobs);
    // With schedules given, those alone are listed.
    CompileOptions options = chooseVariants(flags)[0].options;
    options.schedules = flags.schedules;
    return printCandidates(pool, cases, options);
  }
  for (const Case &one : cases) {
    std::string separator = &one == cases.data() ? "" : "\n// -----\n\n";
    std::string text = flags.print == "cases" ? caseRecord(withInputs(one, flags.compile))
                       : flags.print == "names"
                           ? one.name + "\n"
                           : concat(separator, "// ", one.name, "\n", one.source);
    std::fputs(text.c_str(), stdout);
  }
}

/// Also settles the target in `flags`.
Rig openRig(const CommandLine &line, Flags &flags) {
  DeviceChoice choice = chooseDevice(flags.device, flags.compile.target);
  if (!choice.notice.empty())
    line.note(choice.notice);
  Rig rig(choice.device, flags.mode == "isolated");
  flags.compile.target = choice.target;
  flags.compile.simulatorOnly = rig.isSimulator();
  return rig;
}

int runCases(const CommandLine &line, Flags &flags, const std::vector<Case> &cases) {
  const std::vector<std::string> all{"blas", "cub", "copy", "read"};
  std::vector<std::string> peers = flags.peers == "all" ? all : split(flags.peers, ',');
  std::erase(peers, "none");
  for (const std::string &peer : peers)
    requireOneOf("--peers", peer, all);

  Rig rig = openRig(line, flags);
  RunOptions options{.variants = chooseVariants(flags),
                     .timesReader = std::ranges::count(peers, "read") > 0,
                     .benchmarkArguments = flags.benchmarkArguments};
  if (std::ranges::count(peers, "blas"))
    options.peers.push_back(makeBlasPeer(rig, flags.blas));
  if (std::ranges::count(peers, "cub"))
    options.peers.push_back(makeCubPeer(rig));
  if (std::ranges::count(peers, "copy"))
    options.peers.push_back(makeCopyPeer(rig));
  ThreadPool pool(flags.jobs);
  return runBenchmarks(rig, pool, cases, options) ? 0 : 1;
}

int tune(const CommandLine &line, Flags &flags, const std::vector<Case> &cases) {
  if (line.has("--schedule") || line.has("--tuning") || flags.benchmarkArguments.size() > 1)
    throw Error("--tune starts from the default schedules and writes to --tune-output, so "
                "--schedule, --tuning and Google Benchmark's flags cannot apply");
  if (!(flags.tune.budgetSeconds > 0 && flags.tune.budgetSeconds <= 86400))
    throw Error("--tune-budget must be above 0 seconds and at most a day");
  return supervise(cases, [&](size_t first, const BeginCase &begin) {
    Rig rig = openRig(line, flags);
    Variant base = chooseVariants(flags)[0];
    ThreadPool pool(flags.jobs);
    return tuneCases(rig, pool, cases, first, base, flags.tune, begin) ? 0 : 1;
  });
}

} // namespace

int main(int argc, char **argv) {
  Flags flags;
  CommandLine line("warpfold-bench", kDescription);
  addFlags(line, flags);

  std::vector<char *> ours{argv[0]};
  flags.benchmarkArguments = {argv[0]};
  for (char *argument : std::span(argv + 1, argv + argc)) {
    if (std::string_view(argument).starts_with("--benchmark_"))
      flags.benchmarkArguments.emplace_back(argument);
    else
      ours.push_back(argument);
  }

  return line.run(int(ours.size()), ours.data(), [&] {
    requireOneOf("--mode", flags.mode, {"graph", "isolated"});
    if (flags.jobs < 0 || flags.jobs > 1024)
      throw Error("--jobs must be from 0 to 1024");
    std::vector<Case> cases = chooseCases(flags);
    if (flags.print.empty())
      return flags.tunes ? tune(line, flags, cases) : runCases(line, flags, cases);
    print(flags, cases);
    return 0;
  });
}
