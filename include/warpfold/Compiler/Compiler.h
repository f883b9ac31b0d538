#pragma once

#include "warpfold/Compiler/Candidates.h"
#include "warpfold/Compiler/Tuning.h"
#include "warpfold/Runtime/Program.h"

namespace warpfold {

/// The target when neither the options nor the source name one.
inline constexpr std::string_view kDefaultTarget = "sm_90";

/// The longest source that is accepted.
inline constexpr size_t kMaxSourceBytes = size_t{256} << 20;

/// How an argument lies in memory, in place of what the source says.
struct ArgumentLayout {
  unsigned position = 0;
  /// In elements, each perhaps `kDynamic`. Empty to leave them as they are.
  Shape strides;
  /// In bytes. Zero to leave it as it is.
  int64_t alignment = 0;
};

struct CompileOptions {
  /// Empty for the module's own `warpfold.target`, or else `kDefaultTarget`.
  std::string target;
  /// `auto`, `warp-reduction` or `vector-distribute`.
  std::string strategy = "auto";
  /// Empty for the only public function.
  std::string function;
  /// Schedules to force: one for each kernel in order, or `auto`.
  std::vector<std::string> schedules;
  Tuning tuning;
  /// Make each row's bits independent of how many rows there are.
  bool batchInvariant = false;
  /// Let each kernel start before its predecessor ends, where the target can.
  bool overlap = true;
  /// Positions of arguments to declare `warpfold.constant`.
  std::vector<unsigned> constantArguments;
  std::vector<ArgumentLayout> layouts;
  /// Leave out the GPU's machine code, which takes most of the time.
  bool simulatorOnly = false;
  /// Fill `Compilation::stages`.
  bool keepStages = false;
};

/// The IR after one stage of the pipeline.
struct Stage {
  std::string name, ir;
};

struct Compilation {
  Program program;
  /// Warnings and remarks as they would be printed, each with its location.
  std::string diagnostics;
  std::vector<Stage> stages;
};

/// Compiles MLIR text, which `name` names in messages. Throws `CompileError` for a fault in the
/// source and `Error` for one in the options. Safe to call from several threads at once.
Compilation compile(std::string_view source, std::string_view name,
                    const CompileOptions &options = {});

/// The schedules that each kernel of `source` could take, in the order of `schedules`.
std::vector<KernelCandidates> listCandidates(std::string_view source, std::string_view name,
                                             const CompileOptions &options = {});

/// The bytes of one form of a program: `program`, `llvm`, `ptx`, `cubin`, `amdgcn` or `hsaco`.
/// Throws if the program's target has no such form.
std::string emit(const Program &program, std::string_view form);

std::vector<std::string> targetNames();

/// The release, such as `0.1.0`.
std::string_view version();

} // namespace warpfold
