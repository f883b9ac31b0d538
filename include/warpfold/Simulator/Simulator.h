#pragma once

#include <cstdint>
#include <memory>

namespace warpfold {

class Device;

struct SimulatorOptions {
  /// Decides the order of workgroups, and of the warps within each.
  uint64_t seed = 0;
  /// How many host threads run workgroups. Zero is one for each core.
  unsigned threads = 0;
};

/// A device that runs the bitcode of a program for any target on the CPU, with a fiber for each
/// thread. A launch runs to its end before it returns, and throws `Error` if a kernel faults.
std::unique_ptr<Device> createSimulator(const SimulatorOptions &options = {});

} // namespace warpfold
