#include "warpfold/Analysis/IndexValues.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace warpfold {
namespace {

bool isLoop(Value value) {
  return isa<BlockArgument>(value) && isa<KernelOp>(value.getParentBlock()->getParentOp());
}

AffineExpr toExpr(const IndexAlgebra &algebra, const Index &index, MLIRContext *context,
                  function_ref<AffineExpr(Atom)> variable) {
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (const Index::Term &term : index.getTerms()) {
    if (term.atoms.empty())
      continue;
    AffineExpr product = getAffineConstantExpr(1, context);
    for (Atom atom : term.atoms) {
      const IndexAlgebra::Quotient *quotient = algebra.asQuotient(atom);
      product = product *
                (quotient ? toExpr(algebra, quotient->numerator, context, variable)
                                .floorDiv(toExpr(algebra, quotient->denominator, context, variable))
                          : variable(atom));
    }
    sum = sum + product * term.coefficient;
  }
  return sum + index.constantPart();
}

} // namespace

Index applyExpr(IndexAlgebra &algebra, AffineExpr expr, unsigned numDims, ArrayRef<Index> inputs) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return inputs[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return inputs[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = applyExpr(algebra, binary.getLHS(), numDims, inputs);
  Index rhs = applyExpr(algebra, binary.getRHS(), numDims, inputs);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return algebra.mod(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return algebra.ceilDiv(lhs, rhs);
  default:
    return algebra.floorDiv(lhs, rhs);
  }
}

Index IndexValues::bind(Value value, std::optional<Index> limit) {
  auto [entry, isNew] = meanings.try_emplace(value);
  if (isNew)
    entry->second = addAlias(value, std::move(limit));
  return entry->second;
}

Index IndexValues::addAlias(Value value, std::optional<Index> limit) {
  Index variable = addVariable(std::move(limit));
  if (std::optional<Atom> atom = variable.asAtom())
    values[*atom] = value;
  return variable;
}

Index IndexValues::read(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant;
  auto value = cast<Value>(size);
  if (auto known = meanings.find(value); known != meanings.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::MulIOp>(op) || op->getParentOfType<KernelOp>())
    return bind(value);
  Index lhs = read(op->getOperand(0)), rhs = read(op->getOperand(1));
  return meanings[value] = isa<arith::AddIOp>(op) ? lhs + rhs : lhs * rhs;
}

SmallVector<Index> IndexValues::readExtents(KernelOp kernel) {
  return llvm::map_to_vector(kernel.getExtents(), [&](OpFoldResult size) { return read(size); });
}

SmallVector<Index> IndexValues::readLoops(KernelOp kernel) {
  SmallVector<Index> loops;
  // A loop of one trip stays a variable, so that each loop has one.
  for (auto [loop, extent] : llvm::zip(kernel.getLoops(), readExtents(kernel)))
    loops.push_back(bind(loop, extent == 1 ? 2 : extent));
  return loops;
}

Index IndexValues::readOffset(Operation *op) {
  auto readMap = [&](auto access) {
    auto inputs = llvm::map_to_vector(access.getIndices(), [&](Value v) { return read(v); });
    return applyExpr(*this, access.getMap().getResult(0), access.getMap().getNumDims(), inputs);
  };
  return TypeSwitch<Operation *, Index>(op)
      .Case<LoadOp, StoreOp, IndexOp, CompactOp, HistogramOp, PartitionOp>(readMap);
}

AffineMap IndexValues::toMap(const Index &index, MLIRContext *context,
                             SmallVectorImpl<Value> &operands) {
  forEachVariable(index, [&](Atom atom) {
    if (!llvm::is_contained(operands, valueOf(atom)))
      operands.push_back(valueOf(atom));
  });
  unsigned numDims =
      std::stable_partition(operands.begin(), operands.end(), isLoop) - operands.begin();
  AffineExpr expr = toExpr(*this, index, context, [&](Atom atom) {
    unsigned position = llvm::find(operands, valueOf(atom)) - operands.begin();
    return position < numDims ? getAffineDimExpr(position, context)
                              : getAffineSymbolExpr(position - numDims, context);
  });
  return AffineMap::get(numDims, operands.size() - numDims, expr);
}

void IndexValues::setOffset(Operation *op, const Index &offset) {
  SmallVector<Value> operands;
  AffineMap map = toMap(offset, op->getContext(), operands);
  TypeSwitch<Operation *>(op).Case<LoadOp, StoreOp, IndexOp, CompactOp, HistogramOp, PartitionOp>(
      [&](auto access) {
        access.setMap(map);
        access.getIndicesMutable().assign(operands);
      });
}

Value IndexValues::createLoad(OpBuilder &builder, Location loc, Type type, Value buffer,
                              const Index &offset) {
  SmallVector<Value> operands;
  AffineMap map = toMap(offset, builder.getContext(), operands);
  return LoadOp::create(builder, loc, type, buffer, map, operands);
}

void IndexValues::createStore(OpBuilder &builder, Location loc, Value value, Value buffer,
                              const Index &offset) {
  SmallVector<Value> operands;
  AffineMap map = toMap(offset, builder.getContext(), operands);
  StoreOp::create(builder, loc, value, buffer, map, operands);
}

Value IndexValues::createIndex(OpBuilder &builder, Location loc, const Index &index) {
  if (std::optional<int64_t> constant = index.asConstant())
    return arith::ConstantIndexOp::create(builder, loc, *constant);
  SmallVector<Value> operands;
  AffineMap map = toMap(index, builder.getContext(), operands);
  return IndexOp::create(builder, loc, builder.getIndexType(), map, operands);
}

Value IndexValues::emit(OpBuilder &builder, Location loc, const Index &index, Type type,
                        function_ref<Value(Atom)> emitAtom) {
  auto constant = [&](int64_t value) -> Value {
    APInt bits = APInt(64, value, true).trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
    return arith::ConstantOp::create(builder, loc, IntegerAttr::get(type, bits));
  };
  auto atomValue = [&](Atom atom) {
    if (emitAtom)
      return emitAtom(atom);
    const Quotient *quotient = asQuotient(atom);
    auto emitPart = [&](const Index &part) { return emit(builder, loc, part, type); };
    return quotient ? emitQuotient(builder, loc, *quotient, emitPart) : valueOf(atom);
  };

  Value sum;
  // The constant comes last, where it can become an instruction's immediate.
  for (const Index::Term &term : llvm::reverse(index.getTerms())) {
    Value product =
        term.coefficient != 1 || term.atoms.empty() ? constant(term.coefficient) : Value();
    for (Atom atom : term.atoms)
      product =
          product ? arith::MulIOp::create(builder, loc, atomValue(atom), product) : atomValue(atom);
    sum = sum ? arith::AddIOp::create(builder, loc, sum, product) : product;
  }
  return sum ? sum : constant(0);
}

Value IndexValues::emitQuotient(OpBuilder &builder, Location loc, const Quotient &quotient,
                                function_ref<Value(const Index &)> emitPart) {
  Value numerator = emitPart(quotient.numerator), denominator = emitPart(quotient.denominator);
  if (!quotient.denominator.asConstant())
    denominator = arith::MaxSIOp::create(builder, loc, denominator, emitPart(1));
  if (isNonNegative(quotient.numerator))
    return arith::DivUIOp::create(builder, loc, numerator, denominator);
  if (int64_t constant = quotient.denominator.asConstant().value_or(0);
      constant > 0 && llvm::isPowerOf2_64(constant))
    return arith::ShRSIOp::create(builder, loc, numerator, emitPart(llvm::Log2_64(constant)));
  return arith::FloorDivSIOp::create(builder, loc, numerator, denominator);
}

OpFoldResult IndexValues::emitSize(OpBuilder &builder, Location loc, const Index &size) {
  if (std::optional<int64_t> constant = size.asConstant())
    return builder.getIndexAttr(*constant);
  Value value = emit(builder, loc, size, builder.getIndexType());
  meanings.try_emplace(value, size);
  return value;
}

} // namespace warpfold
