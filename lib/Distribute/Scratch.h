// What the workgroups of one launch tell each other through global memory.
#pragma once

#include "Emitter.h"

namespace warpfold {

/// A buffer of `words` for each tile of the parallel loops. If `isZeroed`, each launch finds it at
/// zero and must leave it so.
mlir::Value allocateScratch(Emitter &emitter, const Index &words, bool isZeroed);

/// A counter for the workgroups that share this tile.
mlir::Value counterOfTile(Emitter &emitter);
/// Counts this workgroup as one of `count`, after the last of which the counter is zero again. Only
/// thread 0 learns how many came before.
mlir::Value arrive(Emitter &emitter, mlir::Value counter, const Index &count, bool isRelaxed);
/// Gives every thread the word of thread 0, by way of a barrier.
mlir::Value broadcast(Emitter &emitter, mlir::Value word);

mlir::Value loadAtomically(Emitter &emitter, mlir::Type type, mlir::Value address, bool acquires);
void storeAtomically(Emitter &emitter, mlir::Value value, mlir::Value address, bool releases);
/// A warp polls as one, so that its lanes stay together.
mlir::Value inAnyLane(Emitter &emitter, mlir::Value condition);

/// Numbers the workgroups in the order that they start: all of them for a look-back, or else those
/// that share a tile. One that waits only for lower numbers then waits only for workgroups that are
/// running, however the hardware schedules them. Only thread 0 learns the number.
mlir::Value takeTicket(Emitter &emitter);
/// Lets the next kernel start. It may take tickets of its own, so this one's must be in hand.
void releaseNext(Emitter &emitter);

/// Words that are each stored with a tag, in one atomic 64-bit access, so that a reader needs no
/// separate flag. Whoever is last to use them clears them.
class TaggedWords {
public:
  using Values = CodeBuilder::Values;

  /// Has `count` words for each tile. If `isOrdered`, stores release and loads acquire.
  TaggedWords(Emitter &emitter, const Index &count, bool isOrdered);

  mlir::Value addressOf(const Index &word);
  void put(mlir::Value word, mlir::Value address);
  void clear(mlir::Value address);

  Values look(mlir::ValueRange addresses);
  mlir::Value isAnyMissing(mlir::ValueRange seen);
  Values untag(mlir::ValueRange seen);

private:
  mlir::Value tag();

  Emitter *emitter;
  mlir::Value memory;
  Index first;
  bool isOrdered;
};

} // namespace warpfold
