#pragma once

#include "warpfold/Runtime/Program.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace warpfold {

/// What the assembler gave one thread of a kernel.
struct KernelUsage {
  std::string name;
  int64_t registers = 0;
  /// Local (scratch) memory, which only spills use.
  int64_t spilledBytes = 0;
};

struct GeneratedCode {
  /// The bitcode is what the back end starts from. There is no cubin if ptxas is missing.
  DeviceCode code;
  /// One entry for each kernel if there is a binary.
  std::vector<KernelUsage> kernels;
};

/// Registers the GPUs' and the host's back ends with LLVM, once, from any thread.
void initializeBackEnds();

/// Adds what `generateCode` needs of a context.
void registerCodegenTranslations(mlir::DialectRegistry &registry);

/// Compiles a module that `addLoweringPasses` has lowered. Failures are reported as diagnostics.
/// Many threads may call this at once.
mlir::FailureOr<GeneratedCode> generateCode(mlir::gpu::GPUModuleOp module, bool bitcodeOnly);

} // namespace warpfold
