// The reference is checked against sums done here, and its tolerances from both sides: legal ways
// to compute a result must pass, and small faults must not.

#include "warpfold/Reference/Reference.h"

#include "warpfold/Runtime/Error.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfold {
namespace {

using enum ElementType;

HostTensor tensor(std::string_view type, const std::vector<double> &values) {
  HostTensor made(parseTensorType(type));
  for (int64_t index = 0; index < made.size(); ++index)
    made.set(index, values[index % values.size()]);
  return made;
}

HostTensor random(std::string_view type, uint64_t seed = 1) {
  return HostTensor::random(parseTensorType(type), seed);
}

std::vector<ExpectedOutput> expect(const std::string &source, const std::vector<HostTensor> &inputs,
                                   const std::vector<ElementType> &results, int written = -1) {
  Program program{.function = "f", .source = source};
  for (const HostTensor &input : inputs)
    program.parameters.push_back(
        {.type = input.type(), .isWritten = int(program.parameters.size()) == written});
  for (ElementType element : results)
    program.results.push_back({element});
  return computeReference(program, inputs);
}

bool passes(const HostTensor &got, const std::vector<ExpectedOutput> &expected) {
  return !findMismatch({&got, 1}, expected);
}

/// `x * y` is computed in `element` and summed in f32.
std::string dot(const std::string &element) {
  return concat("!t = ", element, R"(
    func.func @f(%x: tensor<?x!t>, %y: tensor<?x!t>) -> tensor<f32> {
      %zero = arith.constant dense<0.0> : tensor<f32>
      %sum = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>,
                                              affine_map<(k) -> ()>],
                             iterator_types = ["reduction"]}
          ins(%x, %y : tensor<?x!t>, tensor<?x!t>) outs(%zero : tensor<f32>) {
      ^bb0(%a: !t, %b: !t, %acc: f32):
        %p = arith.mulf %a, %b : !t
        %wide = )",
                element == "f32" ? "arith.bitcast" : "arith.extf", R"( %p : !t to f32
        %s = arith.addf %acc, %wide : f32
        linalg.yield %s : f32
      } -> tensor<f32>
      return %sum : tensor<f32>
    })");
}

/// An f32 sum by `lanes` accumulators.
HostTensor sumOf(const std::vector<float> &terms, size_t lanes) {
  std::vector<float> partial(lanes);
  for (size_t index = 0; index < terms.size(); ++index)
    partial[index % lanes] += terms[index];
  return tensor("f32", {std::accumulate(partial.begin(), partial.end(), 0.0F)});
}

std::vector<float> products(const HostTensor &x, const HostTensor &y, ElementType rounding) {
  std::vector<float> terms(x.size());
  for (int64_t index = 0; index < x.size(); ++index)
    terms[index] = float(decode(rounding, encode(rounding, x.get(index) * y.get(index))));
  return terms;
}

void checkDot(const HostTensor &x, const HostTensor &y) {
  auto expected = expect(dot(std::string(typeName(x.element()))), {x, y}, {F32});
  for (ElementType rounding : {x.element(), F32})
    for (size_t lanes : {1, 32, 1024})
      EXPECT_TRUE(passes(sumOf(products(x, y, rounding), lanes), expected)) << lanes << " lanes";
  std::vector<float> terms = products(x, y, F32);
  float &typical = *std::ranges::find_if(
      terms, [](float term) { return std::abs(term) > 0.25 && std::abs(term) < 0.35; });
  typical *= 2;
  EXPECT_FALSE(passes(sumOf(terms, 32), expected)) << "a doubled term";
  typical = 0;
  EXPECT_FALSE(passes(sumOf(terms, 32), expected)) << "a dropped term";
}

TEST(Tolerance, FindsOneTermAmongHalfAMillion) {
  checkDot(random("500000xf32", 1), random("500000xf32", 2));
}

TEST(Tolerance, FindsOneTermAmongPositiveOnes) {
  checkDot(random("16384xf32"), random("16384xf32"));
}

TEST(Tolerance, FindsOneTermAmongF16Products) {
  checkDot(random("14336xf16", 1), random("14336xf16", 2));
}

TEST(Tolerance, AllowsEqualProductsToRoundAlike) {
  HostTensor x = tensor("4096xf16", {0.1}), y = tensor("4096xf16", {0.7});
  auto expected = expect(dot("f16"), {x, y}, {F32});
  EXPECT_TRUE(passes(sumOf(products(x, y, F16), 32), expected));
  EXPECT_TRUE(passes(sumOf(products(x, y, F32), 32), expected));
}

