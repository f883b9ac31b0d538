#include "warpfold/Analysis/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

ConstantIntRanges rangeOf(Value integer, int depth) {
  auto range =
      ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(integer.getType()));
  auto op = integer.getDefiningOp<InferIntRangeInterface>();
  if (!op || depth == 0 ||
      !llvm::all_of(op->getOperandTypes(), [](Type t) { return t.isIntOrIndex(); }))
    return range;
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return rangeOf(v, depth - 1); });
  op.inferResultRanges(operands, [&](Value result, const ConstantIntRanges &inferred) {
    if (result == integer)
      range = inferred;
  });
  // Upstream's rule for `and` does not use that a mask bounds the result.
  if (isa<arith::AndIOp>(op))
    return ConstantIntRanges::fromUnsigned(
        APInt::getZero(range.umax().getBitWidth()),
        llvm::APIntOps::umin(operands[0].umax(), operands[1].umax()));
  return range;
}

bool convertsExactly(Value value, FloatType half) {
  auto type = cast<FloatType>(value.getType());
  if (type == half)
    return true;
  if (isa<Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType, Float4E2M1FNType>(type))
    return true;
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op) && type.isF32() &&
         isWithin(op->getOperand(0), isa<arith::SIToFPOp>(op),
                  int64_t{1} << half.getFPMantissaWidth());
}

/// Sorts the factors of a product into scales and operands.
void collectFactors(KernelInfo &info, Value value, int64_t depth, Contraction &found,
                    SmallVector<Value> &operands) {
  auto isScale = [&](Value factor) { return info.constantRunOf(factor) % depth == 0; };
  value = beforeWidening(value);
  auto product = value.getDefiningOp<arith::MulFOp>();
  if (isScale(value)) {
    found.scales.push_back(value);
    found.scaleRun = std::gcd(found.scaleRun, info.constantRunOf(value));
  } else if (product && operands.size() <= 2 &&
             (value.getType().isF32() || llvm::any_of(product->getOperands(), isScale))) {
    for (Value factor : product->getOperands())
      collectFactors(info, factor, depth, found, operands);
  } else {
    operands.push_back(value);
  }
}

} // namespace

Value beforeWidening(Value value) {
  while (auto extend = value.getDefiningOp<arith::ExtFOp>())
    value = extend.getIn();
  return value;
}

ConstantIntRanges rangeOf(Value integer) { return rangeOf(integer, /*depth=*/8); }

bool isWithin(Value integer, bool isSigned, int64_t largest) {
  ConstantIntRanges range = rangeOf(integer);
  return isSigned ? range.smin().sge(-largest) && range.smax().sle(largest)
                  : range.umax().ule(largest);
}

Value tableIndexOf(KernelInfo &info, LoadOp load) {
  auto table = cast<MemRefType>(load.getBuffer().getType());
  std::optional<Atom> atom = info.indices.readOffset(load).asAtom();
  if (!atom || info.indices.asQuotient(*atom) || !table.hasStaticShape() ||
      !table.getLayout().isIdentity() || table.getNumElements() > 16 ||
      !isa<FloatType>(table.getElementType()) || table.getElementTypeBitWidth() < 16)
    return {};
  // Looks through the clamp that keeps the index inside the table.
  Value index = info.indices.valueOf(*atom);
  if (auto floor = index.getDefiningOp<arith::MaxSIOp>();
      floor && matchPattern(floor.getRhs(), m_Zero()))
    index = floor.getLhs();
  if (auto ceiling = index.getDefiningOp<arith::MinSIOp>();
      ceiling && getConstantIntValue(ceiling.getRhs()) == table.getNumElements() - 1)
    index = ceiling.getLhs();
  while (isa_and_nonnull<arith::IndexCastUIOp, arith::IndexCastOp, arith::ExtUIOp>(
             index.getDefiningOp()) &&
         isWithin(index, /*isSigned=*/false, 15) &&
         isWithin(index.getDefiningOp()->getOperand(0), /*isSigned=*/false, 15))
    index = index.getDefiningOp()->getOperand(0);
  return index.getType().isInteger() && isWithin(index, /*isSigned=*/false, 15) ? index : Value();
}

bool Contraction::orient(KernelInfo &info, int rows, int columns) {
  auto fits = [&] {
    return !contains(info.loopsOf(lhs), columns) && !contains(info.loopsOf(rhs), rows);
  };
  if (!fits())
    std::swap(lhs, rhs);
  return fits();
}

bool onlyReduces(KernelInfo &info) {
  return !info.reduces.empty() && !info.keepsOrder() && info.numSweeps == 1 &&
         info.storesIn(0, /*swept=*/true).empty();
}

std::optional<Contraction> matchContraction(KernelInfo &info, ReduceOp reduce, int64_t depth) {
  if (reduce.getElements().size() != 1 || reduce.getBody()->getOperations().size() != 2)
    return std::nullopt;
  Operation *combiner = &reduce.getBody()->front();
  Value element = reduce.getElements()[0];

  if (isa<arith::AddIOp>(combiner) && element.getType().isInteger(32)) {
    auto product = element.getDefiningOp<arith::MulIOp>();
    auto isByte = [](Value value) {
      return rangeOf(value).smin().sge(-128) && rangeOf(value).smax().sle(127);
    };
    if (!product || !llvm::all_of(product->getOperands(), isByte))
      return std::nullopt;
    return Contraction{product.getLhs(), product.getRhs(),
                       IntegerType::get(reduce.getContext(), 8)};
  }
  if (!isa<arith::AddFOp>(combiner) || !element.getType().isF32())
    return std::nullopt;

  Contraction found;
  SmallVector<Value> operands;
  collectFactors(info, element, depth, found, operands);
  if (operands.size() != 2)
    return std::nullopt;
  found.lhs = operands[0], found.rhs = operands[1];
  Builder builder(reduce.getContext());
  for (FloatType half : {builder.getF16Type(), builder.getBF16Type()}) {
    found.input = half;
    if (convertsExactly(found.lhs, half) && convertsExactly(found.rhs, half))
      return found;
  }
  return std::nullopt;
}

} // namespace warpfold
