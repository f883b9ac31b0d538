#pragma once

#include "warpfold/Runtime/Program.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace warpfold {

/// Whether to make a cubin or hsaco. A cubin needs NVIDIA's assembler, which may be missing.
enum class BinaryNeed { None, IfPossible, Required };

/// Which forms of the code to make. Each costs time, and the simulator needs only bitcode.
struct CodegenOptions {
  bool bitcode = true;
  bool llvmText = false;
  bool assembly = false;
  BinaryNeed binary = BinaryNeed::None;
};

/// What the assembler gave one thread of a kernel.
struct KernelUsage {
  std::string name;
  int64_t registers = 0;
  /// Local (scratch) memory, which only spills use.
  int64_t spilledBytes = 0;
};

/// The forms that were not asked for are empty.
struct GeneratedCode {
  DeviceCode code;
  /// The optimized LLVM IR that `code.bitcode` holds and the back end starts from.
  std::string llvmText;
  /// One entry for each kernel if there is a binary.
  std::vector<KernelUsage> kernels;
};

/// Registers the GPUs' and the host's back ends with LLVM, once, from any thread.
void initializeBackEnds();

/// Adds what `generateCode` needs of a context.
void registerCodegenTranslations(mlir::DialectRegistry &registry);

/// Compiles a module that `addLoweringPasses` has lowered. Failures are reported as diagnostics.
/// Many threads may call this at once.
mlir::FailureOr<GeneratedCode> generateCode(mlir::gpu::GPUModuleOp module,
                                            const CodegenOptions &options);

} // namespace warpfold
