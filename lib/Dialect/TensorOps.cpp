#include "Regions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace warpfold {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void addEffects(Operation *op, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (cast<DestinationStyleOpInterface>(op).isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

SmallVector<Type> elementTypesOf(ValueRange values) {
  return llvm::map_to_vector(values, [](Value value) { return getElementTypeOrSelf(value); });
}

/// Checks the inputs, and `outputs`, which take the elements of the first of them.
LogicalResult verifyRows(Operation *op, ValueRange inputs, ValueRange outputs) {
  if (outputs.empty() || outputs.size() > inputs.size() ||
      elementTypesOf(outputs) != elementTypesOf(inputs.take_front(outputs.size())))
    return op->emitOpError("needs outputs with the element types of its inputs");
  auto isTensor = [](Type type) { return isa<TensorType>(type); };
  if (llvm::any_of(op->getOperandTypes(), isTensor) &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return op->emitOpError("takes tensors or memrefs, but not both");
  SmallVector<Type> types(inputs.getTypes());
  llvm::append_range(types, outputs.getTypes());
  if (failed(verifyCompatibleShapes(types)))
    return op->emitOpError("needs inputs and outputs of one shape");
  int64_t rank = cast<ShapedType>(types[0]).getRank();
  if (int64_t axis = op->getAttrOfType<IntegerAttr>("dimension").getInt(); axis < 0 || axis >= rank)
    return op->emitOpError() << "has dimension " << axis << ", but operands of rank " << rank;
  return success();
}

} // namespace

unsigned rowAxisOf(Operation *rowOp) {
  return rowOp->getAttrOfType<IntegerAttr>("dimension").getInt();
}

void ScanOp::getEffects(Effects &effects) { addEffects(*this, effects); }
void SelectOp::getEffects(Effects &effects) { addEffects(*this, effects); }
void SortOp::getEffects(Effects &effects) { addEffects(*this, effects); }

LogicalResult ScanOp::verifyRegions() {
  SmallVector<Type> elements = elementTypesOf(getInputs());
  if (getOutputs().size() != elements.size() || TypeRange(getInits()) != TypeRange(elements))
    return emitOpError("needs an output, and an initial value of the same type, for each input");
  return failure(failed(verifyRows(*this, getInputs(), getOutputs())) ||
                 failed(verifyCombiner(*this, elements)));
}

LogicalResult SelectOp::verifyRegions() {
  if (getOutputs().size() < 2)
    return emitOpError("needs an output for the kept elements, and last one for the counts");
  if (failed(verifyRows(*this, getInputs(), getOutputs().drop_back())))
    return failure();
  SmallVector<int64_t> rows(cast<ShapedType>(getInputs()[0].getType()).getShape());
  rows.erase(rows.begin() + rowAxisOf(*this));
  auto counts = cast<ShapedType>(getOutputs().back().getType());
  if (failed(verifyCompatibleShape(counts.getShape(), rows)) ||
      !(counts.getElementType().isInteger(32) || counts.getElementType().isInteger(64)))
    return emitOpError() << "needs an i32 or i64 count for each row, not " << counts;
  return verifyRegion(*this, elementTypesOf(getInputs()), IntegerType::get(getContext(), 1));
}

LogicalResult SortOp::verifyRegions() {
  if (getInputs().size() > 2 || getOutputs().size() != getInputs().size())
    return emitOpError("takes keys and at most one operand of values, with an output for each");
  if (failed(verifyRows(*this, getInputs(), getOutputs())))
    return failure();
  Type key = getElementTypeOrSelf(getInputs()[0]);
  bool isInteger =
      key.isInteger() && llvm::is_contained({8U, 16U, 32U, 64U}, key.getIntOrFloatBitWidth());
  if (!isInteger && !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(key))
    return emitOpError() << "sorts i8 to i64, f16, bf16, f32 and f64, not " << key;
  if (getIsUnsigned() && !isInteger)
    return emitOpError() << "cannot take " << key << " as unsigned";
  if (key.isUnsignedInteger() && !getIsUnsigned())
    return emitOpError() << "must say `unsigned` to sort " << key;
  return success();
}

} // namespace warpfold
