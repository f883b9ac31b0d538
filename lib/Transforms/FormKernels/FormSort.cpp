// Kernels for `warpfold.sort`.
#include "../SplitFolds/Folds.h"
#include "Former.h"

#include "warpfold/Target/Target.h"

#include <set>

using namespace mlir;
using enum arith::CmpIPredicate;

namespace warpfold {
namespace {

constexpr int64_t kDigitBits = 8;
/// For each digit of the keys, a pass costs about as much as comparing each key with this many
/// others, and at least as much as this many comparisons in all.
constexpr double kComparisonsPerKey = 64, kComparisonsPerPass = 1 << 23;
/// Tiles shrink to the least until there are this many, and grow until they fill this much shared
/// memory.
constexpr int64_t kEnoughTiles = 512, kLeastTile = 2048, kLargestTile = 8192, kTileBytes = 48 << 10;
constexpr int64_t kLongestUnsummed = kMaxUnsummedTiles * kLeastTile;
/// What a thread can spare for its elements and their ranks, and a workgroup needs for counting.
constexpr int64_t kHeldRegisters = 96, kCounterBytes = 16 << 10;
/// A chained sort counts all digits in one pass, with tiles large enough to make the counts few.
constexpr int64_t kChainHistogramTile = 16384;
/// Up to this length, offsets and tagged counts fit in 32 bits.
constexpr int64_t kLongestInWords = 1 << 29;
/// The size assumed for an extent that is not known until launch.
constexpr int64_t kTypicalExtent = 1 << 20;

int64_t estimate(const Index &size) { return size.asConstant().value_or(kTypicalExtent); }

/// An unsigned integer whose order is the one that the op wants of `key`.
Value orderedBits(ImplicitLocOpBuilder &builder, SortOp op, Value key) {
  unsigned width = key.getType().getIntOrFloatBitWidth();
  Type type = builder.getIntegerType(width);
  auto constant = [&](const APInt &bits) -> Value {
    return arith::ConstantOp::create(builder, builder.getIntegerAttr(type, bits));
  };
  Value bits = key, sign = constant(APInt::getSignMask(width)),
        ones = constant(APInt::getAllOnes(width));
  if (isa<FloatType>(key.getType())) {
    // Negating a negative float's bits gives the sign bit less its size, which joins the two zeros.
    bits = arith::BitcastOp::create(builder, type, key);
    Value zero = constant(APInt::getZero(width));
    Value isNegative = arith::CmpIOp::create(builder, slt, bits, zero);
    Value negated = arith::SubIOp::create(builder, zero, bits);
    bits = arith::SelectOp::create(builder, isNegative, negated,
                                   arith::XOrIOp::create(builder, bits, sign));
    Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, key, key);
    bits = arith::SelectOp::create(builder, isNan, ones, bits);
  } else if (!op.getIsUnsigned()) {
    bits = arith::XOrIOp::create(builder, bits, sign);
  }
  return op.getDescending() ? arith::XOrIOp::create(builder, bits, ones) : bits;
}

Value digitOf(ImplicitLocOpBuilder &builder, SortOp op, Value key, int64_t pass) {
  Value bits = orderedBits(builder, op, key);
  Value shift = arith::ConstantIntOp::create(builder, bits.getType(), pass * kDigitBits);
  bits = builder.createOrFold<arith::ShRUIOp>(bits, shift);
  return bits.getType().isInteger(kDigitBits)
             ? bits
             : arith::TruncIOp::create(builder, builder.getI8Type(), bits);
}

int64_t countPasses(SortOp op) {
  return getElementTypeOrSelf(op.getResult(0)).getIntOrFloatBitWidth() / kDigitBits;
}

/// Looking back costs about as much as reading four bytes of each key again, or more while L2 still
/// holds some of them.
int64_t longestUnchained(SortOp op) {
  return countPasses(op) < 4 ? INT64_MAX : countPasses(op) == 4 ? 1 << 25 : kTypicalExtent;
}

int64_t chooseTile(ArrayRef<TensorBuffer> results, int64_t length, int64_t keys,
                   const Target &target) {
  int64_t bytes = 0, words = 1, tile = kLargestTile;
  for (const TensorBuffer &result : results) {
    int64_t own = wholeByteType(result.element).getIntOrFloatBitWidth() / 8;
    bytes += own, words += llvm::divideCeilSigned(own, 4);
  }
  // The more keys of a digit a tile has, the longer the runs that it stores. So with keys to spare,
  // two tiles take all the registers of a multiprocessor.
  int64_t room = std::min(target.maxSharedBytes, target.residentSharedBytes / 2) - kCounterBytes;
  int64_t filling = std::min(kHeldRegisters / words, room / bytes / kNumBuckets) * kNumBuckets;
  if (target.isFitted && filling > kLeastTile && length >= kMaxUnsummedTiles * filling &&
      keys >= kEnoughTiles * filling)
    return filling;

  while (tile * bytes > kTileBytes)
    tile /= 2;
  // A row of one tile needs no histogram.
  if (length <= tile)
    return llvm::divideCeilSigned(length, kNumBuckets) * kNumBuckets;
  // A few tiles need no scan of their counts, which is worth making them twice as large.
  int64_t least =
      llvm::divideCeilSigned(length, kLongestUnsummed) == 2 ? 2 * kLeastTile : kLeastTile;
  while (tile > least && tile * kEnoughTiles > keys)
    tile /= 2;
  return tile;
}

SmallVector<Value> add(ImplicitLocOpBuilder &builder, Value a, Value b) {
  return {arith::AddIOp::create(builder, a, b)};
}

} // namespace

