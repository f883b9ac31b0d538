#pragma once

#include "warpfold/Runtime/Shape.h"

#include <cstddef>

namespace warpfold {

/// A row-major tensor in host memory, stored as on a device: sub-byte elements are packed, the
/// first in the lowest bits. A scalar is a tensor of rank 0.
class HostTensor {
public:
  /// All zero bits. Throws if it does not fit in memory.
  explicit HostTensor(TensorType type);

  /// The same data for the same seed on every machine. Floats lie in [-1, 1], integers of up to
  /// 32 bits cover their range, and 64-bit ones cover that of 32 bits.
  static HostTensor random(TensorType type, uint64_t seed);

  /// Gathers the elements that `strides` picks from `storage`.
  static HostTensor fromStrided(TensorType type, ShapeRef strides,
                                std::span<const std::byte> storage);

  /// The elements laid out by `strides`, with zero bits in the gaps.
  std::vector<std::byte> toStrided(ShapeRef strides) const;

  const TensorType &type() const { return tensorType; }
  ElementType element() const { return tensorType.element; }
  const Shape &shape() const { return tensorType.shape; }
  /// The number of elements.
  int64_t size() const { return count; }

  std::span<std::byte> bytes() { return storage; }
  std::span<const std::byte> bytes() const { return storage; }

  /// One element by its row-major position, as zero-extended bits or as a number.
  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  double get(int64_t index) const { return decode(element(), getBits(index)); }
  void set(int64_t index, double value) { setBits(index, encode(element(), value)); }

  /// Zeroes the unused bits of the last byte, for after a write through `bytes`.
  void clearPadding();

  /// Equal types and equal bits.
  bool operator==(const HostTensor &) const = default;

private:
  TensorType tensorType;
  int64_t count;
  std::vector<std::byte> storage;
};

/// Reads the bytes of a .npy file whose elements are to be `element`. A type that numpy lacks is
/// its bits in the smallest unsigned integer, or as `ml_dtypes` saves it. Throws if the file is
/// malformed or holds another type. `name` is for messages.
HostTensor parseNpy(std::string_view bytes, ElementType element, std::string_view name);

/// The bytes of a .npy file.
std::string toNpy(const HostTensor &tensor);

} // namespace warpfold
