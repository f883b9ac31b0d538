// The steps of a radix sort: histograms and partitions.
#include "../Scratch.h"
#include "Prefixes.h"
#include "Staging.h"
#include "TileScan.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace warpfold {
namespace {

using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

/// One byte of the key at a site, as a word; `past` for a point past the end of the loop.
Value keyAt(Emitter &emitter, Value key, const Site &site, int64_t past, int64_t byte = 0) {
  CodeBuilder &code = emitter.code;
  Value bits = code.make<arith::ShRUIOp>(emitter.evaluator.valueAt(key, site),
                                         code.integer(8 * byte, key.getType()));
  Value word = code.resize(code.resize(bits, code.getI8Type()), code.getI32Type());
  return site.back()->valid ? code.make<arith::SelectOp>(site.back()->valid, word, code.word(past))
                            : word;
}

/// Counters that are zero once this has returned.
Value allocateCounters(Emitter &emitter, int64_t count) {
  CodeBuilder &code = emitter.code;
  Value counters = code.allocateShared(4 * (count + 1));
  forEachItem(code, count, emitter.placement.thread, emitter.plan.threads,
              [&](const Index &own) { code.storeWords(code.word(0), counters, own); });
  gpu::BarrierOp::create(code);
  return counters;
}

/// The lanes whose key is the same as this lane's.
Value matchLanes(Emitter &emitter, Value key) {
  CodeBuilder &code = emitter.code;
  Type type = code.getIntegerType(emitter.target.warpSize);
  Value all = code.integer(-1, type), same = all;
  for (int64_t bit = 1; bit < kNumBuckets; bit *= 2) {
    // Given a plain `and`, LLVM tests each bit twice, in different ways.
    Value masked = code.make<MaskAndFlipOp>(key.getType(), key, code.word(bit), code.word(0));
    Value isSet = code.make<arith::CmpIOp>(ne, masked, code.word(0));
    Value set = BallotOp::create(code, type, isSet);
    Value clear = code.make<arith::XOrIOp>(set, all);
    same = code.make<arith::AndIOp>(same, code.make<arith::SelectOp>(isSet, set, clear));
  }
  return same;
}

/// How many points with the same key the warp has seen before this one. The last lane of each key
/// moves its counter on.
Value rankInWarp(Emitter &emitter, Value key, Value counter) {
  CodeBuilder &code = emitter.code;
  Value same = matchLanes(emitter, key);
  Type type = same.getType();
  Value lane = code.resize(
      code.emit(code.indices.mod(emitter.placement.thread, emitter.target.warpSize)), type);
  Value lower = code.make<arith::SubIOp>(code.make<arith::ShLIOp>(code.integer(1, type), lane),
                                         code.integer(1, type));
  Value higher = code.make<arith::ShLIOp>(code.integer(-2, type), lane);
  Value before =
      code.resize(code.make<math::CtPopOp>(code.make<arith::AndIOp>(same, lower)), key.getType());
  Value rank = code.make<arith::AddIOp>(code.load(key.getType(), counter, 4), before);
  WarpBarrierOp::create(code);
  Value after = code.make<arith::AndIOp>(same, higher);
  code.ifThen(code.make<arith::CmpIOp>(eq, after, code.integer(0, type)),
              [&] { code.store(code.make<arith::AddIOp>(rank, code.word(1)), counter, 4); });
  WarpBarrierOp::create(code);
  return rank;
}

/// The counts of one key in the buffer of a partition.
class Counts {
public:
  Counts(Emitter &emitter, PartitionOp op, const Site &row, const Index &key)
      : emitter(emitter), code(emitter.code), op(op), rank(emitter.placement.rank),
        tiles(emitter.placement.groups), start(emitter.evaluator.offsetAt(op, row) + key),
        type(op.getBuffer().getType().getElementType()) {}

  /// How many points have the key in the earlier tiles of the row, and in all of its tiles. A
  /// chained partition must `lookBack` for the first.
  std::pair<Value, Value> read();
  /// Tells later tiles this one's count, or if `isThrough`, that of all tiles up to its end.
  void publish(Value count, bool isThrough);
  Value lookBack();

private:
  Value addressOf(const Index &tile) {
    return code.address(code.parameter(op.getBuffer()), start + tile * kNumBuckets, bytesOf(type));
  }
  Value load(const Index &tile) { return code.load(type, addressOf(tile), bytesOf(type)); }
  /// A state's two highest bits count on from pass to pass, so that none needs to clear them.
  Value tagOf(int64_t step) {
    return code.integer(
        static_cast<int64_t>((2 * *op.getChained() + step) << (8 * bytesOf(type) - 2)), type);
  }

