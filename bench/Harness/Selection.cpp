#include "Harness/Selection.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace warpfold::bench {

std::vector<Run> spreadRuns(int64_t extent, int64_t wanted) {
  constexpr int64_t kMaxRuns = 16;
  wanted = std::max<int64_t>(wanted, 2);
  if (wanted >= extent)
    return {{0, extent}};
  int64_t count = std::min(wanted, kMaxRuns), length = wanted / count, share = extent / count;
  std::mt19937_64 random(extent);
  std::vector<Run> runs{{0, length}};
  for (int64_t i = 1; i + 1 < count; ++i)
    runs.push_back({i * share + int64_t(random() % (share - length + 1)), length});
  runs.push_back({extent - length, length});
  return runs;
}

Selection Selection::all(const Shape &shape) { return {{{0, elementCount(shape)}}, shape}; }

Selection Selection::along(const Shape &shape, size_t axis, std::span<const Run> positions) {
  int64_t outer = elementCount(ShapeRef(shape).first(axis));
  int64_t inner = elementCount(ShapeRef(shape).subspan(axis + 1));
  Selection selection{{}, shape};
  selection.shape[axis] = 0;
  for (Run run : positions)
    selection.shape[axis] += run.count;
  for (int64_t i = 0; i < outer; ++i)
    for (Run run : positions)
      selection.runs.push_back({(i * shape[axis] + run.start) * inner, run.count * inner});
  return selection;
}

HostTensor Selection::gather(const HostTensor &tensor) const {
  HostTensor picked({tensor.element(), shape});
  int64_t bits = bitWidth(tensor.element()), at = 0;
  for (Run run : runs) {
    if (run.count && (at | run.start | run.count) * bits % 8 == 0)
      std::memcpy(&picked.bytes()[at * bits / 8], &tensor.bytes()[run.start * bits / 8],
                  run.count * bits / 8);
    else
      for (int64_t i = 0; i < run.count; ++i)
        picked.setBits(at + i, tensor.getBits(run.start + i));
    at += run.count;
  }
  return picked;
}

} // namespace warpfold::bench
