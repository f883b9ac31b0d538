#include "../CleanUp.h"
#include "../Supported.h"
#include "Former.h"
#include "Stored.h"

#include "warpfold/Transforms/Passes.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_FORMKERNELSPASS
#include "warpfold/Transforms/Passes.h.inc"

namespace {

MemRefType memrefTypeOf(Type type, DenseI64ArrayAttr strides = {}) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return MemRefType::get({}, type);
  if (!strides)
    return MemRefType::get(tensor.getShape(), tensor.getElementType());
  SmallVector<int64_t> layout(strides.asArrayRef());
  llvm::replace(layout, int64_t{-1}, ShapedType::kDynamic);
  return MemRefType::get(tensor.getShape(), tensor.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), 0, layout));
}

/// The folded loops in the order to run them: as they lie in the largest operand if the body is a
/// plain commutative update, and as written otherwise.
SmallVector<unsigned> orderFoldedLoops(linalg::LinalgOp op, SmallVector<unsigned> loops) {
  SmallVector<Operation *> update;
  if (op->getNumResults() != 1 || op.getNumDpsInputs() == 0 ||
      !matchReduction(op.getRegionOutputArgs(), 0, update) || update.size() != 1 ||
      !update[0]->hasTrait<OpTrait::IsCommutative>())
    return loops;
  OpOperand *largest = *llvm::max_element(
      op.getDpsInputOperands(), [&](auto *a, auto *b) { return op.getRank(a) < op.getRank(b); });
  AffineMap map = op.getMatchingIndexingMap(largest);
  llvm::stable_sort(loops, [&](unsigned a, unsigned b) {
    return map.getResultPosition(getAffineDimExpr(a, op.getContext())) <
           map.getResultPosition(getAffineDimExpr(b, op.getContext()));
  });
  return loops;
}

/// Whether the row op that gives `argument` its new `contents` can write them straight into it. A
/// select may also read it, since elements only move towards the front.
bool canWriteDirectly(BlockArgument argument, Value contents) {
  auto op = contents.getDefiningOp<DestinationStyleOpInterface>();
  if (!isRowOp(op) || !contents.hasOneUse())
    return false;
  return llvm::all_of(argument.getUses(),
                      [&](OpOperand &use) {
                        return &use == op.getTiedOpOperand(cast<OpResult>(contents)) ||
                               isa<tensor::DimOp>(use.getOwner()) ||
                               (use.getOwner() == op && isa<SelectOp>(op) && op.isDpsInput(&use));
                      }) &&
         op.getTiedOpOperand(cast<OpResult>(contents))->get() == argument;
}

} // namespace

void Former::addArguments() {
  for (BlockArgument original : function.getArguments()) {
    Type type = original.getType();
    if (isa<TensorType>(type))
      type = memrefTypeOf(type, function.getArgAttrOfType<DenseI64ArrayAttr>(
                                    original.getArgNumber(), kStridesAttr));
    function.removeArgAttr(original.getArgNumber(), kStridesAttr);
    sizes.addArgument(original, formed->addArgument(type, original.getLoc()));
  }
}

void Former::describeArgument(BlockArgument original) {
  Value memref = formed->getArgument(original.getArgNumber());
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type)
    return;
  Indices shape = sizes.shapeOf(original), strides = rowMajorStrides(shape);
  if (auto layout = dyn_cast<StridedLayoutAttr>(type.getLayout())) {
    auto metadata = memref::ExtractStridedMetadataOp::create(host, original.getLoc(), memref);
    // An offset's syntax cannot name one result of several, so each stride gets an op of its own.
    Value zero = arith::ConstantIndexOp::create(host, original.getLoc(), 0);
    for (auto [stride, fixed, given] :
         llvm::zip(strides, layout.getStrides(), metadata.getStrides()))
      stride = ShapedType::isStatic(fixed)
                   ? fixed
                   : indices.bind(arith::MaxSIOp::create(host, original.getLoc(), given, zero));
  }
  buffers[original] = {memref, type.getElementType(), shape, strides};
}

