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

} // namespace warpfold
