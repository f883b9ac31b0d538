#include "RowOps.h"

#include "warpfold/Runtime/Error.h"

namespace warpfold::fuzz {
namespace {

using enum ElementType;
using Elements = std::vector<Scalar>;

Array scan(ProgramText &text, Random &random, const Array &x, const std::string &dimension) {
  bool isReal = isFloat(x.element), keepsLatest = random.percent(20);
  const char *op = isReal ? random.oneOf({"arith.addf", "arith.addf", "arith.maximumf"})
                          : random.oneOf({"arith.addi", "arith.muli", "arith.xori", "arith.minsi"});
  Scalar start = random.percent(20) ? text.scalarArgument(x.element) : text.constant(x.element, 1);
  Scalar zero = text.constant(x.element, 0);
  Array output = random.percent(30) ? x : text.empty(x.element, x.axes);
  return text.rowOp(random.percent(30) ? "scan exclusive" : "scan", {x}, {output},
                    concat(dimension, " from (", start.name, " : ", typeName(x.element), ')'),
                    {x.element, x.element}, [&](const Elements &both) {
                      // Keeping the latest positive value is associative, and does not commute.
                      return Elements{keepsLatest ? text.select(text.compare(isReal ? "ogt" : "sgt",
                                                                             both[1], zero),
                                                                both[1], both[0])
                                                  : text.op(op, both)};
                    })[0];
}

Array select(ProgramText &text, Random &random, const Array &x, size_t axis,
             const std::string &dimension) {
  Axes rows = x.axes;
  rows.erase(rows.begin() + int64_t(axis));
  Array mask = text.argument(I8, x.axes), counts = text.empty(random.oneOf({I32, I64}), rows);
  Array output = random.percent(50) ? x : text.filled(text.constant(x.element, 1), x.axes);
  Scalar bound = text.constant(I8, random.oneOf({-120, 0, 0, 120}));
  return text.rowOp("select", {x, mask}, {output, counts}, dimension, {x.element, I8},
                    [&](const Elements &values) {
                      return Elements{text.compare("slt", values[1], bound)};
                    })[random.percent(85) ? 0 : 1];
}

Array sort(ProgramText &text, Random &random, const Array &x, const std::string &dimension) {
  std::vector<Array> inputs{x}, outputs{random.percent(30) ? x : text.empty(x.element, x.axes)};
  if (random.percent(50)) {
    inputs.push_back(text.argument(random.oneOf({I1, I16, F32, I64}), x.axes));
    outputs.push_back(text.empty(inputs[1].element, x.axes));
  }
  std::string op = concat("sort", random.percent(50) ? " descending" : "",
                          !isFloat(x.element) && random.percent(30) ? " unsigned" : "");
  return text.rowOp(op, inputs, outputs, dimension, {}, {}).back();
}

} // namespace

Array applyRowOp(ProgramText &text, Random &random, const Array &x) {
  size_t axis = random.percent(65) ? x.axes.size() - 1 : random.below(x.axes.size());
  std::string dimension = concat(" dimension = ", axis);
  int64_t choice = random.between(0, 9);
  if (choice < 2 || (isFloat(x.element) && bitWidth(x.element) < 16))
    return select(text, random, x, axis, dimension);
  return choice < 4 && bitWidth(x.element) >= 8 ? sort(text, random, x, dimension)
                                                : scan(text, random, x, dimension);
}

} // namespace warpfold::fuzz
