#include "warpfold/Compiler/Source.h"
#include "warpfold/Runtime/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace warpfold {
namespace {

/// A line of embedded weights can be megabytes long, and so can a message that quotes it.
constexpr size_t kContextBytes = 120, kMaxMessageBytes = 2000, kMaxLogBytes = 64 << 10;

std::string_view severityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  default:
    return "error";
  }
}

size_t offsetOf(std::string_view text, FileLineColLoc place) {
  size_t start = 0;
  for (unsigned line = 1; line < place.getLine() && start < text.size(); ++line)
    start = std::min(text.find('\n', start), text.size()) + 1;
  return std::min(start + std::max(place.getColumn(), 1U) - 1, text.size());
}

} // namespace

std::string formatDiagnostic(std::string_view text, std::string_view name, size_t offset,
                             std::string_view severity, std::string_view message) {
  std::string_view before = text.substr(0, offset);
  size_t column = offset - (before.rfind('\n') + 1), shown = std::min(column, kContextBytes);
  std::string excerpt(text.substr(offset - shown, shown + kContextBytes));
  excerpt.resize(std::min(excerpt.find_first_of("\r\n", shown), excerpt.size()));
  // Keep tabs from shifting the caret, and stray bytes from reaching the terminal.
  for (char &c : excerpt)
    if (!llvm::isPrint(c))
      c = c == '\t' ? ' ' : '?';
  return concat(name, ':', llvm::count(before, '\n') + 1, ':', column + 1, ": ", severity, ": ",
                message, '\n', excerpt, '\n', std::string(shown, ' '), '^');
}

DiagnosticLog::DiagnosticLog(MLIRContext &context, std::string_view text, std::string_view name)
    : text(text), name(name), handler(&context, [this](Diagnostic &diagnostic) {
        if (log.size() < kMaxLogBytes || diagnostic.getSeverity() == DiagnosticSeverity::Error) {
          add(diagnostic);
          for (Diagnostic &note : diagnostic.getNotes())
            add(note);
        }
        return success();
      }) {
  context.printOpOnDiagnostic(false);
}

void DiagnosticLog::add(Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  if (message.size() > kMaxMessageBytes)
    message.replace(kMaxMessageBytes, std::string::npos, "...");
  std::string_view severity = severityName(diagnostic.getSeverity());
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!place || place.getLine() == 0)
    log += concat(name, ": ", severity, ": ", message);
  else if (place.getFilename() == StringRef(name))
    log += formatDiagnostic(text, name, offsetOf(text, place), severity, message);
  else
    log += concat(place.getFilename().str(), ':', place.getLine(), ':', place.getColumn(), ": ",
                  severity, ": ", message);
  log += '\n';
}

void DiagnosticLog::check(LogicalResult result) const {
  if (succeeded(result))
    return;
  if (log.empty())
    throw CompileError(name, ": error: a pass failed without a message, which is Warpfold's fault");
  throw CompileError(std::string_view(log).substr(0, log.size() - 1));
}

} // namespace warpfold
