// The cuBLAS calls that warpfold-bench makes, as NVIDIA documents them, on the simulator's memory.
// With FAKE_BLAS_SPOIL=i set, element i of each result is off by ten.

#include "warpfold/Runtime/ElementType.h"

#include <cstdlib>
#include <cstring>

using namespace warpfold;

namespace {

constexpr int kNotInitialized = 1, kInvalidValue = 7, kComputeF32 = 68, kDefaultAlgorithm = -1;

struct Handle {
  bool hasWorkspace = false;
} theHandle;

/// A column-major matrix.
struct Matrix {
  void *data;
  int dataType, pitch;

  ElementType type() const {
    return dataType == 2 ? ElementType::F16 : dataType == 14 ? ElementType::BF16 : ElementType::F32;
  }
  size_t size() const { return bitWidth(type()) / 8; }
  char *at(long long offset) const { return static_cast<char *>(data) + offset * size(); }

  double get(long long start, long long row, long long column) const {
    uint64_t bits = 0;
    std::memcpy(&bits, at(start + row + column * pitch), size());
    return decode(type(), bits);
  }
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasCreate_v2(Handle **handle) {
  *handle = &theHandle;
  return 0;
}

int cublasSetStream_v2(Handle *handle, void *stream) {
  handle->hasWorkspace = false;
  return 0;
}

int cublasSetWorkspace_v2(Handle *handle, void *workspace, size_t bytes) {
  handle->hasWorkspace = workspace && bytes;
  return 0;
}

int cublasGemmStridedBatchedEx(Handle *handle, int transposeA, int transposeB, int m, int n, int k,
                               const float *alpha, void *a, int aType, int lda, long long strideA,
                               void *b, int bType, int ldb, long long strideB, const float *beta,
                               void *c, int cType, int ldc, long long strideC, int batch,
                               int computeType, int algorithm) {
  if (!handle->hasWorkspace)
    return kNotInitialized;
  if (lda < (transposeA ? k : m) || ldb < (transposeB ? n : k) || ldc < m || *beta != 0 ||
      computeType != kComputeF32 || algorithm != kDefaultAlgorithm)
    return kInvalidValue;
  const char *spoil = std::getenv("FAKE_BLAS_SPOIL");
  Matrix lhs{a, aType, lda}, rhs{b, bType, ldb}, result{c, cType, ldc};
  for (long long i = 0; i < 1LL * batch * m * n; ++i) {
    long long row = i % m, column = i / m % n, item = i / m / n;
    double sum = spoil && std::atoll(spoil) == i ? 10 : 0;
    for (int j = 0; j < k; ++j)
      sum += lhs.get(item * strideA, transposeA ? j : row, transposeA ? row : j) *
             rhs.get(item * strideB, transposeB ? column : j, transposeB ? j : column);
    uint64_t bits = encode(result.type(), *alpha * sum);
    std::memcpy(result.at(item * strideC + row + column * ldc), &bits, result.size());
  }
  return 0;
}

int cublasGemmEx(Handle *handle, int transposeA, int transposeB, int m, int n, int k,
                 const float *alpha, void *a, int aType, int lda, void *b, int bType, int ldb,
                 const float *beta, void *c, int cType, int ldc, int computeType, int algorithm) {
  return cublasGemmStridedBatchedEx(handle, transposeA, transposeB, m, n, k, alpha, a, aType, lda,
                                    0, b, bType, ldb, 0, beta, c, cType, ldc, 0, 1, computeType,
                                    algorithm);
}
}
// NOLINTEND(readability-identifier-naming)
