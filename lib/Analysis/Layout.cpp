#include "warpfold/Analysis/Layout.h"

#include "llvm/ADT/STLExtras.h"

namespace warpfold {

int64_t countOf(llvm::ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.size;
  return count;
}

Point pointOf(llvm::ArrayRef<Digit> digits, int64_t number, unsigned numLoops) {
  Point point(numLoops, 0);
  for (const Digit &digit : digits) {
    if (digit.loop != Digit::kCopy)
      point[digit.loop] += number % digit.size * digit.step;
    number /= digit.size;
  }
  return point;
}

int64_t Layout::tileSize(int loop) const {
  int64_t size = 1;
  for (const Digit &digit : llvm::concat<const Digit>(registers, lanes, warps))
    if (digit.loop == loop)
      size *= digit.size;
  return size;
}

} // namespace warpfold
