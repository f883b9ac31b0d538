#include "Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

bool isSmallInteger(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op) &&
         isWithin(op->getOperand(0), isa<arith::SIToFPOp>(op), 256);
}

/// Emits one trip of a kernel's contractions.
class MatrixTrip {
public:
  MatrixTrip(Emitter &emitter, const Index &trip)
      : emitter(emitter), code(emitter.code), plan(emitter.plan), trip(trip),
        depthLoop(emitter.info.reductionLoop), numLoops(emitter.info.numLoops()),
        fragmentSize(countOf(plan.unit->accumulator.registers)),
        slots(countAlong(plan.unit->lhs.registers, MatrixUnit::Depth)) {}

  /// For a warpgroup, puts this warp's share of the right operands in shared memory.
  void shareFragments();
  /// `sums` has one value for each register of the accumulators' layout.
  void emit(const Contraction &contraction, MutableArrayRef<Value> sums);

private:
  SmallVector<int64_t> orderDepth(const Layout &layout);
  CodeBuilder::Values wordsOf(const Contraction &contraction, bool isLeft, const Point &corner,
                              ArrayRef<int64_t> depths);
  Value fragment(const Contraction &contraction, bool isLeft, Point corner,
                 ArrayRef<int64_t> depths);
  int64_t sharedOffsetOf(int loop, int64_t position) const;
  int64_t sharedOffsetOfSlot(int64_t slot) const {
    const Schedule::Tiling &across = plan.schedule.loops[plan.schedule.matrix->columns];
    return slot / slots * across.vector * across.unroll * kSharedFragmentBytes;
  }
  Point cornerOf(size_t tile) const {
    return pointOf(plan.layout.registers, static_cast<int64_t>(tile) * fragmentSize, numLoops);
  }
  void multiplyInWarp(const Contraction &contraction, ArrayRef<int64_t> depths, Partials &tiles);
  void multiplyInWarpgroup(const Contraction &contraction, ArrayRef<int64_t> depths,
                           int64_t firstSlot, Partials &tiles);
  Value scaleAt(const Contraction &contraction, int64_t number, int64_t depth);

  Emitter &emitter;
  CodeBuilder &code;
  const Distribution &plan;
  const Index &trip;
  int depthLoop, numLoops;
  int64_t fragmentSize, slots;
  std::map<std::tuple<const Contraction *, bool, Point, int64_t>, Value> fragments;
  /// Where each right operand is in shared memory.
  DenseMap<Value, Value> shared;
};

/// The thread's points along the reduction, in the order that they fill instructions. Two packed
/// codes that lie 16 bits apart decode together, so those become neighbours.
SmallVector<int64_t> MatrixTrip::orderDepth(const Layout &layout) {
  auto along =
      llvm::filter_to_vector(layout.registers, [&](const Digit &d) { return d.loop == depthLoop; });
  // A warp may hold only a piece of each vector of the right operand.
  const Digit &piece =
      *llvm::find_if(plan.rhs.registers, [&](const Digit &d) { return d.loop == depthLoop; });
  int64_t vector = piece.step == 1 ? piece.size : 1, distance = 1;
  auto findPairs = [&](Value operand, const Layout &held) {
    auto fieldAt = [&](int64_t depth) {
      Point point(numLoops, 0);
      point[depthLoop] = depth;
      return emitter.evaluator.sourceFieldAt(operand, emitter.placement.siteOf(held, point, trip));
    };
    // The hardware converts two 8-bit floats that are side by side.
    if (plan.unit->elementBits == 8 ||
        (isa<FloatType>(operand.getType()) && operand.getType().getIntOrFloatBitWidth() == 8))
      return;
    std::optional<Field> first = fieldAt(0);
    // Codes of other widths than a power of two never do. Their next best is whole bytes apart.
    if (int64_t apart = first ? 8 / std::gcd(first->bits, 8) : 0;
        first && !llvm::isPowerOf2_64(first->bits) && vector % (2 * apart) == 0)
      distance = std::max(distance, apart);
    for (int64_t apart = 2; first && vector % (2 * apart) == 0; apart *= 2)
      if (std::optional<Field> other = fieldAt(apart);
          other && other->word == first->word && other->shift == first->shift + 16)
        distance = std::max(distance, apart);
  };
  for (const Contraction &contraction : plan.contractions) {
    findPairs(contraction.lhs, plan.lhs);
    findPairs(contraction.rhs, plan.rhs);
  }
  return llvm::map_to_vector(llvm::seq(countOf(along)), [&](int64_t slot) {
    int64_t inBlock = slot % (2 * distance);
    return pointOf(along, slot - inBlock + inBlock / 2 + inBlock % 2 * distance,
                   numLoops)[depthLoop];
  });
}

