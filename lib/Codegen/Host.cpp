#include "warpfold/Codegen/Host.h"

#include "warpfold/Runtime/ElementType.h"

#include "llvm/TargetParser/Host.h"

#include <bit>
#include <cmath>

namespace warpfold {
namespace {

namespace orc = llvm::orc;

/// A bf16 is returned in the same register as an f16.
_Float16 floatToBFloat(float x) {
  auto bits = std::bit_cast<uint32_t>(x);
  bits = std::isnan(x) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return std::bit_cast<_Float16>(static_cast<uint16_t>(bits >> 16));
}

} // namespace

orc::JITTargetMachineBuilder describeHost(bool optimize) {
  orc::JITTargetMachineBuilder host{llvm::Triple(llvm::sys::getProcessTriple())};
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  for (const char *feature : {"avx2", "f16c", "fma"})
    if (features.lookup(feature))
      host.getFeatures().AddFeature(feature);
  host.setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None);
  return host;
}

orc::SymbolMap hostConversions(orc::MangleAndInterner &mangle) {
  orc::SymbolMap symbols;
  auto define = [&](const char *name, auto *function) {
    symbols[mangle(name)] = orc::ExecutorSymbolDef::fromPtr(function);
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

} // namespace warpfold
