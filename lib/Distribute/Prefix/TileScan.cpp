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

  Value isFirst = code.compare(eq, lane, 0);
  for (const Partials &row : runs) {
    Partials &before = withinWarp.emplace_back();
    Values &total = totals.emplace_back();
    for (const auto &[earlier, all] : scanRuns(row)) {
      // The first run of the first lane has nothing before it, which `startsOf` sees to.
      before.push_back(
          total.empty() ? earlier : code.select(isFirst, total, combiner.combine(total, earlier)));
      total = total.empty() ? all : combiner.combine(total, all);
    }
  }

  if (warps == 1 && emitter.placement.groups == 1 && !plan.looksBack && !emitter.info.counting)
    return;
  // Trips take turns with two copies, so that one barrier is enough.
  int64_t words = countWords(combiner.types()), size = plan.rows() * warps * words;
  memory = code.address(code.allocateShared(4 * size * (plan.hasLoop ? 2 : 1)),
                        code.indices.mod(trip, 2) * size, 4);
  code.ifThen(code.both(isFirst, emitter.placement.isFirstCopy(plan.layout)), [&] {
    for (auto [number, total] : llvm::enumerate(totals))
      code.storeWords(total, memory,
                      (rowOf(emitter, static_cast<int64_t>(number)) * warps + warp) * words);
  });
  gpu::BarrierOp::create(code);
}

TileScan::AcrossLanes TileScan::scanRun(const Values &run) {
  if (lanes == 1)
    return {run, run};
  int64_t warpSize = emitter.target.warpSize;
  Value own = code.emit(code.indices.mod(emitter.placement.thread, warpSize), code.getI32Type());
  Value last = code.make<arith::OrIOp>(own, code.word((lanes - 1) * laneStride));
  Values through = scanLanes(emitter, combiner, run, lane, lanes, laneStride);
  Values earlier = code.shuffle(through, ShuffleMode::UP, code.word(laneStride), warpSize);
  return {earlier, code.shuffle(through, ShuffleMode::IDX, last, warpSize)};
}

SmallVector<TileScan::AcrossLanes> TileScan::scanRuns(const Partials &row) {
  if (!combiner.mostInRun)
    return llvm::map_to_vector(row, [&](const Values &run) { return scanRun(run); });
  // Several small counts share a word, and so its shuffles.
  int64_t bits = llvm::Log2_64(*combiner.mostInRun * lanes) + 1;
  auto fieldOf = [&](const Values &word, int64_t field) {
    return Values{code.make<arith::AndIOp>(
        code.make<arith::ShRUIOp>(word[0], code.word(field * bits)), code.word((1 << bits) - 1))};
  };
  SmallVector<AcrossLanes> scanned;
  for (ArrayRef<Values> rest = row; !rest.empty();) {
    int64_t fields = std::min(32 / bits, std::ssize(rest));
    Value word = code.word(0);
    for (int64_t field : llvm::seq(fields))
      word = code.make<arith::AddIOp>(
          word, code.make<arith::ShLIOp>(rest[field][0], code.word(field * bits)));
    AcrossLanes packed = scanRun({word});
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

Partials TileScan::startsOf(int64_t number, Values &carry) {
  Values start = carry;
  for (int64_t part = 0; part < warps; ++part) {
    start = code.select(code.compare(eq, warp, part), carry, start);
    carry =
        combiner.combine(carry, warps == 1 ? totals[number] : partOf(rowOf(emitter, number), part));
  }
  Partials starts;
  for (const Values &before : withinWarp[number])
    starts.push_back(combiner.combine(start, before));
  starts[0] = code.select(code.compare(eq, lane, 0), start, starts[0]);
  return starts;
}

} // namespace warpfold
