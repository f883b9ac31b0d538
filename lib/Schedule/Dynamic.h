#pragma once

#include "Search.h"

namespace warpfold {

/// Whether a kernel of several sweeps is predicted to be faster as the given kernels of one each.
/// All must have their estimates set. The choices for the faster form are left in `choices`.
bool chooseForm(KernelInfo &whole, llvm::MutableArrayRef<std::unique_ptr<KernelInfo>> sweeps,
                const Constraints &constraints, std::vector<Choice> &choices);

void attachChoice(KernelOp kernel, const Choice &choice);

/// Replaces a kernel with sizes that are not known until launch by scheduled variants, each under a
/// condition on those sizes. Exactly one form of it runs.
mlir::LogicalResult scheduleDynamic(KernelOp kernel, const Constraints &constraints);

/// Narrows the kernel's condition.
void addCondition(KernelOp kernel, mlir::Value condition);

} // namespace warpfold
