#include "Space.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

enum { Scalar, WeightsAsRows, WeightsAsColumns, WarpgroupRows, WarpgroupColumns };

/// `Narrowing` halves the vectors up to three times. Its last setting doubles the one along the
/// depth instead, so that the four lanes of a matrix row cover a whole cache line.
constexpr int kWidened = 4;
/// The last setting of `DepthUnroll` covers the whole reduction in one trip.
constexpr int kWholeDepth = 4;
/// `Sharing` first gives clusters of 1 to 16, then splits that fill the chip this many times over.
/// A scan has only one split, of every tile.
constexpr int kClusterSettings = 5;
constexpr double kSplitWaves[] = {0.25, 0.5, 1, 2, 4, 8};
/// `Trim` keeps so many eighths of the warps or the unrolling along the outputs. Tiles of a power
/// of two often leave the last wave of workgroups half empty.
constexpr std::pair<int64_t Schedule::Tiling::*, int64_t> kTrims[] = {
    {&Schedule::Tiling::warps, 7},
    {&Schedule::Tiling::unroll, 7},
    {&Schedule::Tiling::warps, 6},
    {&Schedule::Tiling::unroll, 6}};
constexpr int64_t kPipelines[] = {0, 1, 2, 3, 4, 6};
constexpr int64_t kPrefetches[] = {0, 1, 2, 4};
/// A warpgroup pays from this many tokens, or where decoded weights make activations the larger
/// load. With the tokens as its 64 rows it needs more.
constexpr int64_t kTokensForWarpgroupRows = 9, kTokensForWarpgroupColumns = 24;

/// Bounds on one thread's unrolled code, which keep compile time short.
constexpr int64_t kMaxScalarOps = 2400, kMaxMatrixDepth = 384, kOpsToKeepOrder = 16;

int64_t ceilDiv(int64_t a, int64_t b) { return llvm::divideCeilSigned(a, b); }
int64_t powerAtLeast(int64_t value) { return static_cast<int64_t>(llvm::PowerOf2Ceil(value)); }

/// At most `most`, and no more than it takes to cover `count` in equally many steps.
int64_t balanced(int64_t count, int64_t most) { return ceilDiv(count, ceilDiv(count, most)); }

/// Whether the kernel's reductions are shared among threads, so that a strategy has a say.
bool isCooperative(KernelInfo &info) { return !info.reduces.empty() && !info.hasOrderedFold; }

/// Whether whole groups of points along `loop` share each element, as they do a scale, rather than
/// having a few of its bits each.
bool isPerGroup(const Access &access, int loop) {
  double stride = access.strides[loop];
  auto load = dyn_cast<LoadOp>(access.op);
  return load && isa<FloatType>(load.getType())
             ? stride < 1
             : stride * static_cast<double>(8 * access.elementBytes) < 1;
}

} // namespace

bool isWarpReduction(const Schedule &schedule, KernelInfo &info, const Target &target) {
  return !isCooperative(info) ||
         (!schedule.matrix && schedule.loops.back().lanes == target.warpSize &&
          llvm::all_of(ArrayRef(schedule.loops).drop_back(), [](const Schedule::Tiling &tiling) {
            return tiling.vector * tiling.unroll == 1;
          }));
}

int64_t Space::widestVector(const Access &access, int loop) {
  Point trial(info.numLoops(), 1);
  int64_t best = 1;
  double stride = access.strides[loop];
  for (trial[loop] = 2;
       stride > 0 &&
       static_cast<double>(trial[loop] * access.elementBytes) * stride <= kWidestAccessBytes &&
       info.extents[loop].divisor() % trial[loop] == 0;
       trial[loop] *= 2)
    if (static_cast<double>(info.widthOf(access, trial)) >=
        static_cast<double>(trial[loop]) * stride)
      best = trial[loop];
  return &access == dominantAccess(info) || isOrderFixedAlong(loop)
             ? std::max(best, info.packedVectorOf(access, loop, 128))
             : best;
}

