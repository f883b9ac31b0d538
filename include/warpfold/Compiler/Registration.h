#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace warpfold {

/// Adds every dialect that Warpfold reads or writes, with the interfaces that its passes need.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers Warpfold's passes and its pipeline for use by name.
void registerPasses();

/// The whole of `warpfold-opt`. It lives here because the library does not export MLIR.
int runOptDriver(int argc, char **argv);

} // namespace warpfold
