#include "TensorBuffer.h"

using namespace mlir;

namespace warpfold {

bool TensorBuffer::isPacked() const {
  Type held = getElementTypeOrSelf(memref);
  return held.isIntOrFloat() && held.getIntOrFloatBitWidth() < 8;
}

Index TensorBuffer::offsetOf(ArrayRef<Index> position) const {
  Index offset;
  for (auto [coordinate, stride] : llvm::zip_equal(position, strides))
    offset += coordinate * stride;
  return offset;
}

Indices rowMajorStrides(ArrayRef<Index> shape) {
  return llvm::map_to_vector(llvm::seq(shape.size()),
                             [&](size_t axis) { return productOf(shape.drop_front(axis + 1)); });
}

Type wholeByteType(Type element) {
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  unsigned rounded = std::max(8U, llvm::bit_ceil(bits));
  return rounded == bits && !element.isIndex() ? element
                                               : IntegerType::get(element.getContext(), rounded);
}

Value widenToBytes(ImplicitLocOpBuilder &builder, Value value) {
  Type type = value.getType(), wide = wholeByteType(type);
  if (type == wide)
    return value;
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, wide, value);
  Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth());
  return arith::ExtUIOp::create(builder, wide, builder.createOrFold<arith::BitcastOp>(bits, value));
}

Value loadElement(ImplicitLocOpBuilder &builder, IndexValues &indices, const TensorBuffer &buffer,
                  ArrayRef<Index> position) {
  Type type = buffer.element, wide = wholeByteType(type);
  Location loc = builder.getLoc();
  Index offset = buffer.offsetOf(position);
  int64_t perByte = buffer.isPacked() ? 8 / type.getIntOrFloatBitWidth() : 1;
  Value value =
      indices.createLoad(builder, loc, wide, buffer.memref, indices.floorDiv(offset, perByte));
  if (type == wide)
    return value;
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, type, value);

  if (perByte > 1) {
    Value shift = indices.createIndex(builder, loc, indices.mod(offset, perByte) * (8 / perByte));
    value =
        arith::ShRUIOp::create(builder, value, arith::IndexCastOp::create(builder, wide, shift));
  }
  Type bits = builder.getIntegerType(type.getIntOrFloatBitWidth());
  return builder.createOrFold<arith::BitcastOp>(type,
                                                arith::TruncIOp::create(builder, bits, value));
}

} // namespace warpfold
