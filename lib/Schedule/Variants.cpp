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
  if (kernel.getLimits())
    copy.setLimits(kernel.getLimits()->take_front(extents.size()));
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

/// The i32 that stands for a constant among positions; nothing if there is none.
std::optional<int64_t> narrowConstant(Value value) {
  std::optional<int64_t> known = getConstantIntValue(value);
  if (known == INT64_MAX)
    return INT32_MAX;
  return known && std::abs(static_cast<double>(*known)) < INT32_MAX ? known : std::nullopt;
}

/// The i64 values that only ever pick among positions and such constants, and what they pick from.
llvm::MapVector<Value, SmallVector<OpOperand *>> findCarriers(KernelOp kernel) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> carriers;
  kernel.walk([&](Operation *op) {
    auto reduce = dyn_cast<ReduceOp>(op);
    for (OpResult result : op->getResults()) {
      if (!result.getType().isInteger(64))
        continue;
      if (isPosition(result, kernel)) {
        carriers[result] = {};
      } else if (isa<arith::SelectOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp>(op)) {
        carriers[result] =
            llvm::to_vector(llvm::make_pointer_range(op->getOpOperands().take_back(2)));
      } else if (reduce && !reduce.getInOrder()) {
        Block *body = reduce.getBody();
        unsigned number = result.getResultNumber(), other = number + reduce.getNumResults();
        for (Value value :
             {Value(result), Value(body->getArgument(number)), Value(body->getArgument(other))})
          carriers[value] = {&op->getOpOperand(number), &op->getOpOperand(other),
                             &body->getTerminator()->getOpOperand(number)};
      }
    }
  });
  auto isForeign = [&](OpOperand *source) {
    return !carriers.contains(source->get()) && !narrowConstant(source->get());
  };
  for (auto *next = carriers.begin(); next != carriers.end();) {
    if (llvm::none_of(next->second, isForeign)) {
      ++next;
      continue;
    }
    carriers.erase(next);
    next = carriers.begin();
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

KernelOp createNarrowVariant(KernelOp wide) {
  if (!wide.getReduces() || wide.getStaticExtents().back() >= 0 ||
      llvm::none_of(findCarriers(wide).keys(), llvm::IsaPred<BlockArgument>))
    return {};
  auto kernel = cast<KernelOp>(OpBuilder(wide).clone(*wide));
  auto carriers = findCarriers(kernel);
  SetVector<OpOperand *> narrowUses;
  for (ArrayRef<OpOperand *> sources : carriers.values())
    narrowUses.insert_range(sources);
  kernel.walk([&](arith::CmpIOp compare) {
    if (compare.getLhs().getType().isInteger(64) &&
        llvm::all_of(compare->getOperands(), [&](Value operand) {
          return carriers.contains(operand) || narrowConstant(operand);
        }))
      narrowUses.insert_range(llvm::make_pointer_range(compare->getOpOperands()));
  });

  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
  auto constant = [&](int64_t value, unsigned bits) -> Value {
    return arith::ConstantIntOp::create(builder, value, bits);
  };
  for (OpOperand *use : narrowUses) {
    builder.setInsertionPoint(use->getOwner());
    if (!carriers.contains(use->get()))
      use->set(constant(*narrowConstant(use->get()), 32));
  }
  for (Value carrier : carriers.keys()) {
    auto wideUses =
        llvm::filter_to_vector(llvm::make_pointer_range(carrier.getUses()),
                               [&](OpOperand *use) { return !narrowUses.contains(use); });
    carrier.setType(builder.getI32Type());
    if (wideUses.empty())
      continue;
    builder.setInsertionPointAfterValue(carrier);
    Value isNowhere =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, carrier, constant(INT32_MAX, 32));
    Value extended = arith::ExtSIOp::create(builder, builder.getI64Type(), carrier);
    Value widened = arith::SelectOp::create(builder, isNowhere, constant(INT64_MAX, 64), extended);
    for (OpOperand *use : wideUses)
      use->set(widened);
  }
  removeDeadOps(kernel);
  return kernel;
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
