#include "warpfold/Runtime/Device.h"

#include "GpuDevice.h"

namespace warpfold {

Module::~Module() = default;
Device::~Device() = default;

bool canRun(const DeviceInfo &device, std::string_view target) {
  if (device.kind == DeviceKind::Cuda)
    return computeCapability(target) &&
           computeCapability(target) <= computeCapability(device.target);
  return device.kind == DeviceKind::Simulator || device.target == target;
}

OwnedGraph capture(Device &device, Stream stream, const std::function<void()> &queue) {
  device.beginCapture(stream);
  // The capture must end either way, and the first error is the one that explains the rest.
  std::exception_ptr error;
  try {
    queue();
  } catch (...) {
    error = std::current_exception();
  }
  OwnedGraph graph;
  try {
    graph = {device.endCapture(stream), {&device}};
  } catch (...) {
    if (!error)
      throw;
  }
  if (error)
    std::rethrow_exception(error);
  return graph;
}

} // namespace warpfold