  Emitter &emitter;
  CodeBuilder &code;
  PartitionOp op;
  Index rank, tiles, start;
  Type type;
};

std::pair<Value, Value> Counts::read() {
  Value earlier = code.integer(0, type), all = earlier;
  if (op.getChained())
    return {earlier, load(tiles + static_cast<int64_t>(*op.getChained()))};
  if (op.getSummed()) {
    Value own = code.emit(rank);
    Value previous = load(code.variable(code.make<arith::MaxUIOp>(own, code.emit(1))) - 1);
    return {code.make<arith::SelectOp>(code.compare(eq, rank, 0), earlier, previous),
            load(tiles - 1)};
  }
  // A row of dynamic length may have fewer tiles than were planned for.
  for (int64_t tile = 0; tile < emitter.plan.groups; ++tile) {
    earlier = code.make<arith::SelectOp>(code.compare(eq, rank, tile), all, earlier);
    Value count = code.computeIf(code.compare(ult, tile, tiles), {code.integer(0, type)},
                                 [&] { return Values{load(tile)}; })[0];
    all = code.make<arith::AddIOp>(all, count);
  }
  return {earlier, all};
}

void Counts::publish(Value count, bool isThrough) {
  storeAtomically(emitter, code.make<arith::OrIOp>(count, tagOf(isThrough ? 2 : 1)),
                  addressOf(rank), /*releases=*/false);
}

/// Adds up the counts of earlier tiles, back to one that knows all before it.
Value Counts::lookBack() {
  // Reading more tiles at once saves round trips, but on an H100 the traffic costs more.
  constexpr int64_t kWindow = 2;
  Value none = code.emit(0), one = code.emit(1),
        tagBits = code.integer(int64_t{-1} << (8 * bytesOf(type) - 2), type);
  auto hasMore = [&](ValueRange state) { return code.make<arith::CmpIOp>(ne, state[0], none); };
  auto look = [&](ValueRange state) {
    Value unread = state[0], sum = state[1];
    Values seen;
    for (int64_t back = 1; back <= kWindow; ++back) {
      Index tile = code.variable(code.make<arith::MaxUIOp>(unread, code.emit(back))) - back;
      seen.push_back(loadAtomically(emitter, type, addressOf(tile), /*acquires=*/false));
    }
    Value goesOn;
    for (Value word : seen) {
      Value tag = code.make<arith::AndIOp>(word, tagBits);
      goesOn = code.both(code.both(goesOn, hasMore(unread)),
                         code.make<arith::CmpIOp>(ne, tag, tagOf(0)));
      Value rest = code.make<arith::SelectOp>(code.make<arith::CmpIOp>(eq, tag, tagOf(2)), none,
                                              code.make<arith::SubIOp>(unread, one));
      Value more = code.make<arith::AddIOp>(sum, code.make<arith::XOrIOp>(word, tag));
      unread = code.make<arith::SelectOp>(goesOn, rest, unread);
      sum = code.make<arith::SelectOp>(goesOn, more, sum);
    }
    return Values{unread, sum};
  };
  return code.poll(
      {code.emit(rank), code.integer(0, type)},
      [&](ValueRange state) { return inAnyLane(emitter, hasMore(state)); }, look)[1];
}

} // namespace

void emitHistogram(Emitter &emitter, HistogramOp op) {
  CodeBuilder &code = emitter.code;
  const Index &thread = emitter.placement.thread;
  SmallVector<Site> sites = sitesAlong(emitter, 0, 0);
  int64_t bytes = bytesOf(op.getKey().getType()), count = bytes * kNumBuckets;
  Value counters = allocateCounters(emitter, count);
  for (const Site &site : sites) {
    for (int64_t byte = 0; byte < bytes; ++byte) {
      // Points past the end go to a spare counter.
      Index key =
          code.variable(keyAt(emitter, op.getKey(), site, count - byte * kNumBuckets, byte));
      Value counter = code.address(counters, key + byte * kNumBuckets, 4);
      LLVM::AtomicRMWOp::create(code, LLVM::AtomicBinOp::add, counter, code.word(1),
                                LLVM::AtomicOrdering::monotonic, emitter.target.workgroupScope());
    }
  }
  gpu::BarrierOp::create(code);
  forEachItem(code, count, thread, emitter.plan.threads, [&](const Index &own) {
    Type type = op.getBuffer().getType().getElementType();
    Index offset = emitter.evaluator.offsetAt(op, sites[0]) + emitter.placement.rank * count + own;
    code.store(code.resize(code.loadWords(code.getI32Type(), counters, own)[0], type),
               code.address(code.parameter(op.getBuffer()), offset, bytesOf(type)), bytesOf(type));
  });
}

