#pragma once

#include "warpfold/Runtime/ElementType.h"

#include <span>
#include <string>
#include <vector>

namespace warpfold {

/// Extents, or strides in elements, outermost first.
using Shape = std::vector<int64_t>;
using ShapeRef = std::span<const int64_t>;

/// An extent or stride that is given at launch.
inline constexpr int64_t kDynamic = -1;

/// The most axes of an argument or result.
inline constexpr size_t kMaxRank = 32;

struct TensorType {
  ElementType element = ElementType::F32;
  Shape shape;

  bool isStatic() const;
  /// Whether a tensor of that element type and shape has this type, whose extents may be dynamic.
  bool admits(ElementType givenElement, ShapeRef givenShape) const;
  bool operator==(const TensorType &) const = default;
};

/// Such as `4x?xf16`, or `f32` at rank 0.
std::string toString(const TensorType &type);

/// Reads a static type such as `517x1283xf32`. Throws if it is malformed or too large.
TensorType parseTensorType(std::string_view text);

/// Arithmetic on sizes, which throws on overflow.
int64_t checkedAdd(int64_t a, int64_t b);
int64_t checkedMul(int64_t a, int64_t b);
int64_t elementCount(ShapeRef shape);

Shape rowMajorStrides(ShapeRef shape);

/// The elements from the first to the last of a strided tensor, gaps included.
int64_t spannedElements(ShapeRef shape, ShapeRef strides);

} // namespace warpfold
