#include "warpfold/Schedule/Distribution.h"

#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

/// Bounds on the code that one schedule can unroll to.
constexpr int64_t kMaxPoints = 8192, kMaxAccumulators = 256, kMaxPartReads = 1024;

template <typename... Values>
llvm::Error refuse(const char *format, Values... values) {
  return llvm::createStringError(llvm::formatv(format, values...).str());
}

void append(Digits &digits, int loop, int64_t size, int64_t step) {
  if (size > 1)
    digits.push_back({loop, size, step});
}

/// Lane digits are kept as single bits, since each is one shuffle.
void appendBits(Digits &lanes, int loop, int64_t size, int64_t step) {
  for (int64_t bit = 1; bit < size; bit *= 2)
    lanes.push_back({loop, 2, step * bit});
}

int64_t widthInWholeTile(KernelInfo &info, const Schedule &schedule, const Access &access) {
  return std::gcd(schedule.loops.back().vector, info.widthFromStart(access));
}

class Planner {
public:
  Planner(KernelInfo &info, const Target &target, const Schedule &schedule)
      : info(info), target(target), schedule(schedule), depthLoop(info.reductionLoop) {
    plan.schedule = schedule;
  }

  llvm::Error run();

  Distribution plan;

private:
  llvm::Error checkFields();
  llvm::Error matchMatrix();
  llvm::Error planWarpgroup();
  Layout placeFragment(const Layout &fragment, LoopSet loops) const;
  Layout place(LoopSet loops, Layout layout) const;
  llvm::Error planOrder();
  llvm::Error checkResources();

  KernelInfo &info;
  const Target &target;
  const Schedule &schedule;
  int depthLoop;
  /// For each loop, the stretch that the lanes of one instruction cover, in vectors.
  Point spans;
};

llvm::Error Planner::checkFields() {
  if (std::ssize(schedule.loops) != info.numLoops())
    return refuse("it tiles {0} loops, but the kernel has {1}", schedule.loops.size(),
                  info.numLoops());
  double points = 1, lanes = 1, threads = static_cast<double>(target.warpSize);
  for (const Schedule::Tiling &tiling : schedule.loops) {
    points *= static_cast<double>(tiling.vector * tiling.unroll);
    lanes *= static_cast<double>(tiling.lanes);
    threads *= static_cast<double>(tiling.warps);
    if (!llvm::isPowerOf2_64(tiling.lanes))
      return refuse("each count of lanes must be a power of two, not {0}", tiling.lanes);
  }
  if (schedule.matrix && lanes > 1)
    return refuse("it sets lanes, but the matrix unit decides them");
  if (lanes > static_cast<double>(target.warpSize))
    return refuse("it needs {0:f0} lanes, but a warp on {1} has {2}", lanes, target.name,
                  target.warpSize);
  if (threads > kMaxThreads)
    return refuse("it needs {0:f0} threads, but a workgroup has at most {1}", threads, kMaxThreads);
  if (points > kMaxPoints)
    return refuse("it gives each thread {0:f0} points, but the limit is {1}", points, kMaxPoints);
  plan.threads = static_cast<int64_t>(threads);

  if (schedule.cluster > target.maxCluster || !llvm::isPowerOf2_64(schedule.cluster))
    return refuse("it needs a cluster of {0}, but {1} has powers of two up to {2}",
                  schedule.cluster, target.name, target.maxCluster);
  if (schedule.residents * plan.threads > target.residentThreads ||
      schedule.residents > target.residentWorkgroups)
    return refuse("{0} workgroups of {1} threads do not fit on a multiprocessor of {2}",
                  schedule.residents, plan.threads, target.name);
  if (schedule.cluster > 1 && schedule.split != 1)
    return refuse("it has both a split and a cluster");
  if (schedule.pipeline > 1 && !target.hasAsyncCopy)
    return refuse("a pipeline of {0} needs asynchronous copies, which {1} lacks", schedule.pipeline,
                  target.name);
  if (schedule.warpgroup > 1 && schedule.warpgroup != target.warpgroup)
    return refuse("it needs a warpgroup of {0}, but {1} has {2}", schedule.warpgroup, target.name,
                  target.warpgroup == 1 ? "none"
                                        : std::to_string(target.warpgroup) + " warps in one");
  if (schedule.warpgroup > 1 && !schedule.matrix)
    return refuse("a warpgroup needs the matrix unit");
  bool isShared = schedule.cluster > 1 || schedule.split != 1;
  if (isShared && info.reduces.empty() && !info.keepsOrder())
    return refuse("it splits the reduction, but the kernel has none");
  if (schedule.splitsEveryTile() && !info.reduces.empty())
    return refuse("`split = all` is for kernels that scan, select or sort, and do not also reduce");
  if (schedule.split > 1 && info.keepsOrder())
    return refuse("this kernel needs its points in order, so the only split it takes is `all`");
  if (schedule.split > 1 && info.numSweeps > 1)
    return refuse("a split allows one sweep, but the kernel makes {0}; use a cluster",
                  info.numSweeps);
  if (info.hasOrderedFold &&
      (isShared || schedule.loops.back().lanes * schedule.loops.back().warps > 1))
    return refuse("it shares the reduction among threads, but this fold must run in order");
  return llvm::Error::success();
}