TensorBuffer Former::allocateTemporary(Location loc, Type element, const Indices &shape) {
  auto extents = llvm::map_to_vector(
      shape, [](const Index &size) { return size.asConstant().value_or(ShapedType::kDynamic); });
  return allocate(loc, MemRefType::get(extents, wholeByteType(element)), element, shape);
}

/// One kernel, which finds each key's place by counting the keys that go before it.
void Former::sortByCounting(SortOp op, ArrayRef<TensorBuffer> results) {
  const Indices &shape = results[0].shape;
  unsigned axis = op.getDimension();
  Indices own;
  Inliner inliner(createKernel(op.getLoc(), shape, shape[axis], own), indices, sizes, buffers);
  ImplicitLocOpBuilder &builder = inliner.builder;
  Index along = own.pop_back_val();
  Indices other = own;
  other[axis] = along;

  auto bitsAt = [&](ArrayRef<Index> position) {
    return orderedBits(builder, op, inliner.elementOf(op.getInputs()[0], position));
  };
  auto numberOf = [&](const Index &index) -> Value {
    return arith::IndexCastOp::create(builder, builder.getI32Type(),
                                      indices.createIndex(builder, op.getLoc(), index));
  };
  Value key = bitsAt(own), rival = bitsAt(other), ownNumber = numberOf(own[axis]);
  Value isEarlier = arith::CmpIOp::create(builder, ult, numberOf(along), ownNumber);
  Value isLess = arith::CmpIOp::create(builder, ult, rival, key);
  Value isEqual = arith::CmpIOp::create(builder, eq, rival, key);
  Value goesBefore =
      arith::OrIOp::create(builder, isLess, arith::AndIOp::create(builder, isEqual, isEarlier));
  Value one = arith::ExtUIOp::create(builder, builder.getI32Type(), goesBefore);
  Value count =
      createReduce(builder, one, inliner.zeroOf(one.getType()),
                   [&](ValueRange a, ValueRange b) { return add(builder, a[0], b[0]); })[0];

  Indices place = own;
  place[axis] = indices.bind(arith::IndexCastUIOp::create(builder, builder.getIndexType(), count));
  for (auto [input, result] : llvm::zip(op.getInputs(), results))
    indices.createStore(builder, op.getLoc(), widenToBytes(builder, inliner.elementOf(input, own)),
                        result.memref, result.offsetOf(place));
}

