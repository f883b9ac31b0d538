#include "Stages.h"

#include "warpfold/Dialect/Dialect.h"
#include "warpfold/Transforms/Signless.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace warpfold::reference {
namespace {

bool hasElement(Type type, const TensorType &given) {
  return parseElementType(debugString(getElementTypeOrSelf(type))) == given.element;
}

bool accepts(Type type, const HostTensor &input) {
  auto shaped = dyn_cast<ShapedType>(type);
  ArrayRef<int64_t> shape = shaped ? shaped.getShape() : ArrayRef<int64_t>();
  return hasElement(type, input.type()) && succeeded(verifyCompatibleShape(shape, input.shape()));
}

/// A buffer of the source's memref type that holds what `input` holds.
Value copyToLayout(ImplicitLocOpBuilder &b, Value input, MemRefType type) {
  ArrayRef<int64_t> shape = cast<MemRefType>(input.getType()).getShape();
  auto [strides, offset] = type.getStridesAndOffset();
  offset = ShapedType::isDynamic(offset) ? 0 : offset;
  // Dynamic strides step over all that the other axes span, so no two elements meet.
  int64_t span = 1;
  for (auto [extent, stride] : llvm::zip(shape, strides))
    span += ShapedType::isDynamic(stride) ? 0 : std::max<int64_t>(extent - 1, 0) * stride;
  for (auto [extent, stride] : llvm::reverse(llvm::zip(shape, strides))) {
    if (ShapedType::isDynamic(stride)) {
      stride = span;
      span *= std::max<int64_t>(extent, 1);
    }
  }
  Value buffer;
  if (type.getLayout().isIdentity()) {
    buffer = allocateLike(b, input, type.getElementType());
  } else {
    Value flat = memref::AllocOp::create(b, MemRefType::get(offset + span, type.getElementType()));
    auto layout = StridedLayoutAttr::get(b.getContext(), offset, strides);
    buffer = memref::ReinterpretCastOp::create(
        b, MemRefType::get(shape, type.getElementType(), layout), flat, offset, shape, strides);
  }
  memref::CopyOp::create(b, input, buffer);
  return b.createOrFold<memref::CastOp>(type, buffer);
}

Value toArgument(ImplicitLocOpBuilder &b, Value input, Type type) {
  if (auto memref = dyn_cast<MemRefType>(type))
    return copyToLayout(b, input, memref);
  if (isa<mlir::TensorType>(type))
    return b.createOrFold<tensor::CastOp>(type, toTensor(b, input));
  return memref::LoadOp::create(b, input);
}

Value toOutput(ImplicitLocOpBuilder &b, Value value) {
  if (isa<mlir::TensorType>(value.getType()))
    value = toBuffer(b, value);
  if (auto type = dyn_cast<MemRefType>(value.getType())) {
    Value output = allocateLike(b, value, type.getElementType());
    memref::CopyOp::create(b, value, output);
    return output;
  }
  Value output = memref::AllocOp::create(b, MemRefType::get({}, value.getType()));
  memref::StoreOp::create(b, value, output);
  return output;
}

func::FuncOp buildEntry(func::FuncOp source, const Program &program,
                        std::span<const HostTensor> inputs) {
  ImplicitLocOpBuilder b(source.getLoc(), source);
  auto entry = func::FuncOp::create(b, kEntryName, b.getFunctionType({}, {}));
  Block *body = entry.addEntryBlock();
  b.setInsertionPointToStart(body);
  SmallVector<Value> arguments;
  for (auto [type, input] : llvm::zip(source.getArgumentTypes(), inputs)) {
    auto bufferType = MemRefType::get(input.shape(), getElementTypeOrSelf(type));
    // An empty memref has no static strides, and so cannot be passed as a bare pointer.
    Value buffer = input.size() == 0 ? Value(memref::AllocOp::create(b, bufferType))
                                     : body->addArgument(bufferType, b.getLoc());
    arguments.push_back(toArgument(b, buffer, type));
  }
  SmallVector<Value> outputs = func::CallOp::create(b, source, arguments).getResults();
  for (auto [argument, parameter] : llvm::zip(arguments, program.parameters))
    if (parameter.isWritten)
      outputs.push_back(argument);
  for (Value &output : outputs)
    output = toOutput(b, output);
  func::ReturnOp::create(b, outputs);
  entry.setType(b.getFunctionType(body->getArgumentTypes(), ValueRange(outputs)));
  return entry;
}

/// Upstream decomposes softmax only on tensors.
LogicalResult decompose(linalg::SoftmaxOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value destination = op.getOutput();
  bool isOnBuffers = isa<MemRefType>(destination.getType());
  if (isOnBuffers) {
    Value input = allocateLike(b, op.getInput(), getElementTypeOrSelf(op.getInput()));
    memref::CopyOp::create(b, op.getInput(), input);
    input = toTensor(b, input);
    op->setOperands({input, input});
  }
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(b);
  if (failed(results))
    return op.emitOpError("cannot be decomposed");
  if (isOnBuffers)
    memref::CopyOp::create(b, toBuffer(b, results->front()), destination);
  else
    op->replaceAllUsesWith(*results);
  op.erase();
  return success();
}

/// With every access in range, both branches can be computed and one of them selected.
void flatten(scf::IfOp op) {
  IRRewriter rewriter(op);
  SmallVector<Value> results;
  scf::YieldOp yes = op.thenYield(), no = op.elseYield();
  rewriter.inlineBlockBefore(op.thenBlock(), op);
  rewriter.inlineBlockBefore(op.elseBlock(), op);
  for (auto [first, second] : llvm::zip(yes.getOperands(), no.getOperands()))
    results.push_back(
        arith::SelectOp::create(rewriter, op.getLoc(), op.getCondition(), first, second));
  yes.erase();
  no.erase();
  rewriter.replaceOp(op, results);
}

void clampIndices(memref::LoadOp load) {
  ImplicitLocOpBuilder b(load.getLoc(), load);
  for (auto [axis, index] : llvm::enumerate(load.getIndicesMutable())) {
    Value last =
        b.createOrFold<arith::SubIOp>(b.createOrFold<memref::DimOp>(load.getMemRef(), axis),
                                      arith::ConstantIndexOp::create(b, 1));
    index.set(arith::MaxSIOp::create(b, arith::MinSIOp::create(b, index.get(), last),
                                     arith::ConstantIndexOp::create(b, 0)));
  }
}

/// Divides by one where the CPU would trap. The result is undefined there.
void guardDivisor(Operation *op, bool isSigned) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  Type type = divisor.getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto constant = [&](const APInt &bits) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, bits));
  };
  auto equals = [&](Value value, const APInt &bits) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value, constant(bits));
  };
  Value traps = equals(divisor, APInt::getZero(width));
  if (isSigned) {
    Value overflows = arith::AndIOp::create(b, equals(divisor, APInt::getAllOnes(width)),
                                            equals(op->getOperand(0), APInt::getSignMask(width)));
    traps = arith::OrIOp::create(b, traps, overflows);
  }
  op->setOperand(1, arith::SelectOp::create(b, traps, constant(APInt(width, 1)), divisor));
}

} // namespace

