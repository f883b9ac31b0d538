#pragma once

#include "Harness/ThreadPool.h"
#include "Harness/Timer.h"
#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Runtime/Executable.h"

namespace warpfold::bench {

/// Kernels that only read memory, with their launches overlapped. No program that moves as many
/// bytes can be much faster.
class Reader {
public:
  /// Compiles the kernels, and checks that they read what they are given.
  Reader(const Rig &rig, ThreadPool &pool, const CompileOptions &options);

  /// Times the kernel that is fastest at this size. The timer is valid until the next call.
  Timer time(int64_t bytes);

  /// Bytes per second on a buffer far larger than any cache.
  double measureCeiling();

private:
  void reserve(size_t bytes);
  void launch(Executable &kernel, std::byte *data, int64_t bytes);
  void check(Executable &kernel);

  const Rig &rig;
  std::vector<std::unique_ptr<Executable>> kernels;
  DeviceMemory memory, found;
  size_t memoryBytes = 0;
};

} // namespace warpfold::bench
