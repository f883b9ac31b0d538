#include "Steps.h"
#include "warpfold/Dialect/Dialect.h"

#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

namespace warpfold {
namespace {

/// The oldest that HIP 6 and 7 both load.
constexpr uint32_t kCodeObjectVersion = 500;

/// The `gpu.module` itself has nothing to translate. Upstream's interface for it would link in
/// the translation of kernel launches too.
struct ModuleTranslation : mlir::LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;

  mlir::LogicalResult convertOperation(mlir::Operation *op, llvm::IRBuilderBase &,
                                       mlir::LLVM::ModuleTranslation &) const override {
    return mlir::success(mlir::isa<mlir::gpu::GPUModuleOp>(op));
  }
};

/// Collects the back end's errors, which would otherwise end the process.
struct ErrorLog : llvm::DiagnosticHandler {
  explicit ErrorLog(std::string &text) : stream(text) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &diagnostic) override {
    if (diagnostic.getSeverity() == llvm::DS_Error) {
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    return true;
  }

  llvm::raw_string_ostream stream;
};

std::unique_ptr<llvm::TargetMachine> createMachine(const Target &target) {
  initializeBackEnds();
  llvm::Triple triple(target.triple);
  std::string error;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = target.vendor == Vendor::Amd;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, target.name, target.features, options, llvm::Reloc::PIC_));
}

std::string emitAssembly(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
  return std::string(bytes);
}

llvm::Expected<GeneratedCode> compile(llvm::Module &module, const Target &target,
                                      bool bitcodeOnly) {
  bool isNvidia = target.vendor == Vendor::Nvidia;
  std::string errors;
  module.getContext().setDiagnosticHandler(std::make_unique<ErrorLog>(errors));
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(target);
  if (!isNvidia)
    module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
  if (llvm::Error error = linkMathLibrary(module))
    return error;
  optimize(module, *machine, target);

  GeneratedCode result;
  llvm::raw_string_ostream bitcode(result.code.bitcode);
  llvm::WriteBitcodeToFile(module, bitcode);
  if (bitcodeOnly)
    return result;

  result.code.assembly = emitAssembly(module, *machine);
  if (!errors.empty())
    return llvm::createStringError(errors);
  if (isNvidia)
    result.code.assembly = protectNarrowStores(result.code.assembly);
  llvm::Expected<Binary> binary = isNvidia ? assembleCubin(result.code.assembly, target)
                                           : assembleHsaco(result.code.assembly, *machine);
  if (!binary)
    return binary.takeError();
  result.code.binary = std::move(binary->bytes);
  result.kernels = std::move(binary->kernels);
  return result;
}

} // namespace

void initializeBackEnds() {
  static std::once_flag once;
  std::call_once(once, [] {
    // CMakeLists.txt narrows these to the two GPU back ends and the host's.
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    configureOptimizer();
  });
}

void registerCodegenTranslations(mlir::DialectRegistry &registry) {
  mlir::registerLLVMDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
  mlir::registerROCDLDialectTranslation(registry);
  registry.addExtension(+[](mlir::MLIRContext *, mlir::gpu::GPUDialect *dialect) {
    dialect->addInterfaces<ModuleTranslation>();
  });
}

mlir::FailureOr<GeneratedCode> generateCode(mlir::gpu::GPUModuleOp module, bool bitcodeOnly) {
  const Target *target = getTarget(module);
  if (!target)
    return mlir::failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      mlir::translateModuleToLLVMIR(module, context, module.getName());
  if (!translated)
    return mlir::failure();
  llvm::Expected<GeneratedCode> result = compile(*translated, *target, bitcodeOnly);
  if (!result)
    return mlir::emitError(module.getLoc(), llvm::toString(result.takeError()));
  return std::move(*result);
}

} // namespace warpfold