/// Zeroes the states of a chained partition, and counts every digit of the whole row behind them.
void Former::prepareChain(SortOp op, const TensorBuffer &counts) {
  Location loc = op.getLoc();
  Indices shape = sizes.shapeOf(op.getResult(0)), rows = withoutAxis(shape, op.getDimension());
  const Index &length = shape[op.getDimension()];
  Index parts = indices.ceilDiv(length, kChainHistogramTile);
  int64_t digits = countPasses(op) * kNumBuckets;
  auto with = [](Indices all, ArrayRef<Index> more) {
    llvm::append_range(all, more);
    return all;
  };
  TensorBuffer states = counts;
  states.shape = with(rows, {counts.shape.back() - digits});
  write(loc, states,
        [&](Inliner &inliner, ArrayRef<Index>) { return inliner.zeroOf(counts.element); });

  TensorBuffer inParts = allocateTemporary(loc, host.getI32Type(), with(rows, {parts, digits}));
  RowKernel kernel(*this, loc, shape, op.getDimension());
  Value key = kernel.inliner.elementOf(op.getInputs()[0], kernel.position);
  indices.createCounting<HistogramOp>(
      kernel.inliner.builder, orderedBits(kernel.inliner.builder, op, key), inParts.memref,
      inParts.offsetOf(with(kernel.row, {0, 0})), kChainHistogramTile);

  RowKernel summing(*this, loc, inParts.shape, rows.size());
  ImplicitLocOpBuilder &builder = summing.inliner.builder;
  Value count = builder.createOrFold<arith::IndexCastUIOp>(
      counts.element,
      arith::IndexCastUIOp::create(builder, builder.getIndexType(),
                                   loadElement(builder, indices, inParts, summing.position)));
  Value total =
      createReduce(builder, count, summing.inliner.zeroOf(counts.element),
                   [&](ValueRange a, ValueRange b) { return add(builder, a[0], b[0]); })[0];
  summing.row.back() += states.shape.back();
  indices.createStore(builder, loc, total, counts.memref, counts.offsetOf(summing.row));
}

/// A radix sort from the lowest digit, of rows of up to `longest` keys. Each pass counts the digits
/// of every tile, scans the counts, and moves the elements. Long rows do all three in one kernel.
void Former::sortByDigits(SortOp op, ArrayRef<TensorBuffer> results, ArrayRef<TensorBuffer> spares,
                          int64_t longest) {
  Location loc = op.getLoc();
  const Indices &shape = results[0].shape;
  unsigned axis = op.getDimension();
  Indices countsShape = withoutAxis(shape, axis);
  int64_t passes = countPasses(op);
  int64_t keys = shape[axis].asConstant() ? estimate(productOf(shape)) : longest;
  int64_t tile = chooseTile(results, longest, keys, *getTarget(function));
  Index tiles = indices.ceilDiv(shape[axis], tile);
  bool isChained = longest > longestUnchained(op);
  bool isSummed = !isChained && longest > kMaxUnsummedTiles * tile;

  if (isChained)
    countsShape.push_back((tiles + passes) * kNumBuckets);
  else
    countsShape.append({tiles, kNumBuckets});
  Type countType = host.getIntegerType(longest <= kLongestInWords ? 32 : 64);
  TensorBuffer counts = allocateTemporary(loc, countType, countsShape);
  auto startOfCounts = [&](Indices row) {
    row.resize(countsShape.size());
    return counts.offsetOf(row);
  };
  if (isChained)
    prepareChain(op, counts);
  // Passes take turns to write the results and the spares, such that the last writes the results.
  auto writtenBy = [&](int64_t pass) { return (passes - pass) % 2 == 1 ? results : spares; };

  for (int64_t pass = 0; pass < passes; ++pass) {
    auto read = [&](RowKernel &kernel, size_t operand) {
      return pass == 0 ? kernel.inliner.elementOf(op.getInputs()[operand], kernel.position)
                       : loadElement(kernel.inliner.builder, indices, writtenBy(pass - 1)[operand],
                                     kernel.position);
    };
    if (tiles != 1 && !isChained) {
      RowKernel kernel(*this, loc, shape, axis);
      ImplicitLocOpBuilder &builder = kernel.inliner.builder;
      indices.createCounting<HistogramOp>(builder, digitOf(builder, op, read(kernel, 0), pass),
                                          counts.memref, startOfCounts(kernel.row), tile);
    }
    if (isSummed) {
      RowKernel kernel(*this, loc, countsShape, countsShape.size() - 2);
      ImplicitLocOpBuilder &builder = kernel.inliner.builder;
      Value count = loadElement(builder, indices, counts, kernel.position);
      PrefixOp sums =
          createPrefix(builder, count, kernel.inliner.zeroOf(countType), /*exclusive=*/false,
                       [&](ValueRange both) { return add(builder, both[0], both[1]); });
      kernel.store(sums.getResult(0), counts);
    }
    RowKernel kernel(*this, loc, shape, axis);
    ImplicitLocOpBuilder &builder = kernel.inliner.builder;
    auto elements = llvm::map_to_vector(llvm::seq(results.size()),
                                        [&](size_t operand) { return read(kernel, operand); });
    Value place = indices.createCounting<PartitionOp>(
        builder, digitOf(builder, op, elements[0], pass), counts.memref, startOfCounts(kernel.row),
        tile, isSummed, isChained ? builder.getI64IntegerAttr(pass) : nullptr);
    for (auto [element, buffer] : llvm::zip(elements, writtenBy(pass)))
      kernel.store(element, buffer, place);
  }
}

