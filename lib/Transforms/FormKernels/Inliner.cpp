#include "Inliner.h"

#include "Stored.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace warpfold {

Indices loopsAt(OpResult result, ArrayRef<Index> position) {
  auto op = cast<linalg::LinalgOp>(result.getOwner());
  Indices loops(op.getNumLoops());
  for (auto [expr, coordinate] :
       llvm::zip(op.getIndexingMapMatchingResult(result).getResults(), position))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      loops[dim.getPosition()] = coordinate;
  return loops;
}

Inliner::Inliner(KernelOp kernel, IndexValues &indices, Sizes &sizes,
                 const DenseMap<Value, TensorBuffer> &buffers)
    : builder(ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), kernel.getBody())), kernel(kernel),
      indices(indices), sizes(sizes), buffers(buffers) {}

Value Inliner::zeroOf(Type type) {
  return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
}

Value Inliner::elementOf(Value tensor, ArrayRef<Index> position) {
  std::pair<void *, Indices> key{tensor.getAsOpaquePointer(), Indices(position)};
  if (auto known = elements.find(key); known != elements.end())
    return known->second;
  if (productOf(sizes.shapeOf(tensor)) == 0)
    return zeroOf(getElementTypeOrSelf(tensor));
  auto stored = buffers.find(tensor);
  Value element = stored != buffers.end() ? loadElement(builder, indices, stored->second, position)
                                          : compute(cast<OpResult>(tensor), position);
  return elements[key] = element;
}

Value Inliner::operandOf(Body &body, OpOperand &operand) {
  if (!isa<TensorType>(operand.get().getType()))
    return scalarOf(operand.get());
  AffineMap map = cast<linalg::LinalgOp>(body.op).getMatchingIndexingMap(&operand);
  return elementOf(operand.get(), llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
                     return applyExpr(indices, expr, map.getNumDims(), body.loops);
                   }));
}

void Inliner::takeSchedule(Operation *op) {
  if (Attribute schedule = op->getAttr(kScheduleAttr))
    kernel.setScheduleAttr(cast<ScheduleAttr>(schedule));
}

SmallVector<Value> Inliner::apply(Operation *op, ValueRange arguments) {
  takeSchedule(op);
  Body body(op);
  Block &block = op->getRegion(0).front();
  SmallVector<Value> yielded;
  inScope(body, block.getArguments(), arguments, [&] {
    for (Value value : block.getTerminator()->getOperands())
      yielded.push_back(valueIn(body, value));
  });
  return yielded;
}

Value Inliner::yieldOf(Operation *op, ArrayRef<Index> loops, unsigned result) {
  Body body(op, loops);
  takeSchedule(op);
  return valueIn(body, op->getRegion(0).front().getTerminator()->getOperand(result));
}

Value Inliner::compute(OpResult tensor, ArrayRef<Index> position) {
  Operation *op = tensor.getOwner();
  Type type = getElementTypeOrSelf(tensor);
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return yieldOf(op, loopsAt(tensor, position), tensor.getResultNumber());
  if (Value source = lookThroughReshapes(tensor); source != tensor)
    return elementOf(source, indices.delinearize(indices.linearize(position, sizes.shapeOf(tensor)),
                                                 sizes.shapeOf(source)));
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return elementOf(slice.getSource(), positionInWhole(slice, slice.getSource(), position));
  if (isa<tensor::EmptyOp>(op))
    return zeroOf(type);
  if (isa<tensor::GenerateOp>(op))
    return yieldOf(op, position, 0);
  if (auto splat = dyn_cast<tensor::SplatOp>(op))
    return scalarOf(splat.getInput());
  if (auto bitcast = dyn_cast<tensor::BitcastOp>(op))
    return arith::BitcastOp::create(builder, type, elementOf(bitcast.getSource(), position));
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return arith::ConstantOp::create(
        builder, cast<SplatElementsAttr>(constant.getValue()).getSplatValue<TypedAttr>());
  if (isa<tensor::TensorDialect>(op->getDialect()))
    return computeLayered(op, position);

  // What is left is arith or math on whole tensors.
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isa<TensorType>(operand.getType()) ? elementOf(operand, position) : scalarOf(operand);
  });
  auto types =
      llvm::map_to_vector(op->getResultTypes(), [](Type t) { return getElementTypeOrSelf(t); });
  return mlir::clone(builder, op, types, operands)->getResult(tensor.getResultNumber());
}

void Inliner::narrow(Value &inside, Value a, Value b) {
  Value same = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
  inside = inside ? builder.createOrFold<arith::AndIOp>(inside, same) : same;
}

Index Inliner::clamp(const Index &index, const Index &limit, Value &inside) {
  if (indices.isInRange(index, limit))
    return index;
  Value value = indices.createIndex(builder, builder.getLoc(), index);
  Index clamped = clampValue(value, limit);
  narrow(inside, value, indices.createIndex(builder, builder.getLoc(), clamped));
  return clamped;
}

Value Inliner::select(Value inside, Value chosen, function_ref<Value()> other) {
  return inside ? builder.createOrFold<arith::SelectOp>(inside, chosen, other()) : chosen;
}

