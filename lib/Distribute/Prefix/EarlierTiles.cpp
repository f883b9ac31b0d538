// How the workgroups that share a row learn what the tiles before their own come to.
#include "../Scratch.h"
#include "TileScan.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

namespace warpfold {
namespace {

using TotalFunction = function_ref<Values(const Index &)>;

/// Every workgroup sends its totals to all, and combines those of lower rank.
Partials throughCluster(Emitter &emitter, Value mailbox, const Combiner &combiner,
                        TotalFunction totalOf, function_ref<void()> meanwhile) {
  CodeBuilder &code = emitter.code;
  const Distribution &plan = emitter.plan;
  const Index &rank = emitter.placement.rank;
  Value memory = code.address(mailbox, kWidestAccessBytes, 1);
  int64_t words = countWords(combiner.types());
  forEachItem(code, plan.rows() * plan.groups, emitter.placement.thread, plan.threads,
              [&](const Index &item) {
                Index row = plan.rows() == 1 ? 0 : code.indices.floorDiv(item, plan.groups);
                Value receiver =
                    code.resize(code.emit(code.indices.mod(item, plan.groups)), code.getI32Type());
                for (auto [index, word] : llvm::enumerate(code.toWords(totalOf(row)))) {
                  Value address = code.address(
                      memory, (row * plan.groups + rank) * words + static_cast<int64_t>(index), 4);
                  SendOp::create(code, word, address, mailbox, receiver);
                }
              });
  meanwhile();
  AwaitMailboxOp::create(code, mailbox);

  Partials carries(countOf(plan.partial.registers), combiner.init);
  for (auto [number, carry] : llvm::enumerate(carries)) {
    Index row = rowOf(emitter, static_cast<int64_t>(number));
    Values running = carry;
    for (int64_t earlier = 0; earlier + 1 < plan.groups; ++earlier) {
      running = combiner.combine(
          running, code.loadWords(combiner.types(), memory, (row * plan.groups + earlier) * words));
      carry = code.select(code.compare(eq, rank, earlier + 1), running, carry);
    }
  }
  return carries;
}

/// Decoupled look-back along a fixed tree, so that the order of combining never depends on timing.
///
/// With R lanes in a warp, R tiles make a block and R blocks a span. Each tile publishes one value:
/// the last of a span, everything up to its own end; the last of any other block, that block's
/// total; any other, its own total. One warp then reads all that a tile needs at once. A block's
/// total does not wait for earlier blocks, so the only chain is from span to span.
class LookBack {
public:
  LookBack(Emitter &emitter, const Combiner &combiner, bool isOrdered)
      : emitter(emitter), code(emitter.code), combiner(combiner), radix(emitter.target.warpSize),
        words(countWords(combiner.types())),
        pitch(static_cast<int64_t>(llvm::alignTo(emitter.plan.rows() * words, kWordsInLine))),
        rank(emitter.placement.rank), lane(code.indices.mod(emitter.placement.thread, radix)),
        states(emitter, emitter.placement.groups * pitch, isOrdered) {}

  /// These two are run in this order, by one whole warp.
  void announce(const Index &row, const Values &total) {
    publishIf(code.compare(ne, code.indices.mod(rank, radix), radix - 1), row, total);
  }
  Values run(const Index &row, const Values &total);
  /// Run by every thread, after a barrier that follows the last `run`.
  void clearWhenAllHaveRead();

private:
  /// Each tile's state has a cache line to itself. A store to a line that others poll is slow.
  static constexpr int64_t kWordsInLine = 16;

  void publishIf(Value condition, const Index &row, const Values &values);
  /// Whichever of `readers` arrives last clears the states of `count` tiles, `step` apart.
  void clearAfter(Value counter, const Index &readers, const Index &first, int64_t step,
                  const Index &count);
  Values addressesOf(const Index &tile, const Index &row) {
    return llvm::map_to_vector(llvm::seq(words), [&](int64_t word) {
      return states.addressOf(tile * pitch + row * words + word);
    });
  }
  Value isAnyMissing(ValueRange seen, Value isNeeded) {
    return inAnyLane(emitter, code.both(isNeeded, states.isAnyMissing(seen)));
  }

