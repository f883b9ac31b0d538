// Gives every buffer a shadow for each part of its slack, and every scalar op the code that
// carries slack from its operands to its result.

#include "ErrorModel.h"
#include "Stages.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace warpfold::reference {
namespace {

/// The allocation that `view` looks into. It is row-major.
Value rootOf(Value view) {
  while (Operation *op = view.getDefiningOp()) {
    if (op->getNumOperands() == 0 || !isa<MemRefType>(op->getOperand(0).getType()))
      break;
    view = op->getOperand(0);
  }
  return view;
}

/// Whether the body does nothing with `accumulator` but add to it and yield it.
bool isSum(BlockArgument accumulator, unsigned result) {
  if (!isa<FloatType>(accumulator.getType()))
    return false;
  bool adds = false;
  for (Value value = accumulator; value.hasOneUse();) {
    OpOperand &use = *value.use_begin();
    Operation *user = use.getOwner();
    if (isa<linalg::YieldOp>(user))
      return adds && use.getOperandNumber() == result;
    if (isa<arith::AddFOp>(user) || (isa<arith::SubFOp>(user) && use.getOperandNumber() == 0) ||
        (isa<math::FmaOp>(user) && use.getOperandNumber() == 2))
      adds = true;
    else if (!isa<arith::ExtFOp, arith::TruncFOp>(user))
      return false;
    value = user->getResult(0);
  }
  return false;
}

/// Makes the body of a sum yield its term alone.
void dropAccumulator(Value accumulator) {
  Operation *user = *accumulator.user_begin();
  ImplicitLocOpBuilder b(user->getLoc(), user);
  if (isa<arith::ExtFOp, arith::TruncFOp>(user)) {
    dropAccumulator(user->getResult(0));
  } else {
    Value term = user->getOperand(user->getOperand(0) == accumulator ? 1 : 0);
    if (isa<arith::SubFOp>(user))
      term = arith::NegFOp::create(b, term);
    else if (isa<math::FmaOp>(user))
      term = arith::MulFOp::create(b, term, user->getOperand(1));
    user->getResult(0).replaceAllUsesWith(term);
  }
  user->erase();
}

bool isProduct(Value term) {
  Operation *op = term.getDefiningOp();
  if (isa_and_nonnull<arith::ExtFOp, arith::TruncFOp, arith::NegFOp>(op))
    return isProduct(op->getOperand(0));
  return isa_and_nonnull<arith::MulFOp>(op);
}

/// Whether one element of `operand` serves several points that a sum may later add up.
bool isBroadcast(linalg::GenericOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [loop, extent, kind] :
       llvm::enumerate(op.getStaticLoopRanges(), op.getIteratorTypesArray()))
    if (extent != 1 && !map.isFunctionOfDim(loop) &&
        (kind == utils::IteratorType::reduction || op.getNumReductionLoops() == 0))
      return true;
  return false;
}

/// Nests the loops as the largest input is laid out, if that keeps the order of each reduction.
void followMemoryOrder(linalg::GenericOp op) {
  if (op.getNumReductionLoops() != 1 || op.getNumDpsInputs() == 0)
    return;
  auto size = [](OpOperand *operand) {
    auto type = dyn_cast<MemRefType>(operand->get().getType());
    return type && type.hasStaticShape() ? type.getNumElements() : 0;
  };
  OpOperand *largest = *llvm::max_element(op.getDpsInputOperands(),
                                          [&](auto *a, auto *b) { return size(a) < size(b); });
  AffineMap map = op.getMatchingIndexingMap(largest);
  if (map.getNumResults() == 0 || !isa<AffineDimExpr>(map.getResults().back()))
    return;
  unsigned inner = map.getDimPosition(map.getNumResults() - 1);
  auto order = llvm::to_vector(llvm::seq(op.getNumLoops()));
  std::rotate(order.begin() + inner, order.begin() + inner + 1, order.end());
  IRRewriter rewriter(op);
  (void)linalg::interchangeGenericOp(rewriter, op, order);
}

