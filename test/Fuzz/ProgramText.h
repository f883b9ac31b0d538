#pragma once

#include "warpfold/Runtime/Shape.h"

#include <functional>
#include <random>

namespace warpfold::fuzz {

/// The same choices on every machine, which the standard distributions do not promise.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  int64_t between(int64_t low, int64_t high) { return low + int64_t(engine() % (high - low + 1)); }
  bool percent(int64_t chance) { return between(1, 100) <= chance; }
  size_t below(size_t count) { return engine() % count; }
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (size_t index = items.size(); index > 1; --index)
      std::swap(items[index - 1], items[below(index)]);
    return items;
  }

private:
  std::mt19937_64 engine;
};

/// An axis keeps its identity from tensor to tensor, and indexing maps follow from that.
struct Axis {
  /// 0 for an axis of extent 1 that no loop runs over, as keep-dim forms have.
  int id = 0;
  int64_t extent = 1;
  bool isDynamic = false;

  bool operator==(const Axis &) const = default;
};
using Axes = std::vector<Axis>;

/// A tensor or a memref.
struct Array {
  std::string name;
  ElementType element = ElementType::F32;
  Axes axes;
  /// Such as `, strided<[8, 1]>`.
  std::string layout;
};

struct Scalar {
  std::string name;
  ElementType type = ElementType::F32;
};

std::string join(const std::vector<std::string> &parts);

/// Writes the text of one function.
class ProgramText {
public:
  /// Takes one element of each input, then of each output, and gives what to yield.
  using Body = std::function<std::vector<Scalar>(const std::vector<Scalar> &)>;

  ProgramText(Random &random, bool usesMemrefs) : usesMemrefs(usesMemrefs), random(random) {}

  const bool usesMemrefs;

  std::string typeOf(const Array &array) const;
  /// `%a, %b : type, type`.
  std::string typed(const std::vector<Array> &arrays) const;
  /// A number, or the name of an `index` value.
  std::string extentOf(const Axis &axis);

  /// Adds a line and gives the name of its result.
  std::string define(const std::string &text);
  void line(const std::string &text);

  /// Adds `<op> <type of the result>`.
  Array defineArray(const std::string &op, ElementType element, const Axes &axes);
  /// Perhaps strided.
  Array argument(ElementType element, const Axes &axes);
  Scalar scalarArgument(ElementType type);
  Array empty(ElementType element, const Axes &axes);
  Array filled(const Scalar &value, const Axes &axes);

  Scalar constant(ElementType type, double value);
  /// An op whose operands and result have one type.
  Scalar op(std::string_view name, const std::vector<Scalar> &operands);
  Scalar cast(std::string_view name, const Scalar &value, ElementType type);
  Scalar compare(std::string_view predicate, const Scalar &lhs, const Scalar &rhs);
  Scalar select(const Scalar &condition, const Scalar &yes, const Scalar &no);
  /// The position along `axis`, inside a generic.
  Scalar position(const Axis &axis, ElementType type);

  /// A generic with its loops in any order. It reduces the axes that the outputs lack.
  std::vector<Array> generic(const std::vector<Array> &inputs, const std::vector<Array> &outputs,
                             const Body &body);
  /// `<op> ins(...) outs(...) <suffix>`. Some named ops spell out their result's type.
  Array named(const std::string &op, const std::vector<Array> &inputs, const Array &output,
              const std::string &suffix, bool spellsResult);
  /// A scan, select or sort. Its region, if it has a `body`, takes values of the types `taken`.
  std::vector<Array> rowOp(const std::string &op, const std::vector<Array> &inputs,
                           const std::vector<Array> &outputs, const std::string &suffix,
                           const std::vector<ElementType> &taken, const Body &body);

  /// The whole function. Memrefs are copied to new arguments instead of being returned.
  std::string finish(const std::vector<Array> &results);
  const std::vector<TensorType> &argumentTypes() const { return arguments; }

private:
  std::string addArgument(const std::string &declaration, TensorType type);
  void writeBlock(const std::vector<ElementType> &types, std::string_view yield, const Body &body);
  std::string rename(std::vector<Array> &results);
  std::string operands(const std::vector<Array> &inputs, const std::vector<Array> &outputs) const;

  Random &random;
  std::string text, indent = "  ";
  int names = 0;
  std::vector<std::string> declarations;
  std::vector<TensorType> arguments;
  /// Arrays from which dynamic extents can be read.
  std::vector<Array> sized;
  Axes loops;
};

} // namespace warpfold::fuzz