TensorBuffer Former::allocate(Location loc, MemRefType type, Type element, const Indices &shape) {
  SmallVector<Value> dynamic;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (type.isDynamicDim(axis))
      dynamic.push_back(getValueOrCreateConstantIndexOp(host, loc, sizes.emit(loc, size)));
  return {memref::AllocOp::create(host, loc, type, dynamic), element, shape,
          rowMajorStrides(shape)};
}

TensorBuffer Former::allocateFor(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  Indices shape = sizes.shapeOf(tensor);
  if (auto found = destinations.find(tensor); found != destinations.end())
    return {found->second.memref, element, shape,
            isa<BlockArgument>(found->second.memref) ? found->second.strides
                                                     : rowMajorStrides(shape)};
  auto type = cast<ShapedType>(tensor.getType());
  return allocate(tensor.getLoc(), MemRefType::get(type.getShape(), wholeByteType(element)),
                  element, shape);
}

/// A kernel with a loop for each axis longer than 1. `position` gets one index for each axis, and
/// then one for the reduction loop.
KernelOp Former::createKernel(Location loc, ArrayRef<Index> shape, std::optional<Index> length,
                              Indices &position) {
  Indices all(shape);
  if (length)
    all.push_back(*length);
  SmallVector<OpFoldResult> extents;
  for (auto [axis, extent] : llvm::enumerate(all))
    if (extent != 1 || axis == shape.size())
      extents.push_back(sizes.emit(loc, extent));
  OpBuilder builder(host.getContext());
  builder.setInsertionPointToEnd(&kernels);
  auto kernel = KernelOp::create(builder, loc, extents, length.has_value());
  Indices loops = indices.readLoops(kernel);
  const Index *next = loops.begin();
  for (const Index &extent : all)
    position.push_back(extent == 1 ? 0 : *next++);
  return kernel;
}

void Former::write(Location loc, const TensorBuffer &buffer, ElementFunction element) {
  if (productOf(buffer.shape) == 0)
    return;
  if (buffer.isPacked())
    return writePacked(loc, buffer, element);
  Indices position;
  Inliner inliner(createKernel(loc, buffer.shape, {}, position), indices, sizes, buffers);
  Value value = widenToBytes(inliner.builder, element(inliner, position));
  indices.createStore(inliner.builder, loc, value, buffer.memref, buffer.offsetOf(position));
}

/// Each point makes a whole byte, so that no two threads write the same one.
void Former::writePacked(Location loc, const TensorBuffer &buffer, ElementFunction element) {
  int64_t bits = buffer.element.getIntOrFloatBitWidth(), perByte = 8 / bits;
  Index count = productOf(buffer.shape);
  Indices byte;
  Inliner inliner(createKernel(loc, indices.ceilDiv(count, perByte), {}, byte), indices, sizes,
                  buffers);
  ImplicitLocOpBuilder &builder = inliner.builder;
  Value packed = inliner.zeroOf(builder.getI8Type());
  for (int64_t field = 0; field < perByte; ++field) {
    Value inside;
    Index flat = inliner.clamp(byte[0] * perByte + field, count, inside);
    Value value = widenToBytes(builder, element(inliner, indices.delinearize(flat, buffer.shape)));
    value = arith::ShLIOp::create(builder, value,
                                  arith::ConstantIntOp::create(builder, field * bits, 8));
    packed = inliner.select(inside, arith::OrIOp::create(builder, packed, value),
                            [&] { return packed; });
  }
  indices.createStore(builder, loc, packed, buffer.memref, byte[0]);
}

void Former::copy(Value source, const TensorBuffer &buffer) {
  write(source.getLoc(), buffer, [&](Inliner &inliner, ArrayRef<Index> position) {
    return isa<TensorType>(source.getType()) ? inliner.elementOf(source, position)
                                             : inliner.scalarOf(source);
  });
}

