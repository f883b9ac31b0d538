#include "CleanUp.h"

#include "warpfold/Analysis/SameOp.h"
#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Unlike upstream's CSE, this merges loads across a store, which a kernel's loads never observe,
/// and keeps each kernel's constants its own.
void mergeRepeats(Block *block) {
  DenseSet<Operation *, SameOp> seen;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    if (op.getNumResults() == 0 || !(isa<LoadOp>(op) || isMemoryEffectFree(&op)))
      continue;
    if (auto [first, isNew] = seen.insert(&op); !isNew) {
      op.replaceAllUsesWith(*first);
      op.erase();
    }
  }
}

/// Goes backwards, so that `read` holds the buffers that later code needs.
void removeUnused(Block &block, DenseSet<Value> &read) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        removeUnused(nested, read);
    auto store = dyn_cast<StoreOp>(op);
    auto kernel = dyn_cast<KernelOp>(op);
    if ((store && store.getBuffer().getDefiningOp<memref::AllocOp>() &&
         !read.contains(store.getBuffer())) ||
        (kernel &&
         llvm::is_contained(kernel.getStaticExtents().drop_back(kernel.getReduces()), 0)) ||
        isOpTriviallyDead(&op)) {
      op.erase();
      continue;
    }
    for (Value operand : op.getOperands())
      if (!store && isa<MemRefType>(operand.getType()))
        read.insert(operand);
  }
}

} // namespace

void removeDeadOps(Operation *root) {
  // A region's own walk would take its outermost ops in forward order.
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

void cleanUp(Operation *root) {
  root->walk<WalkOrder::PreOrder>(mergeRepeats);
  DenseSet<Value> read;
  if (root->getRegion(0).hasOneBlock())
    removeUnused(root->getRegion(0).front(), read);
}

} // namespace warpfold
