#include "Regions.h"

#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace warpfold {

bool dependsOnLoop(Value value, KernelOp kernel) {
  // With each value, how many of the last loops have been reduced away on the way from it.
  SetVector<std::pair<Value, unsigned>> behind;
  behind.insert({value, 0});
  for (size_t next = 0; next < behind.size(); ++next) {
    auto [own, reduced] = behind[next];
    Operation *op = own.getDefiningOp();
    if (!op && llvm::is_contained(kernel.getLoops().drop_back(reduced), own))
      return true;
    if (op && kernel->isAncestor(op))
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          behind.insert({operand, reduced || isa<ReduceOp>(op)});
      });
  }
  return false;
}

namespace {

ParseResult parseOffset(OpAsmParser &parser, AffineMapAttr &map,
                        SmallVectorImpl<OpAsmParser::UnresolvedOperand> &indices) {
  SMLoc loc = parser.getCurrentLocation();
  Attribute parsed;
  NamedAttrList unused;
  if (parser.parseAffineMapOfSSAIds(indices, parsed, "map", unused))
    return failure();
  map = cast<AffineMapAttr>(parsed);
  if (map.getValue().getNumResults() != 1)
    return parser.emitError(loc, "expected one offset, counted from the start of the buffer");
  return success();
}

void printOffset(OpAsmPrinter &printer, Operation *, AffineMapAttr map, ValueRange indices) {
  printer << '[';
  printer.printAffineMapOfSSAIds(map, indices);
  printer << ']';
}

ParseResult parseSameTypes(OpAsmParser &, ArrayRef<Type> from, SmallVectorImpl<Type> &to) {
  llvm::append_range(to, from);
  return success();
}

void printSameTypes(OpAsmPrinter &, Operation *, TypeRange, TypeRange) {}

ParseResult parseTensorsOf(OpAsmParser &, ArrayRef<Type> from, SmallVectorImpl<Type> &to) {
  llvm::copy_if(from, std::back_inserter(to), llvm::IsaPred<TensorType>);
  return success();
}

void printTensorsOf(OpAsmPrinter &, Operation *, TypeRange, TypeRange) {}

template <typename OffsetOp>
LogicalResult verifyOffset(OffsetOp op) {
  if (!op->template getParentOfType<KernelOp>())
    return op.emitOpError("must be inside a warpfold.kernel");
  if (op.getMap().getNumResults() != 1 || op.getMap().getNumInputs() != op.getIndices().size())
    return op.emitOpError("needs a map with one result and one input for each index");
  return success();
}

template <typename AccessOp>
LogicalResult verifyAccess(AccessOp op, Type accessed) {
  if (!llvm::is_contained({8U, 16U, 32U, 64U}, accessed.getIntOrFloatBitWidth()))
    return op.emitOpError() << "accesses 8, 16, 32 or 64 bits at a time, not " << accessed;
  if (!isScalar(op.getBuffer().getType().getElementType()))
    return op.emitOpError() << "needs a buffer of scalars, not " << op.getBuffer().getType();
  return verifyOffset(op);
}

template <typename CountingOp>
LogicalResult verifyCounting(CountingOp op) {
  auto kernel = cast<KernelOp>(op->getParentOp());
  if (!kernel.getReduces() || llvm::any_of(*kernel.getBody(), [&](Operation &other) {
        return &other != op && (isa<ReduceOp, PrefixOp>(other) || isCountingOp(&other));
      }))
    return op.emitOpError("needs a kernel with a reduction loop, and no other reduction in it");
  for (Operation *user : op->getUsers()) {
    auto store = dyn_cast<StoreOp>(user);
    if (!store || llvm::any_of(store.getIndices(), [&](Value index) {
          return index.getDefiningOp() != op &&
                 (index == kernel.getLoops().back() ||
                  (index.getDefiningOp() && kernel->isAncestor(index.getDefiningOp())));
        }))
      return op.emitOpError(
          "gives a position that only stores may use, beside parallel loops and the host's values");
  }
  return verifyOffset(op);
}

LogicalResult verifyKernelOp(Operation *op) {
  if (!isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
      !isa<LoadOp, StoreOp, IndexOp, ReduceOp, PrefixOp, YieldOp, scf::IfOp, scf::ForOp,
           scf::YieldOp>(op) &&
      !isCountingOp(op))
    return op->emitOpError("cannot be inside a kernel, which holds scalar arith, math, scf.if and "
                           "scf.for beside its own ops");
  auto types = llvm::to_vector(op->getResultTypes());
  llvm::append_range(types, TypeRange(op->getOperands()));
  for (Type type : types)
    if (!isScalar(type) &&
        !((isa<LoadOp, StoreOp>(op) || isCountingOp(op)) && isa<MemRefType>(type)))
      return op->emitOpError() << "uses " << type << " inside a kernel, where values are signless "
                               << "integers and floats of up to 64 bits";
  return success();
}

/// A reduction starts before its sweep. A combiner also runs after it, on partial results that have
/// moved between threads, so it can know of no loop.
LogicalResult verifyReductionScopes(KernelOp kernel) {
  DenseSet<Value> swept{kernel.getLoops().back()}, varying(llvm::from_range, kernel.getLoops());
  for (Operation &op : *kernel.getBody()) {
    auto reduce = dyn_cast<ReduceOp>(op);
    bool isSwept = false, varies = false;
    op.walk([&](Operation *inner) {
      for (Value operand : inner == reduce ? ValueRange() : inner->getOperands())
        isSwept |= swept.contains(operand), varies |= varying.contains(operand);
      varies |= isa<LoadOp>(inner);
    });
    if (reduce && llvm::any_of(reduce.getInits(), [&](Value v) { return swept.contains(v); }))
      return op.emitOpError("starts from a value that varies along the reduction loop");
    if (reduce && varies && !reduce.getInOrder())
      return op.emitOpError("has a combiner that depends on a loop or on memory; pass such a "
                            "value as an element");
    if ((isSwept && !reduce) || isa<PrefixOp>(op))
      swept.insert_range(op.getResults());
    if (varies || reduce)
      varying.insert_range(op.getResults());
  }
  return success();
}

} // namespace

