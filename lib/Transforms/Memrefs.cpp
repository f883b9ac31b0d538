#include "Memrefs.h"

#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace warpfold {
namespace {

bool isMemref(Value value) { return isa<BaseMemRefType>(value.getType()); }

bool touchesMemrefs(Operation *op) {
  return llvm::any_of(op->getOperands(), isMemref) || llvm::any_of(op->getResults(), isMemref);
}

RankedTensorType tensorTypeOf(Value memref) {
  auto type = cast<ShapedType>(memref.getType());
  return RankedTensorType::get(type.getShape(), type.getElementType());
}

bool isView(Operation *op) {
  return isa_and_nonnull<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp,
                         memref::CastOp, memref::TransposeOp, memref::AssumeAlignmentOp>(op);
}

class Lifter {
public:
  explicit Lifter(func::FuncOp function)
      : function(function), builder(function.getLoc(), function.getContext()) {}

  LogicalResult run();

private:
  Value read(Value memref);
  void write(Value memref, Value tensor);
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value castTo(RankedTensorType type, Value tensor);
  LogicalResult lift(Operation *op);
  LogicalResult liftNested(Operation *outer);
  LogicalResult liftDestinationStyle(DestinationStyleOpInterface op);
  void liftArgument(BlockArgument argument);

  func::FuncOp function;
  ImplicitLocOpBuilder builder;
  /// The tensor that each allocation or argument holds at the op being lifted.
  DenseMap<Value, Value> contents;
  SmallVector<Operation *> lifted;
};

SmallVector<int64_t> permutationOf(memref::TransposeOp op) {
  return llvm::map_to_vector(llvm::seq(op.getPermutation().getNumResults()), [&](unsigned axis) {
    return static_cast<int64_t>(op.getPermutation().getDimPosition(axis));
  });
}

Value Lifter::castTo(RankedTensorType type, Value tensor) {
  return tensor.getType() == type ? tensor : tensor::CastOp::create(builder, type, tensor);
}

Value Lifter::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, builder.getLoc(), tensor);
  auto permuted = llvm::map_to_vector(permutation, [&](int64_t axis) { return sizes[axis]; });
  Value empty = tensor::EmptyOp::create(builder, permuted, getElementTypeOrSelf(tensor));
  return linalg::TransposeOp::create(builder, tensor, empty, permutation)->getResult(0);
}

Value Lifter::read(Value memref) {
  Operation *view = memref.getDefiningOp();
  if (!isView(view))
    return contents.at(memref);
  Value source = read(view->getOperand(0));
  RankedTensorType type = tensorTypeOf(memref);
  if (auto op = dyn_cast<memref::SubViewOp>(view))
    return tensor::ExtractSliceOp::create(builder, type, source, op.getMixedOffsets(),
                                          op.getMixedSizes(), op.getMixedStrides());
  if (auto op = dyn_cast<memref::ExpandShapeOp>(view))
    return tensor::ExpandShapeOp::create(builder, type, source, op.getReassociationIndices(),
                                         op.getMixedOutputShape());
  if (auto op = dyn_cast<memref::CollapseShapeOp>(view))
    return tensor::CollapseShapeOp::create(builder, type, source, op.getReassociationIndices());
  if (auto op = dyn_cast<memref::TransposeOp>(view))
    source = transpose(source, permutationOf(op));
  return castTo(type, source);
}

void Lifter::write(Value memref, Value tensor) {
  tensor = castTo(tensorTypeOf(memref), tensor);
  Operation *view = memref.getDefiningOp();
  if (!isView(view)) {
    contents[memref] = tensor;
    return;
  }
  Value source = view->getOperand(0);
  RankedTensorType type = tensorTypeOf(source);
  if (auto op = dyn_cast<memref::SubViewOp>(view))
    tensor = tensor::InsertSliceOp::create(builder, tensor, read(source), op.getMixedOffsets(),
                                           op.getMixedSizes(), op.getMixedStrides());
  else if (auto op = dyn_cast<memref::ExpandShapeOp>(view))
    tensor = tensor::CollapseShapeOp::create(builder, type, tensor, op.getReassociationIndices());
  else if (auto op = dyn_cast<memref::CollapseShapeOp>(view))
    tensor = tensor::ExpandShapeOp::create(
        builder, type, tensor, op.getReassociationIndices(),
        tensor::getMixedSizes(builder, builder.getLoc(), read(source)));
  else if (auto op = dyn_cast<memref::TransposeOp>(view))
    tensor = transpose(tensor, invertPermutationVector(permutationOf(op)));
  write(source, tensor);
}

