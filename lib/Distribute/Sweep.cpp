#include "Prefix/Prefixes.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Computes what does not change from trip to trip before the loop.
void evaluateInvariants(Emitter &emitter, int sweep) {
  KernelInfo &info = emitter.info;
  SmallVector<Site> sites = emitter.placement.sitesOf(emitter.plan.partial, std::nullopt);
  for (Operation *op : info.opsBehind(info.rootsOf(sweep)))
    if (!info.isSwept(op) && !isa<ReduceOp>(op) && !emitter.plan.unit)
      for (const Site &site : sites)
        emitter.evaluator.valueAt(op->getResult(0), site);
}

/// Folds one trip's elements into `partials`, in each thread's registers.
void emitScalarTrip(Emitter &emitter, ArrayRef<ReduceOp> reduces, const Index &trip,
                    Partials &partials) {
  const Distribution &plan = emitter.plan;
  int loop = emitter.info.reductionLoop, numLoops = emitter.info.numLoops();
  auto along =
      llvm::filter_to_vector(plan.layout.registers, [&](const Digit &d) { return d.loop == loop; });

  // Neighbouring points are in or out of range together, and share one select.
  Partials before = partials;
  Value valid;
  auto mask = [&] {
    for (auto [kept, updated] : llvm::zip(before, partials))
      for (auto [old, value] : llvm::zip(kept, updated))
        old = value = valid ? emitter.code.make<arith::SelectOp>(valid, value, old) : value;
  };
  for (int64_t step = 0; step < countOf(along); ++step) {
    for (int64_t number = 0; number < std::ssize(partials); ++number) {
      Point point = pointOf(plan.partial.registers, number, numLoops);
      point[loop] = pointOf(along, step, numLoops)[loop];
      Site site = emitter.placement.siteOf(plan.layout, point, trip);
      if (site[loop]->isIdle)
        break;
      if (site[loop]->valid != valid) {
        mask();
        valid = site[loop]->valid;
      }
      Value *accumulators = partials[number].begin();
      for (ReduceOp reduce : reduces) {
        SmallVector<Value> arguments(accumulators, accumulators + reduce.getNumResults());
        for (Value element : reduce.getElements())
          arguments.push_back(emitter.evaluator.valueAt(element, site));
        accumulators = llvm::copy(emitter.evaluator.apply(reduce, arguments, site), accumulators);
      }
    }
  }
  mask();
}

} // namespace

Partials emitSweep(Emitter &emitter, int sweep, Loader &loader) {
  KernelInfo &info = emitter.info;
  const Distribution &plan = emitter.plan;
  SmallVector<ReduceOp> reduces = info.reducesIn(sweep);
  CodeBuilder::Values carried = loader.start();

  const Layout &held = plan.unit ? plan.layout : plan.partial;
  Partials partials;
  for (const Site &site : emitter.placement.sitesOf(held, std::nullopt)) {
    partials.emplace_back();
    for (ReduceOp reduce : reduces)
      for (Value init : reduce.getInits())
        partials.back().push_back(emitter.evaluator.valueAt(init, site));
  }

  Prefixes prefixes(emitter, sweep);
  SmallVector<const Access *> stores = info.storesIn(sweep, /*swept=*/true);
  llvm::erase_if(stores, [&](const Access *store) { return info.isScattered(*store); });

  auto runTrip = [&](const Index &trip, ValueRange loaded) {
    loader.beginTrip(trip, loaded);
    CodeBuilder::Values next;
    auto loadAhead = [&] { next = loader.loadAhead(trip, loaded); };
    if (plan.unit) {
      emitMatrixTrip(emitter, trip, partials, loadAhead);
    } else {
      loadAhead();
      prefixes.emitTrip(trip);
      if (!reduces.empty())
        emitScalarTrip(emitter, reduces, trip, partials);
    }
    if (!stores.empty())
      emitter.evaluator.store(stores, plan.layout, emitter.placement.sitesOf(plan.layout, trip),
                              emitter.placement.isFirstCopy(plan.layout));
    loader.endTrip(trip);
    return next;
  };
  auto appendPartials = [&](CodeBuilder::Values values) {
    for (const CodeBuilder::Values &own :
         llvm::concat<CodeBuilder::Values>(partials, prefixes.carries))
      llvm::append_range(values, own);
    return values;
  };
  auto takePartials = [&](ValueRange values) {
    auto next = values.drop_front(carried.size()).begin();
    for (CodeBuilder::Values &own : llvm::concat<CodeBuilder::Values>(partials, prefixes.carries))
      for (Value &value : own)
        value = *next++;
  };

  if (plan.hasLoop) {
    evaluateInvariants(emitter, sweep);
    takePartials(emitter.code.loop(0, emitter.placement.trips, appendPartials(carried),
                                   [&](const Index &trip, ValueRange values) {
                                     takePartials(values);
                                     return appendPartials(
                                         runTrip(trip, values.take_front(carried.size())));
                                   }));
  } else {
    runTrip(0, {});
  }
  prefixes.finish();

  return llvm::map_to_vector(llvm::seq(countOf(plan.partial.registers)), [&](int64_t number) {
    return partials[numberAt(held.registers,
                             pointOf(plan.partial.registers, number, info.numLoops()))];
  });
}

} // namespace warpfold
