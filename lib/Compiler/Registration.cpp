#include "warpfold/Compiler/Registration.h"

#include "Pipeline.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Conversion/Passes.h"
#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_REGISTRATION
#include "warpfold/Transforms/Passes.h.inc"

void registerDialects(DialectRegistry &registry) {
  registry.insert<WarpfoldDialect, affine::AffineDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, func::FuncDialect, gpu::GPUDialect, linalg::LinalgDialect,
                  LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  tensor::TensorDialect, vector::VectorDialect>();
  // Only so that the unused random seed which torch-mlir declares can be parsed.
  registry.insert<ml_program::MLProgramDialect>();
  func::registerInlinerExtension(registry);
  registerCodegenTranslations(registry);
}

void registerPasses() {
  registerCanonicalizer();
  registerCSE();
  registerTransformsPasses();
  registerConversionPasses();
  registerPipeline();
}

} // namespace warpfold
