#include "Sizes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using enum arith::CmpIPredicate;

namespace warpfold {
namespace {

bool isTensor(Type type) { return isa<RankedTensorType>(type); }

bool isLossless(arith::IndexCastOp cast) {
  return cast.getType().isInteger(64) || cast.getIn().getType().isInteger(64);
}

LogicalResult dependsOnContents(Operation *op) {
  return op->emitOpError("has a size that depends on a float or on the contents of a tensor; sizes "
                         "must follow from those of the arguments and from integer arguments");
}

std::optional<SmallVector<OpFoldResult>> resultSizesOf(tensor::ReshapeOp reshape) {
  auto type = cast<RankedTensorType>(reshape.getType());
  if (type.hasStaticShape())
    return getAsIndexOpFoldResult(reshape.getContext(), type.getShape());
  if (auto elements = reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
    return getAsOpFoldResult(elements.getElements());
  if (DenseIntElementsAttr constant; matchPattern(reshape.getShape(), m_Constant(&constant)))
    return SmallVector<OpFoldResult>(constant.getValues<Attribute>());
  return std::nullopt;
}

} // namespace

SmallVector<unsigned> keptAxes(Operation *slice) {
  auto extract = dyn_cast<tensor::ExtractSliceOp>(slice);
  llvm::SmallBitVector dropped =
      extract ? extract.getDroppedDims() : cast<tensor::InsertSliceOp>(slice).getDroppedDims();
  return llvm::to_vector(dropped.flip().set_bits());
}

void Sizes::addArgument(BlockArgument original, BlockArgument replacement) {
  auto type = dyn_cast<RankedTensorType>(original.getType());
  if (!type) {
    hostValues[original] = replacement;
    return;
  }
  shapes[original] =
      llvm::map_to_vector(memref::getMixedSizes(host, original.getLoc(), replacement),
                          [&](OpFoldResult size) { return indices.read(size); });
}

Index Sizes::resolve(const Index &size) {
  return indices.substitute(size, [&](Atom atom) -> std::optional<Index> {
    auto found = replacements.find(atom);
    if (found == replacements.end())
      return std::nullopt;
    return found->second = resolve(found->second);
  });
}

Indices Sizes::shapeOf(Value tensor) {
  return llvm::map_to_vector(shapes.lookup(tensor), [&](const Index &n) { return resolve(n); });
}

Indices Sizes::loopExtentsOf(linalg::LinalgOp op) {
  Indices all;
  for (Value operand : op->getOperands())
    llvm::append_range(all, shapeOf(operand));
  AffineMap map = op.getShapesToLoopsMap();
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
    return applyExpr(indices, expr, map.getNumDims(), all);
  });
}

std::optional<Index> Sizes::dimensionOf(Value scalar) {
  if (auto cast = scalar.getDefiningOp<arith::IndexCastOp>(); cast && isLossless(cast))
    return dimensionOf(cast.getIn());
  auto dim = scalar.getDefiningOp<tensor::DimOp>();
  std::optional<int64_t> axis = dim ? dim.getConstantIndex() : std::nullopt;
  if (!axis)
    return std::nullopt;
  return shapeOf(dim.getSource())[*axis];
}

Index Sizes::sizeOf(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant;
  auto value = cast<Value>(size);
  if (std::optional<Index> dimension = dimensionOf(value))
    return *dimension;
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>(); cast && isLossless(cast))
    return sizeOf(cast.getIn());

  auto [entry, isNew] = opaqueSizes.try_emplace(value);
  if (isNew) {
    Location loc = value.getLoc();
    Value number =
        getValueOrCreateCastToIndexLike(host, loc, host.getIndexType(), findOnHost(value));
    Value zero = arith::ConstantIndexOp::create(host, loc, 0);
    require(*value.user_begin(), arith::CmpIOp::create(host, loc, sge, number, zero),
            "a size or offset is negative");
    entry->second = indices.bind(arith::MaxSIOp::create(host, loc, number, zero));
  }
  return resolve(entry->second);
}

OpFoldResult Sizes::emit(Location loc, const Index &size) {
  return indices.emitSize(host, loc, resolve(size));
}

Value Sizes::compare(Location loc, arith::CmpIPredicate predicate, const Index &a, const Index &b) {
  Value lhs = getValueOrCreateConstantIndexOp(host, loc, emit(loc, a));
  Value rhs = getValueOrCreateConstantIndexOp(host, loc, emit(loc, b));
  return arith::CmpIOp::create(host, loc, predicate, lhs, rhs);
}

