#ifndef WARPFOLD_CONVERSION_PASSES_TD
#define WARPFOLD_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandArithmeticPass : Pass<"warpfold-expand-arithmetic", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Rewrite the arithmetic that the target has no instruction for";
  let description = [{
    Conversions to and from floats of 8 bits and fewer become the target's instructions or exact
    bit operations. Math functions are computed in f32 or f64: the common ones by short inline
    sequences, the others by calls that code generation resolves from the built-in math library.
    Needs `warpfold.target` on the module.
    Example: `test/Conversion/expand-arithmetic.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToLLVMPass : Pass<"warpfold-lower-to-llvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower distributed kernels to the `llvm` dialect and `nvvm` or `rocdl`";
  let description = [{
    Needs expanded arithmetic, `warpfold.target` on the module and `warpfold.resources` on each
    kernel. Fails on a device op that the target does not have, and on an op that no conversion
    takes.
    Example: `test/Conversion/nvidia.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

#endif
