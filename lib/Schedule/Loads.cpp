#include "warpfold/Schedule/Distribution.h"

using namespace mlir;

namespace warpfold {
namespace {

LoadPlan planLoad(KernelInfo &info, const Distribution &plan, const Access &access,
                  const Layout &layout, const Access *dominant) {
  Point vectors = layout.vectors(info.numLoops());
  LoadPlan load{&access, layout, plan.widthOf(info, access, layout) * access.elementBytes};
  auto bytes = static_cast<double>(access.elementBytes);
  double threadBytes = bytes * static_cast<double>(info.footprintOf(access, vectors).elements);
  double warpRun = bytes, threadRun = bytes;
  bool isShared = false, isRepeated = warpsRepeating(layout, access.loops) > 1;
  for (int loop : plan.order) {
    if (!contains(access.loops, loop)) {
      isShared |= info.estimateExtent(loop) > plan.tile[loop];
      continue;
    }
    double stride = access.strides[loop];
    auto vector = static_cast<double>(vectors[loop]);
    threadBytes *= static_cast<double>(countAlong(layout.registers, loop)) / vector;
    if (stride > 0 && stride * bytes <= warpRun) {
      threadRun = std::max(threadRun, vector * stride * bytes);
      warpRun = std::max(warpRun, stride * bytes *
                                      static_cast<double>(std::min(
                                          info.estimateExtent(loop),
                                          vectors[loop] * countAlong(layout.lanes, loop))));
    }
  }
  auto chunkBytes = static_cast<double>(load.chunkBytes);
  load.chunks = static_cast<int64_t>(std::ceil(threadBytes / chunkBytes));
  load.runBytes = threadRun <= chunkBytes ? warpRun : chunkBytes;
  load.isMajor = !isShared || &access == dominant;
  // Behind a warpgroup's barrier, no other warp would hide the wait for its right operand.
  load.isAhead = plan.hasLoop && plan.schedule.pipeline > 0 &&
                 (load.isMajor || (plan.schedule.warpgroup > 1 && &layout == &plan.rhs));
  load.isReadOnce = !isShared && !isRepeated && !(plan.hasLoop && info.numSweeps > 1);
  load.isStreamed = load.isReadOnce && load.runBytes >= 32 && load.chunkBytes >= 8;
  // Neighbours read the same wide chunks, and LLVM merges such loads if they are plain.
  if (access.leader && load.chunkBytes > access.elementBytes) {
    load.isStreamed = false;
    load.chunks = access.leader == access.op ? load.chunks : 0;
  }
  return load;
}

void planRing(KernelInfo &info, const Distribution &plan, LoadPlan &load,
              ArrayRef<LoadPlan> earlier) {
  if (load.isStreamed && load.chunkBytes == kWidestAccessBytes) {
    load.ringBytes = load.chunks * plan.threads * kWidestAccessBytes;
    return;
  }
  int depthLoop = info.reductionLoop;
  // Lanes that each read a long run would otherwise touch a cache line apiece in every instruction.
  int64_t vector = plan.schedule.loops[depthLoop].vector,
          lanes = countAlong(load.layout.lanes, depthLoop);
  std::optional<Stretch> stretch = load.isReadOnce && lanes > 1 && plan.rowAlignment == 1 &&
                                           load.layout.vectors(info.numLoops())[depthLoop] >= vector
                                       ? info.stretchOf(*load.access, vector, lanes)
                                       : std::nullopt;
  if (!stretch || stretch->bytes <= lanes * kWidestAccessBytes)
    return;
  load.stretch = stretch;
  load.runBytes = static_cast<double>(lanes * kWidestAccessBytes);
  if (llvm::none_of(earlier, [&](const LoadPlan &other) { return other.sharesStretchWith(load); }))
    load.ringBytes = registersAlong(load.layout, load.access->loops) / vector * plan.threads /
                     lanes * stretch->bytes;
}

} // namespace

std::vector<std::vector<LoadPlan>> planLoads(KernelInfo &info, const Distribution &plan) {
  const Access *dominant = dominantAccess(info);
  auto add = [&](std::vector<LoadPlan> &loads, const Access *access, const Layout &layout) {
    if (llvm::any_of(loads, [&](const LoadPlan &load) {
          return load.access == access && load.layout.lanes == layout.lanes;
        }))
      return;
    LoadPlan load = planLoad(info, plan, *access, layout, dominant);
    if (plan.hasLoop && plan.schedule.pipeline > 1)
      planRing(info, plan, load, loads);
    loads.push_back(std::move(load));
  };
  std::vector<std::vector<LoadPlan>> sweeps;
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    std::vector<LoadPlan> &loads = sweeps.emplace_back();
    for (const Contraction &contraction : plan.contractions) {
      for (const Access *access : info.sweptLoadsBehind(contraction.lhs.getDefiningOp()))
        add(loads, access, plan.lhs);
      for (const Access *access : info.sweptLoadsBehind(contraction.rhs.getDefiningOp()))
        add(loads, access, plan.rhs);
      for (Value scale : contraction.scales)
        for (const Access *access : info.sweptLoadsBehind(scale.getDefiningOp()))
          add(loads, access, plan.scales);
    }
    if (!plan.unit)
      for (const Access *access : info.sweptLoadsBehind(info.rootsOf(sweep)))
        add(loads, access, plan.layout);
  }
  return sweeps;
}

} // namespace warpfold
