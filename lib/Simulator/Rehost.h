#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpfold::simulator {

/// The name of the function that `rehost` makes, a `KernelEntry`.
inline constexpr llvm::StringLiteral kEntryName = "warpfold.entry";

/// Turns one kernel of a GPU module into a function for the host, and drops the others. GPU
/// instructions become calls of the simulator, and each access to memory is checked first. The
/// module must have the host's data layout.
llvm::Expected<llvm::Function *> rehost(llvm::Module &module, llvm::StringRef kernel,
                                        unsigned argumentCount);

} // namespace warpfold::simulator