void KernelOp::build(OpBuilder &builder, OperationState &state, ArrayRef<OpFoldResult> extents,
                     bool reduces) {
  SmallVector<int64_t> staticExtents;
  dispatchIndexOpFoldResults(extents, state.operands, staticExtents);
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.operandSegmentSizes = {static_cast<int32_t>(state.operands.size()), 0};
  properties.staticExtents = builder.getDenseI64ArrayAttr(staticExtents);
  if (reduces)
    properties.reduces = builder.getUnitAttr();
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t loop = 0; loop < extents.size(); ++loop)
    body.addArgument(builder.getIndexType(), state.location);
}

SmallVector<OpFoldResult> KernelOp::getExtents() {
  return getMixedValues(getStaticExtents(), getDynamicExtents(), getContext());
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  SmallVector<OpAsmParser::Argument> loops;
  SmallVector<int64_t> extents;
  auto operand = [&](Type type) {
    OpAsmParser::UnresolvedOperand name;
    return failure(parser.parseOperand(name) || parser.resolveOperand(name, type, state.operands));
  };
  auto loop = [&]() -> ParseResult {
    if (parser.parseArgument(loops.emplace_back()) || parser.parseLess())
      return failure();
    loops.back().type = builder.getIndexType();
    OptionalParseResult number =
        parser.parseOptionalInteger(extents.emplace_back(ShapedType::kDynamic));
    return number.has_value() ? *number : ParseResult(operand(builder.getIndexType()));
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, loop))
    return failure();

  Properties &properties = state.getOrAddProperties<Properties>();
  if (succeeded(parser.parseOptionalKeyword("reduce"))) {
    properties.reduces = builder.getUnitAttr();
    if (parser.parseLParen() || loop() || parser.parseRParen())
      return failure();
  }
  properties.staticExtents = builder.getDenseI64ArrayAttr(extents);
  properties.operandSegmentSizes = {static_cast<int32_t>(state.operands.size()), 0};
  if (succeeded(parser.parseOptionalKeyword("if"))) {
    properties.operandSegmentSizes[1] = 1;
    if (failed(operand(builder.getI1Type())))
      return failure();
  }
  Region *region = state.addRegion();
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*region, loops))
    return failure();
  if (region->empty())
    region->emplaceBlock();
  return success();
}

void KernelOp::print(OpAsmPrinter &printer) {
  SmallVector<OpFoldResult> extents = getExtents();
  auto loop = [&](unsigned index) {
    printer << getLoops()[index] << " < ";
    if (auto value = dyn_cast<Value>(extents[index]))
      printer << value;
    else
      printer << getStaticExtents()[index];
  };
  printer << " (";
  llvm::interleaveComma(llvm::seq(getNumParallelLoops()), printer, loop);
  if (getReduces()) {
    printer << ") reduce (";
    loop(getNumParallelLoops());
  }
  printer << ')';
  if (getCondition())
    printer << " if " << getCondition();
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {getStaticExtentsAttrName(), getReducesAttrName(), getOperandSegmentSizesAttrName()});
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult KernelOp::verify() {
  ArrayRef<int64_t> extents = getStaticExtents();
  if (getLoops().size() != extents.size() || extents.size() < getReduces() ||
      llvm::count(extents, ShapedType::kDynamic) != std::ssize(getDynamicExtents()) ||
      (getLimits() && getLimits()->size() != extents.size()))
    return emitOpError("needs one index, one extent and at most one limit for each loop");
  if (!llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("needs loops of type index");
  for (int64_t extent : extents)
    if (extent < 0 && ShapedType::isStatic(extent))
      return emitOpError() << "has the negative extent " << extent;
  ArrayRef<int64_t> limits = getLimits().value_or(ArrayRef<int64_t>());
  for (int64_t limit : limits)
    if (limit < 0)
      return emitOpError() << "has the negative limit " << limit;
  if (!isWithinLimits(extents) ||
      !llvm::all_of(limits, [](int64_t n) { return isWithinLimits(n); }))
    return emitOpError() << "is too large: the limits are 2^" << kMaxElementsLog2 << " points and "
                         << kMaxLoops << " loops";
  auto function = dyn_cast<func::FuncOp>((*this)->getParentOp());
  if (!function || !function.getBody().hasOneBlock())
    return emitOpError("must be directly inside a func.func with no branches");
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  WalkResult result = getRegion().walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(verifyKernelOp(op)); });
  if (result.wasInterrupted())
    return failure();
  return getReduces() ? verifyReductionScopes(*this) : success();
}

