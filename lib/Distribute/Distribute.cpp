#include "../Transforms/CleanUp.h"
#include "Scratch.h"

#include "warpfold/Schedule/CostModel.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "warpfold/Transforms/Passes.h.inc"

namespace {

/// The most results in a thread for which the epilogue's operands are loaded ahead.
constexpr int64_t kMaxEarlyEpilogue = 8;
/// A kernel that moves less is over before the next one has started.
constexpr double kBytesToHideLaunch = 512 << 10;

SmallVector<const Access *> epilogueStores(KernelInfo &info) {
  SmallVector<const Access *> stores;
  for (const Access &access : info.accesses)
    if (access.isStore() && !info.isSwept(access.op))
      stores.push_back(&access);
  return stores;
}

/// Loads a bias or a residual before the sweep, whose own loads then hide the wait for it.
void fetchEpilogue(Emitter &emitter) {
  KernelInfo &info = emitter.info;
  const Layout &layout = emitter.plan.resultLayout();
  if (countOf(layout.registers) > kMaxEarlyEpilogue)
    return;
  auto stores =
      llvm::map_to_vector(epilogueStores(info), [](const Access *store) { return store->op; });
  for (Operation *op : info.opsBehind(stores)) {
    const Access *access = info.findAccess(op);
    if (!access || access->isStore() || access->isGathered)
      continue;
    int64_t bytes = emitter.plan.widthOf(info, *access, layout) * access->elementBytes;
    fetch(emitter, {access, layout, bytes}, emitter.placement.sitesOf(layout, std::nullopt));
  }
}

/// Left alone, small kernels all start at once and fill the chip. Each later one then crowds into
/// the places that another has left, and workgroups that wait for each other go at the pace of the
/// most crowded. So such a kernel lets the next start only once the previous one has ended.
bool holdsBack(KernelInfo &info, const Distribution &plan) {
  if (info.fixedTile())
    return isa<PartitionOp>(info.counting) && !plan.looksBack;
  return info.keepsOrder() && plan.groups > 1 && leastTraffic(info) >= kBytesToHideLaunch;
}

/// The whole kernel: each sweep, the exchanges that finish its reductions, and last the epilogue.
void emitBody(Emitter &emitter, bool overlaps) {
  KernelInfo &info = emitter.info;
  const Distribution &plan = emitter.plan;
  CodeBuilder &code = emitter.code;
  std::vector<Loader> loaders;
  loaders.reserve(info.numSweeps);
  for (int sweep = 0; sweep < info.numSweeps; ++sweep)
    loaders.emplace_back(emitter, sweep);
  // With no loop to pipeline, running ahead means loading for the later sweeps at once.
  MutableArrayRef<Loader> first = MutableArrayRef(loaders).take_front(
      !plan.hasLoop && plan.schedule.pipeline > 0 ? info.numSweeps : 1);

  if (plan.schedule.cluster > 1)
    openMailboxes(emitter);
  bool releasesLate = overlaps && holdsBack(info, plan), releasesEarly = overlaps && !releasesLate;
  if (releasesEarly && !plan.takesTickets())
    releaseNext(emitter);
  for (Loader &loader : first.take_front(overlaps ? first.size() : 0))
    loader.startEarly(emitter.target.multiprocessors *
                      estimateResidents(info, plan, emitter.target));
  if (plan.takesTickets()) {
    emitter.ticket = takeTicket(emitter);
    if (releasesEarly)
      releaseNext(emitter);
  }
  if (plan.looksBack)
    emitter.placement.actAs(broadcast(emitter, emitter.ticket));
  if (overlaps)
    AwaitPreviousOp::create(code);
  if (releasesLate)
    releaseNext(emitter);
  for (Loader &loader : first)
    loader.start();
  fetchEpilogue(emitter);
  if (plan.schedule.cluster > 1)
    joinCluster(emitter);

  auto storeEpilogue = [&] {
    const Layout &layout = plan.resultLayout();
    Value isOwner = emitter.placement.isFirstCopy(layout);
    if ((plan.schedule.cluster > 1 && layout.ranks.empty()) || plan.schedule.splitsEveryTile())
      isOwner =
          code.both(isOwner, code.compare(arith::CmpIPredicate::eq, emitter.placement.rank, 0));
    if (SmallVector<const Access *> stores = epilogueStores(info); !stores.empty())
      emitter.evaluator.store(stores, layout, emitter.placement.sitesOf(layout, std::nullopt),
                              isOwner);
  };
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    Partials partials = emitSweep(emitter, sweep, loaders[sweep]);
    SmallVector<ReduceOp> reduces = info.reducesIn(sweep);
    auto finish = [&](const Partials &results) {
      for (auto [site, own] :
           llvm::zip(emitter.placement.sitesOf(plan.resultLayout(), std::nullopt), results)) {
        const Value *next = own.begin();
        for (ReduceOp reduce : reduces)
          for (Value result : reduce.getResults())
            emitter.evaluator.setValue(result, site, *next++);
      }
      if (sweep + 1 == info.numSweeps)
        storeEpilogue();
    };
    if (reduces.empty())
      finish({});
    else
      emitExchanges(emitter, reduces, std::move(partials), finish);
  }
  for (const std::function<void()> &emit : emitter.atEnd)
    emit();
  gpu::ReturnOp::create(code);
}

