#pragma once

#include "Harness/Checker.h"
#include "Harness/ThreadPool.h"
#include "warpfold/Compiler/Compiler.h"

namespace warpfold::bench {

/// One way to compile a case.
struct Variant {
  /// Such as `vector-distribute`.
  std::string name;
  CompileOptions options;
  /// Compile the case's source of dynamic size.
  bool isDynamic = false;

  Program compile(const Case &benchCase) const;
};

/// The bytes of a case's inputs, as far as they are known without compiling it.
int64_t inputBytes(const Case &benchCase);

/// The host's work for a case, done on other threads: the programs, the inputs and the reference.
/// The case must outlive the pool.
class Preparation {
public:
  Preparation(ThreadPool &pool, const Case &benchCase, const std::vector<Variant> &variants);

  void wait() const;

  /// Throws the variant's error if it did not compile.
  const Program &program(size_t variant) const { return programs[variant].get(); }

  /// Throws if no variant compiled, or if the inputs could not be made.
  void rethrow() const { data.get(); }

private:
  friend class LoadedCase;

  struct Data {
    /// The first variant that compiled.
    std::shared_future<Program> signature;
    std::vector<HostTensor> inputs;
    std::optional<Checker> checker;
  };

  const Case *benchCase;
  std::vector<std::shared_future<Program>> programs;
  std::shared_future<Data> data;
};

/// A case on the device, ready for contenders.
class LoadedCase {
public:
  LoadedCase(const Rig &rig, const Preparation &preparation);

  const Workload &workload() const { return buffers; }

  /// Calls once, and throws unless the outputs are right. Gives the seconds that the call took.
  double check(const Call &call, const std::string &contender, bool isPeer = false);

private:
  LoadedCase(const Rig &rig, const Case &benchCase, const Preparation::Data &data);

  const Rig *rig;
  Workload buffers;
  Checker checker;
};

} // namespace warpfold::bench