TEST(Tolerance, AllowsEqualTermsToDriftOnlyWhereTheyDo) {
  std::string source = R"(
    func.func @f(%x: tensor<20000xf32>) -> tensor<f32> {
      %zero = arith.constant dense<0.0> : tensor<f32>
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<20000xf32>) outs(%zero : tensor<f32>)
          dimensions = [0]
      return %sum : tensor<f32>
    })";
  auto expected = expect(source, {tensor("20000xf32", {0.1})}, {F32});
  for (size_t lanes : {1, 2, 3, 32})
    EXPECT_TRUE(passes(sumOf(std::vector(20000, 0.1F), lanes), expected)) << lanes << " lanes";
  EXPECT_FALSE(passes(tensor("f32", {19999}), expect(source, {tensor("20000xf32", {1})}, {F32})));
}

TEST(Tolerance, RefusesNarrowerArithmetic) {
  HostTensor x = random("1024xf32", 1), y = random("1024xf32", 2);
  EXPECT_FALSE(passes(sumOf(products(x, y, F16), 32), expect(dot("f32"), {x, y}, {F32})));
}

TEST(Tolerance, NanAndInfinityMustMatch) {
  for (double special : {double(NAN), HUGE_VAL, -HUGE_VAL}) {
    auto expected =
        expect(dot("f32"), {tensor("3xf32", {1, special, 2}), tensor("3xf32", {1})}, {F32});
    for (double got : {double(NAN), HUGE_VAL, -HUGE_VAL, 3.0})
      EXPECT_EQ(passes(tensor("f32", {got}), expected),
                got == special || (std::isnan(got) && std::isnan(special)))
          << got << " for " << special;
  }
  auto finite = expect(dot("f32"), {tensor("3xf32", {1}), tensor("3xf32", {1})}, {F32});
  EXPECT_FALSE(passes(tensor("f32", {NAN}), finite));
}

TEST(Tolerance, AnIntegerIsFreeOnlyWhereRoundingDecidesIt) {
  auto expected = expect(R"(
    func.func @f(%x: tensor<2x2xf32>) -> tensor<2xi32> {
      %zero = arith.constant dense<0.0> : tensor<2xf32>
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<2x2xf32>) outs(%zero : tensor<2xf32>)
          dimensions = [1]
      %whole = arith.fptosi %sum : tensor<2xf32> to tensor<2xi32>
      return %whole : tensor<2xi32>
    })",
                         {tensor("2x2xf32", {0.3, 0.7, 2.25, 0.25})}, {I32});
  EXPECT_TRUE(passes(tensor("2xi32", {1, 2}), expected));
  EXPECT_TRUE(passes(tensor("2xi32", {0, 2}), expected));
  EXPECT_FALSE(passes(tensor("2xi32", {1, 3}), expected));
}

TEST(Reference, SumsHalvesWithoutLosingSmallTerms) {
  auto expected = expect(R"(
    func.func @f(%x: tensor<5000xf16>, %start: tensor<f16>) -> tensor<f16> {
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<5000xf16>) outs(%start : tensor<f16>)
          dimensions = [0]
      return %sum : tensor<f16>
    })",
                         {tensor("5000xf16", {1}), tensor("f16", {8})}, {F16});
  EXPECT_EQ(expected[0].values.get(0), 5008);
}

TEST(Reference, ComputesSoftmaxTightly) {
  auto expected = expect(R"(
    func.func @f(%x: memref<3xf32>, %y: memref<3xf32>) {
      linalg.softmax dimension(0) ins(%x : memref<3xf32>) outs(%y : memref<3xf32>)
      return
    })",
                         {tensor("3xf32", {0, std::log(3.0), -HUGE_VAL}), random("3xf32")}, {}, 1);
  EXPECT_TRUE(passes(tensor("3xf32", {0.25, 0.75, 0}), expected));
  EXPECT_FALSE(passes(tensor("3xf32", {0.25, 0.75001, 0}), expected));
  EXPECT_FALSE(passes(tensor("3xf32", {0.25, 0.75, 1e-20}), expected));
}

