#pragma once

#include "Harness/Case.h"

#include <set>

namespace warpfold::bench {

/// The extent of each loop. Loops are single letters, and nest in alphabetical order.
using Extents = std::map<char, int64_t>;

/// Writes a function as front ends do, with one `linalg.generic` for each step.
///
/// As in einsum, a tensor's axes are named by loops: `contract(x["mk"], w["nk"], "mn")` is a
/// matmul. An operand that lacks a loop is broadcast along it.
class LinalgWriter {
public:
  struct Value {
    std::string name;
    ElementType element;
    std::string loops;
    /// A plain scalar rather than a tensor.
    bool isScalar = false;
  };
  /// Writes the body of a function, and gives its result.
  using Body = std::function<Value(LinalgWriter &)>;

  /// Fills in a case's source, inputs and sampled loop.
  static Case makeCase(const Extents &extents, const Body &body, bool alsoDynamic = false);

  /// The shape of `input` is filled in.
  Value argument(const std::string &loops, Input input);
  Value constant(ElementType type, double value);
  /// The number of points in `loops`, as an f32.
  Value count(const std::string &loops);

  /// `text` computes `%r` from the operands `%a`, `%b` and so on.
  Value map(const std::vector<Value> &operands, ElementType type, const std::string &text);
  /// An op of `arith` or `math` whose operands and result have one type.
  Value apply(const std::string &op, const std::vector<Value> &operands);
  /// Between float types, from an integer to a float, or to a wider integer.
  Value convert(const Value &value, ElementType type);

  /// Folds every loop that is not in `kept` with an op of `arith`.
  Value reduce(const std::string &op, const Value &value, const std::string &kept, double initial);
  /// The sum of products of floats, in f32.
  Value contract(const Value &lhs, const Value &rhs, const std::string &kept);
  /// The first position of the largest or smallest float along the one loop that is not kept.
  Value findExtreme(const Value &value, const std::string &kept, bool isLargest);

private:
  LinalgWriter(Extents extents, bool isDynamic)
      : extents(std::move(extents)), isDynamic(isDynamic) {}

  std::string write(const Body &body);
  std::string define(const std::string &text);
  std::string typeOf(const Value &value) const;
  Value makeTensor(ElementType type, const std::string &loops, std::optional<double> fill = {});
  /// The body sees the outputs as `%out0` and so on. Gives the last of them.
  Value generic(const std::vector<Value> &operands, const std::vector<Value> &outputs,
                const std::string &text, const std::string &yielded = "%r");

  Extents extents;
  bool isDynamic;
  std::vector<Value> arguments;
  std::vector<Input> inputs;
  Value result;
  /// The `index` value of each dynamic extent.
  std::map<char, std::string> sizes;
  std::set<char> reducedLoops;
  int64_t work = 0;
  int nextValue = 0;
  std::string code;
};

} // namespace warpfold::bench