/// One kernel for all results of an op that are folded over the same loops as `first`.
void Former::formFold(OpResult first) {
  auto op = cast<linalg::LinalgOp>(first.getOwner());
  SmallVector<unsigned> folded = foldedLoopsOf(first);
  auto results = llvm::filter_to_vector(
      op->getOpResults(), [&](OpResult result) { return foldedLoopsOf(result) == folded; });
  folded = orderFoldedLoops(op, folded);
  Indices extents = sizes.loopExtentsOf(op), shape = sizes.shapeOf(first), position;
  auto lengths = llvm::map_to_vector(folded, [&](unsigned loop) { return extents[loop]; });

  Inliner inliner(createKernel(op.getLoc(), shape, productOf(lengths), position), indices, sizes,
                  buffers);
  Indices loops = loopsAt(first, position);
  for (auto [loop, index] : llvm::zip(folded, indices.delinearize(position.back(), lengths)))
    loops[loop] = index;
  ValueRange values = inliner.fold(op, loops, results);

  for (auto [result, value] : llvm::zip(results, values)) {
    if (!stored.contains(result))
      continue;
    TensorBuffer buffer = buffers[result] = allocateFor(result);
    AffineMap map = op.getIndexingMapMatchingResult(result);
    auto at = llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
      return applyExpr(indices, expr, map.getNumDims(), loops);
    });
    indices.createStore(inliner.builder, op.getLoc(), widenToBytes(inliner.builder, value),
                        buffer.memref, buffer.offsetOf(at));
  }
}

void Former::formStored(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto value = dyn_cast<ElementsAttr>(constant.getValue());
    if (!value || isa<SplatElementsAttr>(value))
      return;
    Indices shape = sizes.shapeOf(constant);
    buffers[constant] = {
        ConstantOp::create(host, op->getLoc(), memrefTypeOf(value.getType()), value),
        value.getElementType(), shape, rowMajorStrides(shape)};
    return;
  }
  if (auto scan = dyn_cast<ScanOp>(op))
    return formScan(scan);
  if (auto select = dyn_cast<SelectOp>(op))
    return formSelect(select);
  if (auto sort = dyn_cast<SortOp>(op))
    return formSort(sort);
  for (OpResult result : op->getResults()) {
    if (!stored.contains(result) || buffers.contains(result))
      continue;
    if (!foldedLoopsOf(result).empty()) {
      formFold(result);
      continue;
    }
    TensorBuffer buffer = allocateFor(result);
    copy(result, buffer);
    buffers[result] = buffer;
  }
}

/// A slice's offset may be read from an argument that is itself about to be overwritten, such as
/// the length of a cache. From here on, such an argument is read from a copy.
void Former::preserveOffsets(tensor::InsertSliceOp slice) {
  SetVector<Value> behind(llvm::from_range, slice.getOffsets());
  for (size_t next = 0; next < behind.size(); ++next) {
    Value value = behind[next];
    auto argument = dyn_cast<BlockArgument>(value);
    if (sizes.findOnHost(value) || value.getParentBlock() != &function.front())
      continue;
    if (!argument && !buffers.contains(value)) {
      value.getDefiningOp()->walk([&](Operation *op) { behind.insert_range(op->getOperands()); });
    } else if (argument && function.getArgAttr(argument.getArgNumber(), kWrittenAttr) &&
               isa<BlockArgument>(buffers.at(value).memref)) {
      TensorBuffer preserved = allocateFor(value);
      copy(value, preserved);
      buffers[value] = preserved;
    }
  }
}

