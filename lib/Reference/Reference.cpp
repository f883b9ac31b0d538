#include "warpfold/Reference/Reference.h"

#include "Stages.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Codegen/Host.h"
#include "warpfold/Compiler/Registration.h"
#include "warpfold/Compiler/Source.h"
#include "warpfold/Runtime/Error.h"

#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Target/TargetMachine.h"

#include <cmath>
#include <csetjmp>
#include <cstring>
#include <numeric>

using namespace mlir;

namespace warpfold {
namespace reference {
namespace {

/// What upstream's memref lowering calls to allocate.
constexpr llvm::StringLiteral kAllocate = "_mlir_memref_to_llvm_alloc";

/// What messages call the source.
constexpr std::string_view kSourceName = "reference";

/// With fewer points than this in its loops, optimizing a program takes longer than running it.
constexpr int64_t kPointsWorthOptimizing = 1 << 20;

/// Tolerances are rounded too, and one whole step must not come out as a little less.
constexpr double kMargin = 1.001;

/// The state of the generated code on this thread. Its buffers live until the run is read out.
struct Run {
  struct Output {
    Shape shape;
    const std::byte *values = nullptr;
    const double *tolerances = nullptr;
  };

  std::vector<std::unique_ptr<void, decltype(&std::free)>> buffers;
  std::vector<Output> outputs;
  Shape nextShape;
  /// The generated frames hold nothing to destroy, and an exception cannot cross them.
  std::jmp_buf exit;
  std::optional<int64_t> failedAssert;
};

thread_local Run *current = nullptr;

void *allocate(size_t bytes) {
  // A clamped index into an empty buffer still reads its first element.
  void *memory = std::calloc(std::max<size_t>(bytes, 64), 1);
  if (!memory)
    std::longjmp(current->exit, 1);
  return current->buffers.emplace_back(memory, std::free).get();
}

int64_t fail(int64_t message) {
  current->failedAssert = message;
  std::longjmp(current->exit, 1);
}

int64_t addAxis(int64_t extent) { return current->nextShape.emplace_back(extent); }

int64_t addOutput(const std::byte *values, const double *tolerances) {
  current->outputs.push_back({std::exchange(current->nextShape, {}), values, tolerances});
  return 0;
}

uint64_t roundTo(uint64_t bits, int64_t format) {
  APFloat value(std::bit_cast<double>(bits));
  const llvm::fltSemantics &semantics = APFloat::EnumToSemantics(APFloat::Semantics(format));
  if (value.isNaN() && !APFloat::semanticsHasNaN(semantics))
    return 0;
  if (!APFloat::semanticsHasSignedRepr(semantics))
    value.clearSign();
  bool isInexact = false;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &isInexact);
  return value.bitcastToAPInt().getZExtValue();
}

int64_t findOrder(const int64_t *keys, int64_t *order, int64_t rows, int64_t length,
                  int64_t flags) {
  auto isLess = [&](int64_t a, int64_t b) {
    if (!(flags & host::Floats))
      return flags & host::Unsigned ? uint64_t(a) < uint64_t(b) : a < b;
    auto x = std::bit_cast<double>(a), y = std::bit_cast<double>(b);
    return std::isnan(y) ? !std::isnan(x) : x < y;
  };
  for (; rows > 0; --rows, keys += length, order += length) {
    std::iota(order, order + length, 0);
    std::stable_sort(order, order + length, [&](int64_t a, int64_t b) {
      return flags & host::Descending ? isLess(keys[b], keys[a]) : isLess(keys[a], keys[b]);
    });
  }
  return 0;
}

template <typename T>
T orThrow(llvm::Expected<T> value) {
  if (!value)
    throw Error("the reference cannot be compiled: ", llvm::toString(value.takeError()));
  return std::move(*value);
}

void addInterfaces(DialectRegistry &registry) {
  registry.insert<bufferization::BufferizationDialect>();
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerSubsetOpInterfaceExternalModels(registry);
  scf::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
  tensor::registerSubsetOpInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

bool isWorthOptimizing(func::FuncOp function, std::span<const HostTensor> inputs) {
  double points = 0;
  for (const HostTensor &input : inputs)
    points += double(input.size());
  function.walk([&](linalg::GenericOp op) {
    double volume = 1;
    for (int64_t extent : op.getStaticLoopRanges())
      volume *= ShapedType::isDynamic(extent) ? 1 : double(extent);
    points += volume;
  });
  return points >= kPointsWorthOptimizing;
}

struct Code {
  std::unique_ptr<ExecutionEngine> engine;
  std::vector<std::string> assertMessages;
};

std::unique_ptr<ExecutionEngine> generateCode(ModuleOp module, bool optimize) {
  initializeBackEnds();
  std::unique_ptr<llvm::TargetMachine> machine =
      orThrow(describeHost(optimize).createTargetMachine());
  auto transform = [optimize, optimizer = makeOptimizingTransformer(1, 0, machine.get())](
                       llvm::Module *code) -> llvm::Error {
    // This lets accumulators stay in registers.
    if (llvm::Function *allocator = code->getFunction(kAllocate))
      allocator->setReturnDoesNotAlias();
    return optimize ? optimizer(code) : llvm::Error::success();
  };
  auto engine = orThrow(ExecutionEngine::create(module,
                                                {.transformer = transform,
                                                 .enableGDBNotificationListener = false,
                                                 .enablePerfNotificationListener = false},
                                                std::move(machine)));
  engine->registerSymbols([](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols = hostConversions(mangle);
    auto add = [&](StringRef name, auto *function) {
      symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(function),
                               llvm::JITSymbolFlags::Exported};
    };
    add(kAllocate, allocate);
    add(host::kFail, fail);
    add(host::kAxis, addAxis);
    add(host::kOutput, addOutput);
    add(host::kRound, roundTo);
    add(host::kSort, findOrder);
    return symbols;
  });
  return engine;
}

Code compile(const Program &program, std::span<const HostTensor> inputs) {
  DialectRegistry registry;
  registerDialects(registry);
  addInterfaces(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context
      .loadDialect<bufferization::BufferizationDialect, linalg::LinalgDialect, scf::SCFDialect>();
  OwningOpRef<ModuleOp> module = parseSource(program.source, kSourceName, context);
  DiagnosticLog log(context, program.source, kSourceName);
  FailureOr<func::FuncOp> entry = bufferize(*module, program, inputs);
  log.check(entry);
  bool optimize = isWorthOptimizing(*entry, inputs);
  std::vector<std::string> messages = guard(*entry);
  log.check(trackErrors(*entry));
  log.check(lowerToLLVM(*module));
  return {generateCode(*module, optimize), std::move(messages)};
}

/// Whether it ran to its end.
bool invoke(void (*entry)(void **), void **arguments, Run &run) {
  current = &run;
  if (setjmp(run.exit) != 0)
    return false;
  entry(arguments);
  return true;
}

/// LLVM gives each sub-byte element a byte of its own.
std::vector<uint8_t> unpack(const HostTensor &tensor) {
  std::vector<uint8_t> bytes(bitWidth(tensor.element()) < 8 ? tensor.size() : 0);
  for (auto [index, byte] : llvm::enumerate(bytes))
    byte = tensor.getBits(int64_t(index));
  return bytes;
}

ExpectedOutput readOutput(std::string name, ElementType element, const Run::Output &output) {
  HostTensor values({element, output.shape});
  if (unsigned bits = bitWidth(element); bits < 8)
    for (int64_t index : llvm::seq(values.size()))
      values.setBits(index, uint64_t(output.values[index]) & ((1U << bits) - 1));
  else
    std::copy_n(output.values, values.bytes().size(), values.bytes().begin());
  std::vector<double> tolerances(output.tolerances ? values.size() : 0);
  for (auto [index, tolerance] : llvm::enumerate(tolerances))
    tolerance =
        std::isnan(output.tolerances[index]) ? HUGE_VAL : output.tolerances[index] * kMargin;
  return {std::move(name), std::move(values), std::move(tolerances)};
}

} // namespace
} // namespace reference

std::vector<ExpectedOutput> computeReference(const Program &program,
                                             std::span<const HostTensor> inputs) {
  using namespace reference;
  Code code;
  runOnLargeStack([&] { code = reference::compile(program, inputs); });
  auto entry = orThrow(code.engine->lookupPacked(kEntryName));

  std::vector<std::vector<uint8_t>> unpacked;
  std::vector<const void *> addresses;
  for (const HostTensor &input : inputs) {
    if (input.size() == 0)
      continue;
    const std::vector<uint8_t> &bytes = unpacked.emplace_back(unpack(input));
    addresses.push_back(bytes.empty() ? static_cast<const void *>(input.bytes().data())
                                      : bytes.data());
  }
  std::vector<void *> arguments;
  for (const void *&address : addresses)
    arguments.push_back(static_cast<void *>(&address));
  Run run;
  if (!invoke(entry, arguments.data(), run))
    throw Error(run.failedAssert ? "assertion failed: " + code.assertMessages[*run.failedAssert]
                                 : "there is too little memory for the reference");

  std::vector<ExpectedOutput> expected;
  auto add = [&](std::string name, ElementType element) {
    expected.push_back(readOutput(std::move(name), element, run.outputs[expected.size()]));
  };
  for (auto [index, result] : llvm::enumerate(program.results))
    add(concat("result ", index), result.element);
  for (auto [index, parameter] : llvm::enumerate(program.parameters))
    if (parameter.isWritten)
      add(concat("argument ", index), parameter.type.element);
  return expected;
}

} // namespace warpfold
