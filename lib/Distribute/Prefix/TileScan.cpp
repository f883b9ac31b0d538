#include "TileScan.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using gpu::ShuffleMode;
using Values = warpfold::CodeBuilder::Values;

namespace warpfold {

Combiner adding(CodeBuilder &code, TypeRange types) {
  Combiner combiner{[&code](const Values &earlier, const Values &later) {
    return llvm::map_to_vector(llvm::seq(earlier.size()), [&](size_t i) {
      return code.make<arith::AddIOp>(earlier[i], later[i]);
    });
  }};
  for (Type type : types)
    combiner.init.push_back(code.integer(0, type));
  return combiner;
}

void forEachItem(CodeBuilder &code, const Index &count, const Index &worker, int64_t workers,
                 function_ref<void(const Index &)> emit) {
  auto step = [&](const Index &round, ValueRange) {
    Index item = round * workers + worker;
    code.ifThen(code.indices.isInRange(item, count) ? Value() : code.compare(ult, item, count),
                [&] { emit(item); });
    return Values();
  };
  constexpr int64_t kMaxUnrolled = 8;
  Index rounds = code.indices.ceilDiv(count, workers);
  if (rounds.asConstant().value_or(INT64_MAX) > kMaxUnrolled)
    code.loop(0, rounds, {}, step);
  else
    for (int64_t round = 0; round < rounds.constantPart(); ++round)
      step(round, {});
}

Values readLane(Emitter &emitter, const Values &values, const Index &source) {
  CodeBuilder &code = emitter.code;
  return code.shuffle(values, ShuffleMode::IDX, code.resize(code.emit(source), code.getI32Type()),
                      emitter.target.warpSize);
}

Values scanLanes(Emitter &emitter, const Combiner &combiner, Values own, const Index &position,
                 int64_t count, int64_t stride) {
  CodeBuilder &code = emitter.code;
  for (int64_t distance = 1; distance < count; distance *= 2) {
    Values earlier =
        code.shuffle(own, ShuffleMode::UP, code.word(distance * stride), emitter.target.warpSize);
    Values both = combiner.combine(earlier, own);
    own = code.select(code.compare(uge, position, distance), both, own);
  }
  return own;
}

Index rowOf(Emitter &emitter, int64_t number) {
  const Distribution &plan = emitter.plan;
  int loop = emitter.info.reductionLoop;
  auto strideOf = [&](int along) {
    return along == loop || along == Digit::kCopy
               ? 0
               : llvm::product_of(ArrayRef(plan.tile).take_front(along));
  };
  Index row = emitter.placement.weighDigits(
      plan.layout, [&](const Digit &d) { return d.step * strideOf(d.loop); });
  for (auto [along, position] :
       llvm::enumerate(pointOf(plan.partial.registers, number, emitter.info.numLoops())))
    row += position * strideOf(static_cast<int>(along));
  return row;
}

TileScan::TileScan(Emitter &emitter, const Combiner &combiner, ArrayRef<Partials> runs,
                   const Index &trip)
    : emitter(emitter), code(emitter.code), combiner(combiner),
      warps(emitter.plan.schedule.loops.back().warps),
      lanes(emitter.plan.schedule.loops.back().lanes) {
  const Distribution &plan = emitter.plan;
  const Schedule::Tiling &depth = plan.schedule.loops.back();
  int loop = emitter.info.reductionLoop;
  int64_t span = depth.vector * lanes;
  lane = emitter.placement.weighDigits(plan.layout, [&](const Digit &d) {
    return d.loop == loop && d.step < span ? d.step / depth.vector : 0;
  });
  warp = emitter.placement.weighDigits(plan.layout, [&](const Digit &d) {
    return d.loop == loop ? d.step / (span * depth.unroll) : 0;
  });
  laneStride = countOf(
      ArrayRef(plan.layout.lanes).take_until([&](const Digit &d) { return d.loop == loop; }));

  for (const Partials &own : runs)
    rows.push_back(scanRow(own));

  if (warps == 1 && emitter.placement.groups == 1 && !plan.looksBack && !emitter.info.counting)
    return;
  // Trips take turns with two copies, so that one barrier is enough.
  int64_t words = countWords(combiner.types()), size = plan.rows() * warps * words;
  memory = code.address(code.allocateShared(4 * size * (plan.hasLoop ? 2 : 1)),
                        code.indices.mod(trip, 2) * size, 4);
  code.ifThen(
      code.both(code.compare(eq, lane, 0), emitter.placement.isFirstCopy(plan.layout)), [&] {
        for (auto [number, row] : llvm::enumerate(rows))
          code.storeWords(row.warpTotal, memory,
                          (rowOf(emitter, static_cast<int64_t>(number)) * warps + warp) * words);
      });
  gpu::BarrierOp::create(code);
}

Values TileScan::fromLane(const Values &values, const Index &source) {
  Index own = code.indices.mod(emitter.placement.thread, emitter.target.warpSize);
  return readLane(emitter, values, own + (source - lane) * laneStride);
}

Values TileScan::fromPartner(const Values &values, int64_t bit) {
  return code.shuffle(values, ShuffleMode::XOR, code.word(laneStride << bit),
                      emitter.target.warpSize);
}

Value TileScan::hasLaneBit(int64_t bit) {
  return code.compare(eq, code.indices.mod(code.indices.floorDiv(lane, int64_t{1} << bit), 2), 1);
}

/// Of two partner lanes, one takes both parts of every even run, and the other those of every odd
/// run. That leaves half as many runs to scan, for one shuffle a pair and one more to undo it.
Partials TileScan::fold(const Partials &runs, Row &row) {
  int64_t bit = std::ssize(row.firstHalves);
  Value takesOdd = hasLaneBit(bit);
  Partials &firsts = row.firstHalves.emplace_back(), folded;
  for (size_t even = 0; even < runs.size(); even += 2) {
    Values got = fromPartner(code.select(takesOdd, runs[even], runs[even + 1]), bit);
    firsts.push_back(code.select(takesOdd, got, runs[even]));
    folded.push_back(combiner.combine(firsts.back(), code.select(takesOdd, runs[even + 1], got)));
  }
  return folded;
}

void TileScan::unfold(Row &row) {
  Partials firsts = row.firstHalves.pop_back_val(), unfolded;
  int64_t bit = std::ssize(row.firstHalves);
  Value tookOdd = hasLaneBit(bit);
  for (auto [first, before] : llvm::zip(firsts, row.withinWarp)) {
    Values between = combiner.combine(before, first);
    if (unfolded.empty())
      between = code.select(code.compare(eq, lane, 0), first, between);
    Values got = fromPartner(code.select(tookOdd, before, between), bit);
    unfolded.append({code.select(tookOdd, got, before), code.select(tookOdd, between, got)});
  }
  row.withinWarp = unfolded;
}

TileScan::Row TileScan::scanRow(Partials runs) {
  Row row;
  // Small counts have a cheaper way, in `scanRuns`. Two runs are scanned sooner than folded.
  while (!combiner.mostInRun && runs.size() > 2 && runs.size() % 2 == 0 &&
         lanes >> row.firstHalves.size() > 1)
    runs = fold(runs, row);
  Values &total = row.warpTotal;
  for (const auto &[earlier, all] : scanRuns(runs, std::ssize(row.firstHalves))) {
    row.withinWarp.push_back(total.empty() ? earlier
                                           : code.select(code.compare(eq, lane, 0), total,
                                                         combiner.combine(total, earlier)));
    total = total.empty() ? all : combiner.combine(total, all);
  }
  return row;
}

TileScan::AcrossLanes TileScan::scanRun(Values run, int64_t folds) {
  if (lanes == 1)
    return {run, run};
  // After folds, a lane's low bits pick the run and its high bits the part: the order is rotated.
  IndexAlgebra &algebra = code.indices;
  auto rotated = [&](int64_t by) {
    return algebra.mod(lane, by) * (lanes / by) + algebra.floorDiv(lane, by);
  };
  int64_t folded = int64_t{1} << folds;
  bool isRotated = folded > 1 && folded < lanes;
  if (isRotated)
    run = fromLane(run, rotated(lanes / folded));
  Values through = scanLanes(emitter, combiner, run, lane, lanes, laneStride);
  Values earlier = isRotated ? fromLane(through, algebra.mod(rotated(folded) + lanes - 1, lanes))
                             : code.shuffle(through, ShuffleMode::UP, code.word(laneStride),
                                            emitter.target.warpSize);
  return {earlier, fromLane(through, lanes - 1)};
}

SmallVector<TileScan::AcrossLanes> TileScan::scanRuns(const Partials &runs, int64_t folds) {
  if (!combiner.mostInRun)
    return llvm::map_to_vector(runs, [&](const Values &run) { return scanRun(run, folds); });
  // Several small counts share a word, and so its shuffles.
  int64_t bits = llvm::Log2_64(*combiner.mostInRun * lanes) + 1;
  auto fieldOf = [&](const Values &word, int64_t field) {
    return Values{code.make<arith::AndIOp>(
        code.make<arith::ShRUIOp>(word[0], code.word(field * bits)), code.word((1 << bits) - 1))};
  };
  SmallVector<AcrossLanes> scanned;
  for (ArrayRef<Values> rest = runs; !rest.empty();) {
    int64_t fields = std::min(32 / bits, std::ssize(rest));
    Value word = code.word(0);
    for (int64_t field : llvm::seq(fields))
      word = code.make<arith::AddIOp>(
          word, code.make<arith::ShLIOp>(rest[field][0], code.word(field * bits)));
    AcrossLanes packed = scanRun({word}, folds);
    for (int64_t field : llvm::seq(fields))
      scanned.push_back({fieldOf(packed.earlier, field), fieldOf(packed.all, field)});
    rest = rest.drop_front(fields);
  }
  return scanned;
}

Values TileScan::partOf(const Index &row, int64_t part) {
  return code.loadWords(combiner.types(), memory,
                        (row * warps + part) * countWords(combiner.types()));
}

Values TileScan::totalOf(const Index &row) {
  Values total = partOf(row, 0);
  for (int64_t part = 1; part < warps; ++part)
    total = combiner.combine(total, partOf(row, part));
  return total;
}

void TileScan::prepareStarts() {
  for (auto [number, row] : llvm::enumerate(rows)) {
    if (!row.total.empty())
      continue;
    while (!row.firstHalves.empty())
      unfold(row);
    Index own = rowOf(emitter, static_cast<int64_t>(number));
    row.earlierWarps = row.total = warps == 1 ? row.warpTotal : partOf(own, 0);
    for (int64_t part = 1; part < warps; ++part) {
      row.earlierWarps = code.select(code.compare(eq, warp, part), row.total, row.earlierWarps);
      row.total = combiner.combine(row.total, partOf(own, part));
    }
  }
}

Partials TileScan::startsOf(int64_t number, Values &carry) {
  prepareStarts();
  const Row &row = rows[number];
  Values start =
      code.select(code.compare(eq, warp, 0), carry, combiner.combine(carry, row.earlierWarps));
  carry = combiner.combine(carry, row.total);
  Partials starts;
  for (const Values &before : row.withinWarp)
    starts.push_back(combiner.combine(start, before));
  starts[0] = code.select(code.compare(eq, lane, 0), start, starts[0]);
  return starts;
}

} // namespace warpfold
