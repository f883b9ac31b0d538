#include "warpfold/Compiler/Compiler.h"

#include "HostPlan.h"
#include "Pipeline.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Compiler/Registration.h"
#include "warpfold/Compiler/Source.h"
#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Target/Target.h"

using namespace mlir;

namespace warpfold {
namespace {

Strategy parseStrategy(const std::string &name) {
  struct Spellings {
    void addLiteralOption(StringRef spelling, int value, StringRef) { all[spelling] = value; }
    Spellings &getParser() { return *this; }
    llvm::MapVector<StringRef, int> all;
  } spellings;
  strategyOptionValues().apply(spellings);
  auto found = spellings.all.find(StringRef(name).lower());
  if (found == spellings.all.end())
    throw Error("unknown strategy '", name, "'; the strategies are ",
                llvm::join(spellings.all.keys(), ", "));
  return static_cast<Strategy>(found->second);
}

PipelineOptions toPipelineOptions(const CompileOptions &options) {
  if (!options.target.empty() && !findTarget(options.target))
    throw Error(unknownTargetMessage(options.target));
  PipelineOptions pipeline{options.target, options.function};
  pipeline.selection.strategy = parseStrategy(options.strategy);
  pipeline.selection.batchInvariant = options.batchInvariant;
  pipeline.selection.overlap = options.overlap;
  pipeline.selection.schedules.assign(options.schedules.begin(), options.schedules.end());
  pipeline.setTuning(options.tuning);
  return pipeline;
}

DialectRegistry allDialects() {
  DialectRegistry registry;
  registerDialects(registry);
  return registry;
}

/// One source on its way through the pipeline, in a context of its own.
class Compiler {
public:
  Compiler(std::string_view source, std::string_view name, const CompileOptions &options)
      : options(options), pipeline(toPipelineOptions(options)), text(decodeSource(source, name)),
        context(allDialects(), MLIRContext::Threading::DISABLED), log(context, text, name),
        module(parseSource(text, name, context)) {
    runThrough("normalize");
    annotateArguments();
  }

  Compilation compile() {
    runThrough("distribute");
    FailureOr<Program> plan = readHostPlan(host());
    log.check(plan);
    Program program = std::move(plan).value_or(Program());
    program.target = getTarget(*module)->name;
    runThrough("lower");
    if (!program.kernels.empty())
      addCode(program);
    program.source = text;
    validate(program);
    return {std::move(program), log.messages(), std::move(stages)};
  }

  std::vector<KernelCandidates> listCandidates() {
    runThrough("fuse-kernels");
    return warpfold::listCandidates(host(), pipeline.selection);
  }

private:
  void runThrough(StringRef last) {
    for (bool isDone = false; !isDone; remaining = remaining.drop_front()) {
      const PipelineStage &stage = remaining.front();
      auto passes = PassManager::on<ModuleOp>(&context);
      // The parser has verified the input, and the tests verify what each pass makes of it.
      passes.enableVerifier(false);
      stage.addPasses(passes, pipeline);
      log.check(passes.run(*module));
      if (options.keepStages) {
        llvm::raw_string_ostream ir(stages.emplace_back(Stage{stage.name.str()}).ir);
        module->print(ir);
      }
      isDone = stage.name == last;
    }
  }

  /// The one function that `normalize` leaves.
  func::FuncOp host() {
    auto functions = module->getOps<func::FuncOp>();
    if (!llvm::hasSingleElement(functions))
      log.check(module->emitError("expected exactly one function"));
    return *functions.begin();
  }

  void annotate(unsigned position, StringRef name, Attribute value) {
    func::FuncOp function = host();
    if (position >= function.getNumArguments())
      throw Error("there is no argument ", position, ": @", function.getName().str(), " has ",
                  function.getNumArguments(), ", counted from 0");
    NamedAttribute attribute(StringAttr::get(&context, name), value);
    log.check(
        attribute.getNameDialect()->verifyRegionArgAttribute(function, 0, position, attribute));
    function.setArgAttr(position, name, value);
  }

  void annotateArguments() {
    Builder builder(&context);
    for (unsigned position : options.constantArguments)
      annotate(position, kConstantAttr, builder.getUnitAttr());
    for (const auto &[position, strides, alignment] : options.layouts) {
      if (!strides.empty())
        annotate(position, kStridesAttr, builder.getDenseI64ArrayAttr(strides));
      if (alignment)
        annotate(position, kAlignmentAttr, builder.getI64IntegerAttr(alignment));
    }
  }

  void addCode(Program &program) {
    auto modules = module->getOps<gpu::GPUModuleOp>();
    if (!llvm::hasSingleElement(modules))
      log.check(module->emitError("expected exactly one gpu.module"));
    FailureOr<GeneratedCode> generated = generateCode(*modules.begin(), options.simulatorOnly);
    log.check(generated);
    auto [code, usages] = std::move(generated).value_or(GeneratedCode());
    program.code = std::move(code);
    for (const KernelUsage &usage : usages) {
      auto kernel = std::ranges::find(program.kernels, usage.name, &Kernel::name);
      if (kernel != program.kernels.end()) {
        kernel->registers = usage.registers;
        kernel->spillBytes = usage.spilledBytes;
      }
    }
  }

  const CompileOptions &options;
  PipelineOptions pipeline;
  std::string text;
  MLIRContext context;
  DiagnosticLog log;
  OwningOpRef<ModuleOp> module;
  ArrayRef<PipelineStage> remaining = pipelineStages();
  std::vector<Stage> stages;
};

} // namespace

Compilation compile(std::string_view source, std::string_view name, const CompileOptions &options) {
  Compilation compilation;
  runOnLargeStack([&] { compilation = Compiler(source, name, options).compile(); });
  return compilation;
}

std::vector<KernelCandidates> listCandidates(std::string_view source, std::string_view name,
                                             const CompileOptions &options) {
  std::vector<KernelCandidates> kernels;
  runOnLargeStack([&] { kernels = Compiler(source, name, options).listCandidates(); });
  return kernels;
}

std::vector<std::string> targetNames() {
  std::vector<std::string> names;
  for (const Target &target : allTargets())
    names.push_back(target.name.str());
  return names;
}

} // namespace warpfold
