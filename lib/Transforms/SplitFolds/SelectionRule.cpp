#include "SelectionRule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <cmath>

using namespace mlir;
using NanRule = warpfold::SelectionRule::NanRule;

namespace warpfold {
namespace {

constexpr size_t kMaxOps = 48;
constexpr int kLongestProbe = 3;

bool isCompare(Operation *op) { return isa<arith::CmpFOp, arith::CmpIOp>(op); }

bool isMinOrMax(Operation *op) {
  return isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
             arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp>(op);
}

bool isLogic(Operation *op) {
  return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) &&
         op->getResult(0).getType().isInteger(1);
}

/// Whether `value` is the index along the reduction loop, in a type that holds all of it.
bool isPosition(KernelOp kernel, Value value) {
  // A program that counts a row of dynamic length in 32 bits is taken at its word.
  int64_t length = kernel.getStaticExtents().back();
  int64_t last = ShapedType::isDynamic(length) ? INT32_MAX : length - 1;
  while (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::TruncIOp, arith::ExtSIOp>(
      value.getDefiningOp())) {
    if (!value.getType().isIndex() && !llvm::isIntN(value.getType().getIntOrFloatBitWidth(), last))
      return false;
    value = value.getDefiningOp()->getOperand(0);
  }
  auto index = value.getDefiningOp<IndexOp>();
  return index && index.getMap().isIdentity() && index.getIndices()[0] == kernel.getLoops().back();
}

/// Runs a body of comparisons and selections on doubles.
class Probe {
public:
  using State = SmallVector<double, 4>;

  Probe(ReduceOp fold, SelectionRule &rule) : fold(fold), rule(rule) {}

  /// Gathers the ops behind `numbers` and gives each element its role.
  bool analyze(ArrayRef<unsigned> numbers);
  bool obeysRule(ArrayRef<unsigned> numbers);

private:
  bool visit(Value value);
  bool assignRoles();
  State step(const State &state, double key, int position);
  double evaluate(Operation *op);
  int winnerOf(ArrayRef<double> keys) const;
  bool agreesFrom(const State &init, const State &state, SmallVector<double> &keys,
                  ArrayRef<unsigned> numbers);

  ReduceOp fold;
  SelectionRule &rule;
  DenseSet<Value> seen;
  SmallVector<Value> leaves;
  SmallVector<unsigned> accumulators;
  /// Values that may flow into, or be compared with, one another.
  llvm::EquivalenceClasses<Value> classes;
  SmallVector<double> domain;
  llvm::SmallDenseMap<Value, double, 32> values;
};

bool Probe::visit(Value value) {
  if (!seen.insert(value).second)
    return true;
  classes.insert(value);
  if (!isElement(fold, value) && isa<BlockArgument>(value)) {
    accumulators.push_back(cast<BlockArgument>(value).getArgNumber());
    Value next = fold.getBody()->getTerminator()->getOperand(accumulators.back());
    classes.unionSets(value, next);
    return visit(next);
  }
  // A test of the key against itself, for NaN, needs no accumulator and so sits outside the fold.
  Operation *op = value.getDefiningOp();
  bool isSelfTest = op && isCompare(op) && op->getOperand(0) == op->getOperand(1);
  if (isElement(fold, value) && !isSelfTest) {
    leaves.push_back(value);
    return true;
  }
  if (seen.size() > kMaxOps ||
      !(isCompare(op) || isMinOrMax(op) || isLogic(op) || isa<arith::SelectOp>(op)))
    return false;
  rule.ops.push_back(op);
  ValueRange data = op->getOperands().take_back(2);
  classes.unionSets(data[0], data[1]);
  if (!isCompare(op))
    classes.unionSets(value, data[0]);
  return llvm::all_of(op->getOperands(), [&](Value operand) { return visit(operand); });
}

bool Probe::assignRoles() {
  auto kernel = cast<KernelOp>(fold->getParentOp());
  auto orders = [&](Operation *op, Value value) {
    return (isCompare(op) || isMinOrMax(op)) && classes.isEquivalent(op->getOperand(0), value);
  };
  for (Value leaf : leaves) {
    APInt bit;
    bool isOrdered = llvm::any_of(rule.ops, [&](Operation *op) { return orders(op, leaf); });
    if (leaf.getType().isInteger(1) && !isOrdered) {
      if (!matchPattern(leaf, m_ConstantInt(&bit)))
        return false;
      values[leaf] = static_cast<double>(bit.getZExtValue());
    } else if (llvm::count_if(leaves, [&](Value v) { return classes.isEquivalent(v, leaf); }) > 1) {
      return false;
    } else if (isPosition(kernel, leaf)) {
      rule.positions.push_back(leaf);
    } else if (!isOrdered) {
      rule.payloads.push_back(leaf);
    } else if (std::exchange(rule.key, leaf)) {
      return false;
    }
  }

  // The probes hold no negative integer, so the key must be read as signed or as unsigned
  // throughout.
  bool anySigned = false;
  for (Operation *op : rule.ops) {
    if (!rule.key || !orders(op, rule.key))
      continue;
    using enum arith::CmpIPredicate;
    auto compare = dyn_cast<arith::CmpIOp>(op);
    auto has = [&](auto... all) { return compare && ((compare.getPredicate() == all) || ...); };
    rule.isUnsigned |= isa<arith::MaxUIOp, arith::MinUIOp>(op) || has(ult, ule, ugt, uge);
    anySigned |= isa<arith::MaxSIOp, arith::MinSIOp>(op) || has(slt, sle, sgt, sge);
  }
  rule.isUnsigned |= rule.key && rule.key.getType().isInteger(1);
  return rule.key && !(rule.isUnsigned && anySigned) &&
         llvm::all_of(accumulators, [&](unsigned number) {
           Value accumulator = fold.getBody()->getArgument(number);
           return llvm::any_of(leaves,
                               [&](Value v) { return classes.isEquivalent(v, accumulator); }) &&
                  (!accumulator.getType().isInteger(1) ||
                   classes.isEquivalent(accumulator, rule.key));
         });
}

bool Probe::analyze(ArrayRef<unsigned> numbers) {
  if (!llvm::all_of(numbers, [&](unsigned n) { return visit(fold.getBody()->getArgument(n)); }) ||
      !assignRoles())
    return false;
  llvm::sort(rule.ops, [&](Operation *a, Operation *b) {
    return a->getBlock() == b->getBlock() ? a->isBeforeInBlock(b) : b->getBlock() == fold.getBody();
  });
  domain = {0, 1};
  if (!rule.key.getType().isInteger(1))
    domain.append({2, 3});
  if (isa<FloatType>(rule.key.getType()))
    domain.append({-0.0, NAN});
  return true;
}

double Probe::evaluate(Operation *op) {
  double a = values[op->getOperands().take_back(2)[0]], b = values[op->getOperands().back()];
  if (isa<arith::SelectOp>(op))
    return values[op->getOperand(0)] != 0 ? a : b;
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return arith::applyCmpPredicate(compare.getPredicate(), APFloat(a), APFloat(b));
  auto integer = [](double value) { return APInt(64, static_cast<int64_t>(value), true); };
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return arith::applyCmpPredicate(compare.getPredicate(), integer(a), integer(b));
  if (isa<arith::XOrIOp>(op))
    return a != b;
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op) && (std::isnan(a) || std::isnan(b)))
    return NAN;
  bool isMax =
      isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp, arith::MaxUIOp, arith::OrIOp>(op);
  return isMax ? std::fmax(a, b) : std::fmin(a, b);
}