void Sizes::require(Operation *op, Value condition, const Twine &message) {
  std::string text = op->getName().getStringRef().str();
  if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>())
    text += " on line " + std::to_string(place.getLine());
  cf::AssertOp::create(host, op->getLoc(), condition, (text + ": " + message).str());
}

void Sizes::requireNonNegative(Operation *op, const Index &value, const Index &unlessZero,
                               const Twine &message) {
  if (unlessZero == 0 || indices.isNonNegative(resolve(value)))
    return;
  Value holds = compare(op->getLoc(), sge, value, 0);
  Value excused = compare(op->getLoc(), eq, unlessZero, 0);
  require(op, arith::OrIOp::create(host, op->getLoc(), holds, excused), message);
}

LogicalResult Sizes::unify(Operation *op, const Index &first, const Index &second) {
  Index a = resolve(first), b = resolve(second);
  if (a == b)
    return success();
  if (a.asConstant() && b.asConstant())
    return op->emitOpError() << "needs two sizes to be equal, but they are " << *a.asConstant()
                             << " and " << *b.asConstant();
  require(op, compare(op->getLoc(), eq, a, b), "the sizes of its operands do not agree");

  auto replace = [&](const Index &variable, const Index &value) {
    std::optional<Atom> atom = variable.asAtom();
    return atom && !indices.asQuotient(*atom) && !indices.dependsOn(value, variable) &&
           replacements.try_emplace(*atom, value).second;
  };
  if (!replace(b, a))
    replace(a, b);
  return success();
}

void Sizes::visitScalar(Operation *op) {
  Location loc = op->getLoc();
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    hostValues[dim] =
        getValueOrCreateConstantIndexOp(host, loc, emit(loc, sizeOf(dim.getResult())));
    return;
  }
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return findOnHost(v); });
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (llvm::is_contained(operands, Value()) || !llvm::all_of(op->getOperandTypes(), isInteger) ||
      !llvm::all_of(op->getResultTypes(), isInteger)) {
    if (isa<cf::AssertOp>(op))
      emitWarning(loc, "this assertion is not checked, since it depends on a float or on the "
                       "contents of a tensor");
    return;
  }
  if (isa<arith::ArithDialect, cf::ControlFlowDialect>(op->getDialect())) {
    Operation *copy = mlir::clone(host, op, op->getResultTypes(), operands);
    for (auto [original, value] : llvm::zip(op->getResults(), copy->getResults()))
      hostValues[original] = value;
  }
}

LogicalResult Sizes::visitLinalg(linalg::LinalgOp op) {
  Indices extents = loopExtentsOf(op);
  auto last = llvm::map_to_vector(extents, [](const Index &extent) { return extent - 1; });
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [expr, size] : llvm::zip(map.getResults(), shapeOf(operand.get()))) {
      Index needed = applyExpr(indices, expr, map.getNumDims(), last) + 1;
      if (isa<AffineDimExpr>(expr) || op.isDpsInit(&operand)) {
        if (failed(unify(op, needed, size)))
          return failure();
      } else {
        requireNonNegative(op, size - needed, productOf(extents), "an operand is too small");
      }
    }
  }
  for (auto [result, init] : llvm::zip(op->getResults(), op.getDpsInits()))
    shapes[result] = shapeOf(init);
  return success();
}

LogicalResult Sizes::visitRowOp(DestinationStyleOpInterface op) {
  for (Value operand : op->getOperands()) {
    Indices shape = shapeOf(op->getOperand(0)), own = shapeOf(operand);
    // The counts of a select lack the axis.
    if (own.size() < shape.size())
      shape.erase(shape.begin() + rowAxisOf(op));
    for (auto [a, b] : llvm::zip(shape, own))
      if (failed(unify(op, a, b)))
        return failure();
  }
  for (auto [result, init] : llvm::zip(op->getResults(), op.getDpsInits()))
    shapes[result] = shapeOf(init);
  return success();
}

FailureOr<Indices> Sizes::sizesOf(Operation *op, ArrayRef<OpFoldResult> sizes) {
  Indices result;
  for (OpFoldResult size : sizes) {
    if (isa<Value>(size) && !findOnHost(cast<Value>(size)))
      return dependsOnContents(op);
    result.push_back(sizeOf(size));
  }
  return result;
}

