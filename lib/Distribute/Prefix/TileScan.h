// The steps that scans, selects and sorts have in common.
#pragma once

#include "../Emitter.h"

namespace warpfold {

/// An associative function, and what comes before the first element.
struct Combiner {
  using Values = CodeBuilder::Values;

  std::function<Values(const Values &earlier, const Values &later)> combine;
  Values init;
  /// If it adds small counts, the most that one run can come to.
  std::optional<int64_t> mostInRun;

  mlir::TypeRange types() const { return mlir::ValueRange(init).getTypes(); }
};

/// Adds integers of these types, from zero.
Combiner adding(CodeBuilder &code, mlir::TypeRange types);

/// Spreads `count` items over `workers`, of which this thread is or belongs to `worker`.
void forEachItem(CodeBuilder &code, const Index &count, const Index &worker, int64_t workers,
                 llvm::function_ref<void(const Index &)> emit);

/// The values that lane `source` of this warp has.
CodeBuilder::Values readLane(Emitter &emitter, const CodeBuilder::Values &values,
                             const Index &source);

/// Combines each lane's values with those of the lanes before it. There are `count` lanes in a row,
/// `stride` apart, and this one is at `position` among them.
CodeBuilder::Values scanLanes(Emitter &emitter, const Combiner &combiner, CodeBuilder::Values own,
                              const Index &position, int64_t count, int64_t stride = 1);

/// Finds what precedes each run of neighbouring points in one tile of the reduction loop.
///
/// Nothing is masked: points past the end of the loop precede no others.
class TileScan {
public:
  using Values = CodeBuilder::Values;

  /// `runs` has, for each register of the plan's `partial` layout, the total of each run that the
  /// thread holds of that row. If threads other than a row's own need its total, this ends in a
  /// barrier.
  TileScan(Emitter &emitter, const Combiner &combiner, llvm::ArrayRef<Partials> runs,
           const Index &trip);

  /// Does the part of `startsOf` that needs no carry, for a caller that has yet to learn it.
  void prepareStarts();
  /// What precedes each run of a register's row, if `carry` precedes the tile. Moves `carry` past
  /// it.
  Partials startsOf(int64_t number, Values &carry);
  /// The total of any row of the tile.
  Values totalOf(const Index &row);

private:
  /// For one run: what the lanes before this one come to, and what all of them do.
  struct AcrossLanes {
    Values earlier, all;
  };
  /// What a thread knows of one row. Where nothing precedes, a value is arbitrary.
  struct Row {
    /// For each fold that is yet to be undone, the first half of each pair that this lane took.
    llvm::SmallVector<Partials> firstHalves;
    /// What precedes each run within the warp.
    Partials withinWarp;
    Values warpTotal, earlierWarps, total;
  };

  Row scanRow(Partials runs);
  Partials fold(const Partials &runs, Row &row);
  void unfold(Row &row);
  AcrossLanes scanRun(Values run, int64_t folds);
  llvm::SmallVector<AcrossLanes> scanRuns(const Partials &runs, int64_t folds);
  Values fromLane(const Values &values, const Index &source);
  Values fromPartner(const Values &values, int64_t bit);
  mlir::Value hasLaneBit(int64_t bit);
  Values partOf(const Index &row, int64_t warp);

  Emitter &emitter;
  CodeBuilder &code;
  const Combiner &combiner;
  int64_t warps, lanes, laneStride;
  Index lane, warp;
  /// For each register.
  llvm::SmallVector<Row, 0> rows;
  /// The totals of all warps, or null if there is only this one.
  mlir::Value memory;
};

/// Which of the tile's rows a register of the plan's `partial` layout is in.
Index rowOf(Emitter &emitter, int64_t number);

/// For each register of the plan's `partial` layout, what the tiles of earlier workgroups come to,
/// the initial value included. If `isOrdered`, they have also done whatever came before their last
/// barrier. `meanwhile` emits work for the time that the totals are on their way.
Partials combineEarlierTiles(Emitter &emitter, mlir::Operation *op, const Combiner &combiner,
                             llvm::function_ref<CodeBuilder::Values(const Index &row)> totalOf,
                             bool isOrdered, llvm::function_ref<void()> meanwhile);

} // namespace warpfold