Space::Space(KernelInfo &info, const Constraints &constraints)
    : info(info), constraints(constraints), depthLoop(info.reductionLoop),
      vectors(info.numLoops(), 1),
      isPerOutput(constraints.strategy == Strategy::WarpReduction && isCooperative(info)) {
  const Target &target = constraints.target;
  const Access *dominant = dominantAccess(info);
  for (int loop : orderLoops(info))
    if (loop != depthLoop)
      (!dominant || contains(dominant->loops, loop) ? outputLoops : reuseLoops).push_back(loop);
  llvm::stable_sort(reuseLoops,
                    [&](int a, int b) { return info.estimateExtent(a) > info.estimateExtent(b); });

  // Each large access gets whole vectors along the loop that it is contiguous in.
  int64_t points = 1;
  auto bySize = llvm::to_vector(llvm::make_pointer_range(info.accesses));
  llvm::stable_sort(bySize, [&](const Access *a, const Access *b) {
    return info.estimateBytes(*a) > info.estimateBytes(*b);
  });
  auto isLarge = [&](const Access &access) {
    return 8 * info.estimateBytes(access) >= info.estimateBytes(*bySize[0]);
  };
  for (const Access *access : bySize) {
    if (!info.isSwept(access->op) || info.isScattered(*access))
      continue;
    for (int loop = 0; loop < info.numLoops(); ++loop) {
      sharesOperands |= !access->isStore() && !contains(access->loops, loop) && info.numSweeps == 1;
      // How large an access is depends on the batch, and the order of a sum then must not.
      if (isOrderFixedAlong(loop)) {
        if (!isPerGroup(*access, loop))
          vectors[loop] = std::max(vectors[loop], widestVector(*access, loop));
        continue;
      }
      if (!isLarge(*access) || ((isPerOutput || info.counting) && loop != depthLoop))
        continue;
      int64_t vector =
          std::min(widestVector(*access, loop), std::max<int64_t>(128 / points * vectors[loop], 1));
      if (vector > vectors[loop])
        points *= vector / std::exchange(vectors[loop], vector);
    }
  }

  // Whole vectors make the order of a sum depend on where its row starts.
  if (info.unalignedRows && !constraints.batchInvariant) {
    std::ranges::fill(vectors, 1);
    vectors[depthLoop] = info.unalignedRows->widest;
  }

  if (info.keepsOrder() && !constraints.batchInvariant &&
      !isa_and_nonnull<PartitionOp>(info.counting))
    for (const Access *access : bySize)
      if (isLarge(*access))
        splitVector = std::max(splitVector, info.widthFromStart(*access));

  if (isCooperative(info) && !isPerOutput && onlyReduces(info) &&
      (!outputLoops.empty() || constraints.batchInvariant))
    unit = target.findMatrixUnit(info.reduces[0].getType(0).isInteger() ? 8 : 16);
  if (unit && !matchContractions(/*vector=*/1))
    unit = nullptr;

  bool sharesDepth = depthLoop >= 0 && !info.hasOrderedFold;
  ranges[Family] = 1 + lastFamily();
  ranges[Narrowing] = kWidened + 1;
  ranges[DepthLanes] = sharesDepth ? llvm::Log2_64(target.warpSize) + 1 : 1;
  // A scan that fills a multiprocessor leaves it idle while it waits for other workgroups.
  ranges[DepthWarps] = !sharesDepth ? 1 : info.keepsOrder() ? 5 : 6;
  ranges[OutputWarps] = 6;
  ranges[OutputUnroll] = isPerOutput ? 1 : 4;
  ranges[Trim] = sharesOperands && isCooperative(info) ? 1 + std::size(kTrims) : 1;
  ranges[ReuseUnroll] = isPerOutput || reuseLoops.empty() ? 1 : 5;
  ranges[DepthUnroll] = depthLoop >= 0 ? kWholeDepth + 1 : 1;
  int splits = info.keepsOrder()     ? info.reduces.empty()
               : info.numSweeps == 1 ? std::size(kSplitWaves)
                                     : 0;
  ranges[Sharing] = sharesDepth ? kClusterSettings + splits : 1;
  ranges[Pipeline] = depthLoop < 0 ? 1 : target.hasAsyncCopy ? std::size(kPipelines) : 2;
  ranges[Prefetch] = constraints.overlaps ? std::size(kPrefetches) : 1;
  fixed.fill(-1);
  if (isPerOutput || info.counting)
    fixed[DepthLanes] = ranges[DepthLanes] - 1;
  if (info.counting)
    ranges[OutputWarps] = ranges[OutputUnroll] = ranges[ReuseUnroll] = 1;
  if (int64_t tile = info.fixedTile()) {
    fixed[Sharing] = kClusterSettings, ranges[DepthUnroll] = 1;
    for (int64_t *vector : {&vectors[depthLoop], &splitVector})
      *vector = std::gcd(*vector, tile / kNumBuckets);
  }
  if (isa_and_nonnull<PartitionOp>(info.counting))
    vectors[depthLoop] = 1;
  if (constraints.batchInvariant && (isCooperative(info) || !info.prefixes.empty()))
    fixDepthOrder();
}

