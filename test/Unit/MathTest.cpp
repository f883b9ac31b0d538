// Math functions and float conversions in kernels, against the host's libm and exact arithmetic.
#include "TestKernel.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace warpfold;
using enum ElementType;

namespace {

using Real = long double;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Elements cross memory as integers of at least a byte.
ElementType storageOf(ElementType type) {
  unsigned bits = bitWidth(type);
  return bits <= 8 ? I8 : bits == 16 ? I16 : bits == 32 ? I32 : I64;
}

/// IR that turns `value` from storage into `type` or back, as `result`.
std::string recast(std::string_view result, std::string_view value, ElementType type,
                   bool toStorage) {
  std::string_view name = typeName(type), storage = typeName(storageOf(type));
  auto cast = [](auto to, auto op, auto from, auto fromType, auto toType) {
    return concat(to, " = arith.", op, " ", from, " : ", fromType, " to ", toType, "\n");
  };
  if (bitWidth(type) >= 8)
    return cast(result, "bitcast", value, toStorage ? name : storage, toStorage ? storage : name);
  std::string middle = concat(result, "_bits"), bits = concat("i", bitWidth(type));
  return toStorage ? cast(middle, "bitcast", value, name, bits) +
                         cast(result, "extui", middle, bits, storage)
                   : cast(middle, "trunci", value, storage, bits) +
                         cast(result, "bitcast", middle, bits, name);
}

/// How many of `type`'s steps `actual` is from `exact`. Special values and signs must be the same.
double ulpsBetween(ElementType type, double actual, Real exact) {
  int precision = type == F64 ? 53 : type == F32 ? 24 : type == F16 ? 11 : 8;
  int leastExponent = type == F64 ? -1022 : type == F16 ? -14 : -126;
  double rounded = decode(type, encode(type, static_cast<double>(exact)));
  if (std::isnan(rounded) || std::isnan(actual))
    return std::isnan(rounded) == std::isnan(actual) ? 0 : kInfinity;
  if (std::signbit(rounded) != std::signbit(actual))
    return kInfinity;
  if (std::isinf(rounded) || std::isinf(actual))
    return rounded == actual ? 0 : kInfinity;
  int exponent = exact == 0 ? leastExponent : std::max(std::ilogb(exact), leastExponent);
  return static_cast<double>(std::ldexp(std::abs(actual - exact), precision - 1 - exponent));
}

/// Pairs of special values, then random bits, then numbers of everyday sizes.
std::vector<uint64_t> samples(ElementType type, bool isSecond) {
  const double specials[] = {0.0,        -0.0,         1,     -1,      0.5,  2,    -3,   kInfinity,
                             -kInfinity, std::nan(""), 1e-40, -1e-310, 88.7, -103, 3e38, 1000};
  std::vector<uint64_t> codes;
  for (double first : specials)
    for (double second : specials)
      codes.push_back(encode(type, isSecond ? second : first));
  std::mt19937_64 random(isSecond);
  while (codes.size() < 4096)
    codes.push_back(random() >> (64 - bitWidth(type)));
  while (codes.size() < 16384) {
    double unit = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
    codes.push_back(encode(type, std::ldexp(unit, static_cast<int>(random() % 10) - 2)));
  }
  return codes;
}

struct Function {
  /// The op and its operands, of `%x` and `%y`.
  std::string op;
  Real (*exact)(Real, Real);
  double ulps;
  /// Lines before the op and the types after its first, where `T` stands for the float type.
  std::string before, types;

