#pragma once

#include "Cluster.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace warpfold::simulator {

/// One kernel, compiled for the host.
class HostKernel {
public:
  /// Optimizing takes several times as long, and gives the same results. Throws `Error`.
  HostKernel(std::string_view bitcode, const Kernel &kernel, bool optimize);
  ~HostKernel();

  KernelEntry entry = nullptr;
  /// Enough for one thread.
  size_t stackBytes = 0;
  /// Whether it has atomic loads or stores, by which workgroups signal to each other.
  bool sharesProgress = false;

private:
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace warpfold::simulator
