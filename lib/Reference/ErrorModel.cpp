#include "ErrorModel.h"

#include <cmath>
#include <limits>

using namespace mlir;
using Predicate = arith::CmpFPredicate;

namespace warpfold::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Noise exceeds this many standard deviations in one element out of 10^11.
constexpr double kDeviations = 7;

/// The error allowed to a math function's result and to its argument, in roundings.
constexpr double kFunctionRoundings = 16, kArgumentRoundings = 4;
constexpr double kDivisionRoundings = 4;

/// The largest relative error of one rounding to `type`.
double roundoff(Type type) {
  return std::ldexp(1.0, -int(cast<FloatType>(type).getFPMantissaWidth()));
}

/// Math functions and sums of narrow floats are computed in f32.
Type workingType(Type type) { return type.isF64() ? type : Float32Type::get(type.getContext()); }

double limitOf(Type type, APFloat (*limit)(const llvm::fltSemantics &, bool)) {
  return limit(cast<FloatType>(type).getFloatSemantics(), false).convertToDouble();
}

bool isProductOfNarrowFloats(Operation *op) {
  unsigned bits = 0;
  for (Value operand : op->getOperands()) {
    auto widened = operand.getDefiningOp<arith::ExtFOp>();
    if (!widened)
      return false;
    bits += cast<FloatType>(widened.getIn().getType()).getFPMantissaWidth();
  }
  auto type = cast<FloatType>(op->getResult(0).getType());
  return type.getWidth() >= 32 && bits <= type.getFPMantissaWidth();
}

bool isFunction(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) && ErrorModel::rounds(op) &&
         !isa<math::FmaOp>(op);
}

Slack operator+(Slack a, const Slack &b) {
  for (auto [part, other] : llvm::zip(a.parts, b.parts))
    part = part + other;
  return a;
}

Slack operator*(Slack slack, Number factor) {
  for (Number &part : slack.parts)
    part = part * factor;
  return slack;
}

Slack localSlack(Number bound) { return {{bound}}; }

} // namespace

Number operator+(Number a, Number b) {
  if (!a || !b)
    return a ? a : b;
  return {*a.builder, arith::AddFOp::create(*a.builder, a.value, b.value)};
}

Number operator*(Number a, Number b) {
  return a && b ? Number(*a.builder, arith::MulFOp::create(*a.builder, a.value, b.value))
                : Number();
}

Number operator*(Number a, double factor) {
  return a ? a * ErrorModel(*a.builder).constant(factor) : a;
}

Number Slack::total() const { return parts[Local] + parts[Noise] * kDeviations + parts[Shared]; }

Number ErrorModel::number(Value value) {
  Type type = value.getType(), wide = b.getF64Type();
  if (type.isIndex())
    value = arith::IndexCastOp::create(b, b.getI64Type(), value);
  if (type.isInteger(1))
    value = arith::UIToFPOp::create(b, wide, value);
  else if (type.isIntOrIndex())
    value = arith::SIToFPOp::create(b, wide, value);
  else if (type != wide)
    value = arith::ExtFOp::create(b, wide, value);
  return {b, value};
}

Number ErrorModel::constant(double value) {
  return {b, arith::ConstantOp::create(b, b.getF64FloatAttr(value))};
}

Value ErrorModel::materialize(Number number, Type type) {
  Value value = (number ? number : constant(0)).value;
  return type.isF64() ? value : arith::TruncFOp::create(b, type, value);
}

template <typename Op, typename... Numbers>
Number ErrorModel::apply(Numbers... operands) {
  return {b, Op::create(b, materialize(operands, b.getF64Type())...)};
}

Value ErrorModel::holds(Predicate predicate, Number lhs, Number rhs) {
  Value left = materialize(lhs, b.getF64Type()), right = materialize(rhs, b.getF64Type());
  return arith::CmpFOp::create(b, predicate, left, right);
}

Number ErrorModel::choose(Value condition, Number yes, Number no) {
  if (!yes && !no)
    return {};
  Value first = materialize(yes, b.getF64Type()), second = materialize(no, b.getF64Type());
  return {b, arith::SelectOp::create(b, condition, first, second)};
}

