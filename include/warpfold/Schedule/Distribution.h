#pragma once

#include "warpfold/Analysis/Contraction.h"
#include "warpfold/Analysis/Layout.h"
#include "warpfold/Target/Target.h"

#include "llvm/Support/Error.h"

namespace warpfold {

/// One step of combining the partial results that threads hold after a sweep. In its layouts, a
/// digit on the reduction loop marks threads that still hold different parts.
struct Exchange {
  /// The last two go through global memory. A few parts each carry a tag that says they are there,
  /// for the workgroup that started last. Many are ordered by a release and an acquire, for the one
  /// that arrives last.
  enum class Kind { Shuffle, Shared, Cluster, Tagged, Fenced };

  Kind kind;
  Layout from, to;
  /// For a shuffle: the lane bit, and the register digit whose halves the two lanes trade, if any.
  int laneBit = 0, halvedDigit = -1;
  /// Through memory: how many parts are written, and how many different results each holds.
  int64_t parts = 0, slots = 0;
  /// In a cluster: the registers before they were shared out among the ranks of `from`.
  Digits dealt;

  /// How many parts the readers take side by side.
  int64_t readerSpan(int reductionLoop) const;
  /// The shared memory that it takes when each result is `words` long.
  int64_t sharedBytes(int64_t words) const;
};

/// The steps that bring `start` down to whole results. With `spread`, results move out of registers
/// onto idle threads; without, each thread keeps the outputs that it began with.
std::vector<Exchange> planExchanges(Layout start, int reductionLoop, const Schedule &schedule,
                                    bool spread);

/// How a sweep gets one of its loads.
struct LoadPlan {
  const Access *access;
  /// Where it is evaluated: an operand of the matrix unit has its own layout.
  Layout layout;
  int64_t chunkBytes;
  /// Instructions for one tile in one thread.
  int64_t chunks;
  /// No other workgroup reads these bytes, or they are the bulk of the traffic.
  bool isMajor;
  /// Loaded a trip or more before it is used.
  bool isAhead;
  /// Only one warp reads each byte, in one sweep.
  bool isReadOnce;
  /// Each byte is used by one instruction, so the first cache has nothing to offer.
  bool isStreamed;
  /// Bytes that lie side by side in one instruction of a warp.
  double runBytes;
  /// Set if the lanes copy their parts into the ring together, and then each reads its own.
  std::optional<Stretch> stretch;
  /// What it takes of one stage of the ring; 0 if it shares a neighbour's stretches.
  int64_t ringBytes = 0;

  bool sharesStretchWith(const LoadPlan &other) const {
    return stretch && other.stretch && stretch->first == other.stretch->first &&
           layout.lanes == other.layout.lanes;
  }
};

/// A schedule worked out for one kernel and target: everything that both the cost model and the
/// emitter need to know.
struct Distribution {
  /// Fails with a message that names the limit which the schedule breaks.
  static llvm::Expected<Distribution> get(KernelInfo &info, const Target &target,
                                          const Schedule &schedule);

  Schedule schedule;
  /// The loops from the one whose neighbours are closest in memory.
  llvm::SmallVector<int> order;
  Point tile;
  int64_t threads = 0;

  /// Where elements are evaluated and accumulated.
  Layout layout;
  /// With a matrix unit: its operands and scales, and one contraction for each reduction. The
  /// registers of each layout begin with those of one instruction. With a warpgroup, `rhs` gives
  /// each warp only its share of the fragments to make.
  const MatrixUnit *unit = nullptr;
  Layout lhs, rhs, scales;
  llvm::SmallVector<Contraction, 1> contractions;
  /// With a warpgroup: what the fragments of one right operand take of shared memory in one trip.
  int64_t fragmentBytes = 0;

  /// `layout` with only the registers that hold different outputs.
  Layout partial;
  std::vector<Exchange> exchanges;

  /// For each sweep.
  std::vector<std::vector<LoadPlan>> loads;

  /// Trips of a sweep, at the estimated extent; `hasLoop` unless that is known to be 1.
  int64_t trips = 1;
  bool hasLoop = false;
  int64_t sharedBytes = 0;
  /// A sweep starts at the last multiple of this many elements before its row; see `UnalignedRows`.
  int64_t rowAlignment = 1;

  /// The workgroups that share the reduction loop, at its estimated extent.
  int64_t groups = 1;
  /// Whether workgroups pass prefixes on through global memory, and so take their tiles by ticket.
  bool looksBack = false;

  /// How many rows, which are points of the parallel loops, a tile of a kernel with a reduction
  /// has.
  int64_t rows() const { return llvm::product_of(llvm::ArrayRef(tile).drop_back()); }
  const Layout &resultLayout() const { return exchanges.empty() ? partial : exchanges.back().to; }
  bool takesTickets() const {
    return looksBack || llvm::any_of(exchanges, [](const Exchange &step) {
             return step.kind == Exchange::Kind::Tagged;
           });
  }
  bool usesRing(const LoadPlan &load) const { return load.ringBytes > 0 || load.stretch; }
  /// How many elements one instruction of `access` moves when threads hold it as `held`.
  int64_t widthOf(KernelInfo &info, const Access &access, const Layout &held) const;
  /// Whether `access` moves vectors that can straddle the end of a row. Only the row's last tile
  /// then pays for that, by moving single elements.
  bool straddlesEnd(KernelInfo &info, const Access &access) const;
};

/// The loads of each sweep, for a plan whose layouts and trips are settled.
std::vector<std::vector<LoadPlan>> planLoads(KernelInfo &info, const Distribution &plan);

/// `Distribution::get`, with the failure reported on the kernel.
mlir::FailureOr<Distribution> distributionOf(KernelInfo &info, const Target &target,
                                             const Schedule &schedule);

/// The access that moves the most bytes; null if there is none.
const Access *dominantAccess(KernelInfo &info);

llvm::SmallVector<int> orderLoops(KernelInfo &info);

/// How many of a thread's points differ along `loops`.
int64_t registersAlong(const Layout &layout, LoopSet loops);

/// How many warps hold the same values of something that varies along `loops`.
int64_t warpsRepeating(const Layout &layout, LoopSet loops);
/// How many 32-bit words values of `types`, or the results of `reduces`, take.
int64_t countWords(mlir::TypeRange types);
int64_t countWords(llvm::ArrayRef<ReduceOp> reduces);

} // namespace warpfold
