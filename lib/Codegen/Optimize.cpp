#include "Steps.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace warpfold {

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
  // This finds that kernels need none of the runtime's hidden arguments.
  if (target.vendor == Vendor::Amd)
    run("amdgpu-attributor");
}

} // namespace warpfold