Value ErrorModel::isFinite(Number x) {
  return holds(Predicate::OLT, apply<math::AbsFOp>(x), constant(kInfinity));
}

Value ErrorModel::isNonZero(Number x) { return holds(Predicate::UNE, x, {}); }

/// Zero for NaN and infinity, which have no error of their own.
Number ErrorModel::magnitude(Number x) {
  Number size = apply<math::AbsFOp>(x);
  return choose(holds(Predicate::OLT, size, constant(kInfinity)), size, {});
}

/// Zero between equal infinities, and between NaNs.
Number ErrorModel::distance(Number x, Number y) {
  Value bothNan =
      arith::AndIOp::create(b, holds(Predicate::UNO, x, x), holds(Predicate::UNO, y, y));
  Value same = arith::OrIOp::create(b, holds(Predicate::OEQ, x, y), bothNan);
  return choose(same, {}, apply<math::AbsFOp>(apply<arith::SubFOp>(x, y)));
}

/// Whether an error of `margin` could change the order of `x` and `y`.
Value ErrorModel::mayCross(Number x, Number y, Number margin) {
  Number gap = apply<math::AbsFOp>(apply<arith::SubFOp>(x, y));
  return arith::SelectOp::create(b, isFinite(margin), holds(Predicate::OLT, gap, margin * 1.01),
                                 arith::ConstantIntOp::create(b, 1, 1));
}

Number ErrorModel::evaluateWide(Operation *op, ArrayRef<Value> operands) {
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return {b, math::TruncOp::create(b, operands[0])};
  if (isa<arith::TruncFOp>(op))
    return {b, operands[0]};
  OperationState state(b.getLoc(), op->getName(), operands, {b.getF64Type()});
  return {b, b.create(state)->getResult(0)};
}

bool ErrorModel::rounds(Operation *op) {
  if (op->getNumResults() == 0 || !isa<FloatType>(op->getResult(0).getType()))
    return false;
  if (isa<math::MathDialect>(op->getDialect()))
    return !isa<math::AbsFOp, math::CeilOp, math::ClampFOp, math::CopySignOp, math::FloorOp,
                math::RoundEvenOp, math::RoundOp, math::TruncOp>(op);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    Value source = op->getOperand(0);
    if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(source.getDefiningOp()))
      source = source.getDefiningOp()->getOperand(0);
    return source.getType().getIntOrFloatBitWidth() >
           cast<FloatType>(op->getResult(0).getType()).getFPMantissaWidth();
  }
  if (isa<arith::MulFOp>(op))
    return !isProductOfNarrowFloats(op);
  return isa<arith::AddFOp, arith::SubFOp, arith::DivFOp, arith::TruncFOp>(op);
}

Slack ErrorModel::pick(Value takesFirst, Value inDoubt, const Slack &first, const Slack &second) {
  Slack slack;
  for (auto [part, x, y] : llvm::zip(slack.parts, first.parts, second.parts)) {
    part = choose(takesFirst, x, y);
    if (part && inDoubt)
      part = choose(inDoubt, apply<arith::MaximumFOp>(x, y), part);
  }
  return slack;
}

/// Moves each operand by its slack and sees how far the result moves. This needs no table of
/// derivatives, and holds across a step such as that of `floor`.
Slack ErrorModel::byDifferences(Operation *op, ArrayRef<Slack> operands) {
  SmallVector<Value> wide = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isa<FloatType>(operand.getType()) ? number(operand).value : operand;
  });
  Number exact = evaluateWide(op, wide);
  Slack slack;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (!operand)
      continue;
    Number total = operand.total(), centre = number(wide[index]), moved;
    for (double direction : {-1.0, 1.0}) {
      SmallVector<Value> nudged = wide;
      nudged[index] = (centre + total * direction).value;
      Number step = distance(evaluateWide(op, nudged), exact);
      moved = moved ? apply<arith::MaximumFOp>(moved, step) : step;
    }
    if (isa<arith::DivFOp>(op) && index == 1)
      moved = choose(mayCross(centre, {}, total), constant(kInfinity), moved);
    slack = slack + operand * choose(isNonZero(total), apply<arith::DivFOp>(moved, total), {});
  }
  return slack;
}

