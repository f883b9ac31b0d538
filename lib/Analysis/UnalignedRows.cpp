#include "warpfold/Analysis/KernelInfo.h"

#include <numeric>

using namespace mlir;

namespace warpfold {

std::optional<UnalignedRows> UnalignedRows::find(KernelInfo &info) {
  std::optional<int64_t> length = info.reduces.empty() ? 0 : info.extents.back().asConstant();
  if (length.value_or(0) == 0 || info.keepsOrder() || info.hasOrderedFold)
    return std::nullopt;
  for (Operation &op : *info.kernel.getBody())
    if (info.isSwept(&op) && !isa<LoadOp, StoreOp, ReduceOp, IndexOp>(op) &&
        (!isPure(&op) || op.getNumRegions() > 0))
      return std::nullopt;

  std::optional<UnalignedRows> rows;
  for (const Access &access : info.accesses) {
    if (!info.isSwept(access.op))
      continue;
    auto type = cast<MemRefType>(access.buffer.getType());
    Index start = access.offset - info.loops.back();
    if (access.isGathered || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
        type.getElementTypeBitWidth() != 8 * access.elementBytes ||
        alignmentOf(access.buffer) < kWidestAccessBytes || start.divisor() % *length != 0 ||
        info.indices.dependsOn(start, info.loops.back()) || (rows && start != rows->start))
      return std::nullopt;
    int64_t widest = std::gcd(type.getNumElements(), kWidestAccessBytes / access.elementBytes);
    rows = {start, *length, rows ? std::gcd(rows->widest, widest) : widest};
  }
  return rows && *length % rows->widest != 0 ? rows : std::nullopt;
}

int64_t UnalignedRows::alignmentFor(int64_t vector) const {
  int64_t alignment = std::gcd(vector, widest);
  return length % alignment == 0 ? 1 : alignment;
}

int64_t UnalignedRows::leadFor(int64_t vector) const {
  return alignmentFor(vector) - std::gcd(alignmentFor(vector), length);
}

} // namespace warpfold
