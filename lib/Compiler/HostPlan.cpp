#include "HostPlan.h"

#include "warpfold/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace warpfold {
namespace {

using enum Expression::Op;

constexpr int64_t kMaxConstantElements = int64_t{1} << 28;

template <typename Printable>
std::string printed(Printable value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

Shape toShape(ArrayRef<int64_t> values) {
  Shape shape(values.begin(), values.end());
  llvm::replace(shape, ShapedType::kDynamic, kDynamic);
  return shape;
}

/// The type of a scalar or a memref.
FailureOr<TensorType> toTensorType(Type type, Location location) {
  auto memref = dyn_cast<MemRefType>(type);
  std::optional<ElementType> element =
      parseElementType(printed(memref ? memref.getElementType() : type));
  if (!element)
    return emitError(location) << "a kernel cannot be given " << type;
  return TensorType{*element, memref ? toShape(memref.getShape()) : Shape()};
}

std::optional<Expression::Op> arithmeticOp(Operation *op) {
  static constexpr std::pair<StringLiteral, Expression::Op> kOps[] = {
      // clang-format off
      {"addi", Add}, {"subi", Sub}, {"muli", Mul}, {"divsi", DivS}, {"divui", DivU},
      {"remsi", RemS}, {"remui", RemU}, {"ceildivsi", CeilDivS}, {"ceildivui", CeilDivU},
      {"floordivsi", FloorDivS}, {"minsi", MinS}, {"minui", MinU}, {"maxsi", MaxS}, {"maxui", MaxU},
      {"andi", And}, {"ori", Or}, {"xori", Xor}, {"shli", ShiftLeft}, {"shrsi", ShiftRightS},
      {"shrui", ShiftRightU}, {"select", Select}, {"extsi", SignExtend}, {"trunci", SignExtend},
      {"index_cast", SignExtend}, {"bitcast", SignExtend}, {"extui", ZeroExtend},
      {"index_castui", ZeroExtend},
      // clang-format on
  };
  if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()))
    for (auto [name, kind] : kOps)
      if (name == op->getName().stripDialect())
        return kind;
  return std::nullopt;
}

/// Zero for a type that the host cannot compute with.
unsigned hostWidth(Type type) {
  if (type.isIndex())
    return 64;
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64 ? type.getIntOrFloatBitWidth()
                                                                   : 0;
}

/// A constant's elements as a device stores them.
FailureOr<std::string> packConstant(ConstantOp op, unsigned width) {
  int64_t count = op.getType().getNumElements();
  if (count > kMaxConstantElements)
    return op.emitError() << "a constant has " << count << " elements, and the limit is "
                          << kMaxConstantElements << "; pass it as an argument";
  ArrayRef<char> raw;
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    raw = resource.getData();
  else if (dense)
    raw = dense.getRawData();
  else
    return op.emitError("a constant must be dense or a dense_resource");

  // MLIR gives each element whole bytes, except in a dense i1 tensor.
  size_t stride = llvm::divideCeil(width, 8);
  bool isSplat = dense && dense.isSplat(), isBits = dense && width == 1;
  if (!isBits && raw.size() != (isSplat ? 1 : count) * stride)
    return op.emitError() << "the constant needs " << count * stride << " bytes of data, but has "
                          << raw.size() << "; export the model without eliding its resources";
  if (width >= 8 && !isSplat)
    return std::string(raw.begin(), raw.end());
  std::string packed(llvm::divideCeil(count * width, 8), 0);
  for (int64_t index = 0; index < count; ++index) {
    if (width >= 8) {
      llvm::copy(raw, &packed[index * stride]);
      continue;
    }
    unsigned bits = isBits ? dense.getValues<APInt>()[index].getZExtValue()
                           : static_cast<uint8_t>(raw[isSplat ? 0 : index]);
    packed[index * width / 8] |=
        static_cast<char>((bits & ((1U << width) - 1)) << (index * width % 8));
  }
  return packed;
}