/// Finds how the unit takes each sum, when a lane holds vectors of this length along the depth.
bool Space::matchContractions(int64_t vector) {
  contractions.clear();
  for (ReduceOp reduce : info.reduces) {
    std::optional<Contraction> found = matchContraction(info, reduce, unit->depthOf(vector));
    if (!found || found->input.getIntOrFloatBitWidth() != unit->elementBits)
      return false;
    contractions.push_back(*found);
  }
  return true;
}

int Space::lastFamily() {
  if (!unit || unit->elementBits != 16 || constraints.target.warpgroup == 1 || reuseLoops.empty())
    return unit ? WeightsAsColumns : Scalar;
  int64_t tokens = info.estimateExtent(reuseLoops[0]);
  return tokens >= kTokensForWarpgroupColumns                             ? WarpgroupColumns
         : tokens >= kTokensForWarpgroupRows || contractions[0].decodes() ? WarpgroupRows
                                                                          : WeightsAsColumns;
}

/// Settles every knob that affects the order of a sum, from sizes that a batch does not change.
void Space::fixDepthOrder() {
  auto log2 = [](int64_t value, int most) {
    return std::min<int>(llvm::Log2_64(std::max<int64_t>(value, 1)), most);
  };
  int64_t length = info.estimateExtent(depthLoop), clusters = constraints.target.maxCluster;
  int64_t &vector = vectors[depthLoop];
  fixed[Family] = unit ? WeightsAsRows : Scalar;
  ranges[Narrowing] = kWidened;
  if (unit) {
    // Lanes that cover whole cache lines, then warps, then a pair of workgroups. A short rest is
    // loaded all at once.
    int64_t slots = countAlong(unit->lhs.registers, MatrixUnit::Depth);
    vector *= vector == 2 * slots && info.extents[depthLoop].divisor() % (2 * vector) == 0 ? 2 : 1;
    // The lanes of one instruction may have to stay within a group that shares a scale.
    while (!matchContractions(vector))
      vector /= 2;
    int64_t steps = ceilDiv(length, unit->depthOf(vector));
    fixed[DepthLanes] = 0;
    fixed[DepthWarps] = log2(steps, 3);
    steps = ceilDiv(steps, int64_t{1} << fixed[DepthWarps]);
    fixed[Sharing] = log2(steps / 2, log2(clusters, 1));
    steps = ceilDiv(steps, int64_t{1} << fixed[Sharing]);
    fixed[DepthUnroll] = steps * vector <= 64 ? kWholeDepth : vector < 16;
    return;
  }

  bool isContiguous = llvm::any_of(info.accesses, [&](const Access &access) {
    return access.strides[depthLoop] > 0 && access.strides[depthLoop] <= 1;
  });
  int64_t steps = ceilDiv(length, vector);
  if (!isPerOutput)
    fixed[DepthLanes] = log2(steps, isContiguous ? ranges[DepthLanes] - 1 : 2);
  steps = ceilDiv(steps, int64_t{1} << fixed[DepthLanes]);
  // Two steps a thread, then warps, then a cluster or a look-back.
  fixed[DepthUnroll] = log2(steps, 1);
  fixed[DepthWarps] = log2(steps >> fixed[DepthUnroll], 3);
  steps >>= fixed[DepthUnroll] + fixed[DepthWarps];
  fixed[Sharing] = !info.keepsOrder()                  ? log2(steps / 2, log2(clusters, 3))
                   : steps > 4 && info.reduces.empty() ? kClusterSettings
                                                       : 0;
  if (info.numSweeps > 1 || info.keepsOrder())
    fixed[DepthUnroll] += log2(info.keepsOrder() ? steps : steps >> fixed[Sharing], 2);
}

Space::Setting Space::confine(Setting setting) const {
  for (int knob = 0; knob < NumKnobs; ++knob)
    setting[knob] = fixed[knob] >= 0 ? fixed[knob] : std::min(setting[knob], ranges[knob] - 1);
  return setting;
}