/// A fragment's axes, renamed to the kernel's loops and stretched by their vectors.
Layout Planner::placeFragment(const Layout &fragment, LoopSet loops) const {
  int loopOf[] = {schedule.matrix->rows, schedule.matrix->columns};
  auto rename = [&](const Digit &digit) -> Digit {
    int loop = digit.loop == Digit::kCopy ? Digit::kCopy : loopOf[digit.loop];
    return {loop, digit.size, loop < 0 ? 0 : digit.step * schedule.loops[loop].vector};
  };
  Layout layout;
  // The order of the depth is free as long as both operands agree, so a lane takes whole vectors.
  int64_t depthStep = schedule.loops[depthLoop].vector;
  for (const Digit &digit : fragment.registers)
    if (digit.loop != MatrixUnit::Depth)
      layout.registers.push_back(rename(digit));
  for (const Digit &digit : fragment.lanes) {
    Digit renamed =
        digit.loop != MatrixUnit::Depth
            ? rename(digit)
            : Digit{depthLoop, digit.size, std::exchange(depthStep, depthStep * digit.size)};
    appendBits(layout.lanes, renamed.loop, renamed.size, renamed.step);
  }
  return place(loops, layout);
}

/// Adds the schedule's registers along `loops`, and its warps.
Layout Planner::place(LoopSet loops, Layout layout) const {
  for (int loop : plan.order)
    if (contains(loops, loop))
      append(layout.registers, loop, schedule.loops[loop].vector, 1);
  for (int loop : plan.order) {
    const Schedule::Tiling &tiling = schedule.loops[loop];
    int64_t block = tiling.vector * spans[loop];
    if (contains(loops, loop))
      append(layout.registers, loop, tiling.unroll, block);
    append(layout.warps, loop, tiling.warps, block * tiling.unroll);
  }
  // The warps of a warpgroup are neighbours.
  if (schedule.warpgroup > 1)
    std::ranges::stable_partition(layout.warps,
                                  [&](const Digit &d) { return d.loop == schedule.matrix->rows; });
  return layout;
}

