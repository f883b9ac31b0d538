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
    Type narrow = info.indices.isInRange(index, INT32_MAX) ? code.offsetType : code.getI64Type();
    return code.resize(code.emit(index, narrow), value.getType());
  }
  if (Value converted =
          isa<arith::SIToFPOp, arith::UIToFPOp>(op) ? convertInteger(op, site) : Value())
    return converted;

  Operation *copy = cloneLazily(
      code, op, [&](Value operand) { return valueAt(operand, site); },
      [&](ValueRange from, ValueRange to, function_ref<void()> fill) {
        DenseMap<Value, Value> outer = nested;
        for (auto [original, argument] : llvm::zip(from, to))
          nested[original] = argument;
        code.inBlock(code.getBlock(), fill);
        nested = std::move(outer);
      });
  if (isa<math::ExpOp, arith::DivFOp>(op) && info.isSwept(op) &&
      (isHalf(value.getType()) || (value.getType().isF32() && isRoundedAway(value))))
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

CodeBuilder::Values Evaluator::apply(ReduceOp reduce, ValueRange arguments, const Site &site) {
  nested.clear();
  for (auto [original, argument] : llvm::zip(reduce.getBody()->getArguments(), arguments))
    nested[original] = argument;
  return llvm::map_to_vector(reduce.getBody()->getTerminator()->getOperands(),
                             [&](Value next) { return valueAt(next, site); });
}

} // namespace warpfold
