#include "Expression.h"

#include "Bits.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>

namespace warpfold {
namespace {

using enum Expression::Op;

/// Holds the exact result of any op on 64-bit operands.
using Wide = __int128;

/// `a` and `b` are `width` bits wide.
std::optional<Wide> applyBinary(Expression::Op op, int64_t a, int64_t b, unsigned width) {
  uint64_t unsignedA = zeroExtend(a, width), unsignedB = zeroExtend(b, width);
  if (op >= DivS && op <= FloorDivS && b == 0)
    return std::nullopt;
  if (op >= ShiftLeft && op <= ShiftRightU && unsignedB >= width)
    return std::nullopt;
  auto fromUnsigned = [&](uint64_t bits) { return signExtend(bits, width); };
  Wide wideA = a;
  // clang-format off
  switch (op) {
  case Add: return wideA + b;
  case Sub: return wideA - b;
  case Mul: return wideA * b;
  case DivS: return wideA / b;
  case DivU: return fromUnsigned(unsignedA / unsignedB);
  case RemS: return wideA % b;
  case RemU: return fromUnsigned(unsignedA % unsignedB);
  case CeilDivS: return wideA / b + (wideA % b != 0 && (a < 0) == (b < 0));
  case CeilDivU: return fromUnsigned(unsignedA / unsignedB + (unsignedA % unsignedB != 0));
  case FloorDivS: return wideA / b - (wideA % b != 0 && (a < 0) != (b < 0));
  case MinS: return std::min(a, b);
  case MinU: return unsignedA < unsignedB ? a : b;
  case MaxS: return std::max(a, b);
  case MaxU: return unsignedA < unsignedB ? b : a;
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case ShiftLeft: return wideA << unsignedB;
  case ShiftRightS: return a >> unsignedB;
  case ShiftRightU: return fromUnsigned(unsignedA >> unsignedB);
  case Equal: return a == b;
  case LessS: return a < b;
  case LessU: return unsignedA < unsignedB;
  default: return std::nullopt;
  }
  // clang-format on
}

} // namespace

size_t operandCount(Expression::Op op) {
  if (op <= Stride)
    return 0;
  if (op <= ZeroExtend)
    return 1;
  return op == Select ? 3 : 2;
}

int64_t strideOf(const Argument &argument, size_t axis) {
  return argument.strides.empty() ? elementCount(argument.shape.subspan(axis + 1))
                                  : argument.strides[axis];
}

std::optional<int64_t> ExpressionValues::compute(const Expression &expression,
                                                 std::span<const Argument> arguments) const {
  auto operand = [&](size_t position) { return values[expression.operands[position]]; };
  switch (expression.op) {
  case Constant:
    return expression.value;
  case Scalar:
    return arguments[expression.value].bits;
  case Extent:
    return arguments[expression.value].shape[expression.axis];
  case Stride:
    return strideOf(arguments[expression.value], expression.axis);
  default:
    break;
  }

  std::optional<int64_t> first = operand(0);
  if (!first || expression.op == SignExtend)
    return first;
  unsigned width = expressions[expression.operands[0]].bits;
  if (expression.op == ZeroExtend)
    return zeroExtend(*first, width);
  if (expression.op == Select)
    return operand(*first ? 1 : 2);

  std::optional<int64_t> second = operand(1);
  std::optional<Wide> exact =
      second ? applyBinary(expression.op, *first, *second, width) : std::nullopt;
  if (!exact || (expression.isSize && *exact != static_cast<int64_t>(*exact)))
    return std::nullopt;
  return static_cast<int64_t>(*exact);
}

void ExpressionValues::evaluate(std::span<const Argument> arguments) {
  for (size_t id = 0; id < expressions.size(); ++id) {
    std::optional<int64_t> value = compute(expressions[id], arguments);
    values[id] = value ? std::optional(signExtend(*value, expressions[id].bits)) : std::nullopt;
  }
}

int64_t ExpressionValues::operator[](ExpressionId id) const {
  if (const std::optional<int64_t> &value = values[id])
    return *value;
  throw Error("with these arguments, a size overflows 64 bits or is divided by zero");
}

} // namespace warpfold
