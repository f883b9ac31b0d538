#include "Variants.h"

#include "../Transforms/CleanUp.h"
#include "../Transforms/FormKernels/TensorBuffer.h"

#include "warpfold/Schedule/Distribution.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

/// A copy of the kernel's body under other extents. Loops past those given stand at zero.
KernelOp copyKernel(KernelOp kernel, ArrayRef<OpFoldResult> extents, bool reduces,
                    IRMapping &mapping) {
  OpBuilder builder(kernel);
  auto copy = KernelOp::create(builder, kernel.getLoc(), extents, reduces);
  builder.setInsertionPointToStart(copy.getBody());
  mapping.map(kernel.getLoops().take_front(extents.size()), copy.getLoops());
  for (Value loop : kernel.getLoops().drop_front(extents.size()))
    mapping.map(loop, arith::ConstantIndexOp::create(builder, kernel.getLoc(), 0));
  for (Operation &op : *kernel.getBody())
    builder.clone(op, mapping);
  return copy;
}

/// Whether `value` is the kernel's reduction loop as an i64.
bool isPosition(Value value, KernelOp kernel) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  auto index = cast ? cast.getIn().getDefiningOp<IndexOp>() : nullptr;
  return index && value.getType().isInteger(64) && index.getMap().isIdentity() &&
         index.getIndices()[0] == kernel.getLoops().back();
}

/// The values that hold one accumulator in a combiner, if it only compares them with each other and
/// picks one. Otherwise none.
SetVector<Value> findCarriers(ReduceOp reduce, unsigned number) {
  Block *body = reduce.getBody();
  SetVector<Value> carriers;
  carriers.insert(body->getArgument(number));
  carriers.insert(body->getArgument(reduce.getNumResults() + number));
  for (Operation &op : *body) {
    auto count =
        llvm::count_if(op.getOperands(), [&](Value operand) { return carriers.contains(operand); });
    bool isPlain = isa<YieldOp>(op) ? count == 1 && carriers.contains(op.getOperand(number))
                                    : op.getNumRegions() == 0 &&
                                          (count == 0 ||
                                           (count == 2 && isa<arith::CmpIOp, arith::SelectOp>(op)));
    if (!isPlain)
      return {};
    if (count == 2 && isa<arith::SelectOp>(op))
      carriers.insert(op.getResult(0));
  }
  return carriers;
}

} // namespace

KernelOp createEmptyVariant(KernelOp kernel) {
  KernelInfo info(kernel);
  IRMapping mapping;
  KernelOp empty = copyKernel(kernel, ArrayRef<OpFoldResult>(kernel.getExtents()).drop_back(),
                              /*reduces=*/false, mapping);
  for (const Access &access : info.accesses)
    if (access.isStore() && info.isSwept(access.op))
      mapping.lookup(access.op)->erase();
  for (ReduceOp reduce : empty.getOps<ReduceOp>())
    reduce.replaceAllUsesWith(reduce.getInits());
  if (Operation *counting = mapping.lookupOrNull(info.counting)) {
    if (auto compact = dyn_cast<CompactOp>(counting)) {
      ImplicitLocOpBuilder builder(compact.getLoc(), compact);
      Value none =
          arith::ConstantIntOp::create(builder, compact.getBuffer().getType().getElementType(), 0);
      StoreOp::create(builder, none, compact.getBuffer(), compact.getMap(), compact.getIndices());
    }
    counting->erase();
  }
  removeDeadOps(empty);
  return empty;
}

KernelOp createAlignedVariant(KernelOp kernel, Value &condition) {
  KernelInfo info(kernel);
  IndexValues &indices = info.indices;
  const Access *dominant = dominantAccess(info);
  if (!dominant || info.numLoops() == 0 || isa_and_nonnull<PartitionOp>(info.counting))
    return {};
  int loop = orderLoops(info)[0];
  double bytesPerPoint = dominant->strides[loop] * static_cast<double>(dominant->elementBytes);
  if (bytesPerPoint == 0 || bytesPerPoint >= kWidestAccessBytes)
    return {};
  auto multiple = static_cast<int64_t>(kWidestAccessBytes / bytesPerPoint);

  SmallVector<Index::Term> terms(info.extents[loop].getTerms());
  for (const Access &access : info.accesses)
    if (contains(access.loops, loop))
      llvm::append_range(
          terms, (access.offset - indices.substitute(access.offset, info.loops[loop], Index(0)) ==
                          info.loops[loop]
                      ? access.offset - info.loops[loop]
                      : Index())
                     .getTerms());
  std::ranges::sort(terms, {},
                    [](const Index::Term &term) { return std::pair(term.atoms.size(), term); });

  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  Indices sizes, multiples;
  for (const Index::Term &term : terms) {
    int64_t missing =
        multiple / std::gcd(multiple, indices.substitute(Index(term), sizes, multiples).divisor());
    auto last = llvm::find_if(llvm::reverse(term.atoms), [&](Atom atom) {
      return !indices.asQuotient(atom) &&
             indices.valueOf(atom).getParentBlock() == kernel->getBlock() &&
             !llvm::is_contained(sizes, Index({{atom}, 1}));
    });
    if (missing == 1 || last == term.atoms.rend())
      continue;
    Value size = indices.valueOf(*last), factor = arith::ConstantIndexOp::create(host, missing);
    Value rest = arith::RemUIOp::create(host, size, factor);
    Value divides = arith::CmpIOp::create(host, arith::CmpIPredicate::eq, rest,
                                          arith::ConstantIndexOp::create(host, 0));
    condition = condition ? arith::AndIOp::create(host, condition, divides) : divides;
    sizes.push_back(Index({{*last}, 1}));
    multiples.push_back(indices.bind(arith::DivUIOp::create(host, size, factor)) * missing);
  }
  if (sizes.empty())
    return {};

  auto extents = llvm::map_to_vector(info.extents, [&](const Index &extent) {
    return indices.emitSize(host, kernel.getLoc(), indices.substitute(extent, sizes, multiples));
  });
  IRMapping mapping;
  KernelOp aligned = copyKernel(kernel, extents, kernel.getReduces(), mapping);
  indices.readLoops(aligned);
  aligned.walk([&](Operation *op) {
    if (hasOffset(op))
      indices.setOffset(op, indices.substitute(indices.readOffset(op), sizes, multiples));
  });
  return aligned;
}