Probe::State Probe::step(const State &state, double key, int position) {
  for (auto [accumulator, value] : llvm::zip(fold.getBody()->getArguments(), state))
    values[accumulator] = value;
  values[rule.key] = key;
  // Odd, so that an initial value can lie between two positions.
  for (Value element : llvm::concat<Value>(rule.payloads, rule.positions))
    values[element] = 2 * position + 1;
  for (Operation *op : rule.ops) {
    double result = evaluate(op);
    values[op->getResult(0)] = result;
  }
  return llvm::map_to_vector<4>(fold.getBody()->getTerminator()->getOperands(),
                                [&](Value next) { return values.lookup(next); });
}

int Probe::winnerOf(ArrayRef<double> keys) const {
  int winner = -1;
  for (auto [position, key] : llvm::enumerate(keys)) {
    bool isNan = std::isnan(key), wasNan = winner >= 0 && std::isnan(keys[winner]);
    if (isNan && rule.nan == NanRule::Stops)
      break;
    bool wins = isNan
                    ? rule.nan == NanRule::LastWins || (rule.nan == NanRule::FirstWins && !wasNan)
                    : winner < 0 || (rule.largestWins ? key > keys[winner] : key < keys[winner]) ||
                          (key == keys[winner] && !rule.firstOfTiesWins);
    if (wins)
      winner = static_cast<int>(position);
  }
  return winner;
}

bool Probe::agreesFrom(const State &init, const State &state, SmallVector<double> &keys,
                       ArrayRef<unsigned> numbers) {
  int winner = winnerOf(keys);
  State predicted = winner < 0 ? init : step(init, keys[winner], winner);
  for (unsigned number : numbers)
    if (!APFloat(state[number]).bitwiseIsEqual(APFloat(predicted[number])))
      return false;
  return keys.size() == kLongestProbe || llvm::all_of(domain, [&](double key) {
           keys.push_back(key);
           bool agrees =
               agreesFrom(init, step(state, key, static_cast<int>(keys.size()) - 1), keys, numbers);
           keys.pop_back();
           return agrees;
         });
}

bool Probe::obeysRule(ArrayRef<unsigned> numbers) {
  for (double key : domain) {
    for (double other : {0, 3, 6}) {
      auto init = llvm::map_to_vector<4>(fold.getBody()->getArguments(), [&](Value accumulator) {
        return classes.isEquivalent(accumulator, rule.key) ? key : other;
      });
      SmallVector<double> keys;
      if (!agreesFrom(init, init, keys, numbers))
        return false;
    }
  }
  return true;
}

} // namespace

std::optional<SelectionRule> findSelectionRule(ReduceOp fold, ArrayRef<unsigned> numbers) {
  SelectionRule rule;
  Probe probe(fold, rule);
  if (!probe.analyze(numbers))
    return std::nullopt;
  for (NanRule nan : {NanRule::Ignored, NanRule::FirstWins, NanRule::LastWins, NanRule::Stops}) {
    for (int choice = 0; choice < 4; ++choice) {
      rule.nan = nan, rule.largestWins = choice & 1, rule.firstOfTiesWins = choice & 2;
      if (probe.obeysRule(numbers))
        return rule;
    }
  }
  return std::nullopt;
}

} // namespace warpfold
