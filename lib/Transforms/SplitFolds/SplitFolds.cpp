#include "../CleanUp.h"
#include "Folds.h"

#include "warpfold/Analysis/KernelInfo.h"
#include "warpfold/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_SPLITFOLDSPASS
#include "warpfold/Transforms/Passes.h.inc"

ValueRange createReduce(ImplicitLocOpBuilder &builder, ValueRange elements, ValueRange identities,
                        function_ref<SmallVector<Value>(ValueRange, ValueRange)> combine) {
  auto reduce = ReduceOp::create(builder, elements, identities, /*inOrder=*/false);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(reduce.getBody());
  ValueRange arguments = reduce.getBody()->getArguments();
  YieldOp::create(builder, combine(arguments.take_front(elements.size()),
                                   arguments.drop_front(elements.size())));
  return reduce.getResults();
}

namespace {

/// Sorts the given results into groups that share no accumulator, as an argmin and an argmax do.
SmallVector<SmallVector<unsigned>> groupResults(ReduceOp fold, ArrayRef<unsigned> numbers) {
  llvm::EquivalenceClasses<Value> linked;
  Block *body = fold.getBody();
  for (Operation &op : body->without_terminator())
    forEachUse(&op, [&](Value use) {
      if (!isElement(fold, use))
        for (Value result : op.getResults())
          linked.unionSets(use, result);
    });
  for (auto [accumulator, next] :
       llvm::zip(body->getArguments(), body->getTerminator()->getOperands()))
    linked.unionSets(accumulator, next);
  llvm::MapVector<Value, SmallVector<unsigned>> groups;
  for (unsigned number : numbers)
    groups[linked.getLeaderValue(body->getArgument(number))].push_back(number);
  return llvm::to_vector(llvm::make_second_range(groups));
}

void split(ReduceOp fold) {
  ImplicitLocOpBuilder builder(fold.getLoc(), fold);
  SmallVector<Value> replacements(fold.getResults());
  SmallVector<unsigned> remaining;
  for (OpResult result : fold.getResults()) {
    if (result.use_empty())
      continue;
    if (Value value = splitUpdate(builder, fold, result.getResultNumber()))
      replacements[result.getResultNumber()] = value;
    else
      remaining.push_back(result.getResultNumber());
  }

  for (ArrayRef<unsigned> group : groupResults(fold, remaining)) {
    std::optional<SmallVector<Value>> selected = splitSelection(builder, fold, group);
    if (!selected) {
      emitRemark(fold.getLoc(), "this body cannot be split into an associative combiner, so one "
                                "thread folds each output in order");
      break;
    }
    for (auto [number, value] : llvm::zip(group, *selected))
      replacements[number] = value;
  }
  for (auto [result, replacement] : llvm::zip(fold.getResults(), replacements))
    if (replacement != result)
      result.replaceAllUsesWith(replacement);
}

struct SplitFoldsPass : impl::SplitFoldsPassBase<SplitFoldsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      for (ReduceOp fold : llvm::to_vector(kernel.getOps<ReduceOp>()))
        if (fold.getInOrder())
          split(fold);
    cleanUp(getOperation());
  }
};

} // namespace
} // namespace warpfold
