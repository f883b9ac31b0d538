#include "warpfold/Analysis/KernelInfo.h"

using namespace mlir;

namespace warpfold {

std::optional<Stretch> Stretch::find(KernelInfo &info, const Access &load, int64_t vector,
                                     int64_t lanes) {
  IndexValues &indices = info.indices;
  if (load.isGathered || alignmentOf(load.buffer) < kWidestAccessBytes ||
      info.extents.back().divisor() % (vector * lanes) != 0)
    return std::nullopt;
  auto group =
      llvm::filter_to_vector(llvm::make_pointer_range(info.accesses), [&](const Access *other) {
        return other == &load || (load.leader && other->leader == load.leader);
      });
  Index start = indices.addVariable() * vector;
  auto offsetAt = [&](const Access *access, const Index &point) {
    return indices.substitute(access->offset, info.loops.back(), point);
  };
  const Access *first = *llvm::min_element(group, [&](const Access *a, const Access *b) {
    return offsetAt(a, start).constantPart() < offsetAt(b, start).constantPart();
  });
  Index origin = offsetAt(first, start);
  int64_t count = (offsetAt(first, start + vector) - origin).asConstant().value_or(0);
  auto isAligned = [&](int64_t elements) {
    return elements * load.elementBytes % kWidestAccessBytes == 0;
  };
  if (count <= 0 || !isAligned(count * lanes) ||
      !isAligned(offsetAt(first, start * lanes).divisor()))
    return std::nullopt;

  // It is copied whole, so its last element must be one that is read.
  int64_t last = 0;
  for (const Access *access : group) {
    for (int64_t point = 0; point < vector; ++point) {
      int64_t at = (offsetAt(access, start + point) - origin).asConstant().value_or(-1);
      if (at < 0 || access->elementBytes != load.elementBytes)
        return std::nullopt;
      last = std::max(last, at);
    }
  }
  if (last + 1 != count)
    return std::nullopt;
  return Stretch{first, count * lanes * load.elementBytes, lanes};
}

} // namespace warpfold
