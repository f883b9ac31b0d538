#include "Steps.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"

asm(".pushsection .rodata\n"
    ".balign 4\n"
    "warpfoldMathBegin: .incbin \"" WARPFOLD_MATH_LIBRARY "\"\n"
    "warpfoldMathEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char warpfoldMathBegin[], warpfoldMathEnd[];

using namespace llvm;

namespace warpfold {
namespace {

void makePortable(Function &function) {
  function.removeFnAttr("target-features");
  function.removeFnAttr("frame-pointer");
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    // OpenCL's looser division would round differently on each target.
    instruction.setMetadata(LLVMContext::MD_fpmath, nullptr);
    // Tables are indexed by converted arguments, trusting that NaN gives 0, as it does only on AMD.
    if (isa<FPToSIInst>(instruction)) {
      instruction.replaceAllUsesWith(IRBuilder<>(&instruction)
                                         .CreateIntrinsic(instruction.getType(),
                                                          Intrinsic::fptosi_sat,
                                                          instruction.getOperand(0)));
      instruction.eraseFromParent();
    }
  }
}

} // namespace

llvm::Error linkMathLibrary(Module &module) {
  if (none_of(module, [](Function &f) { return f.isDeclaration() && !f.isIntrinsic(); }))
    return llvm::Error::success();

  StringRef bytes(warpfoldMathBegin, warpfoldMathEnd - warpfoldMathBegin);
  auto library = getLazyBitcodeModule({bytes, "math library"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());

  auto adopt = [](Module &linked, const StringSet<> &names) {
    internalizeModule(linked,
                      [&](const GlobalValue &value) { return !names.contains(value.getName()); });
    for (Function &function : linked)
      if (function.hasLocalLinkage())
        makePortable(function);
  };
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, adopt))
    return createStringError("cannot link the math library");
  for (Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      return createStringError("the math library has no function " + function.getName());
  return llvm::Error::success();
}

} // namespace warpfold