llvm::Error Planner::matchMatrix() {
  auto [rows, columns] = *schedule.matrix;
  if ((rows == columns && rows >= 0) || std::max(rows, columns) >= info.numLoops() - 1)
    return refuse("'matrix' must name two different parallel loops");
  if (!onlyReduces(info))
    return refuse("the matrix unit needs a kernel that sweeps once and only sums");
  plan.unit = target.findMatrixUnit(info.reduces[0].getType(0).isInteger() ? 8 : 16);
  if (!plan.unit)
    return refuse("{0} has no matrix unit for this type", target.name);

  const Schedule::Tiling &depth = schedule.loops[depthLoop];
  spans[depthLoop] = countAlong(plan.unit->lhs.lanes, MatrixUnit::Depth);
  int64_t slots = countAlong(plan.unit->lhs.registers, MatrixUnit::Depth);
  if (depth.vector * depth.unroll % slots != 0)
    return refuse(
        "a lane holds {0} points of the reduction, but the matrix unit takes {1} at a time",
        depth.vector * depth.unroll, slots);
  for (ReduceOp reduce : info.reduces) {
    std::optional<Contraction> found =
        matchContraction(info, reduce, plan.unit->depthOf(depth.vector));
    if (!found || found->input.getIntOrFloatBitWidth() != plan.unit->elementBits)
      return refuse("the matrix unit needs a sum of products of f16, bf16 or i8");
    if (!found->orient(info, rows, columns))
      return refuse("the matrix unit needs one operand without loop {0} and one without loop {1}",
                    rows, columns);
    plan.contractions.push_back(*found);
  }

  if (rows >= 0)
    spans[rows] = plan.unit->accumulator.tileSize(MatrixUnit::Row);
  if (columns >= 0)
    spans[columns] = plan.unit->accumulator.tileSize(MatrixUnit::Column);
  auto without = [](int loop) { return loop < 0 ? ~LoopSet{0} : ~(LoopSet{1} << loop); };
  plan.layout = placeFragment(plan.unit->accumulator, without(depthLoop));
  plan.lhs = placeFragment(plan.unit->lhs, without(columns));
  plan.rhs = placeFragment(plan.unit->rhs, without(rows));
  return schedule.warpgroup > 1 ? planWarpgroup() : llvm::Error::success();
}

/// Shares the making of the right operand among the warps along the rows.
llvm::Error Planner::planWarpgroup() {
  auto [rows, columns] = *schedule.matrix;
  if (plan.unit->elementBits != 16 || rows < 0 || columns < 0 ||
      schedule.loops[rows].warps % schedule.warpgroup != 0)
    return refuse(
        "a warpgroup needs 16-bit floats, columns, and a multiple of {0} warps along the rows",
        schedule.warpgroup);
  const Schedule::Tiling &across = schedule.loops[columns], &depth = schedule.loops[depthLoop];
  int64_t slots = countAlong(plan.unit->rhs.registers, MatrixUnit::Depth);
  int64_t tiles = across.vector * across.unroll;
  if (countOf(plan.rhs.registers) != tiles * depth.vector * depth.unroll ||
      countOf(plan.rhs.warps) != schedule.loops[rows].warps * depth.warps ||
      tiles > kMaxSharedFragments || depth.vector % slots != 0)
    return refuse(
        "besides its rows, a warpgroup takes only a depth in vectors of {0}, and up to {1} "
        "tiles of columns",
        slots, kMaxSharedFragments);
  plan.fragmentBytes = countOf(plan.rhs.registers) / slots * depth.warps * kSharedFragmentBytes;

  Digits warps;
  int64_t idle = plan.rhs.warps[0].size;
  for (Digit &held : llvm::reverse(plan.rhs.registers)) {
    // A vector stays long enough for a wide load, and for packed codes to decode in pairs.
    int64_t least = held.step > 1 ? 1 : std::gcd(held.size, held.size >= 64 ? 16 : 8);
    int64_t share = std::gcd(idle, held.size / least);
    held.size /= share, idle /= share;
    append(warps, held.loop, share, held.step * held.size);
  }
  append(warps, Digit::kCopy, idle, 0);
  warps.append(plan.rhs.warps.begin() + 1, plan.rhs.warps.end());
  plan.rhs.warps = warps;
  return llvm::Error::success();
}