  Emitter &emitter;
  CodeBuilder &code;
  const Combiner &combiner;
  int64_t radix, words, pitch;
  Index rank, lane;
  TaggedWords states;
};

void LookBack::publishIf(Value condition, const Index &row, const Values &values) {
  // Only what will be read is published. Clearing it then cannot overtake the store.
  Value publishes = code.both(code.compare(eq, lane, radix - 1),
                              code.compare(ult, rank + 1, emitter.placement.groups));
  code.ifThen(code.both(publishes, condition), [&] {
    for (auto [word, address] : llvm::zip(code.toWords(values), addressesOf(rank, row)))
      states.put(word, address);
  });
}

Values LookBack::run(const Index &row, const Values &total) {
  IndexAlgebra &algebra = code.indices;
  Index inBlock = algebra.mod(rank, radix),
        inSpan = algebra.mod(algebra.floorDiv(rank, radix), radix);
  Index spanStart = rank - inBlock - inSpan * radix;

  Value endsBlock = code.compare(eq, inBlock, radix - 1);

  // Near lanes read the earlier tiles of the block. Far lanes read the ends of the previous span
  // and of the earlier blocks. Many tiles read the same few words, so a lane looks only for what it
  // lacks.
  Index farEnd = spanStart + lane * radix;
  Value needsNear = code.compare(ult, lane, inBlock), followsTiles = code.compare(ne, farEnd, 0);
  Value needsFar = code.both(code.compare(ule, lane, inSpan), followsTiles);
  Values near = addressesOf(rank - inBlock + lane, row), far = addressesOf(farEnd - 1, row);
  auto lookFor = [&](const Values &addresses, Value isNeeded, ValueRange seen) {
    return code.computeIf(code.both(isNeeded, states.isAnyMissing(seen)), Values(seen),
                          [&] { return states.look(addresses); });
  };
  auto lookForBoth = [&](ValueRange seen) {
    Values both = lookFor(near, needsNear, seen.take_front(words));
    llvm::append_range(both, lookFor(far, needsFar, seen.drop_front(words)));
    return both;
  };
  auto valuesOf = [&](ValueRange seen) {
    return code.fromWords(states.untag(seen), combiner.types());
  };

  Values seen = code.poll(
      lookForBoth(Values(2 * words, code.integer(0, code.getI64Type()))),
      [&](ValueRange own) { return isAnyMissing(own.take_front(words), needsNear); }, lookForBoth);
  Values block = scanLanes(
      emitter, combiner, code.select(needsNear, valuesOf(ArrayRef(seen).take_front(words)), total),
      lane, radix);
  publishIf(code.both(endsBlock, code.compare(ne, inSpan, radix - 1)), row, block);
  Values inThisBlock = readLane(emitter, block, algebra.mod(inBlock + radix - 1, radix));

  seen = code.poll(
      Values(ArrayRef(seen).drop_front(words)),
      [&](ValueRange own) { return isAnyMissing(own, needsFar); },
      [&](ValueRange own) { return lookFor(far, needsFar, own); });
  int64_t blocks = algebra.ceilDiv(emitter.placement.groups, radix).asConstant().value_or(radix);
  Values span =
      scanLanes(emitter, combiner, code.select(followsTiles, valuesOf(seen), combiner.init), lane,
                std::min(blocks, radix));
  Values beforeBlock = readLane(emitter, span, inSpan);
  publishIf(code.both(endsBlock, code.compare(eq, inSpan, radix - 1)), row,
            combiner.combine(beforeBlock, block));
  return code.select(code.compare(eq, inBlock, 0), beforeBlock,
                     combiner.combine(beforeBlock, inThisBlock));
}

void LookBack::clearAfter(Value counter, const Index &readers, const Index &first, int64_t step,
                          const Index &count) {
  Value earlier = arrive(emitter, counter, readers, /*isRelaxed=*/true);
  emitter.atEnd.emplace_back([=, &emitter = emitter, &code = code, states = states, pitch = pitch,
                              lanes = radix, used = emitter.plan.rows() * words]() mutable {
    const Index &thread = emitter.placement.thread;
    auto clear = [&](const Index &word) {
      Index tile = first + code.indices.floorDiv(word, used) * step;
      states.clear(states.addressOf(tile * pitch + code.indices.mod(word, used)));
    };
    // Only a shuffle in a branch of its own stays behind the stores, which then need not wait.
    code.ifThen(code.compare(ult, thread, lanes), [&] {
      Value before = code.shuffle({earlier}, gpu::ShuffleMode::IDX, code.word(0), lanes)[0];
      code.ifThen(code.compare(eq, code.variable(before) + 1, readers),
                  [&] { forEachItem(code, count * used, thread, lanes, clear); });
    });
  });
}

/// Only a block's own tiles read its states, except for the last, so each block clears those.
void LookBack::clearWhenAllHaveRead() {
  IndexAlgebra &algebra = code.indices;
  const Index &groups = emitter.placement.groups;
  Index blocks = algebra.ceilDiv(groups, radix), block = algebra.floorDiv(rank, radix);
  Index size = code.variable(
      code.make<arith::MinUIOp>(code.emit(groups - block * radix), code.emit(radix)), radix + 1);
  Value counter = code.address(allocateScratch(emitter, blocks, /*isZeroed=*/true),
                               emitter.placement.tileNumber * blocks + block, 4);
  clearAfter(counter, size, block * radix, 1, size - 1);
  if (blocks != 1)
    clearAfter(counterOfTile(emitter), groups, radix - 1, radix, blocks - 1);
}

} // namespace

Partials combineEarlierTiles(Emitter &emitter, Operation *op, const Combiner &combiner,
                             TotalFunction totalOf, bool isOrdered,
                             function_ref<void()> meanwhile) {
  const Distribution &plan = emitter.plan;
  if (!plan.looksBack)
    return throughCluster(emitter, emitter.mailboxes.lookup(op), combiner, totalOf, meanwhile);

  CodeBuilder &code = emitter.code;
  int64_t words = countWords(combiner.types()), lanes = emitter.target.warpSize;
  const Index &thread = emitter.placement.thread;
  Value memory = code.allocateShared(4 * words * plan.rows());
  LookBack lookBack(emitter, combiner, isOrdered);
  auto forEachRow = [&](function_ref<void(const Index &)> emit) {
    forEachItem(code, plan.rows(), code.indices.floorDiv(thread, lanes), plan.threads / lanes,
                [&](const Index &item) { emit(plan.rows() == 1 ? 0 : item); });
  };
  forEachRow([&](const Index &row) { lookBack.announce(row, totalOf(row)); });
  meanwhile();
  forEachRow([&](const Index &row) {
    Values carry = lookBack.run(row, totalOf(row));
    code.ifThen(code.compare(eq, code.indices.mod(thread, lanes), 0),
                [&] { code.storeWords(carry, memory, row * words); });
  });
  gpu::BarrierOp::create(code);
  lookBack.clearWhenAllHaveRead();
  Partials carries;
  for (int64_t number : llvm::seq(countOf(plan.partial.registers)))
    carries.push_back(code.loadWords(combiner.types(), memory, rowOf(emitter, number) * words));
  return carries;
}

} // namespace warpfold
