#include "Harness/Runner.h"

#include "Harness/Display.h"
#include "Harness/Summary.h"
#include "Harness/Text.h"
#include "Peers/Reader.h"

#include <regex>
#include <unistd.h>

/// The build defines it.
extern const char kCommit[];

namespace warpfold::bench {
namespace {

/// One benchmark: a contender on a case. With neither a variant nor a peer, it is the reader.
struct Entry {
  size_t caseIndex;
  std::string contender;
  std::optional<size_t> variant;
  Peer *peer = nullptr;
  bool hasFailed = false;
};

/// The rule of `--benchmark_filter`, to learn early which cases need no preparing.
std::function<bool(const std::string &)> makeFilter(std::string pattern) {
  bool isNegative = pattern.starts_with('-');
  try {
    std::regex regex(pattern.empty() || pattern == "all" ? "." : pattern.substr(isNegative),
                     std::regex::extended);
    return [=](const std::string &name) {
      return std::regex_search(name + "/manual_time", regex) != isNegative;
    };
  } catch (const std::regex_error &error) {
    throw Error("--benchmark_filter=", pattern, " is no regular expression: ", error.what());
  }
}

/// Each stand-in comes once, ahead of the first case that has it.
std::vector<Case> withStandIns(const std::vector<Case> &given) {
  std::vector<Case> cases;
  for (const Case &one : given) {
    if (one.standIn && !std::ranges::count(cases, one.standIn->name, &Case::name))
      cases.push_back(*one.standIn);
    cases.push_back(one);
  }
  return cases;
}

class Runner {
public:
  Runner(const Rig &rig, ThreadPool &pool, const std::vector<Case> &cases,
         const RunOptions &options)
      : rig(rig), pool(pool), cases(cases), options(options), variants(cases.size()) {}

  bool run() {
    initializeLibrary();
    addEntries();
    if (entries.empty())
      throw Error("no benchmark matches --benchmark_filter=", benchmark::GetBenchmarkFilter());
    if (std::ranges::any_of(entries, [&](const Entry &e) { return !caseOf(e).timesCompiler; }))
      prepareDevice();
    for (Entry &entry : entries)
      benchmark::RegisterBenchmark(nameOf(entry).c_str(), [this, &entry](benchmark::State &state) {
        run(entry, state);
      })->UseManualTime();

    Display display;
    benchmark::RunSpecifiedBenchmarks(&display);
    benchmark::Shutdown();
    std::FILE *out = display.isConsole() ? stdout : stderr;
    summary.print(out);
    auto failures = std::ranges::count(entries, true, &Entry::hasFailed);
    if (failures)
      std::fprintf(out, "\n%td of %zu benchmarks failed.\n", failures, entries.size());
    return !failures;
  }

private:
  const Case &caseOf(const Entry &entry) const { return cases[entry.caseIndex]; }
  /// The cases that `benchCase` stands in for.
  std::vector<const Case *> servedBy(const Case &benchCase) const {
    std::vector<const Case *> served;
    for (const Case &other : cases)
      if (other.standIn && other.standIn->name == benchCase.name)
        served.push_back(&other);
    return served;
  }
  std::string nameOf(const Entry &entry) const {
    return caseOf(entry).name + "/" + entry.contender;
  }

  void initializeLibrary() {
    // Our defaults come first, so that the user's flags win. A repetition is one sample.
    arguments = options.benchmarkArguments;
    arguments.insert(arguments.begin() + 1,
                     {concat("--benchmark_repetitions=", rig.isSimulator() ? 1 : kSamples),
                      WARPFOLD_NO_MIN_TIME, "--benchmark_time_unit=us"});
    std::vector<char *> argv;
    for (std::string &argument : arguments)
      argv.push_back(argument.data());
    int argc = int(argv.size());
    benchmark::Initialize(&argc, argv.data());
    if (argc > 1)
      throw Error("Google Benchmark does not know ", argv[1]);

    const DeviceInfo &info = rig.device().info();
    for (const auto &[key, value] : Point{{"device", info.name},
                                          {"driver", info.driver},
                                          {"target", options.variants[0].options.target},
                                          {"mode", rig.isIsolated() ? "isolated" : "graph"},
                                          {"version", std::string(version())},
                                          {"commit", kCommit}})
      benchmark::AddCustomContext(key, value);
  }

  void addEntries() {
    auto matches = makeFilter(benchmark::GetBenchmarkFilter());
    for (size_t i = 0; i < cases.size(); ++i) {
      size_t before = entries.size();
      bool isStandIn = !servedBy(cases[i]).empty();
      auto add = [&](Entry entry) {
        bool isWanted = (entry.peer || !isStandIn) && matches(nameOf(entry));
        if (isWanted)
          entries.push_back(std::move(entry));
        return isWanted;
      };
      // A peer goes first, so that the others are compared with its results.
      for (const auto &peer : options.peers)
        if (!cases[i].standIn && peer->supports(cases[i]) && open(*peer))
          add({i, peer->name(), std::nullopt, peer.get()});
      for (Variant variant : options.variants) {
        if (add({i, variant.name, variants[i].size()}))
          variants[i].push_back(variant);
        variant.name += "-dynamic";
        variant.isDynamic = true;
        if (!cases[i].dynamicSource.empty() && add({i, variant.name, variants[i].size()}))
          variants[i].push_back(variant);
      }
      if (options.timesReader && !cases[i].timesCompiler)
        add({i, "read"});
      // Buffers and the reference need a program of static size.
      if (entries.size() > before && std::ranges::all_of(variants[i], &Variant::isDynamic))
        variants[i].push_back(options.variants[0]);
    }
  }

