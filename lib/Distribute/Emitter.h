#pragma once

#include "Evaluator.h"

namespace warpfold {

/// The parts that every stage of emitting one kernel works with.
struct Emitter {
  Emitter(KernelInfo &info, const Distribution &plan, const Target &target,
          mlir::gpu::GPUFuncOp function)
      : info(info), plan(plan), target(target), code(info, function), placement(code, info, plan),
        evaluator(code, info, plan) {}

  /// What a select counts in. No count exceeds an offset, and tiles pass on each word separately.
  mlir::Type countTypeOf(CompactOp op) const {
    mlir::Type stored = op.getBuffer().getType().getElementType();
    return stored.isInteger(64) ? code.offsetType : stored;
  }

  KernelInfo &info;
  const Distribution &plan;
  const Target &target;
  CodeBuilder code;
  Placement placement;
  Evaluator evaluator;
  /// In a cluster, for each scan and the first reduction of each sweep: a mailbox, and then room
  /// for the parts.
  llvm::DenseMap<mlir::Operation *, mlir::Value> mailboxes;
  /// Each mailbox, and what this workgroup will get there.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> expectedBytes;
  /// What `takeTicket` gave, if the plan takes tickets.
  mlir::Value ticket;
  /// Code that nothing waits for, and so comes last.
  std::vector<std::function<void()>> atEnd;
};

/// For each register of a layout, the results of all reductions of one stage.
using Partials = llvm::SmallVector<CodeBuilder::Values>;

/// Brings the loads of one sweep into registers, a tile at a time and ahead of their use.
class Loader {
public:
  Loader(Emitter &emitter, int sweep);

  /// Issues what may precede the wait for the previous kernel.
  void startEarly(int64_t residentWorkgroups);
  /// Issues the rest of what precedes the first trip, and gives the values that the loop carries.
  CodeBuilder::Values start();
  /// Makes the loads of `trip` known to the evaluator.
  void beginTrip(const Index &trip, mlir::ValueRange carried);
  /// Gives what the next trip carries.
  CodeBuilder::Values loadAhead(const Index &trip, mlir::ValueRange carried);
  void endTrip(const Index &trip);

private:
  enum class Route { Direct, Registers, Ring };
  struct Stream {
    const LoadPlan *load;
    Route route;
    bool isStarted = false;
    /// Ahead in registers: the first tile's chunks, and which chunk and element each site uses.
    CodeBuilder::Values chunks;
    llvm::SmallVector<std::pair<size_t, int64_t>> uses;
    mlir::Value ring;
  };

  llvm::SmallVector<Site> sitesOf(const Stream &stream, const Index &trip);
  CodeBuilder::Values fetchAhead(Stream &stream, const Index &trip);
  mlir::Value stageOf(const Stream &stream, const Index &stage);
  mlir::Value ringSlot(const Stream &stream, const Index &stage, int64_t chunk);
  void copyTile(const Stream &stream, const Index &trip, const Index &stage);
  void startStreams(bool onlyConstant);
  void prefetch(const Stream &stream, int64_t first, int64_t end);
  void prefetchStreams();
  void ifTripExists(const Index &trip, llvm::function_ref<void(const Index &)> fill);

  Emitter &emitter;
  CodeBuilder &code;
  const Distribution &plan;
  std::vector<Stream> streams;
  /// Rows whose place another load of the same trip gives.
  std::vector<Stream> gathers;
  bool hasRing = false, hasStretches = false;
};

/// Loads whatever of `load` the evaluator does not yet have at `sites`.
void fetch(Emitter &emitter, const LoadPlan &load, llvm::ArrayRef<Site> sites);

/// Starts copying one trip's stretches of `load` to a stage of its ring.
void copyStretches(Emitter &emitter, const LoadPlan &load, const Index &trip, mlir::Value stage);
/// Makes this thread's part of them known to the evaluator, once the whole warp's have arrived.
void readStretches(Emitter &emitter, const LoadPlan &load, const Index &trip, mlir::Value stage);

/// Runs one sweep, and gives what each thread holds of its reductions, in the plan's `partial`
/// layout.
Partials emitSweep(Emitter &emitter, int sweep, Loader &loader);

/// Adds one trip's products to `sums` with the matrix unit. They follow the plan's `layout`.
/// `loadAhead` is called once no fence is left that would wait for its loads.
void emitMatrixTrip(Emitter &emitter, const Index &trip, Partials &sums,
                    llvm::function_ref<void()> loadAhead);

/// Readies this workgroup for what its cluster will send it.
void openMailboxes(Emitter &emitter);
/// Waits until the whole cluster has opened them.
void joinCluster(Emitter &emitter);

/// Combines the threads' partial results, and calls `finish` wherever they have become whole.
void emitExchanges(Emitter &emitter, llvm::ArrayRef<ReduceOp> reduces, Partials partials,
                   llvm::function_ref<void(const Partials &)> finish);

} // namespace warpfold
