#include "Peers/Library.h"
#include "Peers/Peer.h"

#include <climits>
#include <filesystem>

namespace warpfold::bench {
namespace {

class CubPeer final : public Peer {
public:
  explicit CubPeer(const Rig &rig) : rig(rig) {}

  std::string name() const override { return "cub"; }

  bool supports(const Case &benchCase) const override {
    if (rig.device().info().kind != DeviceKind::Cuda || !benchCase.axes.contains("op") ||
        benchCase.axes.at("op") != "sum")
      return false;
    const TensorType &type = benchCase.inputs[0].type;
    return type.shape.size() == 1 && type.shape[0] <= INT_MAX &&
           (type.element == ElementType::F32 || type.element == ElementType::I32);
  }

  void open() override {
    // Built from CubSum.cu, where there was an nvcc.
    std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    library.emplace("CUB peer",
                    std::vector{(bin.parent_path() / "lib/libWarpfoldCub.so").string()});
    scratch = makeMemory(rig.device(), kScratchBytes);
  }

  Call bind(const Case &benchCase, const Workload &workload) override {
    return [this, &workload](int64_t copy) {
      const Argument &input = workload.arguments(copy)[0];
      library->call(input.element == ElementType::F32 ? "cubSumF32" : "cubSumI32", scratch.get(),
                    kScratchBytes, input.data, workload.results()[0], int(input.shape[0]),
                    rig.stream());
    };
  }

private:
  /// A sum needs a few bytes for each workgroup.
  static constexpr size_t kScratchBytes = 1 << 20;

  const Rig &rig;
  std::optional<Library> library;
  DeviceMemory scratch;
};

} // namespace

std::unique_ptr<Peer> makeCubPeer(const Rig &rig) { return std::make_unique<CubPeer>(rig); }

} // namespace warpfold::bench
