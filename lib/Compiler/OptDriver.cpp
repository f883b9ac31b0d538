#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Compiler/Registration.h"
#include "warpfold/Compiler/Source.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace warpfold {

/// `MlirOptMain`, with the input screened first and the output written only on success.
int runOptDriver(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [input, output] = registerAndParseCLIOptions(argc, argv, "Warpfold's pass driver", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  try {
    std::string name = input == "-" ? "<stdin>" : input, text, result;
    if (!config.shouldShowDialects() && !config.shouldListPasses())
      text = decodeSource(readFile(input, kMaxSourceBytes), name);
    screenSource(text, name);
    bool hasPassed = false;
    llvm::raw_string_ostream buffered(result);
    runOnLargeStack([&] {
      hasPassed =
          succeeded(MlirOptMain(output == "-" ? static_cast<raw_ostream &>(llvm::outs()) : buffered,
                                llvm::MemoryBuffer::getMemBuffer(text, name), registry, config));
    });
    if (hasPassed && output != "-")
      writeFile(output, result);
    return hasPassed ? 0 : 1;
  } catch (const CompileError &error) {
    llvm::errs() << error.what() << '\n';
  } catch (const Error &error) {
    llvm::errs() << "warpfold-opt: error: " << error.what() << '\n';
  }
  return 1;
}

} // namespace warpfold
