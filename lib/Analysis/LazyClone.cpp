#include "warpfold/Analysis/LazyClone.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace warpfold {

Operation *cloneLazily(OpBuilder &builder, Operation *op, function_ref<Value(Value)> evaluate,
                       function_ref<void(ValueRange, ValueRange, function_ref<void()>)> inScope) {
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, evaluate(operand));
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *captured) {
    if (!isa<ShapedType>(captured->get().getType()))
      evaluate(captured->get());
  });

  Operation *copy = builder.cloneWithoutRegions(*op, operands);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    for (Block &block : from) {
      SmallVector<Location> locs(block.getNumArguments(), op->getLoc());
      Block *filled = builder.createBlock(&to, to.end(), block.getArgumentTypes(), locs);
      inScope(block.getArguments(), filled->getArguments(),
              [&] { cloneLazily(builder, block.getTerminator(), evaluate, inScope); });
    }
  }
  return copy;
}

} // namespace warpfold