LogicalResult IndexOp::verify() { return verifyOffset(*this); }

LogicalResult ConstantOp::verify() {
  ShapedType type = getValue().getShapedType();
  if (getType() != MemRefType::get(type.getShape(), type.getElementType()) ||
      !isScalar(type.getElementType()))
    return emitOpError() << "must hold scalars and return a row-major memref shaped like " << type;
  return success();
}

LogicalResult LoadOp::verify() { return verifyAccess(*this, getType()); }

LogicalResult StoreOp::verify() {
  if (getBuffer().getDefiningOp<ConstantOp>())
    return emitOpError("writes a constant");
  return verifyAccess(*this, getValue().getType());
}

void ReduceOp::build(OpBuilder &builder, OperationState &state, ValueRange elements,
                     ValueRange inits, bool inOrder) {
  state.addOperands(elements);
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.operandSegmentSizes = {static_cast<int32_t>(elements.size()),
                                    static_cast<int32_t>(inits.size())};
  if (inOrder)
    properties.inOrder = builder.getUnitAttr();
  Block &body = state.addRegion()->emplaceBlock();
  for (ValueRange values : {inits, elements})
    for (Value value : values)
      body.addArgument(value.getType(), state.location);
}

LogicalResult ReduceOp::verifyRegions() {
  if (!cast<KernelOp>((*this)->getParentOp()).getReduces())
    return emitOpError("is in a kernel with no reduction loop");
  SmallVector<Type> arguments(getInits().getTypes());
  llvm::append_range(arguments, getElements().getTypes());
  if (TypeRange(getBody()->getArguments()) != TypeRange(arguments))
    return emitOpError() << "needs a region that takes (" << arguments << ")";
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || TypeRange(yield.getValues()) != TypeRange(getInits()) ||
      TypeRange(getResults()) != TypeRange(getInits()))
    return emitOpError() << "must yield and return (" << getInits().getTypes() << ")";
  if (TypeRange(getElements()) != (getInOrder() ? TypeRange() : TypeRange(getInits())))
    return emitOpError("needs one element of each accumulator's type, or none if it is in_order");
  return success();
}

LogicalResult PrefixOp::verifyRegions() {
  auto kernel = cast<KernelOp>((*this)->getParentOp());
  if (!kernel.getReduces())
    return emitOpError("is in a kernel with no reduction loop");
  SetVector<Value> uniform(llvm::from_range, getInits());
  getUsedValuesDefinedAbove(getRegion(), getRegion(), uniform);
  if (llvm::any_of(uniform, [&](Value value) { return dependsOnLoop(value, kernel); }))
    return emitOpError("has an initial value or a combiner that depends on a loop");
  if (TypeRange(getElements()) != TypeRange(getInits()) ||
      TypeRange(getResults()) != TypeRange(getInits()))
    return emitOpError("needs one element and one result of each initial value's type");
  return verifyCombiner(*this, getInits().getTypes());
}

LogicalResult CompactOp::verify() { return verifyCounting(*this); }

LogicalResult HistogramOp::verify() {
  if (getTile() < kNumBuckets * getKey().getType().getIntOrFloatBitWidth() / 8)
    return emitOpError("has more counts for a tile than the tile has points");
  return verifyCounting(*this);
}

LogicalResult PartitionOp::verify() {
  if (failed(verifyCounting(*this)))
    return failure();
  auto kernel = cast<KernelOp>((*this)->getParentOp());
  int64_t length = kernel.getStaticExtents().back();
  if (int64_t limit = kernel.getLimit(kernel.getNumLoops() - 1); length < 0 && limit > 0)
    length = limit;
  if (!getSummed() && !getChained() &&
      (length < 0 || llvm::divideCeil(length, getTile()) > kMaxUnsummedTiles))
    return emitOpError()
           << "needs `summed` or `chained` counts, unless a row is known to have at most "
           << kMaxUnsummedTiles << " tiles";
  return success();
}

} // namespace warpfold

using namespace warpfold;

#define GET_OP_CLASSES
#include "warpfold/Dialect/Ops.cpp.inc"
