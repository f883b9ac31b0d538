#include "Prefixes.h"
#include "Staging.h"
#include "TileScan.h"

using namespace mlir;

namespace warpfold {

using Values = warpfold::CodeBuilder::Values;

Value emitCompact(Emitter &emitter, CompactOp op, const Index &trip, Value count) {
  CodeBuilder &code = emitter.code;
  const Distribution &plan = emitter.plan;
  size_t vector = plan.schedule.loops.back().vector;
  SmallVector<Site> sites = sitesAlong(emitter, 0, trip);
  Values keeps;
  Partials runs;
  for (auto [step, site] : llvm::enumerate(sites)) {
    // The rest of a vector that straddles the end is staged behind all that counts, which saves
    // holding a mask for each element.
    Value key = emitter.evaluator.valueAt(op.getKey(), site);
    keeps.push_back(code.both(key, sites[step / vector * vector].back()->valid));
    Value counts = code.both(key, site.back()->valid);
    if (step % vector == 0)
      runs.push_back({code.word(0)});
    runs.back()[0] =
        code.make<arith::AddIOp>(runs.back()[0], code.resize(counts, code.getI32Type()));
  }

  // Within a tile a word is enough, however wide the row's count is.
  Combiner narrow = adding(code, code.getI32Type()), wide = adding(code, count.getType());
  TileScan tile(emitter, narrow, runs, trip);
  Values kept = narrow.init;
  Partials slots = tile.startsOf(0, kept);
  Staging staging(emitter);
  for (auto [step, site, keep] : llvm::enumerate(sites, keeps)) {
    Value &slot = slots[step / vector][0];
    staging.put(site, slot, keep);
    slot = code.make<arith::AddIOp>(slot, code.resize(keep, slot.getType()));
  }

  // In place, a tile must hold all its elements before it lets later tiles overwrite them.
  bool isInPlace = llvm::any_of(emitter.info.accesses, [&](const Access &load) {
    return !load.isStore() && llvm::any_of(load.buffer.getUsers(), [&](Operation *user) {
      return isa<StoreOp>(user) && user->getParentOp() == emitter.info.kernel;
    });
  });
  if (isInPlace || !plan.looksBack)
    gpu::BarrierOp::create(code);
  Value total = code.resize(kept[0], count.getType());
  if (plan.looksBack || plan.groups > 1)
    count = combineEarlierTiles(
        emitter, op, wide, [&](const Index &) { return Values{total}; }, isInPlace)[0][0];
  staging.store(sites[0], kept[0], [&](const Index &slot, IRMapping &) {
    Value start = code.resize(count, code.offsetType);
    return code.make<arith::AddIOp>(start, code.emit(slot));
  });
  return code.make<arith::AddIOp>(count, total);
}

} // namespace warpfold
