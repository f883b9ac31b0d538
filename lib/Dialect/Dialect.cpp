#include "warpfold/Dialect/Dialect.h"

#include "warpfold/Target/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

#include <cmath>

using namespace mlir;

#include "warpfold/Dialect/Dialect.cpp.inc"

namespace warpfold {
namespace {

/// Lets upstream's inliner move scans, selects and sorts.
struct RowOpInlining : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return isRowOp(op) || isa<YieldOp>(op);
  }
};

} // namespace

void WarpfoldDialect::initialize() {
  addInterfaces<RowOpInlining>();
  getContext()->loadDialect<LLVM::LLVMDialect>();
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "warpfold/Dialect/Ops.cpp.inc"
      >();
}

LogicalResult WarpfoldDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == kTargetAttr) {
    auto chip = dyn_cast<StringAttr>(value);
    if (!chip)
      return op->emitError() << name << " must be a string such as \"sm_90\", not " << value;
    return findTarget(chip) ? success() : op->emitError(unknownTargetMessage(chip));
  }
  if (name == kScheduleAttr && !isa<ScheduleAttr>(value))
    return op->emitError() << name << " must be a #warpfold.schedule, not " << value;
  if (name == kResourcesAttr && !isa<ResourcesAttr>(value))
    return op->emitError() << name << " must be a #warpfold.resources, not " << value;
  if (name != kScheduleAttr && name != kResourcesAttr)
    return op->emitError() << "unknown attribute '" << name << "'";
  return success();
}

LogicalResult WarpfoldDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                        NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto error = [&] { return op->emitError() << "'" << name << "' on argument " << index << " "; };
  auto type = dyn_cast<ShapedType>(cast<FunctionOpInterface>(op).getArgumentTypes()[index]);
  if (!type || !type.hasRank())
    return error() << "needs a ranked tensor or memref";

  if (name == kConstantAttr || name == kWrittenAttr)
    return isa<UnitAttr>(value) ? success() : error() << "takes no value";
  if (name == kAlignmentAttr) {
    auto bytes = dyn_cast<IntegerAttr>(value);
    int64_t elementBytes = type.getElementType().isIntOrFloat()
                               ? llvm::divideCeil(type.getElementTypeBitWidth(), 8)
                               : 8;
    if (!bytes || !bytes.getValue().isPowerOf2() || bytes.getValue().slt(elementBytes))
      return error() << "must be a power of two of at least " << elementBytes << ", not " << value;
    return success();
  }
  if (name == kStridesAttr) {
    auto strides = dyn_cast<DenseI64ArrayAttr>(value);
    if (!isa<TensorType>(type) || !strides || strides.size() != type.getRank() ||
        llvm::any_of(strides.asArrayRef(), [](int64_t stride) { return stride < -1; }))
      return error() << "must be an array<i64> with a stride, or -1, for each axis of a tensor";
    return success();
  }
  return error() << "is not an attribute that Warpfold knows";
}

bool isWithinLimits(ArrayRef<int64_t> extents) {
  double elements = 1;
  for (int64_t extent : extents)
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
  return extents.size() <= kMaxLoops && elements <= std::ldexp(1.0, kMaxElementsLog2);
}

LogicalResult checkSize(Location loc, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank() || isWithinLimits(shaped.getShape()))
    return success();
  return emitError(loc) << type << " is too large: the limits are 2^" << kMaxElementsLog2
                        << " elements and rank " << kMaxLoops;
}

bool isScalar(Type type) {
  return type.isIndex() || (type.isSignlessIntOrFloat() && !type.isTF32() &&
                            type.getIntOrFloatBitWidth() <= 64 && type.getIntOrFloatBitWidth() > 0);
}

const Target *getTarget(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto name = scope->getAttrOfType<StringAttr>(kTargetAttr))
      return findTarget(name);
  emitError(op->getLoc()) << "no target is set; give the module an attribute such as "
                          << kTargetAttr << " = \"sm_90\"";
  return nullptr;
}

} // namespace warpfold