/// Copies the new contents of memref arguments into place. All are computed into temporaries first,
/// since one may read another's old contents; fusion then removes each copy that it safely can.
LogicalResult Former::writeBack(ArrayRef<std::pair<BlockArgument, Value>> updates) {
  struct Copy {
    TensorBuffer whole, source;
    tensor::InsertSliceOp slice;
  };
  std::vector<Copy> copies;
  for (auto [argument, contents] : updates) {
    TensorBuffer whole = buffers.at(argument);
    if (whole.isPacked() && whole.strides != rowMajorStrides(whole.shape))
      return emitError(argument.getLoc(),
                       "a strided memref of sub-byte elements cannot be written");
    auto snapshot = [&](Value tensor, tensor::InsertSliceOp slice) {
      auto found = buffers.find(tensor);
      bool isOwn = found != buffers.end() && isa<OpResult>(tensor);
      copies.push_back({whole, isOwn ? found->second : allocateFor(tensor), slice});
      if (!isOwn)
        copy(tensor, copies.back().source);
    };
    // Where only slices change, as in a cache of keys, the rest is not touched.
    SmallVector<tensor::InsertSliceOp> slices;
    Value base = contents;
    while (auto slice = whole.isPacked() ? nullptr : base.getDefiningOp<tensor::InsertSliceOp>()) {
      slices.push_back(slice);
      base = slice.getDest();
    }
    if (base != argument)
      snapshot(base, nullptr);
    for (tensor::InsertSliceOp slice : llvm::reverse(slices))
      snapshot(slice.getSource(), slice);
  }
  for (Copy &update : copies)
    if (update.slice)
      preserveOffsets(update.slice);

  for (Copy &update : copies) {
    const TensorBuffer &whole = update.whole;
    auto load = [&](Inliner &inliner, ArrayRef<Index> position) {
      return loadElement(inliner.builder, indices, update.source, position);
    };
    if (!update.slice) {
      write(whole.memref.getLoc(), whole, load);
      continue;
    }
    Indices position;
    Location loc = update.slice.getLoc();
    Inliner inliner(createKernel(loc, update.source.shape, {}, position), indices, sizes, buffers);
    Index offset = whole.offsetOf(inliner.positionInWhole(update.slice, update.slice, position));
    indices.createStore(inliner.builder, loc,
                        widenToBytes(inliner.builder, load(inliner, position)), whole.memref,
                        offset);
  }
  return success();
}

LogicalResult Former::run() {
  Block &original = function.front();
  addArguments();
  for (Operation &op : original.without_terminator())
    if (failed(sizes.visit(&op)))
      return failure();
  for (BlockArgument argument : original.getArguments())
    describeArgument(argument);
  stored = chooseStoredTensors(function, sizes);

  SmallVector<Value> returned(original.getTerminator()->getOperands());
  SmallVector<std::pair<BlockArgument, Value>> updates;
  for (BlockArgument argument : llvm::reverse(original.getArguments())) {
    if (!function.getArgAttr(argument.getArgNumber(), kWrittenAttr))
      continue;
    if (returned.empty() || returned.back().getType() != argument.getType() ||
        function.getArgAttr(argument.getArgNumber(), kConstantAttr))
      return emitError(argument.getLoc(), "a written argument cannot be constant, and needs a "
                                          "result of its own type to take its contents from");
    Value contents = returned.pop_back_val();
    if (canWriteDirectly(argument, contents) && !buffers.at(argument).isPacked())
      destinations[contents] = buffers.at(argument);
    else
      updates.emplace_back(argument, contents);
  }

  SmallVector<Value> results;
  std::vector<std::pair<Value, TensorBuffer>> copies;
  for (Value value : returned) {
    TensorBuffer buffer = allocate(value.getLoc(), memrefTypeOf(value.getType()),
                                   getElementTypeOrSelf(value), sizes.shapeOf(value));
    results.push_back(buffer.memref);
    Value source = lookThroughReshapes(value);
    if ((source.getDefiningOp<linalg::LinalgOp>() || isRowOp(source.getDefiningOp())) &&
        !buffer.isPacked() && destinations.try_emplace(source, buffer).second)
      stored.insert(source);
    else
      copies.emplace_back(value, buffer);
  }

  for (Operation &op : original.without_terminator())
    formStored(&op);
  for (auto &[value, buffer] : copies)
    copy(value, buffer);
  if (failed(writeBack(updates)))
    return failure();

  formed->getOperations().splice(formed->end(), kernels.getOperations());
  func::ReturnOp::create(host, original.getTerminator()->getLoc(), results);
  function.setFunctionType(host.getFunctionType(formed->getArgumentTypes(), TypeRange(results)));
  function.removeResAttrsAttr();
  original.erase();
  function.getBody().push_back(formed.release());
  cleanUp(function);
  return success();
}

namespace {

struct FormKernelsPass : impl::FormKernelsPassBase<FormKernelsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal() || hasKernels(function))
      return;
    bool lacksTarget = !function.getOps<SortOp>().empty() && !getTarget(function);
    if (lacksTarget || failed(checkNormalized(function)) || failed(Former(function).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace warpfold
