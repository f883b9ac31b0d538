#pragma once

#include "CodeBuilder.h"

#include "warpfold/Schedule/Distribution.h"

namespace warpfold {

/// Where a register is along one loop.
///
/// A tile may reach past the extent. Such a register works on a point inside instead, so that every
/// load is in bounds with no branch, and `valid` keeps its value from being summed or stored.
struct Coordinate {
  Index index;
  /// Null if it is always in range.
  mlir::Value valid;
  /// Out of range in every thread.
  bool isIdle = false;
  /// `index` before it was clamped.
  Index position = index;
};

/// A coordinate for each loop; equal coordinates are the same object.
using Site = llvm::SmallVector<const Coordinate *, 4>;

inline bool isIdle(llvm::ArrayRef<const Coordinate *> site) {
  return llvm::any_of(site, [](const Coordinate *along) { return along && along->isIdle; });
}

/// Turns layouts into the coordinates of the running thread.
class Placement {
public:
  Placement(CodeBuilder &code, KernelInfo &info, const Distribution &plan);

  /// Works as the workgroup of this number from now on.
  void actAs(mlir::Value workgroupId);

  /// The site of `point` of a thread's registers. With no `trip`, it has no reduction coordinate.
  Site siteOf(const Layout &layout, const Point &point, const std::optional<Index> &trip);
  /// The sites of all registers, in order.
  llvm::SmallVector<Site> sitesOf(const Layout &layout, const std::optional<Index> &trip);

  /// A site in the same row that shares no value with any other.
  Site siteBeside(Site site, Coordinate along);

  /// The sum over the lane, warp and rank digits of each one's value times its weight.
  Index weighDigits(const Layout &layout, llvm::function_ref<int64_t(const Digit &)> weight);
  /// Counts through the lanes along `loop`, and through the groups of such lanes.
  std::pair<Index, Index> laneAndGroupAlong(const Layout &layout, int loop);
  /// Among threads that hold copies, whether this is the first. Null for true.
  mlir::Value isFirstCopy(const Layout &layout);

  Index thread, workgroup;
  /// This workgroup's number among those that share a reduction, and its tile's among all tiles.
  Index rank, tileNumber;
  Index groups, trips;

private:
  const Coordinate *coordinateOf(const Layout &layout, int loop, const Index &position);
  const Coordinate *unalignedCoordinateOf(const Site &row, const Index &position, int64_t point);
  Index cut(mlir::Value number, const Index &stride, const Index &size, bool isTop);

  CodeBuilder &code;
  KernelInfo &info;
  const Distribution &plan;
  llvm::SmallVector<Index> tileIndices;
  std::deque<Coordinate> storage;
  CodeBuilder::Memo<std::tuple<int, Index, int64_t>, const Coordinate *> coordinates{code};
  CodeBuilder::Memo<std::pair<Index, Index>, const Coordinate *> unalignedCoordinates{code};
  CodeBuilder::Memo<std::pair<int64_t, int64_t>, Index> digits{code};
};

/// Compares one of a thread's steps with the room left after its first, so that no step keeps a
/// position of its own in a register.
mlir::Value hasRoomFor(CodeBuilder &code, const Index &position, const Index &count);

/// How many tiles cover the parallel loops.
Index countTiles(KernelInfo &info, const Distribution &plan);
/// How many workgroups share each of them.
Index countGroups(KernelInfo &info, const Distribution &plan);

} // namespace warpfold
