#include "../CleanUp.h"
#include "Domain.h"

#include "warpfold/Analysis/Contraction.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <set>

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "warpfold/Transforms/Passes.h.inc"

namespace {

/// Past these a kernel runs out of registers, and compile time stops growing in step.
constexpr size_t kMaxOps = 256, kMaxReduces = 8;
/// A longer scan is split among workgroups that cannot share a reduction.
constexpr int64_t kMaxScanWithReduce = 1 << 17;
/// How many of the latest readers of a buffer are tried as siblings.
constexpr size_t kSiblingsTried = 4;
/// Up to this many points a kernel costs little more than its launch.
constexpr int64_t kTinyPoints = 1024;

/// Whether a reduction sums the products of two different values, as a matvec does.
bool isDot(ReduceOp reduce) {
  auto product = reduce.getElements().size() == 1
                     ? beforeWidening(reduce.getElements()[0]).getDefiningOp<arith::MulFOp>()
                     : nullptr;
  return product && beforeWidening(product.getLhs()) != beforeWidening(product.getRhs());
}

struct Kernel {
  Kernel(KernelOp op, IndexValues &indices) : domain(op, indices) {
    op.walk([&](Operation *inner) {
      if (auto load = dyn_cast<LoadOp>(inner))
        loads.emplace_back(load, indices.readOffset(load));
      if (auto store = dyn_cast<StoreOp>(inner))
        stores.emplace_back(store, indices.readOffset(store));
      if (auto reduce = dyn_cast<ReduceOp>(inner))
        ++numReduces, isOrdered |= reduce.getInOrder(), hasDot |= isDot(reduce);
      numPrefixes += isa<PrefixOp>(inner);
      if (isCountingOp(inner))
        counts = inner->getOperand(1);
      ++numOps;
    });
    for (auto [store, offset] : stores)
      scatters |= llvm::any_of(store.getIndices(), [&](Value index) {
        return index.getDefiningOp() && dependsOnLoop(index, op);
      });
  }

  bool mayMerge() const { return !counts && !scatters; }
  bool isTiny() const {
    return numReduces + numPrefixes == 0 && mayMerge() &&
           productOf(domain.extents).asConstant().value_or(INT64_MAX) <= kTinyPoints;
  }

  Domain domain;
  SmallVector<std::pair<LoadOp, Index>, 4> loads;
  SmallVector<std::pair<StoreOp, Index>, 2> stores;
  size_t numOps = 0, numReduces = 0, numPrefixes = 0;
  bool isOrdered = false, hasDot = false, scatters = false;
  /// The buffer of its compact, histogram or partition op.
  Value counts;
};

/// Whether `kernel` may write `buffer` in the place where it reads it. Each element must be read
/// only by the thread that writes it, and not again afterwards.
bool canUpdateInPlace(KernelOp kernel, Value buffer) {
  KernelInfo info(kernel);
  LoopSet all = (1U << info.numLoops()) - 1;
  bool storesInSweep = false;
  for (const Access &access : info.accesses) {
    if (!access.isStore() || !info.isSwept(access.op))
      continue;
    storesInSweep = true;
    if (info.stageOf(access.op) + 1 < info.numSweeps)
      return false;
  }
  return llvm::all_of(info.accesses, [&](const Access &access) {
    if (access.buffer != buffer)
      return true;
    if (access.loops == all)
      return storesInSweep;
    SetVector<Operation *> users;
    getForwardSlice(access.op, &users);
    return kernel.getReduces() && access.loops == all >> 1 && !storesInSweep &&
           info.numSweeps == 1 && llvm::none_of(users, [&](Operation *user) {
             return isa<ReduceOp>(user) || user->getParentOp() != kernel;
           });
  });
}

class Fuser {
public:
  explicit Fuser(bool batchInvariant) : batchInvariant(batchInvariant) {}
  void add(KernelOp op);

private:
  KernelOp tryMerge(const Kernel &first, const Kernel &second);
  KernelOp tryMerge(const Kernel &first, const Kernel &second, bool firstIsHost,
                    ArrayRef<Index> loops);

