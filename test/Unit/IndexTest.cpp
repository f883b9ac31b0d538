#include "warpfold/Analysis/Index.h"

#include "llvm/Support/MathExtras.h"

#include <functional>
#include <gtest/gtest.h>
#include <random>

namespace warpfold {
namespace {

/// A value for each variable, in the order that they were made.
using Values = std::vector<int64_t>;

/// An index, beside plain arithmetic that gives the same number.
struct Sample {
  Index index;
  std::function<int64_t(const Values &)> expected;
};

/// Random indices in one size and three loops, the first of which runs up to that size.
class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {
    variables.push_back(algebra.addVariable());
    variables.push_back(algebra.addVariable(variables[0]));
    for (int64_t &limit : limits) {
      limit = pick(2, 8);
      variables.push_back(algebra.addVariable(limit));
    }
  }

  Sample make(int depth) {
    if (depth == 0) {
      if (pick(0, 5) == 0)
        return constant(pick(-9, 20));
      return variable(pick(0, 3));
    }
    Sample a = make(depth - 1), b = make(static_cast<int>(pick(0, depth - 1)));
    Sample factor = pick(0, 3) == 0 ? variable(0) : constant(pick(1, 4) << pick(0, 2));
    auto floorDiv = [](int64_t n, int64_t d) { return llvm::divideFloorSigned(n, d); };
    auto ceilDiv = [](int64_t n, int64_t d) { return llvm::divideCeilSigned(n, d); };
    auto mod = [](int64_t n, int64_t d) { return llvm::mod(n, d); };
    switch (pick(0, 6)) {
    case 0:
      return apply(a.index - b.index, a, b, std::minus<>());
    case 1:
    case 2:
      return apply(algebra.floorDiv(a.index, factor.index), a, factor, floorDiv);
    case 3:
      return apply(algebra.mod(a.index, factor.index), a, factor, mod);
    case 4:
      return apply(algebra.ceilDiv(a.index, factor.index), a, factor, ceilDiv);
    default:
      a = apply(a.index * factor.index, a, factor, std::multiplies<>());
      return apply(a.index + b.index, a, b, std::plus<>());
    }
  }

  std::vector<Values> allPoints() const {
    std::vector<Values> points;
    for (int64_t size : {1, 2, 5})
      for (int64_t flat = 0; flat < size * limits[0] * limits[1]; ++flat)
        points.push_back({size, flat % size, flat / size % limits[0], flat / size / limits[0]});
    return points;
  }

  int64_t evaluate(const Index &index, const Values &values) const {
    int64_t sum = 0;
    for (const Index::Term &term : index.getTerms()) {
      int64_t product = term.coefficient;
      for (Atom atom : term.atoms) {
        const IndexAlgebra::Quotient *quotient = algebra.asQuotient(atom);
        product *= quotient ? llvm::divideFloorSigned(evaluate(quotient->numerator, values),
                                                      evaluate(quotient->denominator, values))
                            : values[atom];
      }
      sum += product;
    }
    return sum;
  }

  int64_t pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }

  IndexAlgebra algebra;
  Indices variables;
  int64_t limits[2] = {};

private:
  static Sample constant(int64_t value) {
    return {value, [=](const Values &) { return value; }};
  }
  Sample variable(int64_t number) const {
    return {variables[number], [=](const Values &values) { return values[number]; }};
  }
  template <typename Function>
  static Sample apply(const Index &index, const Sample &a, const Sample &b, Function function) {
    return {index, [=](const Values &at) { return function(a.expected(at), b.expected(at)); }};
  }

  std::mt19937 random;
};

constexpr unsigned kSeeds = 1500;

TEST(Index, SimplifyingKeepsTheValue) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    Sample sample = generator.make(4);
    for (const Values &point : generator.allPoints())
      ASSERT_EQ(generator.evaluate(sample.index, point), sample.expected(point)) << "seed " << seed;
  }
}

TEST(Index, WhatIsProvedHolds) {
  int signsProved = 0, rangesProved = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    Sample sample = generator.make(3);
    int64_t limit = generator.pick(1, 40), divisor = sample.index.divisor();
    bool isNonNegative = generator.algebra.isNonNegative(sample.index);
    bool isInRange = generator.algebra.isInRange(sample.index, limit);
    signsProved += isNonNegative, rangesProved += isInRange;
    for (const Values &point : generator.allPoints()) {
      int64_t value = sample.expected(point);
      ASSERT_TRUE(value >= 0 || !(isNonNegative || isInRange)) << "seed " << seed;
      ASSERT_TRUE(value < limit || !isInRange) << "seed " << seed;
      ASSERT_EQ(divisor == 0 ? value : value % divisor, 0) << "seed " << seed;
    }
  }
  EXPECT_GT(signsProved, 100);
  EXPECT_GT(rangesProved, 100);
}

TEST(Index, SubstitutingIsEvaluatingInTwoSteps) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    Sample outer = generator.make(3), inner = generator.make(2);
    int64_t limit = generator.limits[1];
    Index composed = generator.algebra.substitute(outer.index, generator.variables[3],
                                                  generator.algebra.mod(inner.index, limit));
    for (const Values &point : generator.allPoints()) {
      Values moved = point;
      moved[3] = llvm::mod(inner.expected(point), limit);
      ASSERT_EQ(generator.evaluate(composed, point), outer.expected(moved)) << "seed " << seed;
    }
  }
}

TEST(Index, ReshapingThereAndBackCancels) {
  IndexAlgebra algebra;
  Indices shape{algebra.addVariable(), 6, 1, algebra.addVariable(), 4}, position;
  for (const Index &extent : shape)
    position.push_back(algebra.addVariable(extent));
  EXPECT_EQ(algebra.delinearize(IndexAlgebra::linearize(position, shape), shape), position);
  Index flat = algebra.addVariable(productOf(shape));
  EXPECT_EQ(IndexAlgebra::linearize(algebra.delinearize(flat, shape), shape), flat);
}

TEST(Index, RangesRemoveADivision) {
  IndexAlgebra algebra;
  Index tile = algebra.addVariable(), lane = algebra.addVariable(4), wider = algebra.addVariable(5);
  EXPECT_EQ(algebra.floorDiv(tile * 128 + lane * 32 + 5, 128), tile);
  EXPECT_TRUE(algebra.dependsOn(algebra.floorDiv(tile * 128 + wider * 32 + 5, 128), wider));
}

} // namespace
} // namespace warpfold