/// This lane's part of one instruction's operand.
CodeBuilder::Values MatrixTrip::wordsOf(const Contraction &contraction, bool isLeft,
                                        const Point &corner, ArrayRef<int64_t> depths) {
  Value operand = isLeft ? contraction.lhs : contraction.rhs;
  const Layout &layout = isLeft ? plan.lhs : plan.rhs,
               &unit = isLeft ? plan.unit->lhs : plan.unit->rhs;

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
  bool isMoved = isLeft && plan.schedule.warpgroup == 1 && columns >= 0 &&
                 plan.schedule.loops[columns].unroll * plan.schedule.loops[columns].vector > 1 &&
                 contraction.isReady(operand) &&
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
    bool isSpared =
        isSmallInteger(operand) && !isSmallInteger(isLeft ? contraction.rhs : contraction.lhs);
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
  return words;
}

Value MatrixTrip::fragment(const Contraction &contraction, bool isLeft, Point corner,
                           ArrayRef<int64_t> depths) {
  LoopSet loops = emitter.info.loopsOf(isLeft ? contraction.lhs : contraction.rhs);
  for (int loop = 0; loop < numLoops; ++loop)
    corner[loop] = contains(loops, loop) ? corner[loop] : 0;
  Value &known = fragments[{&contraction, isLeft, corner, depths[0]}];
  if (known)
    return known;
  CodeBuilder::Values words = wordsOf(contraction, isLeft, corner, depths);
  Value packed = code.make<vector::FromElementsOp>(
      VectorType::get(std::ssize(words), code.getI32Type()), words);
  auto type = VectorType::get(std::ssize(words) * 32 / plan.unit->elementBits, contraction.input);
  return known = code.make<vector::BitCastOp>(type, packed);
}

/// Where the shared fragment lies that holds this position along `loop`. Lanes do not move it.
int64_t MatrixTrip::sharedOffsetOf(int loop, int64_t position) const {
  if (loop != depthLoop && loop != plan.schedule.matrix->columns)
    return 0;
  int64_t vector = plan.schedule.loops[loop].vector,
          span = vector * countAlong(plan.rhs.lanes, loop);
  int64_t inLane = position / span * vector + position % vector;
  return loop == depthLoop ? sharedOffsetOfSlot(inLane) : inLane * kSharedFragmentBytes;
}

void MatrixTrip::shareFragments() {
  Placement &placement = emitter.placement;
  int columns = plan.schedule.matrix->columns;
  int64_t lanes = emitter.target.warpSize;
  SmallVector<int64_t> depths = orderDepth(plan.rhs), inOrder(depths);
  llvm::sort(inOrder);
  auto across =
      llvm::filter_to_vector(plan.rhs.registers, [&](const Digit &d) { return d.loop == columns; });
  Index own = code.indices.mod(placement.thread, lanes) * 4 +
              placement.weighDigits(plan.rhs,
                                    [&](const Digit &d) { return sharedOffsetOf(d.loop, d.step); });
  for (const Contraction &contraction : plan.contractions) {
    Value &memory = shared[contraction.rhs];
    if (memory)
      continue;
    // Trips take turns with two copies, so that one barrier is enough.
    memory = code.address(code.allocateShared(plan.fragmentBytes * (plan.hasLoop ? 2 : 1)),
                          code.indices.mod(trip, 2) * plan.fragmentBytes, 1);
    code.ifThen(placement.isFirstCopy(plan.rhs), [&] {
      for (int64_t tile = 0; tile < countOf(across); ++tile) {
        Point corner = pointOf(across, tile, numLoops);
        for (int64_t slot = 0; slot < std::ssize(depths); slot += slots) {
          Index at = own + sharedOffsetOf(columns, corner[columns]) +
                     sharedOffsetOf(depthLoop, inOrder[slot]);
          for (Value word :
               wordsOf(contraction, /*isLeft=*/false, corner, ArrayRef(depths).slice(slot, slots)))
            code.store(word, code.address(memory, std::exchange(at, at + 4 * lanes), 1), 4);
        }
      }
    });
  }
  PublishFragmentsOp::create(code);
}

