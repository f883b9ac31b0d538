#include "warpfold/Schedule/CostModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace warpfold {
namespace {

constexpr double kCycleNs = 0.57, kLaunchNs = 700, kMemoryLatencyNs = 750, kCacheLatencyNs = 200;
/// What one multiprocessor can draw from L2.
constexpr double kMultiprocessorBytesPerNs = 60;

double real(int64_t value) { return static_cast<double>(value); }

/// About how many instructions an op takes once its constants are known.
double instructionsOf(Operation *root) {
  double count = 0;
  root->walk([&](Operation *op) {
    if (isa<arith::ConstantOp, arith::BitcastOp, arith::IndexCastOp, arith::TruncIOp,
            arith::ExtUIOp, arith::ShRUIOp, IndexOp, LoadOp, StoreOp, ReduceOp, YieldOp>(op) ||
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

int64_t registersAlong(const Layout &layout, LoopSet loops) {
  int64_t count = 1;
  for (const Digit &digit : layout.registers)
    count *= contains(loops, digit.loop) ? digit.size : 1;
  return count;
}

int64_t estimateRegisters(KernelInfo &info, const Distribution &plan) {
  int64_t loaded = 0;
  for (const LoadPlan &load : plan.loads[0]) {
    int64_t words = load.chunks * llvm::divideCeil(load.chunkBytes, 4);
    bool isDoubled =
        plan.hasLoop && plan.schedule.pipeline > 0 && load.isMajor && !plan.usesRing(load);
    loaded += isDoubled ? 2 * words : load.isMajor ? words : std::min<int64_t>(words, 32);
  }
  if (info.numSweeps > 1 && !plan.hasLoop)
    loaded = std::max(loaded, countOf(plan.layout.registers));
  const Layout &sums = plan.unit ? plan.layout : plan.partial;
  return 20 + loaded + countOf(sums.registers) * countWords(info.reduces);
}

double smoothMax(std::initializer_list<double> values) {
  double sum = 0;
  for (double value : values)
    sum += std::pow(value, 4);
  return std::sqrt(std::sqrt(sum));
}

} // namespace

double leastTraffic(KernelInfo &info) {
  double bytes = 0;
  for (const Access &access : info.accesses)
    bytes += info.estimateBytes(access);
  return bytes;
}

int64_t estimateResidents(KernelInfo &info, const Distribution &plan, const Target &target) {
  auto registers = static_cast<int64_t>(llvm::alignTo(estimateRegisters(info, plan), 8));
  return std::max<int64_t>(
      1, std::min({target.residentWorkgroups, target.residentThreads / plan.threads,
                   target.residentRegisters / (plan.threads * registers),
                   target.residentSharedBytes / (plan.sharedBytes + 1024)}));
}

CostModel::CostModel(KernelInfo &info, const Target &target, bool overlaps)
    : info(info), target(target), overlaps(overlaps), traffic(leastTraffic(info)),
      work(info.numSweeps) {
  for (int sweep = 0; sweep < info.numSweeps; ++sweep)
    for (Operation *op : info.opsBehind(info.rootsOf(sweep)))
      if (info.isSwept(op) || isa<ReduceOp>(op))
        work[sweep][info.loopsOf(op)] += instructionsOf(op);
}

/// For one trip of one thread.
double CostModel::countInstructions(const Distribution &plan, int sweep) {
  double count = plan.hasLoop ? 8 : 0;
  if (sweep == 0 || plan.hasLoop)
    for (const LoadPlan &load : plan.loads[sweep])
      count += real(load.chunks) * (plan.usesRing(load) ? 4 : 2);
  for (const Access *store : info.storesIn(sweep, /*swept=*/true))
    count += 2 * real(countOf(plan.layout.registers)) /
             real(info.widthOf(*store, plan.layout.vectors(info.numLoops())));
  if (!plan.unit) {
    for (auto [loops, instructions] : work[sweep])
      count += instructions * real(registersAlong(plan.layout, loops));
    return count;
  }
  double depth = real(countAlong(plan.lhs.registers, info.reductionLoop) /
                      countAlong(plan.unit->lhs.registers, MatrixUnit::Depth));
  double tiles = real(countOf(plan.layout.registers) / countOf(plan.unit->accumulator.registers));
  for (const Contraction &contraction : plan.contractions) {
    count += 4 * depth * tiles;
    for (auto [operand, layout] :
         {std::pair(contraction.lhs, &plan.lhs), std::pair(contraction.rhs, &plan.rhs)}) {
      bool isReady = operand.getDefiningOp<LoadOp>() && operand.getType() == contraction.input;
      count += real(registersAlong(*layout, info.loopsOf(operand))) *
               (!isReady                              ? 1.3
                : plan.order[0] == info.reductionLoop ? 0
                                                      : 0.25);
    }
  }
  return count;
}

CostModel::Estimate CostModel::estimate(const Distribution &plan) {
  const Schedule &schedule = plan.schedule;
  double workgroups = real(plan.groups()), trips = real(plan.trips), threads = real(plan.threads);
  for (int loop : llvm::seq<int>(info.kernel.getNumParallelLoops()))
    workgroups *= real(llvm::divideCeilSigned(info.estimateExtent(loop), plan.tile[loop]));
  double perMultiprocessor = std::ceil(workgroups / real(target.multiprocessors));
  double residents = real(estimateResidents(info, plan, target)),
         warps = threads / real(target.warpSize);

  // Bytes that one workgroup loads in one trip of the first sweep, and in all.
  double majorBytes = 0, minorBytes = 0, allBytes = 0, wavefronts = 0, run = 128, earlyBytes = 0;
  double instructions = 30;
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    instructions += trips * countInstructions(plan, sweep);
    for (const LoadPlan &load : plan.loads[sweep]) {
      if (sweep > 0 && !plan.hasLoop && load.isMajor)
        continue;
      double useful = 1;
      for (int loop = 0; loop < info.numLoops(); ++loop) {
        double tile = real(plan.tile[loop]), lanes = real(countAlong(load.layout.lanes, loop));
        useful *= contains(load.access->loops, loop)
                      ? std::min(1.0, real(info.estimateExtent(loop)) / tile)
                      : 1 / lanes;
      }
      double bytes = real(load.chunks * load.chunkBytes) * threads * useful;
      allBytes += trips * bytes * (load.isMajor ? 1 : 0.5);
      wavefronts +=
          trips * bytes / std::clamp(load.runBytes, 4.0, 128.0) * (plan.usesRing(load) ? 2 : 1);
      if (sweep == 0)
        (load.isMajor ? majorBytes : minorBytes) += bytes;
      if (sweep == 0 && load.isMajor && isConstantBuffer(load.access->buffer))
        earlyBytes += bytes * (plan.hasLoop ? std::min(real(schedule.pipeline), trips) : 1);
      if (load.access == dominantAccess(info))
        run = load.runBytes;
    }
    for (const Access *store : info.storesIn(sweep, /*swept=*/true))
      allBytes += trips * real(countOf(plan.layout.registers) * store->elementBytes) * threads;
  }

  double exchangeNs = 0, exchangeInstructions = 0;
  for (const Exchange &step : plan.exchanges) {
    double words = real(countOf(step.to.registers) * countWords(info.reduces));
    double reads = real(step.parts) / real(step.readerSpan(info.reductionLoop));
    exchangeInstructions +=
        step.kind == Exchange::Kind::Shuffle ? 3 * words : 10 + 2 * words * (reads + 1);
    constexpr double kStepNs[] = {20, 60, 450, 1200};
    exchangeNs += kStepNs[static_cast<int>(step.kind)] *
                  real(info.reduces.empty() ? 0 : info.stageOf(info.reduces.back()) + 1);
  }
  instructions += exchangeInstructions + 8 * real(countOf(plan.resultLayout().registers));

  double ahead = !plan.hasLoop ? 1 : schedule.pipeline == 0 ? 1 : real(schedule.pipeline) + 0.3;
  double sweeps = plan.hasLoop ? real(info.numSweeps) : 1;
  double waitNs = sweeps * std::max(1.0, trips / ahead) * kMemoryLatencyNs +
                  (minorBytes > 0 ? trips * kCacheLatencyNs / 4 : 0);
  double lifeNs = waitNs + exchangeNs + 2 * instructions * kCycleNs;
  double running = std::min(perMultiprocessor, residents);
  double prefetched = majorBytes * std::min(real(schedule.prefetch), trips);
  double headStart = overlaps ? std::max(earlyBytes, prefetched) *
                                    std::min(workgroups, residents * real(target.multiprocessors))
                              : 0;

  double memoryNs = traffic / target.memoryBytesPerNs *
                    (run >= 128  ? 1
                     : run >= 64 ? 1.03
                     : run >= 32 ? 1.15
                                 : 1.3);
  if (plan.hasLoop && info.numSweeps > 1)
    memoryNs *= 1 + 0.3 * (info.numSweeps - 1);
  double issueNs = perMultiprocessor * std::max(warps * instructions / 4, wavefronts) * kCycleNs;
  double portNs = perMultiprocessor * allBytes / kMultiprocessorBytesPerNs;
  double latencyNs = lifeNs * perMultiprocessor / running;
  double dispatchNs = perMultiprocessor * 60;
  double gapNs = (kLaunchNs + exchangeNs + kMemoryLatencyNs) *
                 (1 - 0.7 * std::min(1.0, headStart / std::min(traffic, 5e6)));
  double registers = real(estimateRegisters(info, plan));
  double spill =
      std::max(1.0, registers / std::min(200.0, real(target.residentRegisters) / threads));

  Estimate result;
  result.ns = (gapNs + smoothMax({memoryNs, issueNs, portNs, latencyNs, dispatchNs})) * spill *
              spill *
              (1 + 1e-5 * real(countOf(plan.layout.registers)) +
               (headStart > 16e6 && prefetched > earlyBytes ? 0.05 : 0));
  double largest = std::max({memoryNs, issueNs, portNs, latencyNs});
  result.bound = largest == memoryNs  ? "memory bandwidth"
                 : largest == issueNs ? "instruction issue"
                 : largest == portNs  ? "the bandwidth of its multiprocessors"
                                      : "latency";
  result.terms = {traffic,    workgroups, threads,    trips,      residents, registers,
                  majorBytes, minorBytes, earlyBytes, prefetched, run,       instructions,
                  exchangeNs, memoryNs,   issueNs,    portNs,     latencyNs, gapNs};
  return result;
}

} // namespace warpfold