/// Checks what a scan, select or sort needs of the schedule, and counts its shared memory.
llvm::Error Planner::planOrder() {
  const Schedule::Tiling &depth = schedule.loops[depthLoop];
  if (schedule.cluster > 1 && plan.hasLoop)
    return refuse("a cluster must cover all of a scan's row at once");
  if (info.counting && (plan.rows() > 1 || depth.lanes < target.warpSize))
    return refuse("a select or sort needs one row in a tile, with all {0} lanes along it",
                  target.warpSize);
  if (int64_t tile = info.fixedTile()) {
    if (!schedule.splitsEveryTile() || plan.tile.back() != tile || plan.threads < kNumBuckets)
      return refuse(
          "this step of a sort needs `split = all`, a tile of {0} and at least {1} threads", tile,
          kNumBuckets);
    if (isa<PartitionOp>(info.counting) && depth.vector > 1)
      return refuse("a partition keeps the order only with a vector of 1");
  }

  // Twice the warps' totals, and what comes from other workgroups.
  auto scanBytes = [&](int64_t words) {
    return 4 * words * plan.rows() * (2 * depth.warps + schedule.cluster) + 4 * kWidestAccessBytes;
  };
  for (PrefixOp prefix : info.prefixes)
    plan.sharedBytes += scanBytes(countWords(prefix.getResultTypes())) * info.numSweeps;
  if (!info.counting)
    return llvm::Error::success();
  plan.sharedBytes += scanBytes(3);
  if (info.fixedTile())
    plan.sharedBytes += 4 * kNumBuckets * (isa<PartitionOp>(info.counting) ? depth.warps + 2 : 8);
  for (const Access &access : info.accesses)
    plan.sharedBytes += info.isScattered(access) ? plan.tile.back() * access.elementBytes : 0;
  return llvm::Error::success();
}

llvm::Error Planner::checkResources() {
  int64_t accumulators = countOf(plan.partial.registers) * countWords(info.reduces);
  if (accumulators > kMaxAccumulators)
    return refuse("it needs {0} accumulators in a thread, but the limit is {1}", accumulators,
                  kMaxAccumulators);
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    int64_t words = countWords(info.reducesIn(sweep));
    for (const Exchange &step : plan.exchanges) {
      int64_t reads = step.parts / step.readerSpan(depthLoop) * countOf(step.to.registers) * words;
      if (reads > kMaxPartReads)
        return refuse("a thread would read {0} partial results, but the limit is {1}", reads,
                      kMaxPartReads);
      plan.sharedBytes += step.sharedBytes(words);
    }
    for (const LoadPlan &load : plan.loads[sweep])
      plan.sharedBytes += schedule.pipeline * load.ringBytes;
  }
  llvm::SmallDenseSet<Value> rightOperands;
  for (const Contraction &contraction : plan.contractions)
    if (rightOperands.insert(contraction.rhs).second)
      plan.sharedBytes += plan.fragmentBytes * (plan.hasLoop ? 2 : 1);
  if (plan.sharedBytes > target.maxSharedBytes)
    return refuse("it needs {0} bytes of shared memory, but {1} has {2}", plan.sharedBytes,
                  target.name, target.maxSharedBytes);
  return llvm::Error::success();
}

llvm::Error Planner::run() {
  if (llvm::Error error = checkFields())
    return error;
  plan.order = orderLoops(info);
  for (const Schedule::Tiling &tiling : schedule.loops)
    spans.push_back(tiling.lanes);

  if (schedule.matrix) {
    if (llvm::Error error = matchMatrix())
      return error;
  } else {
    for (int loop : plan.order)
      appendBits(plan.layout.lanes, loop, spans[loop], schedule.loops[loop].vector);
    appendBits(plan.layout.lanes, Digit::kCopy, target.warpSize / countOf(plan.layout.lanes), 0);
    plan.layout = place(~LoopSet{0}, plan.layout);
  }
  for (auto [tiling, span] : llvm::zip(schedule.loops, spans))
    plan.tile.push_back(tiling.vector * span * tiling.unroll * tiling.warps);

  plan.partial = plan.layout;
  llvm::erase_if(plan.partial.registers, [&](const Digit &digit) {
    return digit.loop == depthLoop || digit.loop == Digit::kCopy ||
           info.extents[digit.loop].asConstant().value_or(INT64_MAX) <= digit.step;
  });
  if (depthLoop >= 0) {
    int64_t length = info.estimateExtent(depthLoop), vector = schedule.loops.back().vector;
    if (info.unalignedRows && !plan.unit) {
      plan.rowAlignment = info.unalignedRows->alignmentFor(vector);
      length += info.unalignedRows->leadFor(vector);
    }
    int64_t tiles = llvm::divideCeilSigned(length, plan.tile.back());
    plan.groups = schedule.splitsEveryTile() ? std::max<int64_t>(tiles, 1)
                                             : schedule.split * schedule.cluster;
    plan.trips = llvm::divideCeilSigned(tiles, plan.groups);
    plan.hasLoop = !schedule.splitsEveryTile() && (plan.trips > 1 || !info.isBounded(depthLoop));
    auto partition = dyn_cast_or_null<PartitionOp>(info.counting);
    plan.looksBack = schedule.splitsEveryTile() &&
                     (info.fixedTile() == 0 || (partition && partition.getChained()));
    plan.exchanges =
        planExchanges(plan.partial, depthLoop, schedule, /*spread=*/info.numSweeps == 1);
  }
  if (plan.unit) {
    // A scale is read once for each run over which it is constant, in the accumulator's layout.
    int64_t run = 0;
    for (const Contraction &contraction : plan.contractions)
      run = std::gcd(run, contraction.scaleRun);
    const Schedule::Tiling &depth = schedule.loops.back();
    int64_t warpDepth = depth.vector * spans.back() * depth.unroll;
    run = std::gcd(run, warpDepth);
    plan.scales = plan.layout;
    append(plan.scales.registers, depthLoop, warpDepth / run, run);
  }
  plan.loads = planLoads(info, plan);
  if (info.keepsOrder())
    if (llvm::Error error = planOrder())
      return error;
  return checkResources();
}

} // namespace