std::vector<Space::Setting> Space::seeds() const {
  std::vector<Setting> all;
  // A short scan takes only the lanes that just cover it.
  int allLanes = ranges[DepthLanes] - 1;
  if (info.keepsOrder())
    allLanes =
        static_cast<int>(llvm::Log2_64_Ceil(std::max<int64_t>(roomAlong(depthLoop, vectors), 1)));
  for (int family = 0; family < ranges[Family]; ++family) {
    for (int depthWarps : {0, 3}) {
      for (int depthLanes : {0, 2, allLanes}) {
        Setting setting{};
        setting[Family] = family;
        setting[DepthLanes] = depthLanes;
        setting[DepthWarps] = depthWarps;
        if (family >= WarpgroupRows) {
          setting[DepthWarps] = setting[DepthLanes] = 0,
          setting[DepthUnroll] = std::min(depthLanes, 2);
          setting[OutputWarps] = depthWarps > 0 && family == WarpgroupRows ? 3 : 2;
          setting[Pipeline] = 1;
        }
        all.push_back(setting = confine(setting));
        // A scan's cluster has no loop, which no one knob can bring about.
        if (info.keepsOrder() && fixed[Sharing] < 0) {
          setting[Sharing] = kClusterSettings - 1, setting[DepthUnroll] = kWholeDepth;
          all.push_back(setting);
        }
      }
    }
  }
  return all;
}

/// How many tiles of the present size `loop` still holds.
int64_t Space::roomAlong(int loop, const Point &tile) const {
  return ceilDiv(info.estimateExtent(loop) + (loop == depthLoop ? lead : 0), tile[loop]);
}

bool Space::placeMatrix(const Setting &setting, Schedule &schedule, Point &tile) {
  // The weights' loop is the longest that the other operand does not move along. A dot has none.
  auto fits = [&](int rows, int columns) {
    return llvm::all_of(contractions,
                        [&](Contraction &sum) { return sum.orient(info, rows, columns); });
  };
  int weights = -1;
  for (int loop : outputLoops)
    if ((weights < 0 || info.estimateExtent(loop) > info.estimateExtent(weights)) && fits(loop, -1))
      weights = loop;
  if (weights < 0 && !constraints.batchInvariant)
    return false;
  int tokens = !reuseLoops.empty() && fits(weights, reuseLoops[0]) ? reuseLoops[0] : -1;
  auto [rows, columns] = setting[Family] == WeightsAsColumns || setting[Family] == WarpgroupColumns
                             ? std::pair(tokens, weights)
                             : std::pair(weights, tokens);
  if (setting[Family] >= WarpgroupRows) {
    if (tokens < 0)
      return false;
    schedule.warpgroup = constraints.target.warpgroup;
  }
  schedule.matrix = {rows, columns};
  if (rows >= 0)
    tile[rows] *= unit->accumulator.tileSize(MatrixUnit::Row);
  if (columns >= 0)
    tile[columns] *= unit->accumulator.tileSize(MatrixUnit::Column);

  // With the weights contiguous the other way, the activations still want vectors along the depth.
  int64_t slots = countAlong(unit->lhs.registers, MatrixUnit::Depth);
  Schedule::Tiling &depth = schedule.loops[depthLoop];
  depth.vector = std::max(depth.vector, std::gcd(slots, info.extents[depthLoop].divisor()));
  depth.unroll = slots / std::gcd(slots, depth.vector);
  tile[depthLoop] = depth.vector * depth.unroll * countAlong(unit->lhs.lanes, MatrixUnit::Depth);
  return setting[DepthLanes] == 0 || fixed[DepthLanes] >= 0;
}

bool Space::placeLanes(const Setting &setting, Schedule &schedule, Point &tile) {
  int64_t free = constraints.target.warpSize;
  auto give = [&](int loop, int64_t lanes) {
    schedule.loops[loop].lanes *= lanes, tile[loop] *= lanes, free /= lanes;
  };
  if (depthLoop >= 0) {
    int64_t lanes = int64_t{1} << setting[DepthLanes];
    if (fixed[DepthLanes] < 0 && lanes > powerAtLeast(roomAlong(depthLoop, tile)))
      return false;
    give(depthLoop, lanes);
  }
  for (int loop : llvm::concat<int>(outputLoops, reuseLoops))
    give(loop, std::min(free, powerAtLeast(roomAlong(loop, tile))));
  return free == 1 || !info.keepsOrder() || fixed[DepthLanes] >= 0 ||
         roomAlong(depthLoop, tile) == 1;
}

