#pragma once

#include "warpfold/Compiler/Compiler.h"

#include <functional>
#include <memory>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace warpfold {

/// A tool's flags. It wraps CLI11, which is slow to compile, so that one file includes that.
class CommandLine {
public:
  CommandLine(const std::string &tool, const std::string &description);
  ~CommandLine();

  /// `names` is as in `-o,--output`, or a bare word for a positional argument. The variable holds
  /// the default. A list takes one value each time its flag is given.
  void add(const std::string &names, std::string &value, const std::string &help);
  void add(const std::string &names, std::vector<std::string> &values, const std::string &help);
  void add(const std::string &names, int64_t &value, const std::string &help);
  void add(const std::string &names, double &value, const std::string &help);
  void add(const std::string &names, bool &value, const std::string &help);

  /// Makes a flag or positional argument that has been added compulsory.
  void require(const std::string &name);

  /// `--target`, `--function`, `--batch-invariant`, `--constant` and `--no-overlap`.
  void addCompileOptions(CompileOptions &options);

  /// `--strategy`, `--schedule` and `--tuning`.
  void addScheduleOptions(CompileOptions &options);

  /// Whether the user gave a flag, such as `--target`.
  bool has(const std::string &name) const;

  /// The compile options that the user gave, such as `--target`.
  std::vector<std::string> givenCompileOptions() const;

  /// The whole of a tool's `main`: parses the flags, then returns what `body` does. Any error is
  /// printed and gives 1.
  int run(int argc, char **argv, const std::function<int()> &body);

  /// Prints `<tool>: note: <message>` to standard error.
  void note(const std::string &message) const;

private:
  std::unique_ptr<CLI::App> app;
};

} // namespace warpfold
