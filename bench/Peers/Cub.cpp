#include "Families/Family.h"
#include "Peers/CubCall.h"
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
        benchCase.inputs.empty())
      return false;
    const TensorType &type = benchCase.inputs[0].type;
    bool isSum = benchCase.axes.at("op") == "sum" &&
                 (type.element == ElementType::F32 || type.element == ElementType::I32);
    return (isSum || benchCase.expect) && type.shape.size() == 1 &&
           (type.shape[0] <= INT_MAX || hasWideOffsets(benchCase));
  }

  void open() override {
    // Built from CubCalls.cu, where there was an nvcc.
    std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    library.emplace("CUB peer",
                    std::vector{(bin.parent_path() / "lib/libWarpfoldCub.so").string()});
  }

  Call bind(const Case &benchCase, const Workload &workload) override {
    const TensorType &type = benchCase.inputs[0].type;
    const std::string &op = benchCase.axes.at("op");
    CubCall call{
        .op = op.c_str(),
        .type = typeName(type.element).data(),
        .hasWideOffsets = hasWideOffsets(benchCase),
        .count = type.shape[0],
        .bound = op == "select" ? selectBound(type.element, getSize(benchCase.axes, "kept")) : 0,
        .output = workload.results().front(),
        .kept = workload.results().back(),
        .stream = rig.stream()};
    library->call("callCub", &call);
    scratch = makeMemory(rig.device(), call.scratchBytes);
    call.scratch = scratch.get();
    return [this, &workload, call](int64_t copy) mutable {
      call.input = workload.arguments(copy)[0].data;
      library->call("callCub", &call);
    };
  }

private:
  static bool hasWideOffsets(const Case &benchCase) {
    return benchCase.axes.contains("offsets") && benchCase.axes.at("offsets") == "64";
  }

  const Rig &rig;
  std::optional<Library> library;
  DeviceMemory scratch;
};

} // namespace

std::unique_ptr<Peer> makeCubPeer(const Rig &rig) { return std::make_unique<CubPeer>(rig); }

} // namespace warpfold::bench
