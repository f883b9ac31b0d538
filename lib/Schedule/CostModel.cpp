#include "warpfold/Schedule/CostModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace warpfold {
namespace {

constexpr double kCycleNs = 0.57, kLaunchNs = 700, kMemoryLatencyNs = 750, kCacheLatencyNs = 200;
/// What one multiprocessor can draw from L2.
constexpr double kMultiprocessorBytesPerNs = 60;
constexpr double kLineBytes = 128;
/// For each tile of a look-back: its turn at the counters, and its wait while the memory is busy.
constexpr double kTicketNs = 1.7, kStragglerNs = 4000;
/// To start one workgroup.
constexpr double kDispatchNs = 60;
/// A guess, for chips with no measurements: a dominant load that is not streamed evicts the
/// operands that are reused.
constexpr double kUnstreamedPenalty = 1.25;

double real(int64_t value) { return static_cast<double>(value); }

/// About how many instructions an op takes once its constants are known.
double instructionsOf(Operation *root) {
  double count = 0;
  root->walk([&](Operation *op) {
    if (isa<arith::ConstantOp, arith::BitcastOp, arith::IndexCastOp, arith::TruncIOp,
            arith::ExtUIOp, arith::ShRUIOp, IndexOp, LoadOp, StoreOp, ReduceOp, PrefixOp, YieldOp>(
            op) ||
        op->getNumResults() == 0)
      return;
    auto product = dyn_cast<arith::MulFOp>(op);
    if (product && product.getFastmath() == arith::FastMathFlags::contract)
      return;
    double own =
        isa<math::MathDialect>(op->getDialect()) || op->getName().getStringRef().contains("div")
            ? 6
            : 1;
    count += op->getResult(0).getType().isF64() || op->getResult(0).getType().isInteger(64)
                 ? 2 * own
                 : own;
  });
  return count;
}

bool isLoadedBefore(const Distribution &plan, int sweep, const LoadPlan &load) {
  return llvm::any_of(
      ArrayRef(plan.loads).take_front(sweep), [&](const std::vector<LoadPlan> &earlier) {
        return llvm::any_of(earlier,
                            [&](const LoadPlan &other) { return other.access == load.access; });
      });
}

/// Whether a load's values are still in registers from an earlier sweep.
bool isHeld(const Distribution &plan, int sweep, const LoadPlan &load) {
  return !plan.hasLoop && isLoadedBefore(plan, sweep, load);
}

/// The registers in which a scan, select or sort holds its elements until it knows what precedes
/// them.
int64_t estimateHeld(KernelInfo &info, const Distribution &plan, int64_t loaded) {
  int64_t points = countOf(plan.layout.registers),
          runs = points / plan.schedule.loops.back().vector;
  if (isa_and_nonnull<HistogramOp>(info.counting))
    return loaded;
  if (isa_and_nonnull<PartitionOp>(info.counting))
    return loaded + std::max(points, 7 * std::min<int64_t>(points, 16) / 4) +
           (plan.groups <= kMaxUnsummedTiles ? plan.groups : 0);
  if (info.counting)
    return loaded + points / 4 + 4;
  int64_t words = 0;
  for (PrefixOp prefix : info.prefixes)
    words += countWords(prefix.getResultTypes());
  // Runs of one point leave the assembler many shuffles to start at once.
  return (plan.hasLoop ? loaded : 0) +
         (points + (runs == points && plan.schedule.loops.back().lanes > 1 ? 2 * runs : runs / 2) +
          3 * countOf(plan.partial.registers)) *
             words +
         4;
}

/// How many of a thread's points are each tested for being within an unaligned row.
int64_t countEdgePoints(const Distribution &plan) {
  int64_t unroll = plan.schedule.loops.back().unroll;
  return countOf(plan.layout.registers) / unroll * std::min<int64_t>(unroll, 2);
}

/// How many of a thread's steps along the reduction can lie past its end, if there is no loop.
int64_t countRaggedSteps(KernelInfo &info, const Distribution &plan) {
  const Schedule::Tiling &depth = plan.schedule.loops.back();
  int64_t excess = plan.groups * plan.tile.back() - info.estimateExtent(info.reductionLoop);
  return std::min(depth.unroll, llvm::divideCeilSigned(excess, depth.vector * depth.lanes));
}

int64_t wordsOf(const LoadPlan &load) {
  return load.chunks * llvm::divideCeilSigned(load.chunkBytes, 4);
}

int64_t estimateRegisters(KernelInfo &info, const Distribution &plan) {
  int64_t loaded = 0;
  for (const LoadPlan &load : plan.loads[0]) {
    int64_t words = wordsOf(load);
    // What a warpgroup shares has left the registers before the next trip's is loaded.
    bool isShared = plan.schedule.warpgroup > 1 && load.layout.warps == plan.rhs.warps;
    bool isDoubled = load.isAhead && !plan.usesRing(load) && !isShared;
    loaded += isDoubled                  ? 2 * words
              : load.isMajor || isShared ? words
                                         : std::min<int64_t>(words, 32);
  }
  // A warpgroup's loop keeps a few more addresses. Without room for them, it spills what it loads.
  loaded += plan.schedule.warpgroup > 1 ? 4 : 0;
  // A warpgroup holds the decoded fragments of a whole run at once, and a scaled run's sums
  // besides.
  if (plan.schedule.warpgroup > 1 && plan.contractions[0].decodes())
    loaded += countAlong(plan.lhs.registers, info.reductionLoop) /
                  countAlong(plan.scales.registers, info.reductionLoop) +
              (plan.contractions[0].scales.empty() ? 0 : countOf(plan.layout.registers));
  bool holdsRow = info.numSweeps > 1 && !plan.hasLoop;
  if (holdsRow) {
    loaded = std::max(loaded, countOf(plan.layout.registers));
    // The assembler loads what later sweeps need, such as a norm's weights, beside the row.
    for (int sweep = 1; sweep < info.numSweeps; ++sweep)
      for (const LoadPlan &load : plan.loads[sweep])
        loaded += isHeld(plan, sweep, load) ? 0 : wordsOf(load);
  }
  if (info.keepsOrder())
    loaded = estimateHeld(info, plan, loaded);
  // Such a step has a mask and an address of its own, which are kept for the store.
  if (!plan.hasLoop && !plan.schedule.splitsEveryTile() && !info.counting &&
      (info.keepsOrder() || plan.rowAlignment > 1 ||
       (holdsRow && !info.storesIn(info.numSweeps - 1, /*swept=*/true).empty())))
    loaded += countRaggedSteps(info, plan) * (info.numSweeps > 1 ? 2 : 1);
  if (plan.rowAlignment > 1)
    loaded += 4 * countOf(plan.partial.registers) + countEdgePoints(plan) / 2;
  // The workgroup that finishes a split holds a tagged word for each part it reads.
  for (const Exchange &step : plan.exchanges)
    if (step.kind == Exchange::Kind::Tagged)
      loaded = std::max(loaded, 2 * step.parts / step.readerSpan(info.reductionLoop) *
                                    countOf(step.to.registers) * countWords(info.reduces));
  const Layout &sums = plan.unit ? plan.layout : plan.partial;
  // Offsets of dynamic size take two registers each, but a select has few of them.
  bool hasWideOffsets =
      !info.kernel.getDynamicExtents().empty() && !isa_and_nonnull<CompactOp>(info.counting);
  return (hasWideOffsets ? 32 : 20) + loaded + countOf(sums.registers) * countWords(info.reduces);
}

/// Instructions for each element of an operand that is decoded two at a time.
double decodeWork(KernelInfo &info, Value operand) {
  double work = 0;
  for (Operation *op : info.opsBehind(operand.getDefiningOp()))
    if (info.isSwept(op))
      work += isa<LoadOp>(op) && info.findAccess(op)->isGathered ? 2 : instructionsOf(op) * 0.7;
  return work;
}

/// What one trip of a thread spends on a scan, select or sort, besides evaluating its elements
/// once.
double countOrderInstructions(KernelInfo &info, const Distribution &plan) {
  const Schedule::Tiling &depth = plan.schedule.loops.back();
  double points = real(countOf(plan.layout.registers));
  auto scan = [&](double words, double combine) {
    double steps = depth.lanes > 1 ? std::log2(real(depth.lanes)) + 2 : 1;
    double parts = real(countOf(plan.partial.registers) * (depth.warps + plan.schedule.cluster));
    return points * combine + (points / real(depth.vector) * steps + parts) * (2 * words + combine);
  };
  if (info.counting)
    return isa<HistogramOp>(info.counting)   ? 3 * points
           : isa<PartitionOp>(info.counting) ? 44 * points + 8 * real(depth.warps)
                                             : scan(1, 1) + 6 * points;
  double count = 0;
  for (PrefixOp prefix : info.prefixes)
    count += scan(real(countWords(prefix.getResultTypes())), instructionsOf(prefix));
  return count;
}

double smoothMax(std::initializer_list<double> values) {
  double sum = 0;
  for (double value : values)
    sum += std::pow(value, 4);
  return std::sqrt(std::sqrt(sum));
}

} // namespace