class Tracker {
public:
  explicit Tracker(func::FuncOp function) : b(function.getLoc(), function), model(b) {}

  /// Tracks the ops from `first` up to the terminator of its block.
  LogicalResult trackOps(Operation *first);
  void reportOutputs(func::ReturnOp op);

private:
  /// A floating-point sum, whose totals lie in buffers laid out like the root of its output.
  struct Sum {
    Value output;
    std::array<Value, SumTotals::kParts> totals;
    bool isContraction;
  };

  Value allocateShadow(Value view, Type element);
  Value shadowOf(Value view, unsigned part);
  void addShadows(Value view);
  bool hasSlack(Value value);
  bool isInexact(Operation *op);
  Value position(Value view, ValueRange indices);
  Value position(linalg::GenericOp op, OpOperand &operand);
  Slack load(Value view, function_ref<Value()> position);
  void store(Value view, function_ref<Value()> position, const Slack &slack);
  Slack slackOf(Value value);
  void forEachElement(Value output, function_ref<Value(Value old, Value position)> compute);

  Sum addTerm(linalg::GenericOp op, OpOperand &output);
  std::pair<Value, Slack> totalOf(const Sum &sum, Number count, Value initial, Value at);
  void finish(const Sum &sum, Number count);
  void keepRunningValue(linalg::GenericOp op, OpOperand &output, const Sum *sum);
  LogicalResult trackGeneric(linalg::GenericOp op);
  LogicalResult trackLoop(scf::ForOp loop);

  ImplicitLocOpBuilder b;
  ErrorModel model;
  DenseMap<Value, Slack> scalars;
  /// By root. A part has no shadow until something is stored in it.
  DenseMap<Value, std::array<Value, Slack::kParts>> shadows;
};

Value Tracker::allocateShadow(Value view, Type element) {
  Value root = rootOf(view);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointAfterValue(root);
  Value size = arith::ConstantIndexOp::create(b, 1);
  for (int64_t axis : llvm::seq(cast<MemRefType>(root.getType()).getRank()))
    size = b.createOrFold<arith::MulIOp>(size, b.createOrFold<memref::DimOp>(root, axis));
  return memref::AllocOp::create(b, getAsOpFoldResult(size), element);
}

Value Tracker::shadowOf(Value view, unsigned part) {
  Value &shadow = shadows[rootOf(view)][part];
  if (!shadow)
    shadow = allocateShadow(view, getElementTypeOrSelf(view).isF64() ? Type(b.getF64Type())
                                                                     : Type(b.getF32Type()));
  return shadow;
}

bool Tracker::hasSlack(Value value) {
  return isa<MemRefType>(value.getType()) ? shadows.contains(rootOf(value))
                                          : bool(scalars.lookup(value));
}

void Tracker::addShadows(Value view) {
  for (unsigned part : llvm::seq(Slack::kParts))
    shadowOf(view, part);
}

bool Tracker::isInexact(Operation *op) {
  bool found = false;
  op->walk([&](Operation *inner) {
    found |= ErrorModel::rounds(inner) ||
             llvm::any_of(inner->getOperands(), [&](Value value) { return hasSlack(value); });
  });
  return found;
}

/// Where an element of `view` lies in its root.
Value Tracker::position(Value view, ValueRange indices) {
  memref::ExtractStridedMetadataOp layout;
  SmallVector<OpFoldResult> strides;
  OpFoldResult offset;
  {
    OpBuilder::InsertionGuard restore(b);
    b.setInsertionPointAfterValue(view);
    layout = memref::ExtractStridedMetadataOp::create(b, view);
    strides = layout.getConstifiedMixedStrides();
    offset = layout.getConstifiedMixedOffset();
  }
  Value sum = getValueOrCreateConstantIndexOp(b, b.getLoc(), offset);
  for (auto [index, stride] : llvm::zip(indices, strides))
    sum = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(index,
                                      getValueOrCreateConstantIndexOp(b, b.getLoc(), stride)),
        sum);
  return sum;
}