/// The slack that the result of `op` takes from its operands, before its own rounding.
Slack ErrorModel::inherit(Operation *op, ArrayRef<Slack> operands) {
  auto operand = [&](unsigned index) { return number(op->getOperand(index)); };
  if (isa<arith::NegFOp, math::AbsFOp, math::AbsIOp, arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp, arith::IndexCastUIOp,
          arith::SIToFPOp, arith::UIToFPOp>(op))
    return operands[0];
  if (isa<arith::AddFOp, arith::SubFOp, arith::AddIOp, arith::SubIOp>(op))
    return operands[0] + operands[1];
  if (isa<arith::MulFOp, arith::MulIOp>(op)) {
    Slack slack;
    if (operands[0])
      slack = operands[0] * (magnitude(operand(1)) + operands[1].total());
    return operands[1] ? slack + operands[1] * magnitude(operand(0)) : slack;
  }
  if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp, arith::MaxSIOp,
          arith::MinSIOp>(op)) {
    Value takesFirst = holds(Predicate::OEQ, number(op->getResult(0)), operand(0));
    Value inDoubt = mayCross(operand(0), operand(1), (operands[0] + operands[1]).total());
    return pick(takesFirst, inDoubt, operands[0], operands[1]);
  }
  if (isa<arith::CmpFOp>(op)) {
    if (op->getOperand(0) == op->getOperand(1))
      return {};
    Value inDoubt = mayCross(operand(0), operand(1), (operands[0] + operands[1]).total());
    return localSlack(choose(inDoubt, constant(1), {}));
  }
  if (isa<arith::SelectOp>(op)) {
    Value inDoubt = operands[0] ? isNonZero(operands[0].total()) : Value();
    Slack slack = pick(op->getOperand(0), inDoubt, operands[1], operands[2]);
    return inDoubt ? slack + localSlack(choose(inDoubt, distance(operand(1), operand(2)), {}))
                   : slack;
  }

  Type type = op->getResult(0).getType();
  bool onlyFloatsVary = llvm::all_of(llvm::zip(op->getOperandTypes(), operands), [](auto pair) {
    return isa<FloatType>(std::get<0>(pair)) || !std::get<1>(pair);
  });
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) || (isa<FloatType>(type) && onlyFloatsVary))
    return byDifferences(op, operands);

  return localSlack(ifAnyVaries(operands, type));
}

Slack ErrorModel::loosest(const Slack &first, const Slack &second) {
  return first || second ? localSlack(apply<arith::MaximumFOp>(first.total(), second.total()))
                         : Slack();
}

Number ErrorModel::ifAnyVaries(ArrayRef<Slack> operands, Type type) {
  Number any;
  for (const Slack &slack : operands)
    any = any + slack.total();
  return any ? choose(isNonZero(any), constant(type.isInteger(1) ? 1 : kInfinity), {}) : any;
}

/// A rounding may be left out, and one of an inexact value may go the other way. `exact` is null
/// where f64 cannot tell what was rounded off.
Slack ErrorModel::addRounding(Slack slack, Value rounded, Number exact, bool isConversion) {
  Type type = rounded.getType();
  Number value = number(rounded), total = slack.total(), error;
  if (exact)
    error = distance(value, exact);
  if (total || !exact) {
    Number another = (magnitude(value) + total) * (1.25 * roundoff(type)) +
                     constant(limitOf(type, APFloat::getSmallest));
    error = error + (exact ? choose(isNonZero(total), another, {}) : another);
  }
  if (isConversion && exact) {
    // An explicit conversion must overflow where the program says, unless the value is too near
    // the edge to tell. Past the range of an 8-bit float, chips saturate and LLVM does not.
    Number size = apply<math::AbsFOp>(exact);
    Number edge = constant(limitOf(type, APFloat::getLargest) * (1 + roundoff(type) / 2));
    error = choose(isFinite(value), error, {});
    if (type.getIntOrFloatBitWidth() < 16)
      error = choose(holds(Predicate::OGT, size + total, edge), constant(kInfinity), error);
    else if (total)
      error = choose(mayCross(size, edge, total), constant(kInfinity), error);
  }
  return slack + localSlack(error);
}

