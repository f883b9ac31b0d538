#include "GpuDevice.h"
#include "warpfold/Runtime/Error.h"

#include <bit>

namespace warpfold {
namespace {

/// Larger amounts must be asked for.
constexpr uint32_t kDefaultSharedBytes = 48 * 1024, kPortableCluster = 8;

class CudaDevice final : public GpuDevice {
public:
  CudaDevice(const VendorLibrary &library, int ordinal) : GpuDevice(DeviceKind::Cuda, library) {
#define WARPFOLD_FIND(ours, theirs, ...) library.find(own.ours, #theirs);
    WARPFOLD_CUDA_CALLS(WARPFOLD_FIND)
#undef WARPFOLD_FIND
    int device = open(ordinal);
    deviceInfo.target =
        concat("sm_", attribute(cuda::kMajor, device), attribute(cuda::kMinor, device));
    deviceInfo.multiprocessors = attribute(cuda::kMultiprocessors, device);
    deviceInfo.l2Bytes = attribute(cuda::kL2Bytes, device);
    // The primary context is the one that other libraries use. It is never released, as they too
    // keep it for the life of the process, and making it again takes a large part of a second.
    check(own.contextRetain, &context, device);
  }

private:
  uintptr_t enter() override {
    void *previous = nullptr;
    check(own.contextGet, &previous);
    if (previous == context)
      return 0;
    check(own.contextSet, context);
    return reinterpret_cast<uintptr_t>(previous);
  }

  void leave(uintptr_t previous) noexcept override {
    own.contextSet(std::bit_cast<void *>(previous));
  }

  std::string describeStatus(int status) const override {
    const char *text = nullptr;
    return own.errorText(status, &text) == 0 && text ? text : "unknown error";
  }

  void *loadCode(const Program &program) override {
    void *module = nullptr;
    const DeviceCode &code = program.code;
    if (code.assembly.empty()) {
      check(calls.moduleLoad, &module, code.binary.data());
      return module;
    }
    // A later generation of chip or an older driver refuses the cubin, but can compile the PTX.
    if (!code.binary.empty() && calls.moduleLoad(&module, code.binary.data()) == 0)
      return module;
    char log[4096] = {};
    int options[] = {cuda::kErrorLog, cuda::kErrorLogBytes};
    void *values[] = {log, std::bit_cast<void *>(sizeof log - 1)};
    if (int status = own.moduleCompile(&module, code.assembly.c_str(), 2, options, values))
      throw Error("the driver cannot load the program's PTX: ", describeStatus(status),
                  *log ? "\n" : "", log);
    return module;
  }

  void configure(const Function &function) override {
    if (function.sharedBytes > kDefaultSharedBytes)
      check(own.functionSet, function.handle, cuda::kMaxDynamicSharedBytes,
            static_cast<int>(function.sharedBytes));
    if (function.cluster > kPortableCluster)
      check(own.functionSet, function.handle, cuda::kAllowLargeClusters, 1);
  }

  void launch(const Function &function, uint32_t workgroups, void **arguments, bool overlap,
              Stream stream) override {
    cuda::LaunchAttribute attributes[2];
    unsigned count = 0;
    if (overlap)
      attributes[count++] = {cuda::kProgrammaticSerialization, {1}};
    if (function.cluster > 1)
      attributes[count++] = {cuda::kClusterDimension, {function.cluster, 1, 1}};
    cuda::LaunchConfig config{.grid = {workgroups, 1, 1},
                              .block = {function.threads, 1, 1},
                              .sharedBytes = function.sharedBytes,
                              .stream = stream,
                              .attributes = count ? attributes : nullptr,
                              .attributeCount = count};
    check(own.launch, &config, function.handle, arguments, nullptr);
  }

  struct {
#define WARPFOLD_DECLARE(ours, theirs, ...) VendorCall<__VA_ARGS__> ours;
    WARPFOLD_CUDA_CALLS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE
  } own;
  void *context = nullptr;
};

} // namespace

std::shared_ptr<Device> openCudaDevice(int ordinal) {
  const std::string files[] = {"libcuda.so.1"};
  return std::make_shared<CudaDevice>(VendorLibrary("CUDA driver", files), ordinal);
}

} // namespace warpfold
