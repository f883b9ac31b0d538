#include "warpfold/Runtime/Shape.h"

#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <charconv>

namespace warpfold {

bool TensorType::isStatic() const { return std::ranges::count(shape, kDynamic) == 0; }

bool TensorType::admits(ElementType givenElement, ShapeRef givenShape) const {
  return givenElement == element &&
         std::ranges::equal(givenShape, shape, [](int64_t given, int64_t declared) {
           return given >= 0 && (declared == kDynamic || given == declared);
         });
}

std::string toString(const TensorType &type) {
  std::string text;
  for (int64_t extent : type.shape)
    text += extent == kDynamic ? "?x" : concat(extent, 'x');
  return text.append(typeName(type.element));
}

TensorType parseTensorType(std::string_view text) {
  auto malformed = [&](std::string_view why) {
    return Error("'", text, "' is not a shape and type such as 517x1283xf32: ", why);
  };
  TensorType type;
  const char *next = text.data(), *end = next + text.size();
  while (next != end && *next >= '0' && *next <= '9') {
    auto [after, error] = std::from_chars(next, end, type.shape.emplace_back());
    if (error != std::errc())
      throw malformed("an extent overflows 64 bits");
    if (after == end || (*after != 'x' && *after != 'X'))
      throw malformed("each extent must be followed by 'x', and the last by a type");
    if (type.shape.size() > kMaxRank)
      throw malformed(concat("it has more than ", kMaxRank, " axes"));
    next = after + 1;
  }
  std::string_view name(next, end);
  std::optional<ElementType> element = parseElementType(name);
  if (!element)
    throw malformed(concat("'", name, "' is not an element type"));
  type.element = *element;
  storageBytes(type.element, elementCount(type.shape));
  return type;
}

int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum))
    throw Error("a size overflows 64 bits: ", a, " + ", b);
  return sum;
}

int64_t checkedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    throw Error("a size overflows 64 bits: ", a, " * ", b);
  return product;
}

int64_t elementCount(ShapeRef shape) {
  if (std::ranges::count(shape, 0))
    return 0;
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      throw Error("an extent is negative: ", extent);
    count = checkedMul(count, extent);
  }
  return count;
}

Shape rowMajorStrides(ShapeRef shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = checkedMul(strides[axis - 1], shape[axis - 1]);
  return strides;
}

int64_t spannedElements(ShapeRef shape, ShapeRef strides) {
  int64_t count = elementCount(shape);
  if (count == 0 || strides.empty())
    return count;
  int64_t span = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    span = checkedAdd(span, checkedMul(shape[axis] - 1, strides[axis]));
  return span;
}

} // namespace warpfold