class HostPlanReader {
public:
  FailureOr<Program> read(func::FuncOp host) {
    program.function = host.getName();
    if (!host.getBody().hasOneBlock())
      return host.emitError("the function must be a single block");
    for (BlockArgument argument : host.getArguments())
      if (failed(readParameter(argument, host.getArgAttrDict(argument.getArgNumber()))))
        return failure();
    for (Operation &op : host.front())
      if (failed(readOp(&op)))
        return failure();
    return std::move(program);
  }

private:
  ExpressionId add(Expression expression) {
    program.expressions.push_back(std::move(expression));
    return program.expressions.size() - 1;
  }

  ExpressionId constant(int64_t value, uint8_t bits = 64) {
    return add({.op = Constant, .bits = bits, .value = value});
  }

  Buffer &addBuffer(Value value, Buffer buffer) {
    buffers[value] = program.buffers.size();
    return program.buffers.emplace_back(std::move(buffer));
  }

  /// Every scalar that an accepted op defines is in `expressions`, but for a few metadata results.
  FailureOr<ExpressionId> expressionOf(Value value) {
    if (auto found = expressions.find(value); found != expressions.end())
      return found->second;
    return emitError(value.getLoc(), "this value cannot be computed before the launch");
  }

  LogicalResult appendExpressions(ValueRange values, std::vector<ExpressionId> &list) {
    for (Value value : values) {
      FailureOr<ExpressionId> id = expressionOf(value);
      if (failed(id))
        return failure();
      list.push_back(*id);
    }
    return success();
  }

  LogicalResult readParameter(BlockArgument argument, DictionaryAttr attributes) {
    FailureOr<TensorType> type = toTensorType(argument.getType(), argument.getLoc());
    if (failed(type))
      return failure();
    Parameter &parameter = program.parameters.emplace_back(Parameter{.type = *type});
    uint32_t position = argument.getArgNumber();
    auto memref = dyn_cast<MemRefType>(argument.getType());
    if (!memref) {
      parameter.isScalar = true;
      expressions[argument] = add(
          {.op = Scalar, .bits = static_cast<uint8_t>(bitWidth(type->element)), .value = position});
      return success();
    }
    if (!memref.getLayout().isIdentity()) {
      SmallVector<int64_t> strides;
      int64_t offset = 0;
      if (failed(memref.getStridesAndOffset(strides, offset)) ||
          llvm::any_of(strides, [](int64_t s) { return s < 0 && ShapedType::isStatic(s); }))
        return emitError(argument.getLoc(), "a layout must be made of non-negative strides");
      parameter.strides = toShape(strides);
    }
    if (attributes) {
      parameter.isConstant = attributes.contains(kConstantAttr);
      parameter.isWritten = attributes.contains(kWrittenAttr);
      // A promise of more than the widest access needs is of no use to a kernel.
      if (auto alignment = attributes.getAs<IntegerAttr>(kAlignmentAttr))
        parameter.alignment = std::min(alignment.getInt(), kWidestAccessBytes);
    }
    parameter.alignment = std::max(parameter.alignment, storageBytes(type->element, 1));
    addBuffer(argument, {.kind = Buffer::Kind::Argument, .index = position});
    return success();
  }

  LogicalResult readOp(Operation *op) {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<arith::ConstantOp, arith::CmpIOp, memref::DimOp, memref::ExtractStridedMetadataOp,
              cf::AssertOp, ConstantOp, CountersOp, memref::AllocOp, LaunchOp, func::ReturnOp>(
            [&](auto known) { return visit(known); })
        .Case([](memref::DeallocOp) { return success(); })
        .Default([&](Operation *) { return visitArithmetic(op); });
  }

  static LogicalResult refuse(Operation *op) {
    return op->emitOpError("is outside any kernel, where only integer arithmetic can run");
  }

