#pragma once

#include "Options/CommandLine.h"
#include "warpfold/Runtime/HostTensor.h"

namespace warpfold {

/// The file that a tool is given: MLIR text or a compiled program.
class ProgramSource {
public:
  /// `-` is standard input.
  explicit ProgramSource(const std::string &path);

  /// The chip of a compiled program, and empty for MLIR.
  std::string compiledTarget() const { return compiled ? compiled->target : ""; }

  /// Compiles MLIR, printing any warnings. Throws if the program is compiled already and the user
  /// has asked for it to be compiled otherwise.
  Program take(const CommandLine &commandLine, const CompileOptions &options);

private:
  std::string name, text;
  std::optional<Program> compiled;
};

inline constexpr char kInputHelp[] =
    "Once for each argument: @a.npy, random data such as 517x1283xf32, or a constant such as f32=2";

/// The data for `--input` flags. With none, every argument is random.
std::vector<HostTensor> makeInputs(const Program &program, std::span<const std::string> flags,
                                   uint64_t seed);

} // namespace warpfold
