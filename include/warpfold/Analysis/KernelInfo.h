#pragma once

#include "warpfold/Analysis/IndexValues.h"
#include "warpfold/Analysis/Stretch.h"
#include "warpfold/Analysis/UnalignedRows.h"

#include "llvm/ADT/SetVector.h"

namespace warpfold {

/// A set of a kernel's loops, one bit each.
using LoopSet = uint32_t;

inline bool contains(LoopSet loops, int loop) { return loop >= 0 && (loops >> loop & 1); }

/// A load or store at the top level of a kernel.
struct Access {
  mlir::Operation *op;
  mlir::Value buffer;
  Index offset;
  int64_t elementBytes;
  LoopSet loops;
  /// Whether the offset uses a value computed in the kernel, as a table look-up's does.
  bool isGathered;
  /// About how many elements one step along each loop moves it by; 0 if it does not.
  llvm::SmallVector<double, 4> strides;
  /// The first of the loads that read beside this one, as those of a field's two words or of a
  /// record's members do; null if it is alone. Together they may fill a wide load.
  mlir::Operation *leader = nullptr;

  bool isStore() const { return mlir::isa<StoreOp>(op); }
};

/// What scheduling and distribution need to know of one kernel.
class KernelInfo {
public:
  explicit KernelInfo(KernelOp kernel);

  /// The loops along which a value, or anything that an op uses, varies.
  LoopSet loopsOf(mlir::Value value) const;
  LoopSet loopsOf(mlir::Operation *op) const { return facts.lookup(op).loops; }
  /// Whether the op runs in a sweep. In a kernel with no reduction loop, all do.
  bool isSwept(mlir::Operation *op) const {
    return reductionLoop < 0 || contains(loopsOf(op), reductionLoop);
  }

  /// How many reductions, one after another, come before the op.
  int stageOf(mlir::Operation *op) const { return facts.lookup(op).stage; }
  llvm::SmallVector<ReduceOp> reducesIn(int stage) const;
  llvm::SmallVector<const Access *> storesIn(int stage, bool swept) const;
  /// What a sweep is run for: its reductions, its stores and its counts.
  llvm::SmallVector<mlir::Operation *> rootsOf(int sweep) const;
  /// The ops that `roots` need, themselves included, short of earlier reductions.
  llvm::SetVector<mlir::Operation *> opsBehind(llvm::ArrayRef<mlir::Operation *> roots) const;
  llvm::SmallVector<const Access *> sweptLoadsBehind(llvm::ArrayRef<mlir::Operation *> roots) const;
  const Access *findAccess(mlir::Operation *op) const;

  /// A dynamic extent's limit, or the size assumed for one that has none.
  int64_t estimateExtent(int loop) const { return estimates[loop]; }
  bool isBounded(int loop) const { return contains(bounded, loop); }
  /// Takes a dynamic extent to be `extent`: at most, if `isLimit`, or else typically.
  void setEstimate(int loop, int64_t extent, bool isLimit);
  /// Whether every loop and offset is known to fit in 32 bits.
  bool offsetsFitWord();
  /// About how many different bytes the access touches.
  double estimateBytes(const Access &access);

  /// What an access moves when each thread holds `vectors[loop]` neighbouring points along each
  /// loop.
  struct Footprint {
    /// The elements in one instruction, and the different ones among all those points.
    int64_t width, elements;
  };
  Footprint footprintOf(const Access &access, llvm::ArrayRef<int64_t> vectors);
  int64_t widthOf(const Access &access, llvm::ArrayRef<int64_t> vectors) {
    return footprintOf(access, vectors).width;
  }
  /// The longest vector in which `access` can move its rows from their starts, whatever their
  /// length.
  int64_t widthFromStart(const Access &access);
  /// If the access reads packed fields or records along `loop`: the fewest points, up to `most`,
  /// that cover whole words and load them widest. Otherwise 1.
  int64_t packedVectorOf(const Access &access, int loop, int64_t most);
  std::optional<Stretch> stretchOf(const Access &load, int64_t vector, int64_t lanes);
  /// The largest power of two such that `value` is the same over aligned runs of that many points
  /// of the reduction loop.
  int64_t constantRunOf(mlir::Value value);

  /// For a reader: `4x14336 reduce 4096, f16`.
  std::string summary() const;

  /// Whether a point needs those before it, so that threads must hold the loop in order.
  bool keepsOrder() const { return counting || !prefixes.empty(); }
  /// Whether the store goes to the position that `counting` gives.
  bool isScattered(const Access &store) const {
    return counting && llvm::is_contained(counting->getUsers(), store.op);
  }
  /// The length of a tile along the reduction loop, if `counting` fixes it; otherwise 0.
  int64_t fixedTile() const;

  int numLoops() const { return static_cast<int>(loops.size()); }

  KernelOp kernel;
  IndexValues indices;
  llvm::SmallVector<Index> loops, extents;
  /// -1 if there is none.
  int reductionLoop;
  llvm::SmallVector<Access, 4> accesses;
  llvm::SmallVector<ReduceOp> reduces;
  llvm::SmallVector<PrefixOp> prefixes;
  /// Its compact, histogram or partition op; null if it has none.
  mlir::Operation *counting = nullptr;
  /// Passes over the reduction loop; 1 for a kernel without one.
  int numSweeps = 1;
  bool hasOrderedFold = false;
  std::optional<UnalignedRows> unalignedRows;

private:
  struct Facts {
    LoopSet loops = 0;
    int stage = 0;
  };

  void findNeighbours();
  int64_t findConstantRun(mlir::Value value);
  double boundOf(const Index &index);
  double findStride(const Access &access, int loop);
  double estimate(const Index &index, int loop, double step);

  llvm::DenseMap<mlir::Operation *, Facts> facts;
  llvm::SmallVector<int64_t> estimates;
  LoopSet bounded = 0;
  // The search for a schedule asks the same questions thousands of times.
  std::map<std::pair<mlir::Operation *, llvm::SmallVector<int64_t>>, Footprint> footprints;
  std::map<std::tuple<mlir::Operation *, int64_t, int64_t>, std::optional<Stretch>> stretches;
  llvm::DenseMap<mlir::Value, int64_t> constantRuns;
  mutable std::map<llvm::SmallVector<mlir::Operation *>, llvm::SmallVector<const Access *>>
      sweptLoads;
};

/// Bytes that the address of `buffer` is a multiple of.
int64_t alignmentOf(mlir::Value buffer);

/// Infinite if it is not known until launch.
double sizeInBytes(mlir::Value buffer);

/// Whether `buffer` may be read before the previous kernel has finished.
bool isConstantBuffer(mlir::Value buffer);

/// Calls `visit` on the op's operands and on the values that its regions capture.
void forEachUse(mlir::Operation *op, llvm::function_ref<void(mlir::Value)> visit);

} // namespace warpfold