void MatrixTrip::multiplyInWarp(const Contraction &contraction, ArrayRef<int64_t> depths,
                                Partials &tiles) {
  auto type = VectorType::get(fragmentSize, tiles[0][0].getType());
  for (; !depths.empty(); depths = depths.drop_front(slots)) {
    for (auto [index, tile] : llvm::enumerate(tiles)) {
      Value lhs = fragment(contraction, /*isLeft=*/true, cornerOf(index), depths);
      Value rhs = fragment(contraction, /*isLeft=*/false, cornerOf(index), depths);
      Value sums =
          MmaOp::create(code, type, lhs, rhs, code.make<vector::FromElementsOp>(type, tile));
      for (auto [number, sum] : llvm::enumerate(tile))
        sum = code.make<vector::ExtractOp>(sums, number);
    }
  }
}

/// One instruction takes all the tiles that differ only in their columns.
void MatrixTrip::multiplyInWarpgroup(const Contraction &contraction, ArrayRef<int64_t> depths,
                                     int64_t firstSlot, Partials &tiles) {
  std::map<Point, SmallVector<Value *>> rows;
  for (auto [index, tile] : llvm::enumerate(tiles)) {
    Point corner = cornerOf(index);
    corner[plan.schedule.matrix->columns] = 0;
    llvm::append_range(rows[corner], llvm::make_pointer_range(tile));
  }
  Index start = emitter.placement.weighDigits(plan.layout, [&](const Digit &d) {
    return d.loop == depthLoop ? sharedOffsetOf(depthLoop, d.step) : 0;
  });
  start += sharedOffsetOfSlot(firstSlot);
  for (auto &[corner, places] : rows) {
    CodeBuilder::Values lhs, before(llvm::make_pointee_range(places));
    for (ArrayRef<int64_t> rest = depths; !rest.empty(); rest = rest.drop_front(slots))
      lhs.push_back(fragment(contraction, /*isLeft=*/true, corner, rest));
    auto type = VectorType::get(std::ssize(places), code.getF32Type());
    Value rhs = code.address(shared[contraction.rhs], start, 1);
    Value sums = WarpgroupMmaOp::create(code, type, lhs, rhs,
                                        code.make<vector::FromElementsOp>(type, before));
    for (auto [number, place] : llvm::enumerate(places))
      *place = code.make<vector::ExtractOp>(sums, number);
  }
}

/// The product of the scales for one accumulator; null if that is never stored.
Value MatrixTrip::scaleAt(const Contraction &contraction, int64_t number, int64_t depth) {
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

void MatrixTrip::emit(const Contraction &contraction, MutableArrayRef<Value> sums) {
  SmallVector<int64_t> depths = orderDepth(plan.lhs);
  bool isScaled = !contraction.scales.empty();
  int64_t perRun =
      std::ssize(depths) / (isScaled ? countAlong(plan.scales.registers, depthLoop) : 1);
  for (int64_t first = 0; first < std::ssize(depths); first += perRun) {
    Partials tiles(sums.size() / fragmentSize);
    for (auto [number, sum] : llvm::enumerate(sums))
      tiles[number / fragmentSize].push_back(
          isScaled ? code.constant(code.getZeroAttr(sum.getType())) : sum);
    ArrayRef<int64_t> run = ArrayRef(depths).slice(first, perRun);
    if (plan.schedule.warpgroup > 1)
      multiplyInWarpgroup(contraction, run, first, tiles);
    else
      multiplyInWarp(contraction, run, tiles);
    for (int64_t number = 0; number < std::ssize(sums); ++number) {
      Value value = tiles[number / fragmentSize][number % fragmentSize];
      if (!isScaled)
        sums[number] = value;
      else if (Value scale = scaleAt(contraction, number, run[0]))
        sums[number] = code.make<math::FmaOp>(value, scale, sums[number]);
    }
  }
}

} // namespace

void emitMatrixTrip(Emitter &emitter, const Index &trip, Partials &sums,
                    function_ref<void()> loadAhead) {
  MatrixTrip matrix(emitter, trip);
  bool sharesFragments = emitter.plan.schedule.warpgroup > 1;
  if (sharesFragments)
    matrix.shareFragments();
  loadAhead();
  if (sharesFragments)
    gpu::BarrierOp::create(emitter.code);
  for (auto [index, contraction] : llvm::enumerate(emitter.plan.contractions)) {
    auto own =
        llvm::map_to_vector(sums, [index](const CodeBuilder::Values &all) { return all[index]; });
    matrix.emit(contraction, own);
    for (auto [all, sum] : llvm::zip(sums, own))
      all[index] = sum;
  }
}

} // namespace warpfold