bool Space::placeOutputs(const Setting &setting, Schedule &schedule, Point &tile) {
  SmallVector<int> loops(outputLoops);
  if (schedule.matrix)
    llvm::erase_if(loops, [&](int loop) {
      return loop != schedule.matrix->rows && loop != schedule.matrix->columns;
    });
  auto spread = [&](ArrayRef<int> over, int power, int64_t Schedule::Tiling::*field) {
    int64_t wanted = int64_t{1} << power;
    for (int loop : over) {
      int64_t count = balanced(roomAlong(loop, tile), wanted);
      schedule.loops[loop].*field = count, tile[loop] *= count;
      wanted /= powerAtLeast(count);
    }
    return wanted == 1;
  };
  if (!spread(loops, setting[OutputUnroll], &Schedule::Tiling::unroll) ||
      !spread(reuseLoops, setting[ReuseUnroll], &Schedule::Tiling::unroll))
    return false;
  // Warps that read the same weights belong in one workgroup.
  loops.insert(loops.begin(), reuseLoops.begin(), reuseLoops.end());
  return spread(loops, setting[OutputWarps], &Schedule::Tiling::warps);
}

/// A warpgroup takes as many tokens as it can, and has its warps along the rows.
bool Space::placeWarpgroup(const Setting &setting, Schedule &schedule, Point &tile) {
  auto [rows, columns] = *schedule.matrix;
  auto give = [&](int loop, int64_t Schedule::Tiling::*field, int64_t count) {
    schedule.loops[loop].*field = count, tile[loop] *= count;
  };
  int64_t unroll = int64_t{1} << setting[OutputUnroll];
  give(rows, &Schedule::Tiling::warps, int64_t{1} << setting[OutputWarps]);
  if (setting[Family] == WarpgroupColumns) {
    give(columns, &Schedule::Tiling::unroll,
         2 * unroll / std::min<int64_t>(schedule.loops[columns].vector, 2));
    return setting[ReuseUnroll] == 0 && tile[rows] < 64 + info.estimateExtent(rows);
  }
  give(rows, &Schedule::Tiling::unroll, unroll);
  give(columns, &Schedule::Tiling::unroll, balanced(roomAlong(columns, tile), kMaxSharedFragments));
  return setting[ReuseUnroll] == 0;
}

bool Space::trim(const Setting &setting, Schedule &schedule, Point &tile) {
  if (setting[Trim] == 0)
    return true;
  auto [field, eighths] = kTrims[setting[Trim] - 1];
  for (int loop : outputLoops) {
    int64_t &count = schedule.loops[loop].*field;
    if (count * eighths % 8 == 0 && roomAlong(loop, tile) > 8) {
      count = count * eighths / 8, tile[loop] = tile[loop] * eighths / 8;
      return true;
    }
  }
  return false;
}

bool Space::placeDepth(const Setting &setting, Schedule &schedule, Point &tile) {
  const Target &target = constraints.target;
  Schedule::Tiling &depth = schedule.loops[depthLoop];
  depth.warps = int64_t{1} << setting[DepthWarps];
  int64_t room = roomAlong(depthLoop, tile);
  tile[depthLoop] *= depth.warps;
  if (int64_t whole = info.fixedTile()) {
    depth.unroll = std::max<int64_t>(whole / tile[depthLoop], 1);
    schedule.split = Schedule::kEveryTile;
    return setting[Pipeline] == 0 && schedule.prefetch <= 1;
  }
  if (fixed[DepthWarps] < 0 && depth.warps > powerAtLeast(room))
    return false;

  int64_t steps = roomAlong(depthLoop, tile), unroll = int64_t{1} << setting[DepthUnroll];
  if (setting[Sharing] < kClusterSettings) {
    schedule.cluster = int64_t{1} << setting[Sharing];
    if (schedule.cluster > powerAtLeast(steps))
      return false;
  } else if (info.keepsOrder()) {
    schedule.split = Schedule::kEveryTile;
    depth.unroll = unroll;
    return (unroll < steps || fixed[Sharing] >= 0) && setting[Pipeline] == 0 &&
           schedule.prefetch <= 1;
  } else {
    double tiles = 1;
    for (int loop = 0; loop < depthLoop; ++loop)
      tiles *= static_cast<double>(roomAlong(loop, tile));
    auto wanted = static_cast<int64_t>(kSplitWaves[setting[Sharing] - kClusterSettings] *
                                       static_cast<double>(target.multiprocessors) / tiles);
    if (wanted < 2 || steps < 2)
      return false;
    schedule.split =
        balanced(setting[DepthUnroll] == kWholeDepth ? steps : ceilDiv(steps, unroll), wanted);
  }
  steps = ceilDiv(steps, schedule.cluster * schedule.split);
  if (setting[DepthUnroll] != kWholeDepth && unroll > powerAtLeast(steps))
    return false;
  unroll = setting[DepthUnroll] == kWholeDepth ? steps : balanced(steps, unroll);
  depth.unroll *= unroll;

  int64_t trips = ceilDiv(steps, unroll);
  schedule.pipeline = kPipelines[setting[Pipeline]];
  if (trips == 1 && info.isBounded(depthLoop))
    return schedule.pipeline <= (info.numSweeps > 1 ? 1 : 0) && schedule.prefetch <= 1;
  return schedule.pipeline <= trips && schedule.prefetch < 2 * trips;
}

