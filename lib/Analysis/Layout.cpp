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

int64_t numberAt(llvm::ArrayRef<Digit> digits, const Point &point) {
  int64_t number = 0;
  for (const Digit &digit : llvm::reverse(digits))
    number =
        number * digit.size + (digit.loop < 0 ? 0 : point[digit.loop] / digit.step % digit.size);
  return number;
}

int64_t countAlong(llvm::ArrayRef<Digit> digits, int loop) {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.loop == loop ? digit.size : 1;
  return count;
}

int64_t Layout::tileSize(int loop) const {
  return countAlong(registers, loop) * countAlong(lanes, loop) * countAlong(warps, loop);
}

Point Layout::vectors(unsigned numLoops) const {
  Point vectors(numLoops, 1);
  for (const Digit &digit : registers)
    if (digit.loop != Digit::kCopy && digit.step == vectors[digit.loop])
      vectors[digit.loop] *= digit.size;
  return vectors;
}

} // namespace warpfold
