#include "MathFunctions.h"
#include "SmallFloats.h"
#include "warpfold/Conversion/Passes.h"
#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_EXPANDARITHMETICPASS
#include "warpfold/Conversion/Passes.h.inc"

namespace {

using Values = SmallVector<Value, 2>;

bool allows(arith::ArithFastMathInterface op, arith::FastMathFlags flag) {
  arith::FastMathFlagsAttr flags = op.getFastMathFlagsAttr();
  return flags && arith::bitEnumContainsAll(flags.getValue(), flag);
}

bool isNarrowFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() < 32;
}

bool hasType(Operation *op, bool (*test)(Type)) {
  return llvm::any_of(op->getOperandTypes(), test) || llvm::any_of(op->getResultTypes(), test);
}

/// Computes `op` in f32 and rounds the results.
Values widen(LoweringBuilder &b, Operation *op) {
  Type f32 = b.getF32Type();
  Values operands = op->getOperands();
  for (Value &operand : operands) {
    if (!isNarrowFloat(operand.getType()))
      continue;
    // Folding keeps a constant power recognizable.
    operand = b.createOrFold<arith::ExtFOp>(b.like(operand, f32), operand);
  }
  Operation *wide = b.clone(*op);
  wide->setOperands(operands);
  Values results;
  for (Value result : wide->getResults()) {
    Type type = result.getType();
    if (isNarrowFloat(type)) {
      result.setType(b.like(result, f32));
      result = b.convert(result, getElementTypeOrSelf(type));
    }
    results.push_back(result);
  }
  return results;
}

/// Contracts here rather than in the back ends, so that every target and the simulator round alike.
Value contract(LoweringBuilder &b, arith::AddFOp sum) {
  if (!allows(sum, arith::FastMathFlags::contract))
    return {};
  for (unsigned side : {1, 0}) {
    auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (product && product->hasOneUse() && product->getBlock() == sum->getBlock() &&
        allows(product, arith::FastMathFlags::contract))
      return b.make<math::FmaOp>(product.getLhs(), product.getRhs(), sum->getOperand(1 - side),
                                 sum.getFastmath() & product.getFastmath());
  }
  return {};
}

/// Masked lanes may divide by the zero that stands in for a load. LLVM takes that as proof that the
/// mask is always true, and would drop it.
void guardDivisor(LoweringBuilder &b, Operation *division) {
  Value divisor = division->getOperand(1);
  if (!matchPattern(divisor, m_NonZero()))
    division->setOperand(1, b.select(b.compare(arith::CmpIPredicate::eq, divisor, 0),
                                     b.integer(divisor.getType(), 1), divisor));
}

/// What replaces the results of `op`: nothing, or a null value, if it stays.
Values expand(LoweringBuilder &b, Operation *op) {
  if (isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp>(op))
    return {};
  Value operand = op->getOperand(0);
  Type result = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    if (isSmallFloat(operand.getType()))
      return {decodeSmallFloat(b, operand, result)};
    if (isSmallFloat(result))
      return {encodeSmallFloat(b, operand, cast<FloatType>(result))};
    return {};
  }
  if (hasType(op, isSmallFloat))
    return widen(b, op);

  if (auto sum = dyn_cast<arith::AddFOp>(op))
    return {contract(b, sum)};
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    guardDivisor(b, op);
  // LLVM's own choice for `afn` on NVIDIA, `div.approx`, is wrong for huge divisors.
  if (auto quotient = dyn_cast<arith::DivFOp>(op))
    if (quotient.getType().isF32() && b.target.vendor == Vendor::Nvidia &&
        allows(quotient, arith::FastMathFlags::afn))
      return {b.intrinsic("llvm.nvvm.div.full", result, op->getOperands())};

  bool isFunction = isa<math::MathDialect>(op->getDialect()) || isa<arith::RemFOp>(op);
  if (!isFunction || isa<math::AbsFOp, math::CopySignOp, math::FmaOp>(op) ||
      isa<VectorType>(operand.getType()))
    return {};
  // A subnormal f16 would be normal in f32.
  if (hasType(op, isNarrowFloat) && !isa<math::IsNormalOp>(op))
    return widen(b, op);
  if (isa<math::SincosOp>(op))
    return {b.make<math::SinOp>(operand), b.make<math::CosOp>(operand)};
  return {expandMathFunction(b, op)};
}

/// The arithmetic still to look at, which grows as expansions are built.
struct Worklist : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override { add(op); }
  void add(Operation *op) {
    if (!isa<arith::ConstantOp>(op) &&
        isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()))
      ops.push_back(op);
  }

  std::vector<Operation *> ops;
};

LogicalResult checkRounding(arith::TruncFOp op) {
  if (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even) !=
      arith::RoundingMode::to_nearest_even)
    return op.emitOpError() << "rounds " << stringifyEnum(*op.getRoundingmode())
                            << ", but kernels round only to_nearest_even";
  op.setRoundingmode(std::nullopt);
  return success();
}

struct ExpandArithmetic : impl::ExpandArithmeticPassBase<ExpandArithmetic> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Target *target = getTarget(module);
    if (!target)
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateExpandScalingExtTruncPatterns(patterns);
    walkAndApplyPatterns(module, std::move(patterns));
    if (module.walk([](arith::TruncFOp op) { return WalkResult(checkRounding(op)); })
            .wasInterrupted())
      return signalPassFailure();

    Worklist worklist;
    module.walk([&](Operation *op) { worklist.add(op); });
    for (size_t next = 0; next < worklist.ops.size(); ++next) {
      Operation *op = worklist.ops[next];
      LoweringBuilder builder(op, *target, &worklist);
      Values replacements = expand(builder, op);
      if (!replacements.empty() && replacements.front()) {
        op->replaceAllUsesWith(replacements);
        op->erase();
      }
    }

    module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (op->use_empty() && isa_and_present<arith::ArithDialect>(op->getDialect()))
        op->erase();
    });
  }
};

} // namespace
} // namespace warpfold
