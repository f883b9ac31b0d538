#include "Prefixes.h"
#include "Staging.h"
#include "TileScan.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;

namespace warpfold {

using Values = warpfold::CodeBuilder::Values;

namespace {

constexpr int64_t kBitsInWord = 32;

/// A bit for each site, set if its point is kept. Flags would take a register each.
Values packKept(Emitter &emitter, CompactOp op, ArrayRef<Site> sites) {
  CodeBuilder &code = emitter.code;
  auto pack = [&](function_ref<Value(const Site &)> flagAt) {
    Values words(llvm::divideCeil(sites.size(), kBitsInWord), code.word(0));
    for (auto [step, site] : llvm::enumerate(sites)) {
      Value &word = words[step / kBitsInWord], flag = flagAt(site);
      Value set = code.make<arith::OrIOp>(word, code.word(int64_t{1} << step % kBitsInWord));
      word = flag ? code.make<arith::SelectOp>(flag, set, word) : set;
    }
    return words;
  };
  Values words =
      pack([&](const Site &site) { return emitter.evaluator.valueAt(op.getKey(), site); });
  Values valid(words.size(), code.word(-1));
  if (Value isWhole = sites.back().back()->valid)
    valid = code.computeEither(isWhole, ValueRange(words).getTypes(), [&](bool holds) {
      return holds ? valid : pack([](const Site &site) { return site.back()->valid; });
    });
  // LLVM cannot see through this op, and so does not go back to the flags.
  for (auto [word, mask] : llvm::zip(words, valid))
    word = code.make<MaskAndFlipOp>(word.getType(), word, mask, code.word(0));
  return words;
}

} // namespace

Value emitCompact(Emitter &emitter, CompactOp op, const Index &trip, Value count) {
  CodeBuilder &code = emitter.code;
  const Distribution &plan = emitter.plan;
  int64_t vector = plan.schedule.loops.back().vector;
  SmallVector<Site> sites = sitesAlong(emitter, 0, trip);
  Values words = packKept(emitter, op, sites);
  auto keptAmong = [&](int64_t first, int64_t steps) {
    return code.make<arith::AndIOp>(words[first / kBitsInWord],
                                    code.word(((int64_t{1} << steps) - 1) << first % kBitsInWord));
  };
  Partials runs(sites.size() / vector, {code.word(0)});
  for (int64_t first = 0, part = std::gcd(vector, kBitsInWord); first < std::ssize(sites);
       first += part) {
    Value &run = runs[first / vector][0];
    run = code.make<arith::AddIOp>(run, code.make<math::CtPopOp>(keptAmong(first, part)));
  }

  // Within a tile a word is enough, however wide the row's count is.
  Combiner narrow = adding(code, code.getI32Type()), wide = adding(code, count.getType());
  narrow.mostInRun = vector;
  TileScan tile(emitter, narrow, runs, trip);
  Values kept = narrow.init;
  Staging staging(emitter);
  // In place, a tile must hold all its elements before it lets later tiles overwrite them.
  bool isInPlace = llvm::any_of(emitter.info.accesses, [&](const Access &load) {
    return !load.isStore() && llvm::any_of(load.buffer.getUsers(), [&](Operation *user) {
      return isa<StoreOp>(user) && user->getParentOp() == emitter.info.kernel;
    });
  });
  auto stage = [&] {
    Partials slots = tile.startsOf(0, kept);
    for (int64_t step = 0; step < std::ssize(sites); ++step) {
      Value &slot = slots[step / vector][0];
      Value keep =
          code.make<arith::CmpIOp>(arith::CmpIPredicate::ne, keptAmong(step, 1), code.word(0));
      staging.put(sites[step], slot, keep);
      slot = code.make<arith::SelectOp>(keep, code.make<arith::AddIOp>(slot, code.word(1)), slot);
    }
    if (isInPlace || !plan.looksBack)
      gpu::BarrierOp::create(code);
  };

  bool sharesRow = plan.looksBack || plan.groups > 1, stagesFirst = isInPlace || !sharesRow;
  if (stagesFirst)
    stage();
  if (sharesRow)
    count = combineEarlierTiles(
        emitter, op, wide,
        [&](const Index &row) {
          return Values{code.resize(tile.totalOf(row)[0], count.getType())};
        },
        isInPlace,
        [&] {
          if (!stagesFirst)
            stage();
        })[0][0];
  staging.store(sites[0], kept[0], [&](const Index &slot, IRMapping &) {
    Value start = code.resize(count, code.offsetType);
    return code.make<arith::AddIOp>(start, code.emit(slot));
  });
  return code.make<arith::AddIOp>(count, code.resize(kept[0], count.getType()));
}

} // namespace warpfold
