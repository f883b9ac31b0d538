#pragma once

#include "warpfold/Runtime/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace warpfold {

/// Reads the signature and the launch plan from a distributed host function: all of a program but
/// its target, source and code. Failures are reported as diagnostics.
mlir::FailureOr<Program> readHostPlan(mlir::func::FuncOp host);

} // namespace warpfold
