#include "Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace warpfold {
namespace {

bool isSmallInteger(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op) &&
         isWithin(op->getOperand(0), isa<arith::SIToFPOp>(op), 256);
}

/// Emits one trip of one contraction.
class MatrixTrip {
public:
  MatrixTrip(Emitter &emitter, const Contraction &contraction, const Index &trip)
      : emitter(emitter), code(emitter.code), plan(emitter.plan), contraction(contraction),
        trip(trip), depthLoop(emitter.info.reductionLoop), numLoops(emitter.info.numLoops()),
        fragmentSize(countOf(plan.unit->accumulator.registers)),
        slots(countAlong(plan.unit->lhs.registers, MatrixUnit::Depth)) {}

  /// `sums` has one value for each register of the accumulators' layout.
  void emit(MutableArrayRef<Value> sums);

private:
  SmallVector<int64_t> orderDepth();
  Value fragment(Value operand, const Layout &layout, const Layout &unit, Point corner,
                 ArrayRef<int64_t> depths);
  Value scaleAt(int64_t number, int64_t depth);

  Emitter &emitter;
  CodeBuilder &code;
  const Distribution &plan;
  const Contraction &contraction;
  const Index &trip;
  int depthLoop, numLoops;
  int64_t fragmentSize, slots;
  std::map<std::tuple<const Layout *, Point, int64_t>, Value> fragments;
};

/// The thread's points along the reduction, in the order that they fill instructions. Two packed
/// codes that lie 16 bits apart decode together, so those become neighbours.
SmallVector<int64_t> MatrixTrip::orderDepth() {
  auto along = llvm::filter_to_vector(plan.lhs.registers,
                                      [&](const Digit &d) { return d.loop == depthLoop; });
  auto depths = llvm::map_to_vector(llvm::seq(countOf(along)), [&](int64_t number) {
    return pointOf(along, number, numLoops)[depthLoop];
  });
  int64_t vector = plan.schedule.loops[depthLoop].vector, distance = 1;
  for (auto [operand, layout] :
       {std::pair(contraction.lhs, &plan.lhs), std::pair(contraction.rhs, &plan.rhs)}) {
    auto fieldAt = [&](int64_t depth) {
      Point point(numLoops, 0);
      point[depthLoop] = depth;
      return emitter.evaluator.sourceFieldAt(operand,
                                             emitter.placement.siteOf(*layout, point, trip));
    };
    // The hardware converts two 8-bit floats that are side by side.
    if (contraction.input.isInteger() ||
        (isa<FloatType>(operand.getType()) && operand.getType().getIntOrFloatBitWidth() == 8))
      continue;
    std::optional<Field> first = fieldAt(0);
    for (int64_t apart = 2; first && vector % (2 * apart) == 0; apart *= 2)
      if (std::optional<Field> other = fieldAt(apart);
          other && other->word == first->word && other->shift == first->shift + 16)
        distance = std::max(distance, apart);
  }
  return llvm::map_to_vector(llvm::seq(std::ssize(depths)), [&](int64_t slot) {
    int64_t inBlock = slot % (2 * distance);
    return depths[slot - inBlock + inBlock / 2 + inBlock % 2 * distance];
  });
}

Value MatrixTrip::fragment(Value operand, const Layout &layout, const Layout &unit, Point corner,
                           ArrayRef<int64_t> depths) {
  for (int loop = 0; loop < numLoops; ++loop)
    corner[loop] = contains(emitter.info.loopsOf(operand), loop) ? corner[loop] : 0;
  Value &known = fragments[{&layout, corner, depths[0]}];
  if (known)
    return known;

  // The layout's registers begin with the instruction's own, less those along the depth.
  SmallVector<Site> sites;
  for (int64_t element = 0; element < countOf(unit.registers); ++element) {
    int64_t slot = 0, other = 0, slotStride = 1, otherStride = 1, rest = element;
    for (const Digit &digit : unit.registers) {
      bool isDepth = digit.loop == MatrixUnit::Depth;
      int64_t &stride = isDepth ? slotStride : otherStride;
      (isDepth ? slot : other) += rest % digit.size * stride;
      stride *= digit.size, rest /= digit.size;
    }
    Point point = pointOf(layout.registers, other, numLoops);
    llvm::transform(llvm::seq(numLoops), point.begin(),
                    [&](int loop) { return point[loop] + corner[loop]; });
    point[depthLoop] = depths[slot];
    sites.push_back(emitter.placement.siteOf(layout, point, trip));
  }

  Type input = contraction.input, wordType = VectorType::get(1, code.getI32Type());
  int64_t bits = input.getIntOrFloatBitWidth(), perWord = 32 / bits;
  // Only the left fragment has words of two rows, and only a plain load leaves them where they
  // came.
  int columns = plan.schedule.matrix->columns;
  bool isMoved = &layout == &plan.lhs && columns >= 0 &&
                 plan.schedule.loops[columns].unroll * plan.schedule.loops[columns].vector > 1 &&
                 operand.getDefiningOp<LoadOp>() && operand.getType() == input &&
                 emitter.info.findAccess(operand.getDefiningOp())->strides[depthLoop] == 1;
  SmallVector<Value> words;
  for (ArrayRef<Site> rest = sites; !rest.empty(); rest = rest.drop_front(perWord)) {
    ArrayRef<Site> own = rest.take_front(perWord);
    if (llvm::all_of(own, [](const Site &site) { return isIdle(site); })) {
      words.push_back(code.word(0));
      continue;
    }
    Value word = input.isInteger()
                     ? emitter.evaluator.bytesAt(operand, own)
                     : code.make<vector::ExtractOp>(
                           code.make<vector::BitCastOp>(
                               wordType, emitter.evaluator.pairAt(operand, own[0], own[1],
                                                                  cast<FloatType>(input))),
                           0);
    // Past the end of the reduction both operands are zeroed, since zero times infinity is NaN.
    // Weights that are always finite need not be.
    bool isSpared = isSmallInteger(operand) &&
                    !isSmallInteger(&layout == &plan.lhs ? contraction.rhs : contraction.lhs);
    for (int64_t first = 0, end = 0; first < perWord && !isSpared; first = end) {
      Value valid = own[first][depthLoop]->valid;
      while (end < perWord && own[end][depthLoop]->valid == valid)
        ++end;
      auto kept = static_cast<int64_t>(
          ~(llvm::maskTrailingOnes<uint64_t>((end - first) * bits) << first * bits));
      if (valid)
        word = code.make<arith::SelectOp>(valid, word,
                                          code.make<arith::AndIOp>(word, code.word(kept)));
    }
    words.push_back(isMoved ? code.make<MoveOp>(word.getType(), word) : word);
  }
  Value packed = code.make<vector::FromElementsOp>(
      VectorType::get(std::ssize(words), code.getI32Type()), words);
  return known = code.make<vector::BitCastOp>(VectorType::get(std::ssize(sites), input), packed);
}

