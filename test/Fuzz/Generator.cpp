#include "Generator.h"

#include "RowOps.h"
#include "Scalars.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace warpfold::fuzz {
namespace {

using enum ElementType;
using Elements = std::vector<Scalar>;

int64_t volume(const Axes &axes) {
  int64_t points = 1;
  for (const Axis &axis : axes)
    points *= std::max<int64_t>(axis.extent, 1);
  return points;
}

bool has(const Axes &axes, const Axis &axis) { return std::ranges::count(axes, axis) != 0; }

/// `list` with `items` in place of `count` entries from `position` on.
template <typename T>
std::vector<T> splice(std::vector<T> list, size_t position, size_t count, std::vector<T> items) {
  auto at = list.begin() + int64_t(position);
  list.insert(list.erase(at, at + int64_t(count)), items.begin(), items.end());
  return list;
}

/// The grouping of `rank` axes in which `pair` and the next one are together.
std::string grouping(size_t rank, size_t pair) {
  std::vector<std::string> groups;
  for (size_t axis = 0; axis < rank; axis += axis == pair ? 2 : 1)
    groups.push_back(axis == pair ? concat('[', axis, ", ", axis + 1, ']')
                                  : concat('[', axis, ']'));
  return concat(" [", join(groups), ']');
}

/// Each step takes the latest array and gives the next.
class Generator {
public:
  Generator(uint64_t seed, int64_t maxPoints)
      : random(seed), text(random, random.percent(12)),
        budget(std::max<int64_t>(maxPoints >> random.oneOf({0, 2, 4, 4, 6, 9}), 8)),
        isDynamic(random.percent(20)) {}

  Case run(int64_t maxSteps);

private:
  Axis newAxis(int64_t extent, bool dynamic = false) { return {++axisCount, extent, dynamic}; }
  Axis pickAxis(int64_t limit);
  Axes someOf(const Axes &axes);
  Array map(const std::vector<Array> &inputs, ElementType element, const Axes &axes,
            const std::function<Scalar(const Elements &)> &body);
  Array start(ElementType element, const Axes &axes, double initial);

  Array first();
  Array step(const Array &x);
  Array elementwise(const Array &x);
  Array combine(const Array &x, const Array &y);
  Array reduceTo(const Array &x, const Axes &kept);
  Array select(const Array &x);
  Array softmax(const Array &x);
  Array weights(ElementType element, const Axes &axes);
  Array contract(const Array &x);
  Array contractWith(const Array &x, const Axes &weightAxes, const Axes &resultAxes);
  Array reshape(const Array &x);
  Array slice(const Array &x);
  Array extend(const Array &x);
  Array gather(const Array &x);
  void vary(HostTensor &input, double extreme);