  LogicalResult visitArithmetic(Operation *op) {
    std::optional<Expression::Op> kind = arithmeticOp(op);
    Type type = kind ? op->getResult(0).getType() : Type();
    if (!kind || !hostWidth(type))
      return refuse(op);
    Expression expression{*kind, static_cast<uint8_t>(hostWidth(type)), type.isIndex()};
    if (failed(appendExpressions(op->getOperands(), expression.operands)))
      return failure();
    expressions[op->getResult(0)] = add(std::move(expression));
    return success();
  }

  LogicalResult visit(arith::ConstantOp op) {
    if (!hostWidth(op.getType()))
      return refuse(op);
    auto real = dyn_cast<FloatAttr>(op.getValue());
    APInt bits =
        real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(op.getValue()).getValue();
    expressions[op] = constant(bits.getSExtValue(), bits.getBitWidth());
    return success();
  }

  LogicalResult visit(arith::CmpIOp op) {
    using enum arith::CmpIPredicate;
    auto isOneOf = [&](std::initializer_list<arith::CmpIPredicate> predicates) {
      return llvm::is_contained(predicates, op.getPredicate());
    };
    Expression comparison{isOneOf({eq, ne})               ? Equal
                          : isOneOf({slt, sle, sgt, sge}) ? LessS
                                                          : LessU,
                          1};
    if (failed(appendExpressions(op.getOperands(), comparison.operands)))
      return failure();
    if (isOneOf({sgt, sle, ugt, ule}))
      std::swap(comparison.operands[0], comparison.operands[1]);
    ExpressionId id = add(std::move(comparison));
    if (isOneOf({ne, sle, sge, ule, uge}))
      id = add({.op = Xor, .bits = 1, .operands = {id, constant(1, 1)}});
    expressions[op] = id;
    return success();
  }

  ExpressionId describeArgument(Expression::Op what, BlockArgument argument, int64_t axis) {
    return add({.op = what, .value = argument.getArgNumber(), .axis = static_cast<uint32_t>(axis)});
  }

  LogicalResult visit(memref::DimOp op) {
    auto argument = dyn_cast<BlockArgument>(op.getSource());
    std::optional<int64_t> axis = op.getConstantIndex();
    if (!argument || !axis || *axis < 0 || *axis >= cast<MemRefType>(argument.getType()).getRank())
      return op.emitOpError("must name a constant axis of an argument");
    expressions[op] = describeArgument(Extent, argument, *axis);
    return success();
  }

  LogicalResult visit(memref::ExtractStridedMetadataOp op) {
    auto argument = dyn_cast<BlockArgument>(op.getSource());
    if (!argument)
      return op.emitOpError("must name an argument");
    for (auto [axis, size, stride] : llvm::enumerate(op.getSizes(), op.getStrides())) {
      expressions[size] = describeArgument(Extent, argument, static_cast<int64_t>(axis));
      expressions[stride] = describeArgument(Stride, argument, static_cast<int64_t>(axis));
    }
    return success();
  }

  LogicalResult visit(cf::AssertOp op) {
    FailureOr<ExpressionId> condition = expressionOf(op.getArg());
    if (failed(condition))
      return failure();
    program.checks.push_back({*condition, op.getMsg().str()});
    return success();
  }

  LogicalResult visit(ConstantOp op) {
    FailureOr<TensorType> type = toTensorType(op.getType(), op.getLoc());
    if (failed(type))
      return failure();
    FailureOr<std::string> data = packConstant(op, bitWidth(type->element));
    if (failed(data))
      return failure();
    addBuffer(op, {Buffer::Kind::Constant, static_cast<uint32_t>(program.constants.size())});
    program.constants.push_back(std::move(*data));
    return success();
  }

  LogicalResult visit(CountersOp op) {
    Buffer &buffer =
        addBuffer(op, {.kind = op.getTickets() ? Buffer::Kind::Tickets : Buffer::Kind::Counters,
                       .element = ElementType::I32});
    return appendExpressions(op.getCount(), buffer.extents);
  }

