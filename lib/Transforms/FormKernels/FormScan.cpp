// Kernels for `warpfold.scan` and `warpfold.select`.
#include "Former.h"

using namespace mlir;

namespace warpfold {
namespace {

bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// Whether a combiner sums 16-bit floats, and means the same with f32 in their place.
bool canWiden(PrefixOp prefix) {
  bool adds = false, isPlain = true;
  prefix.getRegion().walk([&](Operation *op) {
    if (llvm::none_of(op->getOperandTypes(), isHalf) && llvm::none_of(op->getResultTypes(), isHalf))
      return;
    adds |= isa<arith::AddFOp, arith::SubFOp, math::FmaOp>(op);
    isPlain &= (op->hasTrait<OpTrait::Elementwise>() || isa<YieldOp>(op)) &&
               !isa<CastOpInterface>(op) && op->getParentOp() == prefix &&
               llvm::all_of(op->getOperands(), [&](Value operand) {
                 return !isHalf(operand.getType()) || operand.getParentBlock() == prefix.getBody();
               });
  });
  return adds && isPlain;
}

/// Gives the results of `prefix`, with its sums of 16-bit floats now kept in f32.
SmallVector<Value> widenSums(ImplicitLocOpBuilder &builder, PrefixOp prefix) {
  SmallVector<Value> results(prefix.getResults());
  if (!canWiden(prefix))
    return results;
  auto widen = [&](Value value) {
    if (isHalf(value.getType()))
      value.setType(builder.getF32Type());
  };
  llvm::for_each(prefix.getBody()->getArguments(), widen);
  for (Operation &op : *prefix.getBody())
    llvm::for_each(op.getResults(), widen);
  OpBuilder before(prefix);
  for (OpOperand &operand : prefix->getOpOperands())
    if (isHalf(operand.get().getType()))
      operand.set(
          arith::ExtFOp::create(before, prefix.getLoc(), builder.getF32Type(), operand.get()));
  for (Value &result : results) {
    Type narrow = result.getType();
    widen(result);
    if (isHalf(narrow))
      result = arith::TruncFOp::create(builder, narrow, result);
  }
  return results;
}

} // namespace

PrefixOp createPrefix(ImplicitLocOpBuilder &builder, ValueRange elements, ValueRange inits,
                      bool exclusive, function_ref<SmallVector<Value>(ValueRange)> combine) {
  auto prefix = PrefixOp::create(builder, inits.getTypes(), elements, inits, exclusive);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&prefix.getRegion());
  for (Value operand : prefix->getOperands())
    body->addArgument(operand.getType(), builder.getLoc());
  YieldOp::create(builder, combine(body->getArguments()));
  return prefix;
}

Former::RowKernel::RowKernel(Former &former, Location loc, Indices shape, unsigned axis)
    : indices(former.indices), axis(axis),
      inliner(former.createKernel(loc, withoutAxis(shape, axis), shape[axis], row), indices,
              former.sizes, former.buffers) {
  Index along = row.pop_back_val();
  position = row;
  position.insert(position.begin() + axis, along);
}

void Former::RowKernel::store(Value value, const TensorBuffer &buffer, Value place) {
  Indices at = position;
  if (place)
    at[axis] = indices.bind(place);
  indices.createStore(inliner.builder, inliner.builder.getLoc(),
                      widenToBytes(inliner.builder, value), buffer.memref, buffer.offsetOf(at));
}

void Former::formScan(ScanOp op) {
  RowKernel kernel(*this, op.getLoc(), sizes.shapeOf(op.getResult(0)), op.getDimension());
  Inliner &inliner = kernel.inliner;
  SmallVector<Value> elements, inits;
  for (auto [input, init] : llvm::zip(op.getInputs(), op.getInits())) {
    elements.push_back(inliner.elementOf(input, kernel.position));
    inits.push_back(inliner.scalarOf(init));
  }
  PrefixOp prefix =
      createPrefix(inliner.builder, elements, inits, op.getExclusive(),
                   [&](ValueRange arguments) { return inliner.apply(op, arguments); });
  for (auto [result, value] : llvm::zip(op.getResults(), widenSums(inliner.builder, prefix)))
    kernel.store(value, buffers[result] = allocateFor(result));
}

void Former::formSelect(SelectOp op) {
  for (auto [result, output] : llvm::zip(op.getResults().drop_back(), op.getOutputs())) {
    TensorBuffer buffer = allocateFor(result);
    if (!output.getDefiningOp<tensor::EmptyOp>() && !isa<BlockArgument>(buffer.memref))
      copy(output, buffer);
    buffers[result] = buffer;
  }
  Indices shape = sizes.shapeOf(op.getResult(0));
  TensorBuffer counts = buffers[op.getResults().back()] = allocateFor(op.getResults().back());
  if (counts.element.isInteger(32))
    sizes.requireNonNegative(op, INT32_MAX - shape[op.getDimension()], 1,
                             "a row is too long for an i32 count");

  RowKernel kernel(*this, op.getLoc(), shape, op.getDimension());
  Inliner &inliner = kernel.inliner;
  auto elements = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return inliner.elementOf(input, kernel.position); });
  Value keep = inliner.apply(op, elements)[0];
  Value place = indices.createCounting<CompactOp>(inliner.builder, keep, counts.memref,
                                                  counts.offsetOf(kernel.row));
  for (auto [result, element] : llvm::zip(op.getResults().drop_back(), elements))
    kernel.store(element, buffers.at(result), place);
}

} // namespace warpfold
