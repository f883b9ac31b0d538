#pragma once

#include "Harness/Case.h"
#include "Harness/Selection.h"
#include "Harness/Timer.h"
#include "warpfold/Runtime/Invocation.h"

namespace warpfold::bench {

/// A case's buffers on the device, which all its contenders share: the copies of the cold inputs,
/// and one set of results.
class Workload {
public:
  /// `signature` is any of the case's programs.
  Workload(const Rig &rig, const Case &benchCase, const Program &signature,
           std::span<const HostTensor> inputs);

  std::span<const Argument> arguments(int64_t copy) const { return copies[copy]; }
  std::span<void *const> results() const { return invocation.results(); }
  Call bind(Executable &contender) const;
  Rotation rotation(Effort effort = Effort::Full) const { return rig->rotation(coldBytes, effort); }

  /// The least traffic of a call: each input read and each output written once.
  int64_t bytes() const { return totalBytes; }
  /// The elements of the largest input.
  int64_t elements() const { return mostElements; }

  /// Poisons the results and restores the written arguments, ahead of a call on copy 0.
  void reset() const;

  /// The outputs are the results, then the written arguments.
  const TensorType &outputType(size_t index) const { return outputs[index].type; }
  HostTensor readOutput(size_t index, const Selection &selection) const;

private:
  struct Output {
    TensorType type;
    ShapeRef strides;
    std::byte *data;
    size_t bytes;
    /// What a written argument holds at first. Null for a result.
    const void *initial;
  };

  const Rig *rig;
  Executable executable;
  Invocation invocation;
  std::vector<DeviceMemory> replicas;
  std::vector<std::vector<Argument>> copies;
  std::vector<Output> outputs;
  int64_t coldBytes = 0, totalBytes = 0, mostElements = 0;
};

} // namespace warpfold::bench
