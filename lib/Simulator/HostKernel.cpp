#include "HostKernel.h"

#include "Rehost.h"
#include "warpfold/Codegen/Codegen.h"
#include "warpfold/Runtime/ElementType.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"

#include <bit>

namespace warpfold::simulator {
namespace {

namespace orc = llvm::orc;

/// Only features that speed up exact arithmetic: x86's own bf16 instructions flush subnormals.
orc::JITTargetMachineBuilder describeHost(bool optimize) {
  orc::JITTargetMachineBuilder host{llvm::Triple(llvm::sys::getProcessTriple())};
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  for (const char *feature : {"avx2", "f16c", "fma"})
    if (features.lookup(feature))
      host.getFeatures().AddFeature(feature);
  host.setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None);
  return host;
}

/// A bf16 is returned in the same register as an f16.
_Float16 floatToBFloat(float x) {
  auto bits = std::bit_cast<uint32_t>(x);
  bits = std::isnan(x) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return std::bit_cast<_Float16>(static_cast<uint16_t>(bits >> 16));
}

/// The conversions that the back end calls, which not every C runtime has.
orc::SymbolMap conversions(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto define = [&](const char *name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = orc::ExecutorSymbolDef::fromPtr(function);
  };
  define("__truncsfbf2", floatToBFloat);
  define(
      "__truncdfbf2", +[](double x) {
        return std::bit_cast<_Float16>(static_cast<uint16_t>(encode(ElementType::BF16, x)));
      });
  define("__truncsfhf2", +[](float x) { return static_cast<_Float16>(x); });
  define("__truncdfhf2", +[](double x) { return static_cast<_Float16>(x); });
  define("__extendhfsf2", +[](_Float16 x) { return static_cast<float>(x); });
  return symbols;
}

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
  check(jit->getMainJITDylib().define(orc::absoluteSymbols(conversions(*jit))));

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
