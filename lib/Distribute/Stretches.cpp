// Loads that lanes copy to shared memory together, and then read apart.
#include "Emitter.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Calls `visit` with the first point of each vector that the thread holds of `load`, and with the
/// address in `stage` of the stretch that it lies in.
void forEachStretch(Emitter &emitter, const LoadPlan &load, const Index &group, Value stage,
                    function_ref<void(const Point &, Value)> visit) {
  KernelInfo &info = emitter.info;
  int64_t vector = emitter.plan.schedule.loops.back().vector;
  auto digits = llvm::filter_to_vector(load.layout.registers, [&](const Digit &digit) {
    return contains(load.access->loops, digit.loop) &&
           (digit.loop != info.reductionLoop || digit.step >= vector);
  });
  int64_t groups = emitter.plan.threads / load.stretch->lanes;
  for (int64_t number = 0; number < countOf(digits); ++number)
    visit(pointOf(digits, number, info.numLoops()),
          emitter.code.address(stage, (group + number * groups) * load.stretch->bytes, 1));
}

} // namespace

void copyStretches(Emitter &emitter, const LoadPlan &load, const Index &trip, Value stage) {
  CodeBuilder &code = emitter.code;
  Placement &placement = emitter.placement;
  auto [first, bytes, lanes] = *load.stretch;
  int64_t points = emitter.plan.schedule.loops.back().vector * lanes,
          chunks = bytes / kWidestAccessBytes;
  auto [lane, group] = placement.laneAndGroupAlong(load.layout, emitter.info.reductionLoop);
  forEachStretch(emitter, load, group, stage, [&](const Point &point, Value destination) {
    Site site = placement.siteOf(load.layout, point, trip);
    if (emitter.plan.unit && isIdle(ArrayRef(site).drop_back()))
      return;
    Value isInRow = site.back()->valid;
    site = placement.siteBeside(site, {code.indices.floorDiv(site.back()->index, points) * points});
    Value source = code.address(code.parameter(first->buffer),
                                emitter.evaluator.offsetAt(first->op, site), first->elementBytes);
    for (int64_t next = 0; next < chunks; next += lanes)
      code.ifThen(
          code.both(isInRow, next + lanes <= chunks
                                 ? Value()
                                 : code.compare(arith::CmpIPredicate::ult, lane, chunks - next)),
          [&] {
            CopyAsyncOp::create(code, code.address(source, lane + next, kWidestAccessBytes),
                                code.address(destination, lane + next, kWidestAccessBytes));
          });
  });
}

void readStretches(Emitter &emitter, const LoadPlan &load, const Index &trip, Value stage) {
  CodeBuilder &code = emitter.code;
  KernelInfo &info = emitter.info;
  int64_t vector = emitter.plan.schedule.loops.back().vector;
  auto [lane, group] = emitter.placement.laneAndGroupAlong(load.layout, info.reductionLoop);
  // Every stretch is laid out as the first is.
  auto offsetAt = [&](const Access *access, const Index &point) {
    return info.indices.substitute(access->offset, info.loops.back(), point);
  };
  Indices offsets;
  for (int64_t next = 0; next < vector; ++next)
    offsets.push_back(offsetAt(load.access, lane * vector + next) -
                      offsetAt(load.stretch->first, 0));

  forEachStretch(emitter, load, group, stage, [&](Point point, Value memory) {
    SmallVector<Site> sites;
    for (; std::ssize(sites) < vector; ++point.back())
      sites.push_back(emitter.placement.siteOf(load.layout, point, trip));
    if (emitter.plan.unit && isIdle(ArrayRef(sites[0]).drop_back()))
      return;
    auto read = [&](Type type, Value address) {
      return code.load(type, address, bytesOfChunk(type));
    };
    emitter.evaluator.setPieces(*load.access, sites,
                                emitter.evaluator.readChunks(load, memory, offsets, read));
  });
}

} // namespace warpfold
