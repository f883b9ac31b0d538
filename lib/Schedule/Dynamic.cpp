#include "Dynamic.h"

#include "Variants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Extents above the previous range's limit, up to this one's. The last has the limit 0, for none.
struct SizeRange {
  int64_t limit, typical;
};

SmallVector<SizeRange> rangesUpTo(ArrayRef<int64_t> limits, int64_t beyond) {
  auto ranges = llvm::map_to_vector(limits, [](int64_t limit) { return SizeRange{limit, limit}; });
  ranges.push_back({0, beyond});
  return ranges;
}

/// Leaves out what lies past a kernel's own limit, if it has one.
SmallVector<SizeRange> cutAt(SmallVector<SizeRange> ranges, int64_t limit) {
  if (limit > 0) {
    llvm::erase_if(
        ranges, [&](const SizeRange &range) { return range.limit == 0 || range.limit >= limit; });
    ranges.push_back({limit, limit});
  }
  return ranges;
}

/// A row that stays in registers for several sweeps needs a tile close to its length. A single
/// sweep loops, and so needs far fewer variants. But the more rows there are, the fewer workgroups
/// should share each, so the ranges of rows depend on how long they are.
SmallVector<SizeRange> rangesFor(KernelInfo &info, int loop, bool isFine, int64_t length) {
  if (info.fixedTile())
    return rangesUpTo({}, loop == info.reductionLoop ? 4096 * info.fixedTile() : 8);
  if (loop != info.reductionLoop) {
    const Access *dominant = dominantAccess(info);
    if (info.keepsOrder())
      return rangesUpTo({64}, 8192);
    if (info.reduces.empty())
      return rangesUpTo(loop == orderLoops(info)[0] && info.numLoops() > 1 ? ArrayRef<int64_t>({32})
                                                                           : ArrayRef<int64_t>(),
                        1 << 16);
    if (dominant && !contains(dominant->loops, loop))
      return rangesUpTo({1, 4, 8, 16, 32}, 64);
    if (isFine && info.numSweeps == 1 && length > 16384)
      return rangesUpTo({1, 2, 4, 8, 16, 32, 64, 128, 512}, 8192);
    if (isFine && length > 16384)
      return rangesUpTo({4, 16, 64, 512}, 8192);
    return isFine ? rangesUpTo({8, 64, 512}, 8192) : rangesUpTo({64}, 8192);
  }
  // The tiles of a scan must be about as many as its multiprocessors, up to a size at which offsets
  // outgrow 32 bits.
  if (info.numSweeps == 1 && info.keepsOrder() && info.numLoops() == 1)
    return rangesUpTo({256, 4096, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 30},
                      int64_t{1} << 32);
  if (info.numSweeps == 1)
    return rangesUpTo({32, 256, 1024, 4096, 16384, 1 << 17, 1 << 20}, 1 << 23);
  if (!isFine)
    return rangesUpTo({64, 1024, 4096, 16384, 65536}, 1 << 20);
  return rangesUpTo({64, 256, 1024, 2048, 4096, 8192, 12288, 16384, 32768, 65536, 1 << 17},
                    1 << 20);
}

Value negate(ImplicitLocOpBuilder &host, Value condition) {
  return arith::XOrIOp::create(host, condition, arith::ConstantIntOp::create(host, 1, 1));
}

class Specializer {
public:
  Specializer(KernelOp kernel, const Constraints &constraints, bool isFine)
      : kernel(kernel), constraints(constraints), info(kernel), isFine(isFine) {
    if (info.numSweeps > 1 && !info.keepsOrder() && !constraints.batchInvariant)
      for (KernelOp part : createSweepKernels(kernel))
        sweeps.push_back(std::make_unique<KernelInfo>(part));
  }

  /// With `onlyLongest`, one range serves every length of the reduction.
  LogicalResult run(bool onlyLongest = false) {
    // Two loops are told apart: the reduction, and the parallel loop that matters most.
    int outer = -1, depth = -1;
    for (int loop : orderLoops(info)) {
      if (info.extents[loop].asConstant())
        continue;
      setEstimate(loop, {0, 64});
      if (loop == info.reductionLoop)
        depth = loop;
      else if (outer < 0)
        outer = loop;
    }
    // Which access dominates depends on the sizes, so judge it at a small batch.
    auto rangesOf = [&](int loop, int64_t length) {
      return loop < 0 ? rangesUpTo({}, 0)
                      : cutAt(rangesFor(info, loop, isFine, length), kernel.getLimit(loop));
    };
    SmallVector<std::pair<SizeRange, SmallVector<SizeRange>>> ranges;
    for (const SizeRange &range : rangesOf(depth, 0))
      ranges.emplace_back(range, rangesOf(outer, depth < 0 && info.reductionLoop >= 0
                                                     ? info.estimateExtent(info.reductionLoop)
                                                     : range.typical));

    if (onlyLongest)
      ranges.erase(ranges.begin(), ranges.end() - 1);
    int64_t shorter = 0;
    for (const auto &[range, outerRanges] : ranges) {
      setEstimate(depth, range);
      int64_t covered = std::exchange(shorter, range.limit), fewerRows = 0;
      Value inDepth = isInside(depth, covered, range.limit);
      for (const SizeRange &rows : outerRanges) {
        setEstimate(outer, rows);
        std::vector<Choice> choices;
        constraints.otherSizes = sampleSizes({outer, fewerRows}, {depth, covered});
        bool isSplit = chooseForm(info, sweeps, constraints, choices);
        if (choices.empty())
          return failure();
        Value inRows = isInside(outer, std::exchange(fewerRows, rows.limit), rows.limit);
        for (auto [index, choice] : llvm::enumerate(choices)) {
          auto variant =
              cast<KernelOp>(OpBuilder(kernel).clone(isSplit ? *sweeps[index]->kernel : *kernel));
          attachChoice(variant, choice);
          SmallVector<int64_t> limits(info.numLoops(), 0);
          for (auto [loop, limit] : {std::pair(outer, rows.limit), std::pair(depth, range.limit)})
            if (loop >= 0)
              limits[loop] = limit;
          variant.setLimits(limits);
          for (Value condition :
               {isSplit ? Value(kernel.getCondition()) : Value(), inRows, inDepth})
            addCondition(variant, condition);
        }
      }
    }
    for (auto &part : sweeps)
      part->kernel.erase();
    kernel.erase();
    return success();
  }

private:
  void setEstimate(int loop, SizeRange range) {
    if (loop < 0)
      return;
    info.setEstimate(loop, range.typical, range.limit > 0);
    for (auto &part : sweeps)
      part->setEstimate(loop, range.typical, range.limit > 0);
  }

