#include "Peers/Peer.h"

namespace warpfold::bench {
namespace {

class CopyPeer final : public Peer {
public:
  explicit CopyPeer(const Rig &rig) : rig(rig) {}

  std::string name() const override { return "copy"; }

  bool supports(const Case &benchCase) const override {
    return benchCase.axes.contains("op") && benchCase.axes.at("op") == "copy";
  }

  void open() override {}

  Call bind(const Case &benchCase, const Workload &workload) override {
    return [this, &workload](int64_t copy) {
      rig.device().copy(workload.results()[0], workload.arguments(copy)[0].data,
                        workload.bytes() / 2, rig.stream());
    };
  }

private:
  const Rig &rig;
};

} // namespace

std::unique_ptr<Peer> makeCopyPeer(const Rig &rig) { return std::make_unique<CopyPeer>(rig); }

} // namespace warpfold::bench