double leastTraffic(KernelInfo &info) {
  // Several loads may read the same bytes, as those that lie side by side do.
  llvm::MapVector<std::pair<Value, unsigned>, double> buffers;
  for (const Access &access : info.accesses) {
    double &bytes = buffers[{access.buffer, access.isStore()}], own = info.estimateBytes(access);
    bytes =
        access.leader ? std::max(bytes, own) : std::min(bytes + own, sizeInBytes(access.buffer));
  }
  return llvm::sum_of(buffers.values(), 0.0);
}

int64_t estimateResidents(KernelInfo &info, const Distribution &plan, const Target &target) {
  auto registers = static_cast<int64_t>(llvm::alignTo(estimateRegisters(info, plan), 8));
  return std::max<int64_t>(
      1, std::min({target.residentWorkgroups, target.residentThreads / plan.threads,
                   target.residentRegisters / (plan.threads * registers),
                   target.residentSharedBytes / (plan.sharedBytes + 1024)}));
}

CostModel::CostModel(KernelInfo &info, const Target &target, bool overlaps)
    : info(info), target(target), overlaps(overlaps), dominant(dominantAccess(info)),
      traffic(leastTraffic(info)), work(info.numSweeps) {
  for (const Access &access : info.accesses)
    storedBytes += access.isStore() ? info.estimateBytes(access) : 0;
  for (int sweep = 0; sweep < info.numSweeps; ++sweep)
    for (Operation *op : info.opsBehind(info.rootsOf(sweep)))
      if (info.isSwept(op) || isa<ReduceOp>(op))
        work[sweep][info.loopsOf(op)] += instructionsOf(op);
}