/// The element of `part` where `position` lies in it and `inside` holds, and `other` elsewhere.
Value Inliner::readPart(Value part, ArrayRef<Index> position, Value inside,
                        function_ref<Value()> other) {
  Indices shape = sizes.shapeOf(part), clamped;
  Index count = productOf(shape);
  if (count == 0)
    return other();
  for (auto [coordinate, extent] : llvm::zip(position, shape))
    clamped.push_back(clamp(coordinate, extent, inside));
  if (!inside || count.asConstant())
    return select(inside, elementOf(part, clamped), other);

  // A part that is empty at launch has no element to clamp to, so it must not be read at all.
  Value size = indices.createIndex(builder, builder.getLoc(), count);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  narrow(inside, size, arith::MaxSIOp::create(builder, size, one));
  Value fallback = other();
  auto branch = scf::IfOp::create(builder, fallback.getType(), inside, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  inScope(function, {}, {}, [&] { scf::YieldOp::create(builder, elementOf(part, clamped)); });
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, fallback);
  return branch.getResult(0);
}

Index Inliner::offsetOf(OpFoldResult offset, const Index &limit) {
  if (auto value = dyn_cast<Value>(offset); value && !sizes.findOnHost(value))
    return clampValue(scalarOf(value), limit);
  return sizes.sizeOf(offset);
}

Indices Inliner::positionInWhole(OffsetSizeAndStrideOpInterface slice, Value whole,
                                 ArrayRef<Index> position) {
  Indices result;
  for (auto [offset, size, stride, extent] :
       llvm::zip(slice.getMixedOffsets(), slice.getMixedSizes(), slice.getMixedStrides(),
                 sizes.shapeOf(whole)))
    result.push_back(offsetOf(offset, extent - (sizes.sizeOf(size) - 1) * sizes.sizeOf(stride)));
  for (auto [axis, coordinate] : llvm::zip(keptAxes(slice), position))
    result[axis] += coordinate * sizes.sizeOf(slice.getMixedStrides()[axis]);
  return result;
}

/// The ops that take each element from one of several places.
Value Inliner::computeLayered(Operation *op, ArrayRef<Index> position) {
  Value inside;
  auto requireEqual = [&](const Index &a, const Index &b) { clamp(a - b, 1, inside); };

  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    Indices shifted(position);
    for (auto [coordinate, low] : llvm::zip(shifted, pad.getMixedLowPad()))
      coordinate = coordinate - sizes.sizeOf(low);
    return readPart(pad.getSource(), shifted, {}, [&] { return yieldOf(op, position, 0); });
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    Indices shifted(position);
    Value element = zeroOf(getElementTypeOrSelf(concat));
    for (Value input : concat.getInputs()) {
      element = readPart(input, shifted, {}, [&] { return element; });
      shifted[concat.getDim()] += sizes.shapeOf(input)[concat.getDim()] * -1;
    }
    return element;
  }
  if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    for (auto [coordinate, index, extent] :
         llvm::zip(position, insert.getIndices(), sizes.shapeOf(insert)))
      requireEqual(coordinate, offsetOf(index, extent));
    return select(inside, scalarOf(insert.getScalar()),
                  [&] { return elementOf(insert.getDest(), position); });
  }
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    Indices inSlice;
    for (unsigned axis : keptAxes(op)) {
      Indices corner = positionInWhole(slice, slice, ArrayRef<Index>());
      Index stride = sizes.sizeOf(slice.getMixedStrides()[axis]);
      inSlice.push_back(indices.floorDiv(position[axis] - corner[axis], stride));
    }
    for (auto [coordinate, reached] : llvm::zip(position, positionInWhole(slice, slice, inSlice)))
      requireEqual(coordinate, reached);
    return readPart(slice.getSource(), inSlice, inside,
                    [&] { return elementOf(slice.getDest(), position); });
  }

  Index flat = indices.linearize(position, sizes.shapeOf(op->getResult(0)));
  Value element = scalarOf(op->getOperand(0));
  for (int64_t number = 1; number < op->getNumOperands(); ++number) {
    inside = {};
    requireEqual(flat, number);
    element = select(inside, scalarOf(op->getOperand(number)), [&] { return element; });
  }
  return element;
}

ValueRange Inliner::fold(linalg::LinalgOp op, ArrayRef<Index> loops, ArrayRef<OpResult> results) {
  takeSchedule(op);
  Body body(op, loops);
  SmallVector<Value> accumulators, inits, yielded;
  for (OpResult result : results) {
    OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
    inits.push_back(operandOf(body, *init));
    yielded.push_back(op.getMatchingYieldValue(init)->get());
    accumulators.push_back(op.getMatchingBlockArgument(init));
  }

  // Only what depends on an accumulator goes inside the fold.
  DenseSet<Value> carried(llvm::from_range, accumulators);
  auto evaluateOutside = [&](ArrayRef<Value> values) {
    for (Value value : values)
      if (!carried.contains(value) && !isa<TensorType>(value.getType()))
        valueIn(body, value);
  };
  for (Operation &inner : op.getBlock()->without_terminator()) {
    SmallVector<Value> uses(inner.getOperands());
    visitUsedValuesDefinedAbove(inner.getRegions(),
                                [&](OpOperand *use) { uses.push_back(use->get()); });
    if (llvm::none_of(uses, [&](Value use) { return carried.contains(use); }))
      continue;
    carried.insert_range(inner.getResults());
    evaluateOutside(uses);
  }
  evaluateOutside(yielded);

  auto reduce = ReduceOp::create(builder, op.getLoc(), ValueRange(), inits, /*inOrder=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(reduce.getBody());
  inScope(body, accumulators, reduce.getBody()->getArguments(), [&] {
    YieldOp::create(builder,
                    llvm::map_to_vector(yielded, [&](Value v) { return valueIn(body, v); }));
  });
  return reduce.getResults();
}

} // namespace warpfold
