#pragma once

#include "llvm/ExecutionEngine/Orc/Core.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/ExecutionEngine/Orc/Mangling.h"

namespace warpfold {

/// The processor that the simulator and the reference compile for. Of its features it has only
/// those that speed up exact arithmetic: x86's own bf16 instructions flush subnormals.
llvm::orc::JITTargetMachineBuilder describeHost(bool optimize);

/// The conversions that the host's back end calls, which not every C runtime has.
llvm::orc::SymbolMap hostConversions(llvm::orc::MangleAndInterner &mangle);

} // namespace warpfold