/// A sort for each range of lengths, of which a launch runs one.
void Former::sortAnyLength(SortOp op, ArrayRef<TensorBuffer> results,
                           ArrayRef<TensorBuffer> spares) {
  Location loc = op.getLoc();
  const Index &length = results[0].shape[op.getDimension()];
  std::set<int64_t> ends{kTypicalExtent, longestUnchained(op), kLongestInWords, INT64_MAX};
  // Only a plain size gives its kernels the limits that show their tiles to be few.
  if (length.asAtom())
    ends.insert(kLongestUnsummed);
  for (int64_t shorter = 0; int64_t longest : ends) {
    Operation *before = kernels.empty() ? nullptr : &kernels.back();
    sortByDigits(op, results, spares, longest);
    Value isLonger = sizes.compare(loc, sgt, length, std::exchange(shorter, longest));
    Value isInside =
        arith::AndIOp::create(host, loc, isLonger, sizes.compare(loc, sle, length, longest));
    for (auto kernel = dyn_cast<KernelOp>(kernels.back()); kernel && kernel != before;
         kernel = dyn_cast_or_null<KernelOp>(kernel->getPrevNode())) {
      kernel.getConditionMutable().assign(isInside);
      if (longest == INT64_MAX || !length.asAtom())
        continue;
      kernel.setLimits(llvm::map_to_vector(indices.readExtents(kernel), [&](const Index &extent) {
        return extent.asConstant()
                   ? 0
                   : indices.substitute(extent, length, Index(longest)).asConstant().value_or(0);
      }));
    }
  }
}

void Former::formSort(SortOp op) {
  SmallVector<TensorBuffer, 2> results;
  for (Value result : op.getResults())
    if (results.empty() || !result.use_empty())
      results.push_back(buffers[result] = allocateFor(result));
  Index count = productOf(results[0].shape), length = results[0].shape[op.getDimension()];
  if (count == 0)
    return;
  auto keys = static_cast<double>(estimate(count));
  double perPass = std::max(keys * kComparisonsPerKey, kComparisonsPerPass);
  if (length.asConstant() && keys * static_cast<double>(estimate(length)) <=
                                 perPass * static_cast<double>(countPasses(op)))
    return sortByCounting(op, results);

  auto spares = llvm::map_to_vector<2>(results, [&](const TensorBuffer &result) {
    return allocateTemporary(op.getLoc(), result.element, result.shape);
  });
  if (length.asConstant())
    sortByDigits(op, results, spares, length.constantPart());
  else
    sortAnyLength(op, results, spares);
}

} // namespace warpfold
