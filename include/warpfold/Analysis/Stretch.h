#pragma once

#include <cstdint>
#include <optional>

namespace warpfold {

struct Access;
class KernelInfo;

/// The unbroken stretch of memory that lanes side by side along the reduction loop read with one
/// load and its neighbours, each lane a long part of it, as when they decode records.
struct Stretch {
  /// Nothing unless the lanes' parts follow each other, and together are whole aligned chunks.
  static std::optional<Stretch> find(KernelInfo &info, const Access &load, int64_t vector,
                                     int64_t lanes);

  /// The load that reads its first element.
  const Access *first;
  int64_t bytes, lanes;
};

} // namespace warpfold
