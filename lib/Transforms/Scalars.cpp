#include "Scalars.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Upstream's expansion spells a division with selects, which hides it from the index analysis.
Value expand(OpBuilder &builder, Operation *op, AffineExpr expr, unsigned numDims) {
  Location loc = op->getLoc();
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return arith::ConstantIndexOp::create(builder, loc, constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return op->getOperand(dim.getPosition());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return op->getOperand(numDims + symbol.getPosition());
  Value a = expand(builder, op, cast<AffineBinaryOpExpr>(expr).getLHS(), numDims);
  Value b = expand(builder, op, cast<AffineBinaryOpExpr>(expr).getRHS(), numDims);
  if (expr.getKind() == AffineExprKind::Add)
    return arith::AddIOp::create(builder, loc, a, b);
  if (expr.getKind() == AffineExprKind::Mul)
    return arith::MulIOp::create(builder, loc, a, b);
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return arith::CeilDivSIOp::create(builder, loc, a, b);
  Value quotient = arith::FloorDivSIOp::create(builder, loc, a, b);
  if (expr.getKind() == AffineExprKind::FloorDiv)
    return quotient;
  return arith::SubIOp::create(builder, loc, a, arith::MulIOp::create(builder, loc, quotient, b));
}

void expandMap(RewriterBase &rewriter, Operation *op) {
  AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  Value result;
  for (AffineExpr expr : map.getResults()) {
    Value value = expand(rewriter, op, expr, map.getNumDims());
    if (!result)
      result = value;
    else if (isa<affine::AffineMinOp>(op))
      result = arith::MinSIOp::create(rewriter, op->getLoc(), result, value);
    else
      result = arith::MaxSIOp::create(rewriter, op->getLoc(), result, value);
  }
  rewriter.replaceOp(op, result);
}

void expandDelinearize(RewriterBase &rewriter, affine::AffineDelinearizeIndexOp op) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> basis = op.getPaddedBasis();
  SmallVector<Value> position(basis.size(), op.getLinearIndex());
  for (size_t axis = basis.size() - 1; axis > 0; --axis) {
    Value extent = getValueOrCreateConstantIndexOp(rewriter, loc, basis[axis]);
    position[axis - 1] = arith::FloorDivSIOp::create(rewriter, loc, position[axis], extent);
    Value whole = arith::MulIOp::create(rewriter, loc, position[axis - 1], extent);
    position[axis] = arith::SubIOp::create(rewriter, loc, position[axis], whole);
  }
  rewriter.replaceOp(op, position);
}

void expandLinearize(RewriterBase &rewriter, affine::AffineLinearizeIndexOp op) {
  Location loc = op.getLoc();
  Value flat = op.getMultiIndex().front();
  SmallVector<OpFoldResult> basis = op.getPaddedBasis();
  for (auto [coordinate, extent] :
       llvm::zip(op.getMultiIndex().drop_front(), ArrayRef(basis).drop_front())) {
    flat = arith::MulIOp::create(rewriter, loc, flat,
                                 getValueOrCreateConstantIndexOp(rewriter, loc, extent));
    flat = arith::AddIOp::create(rewriter, loc, flat, coordinate);
  }
  rewriter.replaceOp(op, flat);
}

/// A branch would hide the update of an accumulator from fold splitting. Both sides are safe to
/// run, since kernels clamp every index and guard every division, unless one holds a loop.
void flatten(RewriterBase &rewriter, scf::IfOp op) {
  auto parent = op->getParentOfType<linalg::LinalgOp>();
  if (!parent || parent.getNumReductionLoops() == 0 || op.getNumResults() == 0 ||
      op.walk([](scf::ForOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return;
  scf::YieldOp chosen = op.thenYield(), other = op.elseYield();
  rewriter.inlineBlockBefore(op.thenBlock(), op);
  rewriter.inlineBlockBefore(op.elseBlock(), op);
  SmallVector<Value> results;
  for (auto [a, b] : llvm::zip(chosen.getOperands(), other.getOperands()))
    results.push_back(arith::SelectOp::create(rewriter, op.getLoc(), op.getCondition(), a, b));
  rewriter.eraseOp(chosen);
  rewriter.eraseOp(other);
  rewriter.replaceOp(op, results);
}

/// Front ends work out sizes in floats and pass them around in small tensors. The host can follow
/// neither, so whatever folds to plain integers must do so here.
void foldSizes(func::FuncOp function) {
  SmallVector<Operation *> scalars;
  for (Operation &op : function.front())
    if (op.getNumResults() == 1 && op.getNumRegions() == 0 &&
        !isa<ShapedType>(op.getResult(0).getType()))
      scalars.push_back(&op);
  RewritePatternSet patterns(function.getContext());
  tensor::FromElementsOp::getCanonicalizationPatterns(patterns, function.getContext());
  (void)applyOpPatternsGreedily(
      scalars, std::move(patterns),
      GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
}

} // namespace

void simplifyScalars(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.getBody().walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
      expandMap(rewriter, op);
    else if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op))
      expandDelinearize(rewriter, split);
    else if (auto join = dyn_cast<affine::AffineLinearizeIndexOp>(op))
      expandLinearize(rewriter, join);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      flatten(rewriter, branch);
  });
  foldSizes(function);
}

} // namespace warpfold
