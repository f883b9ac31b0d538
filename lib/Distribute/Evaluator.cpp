#include "Evaluator.h"

#include "warpfold/Analysis/LazyClone.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace warpfold {
namespace {

bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// Whether an f32 op may be a few ulp off, because its result is rounded to 16 bits before it is
/// stored or compared, and until then is only scaled and summed.
bool isRoundedAway(Value value, int depth = 6) {
  return depth > 0 && llvm::all_of(value.getUsers(), [&](Operation *user) {
           if (isa<arith::TruncFOp>(user))
             return isHalf(user->getResult(0).getType());
           if (auto reduce = dyn_cast<ReduceOp>(user))
             return reduce->getNumResults() == 1 && isa<arith::AddFOp>(reduce.getBody()->front()) &&
                    isRoundedAway(reduce.getResult(0), depth - 1);
           return isa<arith::MulFOp, arith::DivFOp, arith::AddFOp>(user) &&
                  isRoundedAway(user->getResult(0), depth - 1);
         });
}

/// An f32 quotient by way of the divisor's reciprocal, which a whole row shares, and one correcting
/// step. It is within an ulp, and exact where the quotient is representable. The hardware's
/// division branches for each element, which stops them from overlapping.
Value divideByShared(CodeBuilder &code, Value dividend, Value divisor) {
  auto constant = [&](float value) { return code.constant(code.getF32FloatAttr(value)); };
  // Scaling keeps the reciprocal finite and normal. With the sign moved over, zeros keep theirs.
  Value size = code.make<math::AbsFOp>(divisor), scale = constant(1);
  for (auto [predicate, bound, factor] :
       {std::tuple(arith::CmpFPredicate::OLT, 0x1p-100F, 0x1p32F),
        std::tuple(arith::CmpFPredicate::OGT, 0x1p100F, 0x1p-32F)}) {
    Value isBeyond = code.make<arith::CmpFOp>(predicate, size, constant(bound));
    scale = code.make<arith::SelectOp>(isBeyond, constant(factor), scale);
  }
  size = code.make<arith::MulFOp>(size, scale);
  Value reciprocal = code.make<arith::DivFOp>(constant(1), size);
  dividend = code.make<arith::MulFOp>(dividend, code.make<math::CopySignOp>(scale, divisor));
  Value guess = code.make<arith::MulFOp>(dividend, reciprocal);
  Value excess = code.make<math::FmaOp>(guess, size, code.make<arith::NegFOp>(dividend));
  Value better = code.make<math::FmaOp>(code.make<arith::NegFOp>(excess), reciprocal, guess);
  // The step makes NaN of a quotient that is infinite, or zero by an infinite divisor.
  Value isNumber = code.make<arith::CmpFOp>(arith::CmpFPredicate::ORD, better, better);
  return code.make<arith::SelectOp>(isNumber, better, guess);
}

} // namespace

Evaluator::Key Evaluator::keyOf(Value value, const Site &site) const {
  Key key{value.getAsOpaquePointer(), site};
  LoopSet loops = info.loopsOf(value);
  for (auto [loop, coordinate] : llvm::enumerate(key.second))
    coordinate = contains(loops, static_cast<int>(loop)) ? coordinate : nullptr;
  return key;
}

void Evaluator::setValue(Value value, const Site &site, Value emitted) {
  values.insert(keyOf(value, site), emitted);
}

Value Evaluator::valueAt(Value value, const Site &site) {
  if (!info.kernel->isAncestor(value.getParentBlock()->getParentOp()))
    return code.parameter(value);
  if (value.getParentBlock() != info.kernel.getBody()) {
    Value known = nested.lookup(value);
    return known ? known : nested[value] = compute(cast<OpResult>(value), site);
  }
  if (auto loop = dyn_cast<BlockArgument>(value))
    return code.resize(code.emit(site[loop.getArgNumber()]->index), value.getType());
  return values.get(keyOf(value, site), [&] { return compute(cast<OpResult>(value), site); });
}

Index Evaluator::offsetAt(Operation *op, const Site &site) {
  return info.indices.substitute(
      info.indices.readOffset(op), [&](Atom atom) -> std::optional<Index> {
        Value value = info.indices.valueOf(atom);
        if (!info.kernel->isAncestor(value.getParentBlock()->getParentOp()))
          return std::nullopt;
        if (isa<BlockArgument>(value) && value.getParentBlock() == info.kernel.getBody())
          return site[cast<BlockArgument>(value).getArgNumber()]->index;
        return code.variable(valueAt(value, site));
      });
}

Value Evaluator::compute(OpResult value, const Site &site) {
  Operation *op = value.getOwner();
  if (auto load = dyn_cast<LoadOp>(op))
    return extract(pieceAt(load, site), value.getType());
  if (isa<IndexOp>(op)) {
    Index index = offsetAt(op, site);
    bool fits = info.indices.isInRange(index, INT32_MAX) ||
                info.indices.isInRange(info.indices.readOffset(op), INT32_MAX);
    Type narrow = fits ? code.offsetType : code.getI64Type();
    return code.resize(code.emit(index, narrow), value.getType());
  }
  if (Value decoded = decodeScalar(op, site))
    return decoded;

  bool mayRound = isa<math::ExpOp, arith::DivFOp>(op) && op->getBlock() == info.kernel.getBody() &&
                  info.isSwept(op) &&
                  (isHalf(value.getType()) || (value.getType().isF32() && isRoundedAway(value)));
  if (auto divide = dyn_cast<arith::DivFOp>(op);
      divide && !mayRound && value.getType().isF32() && op->getBlock() == info.kernel.getBody() &&
      !info.reduces.empty() && info.isSwept(op) &&
      !contains(info.loopsOf(divide.getRhs()), info.reductionLoop)) {
    Value dividend = valueAt(divide.getLhs(), site);
    return divideByShared(code, dividend, valueAt(divide.getRhs(), site));
  }

  Operation *copy = cloneLazily(
      code, op, [&](Value operand) { return valueAt(operand, site); },
      [&](ValueRange from, ValueRange to, function_ref<void()> fill) {
        DenseMap<Value, Value> outer = nested;
        for (auto [original, argument] : llvm::zip(from, to))
          nested[original] = argument;
        code.inBlock(code.getBlock(), fill);
        nested = std::move(outer);
      });
  if (mayRound)
    copy->setAttr("fastmath",
                  arith::FastMathFlagsAttr::get(code.getContext(), arith::FastMathFlags::afn));
  if (op->getNumResults() == 1 && op->getNumRegions() == 0)
    return code.share(copy);

  for (auto [original, result] : llvm::zip(op->getResults(), copy->getResults())) {
    if (op->getBlock() == info.kernel.getBody())
      setValue(original, site, result);
    else
      nested[original] = result;
  }
  return copy->getResult(value.getResultNumber());
}

CodeBuilder::Values Evaluator::apply(Operation *op, ValueRange arguments, const Site &site) {
  Block &body = op->getRegion(0).front();
  nested.clear();
  for (auto [original, argument] : llvm::zip(body.getArguments(), arguments))
    nested[original] = argument;
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value next) { return valueAt(next, site); });
}

} // namespace warpfold
