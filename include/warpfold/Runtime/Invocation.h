#pragma once

#include "warpfold/Runtime/Executable.h"
#include "warpfold/Runtime/HostTensor.h"

namespace warpfold {

/// One call of an executable on data from the host, with the device buffers that it needs.
class Invocation {
public:
  /// Copies `inputs`, one for each parameter, to the device in the parameters' layouts. The results
  /// are poisoned with set bits (NaN, or -1), so that an element that no kernel writes shows.
  Invocation(Executable &executable, std::span<const HostTensor> inputs);

  void launch(Stream stream = nullptr) { executable->launch(argumentViews, resultViews, stream); }

  /// Waits for `stream`, then gives the results followed by the written arguments.
  std::vector<HostTensor> outputs(Stream stream = nullptr) const;

  std::span<const Argument> arguments() const { return argumentViews; }
  std::span<void *const> results() const { return resultViews; }

private:
  struct Tensor {
    TensorType type;
    Shape strides;
    DeviceMemory memory;
  };

  Executable *executable;
  std::vector<Tensor> argumentTensors, resultTensors;
  std::vector<Argument> argumentViews;
  std::vector<void *> resultViews;
};

/// Launches once and gives `Invocation::outputs`.
std::vector<HostTensor> run(Executable &executable, std::span<const HostTensor> inputs);

/// Seeded random data that the parameter's strides can hold: where they overlap, it repeats.
HostTensor randomInput(const Parameter &parameter, TensorType type, uint64_t seed);

/// Seeded random data for every parameter. Throws if one has a dynamic extent.
std::vector<HostTensor> randomInputs(const Program &program, uint64_t seed = 0);

} // namespace warpfold
