#include "Stages.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace warpfold::reference {
namespace {

bool isNarrowFloat(Type type) { return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32; }

/// A table of the f32 values of a float type of at most 8 bits.
Value valueTable(ImplicitLocOpBuilder &b, FloatType type) {
  std::string name = "warpfold.values." + debugString(type);
  auto tableType = MemRefType::get(int64_t(1) << type.getWidth(), b.getF32Type());
  auto table = memref::GetGlobalOp::create(b, tableType, name);
  auto module = table->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    SmallVector<float> values;
    for (int64_t bits : llvm::seq(tableType.getNumElements()))
      values.push_back(
          APFloat(type.getFloatSemantics(), APInt(type.getWidth(), bits)).convertToFloat());
    auto data = DenseElementsAttr::get(RankedTensorType::get(tableType.getShape(), b.getF32Type()),
                                       ArrayRef(values));
    auto globals = OpBuilder::atBlockBegin(module.getBody());
    memref::GlobalOp::create(globals, b.getLoc(), name, b.getStringAttr("private"), tableType, data,
                             /*constant=*/true, nullptr);
  }
  return table;
}

Value toF32(ImplicitLocOpBuilder &b, Value value) {
  auto type = cast<FloatType>(value.getType());
  if (type.getWidth() == 16)
    return arith::ExtFOp::create(b, b.getF32Type(), value);
  Value bits = arith::BitcastOp::create(b, b.getIntegerType(type.getWidth()), value);
  Value index = arith::IndexCastUIOp::create(b, b.getIndexType(), bits);
  return memref::LoadOp::create(b, valueTable(b, type), index);
}

/// Rounds an f32 or f64 to `type`, once.
Value toNarrow(ImplicitLocOpBuilder &b, Value value, FloatType type) {
  if (value.getType().isF32() && type.getWidth() == 16)
    return arith::TruncFOp::create(b, type, value);
  if (value.getType().isF32())
    value = arith::ExtFOp::create(b, b.getF64Type(), value);
  Value format =
      arith::ConstantIndexOp::create(b, APFloat::SemanticsToEnum(type.getFloatSemantics()));
  Value bits =
      host::call(b, host::kRound, {arith::BitcastOp::create(b, b.getI64Type(), value), format});
  return arith::BitcastOp::create(
      b, type, arith::TruncIOp::create(b, b.getIntegerType(type.getWidth()), bits));
}

/// Leaves no op on narrow floats but conversions between f32 and the 16-bit types: LLVM has no
/// smaller floats, and needs library calls for the rest.
void computeInF32(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::ConstantOp, arith::BitcastOp, arith::SelectOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (isNarrowFloat(operand.get().getType()))
      operand.set(toF32(b, operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    if (!isNarrowFloat(result.getType()))
      continue;
    auto type = cast<FloatType>(result.getType());
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
    result.setType(b.getF32Type());
    Value narrow = toNarrow(b, isa<arith::TruncFOp>(op) ? op->getOperand(0) : result, type);
    for (OpOperand *use : uses)
      use->set(narrow);
  }
  if (isa<arith::ExtFOp>(op) && op->getOperand(0).getType() == op->getResult(0).getType())
    op->replaceAllUsesWith(op->getOperands());
  if (op->use_empty())
    op->erase();
}

} // namespace

LogicalResult lowerToLLVM(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  llvm::for_each(ops, computeInF32);
  // This driver does not fold, which would cancel a rounding against the widening after it.
  RewritePatternSet patterns(module.getContext());
  arith::populateExpandBFloat16Patterns(patterns);
  math::populateExpansionPatterns(patterns, {"clampf", "rsqrt"});
  walkAndApplyPatterns(module, std::move(patterns));

  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createConvertLinalgToLoopsPass());
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  passes.addPass(createCSEPass());
  passes.addPass(createConvertMathToFuncs());
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createFinalizeMemRefToLLVMConversionPass({.useGenericFunctions = true}));
  passes.addPass(createConvertFuncToLLVMPass({.useBarePtrCallConv = true}));
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertIndexToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createUBToLLVMConversionPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

} // namespace warpfold::reference
