#pragma once

#include "TileScan.h"

namespace warpfold {

/// Emits the prefix ops and the counting op of one sweep.
class Prefixes {
public:
  Prefixes(Emitter &emitter, int sweep);

  /// Makes the prefixes of this trip known to the evaluator, and does the scattered stores.
  void emitTrip(const Index &trip);
  /// Follows the last trip.
  void finish();

  /// What the trips so far come to: for each op, a value for each row that the thread holds.
  Partials carries;

private:
  void scan(PrefixOp op, const Index &trip, llvm::MutableArrayRef<CodeBuilder::Values> own);

  Emitter &emitter;
  llvm::SmallVector<PrefixOp> ops;
};

/// The sites of one register of the plan's `partial` layout, in order along the reduction loop.
llvm::SmallVector<Site> sitesAlong(Emitter &emitter, int64_t number, const Index &trip);

// In Compact.cpp and Buckets.cpp.
/// Gives `count` plus what this trip, and the workgroups before this one, have kept.
mlir::Value emitCompact(Emitter &emitter, CompactOp op, const Index &trip, mlir::Value count);
void emitHistogram(Emitter &emitter, HistogramOp op);
void emitPartition(Emitter &emitter, PartitionOp op);

} // namespace warpfold
