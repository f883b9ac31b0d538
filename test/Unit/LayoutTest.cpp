#include "warpfold/Schedule/Distribution.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace warpfold {
namespace {

/// Two parallel loops, then the reduction.
constexpr int kLoops = 3, kReduction = 2;
constexpr unsigned kSeeds = 90;

/// A layout whose digits cover each loop once. As after a sweep, no register is on the reduction.
Layout randomLayout(std::mt19937 &random) {
  Layout layout;
  Point steps(kLoops, 1);
  auto add = [&](Digits &digits, int loop, int64_t size) {
    digits.push_back({loop, size, loop == Digit::kCopy ? 0 : steps[loop]});
    if (loop != Digit::kCopy)
      steps[loop] *= size;
  };
  auto upTo = [&](int most) { return 1 + static_cast<int>(random() % most); };
  add(layout.registers, 0, upTo(4));
  add(layout.registers, 1, upTo(2));
  for (int bit = 0; bit < 4; ++bit)
    add(layout.lanes, std::min(upTo(5) - 2, kReduction), 2);
  add(layout.warps, kReduction, upTo(6));
  add(layout.warps, upTo(2) - 1, upTo(2));
  return layout;
}

struct Place {
  int64_t warp, lane, number;
  auto operator<=>(const Place &) const = default;
};

std::map<Place, Point> pointsOf(const Layout &layout) {
  std::map<Place, Point> points;
  Digits all;
  for (const Digits &digits : {layout.registers, layout.lanes, layout.warps})
    all.append(digits);
  int64_t registers = countOf(layout.registers), lanes = countOf(layout.lanes);
  for (int64_t flat = 0; flat < countOf(all); ++flat)
    points[{flat / registers / lanes, flat / registers % lanes, flat % registers}] =
        pointOf(all, flat, kLoops);
  return points;
}

std::pair<int64_t, int64_t> outputOf(const Point &point) { return {point[0], point[1]}; }

/// The numbers of the original partial results that each register has combined.
using Parts = std::multiset<int64_t>;
using Workgroup = std::map<Place, Parts>;

Workgroup shuffle(const Exchange &step, const Workgroup &before) {
  std::map<Place, Point> from = pointsOf(step.from);
  Workgroup after;
  for (const auto &[place, point] : pointsOf(step.to))
    for (int64_t lane : {place.lane, place.lane ^ (1 << step.laneBit)})
      for (int64_t number = 0; number < countOf(step.from.registers); ++number)
        if (Place source{place.warp, lane, number}; outputOf(from.at(source)) == outputOf(point))
          after[place].insert(before.at(source).begin(), before.at(source).end());
  return after;
}

/// Each warp writes a part to shared memory, or each workgroup writes one for the others.
Workgroup throughMemory(const Exchange &step, llvm::ArrayRef<Workgroup> writers) {
  std::map<std::pair<int64_t, std::pair<int64_t, int64_t>>, Parts> memory;
  for (size_t rank = 0; rank < writers.size(); ++rank)
    for (const auto &[place, point] : pointsOf(step.from))
      memory[{step.kind == Exchange::Kind::Shared ? point[kReduction] : rank, outputOf(point)}] =
          writers[rank].at(place);
  EXPECT_EQ(std::ssize(memory), step.parts * step.slots);
  Workgroup after;
  for (const auto &[place, point] : pointsOf(step.to)) {
    Parts &held = after[place];
    for (int64_t part = point[kReduction]; part < step.parts; part += step.readerSpan(kReduction))
      held.merge(Parts(memory.at({part, outputOf(point)})));
  }
  return after;
}

TEST(Layout, ReadsANumberInItsDigits) {
  Digits lanes{{/*loop=*/1, 8, 4}, {/*loop=*/0, 4, 1}, {Digit::kCopy, 2, 0}};
  EXPECT_EQ(pointOf(lanes, 9, 2), Point({1, 4}));
  EXPECT_EQ(pointOf(lanes, 32 + 9, 2), Point({1, 4}));
}

TEST(Layout, VectorsAreOnlyTheNeighbours) {
  Layout layout{{{0, 4, 1}, {1, 2, 1}, {0, 3, 128}, {1, 2, 2}}};
  EXPECT_EQ(layout.vectors(3), Point({4, 4, 1}));
}

TEST(Layout, CoversEachPointOfItsTileEqually) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Layout layout = randomLayout(random);
    std::map<Point, int64_t> holders;
    for (const auto &[place, point] : pointsOf(layout))
      ++holders[point];
    ASSERT_EQ(std::ssize(holders), layout.tileSize(0) * layout.tileSize(1) * layout.tileSize(2));
    for (const auto &[point, count] : holders) {
      ASSERT_EQ(count, countAlong(layout.lanes, Digit::kCopy)) << "seed " << seed;
      for (int loop = 0; loop < kLoops; ++loop)
        ASSERT_LT(point[loop], layout.tileSize(loop)) << "seed " << seed;
    }
  }
}

TEST(Exchanges, CombineEveryPartExactlyOnce) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    Layout start = randomLayout(random);
    Schedule schedule;
    if (seed % 3 == 0)
      schedule.cluster = 1 << random() % 4;
    if (seed % 3 == 1)
      schedule.split = seed % 30 == 1 ? 70 : 2 + static_cast<int64_t>(random() % 9);
    bool spread = random() % 2 == 0;

    int64_t each = start.tileSize(kReduction), count = schedule.cluster * schedule.split;
    std::vector<Workgroup> workgroups(count);
    for (const auto &[place, point] : pointsOf(start))
      for (int64_t rank = 0; rank < count; ++rank)
        workgroups[rank][place] = {rank * each + point[kReduction]};

    Layout last = start;
    for (const Exchange &step : planExchanges(start, kReduction, schedule, spread)) {
      last = step.to;
      if (step.kind == Exchange::Kind::Shuffle || step.kind == Exchange::Kind::Shared)
        for (Workgroup &own : workgroups)
          own =
              step.kind == Exchange::Kind::Shuffle ? shuffle(step, own) : throughMemory(step, own);
      else
        workgroups = {throughMemory(step, workgroups)};
    }

    auto all = llvm::seq(count * each);
    std::set<std::pair<int64_t, int64_t>> outputs;
    std::map<Place, Point> before = pointsOf(start);
    ASSERT_EQ(workgroups.size(), 1U);
    for (const auto &[place, point] : pointsOf(last)) {
      ASSERT_EQ(workgroups[0][place], Parts(all.begin(), all.end()));
      ASSERT_TRUE(spread || outputOf(point) == outputOf(before.at(place)));
      outputs.insert(outputOf(point));
    }
    ASSERT_EQ(std::ssize(outputs), start.tileSize(0) * start.tileSize(1));
  }
}

} // namespace
} // namespace warpfold
