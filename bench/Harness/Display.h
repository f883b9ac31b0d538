#pragma once

#include <benchmark/benchmark.h>

namespace warpfold::bench {

/// Google Benchmark's own display, cut to one line for each benchmark on a console: the median,
/// with its noise. JSON and CSV pass through whole.
class Display final : public benchmark::BenchmarkReporter {
public:
  bool isConsole() const { return dynamic_cast<benchmark::ConsoleReporter *>(inner); }

  bool ReportContext(const Context &context) override { return inner->ReportContext(context); }
  void Finalize() override { inner->Finalize(); }

  void ReportRuns(const std::vector<Run> &runs) override {
    if (!isConsole())
      return inner->ReportRuns(runs);
    std::vector<Run> shown;
    for (const Run &run : runs) {
      // Failures have no counters, and have been reported already.
      if (run.aggregate_name == "median" || (run.repetitions == 1 && !run.counters.empty())) {
        Run &line = shown.emplace_back(run);
        line.counters.erase("bytes");
        line.report_label = line.report_label.starts_with("simulated") ? "simulated" : "";
      } else if (run.aggregate_name == "cv" && !shown.empty()) {
        shown.back().counters["noise%"] = 100 * run.real_accumulated_time;
      }
    }
    inner->ReportRuns(shown);
  }

private:
  /// The library keeps it.
  benchmark::BenchmarkReporter *inner = benchmark::CreateDefaultDisplayReporter();
};

} // namespace warpfold::bench
