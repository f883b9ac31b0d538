#include "Peers/Library.h"
#include "Peers/Peer.h"

#include <climits>
#include <cstdlib>

namespace warpfold::bench {
namespace {

/// Where cuBLAS and hipBLAS differ.
struct Vendor {
  const char *prefix, *rootVariable, *defaultRoot, *folder;
  int newestVersion, oldestVersion;
  int plain, transposed, computeF32, defaultAlgorithm;
};
constexpr Vendor kCublas{"cublas", "CUDA_HOME", "/usr/local/cuda", "/lib64/", 13, 11, 0, 1, 68, -1};
constexpr Vendor kHipblas{"hipblas", "ROCM_PATH", "/opt/rocm", "/lib/", 3, 2, 111, 112, 2, 160};

/// `cudaDataType`, which `hipDataType` copies.
int dataType(ElementType type) {
  return type == ElementType::F16 ? 2 : type == ElementType::BF16 ? 14 : 0;
}

class BlasPeer final : public Peer {
public:
  BlasPeer(const Rig &rig, std::string path)
      : rig(rig), vendor(rig.device().info().kind == DeviceKind::Hip ? kHipblas : kCublas),
        path(std::move(path)) {}

  std::string name() const override { return vendor.prefix; }

  bool supports(const Case &benchCase) const override {
    const std::optional<Gemm> &gemm = benchCase.gemm;
    return (!rig.isSimulator() || !path.empty()) && gemm &&
           std::max({gemm->batch, gemm->m, gemm->n, gemm->k}) <= INT_MAX;
  }

  void open() override {
    library.emplace(vendor.prefix, path.empty() ? usualFiles() : std::vector{path});
    // The library takes the device that the rig has made current on this thread.
    library->call(symbol("Create"), &handle);
    library->call(symbol("SetStream"), handle, rig.stream());
    // A captured call cannot allocate. This is the size that NVIDIA recommends for Hopper, and it
    // comes after the stream, which resets it.
    constexpr size_t kWorkspaceBytes = 32 << 20;
    if (library->has(symbol("SetWorkspace"))) {
      workspace = makeMemory(rig.device(), kWorkspaceBytes);
      library->call(symbol("SetWorkspace"), handle, workspace.get(), kWorkspaceBytes);
    }
  }

  // BLAS is column-major, and so computes the transpose: y^T[N, M] = w[N, K] * x^T[K, M].
  Call bind(const Case &benchCase, const Workload &workload) override {
    Gemm gemm = benchCase.gemm.value();
    std::string function = symbol(gemm.batch == 1 ? "GemmEx" : "GemmStridedBatchedEx");
    return [=, this, &workload](int64_t copy) {
      const float one = 1, zero = 0;
      std::span<const Argument> arguments = workload.arguments(copy);
      void *x = arguments[0].data, *w = arguments[1].data, *y = workload.results()[0];
      int m = int(gemm.m), n = int(gemm.n), k = int(gemm.k), type = dataType(arguments[0].element);
      int order = gemm.isKMajor ? vendor.plain : vendor.transposed, pitch = gemm.isKMajor ? n : k;
      if (gemm.batch == 1)
        library->call(function, handle, order, vendor.plain, n, m, k, &one, w, type, pitch, x, type,
                      k, &zero, y, type, n, vendor.computeF32, vendor.defaultAlgorithm);
      else
        library->call(function, handle, order, vendor.plain, n, m, k, &one, w, type, pitch,
                      gemm.n * gemm.k, x, type, k, gemm.m * gemm.k, &zero, y, type, n,
                      gemm.m * gemm.n, int(gemm.batch), vendor.computeF32, vendor.defaultAlgorithm);
    };
  }

private:
  std::vector<std::string> usualFiles() const {
    const char *root = std::getenv(vendor.rootVariable);
    std::vector<std::string> files;
    for (const std::string &folder :
         {std::string(), concat(root ? root : vendor.defaultRoot, vendor.folder)})
      for (int version = vendor.newestVersion; version >= vendor.oldestVersion; --version)
        files.push_back(concat(folder, "lib", vendor.prefix, ".so.", version));
    return files;
  }

  /// Where a function has two versions, as in cuBLAS and in ROCm 6, today's signature is `_v2`.
  std::string symbol(const char *function) const {
    std::string plain = concat(vendor.prefix, function);
    return library->has(plain + "_v2") ? plain + "_v2" : plain;
  }

  const Rig &rig;
  const Vendor &vendor;
  std::string path;
  std::optional<Library> library;
  void *handle = nullptr;
  DeviceMemory workspace;
};

} // namespace

std::unique_ptr<Peer> makeBlasPeer(const Rig &rig, const std::string &path) {
  return std::make_unique<BlasPeer>(rig, path);
}

} // namespace warpfold::bench
