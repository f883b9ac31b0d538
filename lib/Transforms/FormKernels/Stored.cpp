#include "Stored.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace warpfold {
namespace {

/// The size assumed for an extent that is not known until launch.
constexpr double kTypicalExtent = 64;
/// An operand that a reduction uses this many times over is worth computing once.
constexpr double kReuseToStore = 32;
/// The most scalar ops evaluated again for each user, and the most inlined into a single user.
constexpr int64_t kMaxRepeatedOps = 24, kMaxInlinedOps = 96;
/// An index may grow several times over with each reshape that it passes through.
constexpr int64_t kMaxReshapes = 6;

bool isReshape(Operation *op) {
  return isa_and_nonnull<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::ReshapeOp>(op);
}

double estimate(ArrayRef<Index> shape) {
  double product = 1;
  for (const Index &extent : shape)
    product *= extent.asConstant() ? static_cast<double>(*extent.asConstant()) : kTypicalExtent;
  return product;
}

/// The scalar ops that one element of `op` costs. Widening is left out: storing after it would
/// only add bytes.
int64_t countWork(Operation *op, bool withNarrowing) {
  int64_t work = 0;
  op->walk([&](Operation *inner) {
    bool isMove = isa<linalg::LinalgDialect, tensor::TensorDialect>(inner->getDialect()) &&
                  !isa<tensor::ExtractOp, tensor::InsertOp, tensor::InsertSliceOp, tensor::PadOp,
                       tensor::ConcatOp>(inner);
    bool isFree = isa<arith::ConstantOp, arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(inner) ||
                  (!withNarrowing && isa<CastOpInterface>(inner));
    work += !isMove && !isFree;
  });
  return work;
}

/// The tensors whose elements `op` reads, once for each position at which it may read them.
SmallVector<Value> sourcesOf(Operation *op) {
  SmallVector<Value> sources;
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  llvm::SmallDenseSet<std::pair<Value, AffineMap>> seen;
  op->walk([&](Operation *inner) {
    for (OpOperand &operand : inner->getOpOperands()) {
      Value source = operand.get();
      if (!isa<TensorType>(source.getType()) || isa<tensor::DimOp>(inner))
        continue;
      if (inner == linalgOp
              ? linalgOp.payloadUsesValueFromOperand(&operand) &&
                    seen.insert({source, linalgOp.getMatchingIndexingMap(&operand)}).second
              : !inner->hasTrait<OpTrait::Elementwise>() || seen.insert({source, {}}).second)
        sources.push_back(source);
    }
  });
  return sources;
}

struct Facts {
  double elements = 1;
  /// Whether more than casts of the function's inputs lead to it.
  bool isComputed = false;
  /// How many ops read it, seen through views.
  int64_t readers = 0;
  /// The largest reduction that would evaluate it: all its points, and the length of one fold.
  double reductionPoints = 0, reductionLength = 1;
  /// What evaluating it costs: scalar ops, and loads of tensors as large as itself.
  int64_t work = 0, loads = 1;
  /// The most runs of reshapes between it and a tensor in memory.
  int64_t reshapes = 0;
};

class Chooser {
public:
  Chooser(func::FuncOp function, Sizes &sizes) : body(function.front()), sizes(sizes) {}

  DenseSet<Value> run() {
    for (Operation &op : body)
      describe(&op);
    for (Operation &op : llvm::reverse(body))
      storeReusedOperands(&op);
    for (Operation &op : body)
      storeCostlyResults(&op);
    return std::move(stored);
  }

private:
  void describe(Operation *op) {
    bool isComputed = countWork(op, /*withNarrowing=*/false) > 0;
    for (Value source : sourcesOf(op)) {
      facts[source].elements = estimate(sizes.shapeOf(source));
      isComputed |= facts[source].isComputed;
    }
    for (Value result : op->getResults()) {
      facts[result].isComputed = isComputed;
      facts[result].elements = estimate(sizes.shapeOf(result));
      if ((!foldedLoopsOf(result).empty() && !result.use_empty()) || isRowOp(op))
        stored.insert(result);
    }
    // A sort reads each key more than once.
    if (isa<SortOp>(op) && facts[op->getOperand(0)].isComputed)
      stored.insert(op->getOperand(0));
  }

  /// Stores the activations of a matvec, say, which every tile of weights would compute again.
  void storeReusedOperands(Operation *op) {
    bool isView = countWork(op, /*withNarrowing=*/true) == 0;
    Facts user{.readers = isView ? 0 : 1};
    for (Value result : op->getResults()) {
      Facts own = facts[result];
      double reuse = own.reductionPoints / own.elements;
      if (!isView && own.isComputed && own.elements >= own.reductionLength &&
          reuse >= kReuseToStore && reuse > own.elements / own.reductionLength &&
          isa<TensorType>(result.getType()))
        stored.insert(result);
      user.readers += isView ? own.readers : 0;
      if (!foldedLoopsOf(result).empty()) {
        own.reductionPoints = estimate(sizes.loopExtentsOf(cast<linalg::LinalgOp>(op)));
        own.reductionLength = own.reductionPoints / std::max(own.elements, 1.0);
      } else if (stored.contains(result)) {
        continue;
      }
      takeLargerReduction(user, own);
    }
    for (Value source : sourcesOf(op)) {
      facts[source].readers += std::max<int64_t>(user.readers, 1);
      takeLargerReduction(facts[source], user);
    }
  }

  static void takeLargerReduction(Facts &into, const Facts &from) {
    if (from.reductionPoints <= into.reductionPoints)
      return;
    into.reductionPoints = from.reductionPoints;
    into.reductionLength = from.reductionLength;
  }

  void storeCostlyResults(Operation *op) {
    int64_t ownWork = countWork(op, /*withNarrowing=*/true);
    for (Value result : op->getResults()) {
      if (stored.contains(result) || !isa<TensorType>(result.getType()))
        continue;
      Facts own = facts[result];
      own.work = ownWork, own.loads = 0;
      for (Value source : sourcesOf(op)) {
        own.work += facts[source].work;
        own.reshapes =
            std::max(own.reshapes, facts[source].reshapes +
                                       (!isReshape(op) && isReshape(source.getDefiningOp())));
        own.loads += facts[source].elements >= own.elements ? facts[source].loads : 0;
      }
      bool isRepeated = own.readers > 1 && (own.loads > 1 || own.work > kMaxRepeatedOps);
      if ((ownWork > 0 && (isRepeated || own.work > kMaxInlinedOps)) || own.reshapes > kMaxReshapes)
        stored.insert(result);
      else
        facts[result] = own;
    }
  }

  Block &body;
  Sizes &sizes;
  DenseMap<Value, Facts> facts;
  DenseSet<Value> stored;
};

} // namespace

SmallVector<unsigned> foldedLoopsOf(Value result) {
  auto op = result.getDefiningOp<linalg::LinalgOp>();
  if (!op)
    return {};
  AffineMap map = op.getIndexingMapMatchingResult(cast<OpResult>(result));
  return llvm::filter_to_vector(llvm::seq(op.getNumLoops()),
                                [&](unsigned loop) { return !map.isFunctionOfDim(loop); });
}

Value lookThroughReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

DenseSet<Value> chooseStoredTensors(func::FuncOp function, Sizes &sizes) {
  return Chooser(function, sizes).run();
}

} // namespace warpfold
