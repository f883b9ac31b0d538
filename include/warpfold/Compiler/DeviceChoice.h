#pragma once

#include "warpfold/Runtime/Device.h"

namespace warpfold {

struct DeviceChoice {
  std::shared_ptr<Device> device;
  /// What to compile for: the target asked for, or else the best one for the device.
  std::string target;
  /// Why `auto` took the simulator, for the user. Empty otherwise.
  std::string notice;
};

/// Opens the device that `name` asks for: `cuda` or `hip` (with `:1` for a second GPU), `sim`, or
/// `auto` for a GPU that runs `target` if there is one and else the simulator.
DeviceChoice chooseDevice(std::string_view name, std::string_view target = {});

} // namespace warpfold
