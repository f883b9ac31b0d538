// Reading users' MLIR: the only way in for the compiler, the reference and warpfold-opt.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>
#include <string_view>

namespace warpfold {

/// The text of a file as UTF-8 with no byte order mark. Throws `CompileError` if it is not text.
std::string decodeSource(std::string_view bytes, std::string_view name);

/// Throws `CompileError` if MLIR's parser, which recurses without limit, might run out of stack or
/// time on `text`, or if it uses an op that MLIR has removed. docs/tools.md lists the limits.
void screenSource(std::string_view text, std::string_view name);

/// Screens, parses and verifies decoded text. Throws `CompileError`.
mlir::OwningOpRef<mlir::ModuleOp> parseSource(std::string_view text, std::string_view name,
                                              mlir::MLIRContext &context);

/// Runs `work` on a stack deep enough for any program within the limits, and passes on what it
/// throws.
void runOnLargeStack(llvm::function_ref<void()> work);

/// A message in the form `name:line:column: severity: message`, with the place shown beneath it.
std::string formatDiagnostic(std::string_view text, std::string_view name, size_t offset,
                             std::string_view severity, std::string_view message);

/// Collects a context's diagnostics for as long as it lives. It opens no file that a location
/// names, unlike MLIR's own handler.
class DiagnosticLog {
public:
  DiagnosticLog(mlir::MLIRContext &context, std::string_view text, std::string_view name);

  const std::string &messages() const { return log; }

  /// Throws the messages as a `CompileError` if `result` is a failure.
  void check(mlir::LogicalResult result) const;

private:
  void add(mlir::Diagnostic &diagnostic);

  std::string_view text, name;
  std::string log;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace warpfold