/// For one trip of one thread.
double CostModel::countInstructions(const Distribution &plan, int sweep) {
  double count = plan.hasLoop ? 8 : 0;
  for (const LoadPlan &load : plan.loads[sweep])
    if (!isHeld(plan, sweep, load))
      count += real(load.chunks) * (plan.usesRing(load) ? 4 : 2);
  for (const Access *store : info.storesIn(sweep, /*swept=*/true))
    count +=
        2 * real(countOf(plan.layout.registers)) / real(plan.widthOf(info, *store, plan.layout));
  if (info.keepsOrder())
    count += countOrderInstructions(info, plan);
  if (plan.rowAlignment > 1)
    count += 3 * real(countEdgePoints(plan));
  if (!plan.unit) {
    for (auto [loops, instructions] : work[sweep])
      count += instructions * real(registersAlong(plan.layout, loops));
    return count;
  }
  double depth = real(countAlong(plan.lhs.registers, info.reductionLoop) /
                      countAlong(plan.unit->lhs.registers, MatrixUnit::Depth));
  double tiles = real(countOf(plan.layout.registers) / countOf(plan.unit->accumulator.registers));
  for (const Contraction &contraction : plan.contractions) {
    count += plan.schedule.warpgroup == 1
                 ? 4 * depth * tiles
                 : 30 + depth * tiles +
                       real(countOf(plan.lhs.registers) + countOf(plan.rhs.registers)) / 2;
    for (auto [operand, layout] :
         {std::pair(contraction.lhs, &plan.lhs), std::pair(contraction.rhs, &plan.rhs)}) {
      count += real(registersAlong(*layout, info.loopsOf(operand))) *
               (!contraction.isReady(operand) ? std::clamp(decodeWork(info, operand), 0.6, 3.0)
                : plan.order[0] == info.reductionLoop ? 0
                                                      : 0.25);
    }
  }
  return count;
}