Value Tracker::position(linalg::GenericOp op, OpOperand &operand) {
  SmallVector<Value> loops, indices;
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    loops.push_back(linalg::IndexOp::create(b, loop));
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (unsigned axis : llvm::seq(map.getNumResults()))
    indices.push_back(b.createOrFold<affine::AffineApplyOp>(map.getSubMap(axis), loops));
  return position(operand.get(), indices);
}

Slack Tracker::load(Value view, function_ref<Value()> position) {
  Slack slack;
  if (!hasSlack(view))
    return slack;
  Value at = position();
  for (auto [part, shadow] : llvm::zip(slack.parts, shadows[rootOf(view)]))
    if (shadow)
      part = model.number(memref::LoadOp::create(b, shadow, at));
  return slack;
}

void Tracker::store(Value view, function_ref<Value()> position, const Slack &slack) {
  if (!slack && !hasSlack(view))
    return;
  Value at = position();
  for (auto [index, part] : llvm::enumerate(slack.parts)) {
    if (!part && !shadows[rootOf(view)][index])
      continue;
    Value shadow = shadowOf(view, index);
    memref::StoreOp::create(b, model.materialize(part, getElementTypeOrSelf(shadow)), shadow, at);
  }
}

/// The slack of a scalar as seen at the insertion point.
Slack Tracker::slackOf(Value value) {
  Slack slack = scalars.lookup(value);
  return value.getParentBlock() == b.getInsertionBlock() ? slack : slack.broadcast();
}

void Tracker::forEachElement(Value output, function_ref<Value(Value, Value)> compute) {
  auto type = cast<MemRefType>(output.getType());
  SmallVector<utils::IteratorType> loops(type.getRank(), utils::IteratorType::parallel);
  auto op = linalg::GenericOp::create(b, ValueRange(), output,
                                      b.getMultiDimIdentityMap(type.getRank()), loops);
  OpBuilder::InsertionGuard restore(b);
  Block *body = b.createBlock(&op.getRegion(), {}, type.getElementType(), b.getLoc());
  Value value = compute(body->getArgument(0), position(op, op->getOpOperand(0)));
  linalg::YieldOp::create(b, value);
}

Tracker::Sum Tracker::addTerm(linalg::GenericOp op, OpOperand &output) {
  OpOperand &yielded = *op.getMatchingYieldValue(&output);
  Sum sum{.output = output.get(), .isContraction = isProduct(yielded.get())};
  Value at = position(op, output);
  auto current = [&](unsigned part) {
    if (!sum.totals[part])
      sum.totals[part] = allocateShadow(sum.output, b.getF64Type());
    return model.number(memref::LoadOp::create(b, sum.totals[part], at));
  };
  // Drift would triple the time of a contraction, whose terms seldom repeat.
  Number drift = op.getNumDpsInputs() == 1 ? current(SumTotals::Drift) : Number();
  SumTotals step =
      model.sumStep(current(SumTotals::Sum), drift, yielded.get(), slackOf(yielded.get()));
  for (auto [part, increase] : llvm::enumerate(step.parts)) {
    if (!increase)
      continue;
    Value total = (current(part) + increase).value;
    memref::StoreOp::create(b, total, sum.totals[part], at);
  }
  yielded.set(op.getMatchingBlockArgument(&output));
  return sum;
}

std::pair<Value, Slack> Tracker::totalOf(const Sum &sum, Number count, Value initial, Value at) {
  SumTotals totals;
  for (auto [total, buffer] : llvm::zip(totals.parts, sum.totals))
    if (buffer)
      total = model.number(memref::LoadOp::create(b, buffer, at));
  return model.finishSum(totals, count, initial, load(sum.output, [&] { return at; }),
                         sum.isContraction);
}

void Tracker::finish(const Sum &sum, Number count) {
  forEachElement(sum.output, [&](Value initial, Value at) {
    auto [value, slack] = totalOf(sum, count, initial, at);
    store(sum.output, [&] { return at; }, slack);
    return value;
  });
}

