#include "Placement.h"

#include <numeric>

using namespace mlir;
using enum arith::CmpIPredicate;

namespace warpfold {
namespace {

/// The size of the largest aligned blocks of the layout that lie wholly inside or outside an extent
/// that is a multiple of `divisor`. Clamping whole blocks keeps vectors and groups intact.
int64_t blockSize(const Layout &layout, int loop, int64_t divisor) {
  int64_t block = 1;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Digit &digit :
         llvm::concat<const Digit>(layout.registers, layout.lanes, layout.warps, layout.ranks)) {
      if (digit.loop != loop || digit.step != block || digit.size == 1)
        continue;
      int64_t factor = std::gcd(digit.size, divisor / block);
      block *= factor;
      grew = factor == digit.size;
      break;
    }
  }
  return block;
}

Index tilesAlong(KernelInfo &info, const Distribution &plan, int loop) {
  return info.indices.ceilDiv(info.extents[loop], plan.tile[loop]);
}

} // namespace

Value hasRoomFor(CodeBuilder &code, const Index &position, const Index &count) {
  int64_t step = position.constantPart();
  Value room = code.make<arith::SubIOp>(code.emit(count), code.emit(position - step));
  return code.make<arith::CmpIOp>(sgt, room, code.emit(step));
}

Index countTiles(KernelInfo &info, const Distribution &plan) {
  Index count = 1;
  for (int loop : llvm::seq<int>(info.kernel.getNumParallelLoops()))
    count = count * tilesAlong(info, plan, loop);
  return count;
}

Index countGroups(KernelInfo &info, const Distribution &plan) {
  return plan.schedule.splitsEveryTile() ? tilesAlong(info, plan, info.reductionLoop) : plan.groups;
}

Placement::Placement(CodeBuilder &code, KernelInfo &info, const Distribution &plan)
    : groups(countGroups(info, plan)), code(code), info(info), plan(plan),
      tileIndices(info.numLoops()) {
  Value threadId = code.resize(gpu::ThreadIdOp::create(code, gpu::Dimension::x), code.getI32Type());
  thread = code.variable(threadId, plan.threads);
  actAs(code.resize(gpu::BlockIdOp::create(code, gpu::Dimension::x), code.getI32Type()));
  trips = plan.hasLoop && plan.rowAlignment == 1
              ? info.indices.ceilDiv(info.extents.back(), plan.tile.back() * plan.groups)
              : plan.trips;
}

void Placement::actAs(Value workgroupId) {
  Index all = countTiles(info, plan) * groups, stride = 1;
  workgroup = code.variable(workgroupId, all);

  // Workgroups that read the same part of the dominant operand run side by side, so L2 serves all
  // but one of them. Those of a cluster must be neighbours, and so are those that finish together.
  SmallVector<int> order(plan.order);
  const Access *dominant = dominantAccess(info);
  auto keyOf = [&](int loop) {
    return loop == info.reductionLoop && !plan.schedule.splitsEveryTile()
               ? -1
               : dominant && contains(dominant->loops, loop);
  };
  llvm::stable_sort(order, [&](int a, int b) { return keyOf(a) < keyOf(b); });
  Index tiles = 1;
  tileNumber = 0;
  for (int loop : order) {
    Index count = loop == info.reductionLoop ? groups : tilesAlong(info, plan, loop);
    tileIndices[loop] = cut(workgroupId, stride, count, /*isTop=*/stride * count == all);
    stride = stride * count;
    if (loop == info.reductionLoop)
      rank = tileIndices[loop];
    else
      tileNumber += tileIndices[loop] * std::exchange(tiles, tiles * count);
  }
}

/// One digit of a hardware number, as a variable.
Index Placement::cut(Value number, const Index &stride, const Index &size, bool isTop) {
  if (size == 1)
    return 0;
  auto asWord = [&](const Index &index) {
    return code.resize(code.emit(index), code.getI32Type());
  };
  Value digit = code.make<arith::DivUIOp>(number, asWord(stride));
  return code.variable(isTop ? digit : code.make<arith::RemUIOp>(digit, asWord(size)), size);
}

Index Placement::weighDigits(const Layout &layout, function_ref<int64_t(const Digit &)> weight) {
  Digits all = layout.lanes;
  all.append(layout.warps);
  Index sum;
  int64_t stride = 1;
  for (size_t next = 0; next < all.size();) {
    // Neighbouring digits whose weights continue one another are cut out as one.
    int64_t first = weight(all[next]), size = all[next].size;
    while (++next < all.size() && weight(all[next]) == first * size)
      size *= all[next].size;
    if (first != 0)
      sum += digits.get({stride, size}, [&] {
        return cut(code.emit(thread, code.getI32Type()), stride, size,
                   stride * size == plan.threads);
      }) * first;
    stride *= size;
  }
  for (Index rest = rank; const Digit &digit : layout.ranks) {
    sum += code.indices.mod(rest, digit.size) * weight(digit);
    rest = code.indices.floorDiv(rest, digit.size);
  }
  return sum;
}

std::pair<Index, Index> Placement::laneAndGroupAlong(const Layout &layout, int loop) {
  Layout numbered = layout;
  for (Digit &digit : numbered.warps)
    digit.loop = Digit::kCopy;
  int64_t strides[] = {1, 1};
  for (Digit &digit : llvm::concat<Digit>(numbered.lanes, numbered.warps)) {
    int64_t &stride = strides[digit.loop == loop];
    digit.step = std::exchange(stride, stride * digit.size);
  }
  Index lane = weighDigits(numbered, [&](const Digit &d) { return d.loop == loop ? d.step : 0; });
  return {lane, weighDigits(numbered, [&](const Digit &d) { return d.loop == loop ? 0 : d.step; })};
}

