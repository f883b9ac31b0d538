#ifndef WARPFOLD_TRANSFORMS_PASSES_TD
#define WARPFOLD_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def NormalizePass : Pass<"warpfold-normalize", "::mlir::ModuleOp"> {
  let summary = "Bring a front end's program to one function on tensors";
  let description = [{
    Keeps the function named by `function`, or the only public one, with its calls inlined.
    `linalg.softmax` is decomposed, integers become signless and affine ops become `arith`.
    Memrefs become tensors: each memref argument that is written gains a result, tied to it.
    Fails on an op or type that Warpfold does not compile.
    Example: `test/Transforms/normalize.mlir`.
  }];
  let dependentDialects = ["::warpfold::WarpfoldDialect", "::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
                           "::mlir::tensor::TensorDialect"];
  let options = [Option<"function", "function", "std::string", "", "The function to compile">];
}

def FormKernelsPass : Pass<"warpfold-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Make a kernel of each reduction and of each tensor that is worth storing";
  let description = [{
    Needs normalized input. Elementwise producers, reshapes and slices are evaluated at the index
    where they are needed. Leaves a function on memrefs that holds size arithmetic, size checks,
    buffers and `warpfold.kernel` ops, whose reductions are all still `in_order`.
    Example: `test/Transforms/form-kernels.mlir`.
  }];
  let dependentDialects = ["::warpfold::WarpfoldDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect"];
}

def SplitFoldsPass : Pass<"warpfold-split-folds", "::mlir::func::FuncOp"> {
  let summary = "Split each fold into an element function, a combiner and an identity";
  let description = [{
    Sums of f16 and bf16 are widened to f32, and the initial value enters once, after the
    reduction. A fold that picks one element, as argmax does, keeps its own rule for ties and NaN.
    Any other fold stays `in_order`, with a remark.
    Example: `test/Transforms/split-folds.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FuseKernelsPass : Pass<"warpfold-fuse-kernels", "::mlir::func::FuncOp"> {
  let summary = "Merge kernels that can share a loop domain";
  let description = [{
    Merges a kernel with the producer whose results it reads in place, or with a sibling that reads
    the same buffer. Then drops what is no longer stored, and joins neighbouring parallel loops.
    The norm of one row moves into the matvec after it where that matvec is small.
    Example: `test/Transforms/fuse-kernels.mlir`.
  }];
  let options = [
    Option<"batchInvariant", "batch-invariant", "bool", "false",
           "Fuse nothing that depends on how many rows there are">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def SelectSchedulePass : Pass<"warpfold-select-schedule", "::mlir::func::FuncOp"> {
  let summary = "Choose how each kernel is spread over the GPU";
  let description = [{
    Attaches a `#warpfold.schedule` to each kernel that lacks one, so a schedule written by hand
    survives. A kernel of dynamic size becomes several, each under a condition on its extents.
    Needs `warpfold.target` on the module. Fails if a schedule or the strategy cannot apply; it
    never picks another silently.
    Example: `test/Schedule/select-schedule.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
  let options = [
    Option<"strategy", "strategy", "::warpfold::Strategy", "::warpfold::Strategy::Auto",
           "Family of schedules to choose from", "::warpfold::strategyOptionValues()">,
    Option<"batchInvariant", "batch-invariant", "bool", "false",
           "Make each row's bits independent of how many rows there are">,
    Option<"overlap", "overlap", "bool", "true", "Plan for overlapped launches">,
    ListOption<"schedules", "schedules", "std::string",
               "Schedules to force: one for each kernel in order, or `auto`">,
    ListOption<"tuned", "tuned", "std::string", "Tuned schedules, each as `<key>:<schedule>`">
  ];
}

def DistributePass : Pass<"warpfold-distribute", "::mlir::ModuleOp"> {
  let summary = "Emit each scheduled kernel as a `gpu.func`";
  let description = [{
    Replaces each `warpfold.kernel` by a `warpfold.launch` of a function in `gpu.module @kernels`.
    The function holds what one thread does, in `scf`, `arith`, `math`, `vector`, memory ops of
    `llvm`, `gpu.shuffle`, `gpu.barrier` and the device ops. Fails on a kernel with no schedule.
    Example: `test/Distribute/exchange.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
  let options = [
    Option<"overlap", "overlap", "bool", "true",
           "Let each kernel start before its predecessor ends, where the target can">
  ];
}

#endif
