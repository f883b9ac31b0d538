#include "Pipeline.h"

#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Conversion/Passes.h"
#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

namespace warpfold {
namespace {

struct SetTargetPass : PassWrapper<SetTargetPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SetTargetPass)

  explicit SetTargetPass(const std::string &name = "") { target = name; }
  SetTargetPass(const SetTargetPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "warpfold-set-target"; }
  StringRef getDescription() const override { return "Name the chip to compile for"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<WarpfoldDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto declared = module->getAttrOfType<StringAttr>(kTargetAttr);
    StringRef name = target;
    if (name.empty())
      name = declared ? declared.getValue() : StringRef(kDefaultTarget);
    const Target *found = findTarget(name);
    if (!found) {
      module.emitError(unknownTargetMessage(name));
      return signalPassFailure();
    }
    if (declared && findTarget(declared) != found && !module.getOps<gpu::GPUModuleOp>().empty()) {
      module.emitError() << "the kernels are already distributed for " << declared.getValue()
                         << ", and cannot be compiled for " << name;
      return signalPassFailure();
    }
    module->setAttr(kTargetAttr, StringAttr::get(&getContext(), found->name));
  }

  Option<std::string> target{*this, "target", llvm::cl::desc("The chip, such as sm_90")};
};

constexpr PipelineStage kStages[] = {
    {"normalize",
     [](OpPassManager &pipeline, const PipelineOptions &options) {
       pipeline.addPass(std::make_unique<SetTargetPass>(options.target));
       pipeline.addPass(createNormalizePass({.function = options.function}));
     }},
    {"form-kernels",
     [](OpPassManager &pipeline, const PipelineOptions &) {
       pipeline.addNestedPass<func::FuncOp>(createFormKernelsPass());
     }},
    {"split-folds",
     [](OpPassManager &pipeline, const PipelineOptions &) {
       pipeline.addNestedPass<func::FuncOp>(createSplitFoldsPass());
     }},
    {"fuse-kernels",
     [](OpPassManager &pipeline, const PipelineOptions &options) {
       pipeline.addNestedPass<func::FuncOp>(
           createFuseKernelsPass({options.selection.batchInvariant}));
     }},
    {"select-schedule",
     [](OpPassManager &pipeline, const PipelineOptions &options) {
       pipeline.addNestedPass<func::FuncOp>(createSelectSchedulePass(options.selection));
     }},
    {"distribute",
     [](OpPassManager &pipeline, const PipelineOptions &options) {
       pipeline.addPass(createDistributePass({.overlap = options.selection.overlap}));
     }},
    {"lower",
     [](OpPassManager &pipeline, const PipelineOptions &) { addLoweringPasses(pipeline); }},
};

/// The options as they are written on a command line.
struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  using Text = llvm::cl::desc;

  Option<std::string> target{*this, "target", Text("The chip, such as sm_90")};
  Option<Strategy> strategy{*this, "strategy", Text("Family of schedules to choose from"),
                            llvm::cl::init(Strategy::Auto), strategyOptionValues()};
  Option<std::string> function{*this, "function", Text("The function to compile")};
  ListOption<std::string> schedules{*this, "schedules", Text("One for each kernel, or auto")};
  Option<std::string> tuning{*this, "tuning", Text("A tuning file")};
  Option<bool> batchInvariant{*this, "batch-invariant",
                              Text("Make each row's bits independent of how many rows there are")};
  Option<bool> overlap{*this, "overlap", Text("Overlap launches"), llvm::cl::init(true)};
  Option<std::string> stopAfter{*this, "stop-after", Text("The last stage to run"),
                                llvm::cl::init("lower")};
};

LogicalResult addPipeline(OpPassManager &pipeline, StringRef text,
                          function_ref<LogicalResult(const Twine &)> fail) {
  PipelineFlags flags;
  if (failed(flags.parseFromString(text)))
    return failure();
  PipelineOptions options{flags.target, flags.function};
  options.selection.strategy = flags.strategy;
  options.selection.batchInvariant = flags.batchInvariant;
  options.selection.overlap = flags.overlap;
  options.selection.schedules.assign(flags.schedules.begin(), flags.schedules.end());
  try {
    if (!flags.tuning.empty())
      options.setTuning(readTuning(flags.tuning));
  } catch (const std::exception &error) {
    return fail(error.what());
  }

  for (const PipelineStage &stage : kStages) {
    stage.addPasses(pipeline, options);
    if (stage.name == flags.stopAfter)
      return success();
  }
  auto names = llvm::map_range(kStages, [](const PipelineStage &stage) { return stage.name; });
  return fail("unknown stage '" + flags.stopAfter + "'; the stages are " + llvm::join(names, ", "));
}

} // namespace

void PipelineOptions::setTuning(const Tuning &tuning) {
  for (const auto &[key, tuned] : tuning)
    selection.tuned.push_back(key + ":" + tuned.schedule);
}

ArrayRef<PipelineStage> pipelineStages() { return kStages; }

void registerPipeline() {
  PassRegistration<SetTargetPass>();
  registerPassPipeline("warpfold-pipeline", "Compile linalg to NVVM or ROCDL", addPipeline,
                       [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
                         describe(PipelineFlags());
                       });
}

} // namespace warpfold
