// The steps from a source module to code for the CPU. They use upstream's passes and nothing of
// Warpfold's, so that a fault in the compiler cannot hide in the reference too.
#pragma once

#include "warpfold/Runtime/HostTensor.h"
#include "warpfold/Runtime/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace warpfold::reference {

inline constexpr llvm::StringLiteral kEntryName = "warpfold.reference";

/// Host functions that the generated code calls. They take and give 64-bit integers.
namespace host {
/// (message): a `cf.assert` has failed. Does not return.
inline constexpr llvm::StringLiteral kFail = "warpfold.fail";
/// (extent): the next output has one more axis.
inline constexpr llvm::StringLiteral kAxis = "warpfold.axis";
/// (address of values, address of f64 tolerances or 0): the next output.
inline constexpr llvm::StringLiteral kOutput = "warpfold.output";
/// (bits of an f64, `APFloat::Semantics`): gives the bits of the nearest such float.
inline constexpr llvm::StringLiteral kRound = "warpfold.round";
/// (address of 64-bit keys, address of 64-bit positions, rows, length, `SortFlags`): writes, for
/// each row, where each key of the stable order comes from.
inline constexpr llvm::StringLiteral kSort = "warpfold.order";
enum SortFlags { Descending = 1, Unsigned = 2, Floats = 4 };

/// Declares the function if need be, and calls it on integers of any type.
mlir::Value call(mlir::ImplicitLocOpBuilder &b, llvm::StringRef name, mlir::ValueRange operands);
} // namespace host

/// On a generic: the second half of its outputs gets the running values of the first.
inline constexpr llvm::StringLiteral kRunningAttr = "running";
/// On a load: any value would be right.
inline constexpr llvm::StringLiteral kUnspecifiedAttr = "unspecified";
/// On a binary op: its result has the larger of its operands' tolerances.
inline constexpr llvm::StringLiteral kLoosestAttr = "loosest";

/// Rewrites a scan, select or sort as generics on memrefs, which run in order.
void expandRowOp(mlir::Operation *op);

/// Leaves one function, `kEntryName`, of generics on memrefs. It takes the `inputs` that are not
/// empty as static row-major memrefs, and returns each output in a buffer of its own.
mlir::FailureOr<mlir::func::FuncOp> bufferize(mlir::ModuleOp module, const Program &program,
                                              std::span<const HostTensor> inputs);

/// Clamps indices and divisors so that no data can crash the code, and turns each `cf.assert`
/// into a call of `host::kFail` with a position in the list that is returned.
std::vector<std::string> guard(mlir::func::FuncOp function);

/// Widens floating-point sums, computes a tolerance beside every value, and hands the function's
/// results to `host::kOutput` instead of returning them.
mlir::LogicalResult trackErrors(mlir::func::FuncOp function);

/// Lowers to loops, and those to the LLVM dialect.
mlir::LogicalResult lowerToLLVM(mlir::ModuleOp module);

mlir::Value toTensor(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);
mlir::Value toBuffer(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor);

/// A buffer of `element` with the extents of `buffer`. All buffers start as zero.
mlir::Value allocateLike(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer, mlir::Type element);

} // namespace warpfold::reference
