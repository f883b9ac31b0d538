// Compiles only if DriverCalls.h agrees with the vendor's own header.
#include "DriverCalls.h"

#include <cstddef>

#ifdef CHECK_CUDA
// This declares each version of a function under the name that the library exports.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#else
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#endif

using namespace warpfold;

namespace {

/// Both are passed in the same kind of register with the same width, and so is what they point to.
template <typename Ours, typename Theirs>
constexpr bool passesAlike() {
  using OurTarget = std::remove_pointer_t<Ours>;
  using TheirTarget = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_pointer_v<Ours> && std::is_scalar_v<OurTarget>)
    return std::is_pointer_v<Theirs> && passesAlike<OurTarget, TheirTarget>();
  else
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

template <typename Result, typename... Ours>
struct Signature {
  template <typename TheirResult, typename... Theirs>
  static constexpr bool matches(TheirResult (*)(Theirs...)) {
    return passesAlike<Result, TheirResult>() && (passesAlike<Ours, Theirs>() && ...);
  }
};

} // namespace

#define CHECK_OWN(ours, theirs, ...) static_assert(Signature<__VA_ARGS__>::matches(&::theirs));

#ifdef CHECK_CUDA

#define CHECK_SHARED(ours, cuda, hip, ...) CHECK_OWN(ours, cuda, int, __VA_ARGS__)
WARPFOLD_SHARED_CALLS(CHECK_SHARED)
WARPFOLD_CUDA_CALLS(CHECK_OWN)

static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kStreamNonBlocking == CU_STREAM_NON_BLOCKING);
static_assert(kCaptureThreadLocal == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
static_assert(kCaptureRelaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kNotCapturing == CU_STREAM_CAPTURE_STATUS_NONE);
static_assert(cuda::kMultiprocessors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(cuda::kL2Bytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert(cuda::kMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(cuda::kMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(cuda::kMaxDynamicSharedBytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(cuda::kAllowLargeClusters == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
static_assert(cuda::kErrorLog == CU_JIT_ERROR_LOG_BUFFER);
static_assert(cuda::kErrorLogBytes == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(cuda::kClusterDimension == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
static_assert(cuda::kProgrammaticSerialization ==
              CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);

static_assert(sizeof(cuda::LaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(offsetof(cuda::LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
static_assert(sizeof(cuda::LaunchConfig) == sizeof(CUlaunchConfig));
static_assert(offsetof(cuda::LaunchConfig, block) == offsetof(CUlaunchConfig, blockDimX));
static_assert(offsetof(cuda::LaunchConfig, sharedBytes) ==
              offsetof(CUlaunchConfig, sharedMemBytes));
static_assert(offsetof(cuda::LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(cuda::LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
static_assert(offsetof(cuda::LaunchConfig, attributeCount) == offsetof(CUlaunchConfig, numAttrs));

#else

#define CHECK_SHARED(ours, cuda, hip, ...) CHECK_OWN(ours, hip, int, __VA_ARGS__)
WARPFOLD_SHARED_CALLS(CHECK_SHARED)
WARPFOLD_HIP_CALLS(CHECK_OWN)

static_assert(kOutOfMemory == hipErrorOutOfMemory);
static_assert(kStreamNonBlocking == hipStreamNonBlocking);
static_assert(kCaptureThreadLocal == hipStreamCaptureModeThreadLocal);
static_assert(kCaptureRelaxed == hipStreamCaptureModeRelaxed);
static_assert(kNotCapturing == hipStreamCaptureStatusNone);
static_assert(hip::kMultiprocessors == hipDeviceAttributeMultiprocessorCount);
static_assert(hip::kL2Bytes == hipDeviceAttributeL2CacheSize);
static_assert(sizeof(hip::Properties) == sizeof(hipDeviceProp_tR0600));
static_assert(offsetof(hip::Properties, chip) == offsetof(hipDeviceProp_tR0600, gcnArchName));

#endif
