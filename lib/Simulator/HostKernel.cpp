#include "HostKernel.h"

#include "Rehost.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Codegen/Host.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"

namespace warpfold::simulator {
namespace {

namespace orc = llvm::orc;

/// Room for the simulator's own calls, and for every value to be spilled in pieces.
size_t stackBytesFor(llvm::Function &entry) {
  size_t bytes = size_t{32} << 10;
  for (llvm::Instruction &instruction : llvm::instructions(entry))
    if (llvm::Type *type = instruction.getType(); type->isSized())
      bytes += 16 + 4 * entry.getDataLayout().getTypeAllocSize(type);
  return bytes;
}

bool hasAtomicAccess(llvm::Function &entry) {
  return llvm::any_of(llvm::instructions(entry), [](llvm::Instruction &instruction) {
    return instruction.isAtomic() && llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction);
  });
}

} // namespace

HostKernel::HostKernel(std::string_view bitcode, const Kernel &kernel, bool optimize) {
  auto check = [&](llvm::Error error) {
    if (error)
      throw Error("the simulator cannot run kernel ", kernel.name, ": ",
                  toString(std::move(error)));
  };
  auto take = [&](auto expected) {
    check(expected.takeError());
    return std::move(*expected);
  };

  initializeBackEnds();
  jit = take(orc::LLJITBuilder()
                 .setJITTargetMachineBuilder(describeHost(optimize))
                 .setPlatformSetUp(orc::setUpInactivePlatform)
                 .create());
  orc::MangleAndInterner mangle(jit->getExecutionSession(), jit->getDataLayout());
  check(jit->getMainJITDylib().define(orc::absoluteSymbols(hostConversions(mangle))));

  auto context = std::make_unique<llvm::LLVMContext>();
  auto module = take(llvm::parseBitcodeFile({llvm::StringRef(bitcode), "kernels"}, *context));
  module->setTargetTriple(jit->getTargetTriple());
  module->setDataLayout(jit->getDataLayout());
  llvm::Function &function = *take(rehost(*module, kernel.name, kernel.argumentCount));
  stackBytes = stackBytesFor(function);
  sharesProgress = hasAtomicAccess(function);
  check(jit->addIRModule({std::move(module), std::move(context)}));
  entry = take(jit->lookup(kEntryName)).toPtr<KernelEntry>();
}

HostKernel::~HostKernel() = default;

} // namespace warpfold::simulator