void emitPartition(Emitter &emitter, PartitionOp op) {
  CodeBuilder &code = emitter.code;
  Placement &placement = emitter.placement;
  Type word = code.getI32Type(), type = op.getBuffer().getType().getElementType();
  int64_t warps = emitter.plan.schedule.loops.back().warps, tile = emitter.plan.tile.back();
  SmallVector<Site> sites = sitesAlong(emitter, 0, 0);

  // Thread k looks after key k. Any further threads repeat the last key, and write nothing.
  Value thread = code.emit(placement.thread, word);
  Index ownKey =
      code.variable(code.make<arith::MinUIOp>(thread, code.word(kNumBuckets - 1)), kNumBuckets);
  Value earlier = code.integer(0, type), all;
  Value ownsKey = code.compare(ult, placement.thread, kNumBuckets);
  Counts counts(emitter, op, sites[0], ownKey);
  if (placement.groups != 1)
    std::tie(earlier, all) = counts.read();

  // Points past the end take the last key, and so the last slots.
  Value counters = allocateCounters(emitter, warps * kNumBuckets);
  Value ofWarp = code.address(
      counters, code.indices.floorDiv(placement.thread, emitter.target.warpSize) * kNumBuckets, 4);
  auto counterOf = [&](Value key) {
    return code.make<LLVM::GEPOp>(ofWarp.getType(), word, ofWarp, ValueRange(key));
  };
  Values keys, ranks;
  for (const Site &site : sites) {
    keys.push_back(keyAt(emitter, op.getKey(), site, kNumBuckets - 1));
    ranks.push_back(rankInWarp(emitter, keys.back(), counterOf(keys.back())));
    // One register holds both, by an op that LLVM cannot see through.
    Value both =
        code.make<MaskAndFlipOp>(word, code.make<arith::ShLIOp>(ranks.back(), code.word(8)),
                                 code.word(-kNumBuckets), keys.back());
    keys.back() = code.make<arith::AndIOp>(both, code.word(kNumBuckets - 1));
    ranks.back() = code.make<arith::ShRUIOp>(both, code.word(8));
  }
  gpu::BarrierOp::create(code);

  // Each counter becomes the slot at which its warp's points of its key begin.
  Values sums{code.word(0)};
  for (int64_t warp = 0; warp < warps; ++warp)
    sums.push_back(code.make<arith::AddIOp>(
        sums.back(), code.loadWords(word, counters, ownKey + warp * kNumBuckets)[0]));
  Value inTile = code.resize(sums.back(), type);
  if (op.getChained())
    code.ifThen(ownsKey, [&] { counts.publish(inTile, /*isThrough=*/false); });
  Combiner both = adding(code, {word, type});
  Values carry = both.init, own{sums.back(), all ? all : inTile};
  Values starts = TileScan(emitter, both, Partials{own}, 0).startsOf(0, carry)[0];
  code.ifThen(ownsKey, [&] {
    for (int64_t warp = 0; warp < warps; ++warp)
      code.storeWords(code.make<arith::AddIOp>(starts[0], sums[warp]), counters,
                      ownKey + warp * kNumBuckets);
  });
  gpu::BarrierOp::create(code);

  Staging staging(emitter);
  staging.keep(op.getKey());
  for (auto [key, rank] : llvm::zip(keys, ranks))
    rank = code.make<arith::AddIOp>(rank, code.load(word, counterOf(key), 4));
  for (auto [site, slot] : llvm::zip(sites, ranks))
    staging.put(site, slot, /*condition=*/{});
  Value shifts = code.allocateShared(kNumBuckets * bytesOf(type));
  code.ifThen(ownsKey, [&] {
    if (op.getChained()) {
      earlier = counts.lookBack();
      counts.publish(code.make<arith::AddIOp>(earlier, inTile), /*isThrough=*/true);
    }
    Value position = code.make<arith::AddIOp>(starts[1], earlier);
    Value shift = code.make<arith::SubIOp>(position, code.resize(starts[0], type));
    code.store(shift, code.address(shifts, ownKey, bytesOf(type)), bytesOf(type));
  });
  gpu::BarrierOp::create(code);

  const Index &length = emitter.info.extents.back();
  Value count = length.divisor() % tile == 0 ? Value() : code.emit(length - placement.rank * tile);
  staging.store(sites[0], count, [&](const Index &slot, IRMapping &staged) {
    Value key = code.resize(staging.recall(op.getKey(), sites[0], staged), word);
    Value shift =
        code.load(type, code.make<LLVM::GEPOp>(shifts.getType(), type, shifts, ValueRange(key)),
                  bytesOf(type));
    return code.make<arith::AddIOp>(shift, code.resize(code.emit(slot), type));
  });
}

} // namespace warpfold
