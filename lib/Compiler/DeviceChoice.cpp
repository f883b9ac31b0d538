#include "warpfold/Compiler/DeviceChoice.h"

#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Simulator/Simulator.h"
#include "warpfold/Target/Target.h"

namespace warpfold {
namespace {

/// `target` is a known name or empty.
DeviceChoice chooseGpu(bool isCuda, int ordinal, const std::string &target) {
  std::shared_ptr<Device> device = isCuda ? openCudaDevice(ordinal) : openHipDevice(ordinal);
  const DeviceInfo &info = device->info();
  if (!target.empty()) {
    if (!canRun(info, target))
      throw Error(info.name, " (", info.target, ") cannot run code for ", target);
    return {device, target};
  }
  // Each vendor's rows go from older to newer.
  for (const Target &row : llvm::reverse(allTargets()))
    if (canRun(info, row.name))
      return {device, row.name.str()};
  throw Error(info.name, " (", info.target, ") runs none of Warpfold's targets");
}

DeviceChoice chooseSimulator(const std::string &target, std::string notice) {
  return {createSimulator(), target.empty() ? std::string(kDefaultTarget) : target,
          std::move(notice)};
}

} // namespace

DeviceChoice chooseDevice(std::string_view name, std::string_view targetName) {
  const Target *known = findTarget(targetName);
  if (!known && !targetName.empty())
    throw Error(unknownTargetMessage(targetName));
  std::string target = known ? known->name.str() : "";

  std::string lowered = llvm::StringRef(name).lower();
  if (lowered == "sim")
    return chooseSimulator(target, "");
  if (lowered == "auto") {
    std::string reasons;
    for (Vendor vendor : {Vendor::Nvidia, Vendor::Amd}) {
      if (known && known->vendor != vendor)
        continue;
      try {
        return chooseGpu(vendor == Vendor::Nvidia, 0, target);
      } catch (const Error &error) {
        reasons += concat(reasons.empty() ? "" : "; ", error.what());
      }
    }
    return chooseSimulator(target, concat("using the simulator (", reasons, ")"));
  }

  auto [kind, number] = llvm::StringRef(lowered).split(':');
  int ordinal = 0;
  if ((kind != "cuda" && kind != "hip") || (!number.empty() && number.getAsInteger(10, ordinal)))
    throw Error("unknown device '", name, "'; the devices are auto, cuda, hip and sim");
  return chooseGpu(kind == "cuda", ordinal, target);
}

} // namespace warpfold
