#include "Steps.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace warpfold {
namespace {

/// InstCombine turns a field of a loaded word into an element of a vector such as <32 x i4>, which
/// the back ends can only take apart on the stack. This turns it back.
void cutFieldsFromWords(Function &function) {
  using namespace PatternMatch;
  for (Instruction &field : make_early_inc_range(instructions(function))) {
    Value *words = nullptr;
    uint64_t place = 0, bits = field.getType()->getScalarSizeInBits();
    if (bits >= 8 ||
        !match(&field, m_ExtractElt(m_BitCast(m_Value(words)), m_ConstantInt(place))) ||
        !words->getType()->isVectorTy() || !words->getType()->isIntOrIntVectorTy(32))
      continue;
    IRBuilder<> b(&field);
    Value *word = b.CreateExtractElement(words, place * bits / 32);
    field.replaceAllUsesWith(b.CreateTrunc(b.CreateLShr(word, place * bits % 32), field.getType()));
    field.eraseFromParent();
  }
}

} // namespace

void configureOptimizer() {
  // Sinking would move a load that was issued early down to its use.
  auto &options = cl::getRegisteredOptions();
  for (auto [name, value] :
       {std::pair{"instcombine-code-sinking", "false"}, std::pair{"disable-machine-sink", "true"}})
    options.lookup(name)->addOccurrence(0, name, value);
}

void optimize(Module &module, TargetMachine &machine, const Target &target) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  auto run = [&](StringRef pipeline) {
    ModulePassManager passes;
    cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, modules);
  };
  // The emitter has already unrolled and shared work, so a clean-up is all that is left.
  run("function(early-cse)");
  for (Function &function : module)
    formDotProducts(function, target);
  run("function(invalidate<all>,instcombine<no-verify-fixpoint>,simplifycfg)");
  for (Function &function : module)
    cutFieldsFromWords(function);
  // This finds that kernels need none of the runtime's hidden arguments.
  if (target.vendor == Vendor::Amd)
    run("amdgpu-attributor");
}

} // namespace warpfold