/// What one workgroup asks for. Bytes are for one trip of the first sweep, unless they say "all".
struct CostModel::Demand {
  double majorBytes = 0, minorBytes = 0, earlyBytes = 0, allBytes = 0, allMinorBytes = 0;
  /// Passes through the first cache, which takes one line at a time.
  double wavefronts = 0, minorChunks = 0;
  /// For one thread.
  double instructions = 30, exchangeInstructions = 0;
  double exchangeNs = 0;
  /// Of the dominant load: bytes in one thread's instruction, in a row in a warp's, and in a row in
  /// the tile.
  double chunkBytes = kWidestAccessBytes, runBytes = kLineBytes, tileRunBytes = kLineBytes;
  bool isStreamed = false, isStretched = false;
  /// Stored bytes that reach L2 in pieces of a sector.
  double splitStoreBytes = 0;
};

void CostModel::countLoads(const Distribution &plan, int sweep, Demand &demand) {
  double trips = real(plan.trips), threads = real(plan.threads);
  for (const LoadPlan &load : plan.loads[sweep]) {
    if (isHeld(plan, sweep, load))
      continue;
    const Access &access = *load.access;
    // Lanes that read the same bytes are served together; so are those clamped to the last row.
    double useful = 1, tileRun = real(access.elementBytes);
    for (int loop : plan.order) {
      double tile = real(plan.tile[loop]),
             covered = std::min(tile, real(info.estimateExtent(loop)));
      if (!contains(access.loops, loop)) {
        useful /= real(countAlong(load.layout.lanes, loop));
        continue;
      }
      useful *= covered / tile;
      if (double stride = access.strides[loop] * real(access.elementBytes); stride <= tileRun)
        tileRun = std::max(tileRun, stride * covered);
    }
    double issued = real(load.chunks * load.chunkBytes) * threads * useful,
           bytes = issued / real(warpsRepeating(load.layout, access.loops));
    double lines = real(load.chunks * load.chunkBytes) * threads / kLineBytes;
    double passes = std::max(issued / std::clamp(load.runBytes, 4.0, kLineBytes), lines);
    demand.wavefronts += trips * passes * (plan.usesRing(load) ? 2 : 1);
    (load.isMajor ? demand.allBytes : demand.allMinorBytes) += trips * bytes;
    if (sweep > 0 && (!load.isMajor || isLoadedBefore(plan, sweep, load)))
      continue;
    (load.isMajor ? demand.majorBytes : demand.minorBytes) += bytes;
    demand.minorChunks += load.isMajor ? 0 : real(load.chunks);
    if (load.isMajor && isConstantBuffer(access.buffer) && overlaps &&
        (sweep == 0 || (!plan.hasLoop && plan.schedule.pipeline > 0)))
      demand.earlyBytes +=
          bytes * (plan.hasLoop ? std::min(real(plan.schedule.pipeline), trips) : 1);
    if (&access == dominant) {
      demand.chunkBytes = real(load.chunkBytes), demand.runBytes = load.runBytes;
      demand.tileRunBytes = tileRun, demand.isStreamed = load.isStreamed;
      demand.isStretched = load.stretch.has_value();
    }
  }
}

