// The CUB calls of Cub.cpp, in a library of their own so that nothing else needs nvcc.

#include <cub/device/device_reduce.cuh>

extern "C" int cubSumF32(void *scratch, size_t scratchBytes, const float *input, float *sum,
                         int count, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, scratchBytes, input, sum, count, stream);
}

extern "C" int cubSumI32(void *scratch, size_t scratchBytes, const int *input, int *sum, int count,
                         cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, scratchBytes, input, sum, count, stream);
}