void narrowPositions(KernelOp kernel) {
  for (ReduceOp reduce : kernel.getOps<ReduceOp>()) {
    for (auto [element, init, result] :
         llvm::zip(reduce.getElementsMutable(), reduce.getInitsMutable(), reduce.getResults())) {
      APInt nowhere;
      SetVector<Value> carriers = findCarriers(reduce, result.getResultNumber());
      if (!isPosition(element.get(), kernel) ||
          !matchPattern(init.get(), m_ConstantInt(&nowhere)) ||
          !(nowhere.isMaxSignedValue() || nowhere.isAllOnes()) || carriers.empty())
        continue;
      ImplicitLocOpBuilder builder(reduce.getLoc(), reduce);
      Type word = builder.getI32Type();
      Value wideInit = init.get(),
            narrowInit = arith::ConstantOp::create(
                builder, builder.getIntegerAttr(word, nowhere.truncSSat(32)));
      element.set(arith::TruncIOp::create(builder, word, element.get()));
      init.set(narrowInit);
      for (Value carrier : carriers)
        carrier.setType(word);
      auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      result.setType(word);
      builder.setInsertionPointAfter(reduce);
      Value isNowhere =
          arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, result, narrowInit);
      Value wide =
          arith::SelectOp::create(builder, isNowhere, wideInit,
                                  arith::ExtSIOp::create(builder, wideInit.getType(), result));
      for (OpOperand *use : uses)
        use->set(wide);
    }
  }
}

SmallVector<KernelOp> createSweepKernels(KernelOp kernel) {
  KernelInfo info(kernel);
  IndexValues &indices = info.indices;
  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  Indices shape(ArrayRef(info.extents).drop_back());
  int lastReduce = 0;
  DenseMap<Value, TensorBuffer> buffers;
  for (ReduceOp reduce : info.reduces) {
    lastReduce = std::max(lastReduce, info.stageOf(reduce));
    for (Value result : reduce.getResults()) {
      Value size = indices.emit(host, kernel.getLoc(), productOf(shape), host.getIndexType());
      std::optional<int64_t> known = productOf(shape).asConstant();
      auto type =
          MemRefType::get({known.value_or(ShapedType::kDynamic)}, wholeByteType(result.getType()));
      buffers[result] = {memref::AllocOp::create(host, type, known ? ValueRange() : size),
                         result.getType(), shape, rowMajorStrides(shape)};
    }
  }

  SmallVector<KernelOp> kernels;
  for (int sweep = 0; sweep < info.numSweeps; ++sweep) {
    IRMapping mapping;
    KernelOp part =
        kernels.emplace_back(copyKernel(kernel, kernel.getExtents(), sweep <= lastReduce, mapping));
    Indices row = indices.readLoops(part);
    row.pop_back();
    for (const Access &access : info.accesses)
      if (access.isStore() &&
          sweep != (info.isSwept(access.op) ? info.stageOf(access.op) : lastReduce))
        mapping.lookup(access.op)->erase();
    for (ReduceOp reduce : info.reduces) {
      ImplicitLocOpBuilder builder(reduce.getLoc(), kernel.getContext());
      builder.setInsertionPointAfter(mapping.lookup(reduce.getOperation()));
      for (Value result : reduce.getResults()) {
        const TensorBuffer &buffer = buffers[result];
        if (info.stageOf(reduce) < sweep)
          mapping.lookup(result).replaceAllUsesWith(loadElement(builder, indices, buffer, row));
        else if (info.stageOf(reduce) == sweep && sweep + 1 < info.numSweeps)
          indices.createStore(builder, reduce.getLoc(),
                              widenToBytes(builder, mapping.lookup(result)), buffer.memref,
                              buffer.offsetOf(row));
      }
    }
    removeDeadOps(part);
  }
  return kernels;
}

} // namespace warpfold
