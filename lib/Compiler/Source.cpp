#include "warpfold/Compiler/Source.h"

#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Runtime/Error.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ConvertUTF.h"

#include <cstring>
#include <pthread.h>

using namespace mlir;

namespace warpfold {
namespace {

/// MLIR multiplies extents without looking for overflow, so this comes before its verifier.
LogicalResult checkSizes(ModuleOp module) {
  auto fits = [](ValueRange values) {
    return llvm::all_of(
        values, [](Value value) { return succeeded(checkSize(value.getLoc(), value.getType())); });
  };
  WalkResult walk = module.walk<WalkOrder::PreOrder>([&](Block *block) {
    bool allFit = fits(block->getArguments()) &&
                  llvm::all_of(*block, [&](Operation &op) { return fits(op.getResults()); });
    return allFit ? WalkResult::advance() : WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

} // namespace

std::string decodeSource(std::string_view bytes, std::string_view name) {
  if (bytes.starts_with("ML\xefR"))
    throw CompileError(name, ": error: this is MLIR bytecode; turn it into text with mlir-opt");
  if (bytes.starts_with("\xef\xbb\xbf"))
    return std::string(bytes.substr(3));
  ArrayRef<char> data(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(data))
    return std::string(bytes);
  std::string text;
  if (!llvm::convertUTF16ToUTF8String(data, text))
    throw CompileError(name, ": error: this is not valid UTF-16; save it as UTF-8");
  return text;
}

OwningOpRef<ModuleOp> parseSource(std::string_view text, std::string_view name,
                                  MLIRContext &context) {
  screenSource(text, name);
  DiagnosticLog log(context, text, name);
  // The lexer needs the zero byte that ends a std::string.
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      std::string(text), ParserConfig(&context, /*verifyAfterParse=*/false), name);
  log.check(success(module && succeeded(checkSizes(*module)) && succeeded(verify(*module))));
  return module;
}

void runOnLargeStack(llvm::function_ref<void()> work) {
  struct Job {
    llvm::function_ref<void()> work;
    std::exception_ptr error;
  } job{work, nullptr};
  auto start = [](void *argument) -> void * {
    auto *job = static_cast<Job *>(argument);
    try {
      job->work();
    } catch (...) {
      job->error = std::current_exception();
    }
    return nullptr;
  };

  // Only the pages that are touched cost memory, but a cap on address space counts them all.
  constexpr size_t kMostBytes = size_t{512} << 20, kLeastBytes = size_t{32} << 20;
  pthread_t thread = {};
  int status = EAGAIN;
  for (size_t bytes = kMostBytes; status != 0 && bytes >= kLeastBytes; bytes /= 4) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    status = pthread_create(&thread, &attributes, start, &job);
    pthread_attr_destroy(&attributes);
  }
  if (status != 0)
    throw Error("cannot start the compiler's thread: ", std::strerror(status));
  pthread_join(thread, nullptr);
  if (job.error)
    std::rethrow_exception(job.error);
}

} // namespace warpfold