Value Placement::isFirstCopy(const Layout &layout) {
  // Any weights would do; these let neighbouring digits merge.
  Layout weighted = layout;
  int64_t stride = 1;
  for (Digit &digit : llvm::concat<Digit>(weighted.lanes, weighted.warps))
    digit.step = std::exchange(stride, stride * digit.size);
  Index copy =
      weighDigits(weighted, [](const Digit &d) { return d.loop == Digit::kCopy ? d.step : 0; });
  return copy == 0 ? Value() : code.compare(eq, copy, 0);
}

const Coordinate *Placement::coordinateOf(const Layout &layout, int loop, const Index &position) {
  const Index &extent = info.extents[loop];
  int64_t block = blockSize(layout, loop, extent.divisor());
  return coordinates.get({loop, position, block}, [&] {
    Coordinate &coordinate = storage.emplace_back(Coordinate{position});
    if (info.indices.isInRange(position, extent))
      return &coordinate;
    Index outer = info.indices.floorDiv(position, block),
          count = info.indices.floorDiv(extent, block);
    coordinate.isIdle = info.indices.isNonNegative(position - extent);
    Index clamped = count - 1;
    if (!coordinate.isIdle && count != 1) {
      Value own = code.emit(outer), last = code.emit(count - 1);
      clamped = code.variable(code.make<arith::MinUIOp>(own, last), count);
    }
    coordinate.index = position + (clamped - outer) * block;
    // At a static size few steps need a mask, unless any workgroup may be the row's last.
    bool hasManyMasks =
        !count.asConstant() || (loop == info.reductionLoop && plan.schedule.splitsEveryTile());
    coordinate.valid = coordinate.isIdle ? code.integer(0, code.getI1Type())
                       : hasManyMasks && outer.constantPart() > 0 ? hasRoomFor(code, outer, count)
                                                                  : code.compare(ult, outer, count);
    return &coordinate;
  });
}

/// `position` counts from the aligned address before the row. A point outside the row is not moved
/// into it, but only into a vector that overlaps it.
const Coordinate *Placement::unalignedCoordinateOf(const Site &row, const Index &position,
                                                   int64_t point) {
  IndexValues &indices = info.indices;
  const UnalignedRows &rows = *info.unalignedRows;
  int64_t block = plan.rowAlignment;
  Indices own = llvm::map_to_vector(ArrayRef(row).drop_back(),
                                    [](const Coordinate *along) { return along->index; });
  Index lead =
      indices.mod(indices.substitute(rows.start, ArrayRef(info.loops).drop_back(), own), block);
  return unalignedCoordinates.get({position, lead}, [&] {
    Coordinate &coordinate = storage.emplace_back(Coordinate{position - lead});
    Index outer = indices.floorDiv(position, block);
    int64_t least = llvm::divideCeilSigned(rows.length, block);
    if (!indices.isInRange(outer, least)) {
      Value last = code.make<arith::DivUIOp>(code.emit(lead + rows.length - 1), code.emit(block));
      Index clamped = code.variable(code.make<arith::MinUIOp>(code.emit(outer), last), least + 1);
      coordinate.index += (clamped - outer) * block;
      coordinate.valid = code.compare(ult, outer, least);
    }
    // Whichever thread meets an end of the row does so in one of a few steps of its unrolling.
    const Schedule::Tiling &depth = plan.schedule.loops.back();
    auto stepOf = [&](int64_t at) { return at / (depth.vector * depth.lanes) % depth.unroll; };
    if (llvm::is_contained(
            {stepOf(0), stepOf(rows.length), stepOf(rows.length + rows.leadFor(block) - 1)},
            stepOf(point))) {
      Value inRow = code.make<arith::SubIOp>(code.emit(position), code.emit(lead));
      coordinate.valid = code.make<arith::CmpIOp>(ult, inRow, code.emit(rows.length));
    }
    return &coordinate;
  });
}

Site Placement::siteOf(const Layout &layout, const Point &point, const std::optional<Index> &trip) {
  Site site(info.numLoops(), nullptr);
  for (int loop = 0; loop < info.numLoops(); ++loop) {
    if (loop == info.reductionLoop && !trip)
      continue;
    Index tile = loop == info.reductionLoop ? *trip * plan.groups + rank : tileIndices[loop];
    Index own = weighDigits(layout, [&](const Digit &d) { return d.loop == loop ? d.step : 0; });
    Index position = tile * plan.tile[loop] + own + point[loop];
    site[loop] = loop == info.reductionLoop && plan.rowAlignment > 1
                     ? unalignedCoordinateOf(site, position, point[loop])
                     : coordinateOf(layout, loop, position);
  }
  return site;
}

Site Placement::siteBeside(Site site, Coordinate along) {
  site[info.reductionLoop] = &storage.emplace_back(std::move(along));
  return site;
}

SmallVector<Site> Placement::sitesOf(const Layout &layout, const std::optional<Index> &trip) {
  return llvm::map_to_vector(llvm::seq(countOf(layout.registers)), [&](int64_t number) {
    return siteOf(layout, pointOf(layout.registers, number, info.numLoops()), trip);
  });
}

} // namespace warpfold
