// The parts of the CUDA driver and of HIP that the runtime uses, declared here so that it builds
// with neither installed. test/Runtime/DriverHeaders.cpp compares them with the vendors' headers.
#pragma once

#include "warpfold/Runtime/Device.h"

namespace warpfold {

// clang-format off
/// Calls that differ only in name: X(ours, CUDA's, HIP's, parameters...). Each returns a status.
#define WARPFOLD_SHARED_CALLS(X)                                                                   \
  X(init, cuInit, hipInit, unsigned)                                                               \
  X(driverVersion, cuDriverGetVersion, hipDriverGetVersion, int *)                                 \
  X(deviceCount, cuDeviceGetCount, hipGetDeviceCount, int *)                                       \
  X(deviceGet, cuDeviceGet, hipDeviceGet, int *, int)                                              \
  X(deviceName, cuDeviceGetName, hipDeviceGetName, char *, int, int)                               \
  X(deviceMemory, cuDeviceTotalMem_v2, hipDeviceTotalMem, size_t *, int)                           \
  X(deviceAttribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int *, int, int)                 \
  X(allocate, cuMemAlloc_v2, hipMalloc, void **, size_t)                                           \
  X(free, cuMemFree_v2, hipFree, void *)                                                           \
  X(write, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, void *, const void *, size_t, Stream)         \
  X(read, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, void *, const void *, size_t, Stream)          \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, void *, const void *, size_t, Stream)          \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, void *, uint8_t, size_t, Stream)                      \
  X(streamCreate, cuStreamCreate, hipStreamCreateWithFlags, Stream *, unsigned)                    \
  X(streamDestroy, cuStreamDestroy_v2, hipStreamDestroy, Stream)                                   \
  X(streamWait, cuStreamSynchronize, hipStreamSynchronize, Stream)                                 \
  X(eventCreate, cuEventCreate, hipEventCreateWithFlags, Event *, unsigned)                        \
  X(eventDestroy, cuEventDestroy_v2, hipEventDestroy, Event)                                       \
  X(eventRecord, cuEventRecord, hipEventRecord, Event, Stream)                                     \
  X(eventWait, cuEventSynchronize, hipEventSynchronize, Event)                                     \
  X(eventElapsed, cuEventElapsedTime, hipEventElapsedTime, float *, Event, Event)                  \
  X(captureBegin, cuStreamBeginCapture_v2, hipStreamBeginCapture, Stream, int)                     \
  X(captureEnd, cuStreamEndCapture, hipStreamEndCapture, Stream, void **)                          \
  X(captureInfo, cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2, Stream, int *, uint64_t *, \
    void **, const void **, size_t *)                                                              \
  X(captureModeSwap, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, int *) \
  X(graphBuild, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, Graph *, void *,        \
    uint64_t)                                                                                      \
  X(recordingDestroy, cuGraphDestroy, hipGraphDestroy, void *)                                     \
  X(graphLaunch, cuGraphLaunch, hipGraphLaunch, Graph, Stream)                                     \
  X(graphDestroy, cuGraphExecDestroy, hipGraphExecDestroy, Graph)                                  \
  X(moduleLoad, cuModuleLoadData, hipModuleLoadData, void **, const void *)                        \
  X(moduleUnload, cuModuleUnload, hipModuleUnload, void *)                                         \
  X(moduleFunction, cuModuleGetFunction, hipModuleGetFunction, void **, void *, const char *)

/// One vendor's own calls: X(ours, theirs, result, parameters...).
#define WARPFOLD_CUDA_CALLS(X)                                                                     \
  X(errorText, cuGetErrorString, int, int, const char **)                                          \
  X(contextRetain, cuDevicePrimaryCtxRetain, int, void **, int)                                    \
  X(contextGet, cuCtxGetCurrent, int, void **)                                                     \
  X(contextSet, cuCtxSetCurrent, int, void *)                                                      \
  X(moduleCompile, cuModuleLoadDataEx, int, void **, const void *, unsigned, int *, void **)       \
  X(functionSet, cuFuncSetAttribute, int, void *, int, int)                                        \
  X(launch, cuLaunchKernelEx, int, const cuda::LaunchConfig *, void *, void **, void **)

#define WARPFOLD_HIP_CALLS(X)                                                                      \
  X(errorText, hipGetErrorString, const char *, int)                                               \
  X(currentGet, hipGetDevice, int, int *)                                                          \
  X(currentSet, hipSetDevice, int, int)                                                            \
  X(properties, hipGetDevicePropertiesR0600, int, hip::Properties *, int)                          \
  X(launch, hipModuleLaunchKernel, int, void *, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, Stream, void **, void **)
// clang-format on

/// Numbers on which the vendors agree.
inline constexpr int kOutOfMemory = 2;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr int kCaptureThreadLocal = 1, kCaptureRelaxed = 2;
inline constexpr int kNotCapturing = 0;

namespace cuda {

inline constexpr int kMultiprocessors = 16, kL2Bytes = 38, kMajor = 75, kMinor = 76;
inline constexpr int kMaxDynamicSharedBytes = 8, kAllowLargeClusters = 14;
inline constexpr int kErrorLog = 5, kErrorLogBytes = 6;
inline constexpr int kClusterDimension = 4, kProgrammaticSerialization = 6;

struct LaunchAttribute {
  int id;
  alignas(8) unsigned value[16];
};

struct LaunchConfig {
  unsigned grid[3], block[3], sharedBytes;
  Stream stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
};

} // namespace cuda

namespace hip {

inline constexpr int kMultiprocessors = 63, kL2Bytes = 19;

/// `hipDeviceProp_tR0600`, the only place where HIP names the chip.
struct alignas(8) Properties {
  char before[1160];
  char chip[256];
  char after[56];
};

} // namespace hip

} // namespace warpfold