/// The product of the scales for one accumulator; null if that is never stored.
Value MatrixTrip::scaleAt(int64_t number, int64_t depth) {
  Point point = pointOf(plan.layout.registers, number, numLoops);
  point[depthLoop] = depth;
  Site site = emitter.placement.siteOf(plan.scales, point, trip);
  if (isIdle(site))
    return {};
  Value product;
  for (Value scale : contraction.scales) {
    Value factor = emitter.evaluator.valueAt(scale, site);
    if (!factor.getType().isF32())
      factor = code.make<arith::ExtFOp>(code.getF32Type(), factor);
    product = product ? code.make<arith::MulFOp>(product, factor) : factor;
  }
  Value valid = site[depthLoop]->valid;
  return valid ? code.make<arith::SelectOp>(valid, product, code.constant(code.getF32FloatAttr(0)))
               : product;
}

void MatrixTrip::emit(MutableArrayRef<Value> sums) {
  SmallVector<int64_t> depths = orderDepth();
  auto type = VectorType::get(fragmentSize, sums[0].getType());
  bool isScaled = !contraction.scales.empty();
  int64_t runs = isScaled ? countAlong(plan.scales.registers, depthLoop) : 1,
          perRun = std::ssize(depths) / runs;

  for (int64_t run = 0; run < runs; ++run) {
    SmallVector<Value> tiles;
    for (size_t first = 0; first < sums.size(); first += fragmentSize)
      tiles.push_back(
          isScaled ? code.constant(code.getZeroAttr(type))
                   : code.make<vector::FromElementsOp>(type, sums.slice(first, fragmentSize)));
    for (int64_t slot = run * perRun; slot < (run + 1) * perRun; slot += slots) {
      ArrayRef<int64_t> own = ArrayRef(depths).slice(slot, slots);
      for (auto [index, tile] : llvm::enumerate(tiles)) {
        Point corner =
            pointOf(plan.layout.registers, static_cast<int64_t>(index) * fragmentSize, numLoops);
        Value lhs = fragment(contraction.lhs, plan.lhs, plan.unit->lhs, corner, own);
        Value rhs = fragment(contraction.rhs, plan.rhs, plan.unit->rhs, corner, own);
        tile = MmaOp::create(code, type, lhs, rhs, tile);
      }
    }
    for (int64_t number = 0; number < std::ssize(sums); ++number) {
      Value value =
          code.make<vector::ExtractOp>(tiles[number / fragmentSize], number % fragmentSize);
      if (!isScaled)
        sums[number] = value;
      else if (Value scale = scaleAt(number, depths[run * perRun]))
        sums[number] = code.make<math::FmaOp>(value, scale, sums[number]);
    }
  }
}

} // namespace

void emitMatrixTrip(Emitter &emitter, const Index &trip, Partials &sums) {
  for (auto [index, contraction] : llvm::enumerate(emitter.plan.contractions)) {
    auto own =
        llvm::map_to_vector(sums, [index](const CodeBuilder::Values &all) { return all[index]; });
    MatrixTrip(emitter, contraction, trip).emit(own);
    for (auto [all, sum] : llvm::zip(sums, own))
      all[index] = sum;
  }
}

} // namespace warpfold