  /// Defines `%r`.
  std::string text(ElementType type) const {
    std::string ops = concat(before, "\n%r = ", op, " : T", types, "\n");
    for (size_t at = 0; (at = ops.find('T')) != std::string::npos;)
      ops.replace(at, 1, typeName(type));
    return ops;
  }
};

#define UNARY(name, ulps) {"math." #name " %x", [](Real x, Real) { return std::name(x); }, ulps}
#define POWER(power, ulps)                                                                         \
  {"math.powf %x, %p", [](Real x, Real) { return std::pow(x, Real{power}); }, ulps,                \
   "%p = arith.constant " #power " : T"}

const std::vector<Function> kFunctions = {
    UNARY(acos, 2),
    UNARY(acosh, 2),
    UNARY(asin, 2),
    UNARY(asinh, 2),
    UNARY(atan, 2),
    UNARY(atanh, 2),
    UNARY(cbrt, 2),
    UNARY(ceil, 0),
    UNARY(cos, 2),
    UNARY(cosh, 3),
    UNARY(erf, 3),
    UNARY(erfc, 5),
    UNARY(exp, 3),
    UNARY(exp2, 3),
    UNARY(expm1, 2),
    UNARY(floor, 0),
    UNARY(log, 2),
    UNARY(log10, 2),
    UNARY(log1p, 2),
    UNARY(log2, 3),
    UNARY(round, 0),
    UNARY(sin, 2),
    UNARY(sinh, 2),
    UNARY(sqrt, 0.501),
    UNARY(tan, 3),
    UNARY(tanh, 4),
    UNARY(trunc, 0),
    POWER(0.0, 0),
    POWER(2.0, 0.501),
    POWER(3.0, 2),
    POWER(-1.0, 0.501),
    POWER(8.0, 7),
    POWER(0.5, 0.501),
    POWER(-0.5, 3),
    {"math.roundeven %x", [](Real x, Real) { return std::nearbyint(x); }, 0},
    {"math.rsqrt %x", [](Real x, Real) { return 1 / std::sqrt(x); }, 3},
    {"math.atan2 %x, %y", [](Real x, Real y) { return std::atan2(x, y); }, 3},
    {"math.powf %x, %y", [](Real x, Real y) { return std::pow(x, y); }, 2},
    {"math.fpowi %x, %n", [](Real x, Real) { return std::pow(x, -11); }, 2,
     "%n = arith.constant -11 : i64", ", i64"},
    {"math.copysign %x, %y", [](Real x, Real y) { return std::copysign(x, y); }, 0},
    {"arith.addf %x, %y", [](Real x, Real y) { return x + y; }, 0.501},
    {"arith.mulf %x, %y", [](Real x, Real y) { return x * y; }, 0.501},
    {"arith.divf %x, %y", [](Real x, Real y) { return x / y; }, 0.501},
    {"arith.remf %x, %y", [](Real x, Real y) { return std::fmod(x, y); }, 0},
    {"arith.maximumf %x, %y",
     [](Real x, Real y) { return std::isnan(x) || x > y || (x == y && std::signbit(y)) ? x : y; },
     0},
};

class Math : public KernelTest {
protected:
  /// Runs `ops`, which define `%r` from `%x` and `%y`, on each pair of codes.
  std::vector<uint64_t> map(const std::string &ops, ElementType from, ElementType to,
                            std::vector<uint64_t> xs, std::vector<uint64_t> ys = {}) {
    size_t count = xs.size();
    int64_t workgroups = static_cast<int64_t>(count + 63) / 64;
    std::vector buffers(2, zeros(storageOf(from), 64 * workgroups));
    buffers.push_back(zeros(storageOf(to), 64 * workgroups));
    ys.resize(count);
    for (int64_t i = 0; i < std::ssize(xs); ++i) {
      buffers[0].setBits(i, xs[i]);
      buffers[1].setBits(i, ys[i]);
    }
    std::string_view in = typeName(storageOf(from));
    std::string body =
        concat(load("%xs", "%b0", "%id", in), recast("%x", "%xs", from, false),
               load("%ys", "%b1", "%id", in), recast("%y", "%ys", from, false), ops, "\n",
               recast("%rs", "%r", to, true), store("%rs", "%b2", "%id", typeName(storageOf(to))));
    HostTensor out = run({body, workgroups}, buffers)[2];
    for (int64_t i = 0; i < std::ssize(xs); ++i)
      xs[i] = out.getBits(i);
    return xs;
  }

  void expectAccurate(const Function &function, ElementType type, const std::vector<uint64_t> &xs,
                      const std::vector<uint64_t> &ys) {
    std::string ops = function.text(type);
    std::vector<uint64_t> results = map(ops, type, type, xs, ys);
    double limit = bitWidth(type) == 16 ? std::min(function.ulps, 0.51) : function.ulps;
    double worst = 0;
    size_t where = 0;
    for (size_t i = 0; i < xs.size(); ++i) {
      double x = decode(type, xs[i]), y = decode(type, ys[i]);
      // Which sign a NaN has is lost in decoding it.
      if (std::isnan(y) && function.op.starts_with("math.copysign"))
        continue;
      if (double ulps = ulpsBetween(type, decode(type, results[i]), function.exact(x, y));
          ulps > worst)
        worst = ulps, where = i;
    }
    EXPECT_LE(worst, limit) << ops << " gives " << decode(type, results[where]) << " for "
                            << decode(type, xs[where]) << " and " << decode(type, ys[where]);
  }

  void expectAllAccurate(ElementType type) {
    std::vector<uint64_t> xs = samples(type, false), ys = samples(type, true);
    for (const Function &function : kFunctions)
      expectAccurate(function, type, xs, ys);
  }
};

TEST_P(Math, FunctionsOfF16) { expectAllAccurate(F16); }
TEST_P(Math, FunctionsOfBF16) { expectAllAccurate(BF16); }
TEST_P(Math, FunctionsOfF32) { expectAllAccurate(F32); }
TEST_P(Math, FunctionsOfF64) { expectAllAccurate(F64); }

TEST_P(Math, QuickExpKeepsSpecialValues) {
  std::vector<uint64_t> xs;
  for (double x : {-kInfinity, kInfinity, std::nan(""), 0.0, -5.25})
    xs.push_back(encode(F32, x));
  expectAccurate({"math.exp %x fastmath<afn>", [](Real x, Real) { return std::exp(x); }, 8}, F32,
                 xs, xs);
}

TEST_P(Math, IntegerPowers) {
  std::vector<uint64_t> xs, ys, expected;
  for (int x = -4; x <= 4; ++x)
    for (int y = x ? -3 : 0; y <= 9; ++y) {
      xs.push_back(encode(I32, x));
      ys.push_back(encode(I32, y));
      expected.push_back(encode(I32, std::pow(x, y)));
    }
  EXPECT_EQ(map("%r = math.ipowi %x, %y : i32", I32, I32, xs, ys), expected);
}

TEST_P(Math, OtherOpsOfOneValue) {
  struct Case {
    const char *ops;
    ElementType from, to;
    double x, expected;
  };
  const Case cases[] = {
      {"%r = math.isinf %x : bf16", BF16, I1, -kInfinity, 1},
      {"%r = math.isnan %x : f16", F16, I1, kInfinity, 0},
      {"%r = math.isfinite %x : f64", F64, I1, 3, 1},
      {"%r = math.isnormal %x : f32", F32, I1, 1e-40, 0},
      {"%r = math.isnormal %x : f16", F16, I1, 1e-6, 0},
      {"%s, %r = math.sincos %x : f16", F16, F16, 0, 1},
      {"%top = arith.constant 2.0 : f16\n%r = math.clampf %x to [%y, %top] : f16", F16, F16, 5, 2},
      {"%r = math.fma %x, %x, %x : bf16", BF16, BF16, 3, 12},
      {"%r = math.absi %x : i4", I4, I4, -7, 7},
      {"%r = math.ctlz %x : i4", I4, I4, 1, 3},
      {"%r = math.cttz %x : i64", I64, I64, 0, 64},
      {"%r = math.ctpop %x : i16", I16, I16, -1, 16},
      {"%r = arith.sitofp %x : i4 to bf16", I4, BF16, -8, -8},
      {"%r = arith.sitofp %x : i1 to f16", I1, F16, 1, -1},
      {"%r = arith.uitofp %x : i64 to bf16", I64, BF16, 96, 96},
      {"%r = arith.fptosi %x : bf16 to i4", BF16, I4, -3.5, -3},
      {"%r = arith.truncf %x : f64 to bf16", F64, BF16, 1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-7},
      {"%r = arith.truncf %x : f64 to f16", F64, F16, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10},
      {"%r = arith.floordivsi %x, %c2 : i32", I32, I32, -7, -4},
      {"%r = arith.ceildivsi %x, %c2 : i32", I32, I32, 7, 4},
      {"%s = arith.constant 4.0 : f8E8M0FNU\n"
       "%r = arith.scaling_extf %x, %s : f4E2M1FN, f8E8M0FNU to f32",
       F4E2M1FN, F32, -1.5, -6},
  };
  alsoAssemble = true;
  for (auto [ops, from, to, x, expected] : cases)
    EXPECT_EQ(decode(to, map(ops, from, to, {encode(from, x)})[0]), expected) << ops;
}

class SmallFloats : public Math {
protected:
  static constexpr ElementType kTypes[] = {
      F4E2M1FN, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ, F8E4M3, F8E3M4, F8E4M3B11FNUZ, F8E8M0FNU};

  static std::vector<uint64_t> everyCode(unsigned bits) {
    std::vector<uint64_t> codes(size_t{1} << bits);
    std::iota(codes.begin(), codes.end(), 0);
    return codes;
  }

  static bool isSame(double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  }
};

TEST_P(SmallFloats, EveryCodeWidensExactly) {
  for (ElementType from : kTypes)
    for (ElementType to : {F16, BF16, F32, F64}) {
      std::string op = concat("%r = arith.extf %x : ", typeName(from), " to ", typeName(to));
      for (uint64_t code = 0; uint64_t result : map(op, from, to, everyCode(bitWidth(from)))) {
        ASSERT_PRED2(isSame, decode(to, result), decode(to, encode(to, decode(from, code))))
            << op << " of code " << code;
        ++code;
      }
    }
}

TEST_P(SmallFloats, PairsWidenExactly) {
  for (ElementType from : {F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ}) {
    std::string pair = concat("vector<2x", typeName(from), ">");
    std::string ops = concat("%word = vector.from_elements %x : vector<1xi16>\n",
                             "%pair = vector.bitcast %word : vector<1xi16> to ", pair, "\n",
                             "%wide = arith.extf %pair : ", pair, " to vector<2xf16>\n",
                             "%bits = vector.bitcast %wide : vector<2xf16> to vector<1xi32>\n",
                             "%r = vector.extract %bits[0] : i32 from vector<1xi32>");
    for (uint64_t code = 0; uint64_t result : map(ops, I16, I32, everyCode(16))) {
      ASSERT_PRED2(isSame, decode(F16, result & 0xffff), decode(from, code & 0xff)) << pair << code;
      ASSERT_PRED2(isSame, decode(F16, result >> 16), decode(from, code >> 8)) << pair << code;
      ++code;
    }
  }
}

TEST_P(SmallFloats, NarrowingRoundsToNearestEven) {
  for (ElementType to : std::span(kTypes).first(std::size(kTypes) - 1))
    for (ElementType from : {F32, F64}) {
      // Every value, every tie, the numbers on both sides of each, and those just past the largest.
      std::vector<uint64_t> xs;
      double largest = 0;
      for (uint64_t code : everyCode(bitWidth(to))) {
        double value = decode(to, code), tie = (value + decode(to, code ^ 1)) / 2;
        largest = std::isfinite(value) ? std::max(largest, value) : largest;
        for (double x : {value, tie, code ? (value + decode(to, code - 1)) / 2 : 0})
          if (std::isfinite(x))
            for (uint64_t bits = encode(from, x);
                 uint64_t near : {bits, bits + 1, x == 0 ? bits : bits - 1})
              xs.push_back(near);
      }
      size_t inRange = xs.size();
      for (double x : {1.5 * largest, kInfinity, std::nan("")})
        xs.push_back(encode(from, x));

      std::string op = concat("%r = arith.truncf %x : ", typeName(from), " to ", typeName(to));
      std::vector<uint64_t> results = map(op, from, to, xs);
      for (size_t i = 0; i < inRange; ++i)
        ASSERT_EQ(results[i], encode(to, decode(from, xs[i])))
            << op << " of " << decode(from, xs[i]);
      double overflow = to == F4E2M1FN                                  ? largest
                        : std::isinf(decode(to, encode(to, kInfinity))) ? kInfinity
                                                                        : std::nan("");
      EXPECT_PRED2(isSame, decode(to, results[inRange]), overflow) << op;
      EXPECT_PRED2(isSame, decode(to, results[inRange + 1]), overflow) << op;
      EXPECT_EQ(std::isnan(decode(to, results.back())), to != F4E2M1FN) << op;
    }
}

TEST_P(SmallFloats, ArithmeticGoesThroughF32) {
  std::vector<uint64_t> sums = map("%r = arith.addf %x, %y : f8E4M3FN", F8E4M3FN, F8E4M3FN,
                                   {encode(F8E4M3FN, 1.5)}, {encode(F8E4M3FN, -0.25)});
  EXPECT_EQ(decode(F8E4M3FN, sums[0]), 1.25);
}

class BackEnd : public SmallFloats {};

TEST_P(BackEnd, TakesEveryFunctionAndConversion) {
  std::string body;
  // Each piece has a region of its own, and so its own names.
  auto add = [&](ElementType from, ElementType to, const std::string &ops) {
    std::string_view in = typeName(storageOf(from));
    body += concat("%in", body.size(), " = arith.constant true\nscf.if %in", body.size(), " {\n",
                   load("%xs", "%b0", "%id", in), recast("%x", "%xs", from, false),
                   load("%ys", "%b1", "%id", in), recast("%y", "%ys", from, false), ops,
                   recast("%rs", "%r", to, true),
                   store("%rs", "%b0", "%id", typeName(storageOf(to))), "gpu.barrier\n}\n");
  };
  for (ElementType type : {F16, BF16, F32, F64}) {
    for (const Function &function : kFunctions)
      add(type, type, function.text(type));
    for (ElementType small : {F4E2M1FN, F8E4M3FN, F8E5M2FNUZ, F8E8M0FNU}) {
      add(small, type,
          concat("%r = arith.extf %x : ", typeName(small), " to ", typeName(type), "\n"));
      add(type, small,
          concat("%r = arith.truncf %x : ", typeName(type), " to ", typeName(small), "\n"));
    }
  }
  std::string source = TestKernel{body}.source(target(), std::vector(2, zeros(I64, 64)));
  DeviceCode code = compile(source, "test", {.target = GetParam()}).program.code;
  EXPECT_FALSE(code.assembly.empty());
  EXPECT_TRUE(target().vendor == Vendor::Nvidia || !code.binary.empty());
}

INSTANTIATE_TEST_SUITE_P(On, BackEnd,
                         testing::Values("sm_80", "sm_120", "gfx90a", "gfx950", "gfx1201"),
                         KernelTest::nameOf);
INSTANTIATE_TEST_SUITE_P(On, Math, testing::Values("sm_90", "gfx942", "gpu"), KernelTest::nameOf);
INSTANTIATE_TEST_SUITE_P(On, SmallFloats,
                         testing::Values("sm_80", "sm_90", "gfx942", "gfx950", "gpu"),
                         KernelTest::nameOf);

} // namespace