  bool batchInvariant;
  IndexValues indices;
  SmallVector<KernelOp> kernels;
  /// Positions in `kernels`.
  DenseMap<Value, size_t> lastWriter;
  DenseMap<Value, std::set<size_t>> readers;
  std::map<Indices, size_t> lastTiny;
};

/// Merges with the guest's loops set to `loops`, if each value still reaches where it is needed.
KernelOp Fuser::tryMerge(const Kernel &first, const Kernel &second, bool firstIsHost,
                         ArrayRef<Index> loops) {
  const Domain &guest = (firstIsHost ? second : first).domain;
  KernelOp host = (firstIsHost ? first : second).domain.kernel;
  auto meet = [&](const Index &inFirst, const Index &inSecond) {
    return (firstIsHost ? inFirst : inSecond) ==
           indices.substitute(firstIsHost ? inSecond : inFirst, guest.loops, loops);
  };

  // One thread runs all of an ordered fold's row, so no other work on the row should join it.
  // Other work on the weights joins a matvec only at one row, whose sums it would then reorder.
  if (first.isOrdered || second.isOrdered || (batchInvariant && first.hasDot != second.hasDot)) {
    Index reduction = indices.read(host.getLoops().back());
    if (KernelOp(guest.kernel).getReduces() || llvm::any_of(loops, [&](const Index &index) {
          return indices.dependsOn(index, reduction);
        }))
      return {};
  }
  SmallVector<std::pair<LoadOp, StoreOp>> forwarded;
  for (auto [store, stored] : first.stores) {
    for (auto [load, loaded] : second.loads) {
      if (load.getBuffer() != store.getBuffer())
        continue;
      if (!meet(stored, loaded) || load.getType() != store.getValue().getType())
        return {};
      forwarded.emplace_back(load, store);
    }
  }
  for (auto [store, stored] : second.stores) {
    for (auto [other, offset] : first.stores)
      if (other.getBuffer() == store.getBuffer())
        return {};
    for (auto [load, loaded] : first.loads)
      if (load.getBuffer() == store.getBuffer() &&
          (!meet(loaded, stored) || second.numReduces + second.numPrefixes > 0 ||
           load->getParentOp() != first.domain.kernel ||
           !canUpdateInPlace(first.domain.kernel, load.getBuffer())))
        return {};
  }

  if (!firstIsHost)
    host->moveBefore(guest.kernel);
  moveBody(indices, guest, loops, host,
           firstIsHost ? host.getBody()->end() : host.getBody()->begin());
  for (auto [load, store] : forwarded) {
    load.replaceAllUsesWith(store.getValue());
    load.erase();
  }
  return host;
}

KernelOp Fuser::tryMerge(const Kernel &first, const Kernel &second) {
  KernelOp a = first.domain.kernel, b = second.domain.kernel;
  if (first.numOps + second.numOps > kMaxOps ||
      first.numReduces + second.numReduces > kMaxReduces || a.getCondition() || b.getCondition() ||
      (a.getSchedule() && b.getSchedule()) || !first.mayMerge() || !second.mayMerge())
    return {};
  size_t prefixes = first.numPrefixes + second.numPrefixes;
  const Domain &scanned = (first.numPrefixes > 0 ? first : second).domain;
  if (prefixes > kMaxReduces ||
      (prefixes > 0 && first.numReduces + second.numReduces > 0 &&
       scanned.extents.back().asConstant().value_or(INT64_MAX) > kMaxScanWithReduce))
    return {};

  auto through = [&](const Index &inFirst, bool firstStores, const Index &inSecond) -> KernelOp {
    if (auto loops =
            mapLoops(indices, second.domain, first.domain, {inSecond, inFirst, firstStores}))
      if (KernelOp merged = tryMerge(first, second, /*firstIsHost=*/true, *loops))
        return merged;
    if (auto loops = mapLoops(indices, first.domain, second.domain, {inFirst, inSecond, false}))
      return tryMerge(first, second, /*firstIsHost=*/false, *loops);
    return {};
  };
  for (auto [load, loaded] : second.loads)
    for (auto [store, stored] : first.stores)
      if (load.getBuffer() == store.getBuffer())
        return through(stored, /*firstStores=*/true, loaded);

  bool sameDomain =
      first.domain.extents == second.domain.extents && a.getReduces() == b.getReduces();
  for (auto [load, loaded] : second.loads) {
    for (auto [other, offset] : first.loads) {
      if (load.getBuffer() != other.getBuffer() || loaded.asConstant())
        continue;
      if (sameDomain &&
          offset == indices.substitute(loaded, second.domain.loops, first.domain.loops))
        return tryMerge(first, second, /*firstIsHost=*/true, first.domain.loops);
      if (productOf(first.domain.extents) == productOf(second.domain.extents))
        if (KernelOp merged = through(offset, /*firstStores=*/false, loaded))
          return merged;
    }
  }
  return sameDomain && first.isTiny() && second.isTiny()
             ? tryMerge(first, second, /*firstIsHost=*/true, first.domain.loops)
             : KernelOp();
}

void Fuser::add(KernelOp op) {
  Kernel kernel(op, indices);
  auto bufferOf = [](auto access) -> Value { return access.first.getBuffer(); };
  SmallVector<Value> loaded = llvm::map_to_vector(kernel.loads, bufferOf);
  SmallVector<Value> stored = llvm::map_to_vector(kernel.stores, bufferOf);
  // Taking a read of the counts as a write only keeps more kernels in order.
  if (kernel.counts)
    stored.push_back(kernel.counts);

  // A kernel can move up as far as the latest one that it must follow.
  std::set<size_t> partners;
  for (Value buffer : llvm::concat<Value>(loaded, stored))
    if (auto writer = lastWriter.find(buffer); writer != lastWriter.end())
      partners.insert(writer->second);
  for (Value buffer : stored)
    if (!readers[buffer].empty())
      partners.insert(*readers[buffer].rbegin());
  size_t earliest = partners.empty() ? 0 : *partners.rbegin();
  for (Value buffer : loaded)
    for (auto [count, reader] :
         llvm::zip(llvm::seq(kSiblingsTried), llvm::reverse(readers[buffer])))
      partners.insert(reader);
  std::optional<Indices> tinyExtents =
      kernel.isTiny() ? std::optional(kernel.domain.extents) : std::nullopt;
  if (tinyExtents && lastTiny.contains(*tinyExtents))
    partners.insert(lastTiny[*tinyExtents]);

  size_t position = kernels.size();
  for (size_t partner : llvm::make_range(partners.lower_bound(earliest), partners.end())) {
    if (KernelOp merged = tryMerge(Kernel(kernels[partner], indices), kernel)) {
      kernels[position = partner] = merged;
      break;
    }
  }
  if (position == kernels.size())
    kernels.push_back(op);
  if (tinyExtents && position + 1 == kernels.size())
    lastTiny[*tinyExtents] = position;
  for (Value buffer : loaded)
    readers[buffer].insert(position);
  for (Value buffer : stored)
    lastWriter[buffer] = position;
}

/// The most points in a matvec that computes its own norm. Each workgroup then repeats the norm,
/// and the matrix unit cannot be used, which pays only where a launch is a large part of the time.
/// On an H100 a gated MLP of one row gains 0.4 us at 896x4864, and loses at 2048x8192 or with four
/// rows.
constexpr int64_t kMaxPointsWithNorm = int64_t{1} << 23;

/// Moves the norm of one row into the small matvec that is the only reader of its result.
void fuseNorm(IndexValues &indices, KernelOp op) {
  Kernel norm(op, indices);
  if (norm.numReduces == 0 || norm.numPrefixes > 0 || !norm.mayMerge() ||
      op.getNumParallelLoops() > 0 || norm.isOrdered || norm.stores.size() != 1 ||
      op.getSchedule() || op.getCondition())
    return;
  auto [store, stored] = norm.stores[0];
  auto users = llvm::filter_to_vector(store.getBuffer().getUsers(),
                                      [store = store](Operation *user) { return user != store; });
  auto load = users.size() == 1 ? dyn_cast<LoadOp>(users[0]) : nullptr;
  auto reader = load ? dyn_cast<KernelOp>(load->getParentOp()) : nullptr;
  auto isUpdated = [](auto access) {
    return isa<BlockArgument>(access.first.getBuffer()) &&
           llvm::any_of(access.first.getBuffer().getUsers(), llvm::IsaPred<StoreOp>);
  };
  if (!reader || !reader.getReduces() || reader.getSchedule() ||
      !store.getBuffer().getDefiningOp() || load.getType() != store.getValue().getType() ||
      llvm::any_of(norm.loads, isUpdated))
    return;
  Kernel matvec(reader, indices);
  if (matvec.isOrdered || matvec.numPrefixes > 0 || !matvec.mayMerge() ||
      norm.numOps + matvec.numOps > kMaxOps || llvm::any_of(matvec.stores, isUpdated) ||
      productOf(matvec.domain.extents).asConstant().value_or(INT64_MAX) > kMaxPointsWithNorm)
    return;
  std::optional<Indices> loops =
      mapLoops(indices, norm.domain, matvec.domain,
               {stored, indices.readOffset(load), /*hostStores=*/false, /*mayRepeat=*/true});
  if (!loops)
    return;
  moveBody(indices, norm.domain, *loops, reader, reader.getBody()->begin());
  load.replaceAllUsesWith(store.getValue());
  load.erase();
  store.erase();
}

struct FuseKernelsPass : impl::FuseKernelsPassBase<FuseKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<KernelOp> kernels(function.getOps<KernelOp>());
    // Kernels that have been through schedule selection stay as the user sees them.
    if (llvm::any_of(kernels, [](KernelOp kernel) { return kernel.getReason(); }))
      return;
    // With all host code ahead of them, kernels can move up freely.
    for (KernelOp kernel : kernels)
      kernel->moveBefore(function.front().getTerminator());
    Fuser fuser(batchInvariant);
    for (KernelOp kernel : kernels)
      fuser.add(kernel);
    cleanUp(function);

    IndexValues indices;
    for (KernelOp kernel : llvm::make_early_inc_range(function.getOps<KernelOp>()))
      joinLoops(indices, kernel);
    if (!batchInvariant)
      for (KernelOp kernel : llvm::make_early_inc_range(function.getOps<KernelOp>()))
        fuseNorm(indices, kernel);
    cleanUp(function);
  }
};

} // namespace
} // namespace warpfold
