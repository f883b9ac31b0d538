#include "SelectionRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using NanRule = warpfold::SelectionRule::NanRule;

namespace warpfold {
namespace {

/// Builds the search for the element that a rule picks. Its state is (key, position, payloads...);
/// comparing positions makes the combiner commutative.
class Search {
public:
  Search(ImplicitLocOpBuilder &builder, KernelOp kernel, const SelectionRule &rule)
      : builder(builder), kernel(kernel), rule(rule), isFloat(isa<FloatType>(rule.key.getType())) {
    int64_t length = kernel.getStaticExtents().back();
    positionBits = ShapedType::isStatic(length) && llvm::isInt<32>(length) ? 32 : 64;
  }

  ValueRange build() {
    Value index = IndexOp::create(builder, builder.getIndexType(), builder.getDimIdentityMap(),
                                  kernel.getLoops().back());
    Value position =
        arith::IndexCastOp::create(builder, builder.getIntegerType(positionBits), index);
    SmallVector<Value> elements{rule.key, position}, identities{worstKey(), nowhere()};
    for (Value payload : rule.payloads) {
      elements.push_back(payload);
      identities.push_back(
          arith::ConstantOp::create(builder, builder.getZeroAttr(payload.getType())));
    }
    if (Value excluded = isExcluded(position))
      for (auto [element, identity] :
           llvm::zip(MutableArrayRef(elements).take_front(2), identities))
        element = arith::SelectOp::create(builder, excluded, identity, element);

    return createReduce(builder, elements, identities, [&](ValueRange a, ValueRange b) {
      Value takesB = beats(b, a);
      return llvm::map_to_vector(llvm::seq(a.size()), [&](size_t i) -> Value {
        return arith::SelectOp::create(builder, takesB, b[i], a[i]);
      });
    });
  }

  /// The position of no element: one that loses every tie.
  Value nowhere() {
    return positionConstant(rule.firstOfTiesWins ? llvm::maxIntN(positionBits) : -1);
  }

private:
  Value positionConstant(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, positionBits);
  }

  Value worstKey() {
    Type type = rule.key.getType();
    if (auto floatType = dyn_cast<FloatType>(type)) {
      const llvm::fltSemantics &semantics = floatType.getFloatSemantics();
      return arith::ConstantFloatOp::create(builder, floatType,
                                            APFloat::semanticsHasInf(semantics)
                                                ? APFloat::getInf(semantics, rule.largestWins)
                                                : APFloat::getLargest(semantics, rule.largestWins));
    }
    unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    APInt lowest = rule.isUnsigned ? APInt::getMinValue(bits) : APInt::getSignedMinValue(bits);
    return arith::ConstantOp::create(builder,
                                     IntegerAttr::get(type, rule.largestWins ? lowest : ~lowest));
  }

  Value isNan(Value key) {
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, key, key);
  }

  Value isExcluded(Value position) {
    if (!isFloat || rule.nan == NanRule::FirstWins || rule.nan == NanRule::LastWins)
      return {};
    if (rule.nan == NanRule::Ignored)
      return isNan(rule.key);
    Value never = positionConstant(llvm::maxIntN(positionBits));
    Value ifNan = arith::SelectOp::create(builder, isNan(rule.key), position, never);
    Value firstNan = createReduce(builder, ifNan, never, [&](ValueRange a, ValueRange b) {
      return SmallVector<Value>{arith::MinSIOp::create(builder, a[0], b[0])};
    })[0];
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, position, firstNan);
  }

  Value beats(ValueRange a, ValueRange b) {
    using enum arith::CmpIPredicate;
    auto compare = [&](arith::CmpFPredicate ofFloats, arith::CmpIPredicate ofIntegers) -> Value {
      Value left = rule.largestWins ? a[0] : b[0], right = rule.largestWins ? b[0] : a[0];
      if (isFloat)
        return arith::CmpFOp::create(builder, ofFloats, left, right);
      return arith::CmpIOp::create(builder, ofIntegers, left, right);
    };
    auto winsTie = [&](bool first) -> Value {
      return arith::CmpIOp::create(builder, first ? slt : sgt, a[1], b[1]);
    };
    ArithBuilder logic(builder, builder.getLoc());
    Value isBetter = compare(arith::CmpFPredicate::OGT, rule.isUnsigned ? ugt : sgt);
    Value isEqual = compare(arith::CmpFPredicate::OEQ, eq);
    Value wins =
        arith::OrIOp::create(builder, isBetter, logic._and(isEqual, winsTie(rule.firstOfTiesWins)));
    if (!isFloat || rule.nan == NanRule::Ignored || rule.nan == NanRule::Stops)
      return wins;
    Value otherIsNumber = arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, b[0], b[0]);
    Value nanWins =
        arith::OrIOp::create(builder, otherIsNumber, winsTie(rule.nan == NanRule::FirstWins));
    return arith::OrIOp::create(builder, wins, logic._and(isNan(a[0]), nanWins));
  }

  ImplicitLocOpBuilder &builder;
  KernelOp kernel;
  const SelectionRule &rule;
  bool isFloat;
  unsigned positionBits;
};

} // namespace

std::optional<SmallVector<Value>> splitSelection(ImplicitLocOpBuilder &builder, ReduceOp fold,
                                                 ArrayRef<unsigned> numbers) {
  std::optional<SelectionRule> rule = findSelectionRule(fold, numbers);
  if (!rule)
    return std::nullopt;
  Search search(builder, cast<KernelOp>(fold->getParentOp()), *rule);
  ValueRange winner = search.build();

  IRMapping mapping;
  mapping.map(fold.getBody()->getArguments(), fold.getInits());
  mapping.map(rule->key, winner[0]);
  mapping.map(rule->payloads, winner.drop_front(2));
  for (Value position : rule->positions)
    mapping.map(position, getValueOrCreateCastToIndexLike(builder, fold.getLoc(),
                                                          position.getType(), winner[1]));
  for (Operation *op : rule->ops)
    builder.clone(*op, mapping);

  Value found =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, winner[1], search.nowhere());
  return llvm::map_to_vector(numbers, [&](unsigned number) -> Value {
    Value next = mapping.lookupOrDefault(fold.getBody()->getTerminator()->getOperand(number));
    return arith::SelectOp::create(builder, found, next, fold.getInits()[number]);
  });
}

} // namespace warpfold
