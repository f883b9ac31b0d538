#include "Prefixes.h"
#include "Staging.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

namespace warpfold {
namespace {

Combiner combinerOf(Emitter &emitter, PrefixOp op) {
  Site nowhere(emitter.info.numLoops(), nullptr);
  Combiner combiner{[&emitter, op, nowhere](Values earlier, const Values &later) {
    llvm::append_range(earlier, later);
    return emitter.evaluator.apply(op, earlier, nowhere);
  }};
  for (Value init : op.getInits())
    combiner.init.push_back(emitter.evaluator.valueAt(init, nowhere));
  return combiner;
}

} // namespace

SmallVector<Site> sitesAlong(Emitter &emitter, int64_t number, const Index &trip) {
  const Distribution &plan = emitter.plan;
  const Schedule::Tiling &depth = plan.schedule.loops.back();
  Point point = pointOf(plan.partial.registers, number, emitter.info.numLoops());
  return llvm::map_to_vector(llvm::seq(depth.vector * depth.unroll), [&](int64_t step) {
    point.back() = step / depth.vector * depth.vector * depth.lanes + step % depth.vector;
    return emitter.placement.siteOf(plan.layout, point, trip);
  });
}

Prefixes::Prefixes(Emitter &emitter, int sweep) : emitter(emitter) {
  KernelInfo &info = emitter.info;
  for (PrefixOp op : info.prefixes) {
    auto isNeededIn = [&](int own) { return info.opsBehind(info.rootsOf(own)).contains(op); };
    // With no loop, an earlier sweep's values are still there.
    if (!isNeededIn(sweep) || (!emitter.plan.hasLoop && llvm::any_of(llvm::seq(sweep), isNeededIn)))
      continue;
    ops.push_back(op);
    carries.append(countOf(emitter.plan.partial.registers), combinerOf(emitter, op).init);
  }
  if (auto compact = dyn_cast_or_null<CompactOp>(info.counting))
    carries.push_back({emitter.code.integer(0, emitter.countTypeOf(compact))});
}

void Prefixes::scan(PrefixOp op, const Index &trip, MutableArrayRef<Values> own) {
  Combiner combiner = combinerOf(emitter, op);
  size_t vector = emitter.plan.schedule.loops.back().vector;
  auto elementAt = [&](const Site &site) {
    Values values;
    for (Value element : op.getElements())
      values.push_back(emitter.evaluator.valueAt(element, site));
    return values;
  };

  SmallVector<Partials> runs(own.size());
  for (auto [number, row] : llvm::enumerate(runs)) {
    for (auto [step, site] :
         llvm::enumerate(sitesAlong(emitter, static_cast<int64_t>(number), trip))) {
      if (step % vector == 0)
        row.push_back(elementAt(site));
      else
        row.back() = combiner.combine(row.back(), elementAt(site));
    }
  }
  TileScan tile(emitter, combiner, runs, trip);
  if (emitter.plan.looksBack || emitter.plan.groups > 1)
    llvm::copy(combineEarlierTiles(
                   emitter, op, combiner, [&](const Index &row) { return tile.totalOf(row); },
                   /*isOrdered=*/false, [&] { tile.prepareStarts(); }),
               own.begin());

  for (auto [number, carry] : llvm::enumerate(own)) {
    Partials starts = tile.startsOf(static_cast<int64_t>(number), carry);
    for (auto [step, site] :
         llvm::enumerate(sitesAlong(emitter, static_cast<int64_t>(number), trip))) {
      Values &running = starts[step / vector];
      Values next = combiner.combine(running, elementAt(site));
      for (auto [result, value] : llvm::zip(op.getResults(), op.getExclusive() ? running : next))
        emitter.evaluator.setValue(result, site, value);
      running = next;
    }
  }
}

void Prefixes::emitTrip(const Index &trip) {
  size_t rows = countOf(emitter.plan.partial.registers);
  for (auto [index, op] : llvm::enumerate(ops))
    scan(op, trip, MutableArrayRef(carries).slice(index * rows, rows));
  Operation *counting = emitter.info.counting;
  if (auto compact = dyn_cast_or_null<CompactOp>(counting))
    carries[0][0] = emitCompact(emitter, compact, trip, carries[0][0]);
  if (auto histogram = dyn_cast_or_null<HistogramOp>(counting))
    emitHistogram(emitter, histogram);
  if (auto partition = dyn_cast_or_null<PartitionOp>(counting))
    emitPartition(emitter, partition);
}

void Prefixes::finish() {
  auto compact = dyn_cast_or_null<CompactOp>(emitter.info.counting);
  if (!compact)
    return;
  CodeBuilder &code = emitter.code;
  Placement &placement = emitter.placement;
  Value isFirst = code.compare(eq, placement.thread, 0);
  code.ifThen(code.both(isFirst, code.compare(eq, placement.rank, placement.groups - 1)), [&] {
    Value count = code.resize(carries[0][0], compact.getBuffer().getType().getElementType());
    int64_t bytes = bytesOf(count.getType());
    Index offset = emitter.evaluator.offsetAt(
        compact, placement.sitesOf(emitter.plan.partial, std::nullopt)[0]);
    code.store(count, code.address(code.parameter(compact.getBuffer()), offset, bytes), bytes);
  });
}

} // namespace warpfold