/// A thread that stores a long run takes several instructions, each of which leaves gaps.
void CostModel::countStores(const Distribution &plan, Demand &demand) {
  Point vectors = plan.layout.vectors(info.numLoops());
  for (const Access &store : info.accesses) {
    if (!store.isStore() || !info.isSwept(store.op) || info.isScattered(store))
      continue;
    const double *along = llvm::find(store.strides, 1);
    if (along != store.strides.end() &&
        vectors[along - store.strides.begin()] * store.elementBytes > kWidestAccessBytes)
      demand.splitStoreBytes += info.estimateBytes(store);
  }
}

void CostModel::countExchanges(const Distribution &plan, Demand &demand) {
  constexpr double kStepNs[] = {20, 60, 250, 600, 1200};
  if (info.keepsOrder()) {
    // A look-back costs a ticket and two steps through global memory, for each row of a warp. A
    // cluster takes longer to start, the more warps it has.
    double warps = real(plan.threads / target.warpSize),
           rows = std::ceil(real(plan.rows()) / warps);
    demand.exchangeNs += 150 * real(plan.trips);
    demand.exchangeNs += plan.looksBack              ? 1000 + 700 * rows
                         : plan.schedule.cluster > 1 ? 50 * warps
                                                     : 0;
  }
  if (info.reduces.empty() && info.keepsOrder())
    return;
  double stages = info.reduces.empty() ? 0 : info.stageOf(info.reduces.back()) + 1;
  for (const Exchange &step : plan.exchanges) {
    double words = real(countOf(step.to.registers) * countWords(info.reduces));
    double reads = real(step.parts) / real(step.readerSpan(info.reductionLoop));
    demand.exchangeInstructions +=
        step.kind == Exchange::Kind::Shuffle ? 3 * words : 10 + 2 * words * (reads + 1);
    demand.exchangeNs += kStepNs[static_cast<int>(step.kind)] * stages;
  }
  if (!info.reduces.empty())
    demand.exchangeInstructions += 8 * real(countOf(plan.resultLayout().registers));
}

