// Temporary: weak stand-ins for parts that have not landed. The real definitions replace them.
#include "Pipeline.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Conversion/Passes.h"
#include "warpfold/Reference/Reference.h"
#include "warpfold/Runtime/Device.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Simulator/Simulator.h"

#define WEAK __attribute__((weak))

namespace warpfold {
namespace {
struct Nothing : mlir::PassWrapper<Nothing, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Nothing)
  void runOnOperation() override {}
};
using Made = std::unique_ptr<mlir::Pass>;
} // namespace

WEAK Made createNormalizePass(NormalizePassOptions) { return std::make_unique<Nothing>(); }
WEAK Made createFormKernelsPass() { return std::make_unique<Nothing>(); }
WEAK Made createSplitFoldsPass() { return std::make_unique<Nothing>(); }
WEAK Made createFuseKernelsPass() { return std::make_unique<Nothing>(); }
WEAK Made createSelectSchedulePass(SelectSchedulePassOptions) {
  return std::make_unique<Nothing>();
}
WEAK Made createDistributePass(DistributePassOptions) { return std::make_unique<Nothing>(); }
WEAK std::vector<KernelCandidates> listCandidates(mlir::func::FuncOp,
                                                  const SelectSchedulePassOptions &) {
  return {};
}
WEAK void addLoweringPasses(mlir::OpPassManager &) {}
WEAK std::unique_ptr<Device> createSimulator(const SimulatorOptions &) {
  throw Error("no simulator yet");
}
WEAK std::vector<ExpectedOutput> computeReference(const Program &, std::span<const HostTensor>) {
  throw Error("no reference yet");
}
WEAK std::optional<std::string> findMismatch(std::span<const HostTensor>,
                                             std::span<const ExpectedOutput>) {
  throw Error("no reference yet");
}

} // namespace warpfold
