#include "Supported.h"

#include "FormKernels/Stored.h"

#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace warpfold {
namespace {

LogicalResult checkType(Location loc, Type type, bool inMemory) {
  Type element = type;
  if (isa<RankedTensorType, MemRefType>(type)) {
    auto shaped = cast<ShapedType>(type);
    if (failed(checkSize(loc, type)))
      return failure();
    if (auto tensor = dyn_cast<RankedTensorType>(type); tensor && tensor.getEncoding())
      return emitError(loc) << type << " has an encoding, which is not supported";
    element = shaped.getElementType();
  }
  if (!isScalar(element))
    return emitError(loc) << type << " is not supported: types are signless integers and floats of "
                          << "up to 64 bits, and ranked tensors and memrefs of them";
  if (inMemory && !element.isIndex() && !llvm::isPowerOf2_32(element.getIntOrFloatBitWidth()))
    return emitError(loc) << type << " has no layout in memory; pass words and cut its fields "
                          << "from them with shifts and masks";
  return success();
}

/// Outputs folded over different loops get different kernels, so neither may see the other's
/// running value.
LogicalResult checkOutputsApart(linalg::LinalgOp op) {
  for (OpResult folded : op->getResults()) {
    SmallVector<unsigned> loops = foldedLoopsOf(folded);
    if (loops.empty())
      continue;
    SetVector<Value> reached;
    reached.insert(op.getMatchingBlockArgument(op.getDpsInitOperand(folded.getResultNumber())));
    for (size_t next = 0; next < reached.size(); ++next)
      for (Operation *user : reached[next].getUsers())
        reached.insert_range(op.getBlock()->findAncestorOpInBlock(*user)->getResults());
    for (auto [other, yielded] : llvm::zip(op->getResults(), op.getBlock()->back().getOperands()))
      if (reached.contains(yielded) && foldedLoopsOf(other) != loops)
        return op.emitOpError() << "computes result " << other.getResultNumber()
                                << " from the running value of result " << folded.getResultNumber()
                                << ", which is a scan and not a reduction; use warpfold.scan";
  }
  return success();
}

LogicalResult checkLinalgOp(linalg::LinalgOp op) {
  if (!isWithinLimits(op.getStaticLoopRanges()))
    return op.emitOpError() << "is too large: the limits are 2^" << kMaxElementsLog2
                            << " iterations and " << kMaxLoops << " loops";
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    bool covers = true;
    for (auto [expr, extent] : llvm::zip(map.getResults(), op.getShape(&init)))
      covers &= isa<AffineDimExpr>(expr)
                    ? llvm::count(map.getResults(), expr) == 1
                    : expr == 0 && (extent == 1 || ShapedType::isDynamic(extent));
    if (!covers)
      return op.emitOpError() << "writes through " << AffineMapAttr::get(map) << "; each axis of an"
                              << " output must be one loop, or 0 where its extent is 1";
  }
  return checkOutputsApart(op);
}

bool isSupported(Operation *op) {
  if (isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<cf::AssertOp, tensor::DimOp, tensor::ExtractOp>(op))
    return true;
  if (isa<scf::IfOp, scf::ForOp>(op))
    return llvm::all_of(op->getResultTypes(), isScalar);
  if (!isa<func::FuncOp>(op->getParentOp()))
    return isa<linalg::IndexOp, linalg::YieldOp, tensor::YieldOp, scf::YieldOp, YieldOp>(op);
  return isRowOp(op) ||
         isa<linalg::LinalgOp, func::ReturnOp, tensor::BitcastOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ConcatOp, tensor::EmptyOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::FromElementsOp, tensor::GenerateOp, tensor::InsertOp,
             tensor::InsertSliceOp, tensor::PadOp, tensor::ReshapeOp, tensor::SplatOp>(op);
}

LogicalResult checkOp(Operation *op) {
  if (!isSupported(op)) {
    InFlightDiagnostic error = op->emitOpError("is not supported");
    error.attachNote() << "Warpfold compiles straight-line code of linalg, tensor, arith and math";
    return error;
  }
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    int64_t axis = dim.getConstantIndex().value_or(-1);
    if (axis < 0 || axis >= dim.getSource().getType().getRank())
      return op->emitOpError("needs a constant axis within the tensor's rank");
  }
  bool isNested = !isa<func::FuncOp>(op->getParentOp());
  for (Type type : op->getResultTypes()) {
    if (failed(checkType(op->getLoc(), type, /*inMemory=*/false)))
      return failure();
    if (isNested && !isScalar(type))
      return op->emitOpError("makes a tensor inside a body; move it out");
  }
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  return linalgOp ? checkLinalgOp(linalgOp) : success();
}

} // namespace

bool hasKernels(func::FuncOp function) {
  return llvm::any_of(function.getOps(), [](Operation &op) { return isa<KernelOp, LaunchOp>(op); });
}

LogicalResult checkSignature(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("has branches, which are not supported");
  for (BlockArgument argument : function.getArguments())
    if (failed(checkType(argument.getLoc(), argument.getType(), /*inMemory=*/true)))
      return failure();
  for (Type type : function.getResultTypes())
    if (failed(checkType(function.getLoc(), type, /*inMemory=*/true)))
      return failure();
  WalkResult unranked = function.walk([](Operation *op) {
    for (Type type : op->getResultTypes())
      if (isa<UnrankedMemRefType>(type))
        return WalkResult(checkType(op->getLoc(), type, /*inMemory=*/false));
    return WalkResult::advance();
  });
  return failure(unranked.wasInterrupted());
}

LogicalResult checkNormalized(func::FuncOp function) {
  if (failed(checkSignature(function)))
    return failure();
  if (llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<MemRefType>))
    return function.emitOpError("takes memrefs; run --warpfold-normalize first");
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(checkOp(op)); });
  return failure(result.wasInterrupted());
}

} // namespace warpfold
