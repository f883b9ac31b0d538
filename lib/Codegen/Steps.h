// The steps of `generateCode`.
#pragma once

#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Target/Target.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace warpfold {

/// Defines the math functions that `module` calls, if there are any.
llvm::Error linkMathLibrary(llvm::Module &module);

/// Sets LLVM's global options. Called once, before anything is compiled.
void configureOptimizer();
void optimize(llvm::Module &module, llvm::TargetMachine &machine, const Target &target);

/// Makes one instruction of the chained multiply-adds of the f16 or i8 of two registers.
void formDotProducts(llvm::Function &function, const Target &target);

/// Rewrites the stores that the assembler would get wrong.
std::string protectNarrowStores(llvm::StringRef ptx);

struct Binary {
  std::string bytes;
  std::vector<KernelUsage> kernels;
};

/// Empty if this machine has no assembler that knows `target`. May narrow the target of `ptx`.
llvm::Expected<Binary> assembleCubin(std::string &ptx, const Target &target);

llvm::Expected<Binary> assembleHsaco(llvm::StringRef assembly, const llvm::TargetMachine &machine);

} // namespace warpfold
