// The CUB calls of Cub.cpp, in a library of their own so that nothing else needs nvcc.

#include "CubCall.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <string_view>

namespace {

template <typename T>
struct IsBelow {
  T bound;
  __device__ bool operator()(T value) const { return value < bound; }
};

template <typename T, typename Offset>
int run(CubCall &call) {
  const auto *input = static_cast<const T *>(call.input);
  auto *output = static_cast<T *>(call.output);
  auto count = static_cast<Offset>(call.count);
  auto stream = static_cast<cudaStream_t>(call.stream);
  std::string_view op = call.op;
  if (op == "sum")
    return cub::DeviceReduce::Sum(call.scratch, call.scratchBytes, input, output, count, stream);
  if (op == "scan")
    return cub::DeviceScan::InclusiveSum(call.scratch, call.scratchBytes, input, output, count,
                                         stream);
  if (op == "select")
    return cub::DeviceSelect::If(call.scratch, call.scratchBytes, input, output,
                                 static_cast<Offset *>(call.kept), count,
                                 IsBelow<T>{static_cast<T>(call.bound)}, stream);
  return cub::DeviceRadixSort::SortKeys(call.scratch, call.scratchBytes, input, output, count, 0,
                                        8 * sizeof(T), stream);
}

template <typename T>
int runWithOffsets(CubCall &call) {
  return call.hasWideOffsets ? run<T, int64_t>(call) : run<T, int32_t>(call);
}

} // namespace

extern "C" int callCub(CubCall *call) {
  std::string_view type = call->type;
  return type == "i8"    ? runWithOffsets<int8_t>(*call)
         : type == "i16" ? runWithOffsets<int16_t>(*call)
         : type == "i32" ? runWithOffsets<int32_t>(*call)
         : type == "i64" ? runWithOffsets<int64_t>(*call)
         : type == "f32" ? runWithOffsets<float>(*call)
                         : runWithOffsets<double>(*call);
}
