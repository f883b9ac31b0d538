#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace warpfold::reference {

/// An f64 in the program being built, or a zero that costs no code.
class Number {
public:
  Number() = default;
  Number(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  explicit operator bool() const { return bool(value); }

  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
};

Number operator+(Number a, Number b);
Number operator*(Number a, Number b);
Number operator*(Number a, double factor);

/// How far a legal result may lie from the value that the reference computes.
///
/// Adding up worst cases over a long sum would hide a dropped element, so errors are kept apart by
/// how they add up. Two neighbouring f16 products round independently, and 4,096 of them drift by
/// 64 roundings; a mean that was subtracted from all of them is wrong 4,096 times over.
struct Slack {
  enum Part {
    /// A bound on the roundings of this element alone.
    Local,
    /// The standard deviation of errors gathered in earlier sums.
    Noise,
    /// A bound on errors that other elements may have too.
    Shared
  };
  static constexpr unsigned kParts = 3;

  /// Null where a part is known to be zero. NaN counts as infinite.
  std::array<Number, kParts> parts;

  explicit operator bool() const { return parts[Local] || parts[Noise] || parts[Shared]; }
  Number total() const;
  /// The slack of a value that is used by many elements.
  Slack broadcast() const { return {{Number(), Number(), total()}}; }
};

/// Running totals over the terms of one floating-point sum.
struct SumTotals {
  /// `Drift` is how far the same sum, taken in order in f32, has strayed.
  enum Part { Sum, Squares, PrefixSquares, Variance, Shared, Drift };
  static constexpr unsigned kParts = 6;

  std::array<Number, kParts> parts;
};

/// Emits the code that computes slack, at the builder's insertion point.
class ErrorModel {
public:
  explicit ErrorModel(mlir::ImplicitLocOpBuilder &builder) : b(builder) {}

  /// The value of any integer or float.
  Number number(mlir::Value value);
  Number constant(double value);
  /// `number` in the float type `type`.
  mlir::Value materialize(Number number, mlir::Type type);

  /// Whether `op` can differ between legal compilations even if its operands do not.
  static bool rounds(mlir::Operation *op);

  /// The slack of the results of the scalar op `op`, given that of its operands.
  Slack propagate(mlir::Operation *op, llvm::ArrayRef<Slack> operands);

  /// The slack of a result of `type` that may be anything if one of `operands` is in doubt, as
  /// that of a look-up or a bit operation may.
  Number ifAnyVaries(llvm::ArrayRef<Slack> operands, mlir::Type type);

  Slack loosest(const Slack &first, const Slack &second);

  /// What one more term adds to the totals of a sum that stood at `sum`. With a null `drift`
  /// that total is not kept.
  SumTotals sumStep(Number sum, Number drift, mlir::Value term, const Slack &slack);

  /// The value and slack of a sum of `count` terms on top of `initial`. The terms of a
  /// contraction are products.
  std::pair<mlir::Value, Slack> finishSum(const SumTotals &totals, Number count,
                                          mlir::Value initial, const Slack &initialSlack,
                                          bool isContraction);

private:
  template <typename Op, typename... Numbers>
  Number apply(Numbers... operands);
  mlir::Value holds(mlir::arith::CmpFPredicate predicate, Number lhs, Number rhs);
  Number choose(mlir::Value condition, Number yes, Number no);
  mlir::Value isFinite(Number x);
  mlir::Value isNonZero(Number x);
  Number magnitude(Number x);
  Number distance(Number x, Number y);
  mlir::Value mayCross(Number x, Number y, Number margin);
  Number evaluateWide(mlir::Operation *op, llvm::ArrayRef<mlir::Value> operands);

  Slack pick(mlir::Value takesFirst, mlir::Value inDoubt, const Slack &first, const Slack &second);
  Slack byDifferences(mlir::Operation *op, llvm::ArrayRef<Slack> operands);
  Slack inherit(mlir::Operation *op, llvm::ArrayRef<Slack> operands);
  Slack addRounding(Slack slack, mlir::Value rounded, Number exact, bool isConversion);

  mlir::ImplicitLocOpBuilder &b;
};

} // namespace warpfold::reference