  LogicalResult visit(memref::AllocOp op) {
    FailureOr<TensorType> type = toTensorType(op.getType(), op.getLoc());
    std::vector<ExpressionId> dynamic;
    if (failed(type) || failed(appendExpressions(op.getDynamicSizes(), dynamic)))
      return failure();
    if (!op.getType().getLayout().isIdentity())
      return op.emitOpError("must be row-major");
    Buffer &buffer = addBuffer(op, {.kind = Buffer::Kind::Temporary, .element = type->element});
    auto next = dynamic.begin();
    for (int64_t extent : type->shape)
      buffer.extents.push_back(extent == kDynamic ? *next++ : constant(extent));
    return success();
  }

  FailureOr<uint32_t> kernelOf(LaunchOp op) {
    auto function = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(op, op.getKernel());
    auto resources = function ? function->getAttrOfType<ResourcesAttr>(kResourcesAttr) : nullptr;
    if (!resources)
      return op.emitOpError() << "must name a gpu.func that has " << kResourcesAttr;
    size_t count = op.getArguments().size();
    if (count != function.getNumArguments())
      return op.emitOpError() << "passes " << count << " arguments to a kernel that takes "
                              << function.getNumArguments();
    if (count > kMaxKernelArguments)
      return op.emitError() << "a kernel needs " << count
                            << " buffers and scalars, and the limit is " << kMaxKernelArguments;
    auto [entry, isNew] = kernels.try_emplace(function, program.kernels.size());
    if (isNew)
      program.kernels.push_back(
          {.name = function.getName().str(),
           .argumentCount = static_cast<uint32_t>(count),
           .threads = static_cast<uint32_t>(resources.getThreads()),
           .sharedBytes = static_cast<uint32_t>(resources.getSharedBytes()),
           .cluster = static_cast<uint32_t>(resources.getCluster()),
           .overlap = resources.getOverlap(),
           .schedule = op.getScheduleAttr() ? printed(Attribute(op.getScheduleAttr())) : "",
           .reason = op.getReason().value_or("").str(),
           .bytesMoved = static_cast<int64_t>(op.getBytes().value_or(-1))});
    return entry->second;
  }

  LogicalResult visit(LaunchOp op) {
    FailureOr<uint32_t> kernel = kernelOf(op);
    FailureOr<ExpressionId> workgroups = expressionOf(op.getWorkgroups());
    FailureOr<ExpressionId> condition =
        op.getCondition() ? expressionOf(op.getCondition()) : constant(1, 1);
    if (failed(kernel) || failed(workgroups) || failed(condition))
      return failure();
    Launch launch{*kernel, *condition, *workgroups};
    for (Value operand : op.getArguments()) {
      if (auto buffer = buffers.find(operand); buffer != buffers.end()) {
        launch.operands.push_back({true, buffer->second});
        continue;
      }
      FailureOr<ExpressionId> id = expressionOf(operand);
      if (failed(id))
        return failure();
      bool isNarrow = program.expressions[*id].bits < 64;
      launch.operands.push_back(
          {false, isNarrow ? add({.op = ZeroExtend, .operands = {*id}}) : *id});
    }
    program.launches.push_back(std::move(launch));
    return success();
  }

  LogicalResult visit(func::ReturnOp op) {
    for (Value result : op.getOperands()) {
      Buffer *buffer =
          result.getDefiningOp<memref::AllocOp>() ? &program.buffers[buffers[result]] : nullptr;
      if (!buffer || buffer->kind != Buffer::Kind::Temporary)
        return op.emitOpError("must return a distinct memref.alloc as each result");
      buffer->kind = Buffer::Kind::Result;
      buffer->index = program.results.size();
      program.results.push_back(
          {buffer->element, toShape(cast<MemRefType>(result.getType()).getShape())});
    }
    return success();
  }

  Program program;
  DenseMap<Value, ExpressionId> expressions;
  DenseMap<Value, uint32_t> buffers;
  DenseMap<Operation *, uint32_t> kernels;
  SymbolTableCollection symbols;
};

} // namespace

FailureOr<Program> readHostPlan(func::FuncOp host) { return HostPlanReader().read(host); }

} // namespace warpfold
