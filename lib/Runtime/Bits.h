#pragma once

#include <bit>
#include <cstdint>

namespace warpfold {

static_assert(std::endian::native == std::endian::little, "GPUs and our files are little-endian");

/// `width` is from 1 to 64.
inline uint64_t zeroExtend(uint64_t bits, unsigned width) { return bits & ~0ULL >> (64 - width); }
inline int64_t signExtend(uint64_t bits, unsigned width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

} // namespace warpfold
