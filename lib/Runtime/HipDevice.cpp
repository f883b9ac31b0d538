#include "GpuDevice.h"
#include "warpfold/Runtime/Error.h"

#include <cstdlib>
#include <cstring>

namespace warpfold {
namespace {

class HipDevice final : public GpuDevice {
public:
  HipDevice(const VendorLibrary &library, int ordinal) : GpuDevice(DeviceKind::Hip, library) {
#define WARPFOLD_FIND(ours, theirs, ...) library.find(own.ours, #theirs);
    WARPFOLD_HIP_CALLS(WARPFOLD_FIND)
#undef WARPFOLD_FIND
    open(ordinal);
    hip::Properties properties = {};
    check(own.properties, &properties, ordinal);
    // Features follow the name, as in `gfx942:sramecc+:xnack-`. Our code works with any of them.
    std::string_view chip(properties.chip, strnlen(properties.chip, sizeof properties.chip));
    deviceInfo.target = chip.substr(0, chip.find(':'));
    deviceInfo.multiprocessors = attribute(hip::kMultiprocessors, ordinal);
    deviceInfo.l2Bytes = attribute(hip::kL2Bytes, ordinal);
  }

private:
  uintptr_t enter() override {
    int previous = 0;
    check(own.currentGet, &previous);
    if (previous == deviceInfo.ordinal)
      return 0;
    check(own.currentSet, deviceInfo.ordinal);
    return previous + 1;
  }

  void leave(uintptr_t previous) noexcept override {
    own.currentSet(static_cast<int>(previous - 1));
  }

  std::string describeStatus(int status) const override {
    const char *text = own.errorText(status);
    return text ? text : "unknown error";
  }

  void *loadCode(const Program &program) override {
    if (program.code.binary.empty())
      throw Error("the program holds no hsaco");
    void *module = nullptr;
    check(calls.moduleLoad, &module, program.code.binary.data());
    return module;
  }

  void launch(const Function &function, uint32_t workgroups, void **arguments, bool overlap,
              Stream stream) override {
    // AMD's dispatch packet counts threads, in 32 bits.
    if (static_cast<uint64_t>(workgroups) * function.threads > UINT32_MAX)
      throw Error("a launch of ", workgroups, " workgroups of ", function.threads,
                  " threads passes HIP's limit of 2^32 threads");
    check(own.launch, function.handle, workgroups, 1, 1, function.threads, 1, 1,
          function.sharedBytes, stream, arguments, nullptr);
  }

  struct {
#define WARPFOLD_DECLARE(ours, theirs, ...) VendorCall<__VA_ARGS__> ours;
    WARPFOLD_HIP_CALLS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE
  } own;
};

} // namespace

std::shared_ptr<Device> openHipDevice(int ordinal) {
  const char *root = std::getenv("ROCM_PATH");
  const std::string files[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                               concat(root ? root : "/opt/rocm", "/lib/libamdhip64.so")};
  return std::make_shared<HipDevice>(VendorLibrary("HIP runtime", files), ordinal);
}

} // namespace warpfold