std::optional<Schedule> Space::build(const Setting &setting) {
  if (setting != confine(setting))
    return std::nullopt;
  Schedule schedule;
  schedule.prefetch = kPrefetches[setting[Prefetch]];
  Point tile = vectors;
  if (setting[Sharing] >= kClusterSettings)
    tile[depthLoop] = std::max(tile[depthLoop], splitVector);
  if (setting[Narrowing] == kWidened) {
    if (setting[Family] != Scalar && tile[depthLoop] == 1)
      tile[depthLoop] = countAlong(unit->lhs.registers, MatrixUnit::Depth);
    if (setting[Family] == Scalar || info.extents[depthLoop].divisor() % (2 * tile[depthLoop]) != 0)
      return std::nullopt;
    tile[depthLoop] *= 2;
  } else if (setting[Narrowing] > 0) {
    // A fixed order of the sum fixes the vector along it.
    MutableArrayRef<int64_t> free = MutableArrayRef(tile).drop_back(fixed[Family] >= 0);
    if (free.empty() || *llvm::max_element(free) >> setting[Narrowing] == 0)
      return std::nullopt;
    for (int64_t &vector : free)
      vector = std::max<int64_t>(vector >> setting[Narrowing], 1);
  }
  for (int64_t vector : tile)
    schedule.loops.push_back({vector});
  lead = info.unalignedRows && setting[Family] == Scalar
             ? info.unalignedRows->leadFor(tile[depthLoop])
             : 0;

  if (!(setting[Family] == Scalar ? placeLanes(setting, schedule, tile)
                                  : placeMatrix(setting, schedule, tile)) ||
      !(schedule.warpgroup > 1 ? placeWarpgroup(setting, schedule, tile)
                               : placeOutputs(setting, schedule, tile)) ||
      !trim(setting, schedule, tile) ||
      !(depthLoop >= 0 ? placeDepth(setting, schedule, tile) : schedule.prefetch <= 1))
    return std::nullopt;

  double points = 1;
  for (const Schedule::Tiling &tiling : schedule.loops)
    points *= static_cast<double>(tiling.vector) * static_cast<double>(tiling.unroll);
  // One instruction of a warpgroup covers all its columns.
  if (schedule.warpgroup > 1) {
    const Schedule::Tiling &across = schedule.loops[schedule.matrix->columns];
    points /= std::max(static_cast<double>(across.vector * across.unroll) / 2, 1.0);
  }
  auto ops = static_cast<double>(info.kernel.getBody()->getOperations().size());
  bool isSmallest = setting[OutputUnroll] + setting[ReuseUnroll] == 0 &&
                    setting[DepthUnroll] == std::max(fixed[DepthUnroll], 0);
  ops += info.keepsOrder() ? kOpsToKeepOrder : 0;
  if (!isSmallest && (schedule.matrix ? points > kMaxMatrixDepth
                                      : points * std::max(ops - 6, 4.0) > kMaxScalarOps))
    return std::nullopt;
  // Vector distribution is there to share an operand among outputs wherever one can be.
  if (constraints.strategy == Strategy::VectorDistribute && !constraints.batchInvariant &&
      sharesOperands && isCooperative(info) && isWarpReduction(schedule, info, constraints.target))
    return std::nullopt;
  return schedule;
}

} // namespace warpfold