  bool open(Peer &peer) {
    auto [known, isNew] = isOpen.emplace(&peer, true);
    try {
      if (isNew)
        peer.open();
    } catch (const Error &error) {
      std::fprintf(stderr, "warpfold-bench: note: %s is left out: %s\n", peer.name().c_str(),
                   error.what());
      known->second = false;
    }
    return known->second;
  }

  /// All that can fail for the run as a whole, before `--benchmark_out` is touched.
  void prepareDevice() {
    if (cases.size() == 1) {
      prepareFrom(0);
      prepared.at(0).rethrow();
    }
    reader.emplace(rig, pool, options.variants[0].options);
    ceiling = reader->measureCeiling();
    benchmark::AddCustomContext("ceiling_bytes_per_second", concat(int64_t(ceiling)));
  }

  /// Prepares as many cases as memory holds, and waits, so that the host is quiet during timing.
  void prepareFrom(size_t first) {
    prepared.clear();
    int64_t room = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
    for (size_t i = first; i < cases.size() && room > 0; ++i) {
      if (variants[i].empty() || cases[i].timesCompiler)
        continue;
      prepared.try_emplace(i, pool, cases[i], variants[i]);
      room -= inputBytes(cases[i]);
    }
    for (const auto &[index, preparation] : prepared)
      preparation.wait();
  }

  /// Makes `entry` the one that is loaded, checked and ready to be timed.
  void select(const Entry &entry) {
    if (selected == &entry)
      return;
    selected = nullptr;
    timer.reset();
    executable.reset();
    if (!loaded || loadedIndex != entry.caseIndex) {
      loaded.reset();
      loadedIndex = entry.caseIndex;
      if (!prepared.contains(loadedIndex))
        prepareFrom(loadedIndex);
      loaded.emplace(rig, prepared.at(loadedIndex));
    }

    const Workload &workload = loaded->workload();
    if (entry.variant || entry.peer) {
      if (entry.variant)
        executable.emplace(rig.shareDevice(), prepared.at(loadedIndex).program(*entry.variant));
      Call call =
          executable ? workload.bind(*executable) : entry.peer->bind(caseOf(entry), workload);
      loaded->check(call, entry.contender, entry.peer);
      timer.emplace(rig, call, workload.rotation());
    } else {
      timer = reader->time(workload.bytes());
    }
    selected = &entry;
  }

  /// An iteration is one call. Its CPU time is what the host spends on queueing it.
  double timeDevice(const Entry &entry, benchmark::State &state) {
    select(entry);
    double seconds = 0;
    while (state.KeepRunningBatch(timer->callsPerSample())) {
      timer->queue();
      state.PauseTiming();
      double sample = timer->wait();
      state.ResumeTiming();
      state.SetIterationTime(sample);
      seconds += sample;
    }
    seconds /= double(state.iterations());

    const Workload &workload = loaded->workload();
    double bytesPerSecond = double(workload.bytes()) / seconds;
    state.counters["bytes"] = double(workload.bytes());
    state.counters["GB/s"] = bytesPerSecond / 1e9;
    state.counters["ceiling%"] = 100 * bytesPerSecond / ceiling;
    state.SetItemsProcessed(state.iterations() * workload.elements());

    std::vector<std::string> label;
    if (rig.isSimulator())
      label.emplace_back("simulated");
    if (executable)
      for (const Kernel &kernel : executable->program().kernels)
        label.push_back(kernel.schedule);
    state.SetLabel(join(label, "; "));
    return seconds;
  }

  double timeCompiler(const Entry &entry, benchmark::State &state) {
    Variant variant = variants[entry.caseIndex][entry.variant.value()];
    variant.options.simulatorOnly = false;
    double seconds = 0;
    while (state.KeepRunning()) {
      auto start = std::chrono::steady_clock::now();
      state.counters["kernels"] = double(variant.compile(caseOf(entry)).kernels.size());
      std::chrono::duration<double> sample = std::chrono::steady_clock::now() - start;
      state.SetIterationTime(sample.count());
      seconds += sample.count();
    }
    return seconds / double(state.iterations());
  }

  void run(Entry &entry, benchmark::State &state) {
    const Case &benchCase = caseOf(entry);
    if (entry.hasFailed)
      return state.SkipWithError("an earlier repetition failed");
    try {
      bool onHost = benchCase.timesCompiler;
      double seconds = onHost ? timeCompiler(entry, state) : timeDevice(entry, state);
      std::vector<const Case *> rows = servedBy(benchCase);
      for (const Case *row : rows.empty() ? std::vector{&benchCase} : rows)
        summary.add(row->group + (onHost ? "" : rig.caveat()), row->name, entry.contender,
                    entry.peer, seconds);
    } catch (const Error &error) {
      entry.hasFailed = true;
      std::fprintf(stderr, "warpfold-bench: error: %s: %s\n", nameOf(entry).c_str(), error.what());
      state.SkipWithError(error.what());
    }
  }

  const Rig &rig;
  ThreadPool &pool;
  const std::vector<Case> &cases;
  const RunOptions &options;
  /// Google Benchmark keeps a pointer to the first.
  std::vector<std::string> arguments;

  std::vector<Entry> entries;
  std::vector<std::vector<Variant>> variants;
  std::map<Peer *, bool> isOpen;
  std::map<size_t, Preparation> prepared;
  std::optional<Reader> reader;
  double ceiling = 0;
  Summary summary{"warp-reduction"};

  size_t loadedIndex = 0;
  std::optional<LoadedCase> loaded;
  const Entry *selected = nullptr;
  std::optional<Executable> executable;
  std::optional<Timer> timer;
};

} // namespace

bool runBenchmarks(const Rig &rig, ThreadPool &pool, const std::vector<Case> &cases,
                   const RunOptions &options) {
  return Runner(rig, pool, withStandIns(cases), options).run();
}

} // namespace warpfold::bench