const Access *dominantAccess(KernelInfo &info) {
  auto *largest = llvm::max_element(info.accesses, [&](const Access &a, const Access &b) {
    return info.estimateBytes(a) < info.estimateBytes(b);
  });
  return largest == info.accesses.end() ? nullptr : largest;
}

SmallVector<int> orderLoops(KernelInfo &info) {
  const Access *dominant = dominantAccess(info);
  auto keyOf = [&](int loop) {
    double stride = dominant ? dominant->strides[loop] : 0;
    return std::pair(stride > 0 ? stride : HUGE_VAL, -loop);
  };
  auto order = llvm::to_vector(llvm::seq(info.numLoops()));
  llvm::sort(order, [&](int a, int b) { return keyOf(a) < keyOf(b); });
  return order;
}

int64_t registersAlong(const Layout &layout, LoopSet loops) {
  int64_t count = 1;
  for (const Digit &digit : layout.registers)
    count *= contains(loops, digit.loop) ? digit.size : 1;
  return count;
}

int64_t warpsRepeating(const Layout &layout, LoopSet loops) {
  int64_t count = 1;
  for (const Digit &digit : layout.warps)
    count *= contains(loops, digit.loop) ? 1 : digit.size;
  return count;
}

int64_t countWords(TypeRange types) {
  int64_t words = 0;
  for (Type type : types)
    words += type.isIndex() || type.getIntOrFloatBitWidth() > 32 ? 2 : 1;
  return words;
}

int64_t countWords(ArrayRef<ReduceOp> reduces) {
  int64_t words = 0;
  for (ReduceOp reduce : reduces)
    words += countWords(reduce.getResultTypes());
  return words;
}

bool Distribution::straddlesEnd(KernelInfo &info, const Access &access) const {
  return schedule.splitsEveryTile() &&
         info.extents.back().divisor() % widthInWholeTile(info, schedule, access) != 0;
}

int64_t Distribution::widthOf(KernelInfo &info, const Access &access, const Layout &held) const {
  if (straddlesEnd(info, access))
    return widthInWholeTile(info, schedule, access);
  return rowAlignment > 1 && info.isSwept(access.op)
             ? rowAlignment
             : info.widthOf(access, held.vectors(info.numLoops()));
}

llvm::Expected<Distribution> Distribution::get(KernelInfo &info, const Target &target,
                                               const Schedule &schedule) {
  Planner planner(info, target, schedule);
  if (llvm::Error error = planner.run())
    return error;
  return std::move(planner.plan);
}

FailureOr<Distribution> distributionOf(KernelInfo &info, const Target &target,
                                       const Schedule &schedule) {
  llvm::Expected<Distribution> plan = Distribution::get(info, target, schedule);
  if (plan)
    return std::move(*plan);
  InFlightDiagnostic error = emitError(info.kernel.getLoc())
                             << "the schedule cannot apply: " << llvm::toString(plan.takeError());
  error.attachNote() << "the kernel is " << info.summary()
                     << "; remove the schedule to have one chosen";
  return failure();
}

} // namespace warpfold