  Random random;
  ProgramText text;
  int64_t budget;
  bool isDynamic;
  int axisCount = 0;
  std::vector<Array> history;
};

Axis Generator::pickAxis(int64_t limit) {
  limit = std::max<int64_t>(limit, 1);
  int64_t extent = random.between(1, limit);
  if (random.percent(70)) {
    int64_t power = int64_t(std::bit_floor(uint64_t(extent)));
    extent = random.oneOf({power, power, power, power + 1, power * 3 / 4, power - 1});
  }
  return newAxis(random.percent(1) ? 0 : std::max<int64_t>(extent, 1),
                 isDynamic && random.percent(60));
}

Axes Generator::someOf(const Axes &axes) {
  Axes kept;
  size_t dropped = axes.empty()         ? 0
                   : random.percent(50) ? axes.size() - 1
                                        : random.below(axes.size());
  bool keepsDims = random.percent(20);
  for (size_t index = 0; index < axes.size(); ++index) {
    if (index != dropped && random.percent(75))
      kept.push_back(axes[index]);
    else if (keepsDims)
      kept.emplace_back();
  }
  return random.percent(15) ? random.shuffled(kept) : kept;
}

Array Generator::map(const std::vector<Array> &inputs, ElementType element, const Axes &axes,
                     const std::function<Scalar(const Elements &)> &body) {
  return text.generic(inputs, {text.empty(element, axes)}, [&](const Elements &values) {
    return Elements{convert(text, body(values), element)};
  })[0];
}

/// Where a reduction starts. On memrefs, an argument is then updated in place.
Array Generator::start(ElementType element, const Axes &axes, double initial) {
  if (random.percent(20))
    return text.argument(element, axes);
  return text.filled(
      random.percent(10) ? text.scalarArgument(element) : text.constant(element, initial), axes);
}

Array Generator::first() {
  Axes axes;
  size_t rank = random.oneOf({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5});
  while (axes.size() < rank) {
    int64_t room = budget / volume(axes);
    axes.push_back(
        pickAxis(axes.size() + 1 == rank ? room : std::min(room, random.oneOf({4L, 16L, 300L}))));
  }
  return weights(pickType(random), random.percent(35) ? random.shuffled(axes) : axes);
}

/// An argument, perhaps decoded from a smaller type and scaled.
Array Generator::weights(ElementType element, const Axes &axes) {
  if (!isFloat(element) || random.percent(75))
    return text.argument(element, axes);
  Array codes =
      text.argument(random.oneOf({I4, I4, I8, I8, I2, I1, F8E4M3FN, F8E5M2, F4E2M1FN}), axes);
  Array scales = text.argument(element, someOf(axes));
  bool isUnsigned = !isFloat(codes.element) && random.percent(40), isScaled = random.percent(70);
  return map({codes, scales}, element, axes, [&](const Elements &values) {
    Scalar level = isUnsigned
                       ? text.op("arith.subf", {text.cast("arith.uitofp", values[0], element),
                                                text.constant(element, 8)})
                       : convert(text, values[0], element);
    return isScaled ? text.op("arith.mulf", {level, values[1]}) : level;
  });
}

Array Generator::elementwise(const Array &x) {
  ElementType element = random.percent(25) ? pickType(random) : x.element;
  Axes axes = random.percent(20) ? random.shuffled(x.axes) : x.axes;
  if (random.percent(8) && axes.size() < 5)
    axes = splice(axes, random.below(axes.size() + 1), 0,
                  {newAxis(pickAxis(budget / volume(axes)).extent)});
  if (random.percent(45)) {
    Axes other = random.percent(50) ? someOf(x.axes) : random.shuffled(x.axes);
    return combine(x, text.argument(random.percent(80) ? x.element : pickType(random), other));
  }
  for (const Array &earlier : history)
    if (std::ranges::all_of(earlier.axes, [&](const Axis &axis) { return has(x.axes, axis); }) &&
        random.percent(25))
      return combine(x, earlier);
  return map({x}, element, axes, [&](const Elements &values) {
    if (!axes.empty() && random.percent(20))
      return applyBinary(text, random, values[0],
                         text.position(axes[random.below(axes.size())], I32));
    if (random.percent(15))
      return applyBinary(text, random, values[0], text.scalarArgument(x.element));
    return applyUnary(text, random, values[0]);
  });
}

/// The axes of `y` are among those of `x`.
Array Generator::combine(const Array &x, const Array &y) {
  auto body = [&](const Elements &values) {
    return applyBinary(text, random, values[0], values[1]);
  };
  if (random.percent(80))
    return map({x, y}, x.element, x.axes, body);
  if (text.usesMemrefs && x.name == y.name)
    return x;
  return text.generic(
      {y}, {x}, [&](const Elements &values) { return Elements{body({values[1], values[0]})}; })[0];
}

Array Generator::reduceTo(const Array &x, const Axes &kept) {
  ElementType element = random.percent(75) ? x.element : isFloat(x.element) ? F32 : I32;
  Axes ordered;
  std::vector<std::string> reduced;
  for (size_t index = 0; index < x.axes.size(); ++index) {
    if (x.axes[index].id != 0 && has(kept, x.axes[index]))
      ordered.push_back(x.axes[index]);
    else
      reduced.push_back(concat(index));
  }
  if (ordered == kept && element == x.element && random.percent(25)) {
    const char *op = isFloat(element) ? random.oneOf({"addf", "addf", "maximumf"})
                                      : random.oneOf({"addi", "xori", "minsi"});
    return text.named(concat("linalg.reduce { arith.", op, " }"), {x}, start(element, kept, 0),
                      concat(" dimensions = [", join(reduced), ']'), false);
  }

  std::vector<Array> outputs;
  std::vector<Combiner> combiners;
  do {
    combiners.push_back(pickCombiner(text, random, element));
    outputs.push_back(start(element, kept, combiners.back().initial));
  } while (random.percent(12));
  outputs = text.generic({x}, outputs, [&](const Elements &values) {
    Elements next;
    for (const Combiner &combiner : combiners) {
      Scalar term = convert(text, values[0], element);
      next.push_back(combiner.apply(values[1 + next.size()],
                                    random.percent(25) ? applyUnary(text, random, term) : term));
    }
    return next;
  });
  return outputs.size() == 1 ? outputs[0] : combine(outputs[0], outputs.back());
}

Array Generator::select(const Array &x) {
  if (x.axes.empty() || x.element == I1)
    return elementwise(x);
  size_t position = random.percent(60) ? x.axes.size() - 1 : random.below(x.axes.size());
  Axes kept = splice(x.axes, position, 1, {});
  bool isMax = random.percent(60);
  double worst = (isFloat(x.element) ? HUGE_VAL : 100) * (isMax ? -1 : 1);
  ElementType indexType = random.oneOf({I64, I32});
  Selector selector = pickSelector(text, random, x.element, isMax);
  std::vector<Array> best = text.generic(
      {x}, {start(x.element, kept, worst), text.filled(text.constant(indexType, 0), kept)},
      [&](const Elements &values) {
        return selector(values[0], text.position(x.axes[position], indexType), values[1],
                        values[2]);
      });
  history.push_back(best[0]);
  return best[1];
}

Array Generator::softmax(const Array &x) {
  if (x.axes.empty() || !isFloat(x.element))
    return combine(x, reduceTo(x, someOf(x.axes)));
  size_t axis = random.percent(70) ? x.axes.size() - 1 : random.below(x.axes.size());
  return text.named(concat("linalg.softmax dimension(", axis, ')'), {x},
                    text.empty(x.element, x.axes), "", true);
}

Array Generator::contract(const Array &x) {
  if (x.axes.empty() || x.element == I1 || volume(x.axes) > budget * 4)
    return reduceTo(x, someOf(x.axes));
  Axes weightAxes, resultAxes;
  for (const Axis &axis : x.axes) {
    bool isReduced = &axis == &x.axes.back() || (&axis != x.axes.data() && random.percent(60));
    if (isReduced || random.percent(10))
      weightAxes.push_back(axis);
    if (!isReduced)
      resultAxes.push_back(axis);
  }
  Axis columns = pickAxis(std::min(budget * 8 / volume(x.axes), budget / volume(resultAxes)));
  weightAxes = splice(weightAxes, random.percent(65) ? 0 : weightAxes.size(), 0, {columns});
  resultAxes = splice(resultAxes, random.percent(90) ? resultAxes.size() : 0, 0, {columns});
  Array y = contractWith(x, weightAxes, resultAxes);
  return random.percent(20) ? combine(y, contractWith(x, weightAxes, resultAxes)) : y;
}

Array Generator::contractWith(const Array &x, const Axes &weightAxes, const Axes &resultAxes) {
  bool isReal = isFloat(x.element);
  ElementType wide = bitWidth(x.element) >= 32 || random.percent(10) ? x.element
                     : isReal                                        ? F32
                                                                     : I32;
  Array w = weights(x.element, weightAxes), sum = start(wide, resultAxes, 0);
  bool isMatmul = x.axes.size() == 2 && resultAxes.size() == 2 && weightAxes.size() == 2 &&
                  x.axes[0] == resultAxes[0] && x.axes[1] == weightAxes[0] &&
                  weightAxes[1] == resultAxes[1];
  if (isMatmul && random.percent(70))
    return text.named("linalg.matmul", {x, w}, sum, "", true);
  ElementType productType = random.percent(15) ? x.element : wide;
  return text.generic({x, w}, {sum}, [&](const Elements &values) {
    Scalar product =
        text.op(isReal ? "arith.mulf" : "arith.muli",
                {convert(text, values[0], productType), convert(text, values[1], productType)});
    return Elements{
        text.op(isReal ? "arith.addf" : "arith.addi", {values[2], convert(text, product, wide)})};
  })[0];
}

Array Generator::reshape(const Array &x) {
  size_t position = random.below(x.axes.size());
  Axis axis = x.axes[position];
  if (position + 1 < x.axes.size() && random.percent(60)) {
    Axis next = x.axes[position + 1];
    Axis joined = newAxis(axis.extent * next.extent, axis.isDynamic || next.isDynamic);
    return text.defineArray(concat("tensor.collapse_shape ", x.name,
                                   grouping(x.axes.size(), position), " : ", text.typeOf(x),
                                   " into"),
                            x.element, splice(x.axes, position, 2, {joined}));
  }
  int64_t inner = std::gcd(axis.extent, random.oneOf({2L, 3L, 8L, 30L, 32L, 128L}));
  Axes axes =
      splice(x.axes, position, 1, {newAxis(axis.extent / inner, axis.isDynamic), newAxis(inner)});
  std::vector<std::string> extents;
  for (const Axis &old : x.axes)
    extents.push_back(text.extentOf(old));
  std::string outer = concat(axis.extent / inner);
  if (axis.isDynamic)
    outer =
        text.define(concat("arith.divsi ", extents[position], ", ",
                           text.define(concat("arith.constant ", inner, " : index")), " : index"));
  return text.defineArray(concat("tensor.expand_shape ", x.name, grouping(axes.size(), position),
                                 " output_shape [",
                                 join(splice(extents, position, 1, {outer, concat(inner)})),
                                 "] : ", text.typeOf(x), " into"),
                          x.element, axes);
}

Array Generator::slice(const Array &x) {
  Axes axes;
  std::vector<std::string> offsets, extents, strides;
  for (const Axis &axis : x.axes) {
    bool isCut = axis.extent > 1 && random.percent(60);
    int64_t offset = isCut ? random.oneOf({0L, 1L, axis.extent / 2}) : 0;
    int64_t stride = isCut ? random.oneOf({1, 1, 1, 2, 3}) : 1;
    int64_t most = (axis.extent - offset + stride - 1) / stride;
    axes.push_back(isCut ? newAxis(random.percent(60) ? most : random.between(1, most)) : axis);
    offsets.push_back(concat(offset));
    extents.push_back(text.extentOf(axes.back()));
    strides.push_back(concat(stride));
  }
  std::string box = concat('[', join(offsets), "] [", join(extents), "] [", join(strides), "] : ");
  Array part = text.defineArray(concat("tensor.extract_slice ", x.name, box, text.typeOf(x), " to"),
                                x.element, axes);
  if (random.percent(70))
    return part;
  Array changed = combine(part, text.argument(x.element, someOf(axes)));
  return text.defineArray(concat("tensor.insert_slice ", changed.name, " into ", x.name, box,
                                 text.typeOf(changed), " into"),
                          x.element, x.axes);
}

Array Generator::extend(const Array &x) {
  size_t position = random.below(x.axes.size());
  Axis axis = x.axes[position], more = newAxis(random.between(1, std::min(axis.extent + 1, 40L)));
  Axes axes = splice(x.axes, position, 1, {newAxis(axis.extent + more.extent, axis.isDynamic)});
  if (random.percent(60)) {
    Array other = text.argument(x.element, splice(x.axes, position, 1, {more}));
    std::vector<Array> parts = random.shuffled<Array>({x, other});
    return text.defineArray(concat("tensor.concat dim(", position, ") ", parts[0].name, ", ",
                                   parts[1].name, " : (", text.typeOf(parts[0]), ", ",
                                   text.typeOf(parts[1]), ") ->"),
                            x.element, axes);
  }
  std::vector<std::string> low(axes.size(), "0"), high = low, indices;
  low[position] = concat(more.extent / 2);
  high[position] = concat(more.extent - more.extent / 2);
  for (size_t index = 0; index < axes.size(); ++index)
    indices.push_back(concat("%i", index, ": index"));
  Scalar padding = text.constant(x.element, 1);
  return text.defineArray(concat("tensor.pad ", x.name, " low[", join(low), "] high[", join(high),
                                 "] { ^bb0(", join(indices), "): tensor.yield ", padding.name,
                                 " : ", typeName(x.element), " } : ", text.typeOf(x), " to"),
                          x.element, axes);
}

/// Picks slices of `x` along one axis, by positions from an argument.
Array Generator::gather(const Array &x) {
  size_t position = random.percent(60) ? 0 : random.below(x.axes.size());
  int64_t extent = x.axes[position].extent;
  Axis picks = pickAxis(budget / (volume(x.axes) / extent));
  Axes axes = splice(x.axes, position, 1, {picks});
  return map({text.argument(I32, {picks})}, x.element, axes, [&](const Elements &values) {
    std::vector<std::string> indices;
    for (const Axis &axis : axes) {
      Scalar index = axis == picks
                         ? text.op("arith.remui", {values[0], text.constant(I32, double(extent))})
                         : text.position(axis, I32);
      indices.push_back(text.define(concat("arith.index_cast ", index.name, " : i32 to index")));
    }
    return Scalar{
        text.define(concat("tensor.extract ", x.name, '[', join(indices), "] : ", text.typeOf(x))),
        x.element};
  });
}

Array Generator::step(const Array &x) {
  if (!x.axes.empty() && random.percent(12))
    return applyRowOp(text, random, x);
  // MLIR refuses to slice an empty tensor.
  bool isEmpty = std::ranges::count(x.axes, 0, &Axis::extent) != 0;
  int64_t choice = random.between(0, text.usesMemrefs || x.axes.empty() || isEmpty ? 73 : 99);
  if (choice < 17)
    return elementwise(x);
  if (choice < 39)
    return reduceTo(x, someOf(x.axes));
  if (choice < 49) // A chain, as in a norm.
    return combine(x, reduceTo(x, someOf(x.axes)));
  if (choice < 54) { // Siblings.
    Axes kept = someOf(x.axes);
    Array one = reduceTo(x, kept);
    return combine(one, reduceTo(x, kept));
  }
  if (choice < 60)
    return select(x);
  if (choice < 65)
    return softmax(x);
  if (choice < 74)
    return contract(x);
  return choice < 84 ? reshape(x) : choice < 91 ? slice(x) : choice < 95 ? extend(x) : gather(x);
}

/// Gives some inputs ties, NaNs or `extreme` values.
void Generator::vary(HostTensor &input, double extreme) {
  if (!isFloat(input.element()) || bitWidth(input.element()) < 16 || input.size() == 0)
    return;
  if (random.percent(20))
    for (int64_t index = 0; index < input.size(); ++index)
      input.set(index, std::round(input.get(index) * 4) / 4);
  if (input.size() > 16 && random.percent(8))
    for (int count = 0; count < 3; ++count)
      input.set(random.between(0, input.size() - 1),
                random.oneOf({double(NAN), double(NAN), extreme, -extreme}));
}

Case Generator::run(int64_t maxSteps) {
  Case made{.steps = std::min(maxSteps, random.oneOf({1L, 1L, 1L, 2L, 2L, 3L, 3L, 4L, 6L}))};
  bool isLinear = random.percent(25);
  if (isLinear) {
    Axis rows = newAxis(random.percent(50) ? random.oneOf({1, 2, 4, 8, 16}) : random.between(1, 64),
                        isDynamic);
    budget = std::max(budget, rows.extent * 1024);
    Axes axes{rows, pickAxis(budget / rows.extent / random.oneOf({2, 8, 16}))};
    if (random.percent(25))
      axes = {rows, newAxis(random.between(1, 9)), newAxis(random.oneOf({16, 32, 64, 128}))};
    history.push_back(text.argument(random.oneOf({F16, F16, BF16, BF16, I8, F32}), axes));
  } else {
    history.push_back(first());
  }
  for (int64_t index = 0; index < made.steps; ++index) {
    Array latest = history.back();
    history.push_back(isLinear && index == 0 ? contract(latest) : step(latest));
  }

  std::vector<Array> results{history.back()};
  for (size_t index = 1; index + 1 < history.size(); ++index)
    if (random.percent(25))
      results.push_back(history[index]);
  made.source = text.finish(results);
  for (const TensorType &type : text.argumentTypes()) {
    // Later arguments may be scales. An infinite one gives NaN or infinity, by where it is applied.
    double extreme = made.inputs.empty() ? HUGE_VAL : 4;
    vary(made.inputs.emplace_back(HostTensor::random(type, random.below(1 << 30))), extreme);
  }
  return made;
}

} // namespace

Case generate(uint64_t seed, int64_t maxSteps, int64_t maxPoints) {
  return Generator(seed, maxPoints).run(maxSteps);
}

} // namespace warpfold::fuzz