/// Gives the shape of the slice, and checks that it lies inside `whole`.
FailureOr<Indices> Sizes::checkSlice(OffsetSizeAndStrideOpInterface op, Value whole) {
  FailureOr<Indices> sizes = sizesOf(op, op.getMixedSizes());
  FailureOr<Indices> strides = failed(sizes) ? sizes : sizesOf(op, op.getMixedStrides());
  if (failed(strides))
    return failure();
  for (auto [offset, size, stride, limit] :
       llvm::zip(op.getMixedOffsets(), *sizes, *strides, shapeOf(whole))) {
    // An offset read from a tensor is clamped in the kernel instead.
    Index start = isa<Value>(offset) && !findOnHost(cast<Value>(offset)) ? 0 : sizeOf(offset);
    Index end = start + (size - 1) * stride;
    for (const Index &room : {limit - 1 - start, limit - 1 - end, end})
      requireNonNegative(op, room, size, "the slice is out of bounds");
  }
  return llvm::map_to_vector(keptAxes(op), [&](unsigned axis) { return (*sizes)[axis]; });
}

FailureOr<Indices> Sizes::inferShape(Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto unifyAll = [&](const Indices &a, const Indices &b) {
    return success(llvm::all_of(llvm::zip(a, b), [&](auto pair) {
      return succeeded(unify(op, std::get<0>(pair), std::get<1>(pair)));
    }));
  };
  auto collapse = [](const Indices &shape, ArrayRef<ReassociationIndices> groups) {
    return llvm::map_to_vector(groups, [&](const ReassociationIndices &group) {
      return productOf(ArrayRef(shape).slice(group.front(), group.size()));
    });
  };

  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return checkSlice(slice, slice.getSource());
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    FailureOr<Indices> part = checkSlice(slice, slice.getDest());
    if (failed(part) || failed(unifyAll(*part, shapeOf(slice.getSource()))))
      return failure();
    return shapeOf(slice.getDest());
  }
  if (auto reshape = dyn_cast<tensor::CollapseShapeOp>(op))
    return collapse(shapeOf(reshape.getSrc()), reshape.getReassociationIndices());
  if (auto reshape = dyn_cast<tensor::ExpandShapeOp>(op)) {
    FailureOr<Indices> shape = sizesOf(op, reshape.getMixedOutputShape());
    if (failed(shape) || failed(unifyAll(shapeOf(reshape.getSrc()),
                                         collapse(*shape, reshape.getReassociationIndices()))))
      return failure();
    return shape;
  }
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    std::optional<SmallVector<OpFoldResult>> sizes = resultSizesOf(reshape);
    if (!sizes)
      return dependsOnContents(op);
    FailureOr<Indices> shape = sizesOf(op, *sizes);
    if (failed(shape) ||
        failed(unify(op, productOf(*shape), productOf(shapeOf(reshape.getSource())))))
      return failure();
    return shape;
  }
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    FailureOr<Indices> low = sizesOf(op, pad.getMixedLowPad());
    FailureOr<Indices> high = failed(low) ? low : sizesOf(op, pad.getMixedHighPad());
    if (failed(high))
      return failure();
    Indices shape = shapeOf(pad.getSource());
    for (auto [size, before, after] : llvm::zip(shape, *low, *high))
      size += before + after;
    return shape;
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    Indices shape = shapeOf(concat.getInputs().front());
    for (Value input : concat.getInputs().drop_front()) {
      Indices other = shapeOf(input);
      other[concat.getDim()] = shape[concat.getDim()] += other[concat.getDim()];
      if (failed(unifyAll(shape, other)))
        return failure();
    }
    return shape;
  }

  auto tensors =
      llvm::filter_to_vector(op->getOperands(), [](Value v) { return isTensor(v.getType()); });
  if (tensors.empty())
    return sizesOf(op, getMixedValues(type.getShape(),
                                      op->getOperands().take_back(type.getNumDynamicDims()), host));
  for (Value other : llvm::drop_begin(tensors))
    if (failed(unifyAll(shapeOf(tensors.front()), shapeOf(other))))
      return failure();
  return shapeOf(tensors.front());
}

LogicalResult Sizes::visit(Operation *op) {
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return visitLinalg(linalgOp);
  if (isRowOp(op))
    return visitRowOp(cast<DestinationStyleOpInterface>(op));
  if (llvm::none_of(op->getResultTypes(), isTensor)) {
    visitScalar(op);
    return success();
  }

  FailureOr<Indices> shape = inferShape(op);
  if (failed(shape))
    return failure();
  for (Value result : op->getResults()) {
    for (auto [size, declared] : llvm::zip(*shape, cast<ShapedType>(result.getType()).getShape())) {
      if (ShapedType::isDynamic(declared))
        continue;
      if (failed(unify(op, declared, size)))
        return failure();
      size = declared;
    }
    shapes[result] = *shape;
  }
  return success();
}

} // namespace warpfold