Slack ErrorModel::propagate(Operation *op, ArrayRef<Slack> given) {
  SmallVector<Slack> operands(given);
  Value result = op->getResult(0);
  if (isFunction(op)) {
    double error = kArgumentRoundings * roundoff(workingType(result.getType()));
    operands[0] = operands[0] + localSlack(magnitude(number(op->getOperand(0))) * error);
  }
  Slack slack;
  if (llvm::any_of(operands, [](const Slack &operand) { return bool(operand); }))
    slack = inherit(op, operands);
  if (!rounds(op))
    return slack;

  Number exact;
  if (!result.getType().isF64()) {
    bool isFromInteger = isa<arith::SIToFPOp, arith::UIToFPOp>(op);
    exact = evaluateWide(op, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                           return isFromInteger || !isa<FloatType>(operand.getType())
                                      ? operand
                                      : number(operand).value;
                         }));
  }
  if (isFunction(op) || isa<arith::DivFOp>(op)) {
    // The quick forms of these also flush subnormal results.
    Type working = workingType(result.getType());
    double error = (isFunction(op) ? kFunctionRoundings : kDivisionRoundings) * roundoff(working);
    slack = slack + localSlack(magnitude(number(result)) * error +
                               constant(limitOf(working, APFloat::getSmallestNormalized)));
  }
  return addRounding(slack, result, exact, isa<arith::TruncFOp>(op));
}

SumTotals ErrorModel::sumStep(Number sum, Number drift, Value term, const Slack &slack) {
  Number value = number(term), prefix = sum + value;
  Number own = slack.parts[Slack::Local] + slack.parts[Slack::Noise];
  if (drift) {
    Number unrounded = prefix + drift;
    drift = number(materialize(unrounded, workingType(term.getType()))) + unrounded * -1.0;
  }
  return {{value, value * value, prefix * prefix, own * own, slack.parts[Slack::Shared], drift}};
}

std::pair<Value, Slack> ErrorModel::finishSum(const SumTotals &totals, Number count, Value initial,
                                              const Slack &initialSlack, bool isContraction) {
  auto [terms, squares, prefixSquares, variance, shared, drift] = totals.parts;
  auto sqrt = [&](Number x) { return apply<math::SqrtOp>(x); };
  double unit = roundoff(workingType(initial.getType()));
  Number start = number(initial), sum = terms + start;
  Value finite = isFinite(sum);

  // Each addition errs in proportion to the partial sum. Those of our order are known, and those
  // of another order are taken to be a random walk.
  Number partials = choose(finite, prefixSquares + count * (squares * 0.5 + start * start), {});
  Slack slack;
  slack.parts[Slack::Noise] = sqrt(partials * (0.25 * unit * unit) + variance);

  // Errors can lean one way: matrix units truncate, and equal terms round alike. The additions
  // get at most an eighth of a term for this, so that a lost term still shows.
  Number additions = apply<arith::MinNumFOp>(sqrt(count * partials) * (unit / 4),
                                             sqrt(apply<arith::DivFOp>(squares, count)) * 0.125);
  if (drift) {
    // Data on which our own order leans far gets the worst case, up to a thousandth of the sum.
    Value leans = holds(Predicate::OGT, drift * drift, partials * (4 * unit * unit));
    Number worst = apply<arith::MinNumFOp>(sqrt(count * partials) * unit, magnitude(sum) * 1e-3);
    additions = additions + choose(leans, worst, {});
  }
  Number alike;
  if (variance)
    alike = apply<arith::MinNumFOp>(
        magnitude(terms) * sqrt(apply<arith::DivFOp>(variance, squares)), sqrt(count * variance));
  slack.parts[Slack::Local] = additions + alike;

  // Each output of a contraction weighs a shared error differently, so it is shared no longer.
  Number &carried = slack.parts[isContraction ? Slack::Local : Slack::Shared];
  carried = carried + shared;

  Value result = materialize(sum, initial.getType());
  return {result, addRounding(slack + initialSlack, result,
                              initial.getType().isF64() ? Number() : sum, /*isConversion=*/true)};
}

} // namespace warpfold::reference
