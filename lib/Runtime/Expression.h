#pragma once

#include "warpfold/Runtime/Executable.h"

namespace warpfold {

size_t operandCount(Expression::Op op);

/// The distance in elements between neighbours along `axis`.
int64_t strideOf(const Argument &argument, size_t axis);

/// The values of a program's expressions for one set of arguments.
///
/// An overflow or a division by zero is an error only where its value is used, because it may lie
/// behind a `select`, a check, or the condition of a launch.
class ExpressionValues {
public:
  explicit ExpressionValues(const Program &program)
      : expressions(program.expressions), values(expressions.size()) {}

  /// The arguments must fit the program's signature.
  void evaluate(std::span<const Argument> arguments);

  /// Sign-extended from the expression's width. Throws if it has no value.
  int64_t operator[](ExpressionId id) const;

private:
  std::optional<int64_t> compute(const Expression &expression,
                                 std::span<const Argument> arguments) const;

  std::span<const Expression> expressions;
  std::vector<std::optional<int64_t>> values;
};

} // namespace warpfold
