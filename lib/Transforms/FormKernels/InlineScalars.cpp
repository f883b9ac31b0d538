#include "Inliner.h"

#include "warpfold/Analysis/Contraction.h"
#include "warpfold/Analysis/LazyClone.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace warpfold {
namespace {

/// Also looks through arithmetic on constants at the top level of the function.
std::optional<APInt> constantOf(Value value) {
  return value.getType().isIntOrIndex() &&
                 (matchPattern(value, m_Constant()) ||
                  isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()))
             ? rangeOf(value).getConstantValue()
             : std::nullopt;
}

} // namespace

void Inliner::inScope(Body &body, ValueRange from, ValueRange to, function_ref<void()> fill) {
  auto saved = std::tuple(body.values, function.values, elements);
  for (auto [original, copy] : llvm::zip(from, to))
    body.values[original] = copy;
  fill();
  std::tie(body.values, function.values, elements) = std::move(saved);
}

Value Inliner::valueIn(Body &body, Value value) {
  if (body.op && !body.op->isAncestor(value.getParentBlock()->getParentOp()))
    return scalarOf(value);
  if (Value known = body.values.lookup(value))
    return known;

  Value result;
  // A mask that is worked out from a constant width must not become a parameter.
  if (std::optional<APInt> constant = constantOf(value))
    result = arith::ConstantOp::create(builder, builder.getIntegerAttr(value.getType(), *constant));
  else if (std::optional<Index> index = raise(body, value);
           index && !matchPattern(value, m_Constant()))
    result = getValueOrCreateCastToIndexLike(builder, value.getLoc(), value.getType(),
                                             indices.createIndex(builder, value.getLoc(), *index));
  else if (Value onHost = sizes.findOnHost(value); onHost && !matchPattern(value, m_Constant()))
    result = onHost;
  else if (auto argument = dyn_cast<BlockArgument>(value))
    result = operandOf(body, *cast<linalg::LinalgOp>(body.op).getMatchingOpOperand(argument));
  else
    result = computeScalar(body, cast<OpResult>(value));
  return body.values[value] = result;
}

Value Inliner::computeScalar(Body &body, OpResult value) {
  Operation *op = value.getOwner();
  auto evaluate = [&](Value operand) { return valueIn(body, operand); };

  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Indices shape = sizes.shapeOf(extract.getTensor()), position;
    if (!productOf(shape).asConstant())
      sizes.requireNonNegative(op, productOf(shape) - 1, productOf(indices.readExtents(kernel)),
                               "the tensor is empty");
    for (auto [index, extent] : llvm::zip(extract.getIndices(), shape)) {
      std::optional<Index> raised = raise(body, index);
      position.push_back(raised && indices.isInRange(*raised, extent)
                             ? *raised
                             : clampValue(evaluate(index), extent));
    }
    return elementOf(extract.getTensor(), position);
  }

  Operation *copy =
      cloneLazily(builder, op, evaluate, [&](ValueRange from, ValueRange to, auto fill) {
        inScope(body, from, to, fill);
      });
  for (auto [original, result] : llvm::zip(op->getResults(), copy->getResults()))
    body.values[original] = result;
  return copy->getResult(value.getResultNumber());
}

Index Inliner::clampValue(Value index, const Index &limit) {
  Value last = indices.createIndex(builder, builder.getLoc(), limit - 1);
  Value clamped = builder.createOrFold<arith::MaxSIOp>(
      builder.createOrFold<arith::MinSIOp>(index, last), zeroOf(builder.getIndexType()));
  if (std::optional<int64_t> constant = getConstantIntValue(clamped))
    return *constant;
  return indices.bind(clamped, limit);
}

/// An integer as an expression of the loops, if it is one. Accesses through such an index can be
/// widened, and it folds to a constant for each register.
std::optional<Index> Inliner::raise(Body &body, Value value) {
  Type type = value.getType();
  if (!type.isIntOrIndex() || type.isInteger(1))
    return std::nullopt;
  if (std::optional<APInt> constant = constantOf(value))
    return constant->trySExtValue();
  if (std::optional<Index> size = sizes.dimensionOf(value))
    return size;
  if (!body.op || !body.op->isAncestor(value.getParentBlock()->getParentOp()))
    return std::nullopt;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (argument.getOwner()->getParentOp() != body.op || isa<DestinationStyleOpInterface>(body.op))
      return std::nullopt;
    return body.loops[argument.getArgNumber()];
  }

  if (auto known = body.raised.find(value); known != body.raised.end())
    return known->second;
  std::optional<Index> index = raiseOp(body, value.getDefiningOp());
  if (index && !type.isIndex() && type.getIntOrFloatBitWidth() < 64 &&
      !indices.isInRange(*index, int64_t{1} << (type.getIntOrFloatBitWidth() - 1)))
    index = std::nullopt;
  return body.raised[value] = index;
}

/// A broadcast of dynamic size reads at `size == 1 ? 0 : i`, which is `i` wherever `i < size`.
std::optional<Index> Inliner::raiseBroadcast(Body &body, arith::SelectOp select) {
  auto compare = select.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !matchPattern(compare.getRhs(), m_One()) || !matchPattern(select.getTrueValue(), m_Zero()))
    return std::nullopt;
  std::optional<Index> size = raise(body, compare.getLhs());
  std::optional<Index> index = raise(body, select.getFalseValue());
  return size && index && indices.isInRange(*index, *size) ? index : std::nullopt;
}

std::optional<Index> Inliner::raiseOp(Body &body, Operation *op) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return body.loops[index.getDim()];
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return raiseBroadcast(body, select);
  if (!isa<arith::ArithDialect>(op->getDialect()) || op->getNumResults() != 1)
    return std::nullopt;
  Indices operands;
  for (Value operand : op->getOperands()) {
    std::optional<Index> raised = raise(body, operand);
    if (!raised)
      return std::nullopt;
    operands.push_back(*raised);
  }

  const Index &a = operands.front(), &b = operands.back();
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return a;
  if (isa<arith::AddIOp>(op))
    return a + b;
  if (isa<arith::SubIOp>(op))
    return a - b;
  auto isUniform = [&](const Index &index) {
    bool uniform = true;
    indices.forEachVariable(index, [&](Atom atom) {
      uniform &= !kernel->isAncestor(indices.valueOf(atom).getParentBlock()->getParentOp());
    });
    return uniform;
  };
  if (isa<arith::MulIOp>(op) && (isUniform(a) || isUniform(b)))
    return a * b;

  constexpr int64_t kLarge = int64_t{1} << 62;
  if (!indices.isNonNegative(a) && !indices.isInRange(a, kLarge))
    return std::nullopt;
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op))
    return a;
  int64_t constant = b.asConstant().value_or(-1);
  if (constant > 0 && isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op))
    return indices.floorDiv(a, b);
  if (constant > 0 && isa<arith::RemUIOp, arith::RemSIOp>(op))
    return indices.mod(a, b);
  if (constant > 0 && constant < kLarge && isa<arith::AndIOp>(op) && llvm::isMask_64(constant))
    return indices.mod(a, constant + 1);
  if (constant >= 0 && constant < 32 && isa<arith::ShLIOp>(op))
    return a * (int64_t{1} << constant);
  if (constant >= 0 && constant < 32 && isa<arith::ShRUIOp, arith::ShRSIOp>(op))
    return indices.floorDiv(a, int64_t{1} << constant);
  return std::nullopt;
}

} // namespace warpfold
