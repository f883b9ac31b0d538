#pragma once

#include "../Emitter.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace warpfold {

inline int64_t bytesOf(mlir::Type type) { return type.getIntOrFloatBitWidth() / 8; }

/// Puts a tile's scattered values in their new order in shared memory, so that neighbouring threads
/// then store to neighbouring places.
class Staging {
public:
  explicit Staging(Emitter &emitter);

  /// Sees to it that `recall` can give `value`.
  void keep(mlir::Value value) {
    if (!followsFromStaged(value))
      add(value);
  }
  void put(const Site &site, mlir::Value slot, mlir::Value condition);
  /// Stores the first `count` slots. `positionOf` gets a slot and what was staged in it.
  void store(const Site &row, mlir::Value count,
             llvm::function_ref<mlir::Value(const Index &, mlir::IRMapping &)> positionOf);
  mlir::Value recall(mlir::Value value, const Site &row, mlir::IRMapping &staged);

private:
  bool isSwept(mlir::Value value) const {
    return contains(info.loopsOf(value), info.reductionLoop);
  }
  void add(mlir::Value value) {
    if (isSwept(value) && !memories.contains(value))
      memories[value] = code.allocateShared(emitter.plan.tile.back() * bytesOf(value.getType()));
  }
  bool followsFromStaged(mlir::Value value) const;

  Emitter &emitter;
  CodeBuilder &code;
  KernelInfo &info;
  llvm::SmallVector<const Access *> stores;
  llvm::MapVector<mlir::Value, mlir::Value> memories;
};

} // namespace warpfold
