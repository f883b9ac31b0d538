#pragma once

#include "LoweringBuilder.h"
#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace warpfold {

/// What differs between NVVM and ROCDL. The ops it is given have been checked against the target.
class VendorOps {
public:
  virtual ~VendorOps() = default;

  virtual void registerDialect(mlir::DialectRegistry &registry) const = 0;

  /// Makes `function` an entry point that is launched with `resources`.
  virtual void markKernel(LoweringBuilder &b, mlir::LLVM::LLVMFuncOp function,
                          ResourcesAttr resources) const = 0;

  /// These give an i32 in `range`.
  virtual mlir::Value threadId(LoweringBuilder &b, mlir::LLVM::ConstantRangeAttr range) const = 0;
  virtual mlir::Value workgroupId(LoweringBuilder &b,
                                  mlir::LLVM::ConstantRangeAttr range) const = 0;

  /// The i32 `value` of lane `source`, which is what `op` asks for, or else the caller's own lane.
  /// The callbacks build `lane` and `source` if they are needed.
  struct Lanes {
    llvm::function_ref<mlir::Value()> lane, source;
  };
  virtual mlir::Value shuffle(LoweringBuilder &b, mlir::gpu::ShuffleOp op, mlir::Value value,
                              const Lanes &lanes) const = 0;

  virtual mlir::Value mma(LoweringBuilder &b, MmaOp op, const MatrixUnit &unit) const = 0;

  /// Builds `gpu.barrier` or any other device op, and returns its result if it has one.
  virtual mlir::Value lower(LoweringBuilder &b, mlir::Operation *op) const = 0;
};

const VendorOps &nvidiaOps();
const VendorOps &amdOps();

} // namespace warpfold
