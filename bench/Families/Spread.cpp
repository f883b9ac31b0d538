// The `spread` sets: seeded random cases, which teach the cost model shapes that nobody thought of.
#include "Family.h"

#include "Harness/Text.h"

#include <cmath>
#include <random>

namespace warpfold::bench {
namespace {

/// The standard's distributions differ from library to library, but its engines do not.
class Dice {
public:
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[engine() % choices.size()];
  }

  /// Every factor of two between the ends is as likely as any other.
  double between(double least, double most) {
    return least * std::pow(most / least, static_cast<double>(engine() % 4096) / 4096);
  }

  /// A multiple of one of the `steps`, near `size`.
  int64_t near(double size, std::initializer_list<int64_t> steps) {
    int64_t step = pick(steps);
    while (step > 1 && size < 2 * static_cast<double>(step))
      step /= 2;
    return std::max<int64_t>(std::llround(size / static_cast<double>(step)), 1) * step;
  }

  /// Rows and columns, such that one of them has a length between the ends.
  std::string matrix(double elements, double least, double most, bool isColumn) {
    int64_t length = near(between(least, std::min(most, elements)), {1, 4, 8, 8, 40, 64, 128, 256});
    int64_t count = near(elements / static_cast<double>(length), {1, 8, 64});
    return isColumn ? concat(length, "x", count) : concat(count, "x", length);
  }

private:
  std::mt19937 engine; // NOLINT(bugprone-random-generator-seed): the cases must not change.
};

Point drawMatvec(Dice &dice) {
  double weights = dice.between(1e5, 1e8);
  int batch = dice.pick({1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 16});
  int64_t k = dice.near(dice.between(200, 20000), {1, 32, 64, 64, 128, 128, 256, 256, 512, 1024});
  int64_t n =
      dice.near(weights / batch / static_cast<double>(k), {1, 32, 64, 128, 128, 256, 256, 512});
  return {{"B", concat(batch)},
          {"M", concat(dice.pick({1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 16, 24, 32, 48, 64}))},
          {"N", concat(n)},
          {"K", concat(k)},
          {"type",
           dice.pick({"f16", "f16", "f16", "f16", "f16", "bf16", "bf16", "bf16", "bf16", "f32"})},
          {"order", dice.pick({"nk", "nk", "nk", "kn"})},
          {"constant", dice.pick({"yes", "yes", "yes", "yes", "yes", "yes", "no"})}};
}

Point drawReduction(Dice &dice) {
  bool isColumn = dice.pick({false, false, false, false, true});
  double elements = std::max(dice.between(4e3, 5e7), dice.between(4e3, 5e7));
  return {{"op", dice.pick({"sum", "sum", "sum", "max", "argmax", "softmax", "softmax",
                            "log_softmax", "variance", "weighted_rms_norm", "weighted_rms_norm",
                            "weighted_layer_norm"})},
          {"shape", dice.matrix(elements, 12, 3e5, isColumn)},
          {"axes", isColumn ? "0" : "1"},
          {"type", dice.pick({"f16", "bf16", "f32"})},
          {"dynamic", "no"}};
}

Point drawPrefix(Dice &dice) {
  bool isColumn = dice.pick({false, false, true});
  return {{"op", isColumn ? "scan" : dice.pick({"scan", "scan", "select"})},
          {"shape", dice.matrix(dice.between(1e5, 3e7), 40, 1e6, isColumn)},
          {"axis", isColumn ? "0" : "1"},
          {"type", dice.pick({"i16", "i32", "f32", "f32", "i64"})},
          {"offsets", "32"},
          {"kept", "50"},
          {"ands", "1"}};
}

Point drawPacked(Dice &dice) {
  int64_t k = dice.near(dice.between(1000, 20000), {256, 512});
  int64_t n = dice.near(dice.between(4e6, 1.5e8) / static_cast<double>(k), {128, 256});
  return {{"op", "linear"},
          {"M", concat(dice.pick({1, 1, 2, 4, 4, 8, 16, 24, 32, 64}))},
          {"N", concat(n)},
          {"K", concat(k)},
          {"G", concat(dice.pick({32, 64, 128, 128}))},
          {"W", "-"},
          {"type", "f16"},
          {"format", dice.pick({"int4", "int4", "int4_tiled", "int4_zero_point", "gptq", "awq",
                                "int8", "fp8"})}};
}

} // namespace

void addSpread(Family &family) {
  static const std::map<std::string, std::pair<Point (*)(Dice &), int>> kDraws = {
      {"matvec", {drawMatvec, 260}},
      {"reductions", {drawReduction, 220}},
      {"prefix", {drawPrefix, 40}},
      {"packed", {drawPacked, 50}}};
  auto found = kDraws.find(family.name);
  if (found == kDraws.end())
    return;
  auto [draw, count] = found->second;
  for (Dice dice; count > 0; --count)
    family.points.emplace_back(draw(dice))["set"] = "spread";
}

} // namespace warpfold::bench