LogicalResult Lifter::liftDestinationStyle(DestinationStyleOpInterface op) {
  OperationState state(op.getLoc(), op->getName());
  for (Value operand : op->getOperands())
    state.addOperands(isMemref(operand) ? read(operand) : operand);
  for (Value init : op.getDpsInits())
    state.addTypes(tensorTypeOf(init));
  state.addAttributes(op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *onTensors = builder.create(state);

  if (failed(liftNested(onTensors)))
    return failure();
  builder.setInsertionPointAfter(onTensors);
  for (auto [init, result] : llvm::zip(op.getDpsInits(), onTensors->getResults()))
    write(init, result);
  return success();
}

LogicalResult Lifter::liftNested(Operation *outer) {
  WalkResult result = outer->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    if (inner == outer || !touchesMemrefs(inner))
      return WalkResult::advance();
    if (!isa<memref::LoadOp, memref::DimOp>(inner) ||
        inner->getOperand(0).getParentBlock() != outer->getBlock())
      return WalkResult(inner->emitOpError("is not supported inside a body"));
    // The tensor is read before the op, where views belong; only the element is read inside.
    builder.setInsertionPoint(outer);
    return WalkResult(lift(inner));
  });
  return failure(result.wasInterrupted());
}

LogicalResult Lifter::lift(Operation *op) {
  lifted.push_back(op);
  builder.setLoc(op->getLoc());
  if (isView(op) || isa<memref::DeallocOp>(op))
    return success();
  if (auto destinationStyle = dyn_cast<DestinationStyleOpInterface>(op);
      destinationStyle && destinationStyle.hasPureBufferSemantics())
    return liftDestinationStyle(destinationStyle);

  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    RankedTensorType type = tensorTypeOf(op->getResult(0));
    contents[op->getResult(0)] = tensor::EmptyOp::create(
        builder, type, op->getOperands().take_front(type.getNumDynamicDims()));
  } else if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, get.getNameAttr());
    if (!global.getConstantInitValue())
      return op->emitOpError("names a global that is not a constant; pass it as an argument");
    contents[get] = arith::ConstantOp::create(builder, global.getConstantInitValue());
  } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    write(copy.getTarget(), read(copy.getSource()));
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    write(store.getMemref(), tensor::InsertOp::create(builder, store.getValue(),
                                                      read(store.getMemref()), store.getIndices()));
  } else if (isa<memref::LoadOp, memref::DimOp>(op)) {
    Value tensor = read(op->getOperand(0));
    builder.setInsertionPoint(op);
    op->replaceAllUsesWith(
        isa<memref::DimOp>(op)
            ? tensor::DimOp::create(builder, tensor, op->getOperand(1)).getOperation()
            : tensor::ExtractOp::create(builder, tensor, op->getOperands().drop_front()));
  } else {
    return op->emitOpError("is not supported on memrefs");
  }
  return success();
}

void Lifter::liftArgument(BlockArgument argument) {
  auto type = cast<MemRefType>(argument.getType());
  if (!type.getLayout().isIdentity()) {
    SmallVector<int64_t> strides = type.getStridesAndOffset().first;
    llvm::replace(strides, ShapedType::kDynamic, int64_t{-1});
    function.setArgAttr(argument.getArgNumber(), kStridesAttr,
                        builder.getDenseI64ArrayAttr(strides));
  }
  contents[argument] = argument.getOwner()->addArgument(tensorTypeOf(argument), argument.getLoc());
}

LogicalResult Lifter::run() {
  Block &body = function.front();
  SmallVector<BlockArgument> arguments(body.getArguments());
  DenseMap<Value, Value> initial;
  for (BlockArgument argument : llvm::make_filter_range(arguments, isMemref)) {
    auto type = cast<MemRefType>(argument.getType());
    if (!type.isStrided() || llvm::any_of(type.getStridesAndOffset().first, [](int64_t stride) {
          return stride < 0 && ShapedType::isStatic(stride);
        }))
      return emitError(argument.getLoc()) << type << " needs strides that are not negative";
    liftArgument(argument);
    initial[argument] = contents[argument];
  }

  for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    builder.setInsertionPoint(&op);
    if (failed(touchesMemrefs(&op) ? lift(&op) : liftNested(&op)))
      return failure();
  }

  Operation *terminator = body.getTerminator();
  builder.setInsertionPoint(terminator);
  auto results = llvm::map_to_vector(terminator->getOperands(), [&](Value result) {
    return isMemref(result) ? read(result) : result;
  });
  for (BlockArgument argument : llvm::make_filter_range(arguments, isMemref)) {
    if (contents[argument] == initial[argument])
      continue;
    function.setArgAttr(argument.getArgNumber(), kWrittenAttr, builder.getUnitAttr());
    results.push_back(contents[argument]);
  }
  terminator->setOperands(results);
  for (Operation *op : llvm::reverse(lifted))
    op->erase();

  for (BlockArgument argument : llvm::make_filter_range(arguments, isMemref)) {
    argument.setType(tensorTypeOf(argument));
    initial[argument].replaceAllUsesWith(argument);
  }
  body.eraseArguments(arguments.size(), body.getNumArguments() - arguments.size());
  function.setType(builder.getFunctionType(body.getArgumentTypes(), terminator->getOperandTypes()));
  return success();
}

} // namespace

LogicalResult liftMemrefsToTensors(func::FuncOp function) { return Lifter(function).run(); }

} // namespace warpfold
