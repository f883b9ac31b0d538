#pragma once

#include "warpfold/Analysis/IndexValues.h"

namespace warpfold {

/// A kernel's loops, read into an algebra that several kernels share.
struct Domain {
  Domain(KernelOp kernel, IndexValues &indices)
      : kernel(kernel), loops(indices.readLoops(kernel)), extents(indices.readExtents(kernel)) {}

  KernelOp kernel;
  Indices loops, extents;
};

/// An offset in one kernel and an offset in another that must come to name the same element.
struct Link {
  Index guestOffset, hostOffset;
  /// A store reaches each element once, whatever its offset looks like.
  bool hostStores;
  /// Whether the guest may be run again for each point of the host's other parallel loops.
  bool mayRepeat = false;
};

/// The guest's loops in terms of the host's, such that the link holds, each point of the guest is
/// run once, and a reduction loop stays one.
std::optional<Indices> mapLoops(IndexValues &indices, const Domain &guest, const Domain &host,
                                const Link &link);

/// Moves the guest's ops to `position` in `host`, with `loops` for its loops, and erases it.
void moveBody(IndexValues &indices, const Domain &guest, llvm::ArrayRef<Index> loops, KernelOp host,
              mlir::Block::iterator position);

/// Joins parallel loops that every offset walks as one, such as the batch and row of a matvec.
void joinLoops(IndexValues &indices, KernelOp kernel);

} // namespace warpfold