  /// Sizes between the estimates and the given lower ends of two loops, either of which may be -1.
  std::vector<Point> sampleSizes(std::pair<int, int64_t> outer, std::pair<int, int64_t> depth) {
    std::vector<Point> all;
    for (auto [outerShare, depthShare] :
         {std::pair(0.25, 0.8), std::pair(0.7, 0.25), std::pair(0.5, 0.55)}) {
      Point &sizes = all.emplace_back(llvm::map_to_vector<4>(
          llvm::seq(info.numLoops()), [&](int loop) { return info.estimateExtent(loop); }));
      for (auto [range, share] : {std::pair(outer, outerShare), std::pair(depth, depthShare)})
        if (auto [loop, above] = range; loop >= 0)
          sizes[loop] = std::llround(std::pow(sizes[loop], share) * std::pow(above + 1, 1 - share));
    }
    return all;
  }

  Value isInside(int loop, int64_t above, int64_t limit) {
    ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
    Value inside;
    for (auto [predicate, bound] : {std::pair(arith::CmpIPredicate::sgt, above),
                                    std::pair(arith::CmpIPredicate::sle, limit)}) {
      if (bound == 0)
        continue;
      Value holds = arith::CmpIOp::create(host, predicate, cast<Value>(kernel.getExtents()[loop]),
                                          arith::ConstantIndexOp::create(host, bound));
      inside = inside ? arith::AndIOp::create(host, inside, holds) : holds;
    }
    return inside;
  }

  KernelOp kernel;
  Constraints constraints;
  KernelInfo info;
  bool isFine;
  std::vector<std::unique_ptr<KernelInfo>> sweeps;
};

} // namespace

void addCondition(KernelOp kernel, Value condition) {
  if (!condition)
    return;
  OpBuilder host(kernel);
  if (Value old = kernel.getCondition())
    condition = arith::AndIOp::create(host, kernel.getLoc(), old, condition);
  kernel.getConditionMutable().assign(condition);
}

void attachChoice(KernelOp kernel, const Choice &choice) {
  kernel.setScheduleAttr(ScheduleAttr::get(kernel.getContext(), choice.schedule));
  kernel.setReason(llvm::formatv("cheapest by the cost model: {0:f1} us, bound by {1}",
                                 choice.estimate.ns / 1000, choice.estimate.bound)
                       .str());
}

bool chooseForm(KernelInfo &whole, MutableArrayRef<std::unique_ptr<KernelInfo>> sweeps,
                const Constraints &constraints, std::vector<Choice> &choices) {
  std::optional<Choice> fused = chooseSchedule(whole, constraints);
  if (!fused) {
    emitError(whole.kernel.getLoc())
        << "no schedule of this strategy fits the kernel " << whole.summary();
    return false;
  }
  double total = 0;
  for (auto &part : sweeps) {
    std::optional<Choice> choice =
        total < fused->estimate.ns ? chooseSchedule(*part, constraints) : std::nullopt;
    total += choice ? choices.emplace_back(*choice).estimate.ns : HUGE_VAL;
  }
  if (!sweeps.empty() && total < fused->estimate.ns)
    return true;
  choices = {*fused};
  return false;
}

LogicalResult scheduleDynamic(KernelOp kernel, const Constraints &constraints) {
  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  if (KernelOp narrow = createNarrowVariant(kernel)) {
    host.setInsertionPoint(narrow);
    Value fits = arith::CmpIOp::create(host, arith::CmpIPredicate::slt,
                                       cast<Value>(kernel.getExtents().back()),
                                       arith::ConstantIndexOp::create(host, INT32_MAX));
    addCondition(narrow, fits);
    addCondition(kernel, negate(host, fits));
    if (failed(Specializer(kernel, constraints, /*isFine=*/false).run(/*onlyLongest=*/true)))
      return failure();
    kernel = narrow;
  }
  Value isAligned;
  if (KernelOp aligned = createAlignedVariant(kernel, isAligned)) {
    addCondition(aligned, kernel.getCondition());
    addCondition(aligned, isAligned);
    host.setInsertionPoint(kernel);
    addCondition(kernel, negate(host, isAligned));
    if (failed(Specializer(aligned, constraints, /*isFine=*/true).run()))
      return failure();
  }
  return Specializer(kernel, constraints, /*isFine=*/!isAligned).run();
}

} // namespace warpfold