LogicalResult distribute(KernelOp kernel, const Target &target, gpu::GPUModuleOp kernels,
                         const std::string &name, bool overlaps) {
  if (!kernel.getSchedule())
    return kernel.emitOpError("has no schedule; run --warpfold-select-schedule first");
  KernelInfo info(kernel);
  FailureOr<Distribution> plan = distributionOf(info, target, kernel.getSchedule()->getValue());
  if (failed(plan))
    return failure();

  auto builder = ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), kernels.getBody());
  auto function = gpu::GPUFuncOp::create(builder, name, builder.getFunctionType({}, {}));
  Emitter emitter(info, *plan, target, function);
  emitBody(emitter, overlaps);
  function.setFunctionType(builder.getFunctionType(function.front().getArgumentTypes(), {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  function->setAttr(kResourcesAttr,
                    builder.getAttr<ResourcesAttr>(plan->threads, emitter.code.sharedBytes,
                                                   plan->schedule.cluster, plan->schedule.residents,
                                                   overlaps));
  removeDeadOps(function);

  builder.setInsertionPoint(kernel);
  Value workgroups =
      info.indices.emit(builder, kernel.getLoc(),
                        countTiles(info, *plan) * countGroups(info, *plan), builder.getIndexType());
  IntegerAttr bytes;
  if (kernel.getDynamicExtents().empty())
    bytes = builder.getI64IntegerAttr(static_cast<int64_t>(leastTraffic(info)));
  LaunchOp::create(builder,
                   SymbolRefAttr::get(kernels.getNameAttr(), FlatSymbolRefAttr::get(function)),
                   workgroups, kernel.getCondition(), emitter.code.hostArguments,
                   kernel.getScheduleAttr(), kernel.getReasonAttr(), bytes);
  kernel.erase();
  return success();
}

struct DistributePass : impl::DistributePassBase<DistributePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!module.getOps<gpu::GPUModuleOp>().empty())
      return;
    const Target *target = getTarget(module);
    if (!target)
      return signalPassFailure();
    auto builder = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), builder.getUnitAttr());
    auto kernels = gpu::GPUModuleOp::create(builder, uniqueName(module, "kernels"));

    int count = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      // Assemblers take fewer characters in a name than MLIR does.
      std::string stem = function.getName().take_front(64).str();
      std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
      if (stem.empty() || !llvm::isAlpha(stem[0]))
        stem.insert(0, "f");
      for (KernelOp kernel : llvm::make_early_inc_range(function.getOps<KernelOp>()))
        if (failed(distribute(kernel, *target, kernels, stem + "_" + std::to_string(count++),
                              overlap && target->hasOverlap)))
          return signalPassFailure();
      cleanUp(function);
    }
  }

  static std::string uniqueName(ModuleOp module, std::string name) {
    while (module.lookupSymbol(name))
      name += '_';
    return name;
  }
};

} // namespace
} // namespace warpfold