Value toTensor(ImplicitLocOpBuilder &b, Value buffer) {
  return bufferization::ToTensorOp::create(b, memref::getTensorTypeFromMemRefType(buffer.getType()),
                                           buffer, /*restrict=*/true);
}

Value toBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor, /*read_only=*/true);
}

Value allocateLike(ImplicitLocOpBuilder &b, Value buffer, Type element) {
  return memref::AllocOp::create(b, memref::getMixedSizes(b, b.getLoc(), buffer), element);
}

Value host::call(ImplicitLocOpBuilder &b, StringRef name, ValueRange operands) {
  Type word = b.getI64Type();
  SmallVector<Value> words = llvm::map_to_vector(operands, [&](Value operand) -> Value {
    return operand.getType().isIndex() ? arith::IndexCastOp::create(b, word, operand) : operand;
  });
  auto call = func::CallOp::create(b, name, word, words);
  auto module = call->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    auto declarations = OpBuilder::atBlockBegin(module.getBody());
    func::FuncOp::create(declarations, b.getLoc(), name, call.getCalleeType()).setPrivate();
  }
  return call.getResult(0);
}

FailureOr<func::FuncOp> bufferize(ModuleOp module, const Program &program,
                                  std::span<const HostTensor> inputs) {
  makeIntegersSignless(module);
  auto source = module.lookupSymbol<func::FuncOp>(program.function);
  if (!source || !std::ranges::equal(source.getArgumentTypes(), inputs, accepts) ||
      !std::ranges::equal(source.getResultTypes(), program.results, hasElement))
    return module.emitError() << "no function @" << program.function
                              << " has these arguments and results";
  for (auto function : module.getOps<func::FuncOp>())
    function.setPrivate();
  func::FuncOp entry = buildEntry(source, program, inputs);

  PassManager inliner(module.getContext());
  inliner.addPass(createSymbolDCEPass());
  inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  if (failed(inliner.run(module)) ||
      entry.walk([](linalg::SoftmaxOp op) { return WalkResult(decompose(op)); }).wasInterrupted())
    return failure();
  entry.walk([](Operation *op) {
    if (isRowOp(op))
      expandRowOp(op);
  });
  entry.walk([](scf::IfOp op) {
    if (op.getNumResults() != 0)
      flatten(op);
  });
  RewritePatternSet patterns(module.getContext());
  arith::populateExpandScalingExtTruncPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  walkAndApplyPatterns(entry, std::move(patterns));

  PassManager bufferizer(module.getContext());
  bufferizer.addPass(createConvertElementwiseToLinalgPass());
  bufferizer.addPass(bufferization::createOneShotBufferizePass());
  bufferizer.addPass(createLinalgGeneralizeNamedOpsPass());
  if (failed(bufferizer.run(module)))
    return failure();
  entry.walk([](Operation *op) {
    OpBuilder b(op);
    if (auto copy = dyn_cast<memref::CopyOp>(op))
      linalg::makeMemRefCopyOp(b, op->getLoc(), copy.getSource(), copy.getTarget());
    if (isa<memref::CopyOp, memref::DeallocOp>(op))
      op->erase();
  });
  return entry;
}

std::vector<std::string> guard(func::FuncOp function) {
  std::vector<std::string> messages;
  function.walk([&](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      clampIndices(load);
    } else if (isa<arith::DivSIOp, arith::RemSIOp, arith::DivUIOp, arith::RemUIOp>(op)) {
      guardDivisor(op, isa<arith::DivSIOp, arith::RemSIOp>(op));
    } else if (auto check = dyn_cast<cf::AssertOp>(op)) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      auto branch = scf::IfOp::create(b, check.getArg(), /*withElseRegion=*/true);
      b.setInsertionPointToStart(branch.elseBlock());
      host::call(b, host::kFail, {arith::ConstantIndexOp::create(b, int64_t(messages.size()))});
      messages.emplace_back(check.getMsg());
      op->erase();
    }
  });
  return messages;
}

} // namespace warpfold::reference
