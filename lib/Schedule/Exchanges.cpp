#include "warpfold/Schedule/Distribution.h"

#include <numeric>

namespace warpfold {
namespace {

/// Reading a part costs far less than a round of shuffles, up to about this many.
constexpr int64_t kReadsPerThread = 4;
/// Tags double the bytes and must be cleared again, which for many parts costs more than a fence.
constexpr int64_t kMaxTaggedParts = 4096;

class Planner {
public:
  Planner(Layout start, int loop, bool spread)
      : layout(std::move(start)), loop(loop), spread(spread) {}

  /// Highest part first, here and in each read from memory. The tree of additions is then the same
  /// however the work is laid out, which is what batch invariance rests on.
  void shuffleLanes() {
    for (int bit = static_cast<int>(layout.lanes.size()); bit-- > 0;) {
      if (layout.lanes[bit].loop != loop)
        continue;
      Exchange step{Exchange::Kind::Shuffle, layout, {}, bit};
      for (auto [index, digit] : llvm::enumerate(layout.registers))
        if (spread && digit.size % 2 == 0)
          step.halvedDigit = static_cast<int>(index);
      layout.lanes[bit] = step.halvedDigit < 0 ? Digit{Digit::kCopy, 2, 0}
                                               : takeTop(layout.registers[step.halvedDigit], 2);
      finish(std::move(step));
    }
  }

  void combineWorkgroup() {
    shuffleLanes();
    int64_t parts = countAlong(layout.warps, loop);
    if (parts == 1)
      return;
    Exchange step = throughMemory(Exchange::Kind::Shared, parts);
    Digits warps;
    for (Digit digit : layout.warps) {
      for (Digit &held : llvm::reverse(layout.registers)) {
        if (int64_t share = std::gcd(digit.size, held.size);
            spread && digit.loop == loop && share > 1) {
          warps.push_back(takeTop(held, share));
          digit.size /= share;
        }
      }
      warps.push_back(digit.loop == loop ? Digit{Digit::kCopy, digit.size, 0} : digit);
    }
    layout.warps = warps;
    shareReads(layout.lanes, parts, 1, kReadsPerThread);
    finish(std::move(step));
    shuffleLanes();
  }

  void combineCluster(int64_t parts) {
    // Each workgroup finishes a share of the results, or one would have to take them all in.
    Digits dealt = layout.registers;
    for (Digit &held : llvm::reverse(layout.registers))
      if (int64_t share = std::gcd(parts / countOf(layout.ranks), held.size); spread && share > 1)
        layout.ranks.push_back(takeTop(held, share));
    Exchange step = throughMemory(Exchange::Kind::Cluster, parts);
    step.dealt = dealt;
    shareReads(layout.lanes, parts, 1, kReadsPerThread);
    finish(std::move(step));
    shuffleLanes();
  }

  void combineSplit(int64_t parts) {
    Exchange step = throughMemory(Exchange::Kind::Fenced, parts);
    if (parts * step.slots <= kMaxTaggedParts)
      step.kind = Exchange::Kind::Tagged;
    // Sharing among warps costs a barrier, so they help only where the lanes are too few.
    int64_t lanes = countAlong(layout.lanes, Digit::kCopy);
    int64_t span = shareReads(layout.warps, parts, 1, 4 * kReadsPerThread * lanes);
    shareReads(layout.lanes, parts, span, kReadsPerThread);
    finish(std::move(step));
    combineWorkgroup();
  }

  std::vector<Exchange> steps;

private:
  /// Cuts the top `size` values off a digit, as a digit of their own.
  static Digit takeTop(Digit &digit, int64_t size) {
    digit.size /= size;
    return {digit.loop, size, digit.step * digit.size};
  }

  Exchange throughMemory(Exchange::Kind kind, int64_t parts) const {
    Exchange step{kind, layout};
    step.parts = parts, step.slots = 1;
    for (const Digit &digit :
         llvm::concat<const Digit>(layout.registers, layout.lanes, layout.warps))
      step.slots *= digit.loop == loop || digit.loop == Digit::kCopy ? 1 : digit.size;
    return step;
  }

  /// Has threads that hold copies read different parts, and gives how many they then span.
  int64_t shareReads(Digits &digits, int64_t parts, int64_t span, int64_t readsPerThread) const {
    for (size_t index = 0; index < digits.size(); ++index) {
      if (digits[index].loop != Digit::kCopy || digits[index].size % 2 != 0 ||
          span * readsPerThread >= parts)
        continue;
      Digit rest{Digit::kCopy, digits[index].size / 2, 0};
      digits[index] = {loop, 2, span};
      span *= 2;
      if (rest.size > 1)
        digits.insert(digits.begin() + index + 1, rest);
    }
    return span;
  }

  void finish(Exchange step) {
    step.to = layout;
    steps.push_back(std::move(step));
  }

  Layout layout;
  int loop;
  bool spread;
};

} // namespace

int64_t Exchange::readerSpan(int reductionLoop) const { return to.tileSize(reductionLoop); }

int64_t Exchange::sharedBytes(int64_t words) const {
  // Through global memory, one word tells the workgroup whether it arrived last.
  int64_t count = kind == Kind::Tagged || kind == Kind::Fenced ? 1 : parts * slots * words;
  int64_t mailbox = kind == Kind::Cluster ? kWidestAccessBytes : 0;
  return words == 0 ? 0
                    : mailbox + static_cast<int64_t>(llvm::alignTo(4 * count, kWidestAccessBytes));
}

std::vector<Exchange> planExchanges(Layout start, int reductionLoop, const Schedule &schedule,
                                    bool spread) {
  // Parts are numbered from here on, whatever stretch of the loop each came from.
  for (Digit &digit : start.warps)
    digit.step = digit.loop == reductionLoop ? 1 : digit.step;
  Planner planner(std::move(start), reductionLoop, spread);
  planner.combineWorkgroup();
  if (schedule.cluster > 1)
    planner.combineCluster(schedule.cluster);
  if (schedule.split > 1)
    planner.combineSplit(schedule.split);
  return std::move(planner.steps);
}

} // namespace warpfold