/// Yields what `output` has come to, for its twin among the second half of the outputs.
void Tracker::keepRunningValue(linalg::GenericOp op, OpOperand &output, const Sum *sum) {
  Value value = op.getMatchingYieldValue(&output)->get();
  Slack slack = slackOf(value);
  if (sum) {
    SmallVector<unsigned> loops;
    op.getReductionDims(loops);
    Number count = model.number(linalg::IndexOp::create(b, loops[0])) + model.constant(1);
    std::tie(value, slack) = totalOf(*sum, count, value, position(op, output));
  }
  OpOperand &twin = op->getOpOperand(output.getOperandNumber() + op.getNumDpsInits() / 2);
  op.getMatchingYieldValue(&twin)->set(value);
  store(twin.get(), [&] { return position(op, twin); }, slack);
}

LogicalResult Tracker::trackGeneric(linalg::GenericOp op) {
  followMemoryOrder(op);
  Block &body = *op.getBody();
  SmallPtrSet<OpOperand *, 2> summed;
  for (auto [result, output] : llvm::enumerate(op.getDpsInitsMutable())) {
    if (op.getNumReductionLoops() != 0 && isSum(op.getMatchingBlockArgument(&output), result)) {
      dropAccumulator(op.getMatchingBlockArgument(&output));
      summed.insert(&output);
    }
  }
  bool carriesSlack = op.getNumReductionLoops() != 0 && isInexact(op);

  Operation *first = &body.front();
  b.setInsertionPoint(first);
  for (OpOperand &operand : op->getOpOperands()) {
    BlockArgument element = op.getMatchingBlockArgument(&operand);
    if (element.use_empty())
      continue;
    if (!isa<MemRefType>(operand.get().getType())) {
      scalars[element] = slackOf(operand.get());
      continue;
    }
    // An accumulator's slack is read before this op is known to store any.
    bool isOutput = op.isDpsInit(&operand);
    if (isOutput && carriesSlack)
      addShadows(operand.get());
    Slack slack = load(operand.get(), [&] { return position(op, operand); });
    scalars[element] = !isOutput && isBroadcast(op, operand) ? slack.broadcast() : slack;
  }
  if (failed(trackOps(first)))
    return failure();

  SmallVector<Sum> sums;
  b.setInsertionPoint(body.getTerminator());
  bool isRunning = op->hasAttr(kRunningAttr);
  for (OpOperand &output :
       op.getDpsInitsMutable().slice(0, op.getNumDpsInits() / (isRunning ? 2 : 1))) {
    if (summed.contains(&output))
      sums.push_back(addTerm(op, output));
    else
      store(
          output.get(), [&] { return position(op, output); },
          slackOf(op.getMatchingYieldValue(&output)->get()));
    if (isRunning)
      keepRunningValue(op, output, summed.contains(&output) ? &sums.back() : nullptr);
  }
  if (sums.empty() || isRunning)
    return success();

  b.setInsertionPointAfter(op);
  Number count = model.constant(1);
  for (auto [range, kind] : llvm::zip(cast<linalg::LinalgOp>(*op).createLoopRanges(b, b.getLoc()),
                                      op.getIteratorTypesArray()))
    if (kind == utils::IteratorType::reduction)
      count = count * model.number(getValueOrCreateConstantIndexOp(b, b.getLoc(), range.size));
  for (const Sum &sum : sums)
    finish(sum, count);
  return success();
}

