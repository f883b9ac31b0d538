// Scans, selects and sorts, as their definitions put them: one element after another.
#include "Stages.h"

#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace warpfold::reference {
namespace {

using Values = SmallVector<Value>;

class Expander {
public:
  explicit Expander(DestinationStyleOpInterface op)
      : op(op), b(op.getLoc(), op), axis(rowAxisOf(op)),
        rank(cast<ShapedType>(op->getOperand(0).getType()).getRank()) {}

  void run();

private:
  Value copyOf(Value operand);
  /// Runs `body` at every position, in order along the axis. A buffer of lower rank lacks the axis.
  linalg::GenericOp forEach(ValueRange ins, ValueRange outs, function_ref<Values(ValueRange)> body);
  /// A buffer with `value` for each row.
  Value perRow(Value value);
  Values applyRegion(ValueRange arguments);
  Value constant(int64_t value) { return arith::ConstantIndexOp::create(b, value); }
  Value along() { return linalg::IndexOp::create(b, axis); }
  /// The current position, with `index` along the axis.
  Values at(Value index);
  /// `index`, which may be anything where the integer `doubt` is not exact.
  Value inDoubtWith(Value index, Value doubt);

  void scan(ScanOp scan);
  void select(SelectOp select);
  Value findOrder(SortOp sort);
  void sort(SortOp sort);

