#include "Folds.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using Kind = arith::AtomicRMWKind;

namespace warpfold {
namespace {

std::optional<Kind> kindOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case<arith::AddFOp, arith::SubFOp, math::FmaOp>([](auto) { return Kind::addf; })
      .Case<arith::AddIOp, arith::SubIOp>([](auto) { return Kind::addi; })
      .Case([](arith::MulFOp) { return Kind::mulf; })
      .Case([](arith::MulIOp) { return Kind::muli; })
      .Case([](arith::MaximumFOp) { return Kind::maximumf; })
      .Case([](arith::MinimumFOp) { return Kind::minimumf; })
      .Case([](arith::MaxNumFOp) { return Kind::maxnumf; })
      .Case([](arith::MinNumFOp) { return Kind::minnumf; })
      .Case([](arith::MaxSIOp) { return Kind::maxs; })
      .Case([](arith::MinSIOp) { return Kind::mins; })
      .Case([](arith::MaxUIOp) { return Kind::maxu; })
      .Case([](arith::MinUIOp) { return Kind::minu; })
      .Case([](arith::AndIOp) { return Kind::andi; })
      .Case([](arith::OrIOp) { return Kind::ori; })
      .Case([](arith::XOrIOp) { return Kind::xori; })
      .Default(std::nullopt);
}

bool isIntegerResize(Operation *op) {
  return isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op);
}

/// Rewrites the new value of an accumulator as `accumulator <kind> element`.
class UpdateSplitter {
public:
  UpdateSplitter(ImplicitLocOpBuilder &builder, ReduceOp fold, unsigned number)
      : builder(builder), fold(fold), accumulator(fold.getBody()->getArgument(number)),
        type(accumulator.getType()) {}

  Value run() {
    unsigned number = accumulator.getArgNumber();
    Value next = fold.getBody()->getTerminator()->getOperand(number),
          init = fold.getInits()[number];
    if (next == accumulator)
      return init;
    if (type.isIndex())
      type = builder.getI64Type();
    if (isa<FloatType>(type))
      widenTo(builder.getF32Type());
    if (!matches(next) || !kind)
      return {};
    // Only for these do the low bits of the result follow from the low bits of the operands.
    if (resizesIntegers &&
        !llvm::is_contained({Kind::addi, Kind::muli, Kind::andi, Kind::ori, Kind::xori}, *kind))
      return {};

    Value total =
        createReduce(builder, elementOf(next), identity(), [&](ValueRange a, ValueRange b) {
          return SmallVector<Value>{combine(a[0], b[0])};
        })[0];
    return convert(combine(convert(init, type), total), accumulator.getType());
  }

private:
  void widenTo(Type other) {
    if (other.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
      type = other;
  }

  /// The operand of a combining op that holds the accumulator; null unless exactly one does.
  Value carrierOf(Operation *op) {
    auto inside =
        llvm::filter_to_vector(op->getOperands(), [&](Value v) { return !isElement(fold, v); });
    if (inside.size() != 1)
      return {};
    if (isa<arith::SubFOp, arith::SubIOp>(op) && inside[0] != op->getOperand(0))
      return {};
    return isa<math::FmaOp>(op) && inside[0] != op->getOperand(2) ? Value() : inside[0];
  }

  bool matches(Value value) {
    if (value == accumulator || matched.contains(value))
      return true;
    Operation *op = value.getDefiningOp();
    if (!op || isElement(fold, value))
      return false;
    matched.insert(value);
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return isElement(fold, select.getCondition()) && matches(select.getTrueValue()) &&
             matches(select.getFalseValue());
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) || isIntegerResize(op)) {
      if (isIntegerResize(op))
        resizesIntegers = true;
      else
        widenTo(value.getType());
      return value.getType().getIntOrFloatBitWidth() >=
                 accumulator.getType().getIntOrFloatBitWidth() &&
             matches(op->getOperand(0));
    }
    std::optional<Kind> own = kindOf(op);
    if (!own || (kind && kind != own))
      return false;
    kind = own;
    Value carrier = carrierOf(op);
    return carrier && matches(carrier);
  }

  /// What `value` adds to the accumulator.
  Value elementOf(Value value) {
    if (value == accumulator)
      return identity();
    if (Value known = elements.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) || isIntegerResize(op))
      return elementOf(op->getOperand(0));
    if (auto select = dyn_cast<arith::SelectOp>(op)) {
      Value chosen = elementOf(select.getTrueValue()), other = elementOf(select.getFalseValue());
      return elements[value] =
                 arith::SelectOp::create(builder, select.getCondition(), chosen, other);
    }

    Value carrier = carrierOf(op);
    Value own = isa<math::FmaOp>(op) ? multiply(op->getOperand(0), op->getOperand(1))
                                     : widen(op->getOperand(op->getOperand(0) == carrier));
    if (isa<arith::SubFOp>(op))
      own = arith::NegFOp::create(builder, own);
    if (isa<arith::SubIOp>(op))
      own = arith::SubIOp::create(builder, identity(), own);
    Value rest = elementOf(carrier);
    return elements[value] = rest == identity() ? own : combine(rest, own);
  }

  /// An element in the reduction's type. A sum's product is taken in that type too, which lets it
  /// contract to an FMA or feed a matrix unit.
  Value widen(Value element) {
    Value narrow = element;
    while (auto extend = narrow.getDefiningOp<arith::ExtFOp>())
      narrow = extend.getIn();
    if (auto product = narrow.getDefiningOp<arith::MulFOp>(); product && kind == Kind::addf)
      return multiply(product.getLhs(), product.getRhs());
    return convert(element, type);
  }

  Value multiply(Value a, Value b) {
    a = convert(a, type), b = convert(b, type);
    return arith::MulFOp::create(builder, a, b, arith::FastMathFlags::contract);
  }

  Value convert(Value value, Type to) {
    if (value.getType() == to)
      return value;
    if (!isa<FloatType>(to))
      return getValueOrCreateCastToIndexLike(builder, builder.getLoc(), to, value);
    if (to.getIntOrFloatBitWidth() > value.getType().getIntOrFloatBitWidth())
      return arith::ExtFOp::create(builder, to, value);
    return arith::TruncFOp::create(builder, to, value);
  }

  Value combine(Value a, Value b) {
    if (kind == Kind::addf)
      return arith::AddFOp::create(builder, a, b, arith::FastMathFlags::contract);
    return arith::getReductionOp(kind.value_or(Kind::assign), builder, builder.getLoc(), a, b);
  }

  Value identity() {
    if (identityValue)
      return identityValue;
    // Adding -0 changes nothing, whereas adding upstream's +0 changes -0.
    TypedAttr value = kind == Kind::addf
                          ? builder.getFloatAttr(type, -0.0)
                          : arith::getIdentityValueAttr(kind.value_or(Kind::assign), type, builder,
                                                        builder.getLoc());
    return identityValue = arith::ConstantOp::create(builder, value);
  }

  ImplicitLocOpBuilder &builder;
  ReduceOp fold;
  BlockArgument accumulator;
  /// The type that the reduction is computed in.
  Type type;
  std::optional<Kind> kind;
  bool resizesIntegers = false;
  Value identityValue;
  DenseSet<Value> matched;
  DenseMap<Value, Value> elements;
};

} // namespace

Value splitUpdate(ImplicitLocOpBuilder &builder, ReduceOp fold, unsigned number) {
  return UpdateSplitter(builder, fold, number).run();
}

} // namespace warpfold
