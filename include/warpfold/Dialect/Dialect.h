#pragma once

#include "warpfold/Dialect/Schedule.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "warpfold/Dialect/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "warpfold/Dialect/Attributes.h.inc"

#define GET_OP_CLASSES
#include "warpfold/Dialect/Ops.h.inc"

namespace warpfold {

struct Target;

/// Names of the attributes that Dialect.td lists.
inline constexpr llvm::StringLiteral kTargetAttr = "warpfold.target";
inline constexpr llvm::StringLiteral kScheduleAttr = "warpfold.schedule";
inline constexpr llvm::StringLiteral kConstantAttr = "warpfold.constant";
inline constexpr llvm::StringLiteral kAlignmentAttr = "warpfold.alignment";
inline constexpr llvm::StringLiteral kStridesAttr = "warpfold.strides";
inline constexpr llvm::StringLiteral kWrittenAttr = "warpfold.written";
inline constexpr llvm::StringLiteral kResourcesAttr = "warpfold.resources";

/// The widest access, and so the alignment of every buffer that does not declare another.
inline constexpr int64_t kWidestAccessBytes = 16;

/// Far past any memory, and small enough that offsets in bits cannot overflow.
inline constexpr int kMaxElementsLog2 = 48;
/// Sets of loops are bit masks.
inline constexpr size_t kMaxLoops = 30;

/// Whether the static extents of a tensor or a loop domain keep to those two limits.
bool isWithinLimits(llvm::ArrayRef<int64_t> extents);
/// Reports a tensor or memref type that does not.
mlir::LogicalResult checkSize(mlir::Location loc, mlir::Type type);

/// The values that the key of a histogram or a partition can have.
inline constexpr int64_t kNumBuckets = 256;
/// Up to this many tiles in a row, a partition adds up their counts sooner than a kernel could.
inline constexpr int64_t kMaxUnsummedTiles = 32;

/// Whether `op` is one of those that are written beside linalg.
inline bool isRowOp(mlir::Operation *op) {
  return mlir::isa_and_nonnull<ScanOp, SelectOp, SortOp>(op);
}
inline bool isCountingOp(mlir::Operation *op) {
  return mlir::isa_and_nonnull<CompactOp, HistogramOp, PartitionOp>(op);
}
/// Whether `value` differs from point to point of `kernel`.
bool dependsOnLoop(mlir::Value value, KernelOp kernel);
/// The axis that a row op works along.
unsigned rowAxisOf(mlir::Operation *rowOp);

/// Whether a kernel can compute with values of `type`.
bool isScalar(mlir::Type type);

/// The target of the module around `op`. Reports an error and returns null if it names none.
const Target *getTarget(mlir::Operation *op);

} // namespace warpfold