TEST(Reference, CarriesToleranceRoundALoopInABody) {
  auto expected = expect(R"(
    func.func @f(%x: tensor<1xf16>, %n: index) -> tensor<1xf16> {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %power = linalg.map ins(%x : tensor<1xf16>) outs(%x : tensor<1xf16>) (%a: f16, %old: f16) {
        %last = scf.for %i = %zero to %n step %one iter_args(%p = %a) -> f16 {
          %next = arith.mulf %p, %a : f16
          scf.yield %next : f16
        }
        linalg.yield %last : f16
      }
      return %power : tensor<1xf16>
    })",
                         {tensor("1xf16", {1.03125}), tensor("i64", {19})}, {F16});
  EXPECT_TRUE(passes(tensor("1xf16", {std::pow(1.03125, 20)}), expected));
  EXPECT_FALSE(passes(tensor("1xf16", {std::pow(1.03125, 19)}), expected));
}

TEST(Reference, WritesStridedViewsInPlace) {
  auto expected = expect(R"(
    !all = memref<?x2xi32, strided<[3, ?], offset: ?>>
    !column = memref<2xi32, strided<[3], offset: ?>>
    func.func @other() { return }
    func.func @f(%x: !all, %step: i32) {
      %column = memref.subview %x[1, 1] [2, 1] [1, 1] : !all to !column
      linalg.map outs(%column : !column) (%old: i32) {
        %new = arith.addi %old, %step : i32
        linalg.yield %new : i32
      }
      return
    })",
                         {tensor("3x2xi32", {1, 2, 3, 4, 5, 6}), tensor("i32", {10})}, {}, 0);
  EXPECT_EQ(expected[0].values, tensor("3x2xi32", {1, 2, 3, 14, 5, 16}));
  EXPECT_EQ(findMismatch(std::vector{tensor("3x2xi32", {1, 2, 3, 14, 5, 6})}, expected),
            "argument 0 differs from the reference in 1 of 6 elements\n"
            "  at [2, 1]: got 6, expected 16");
}

TEST(Reference, ConvertsSmallTypes) {
  auto expected = expect(R"(
    func.func @f(%a: tensor<3xi4>, %b: tensor<3xf8E4M3FN>, %c: tensor<3xf4E2M1FN>)
        -> (tensor<3xbf16>, tensor<3xf8E5M2>, tensor<3xi1>) {
      %x = arith.sitofp %a : tensor<3xi4> to tensor<3xbf16>
      %y = arith.extf %b : tensor<3xf8E4M3FN> to tensor<3xbf16>
      %z = arith.extf %c : tensor<3xf4E2M1FN> to tensor<3xbf16>
      %p = arith.mulf %x, %y : tensor<3xbf16>
      %q = arith.addf %p, %z : tensor<3xbf16>
      %r = arith.truncf %q : tensor<3xbf16> to tensor<3xf8E5M2>
      %s = arith.cmpf olt, %x, %z : tensor<3xbf16>
      return %q, %r, %s : tensor<3xbf16>, tensor<3xf8E5M2>, tensor<3xi1>
    })",
                         {tensor("3xi4", {-8, 7, -1}), tensor("3xf8E4M3FN", {1.5, -2, 0.25}),
                          tensor("3xf4E2M1FN", {6, -0.5, 1.5})},
                         {BF16, F8E5M2, I1});
  EXPECT_EQ(expected[0].values, tensor("3xbf16", {-6, -14.5, 1.25}));
  EXPECT_EQ(expected[1].values, tensor("3xf8E5M2", {-6, -14, 1.25}));
  EXPECT_EQ(expected[2].values, tensor("3xi1", {1, 0, 1}));
}

TEST(Reference, SurvivesBadIndicesDivisorsAndAsserts) {
  std::string source = R"(
    func.func @f(%i: index, %n: i32, %ok: i1) -> (i32, i32) {
      cf.assert %ok, "not ok"
      %table = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
      %entry = tensor.extract %table[%i] : tensor<3xi32>
      %quotient = arith.divsi %entry, %n : i32
      return %entry, %quotient : i32, i32
    })";
  auto entry = [&](double index, double ok) {
    return expect(source, {tensor("i64", {index}), tensor("i32", {0}), tensor("i1", {ok})},
                  {I32, I32})[0]
        .values.get(0);
  };
  EXPECT_EQ(entry(1e12, 1), 30);
  EXPECT_EQ(entry(-1e12, 1), 10);
  try {
    entry(0, 0);
    FAIL();
  } catch (const Error &error) {
    EXPECT_STREQ(error.what(), "assertion failed: not ok");
  }
}

TEST(Reference, RefusesInputsOfAnotherType) {
  EXPECT_THROW(expect(dot("f32"), {random("4xf16"), random("4xf16")}, {F32}), Error);
}

} // namespace
} // namespace warpfold
