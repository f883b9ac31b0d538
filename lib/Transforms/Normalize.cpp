#include "Memrefs.h"
#include "Scalars.h"
#include "Supported.h"

#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Transforms/Passes.h"
#include "warpfold/Transforms/Signless.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_NORMALIZEPASS
#include "warpfold/Transforms/Passes.h.inc"

namespace {

/// Calls that each call twice grow exponentially, so inlining needs a limit of its own.
constexpr int64_t kMaxInlinedOps = 200000;

func::FuncOp chooseFunction(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> defined, chosen;
  module.walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isExternal())
      defined.push_back(function);
    return WalkResult::skip();
  });
  llvm::copy_if(defined, std::back_inserter(chosen), [&](func::FuncOp function) {
    return name.empty() ? function.isPublic() || defined.size() == 1 : function.getName() == name;
  });
  if (chosen.size() == 1)
    return chosen.front();

  InFlightDiagnostic error = emitError(chosen.empty() ? module.getLoc() : chosen[1].getLoc());
  if (defined.empty())
    error << "the input defines no function";
  else if (!name.empty() && chosen.empty())
    error << "there is no function named '" << name << "'";
  else
    error << "there are several functions; choose one with --function";
  auto names = llvm::map_range(defined, [](func::FuncOp function) { return function.getName(); });
  if (!defined.empty())
    error.attachNote() << "the functions are " << llvm::join(names, ", ");
  return {};
}

LogicalResult inlineCalls(func::FuncOp function) {
  SymbolTableCollection symbols;
  SmallVector<func::CallOp> calls;
  auto collect = [&](Operation *root) {
    root->walk([&](func::CallOp call) { calls.push_back(call); });
  };
  collect(function);
  for (int64_t budget = kMaxInlinedOps; !calls.empty();) {
    func::CallOp call = calls.pop_back_val();
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
    if (callee == function || !callee.getBody().hasOneBlock())
      return call.emitOpError("needs a callee whose body is one block and does not call back");
    callee.walk([&](Operation *) { --budget; });
    if (budget < 0)
      return call.emitOpError() << "is recursive, or inlines to more than " << kMaxInlinedOps
                                << " ops";
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      collect(builder.clone(op, mapping));
    for (auto [result, value] :
         llvm::zip(call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
  }
  return success();
}

LogicalResult decomposeSoftmax(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (auto softmax : llvm::make_early_inc_range(function.getOps<linalg::SoftmaxOp>())) {
    Type element = softmax.getInputOperandType().getElementType();
    if (!isa<FloatType>(element) || softmax.getOutputOperandType().getElementType() != element)
      return softmax.emitOpError("needs one floating-point type for its input and its output");
    FailureOr<SmallVector<Value>> results = softmax.decomposeOperation(rewriter);
    if (failed(results))
      return softmax.emitOpError("could not be decomposed");
    if (Attribute schedule = softmax->getAttr(kScheduleAttr))
      results->front().getDefiningOp()->setAttr(kScheduleAttr, schedule);
    rewriter.replaceOp(softmax, *results);
  }
  return success();
}

/// The axis that a constant counts along, if it is an iota.
std::optional<int64_t> findCountedAxis(DenseIntElementsAttr values) {
  int64_t stride = values.getNumElements();
  for (auto [axis, extent] : llvm::enumerate(values.getType().getShape())) {
    stride /= extent;
    if (llvm::all_of(llvm::enumerate(values), [&](auto element) {
          return element.value().trySExtValue() ==
                 static_cast<int64_t>(element.index()) / stride % extent;
        }))
      return axis;
  }
  return std::nullopt;
}

/// Front ends fold an iota to a constant, which would hide the positions of an argmax.
void unfoldIotas(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  for (auto constant : llvm::make_early_inc_range(function.getOps<arith::ConstantOp>())) {
    auto values = dyn_cast<DenseIntElementsAttr>(constant.getValue());
    if (!values || values.isSplat() || values.empty() || !isa<TensorType>(values.getType()))
      continue;
    std::optional<int64_t> axis = findCountedAxis(values);
    // The shape of a reshape must stay a constant.
    if (!axis || llvm::any_of(constant->getUsers(), llvm::IsaPred<tensor::ReshapeOp>))
      continue;
    rewriter.setInsertionPoint(constant);
    rewriter.replaceOpWithNewOp<tensor::GenerateOp>(
        constant, values.getType(), ValueRange(),
        [&](OpBuilder &body, Location loc, ValueRange at) {
          tensor::YieldOp::create(
              body, loc,
              getValueOrCreateCastToIndexLike(body, loc, values.getElementType(), at[*axis]));
        });
  }
}

struct NormalizePass : impl::NormalizePassBase<NormalizePass> {
  using Base::Base;

  LogicalResult normalize(ModuleOp module) {
    func::FuncOp chosen = chooseFunction(module, function);
    if (!chosen)
      return failure();
    if (!hasKernels(chosen)) {
      for (Type type : chosen.getResultTypes())
        if (getElementTypeOrSelf(type).isUnsignedInteger())
          emitWarning(chosen.getLoc()) << type << " is returned as signed, with the same bits";
      makeIntegersSignless(module);
      if (failed(inlineCalls(chosen)) || failed(checkSignature(chosen)) ||
          failed(liftMemrefsToTensors(chosen)) || failed(decomposeSoftmax(chosen)))
        return failure();
      simplifyScalars(chosen);
      if (failed(checkNormalized(chosen)))
        return failure();
      unfoldIotas(chosen);
      IRRewriter rewriter(&getContext());
      (void)runRegionDCE(rewriter, chosen.getBody());
    }
    chosen->moveBefore(module.getBody(), module.getBody()->end());
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (&op != chosen && !isa<gpu::GPUModuleOp>(op))
        op.erase();
    return success();
  }

  void runOnOperation() override {
    if (failed(normalize(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace warpfold