/// The slack of each scalar that the loop carries goes round in the shadows of a cell.
LogicalResult Tracker::trackLoop(scf::ForOp loop) {
  if (!isInexact(loop))
    return success();
  SmallVector<Value> cells;
  b.setInsertionPointToStart(&loop->getParentOfType<func::FuncOp>().front());
  Value zero = arith::ConstantIndexOp::create(b, 0);
  for (Type type : loop.getResultTypes())
    addShadows(cells.emplace_back(memref::AllocOp::create(b, MemRefType::get({}, type))));
  auto save = [&](Operation *before, ValueRange values) {
    b.setInsertionPoint(before);
    for (auto [cell, value] : llvm::zip(cells, values))
      store(cell, [&] { return zero; }, slackOf(value));
  };
  auto restore = [&](Operation *before, ValueRange values) {
    b.setInsertionPoint(before);
    for (auto [cell, value] : llvm::zip(cells, values))
      scalars[value] = load(cell, [&] { return zero; });
  };
  Operation *first = &loop.getBody()->front();
  save(loop, loop.getInitArgs());
  restore(first, loop.getRegionIterArgs());
  if (failed(trackOps(first)))
    return failure();
  save(loop.getBody()->getTerminator(), loop.getYieldedValues());
  restore(loop->getNextNode(), loop.getResults());
  return success();
}

LogicalResult Tracker::trackOps(Operation *first) {
  auto ops = llvm::make_range(first->getIterator(), std::prev(first->getBlock()->end()));
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(ops))) {
    b.setInsertionPointAfter(op);
    if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
      if (failed(trackGeneric(generic)))
        return failure();
    } else if (op->hasAttr(kUnspecifiedAttr)) {
      scalars[op->getResult(0)] = {{model.constant(HUGE_VAL)}};
    } else if (op->hasAttr(kLoosestAttr)) {
      scalars[op->getResult(0)] =
          model.loosest(slackOf(op->getOperand(0)), slackOf(op->getOperand(1)));
    } else if (auto read = dyn_cast<memref::LoadOp>(op)) {
      Value view = read.getMemRef();
      Slack slack = load(view, [&] { return position(view, read.getIndices()); }).broadcast();
      SmallVector<Slack> indices =
          llvm::map_to_vector(read.getIndices(), [&](Value index) { return slackOf(index); });
      slack.parts[Slack::Local] = model.ifAnyVaries(indices, read.getType());
      scalars[read] = slack;
    } else if (auto write = dyn_cast<memref::StoreOp>(op)) {
      Value view = write.getMemRef();
      store(view, [&] { return position(view, write.getIndices()); }, slackOf(write.getValue()));
    } else if (isa<scf::ForOp>(op)) {
      if (failed(trackLoop(cast<scf::ForOp>(op))))
        return failure();
    } else if (op->getNumRegions() != 0) {
      if (!isa<scf::IfOp>(op) || op->getNumResults() != 0)
        return op->emitOpError("is not supported by the reference");
    } else if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect())) {
      Slack slack = model.propagate(
          op, llvm::map_to_vector(op->getOperands(), [&](Value value) { return slackOf(value); }));
      for (Value result : op->getResults())
        scalars[result] = slack;
    }
  }
  return success();
}

void Tracker::reportOutputs(func::ReturnOp op) {
  b.setInsertionPoint(op);
  auto address = [&](Value buffer) -> Value {
    return memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
  };
  for (Value output : op.getOperands()) {
    for (int64_t axis : llvm::seq(cast<MemRefType>(output.getType()).getRank()))
      host::call(b, host::kAxis, b.createOrFold<memref::DimOp>(output, axis));
    Value tolerances = arith::ConstantIndexOp::create(b, 0);
    if (hasSlack(output)) {
      Value buffer = allocateLike(b, output, b.getF64Type());
      forEachElement(
          buffer, [&](Value, Value at) { return load(output, [&] { return at; }).total().value; });
      tolerances = address(buffer);
    }
    host::call(b, host::kOutput, {address(output), tolerances});
  }
  op->setOperands({});
}

} // namespace

LogicalResult trackErrors(func::FuncOp function) {
  Tracker tracker(function);
  if (failed(tracker.trackOps(&function.front().front())))
    return failure();
  tracker.reportOutputs(cast<func::ReturnOp>(function.front().getTerminator()));
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(), {}));
  return success();
}

} // namespace warpfold::reference
