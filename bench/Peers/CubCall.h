#pragma once

#include <cstddef>
#include <cstdint>

/// The argument of `callCub`. With null scratch memory, the call only sets `scratchBytes`.
struct CubCall {
  /// `sum`, `scan`, `select` or `sort`, and a name such as `i32`.
  const char *op, *type;
  bool hasWideOffsets;
  int64_t count;
  /// A select keeps the elements below this, and writes how many to `kept`.
  double bound;
  const void *input;
  void *output, *kept, *stream, *scratch;
  size_t scratchBytes;
};