CostModel::Estimate CostModel::estimate(const Distribution &plan) {
  const Schedule &schedule = plan.schedule;
  double trips = real(plan.trips), threads = real(plan.threads);
  // A cluster lies within one group of multiprocessors, and the groups do not divide evenly.
  double multiprocessors = real(target.multiprocessors) * (schedule.cluster >= 8   ? 0.9
                                                           : schedule.cluster == 4 ? 0.95
                                                                                   : 1);
  double workgroups = real(plan.groups), filled = 1;
  for (int loop = 0; loop < info.numLoops(); ++loop) {
    double extent = real(std::max<int64_t>(info.estimateExtent(loop), 1)),
           tile = real(plan.tile[loop]);
    double count =
        loop == info.reductionLoop ? trips * real(plan.groups) : std::ceil(extent / tile);
    workgroups *= loop == info.reductionLoop ? 1 : count;
    filled *= extent / (count * tile);
  }
  Demand demand;
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    demand.instructions += trips * countInstructions(plan, sweep);
    countLoads(plan, sweep, demand);
  }
  countStores(plan, demand);
  countExchanges(plan, demand);

  // The busiest multiprocessor gets `share` workgroups, and runs `running` of them at once.
  double share = std::ceil(workgroups / multiprocessors),
         residents = real(estimateResidents(info, plan, target));
  double running = std::min(share, residents),
         firstWave = std::min(workgroups, residents * multiprocessors);
  double instructions = demand.instructions + demand.exchangeInstructions;
  bool isReadAgain =
      llvm::any_of(plan.loads[0], [&](const LoadPlan &load) { return load.access == dominant; });
  double ahead = plan.hasLoop && schedule.pipeline > 0 ? real(schedule.pipeline) + 0.3 : 1;
  double rereads = plan.hasLoop && isReadAgain ? real(info.numSweeps) : 1;
  double lifeNs = rereads * std::max(1.0, trips / ahead) * kMemoryLatencyNs + demand.exchangeNs +
                  (demand.minorBytes > 0 ? trips * kCacheLatencyNs / 4 : 0) +
                  (info.keepsOrder() ? 1 : 2) * instructions * kCycleNs;
  // While the memory is busy, a look-back waits for the slowest load of all the tiles before it.
  if (plan.looksBack)
    lifeNs +=
        kStragglerNs * std::min(1.0, (share / running - 1) / 2) * (schedule.prefetch > 0 ? 1 : 1.2);
  double earlyNs = demand.earlyBytes * firstWave / target.memoryBytesPerNs;
  double prefetchNs = std::max(0.0, demand.majorBytes * std::min(real(schedule.prefetch), trips) *
                                            firstWave / target.memoryBytesPerNs -
                                        earlyNs);

  double floorNs = traffic / target.memoryBytesPerNs;
  double memoryNs = floorNs * (1 + 0.3 * (rereads - 1)) *
                    (demand.chunkBytes < kWidestAccessBytes ? 1.03 : 1) *
                    (1 + 4 / std::clamp(demand.tileRunBytes, 8.0, kLineBytes) - 4 / kLineBytes);
  memoryNs += 0.5 * demand.splitStoreBytes / target.memoryBytesPerNs;
  double issueNs = share * threads / real(target.warpSize) * instructions / 4 * kCycleNs;
  double cacheNs = share * demand.wavefronts * kCycleNs;
  double portNs = share * (demand.allBytes + demand.allMinorBytes / 2 + storedBytes / workgroups) /
                  kMultiprocessorBytesPerNs;
  double latencyNs = lifeNs * share / running;
  double gapNs =
      (kLaunchNs + demand.exchangeNs + kMemoryLatencyNs) *
      (1 - 0.7 * std::min(1.0, (earlyNs + prefetchNs) / std::clamp(floorNs, 1.0, 1500.0)));
  // Past the limit registers spill. Well before it too few warps are left to hide any latency.
  double registers = real(estimateRegisters(info, plan));
  // With no loop, the assembler can load the last operands as it frees the first.
  double roomy = plan.hasLoop || info.numSweeps > 1 || info.keepsOrder() ? 220 : 290;
  double spill = std::max(1.0, registers / std::min(target.isFitted ? roomy : 80.0,
                                                    real(target.residentRegisters) / threads));
  double ns =
      (gapNs + smoothMax({memoryNs, issueNs, cacheNs, portNs, latencyNs, share * kDispatchNs}));

  ns += plan.looksBack ? workgroups * kTicketNs : 0;

  std::pair<double, StringRef> bounds[] = {{memoryNs, "memory bandwidth"},
                                           {issueNs, "instruction issue"},
                                           {cacheNs, "the first cache"},
                                           {latencyNs, "latency"},
                                           {portNs, "what its multiprocessors can draw"}};
  auto log = [](double value) { return std::log(value); };
  auto ratio = [&](double part) { return part / ns; };
  auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  std::vector<double> terms = {
      log(ns * std::pow(spill, 4)), log(floorNs + 100), ratio(floorNs), ratio(issueNs),
      ratio(cacheNs), ratio(portNs), ratio(latencyNs), ratio(gapNs), ratio(lifeNs),
      ratio(demand.exchangeNs), log(workgroups / multiprocessors),
      workgroups / multiprocessors / share, log(share / running), log(residents),
      flag(2 * share <= residents), flag(share <= residents),
      share / running / std::ceil(share / running), log(threads), log(trips), log(registers),
      registers * threads / real(target.residentRegisters), log(1 + demand.majorBytes),
      log(1 + demand.majorBytes * ahead * running), log(1 + demand.allBytes),
      log(0.05 + demand.minorBytes / (1 + demand.majorBytes)), log(1 + demand.minorChunks),
      log(1 + demand.allMinorBytes), log(1 + earlyNs / 200), log(1 + prefetchNs / 200),
      flag(schedule.prefetch > 0), std::min(1.0, (earlyNs + prefetchNs) / (floorNs + 1)),
      log(demand.chunkBytes), log(demand.runBytes), log(demand.tileRunBytes),
      flag(demand.isStreamed), log(instructions), demand.exchangeInstructions / instructions,
      flag(schedule.pipeline == 1), schedule.pipeline > 1 ? log(real(schedule.pipeline)) : 0,
      flag(plan.hasLoop), log(real(schedule.cluster)),
      log(real(std::max<int64_t>(schedule.split, 1))), flag(plan.unit), real(info.numSweeps),
      log(filled), storedBytes / (traffic + 1),
      flag(!plan.order.empty() && plan.order[0] == info.reductionLoop),
      log(real(countOf(plan.partial.registers))),
      flag(plan.unit && dominant && contains(dominant->loops, schedule.matrix->rows)),
      log(1 + real(plan.sharedBytes) * running / 16384),
      flag(schedule.residents > 1 || residents == 1),
      log(real(plan.layout.tileSize(info.reductionLoop) /
               countAlong(plan.layout.registers, info.reductionLoop))),
      log(spill), log(1 + demand.instructions / trips / 100),
      std::min(1.0, real(countOf(plan.resultLayout().registers)) / 16), flag(plan.rowAlignment > 1),
      flag(demand.isStretched), demand.splitStoreBytes / (traffic + 1), flag(info.keepsOrder()),
      flag(plan.looksBack), flag(info.counting), plan.looksBack ? log(real(plan.groups)) : 0,
      info.keepsOrder() ? log(real(plan.rows())) : 0,
      // What the weights and the activations each ask of L2, as a multiple of the least traffic.
      log(0.1 + demand.allBytes * workgroups / (traffic + 1)),
      log(0.1 + demand.allMinorBytes * workgroups / (traffic + 1)), flag(schedule.warpgroup > 1),
      log(real(countOf(plan.resultLayout().ranks))),
      // Scalar code widens bf16 with other instructions than f16.
      flag(!plan.unit && dominant && getElementTypeOrSelf(dominant->buffer).isBF16())};
  // Of schedules that tie, the one with the least code compiles soonest.
  ns *= (1 + 1e-6 * demand.instructions / trips) * std::pow(spill, 4);
  if (target.isFitted && info.fixedTile() == 0)
    ns *= std::exp(predictCorrection(terms, info.keepsOrder()));
  else if (!demand.isStreamed && !demand.isStretched && info.counting == nullptr)
    ns *= kUnstreamedPenalty;
  // Only static sizes are measured. At a dynamic one, each step has its own mask and address. A
  // look-back's have that at any size, and are dearer only if their offsets may outgrow a word.
  if (!plan.hasLoop && info.reductionLoop >= 0 && !info.counting &&
      !info.extents.back().asConstant() && !(plan.looksBack && info.offsetsFitWord()))
    ns *= 1 + 0.01 * real(schedule.loops.back().unroll);
  // Only a guess far from all that was measured beats the memory, so it counts as that much slower.
  double loadsNs = 0.98 * (traffic - storedBytes) / target.memoryBytesPerNs;
  return {std::max(ns, loadsNs * loadsNs / ns), terms, llvm::max_element(bounds)->second,
          static_cast<int64_t>(share)};
}

} // namespace warpfold
