#include "warpfold/Runtime/HostTensor.h"

#include "Bits.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace warpfold {
namespace {

uint64_t loadElement(const std::byte *data, unsigned width, int64_t index) {
  if (width < 8)
    return zeroExtend(static_cast<uint64_t>(data[index * width / 8]) >> (index * width % 8), width);
  uint64_t bits = 0;
  std::memcpy(&bits, data + index * (width / 8), width / 8);
  return bits;
}

void storeElement(std::byte *data, unsigned width, int64_t index, uint64_t bits) {
  if (width >= 8) {
    std::memcpy(data + index * (width / 8), &bits, width / 8);
    return;
  }
  uint64_t change = zeroExtend(loadElement(data, width, index) ^ bits, width);
  data[index * width / 8] ^= static_cast<std::byte>(change << (index * width % 8));
}

/// Calls `visit(position, offset)` for each element, in row-major order.
template <typename Visit>
void forEachOffset(ShapeRef shape, ShapeRef strides, Visit visit) {
  Shape rowMajor;
  int64_t count = elementCount(shape), offset = 0;
  if (strides.empty() && count)
    strides = rowMajor = rowMajorStrides(shape);
  Shape index(shape.size());
  for (int64_t position = 0; position < count; ++position) {
    visit(position, offset);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (shape[axis] - 1);
      index[axis] = 0;
    }
  }
}

/// Linux grants more memory than it has and then kills the process, so ask only for what exists.
std::vector<std::byte> allocateZeros(const TensorType &type, int64_t elements) {
  static const int64_t kHostBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t bytes = storageBytes(type.element, elements);
  auto tooLarge = [&] {
    return Error("out of host memory: a ", toString(type), " tensor needs ", bytes, " bytes");
  };
  if (bytes > kHostBytes)
    throw tooLarge();
  try {
    return std::vector<std::byte>(bytes);
  } catch (const std::bad_alloc &) {
    throw tooLarge();
  }
}

/// The SplitMix64 finalizer. The standard library's distributions differ between platforms, and
/// its engines are several times slower.
uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// Fills `bytes` with words of elements that `shapeWord` makes from 64 random bits.
template <typename ShapeWord>
void fillWords(std::span<std::byte> bytes, uint64_t seed, ShapeWord shapeWord) {
  uint64_t state = mix(seed);
  auto next = [&]() -> uint64_t { return shapeWord(mix(state += 0x9e3779b97f4a7c15)); };
  size_t whole = bytes.size() / 8 * 8;
  for (size_t offset = 0; offset < whole; offset += 8) {
    uint64_t word = next();
    std::memcpy(&bytes[offset], &word, 8);
  }
  if (uint64_t word = next(); whole < bytes.size())
    std::memcpy(&bytes[whole], &word, bytes.size() - whole);
}

/// Floats of 16 bits or fewer come from a table of evenly spaced values.
template <unsigned Width>
void fillNarrowFloats(std::span<std::byte> bytes, uint64_t seed, ElementType type) {
  constexpr unsigned kEntries = 1U << std::min(Width, 12U);
  uint16_t table[kEntries];
  for (unsigned entry = 0; entry < kEntries; ++entry)
    table[entry] = encode(type, (2.0 * entry + 1) / kEntries - 1);
  fillWords(bytes, seed, [&](uint64_t bits) {
    uint64_t word = 0;
    for (unsigned shift = 0; shift < 64; shift += Width)
      word |= static_cast<uint64_t>(table[(bits >> shift) % kEntries]) << shift;
    return word;
  });
}

void fillRandom(std::span<std::byte> bytes, uint64_t seed, ElementType type) {
  auto toFloat = [](uint64_t bits) -> uint64_t {
    return std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(bits)) * 0x1p-31F);
  };
  if (type == ElementType::I64)
    fillWords(bytes, seed, [](uint64_t bits) { return signExtend(bits, 32); });
  else if (!isFloat(type))
    fillWords(bytes, seed, [](uint64_t bits) { return bits; });
  else if (type == ElementType::F64)
    fillWords(bytes, seed, [](uint64_t bits) {
      return std::bit_cast<uint64_t>(static_cast<double>(signExtend(bits, 64)) * 0x1p-63);
    });
  else if (type == ElementType::F32)
    fillWords(bytes, seed,
              [&](uint64_t bits) { return toFloat(bits) | toFloat(bits >> 32) << 32; });
  else if (bitWidth(type) == 16)
    fillNarrowFloats<16>(bytes, seed, type);
  else if (bitWidth(type) == 8)
    fillNarrowFloats<8>(bytes, seed, type);
  else
    fillNarrowFloats<4>(bytes, seed, type);
}

} // namespace

HostTensor::HostTensor(TensorType type)
    : tensorType(std::move(type)), count(elementCount(tensorType.shape)),
      storage(allocateZeros(tensorType, count)) {}

HostTensor HostTensor::random(TensorType type, uint64_t seed) {
  HostTensor tensor(std::move(type));
  fillRandom(tensor.storage, seed, tensor.element());
  tensor.clearPadding();
  return tensor;
}

HostTensor HostTensor::fromStrided(TensorType type, ShapeRef strides,
                                   std::span<const std::byte> storage) {
  int64_t needed = storageBytes(type.element, spannedElements(type.shape, strides));
  if (std::ssize(storage) < needed)
    throw Error("a strided ", toString(type), " tensor needs ", needed, " bytes, but has ",
                storage.size());
  HostTensor tensor(std::move(type));
  unsigned width = bitWidth(tensor.element());
  forEachOffset(tensor.shape(), strides, [&](int64_t position, int64_t offset) {
    storeElement(tensor.storage.data(), width, position,
                 loadElement(storage.data(), width, offset));
  });
  return tensor;
}

std::vector<std::byte> HostTensor::toStrided(ShapeRef strides) const {
  std::vector<std::byte> strided = allocateZeros(tensorType, spannedElements(shape(), strides));
  unsigned width = bitWidth(element());
  forEachOffset(shape(), strides, [&](int64_t position, int64_t offset) {
    storeElement(strided.data(), width, offset, loadElement(storage.data(), width, position));
  });
  return strided;
}

uint64_t HostTensor::getBits(int64_t index) const {
  return loadElement(storage.data(), bitWidth(element()), index);
}

void HostTensor::setBits(int64_t index, uint64_t bits) {
  storeElement(storage.data(), bitWidth(element()), index, bits);
}

void HostTensor::clearPadding() {
  if (unsigned used = count % 8 * bitWidth(element()) % 8)
    storage.back() &= static_cast<std::byte>(zeroExtend(0xff, used));
}

} // namespace warpfold