  DestinationStyleOpInterface op;
  ImplicitLocOpBuilder b;
  unsigned axis, rank;
  /// Buffers of their own, so that an output may be an input too.
  Values inputs, outputs;
};

Value Expander::copyOf(Value operand) {
  Value source = isa<MemRefType>(operand.getType()) ? operand : toBuffer(b, operand);
  Value copy = allocateLike(b, source, getElementTypeOrSelf(source));
  memref::CopyOp::create(b, source, copy);
  return copy;
}

linalg::GenericOp Expander::forEach(ValueRange ins, ValueRange outs,
                                    function_ref<Values(ValueRange)> body) {
  AffineMap whole = b.getMultiDimIdentityMap(rank);
  SmallVector<AffineMap> maps;
  SmallVector<utils::IteratorType> loops(rank, utils::IteratorType::parallel);
  for (Value buffer : llvm::concat<Value>(ins, outs)) {
    bool isPerRow = cast<MemRefType>(buffer.getType()).getRank() < rank;
    maps.push_back(isPerRow ? whole.dropResult(axis) : whole);
    if (isPerRow && llvm::is_contained(outs, buffer))
      loops[axis] = utils::IteratorType::reduction;
  }
  return linalg::GenericOp::create(b, ins, outs, maps, loops,
                                   [&](OpBuilder &, Location, ValueRange elements) {
                                     linalg::YieldOp::create(b, body(elements));
                                   });
}

Value Expander::perRow(Value value) {
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(b, b.getLoc(), inputs[0]);
  sizes.erase(sizes.begin() + axis);
  Value buffer = memref::AllocOp::create(b, sizes, value.getType());
  linalg::FillOp::create(b, value, buffer);
  return buffer;
}

Values Expander::applyRegion(ValueRange arguments) {
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &inner : body.without_terminator())
    b.clone(inner, mapping);
  return llvm::map_to_vector(body.back().getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

Values Expander::at(Value index) {
  return llvm::map_to_vector(llvm::seq(rank), [&](unsigned loop) -> Value {
    return loop == axis ? index : linalg::IndexOp::create(b, loop);
  });
}

Value Expander::inDoubtWith(Value index, Value doubt) {
  // A zero that upstream's passes do not fold.
  Value wide = arith::IndexCastUIOp::create(b, index.getType(), doubt);
  Value nothing = arith::AndIOp::create(b, arith::AddIOp::create(b, wide, wide), constant(1));
  return arith::AddIOp::create(b, index, nothing);
}

void Expander::scan(ScanOp scan) {
  size_t count = inputs.size();
  Values outs = llvm::map_to_vector(scan.getInits(), [&](Value init) { return perRow(init); });
  for (Value output : outputs)
    outs.push_back(scan.getExclusive() ? copyOf(output) : output);
  forEach(inputs, outs, [&](ValueRange elements) {
    Values arguments(elements.slice(count, count));
    llvm::append_range(arguments, elements.take_front(count));
    Values next = applyRegion(arguments);
    llvm::append_range(next, elements.take_back(count));
    return next;
  })->setAttr(kRunningAttr, b.getUnitAttr());

  for (size_t i = 0; i < count && scan.getExclusive(); ++i)
    forEach({}, outputs[i], [&](ValueRange) -> Values {
      Value index = along(), isFirst = arith::CmpIOp::create(b, eq, index, constant(0));
      Value previous = memref::LoadOp::create(b, outs[count + i],
                                              at(arith::SubIOp::create(b, index, constant(1))));
      return {arith::SelectOp::create(b, isFirst, scan.getInits()[i], previous)};
    });
}

void Expander::select(SelectOp select) {
  Type type = getElementTypeOrSelf(outputs.back());
  auto asIndex = [&](Value count) -> Value {
    return arith::IndexCastOp::create(b, b.getIndexType(), count);
  };
  Value counts = outputs.back() = perRow(arith::ConstantIntOp::create(b, type, 0));
  // Each position is noted in the next free place, and stays there if it is kept.
  Value sources = allocateLike(b, inputs[0], b.getIndexType());
  forEach(inputs, counts, [&](ValueRange elements) -> Values {
    Value keep = arith::ExtUIOp::create(b, type, applyRegion(elements.drop_back())[0]);
    Value next = arith::AddIOp::create(b, elements.back(), keep);
    memref::StoreOp::create(b, along(), sources, at(asIndex(elements.back())));
    return {next};
  });

  for (auto [input, output, given] :
       llvm::zip(inputs, ArrayRef(outputs).drop_back(), select.getOutputs())) {
    forEach({counts, sources}, output, [&](ValueRange elements) -> Values {
      Value rest = elements[2];
      if (given.getDefiningOp<tensor::EmptyOp>()) {
        rest = memref::LoadOp::create(b, output, at(along()));
        rest.getDefiningOp()->setAttr(kUnspecifiedAttr, b.getUnitAttr());
      }
      Value isKept = arith::CmpIOp::create(b, slt, along(), asIndex(elements[0]));
      Value kept = memref::LoadOp::create(b, input, at(inDoubtWith(elements[1], elements[0])));
      return {arith::SelectOp::create(b, isKept, kept, rest)};
    });
  }
}

/// For each position, the one that its key comes from. The host does the sorting, on 64-bit keys.
Value Expander::findOrder(SortOp sort) {
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(b, b.getLoc(), inputs[0]);
  SmallVector<int64_t> axes = llvm::to_vector(llvm::seq<int64_t>(rank));
  std::rotate(axes.begin() + axis, axes.begin() + axis + 1, axes.end());
  applyPermutationToVector(sizes, axes);
  auto withAxisLast = [&](Value buffer) -> Value {
    AffineMap inverse = AffineMap::getPermutationMap(invertPermutationVector(axes), b.getContext());
    return memref::TransposeOp::create(b, buffer, AffineMapAttr::get(inverse));
  };

  bool isFloat = isa<FloatType>(getElementTypeOrSelf(inputs[0]));
  Type wide = isFloat ? Type(b.getF64Type()) : b.getI64Type();
  Value keys = memref::AllocOp::create(b, sizes, wide),
        order = memref::AllocOp::create(b, sizes, b.getIndexType());
  forEach(inputs[0], withAxisLast(keys), [&](ValueRange elements) -> Values {
    return {convertScalarToDtype(b, b.getLoc(), elements[0], wide, sort.getIsUnsigned())};
  });
  Value rows = constant(1),
        length = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes.pop_back_val());
  for (OpFoldResult size : sizes)
    rows = arith::MulIOp::create(b, rows, getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
  int64_t flags = (sort.getDescending() ? host::Descending : 0) |
                  (sort.getIsUnsigned() ? host::Unsigned : 0) | (isFloat ? host::Floats : 0);
  Values arguments;
  for (Value buffer : {keys, order})
    arguments.push_back(memref::ExtractAlignedPointerAsIndexOp::create(b, buffer));
  arguments.append({rows, length, constant(flags)});
  host::call(b, host::kSort, arguments);
  return withAxisLast(order);
}

void Expander::sort(SortOp sort) {
  Value order = findOrder(sort);
  // Any key that is not exact may take another's place, so each gets the row's largest tolerance.
  // That travels with a value below every key.
  Type type = getElementTypeOrSelf(inputs[0]);
  bool isFloat = isa<FloatType>(type);
  using enum arith::AtomicRMWKind;
  auto loosest = [&](arith::AtomicRMWKind kind, Value key, Value least) -> Values {
    Value value = arith::getReductionOp(kind, b, b.getLoc(), key, least);
    value.getDefiningOp()->setAttr(kLoosestAttr, b.getUnitAttr());
    return {value};
  };
  Value least = perRow(arith::getIdentityValue(isFloat ? maximumf : maxs, type, b, b.getLoc()));
  forEach(inputs[0], least, [&](ValueRange elements) {
    return loosest(isFloat ? minnumf : mins, elements[0], elements[1]);
  });
  forEach({order, least}, outputs[0], [&](ValueRange elements) {
    return loosest(isFloat ? maximumf : maxs, memref::LoadOp::create(b, inputs[0], at(elements[0])),
                   elements[1]);
  });
  if (inputs.size() == 1)
    return;
  // A key that is not exact may change places with a neighbour that is close enough.
  forEach({order, outputs[0]}, outputs[1], [&](ValueRange elements) -> Values {
    Value source = elements[0], key = elements[1], index = along();
    Value length = b.createOrFold<memref::DimOp>(outputs[0], axis);
    for (int64_t step : {-1, 1}) {
      Value beside = arith::AddIOp::create(b, index, constant(step));
      Value neighbour = memref::LoadOp::create(b, outputs[0], at(beside));
      Value isEqual =
          isFloat ? Value(arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, key, neighbour))
                  : arith::CmpIOp::create(b, eq, key, neighbour);
      Value exists = arith::CmpIOp::create(b, ult, beside, length);
      source = inDoubtWith(source, arith::SelectOp::create(b, exists, isEqual, exists));
    }
    return {memref::LoadOp::create(b, inputs[1], at(source))};
  });
}

void Expander::run() {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<ShapedType>(operand.get().getType()))
      (op.isDpsInit(&operand) ? outputs : inputs).push_back(copyOf(operand.get()));
  TypeSwitch<Operation *>(op)
      .Case([&](ScanOp own) { scan(own); })
      .Case([&](SelectOp own) { select(own); })
      .Case([&](SortOp own) { sort(own); });
  for (auto [given, output] : llvm::zip(op.getDpsInitsMutable(), outputs)) {
    if (isa<MemRefType>(given.get().getType()))
      memref::CopyOp::create(b, output, given.get());
    else
      op.getTiedOpResult(&given).replaceAllUsesWith(
          b.createOrFold<tensor::CastOp>(given.get().getType(), toTensor(b, output)));
  }
  op->erase();
}

} // namespace

void expandRowOp(Operation *op) { Expander(cast<DestinationStyleOpInterface>(op)).run(); }

} // namespace warpfold::reference
