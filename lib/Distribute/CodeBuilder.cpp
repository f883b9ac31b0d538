#include "CodeBuilder.h"

#include "warpfold/Schedule/Distribution.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace warpfold {
namespace {

unsigned bitsOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

} // namespace

CodeBuilder::CodeBuilder(KernelInfo &info, gpu::GPUFuncOp function)
    : ImplicitLocOpBuilder(function.getLoc(), function.getContext()), indices(info.indices),
      offsetType(getIntegerType(info.offsetsFitWord() ? 32 : 64)), function(function) {
  setInsertionPointToEnd(&function.front());
}

Value CodeBuilder::share(Operation *op) {
  SmallVector<OpFoldResult, 1> folded;
  if (!op->hasTrait<OpTrait::ConstantLike>() && succeeded(op->fold(folded)) && !folded.empty()) {
    auto attribute = dyn_cast_or_null<TypedAttr>(dyn_cast<Attribute>(folded[0]));
    if (isa<Value>(folded[0]) ||
        (attribute && arith::ConstantOp::isBuildableWith(attribute, attribute.getType()))) {
      op->erase();
      return attribute ? constant(attribute) : cast<Value>(folded[0]);
    }
  }
  if (const Value *known = pureOps.find(op)) {
    op->erase();
    return *known;
  }
  return pureOps.insert(op, op->getResult(0));
}

Value CodeBuilder::integer(int64_t value, Type type) {
  return constant(IntegerAttr::get(type, APInt(64, value, /*isSigned=*/true).trunc(bitsOf(type))));
}

Value CodeBuilder::both(Value a, Value b) {
  return a && b ? make<arith::AndIOp>(a, b) : (a ? a : b);
}

Value CodeBuilder::resize(Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return make<arith::IndexCastUIOp>(type, value);
  return bitsOf(type) > bitsOf(from) ? make<arith::ExtUIOp>(type, value)
                                     : make<arith::TruncIOp>(type, value);
}

Value CodeBuilder::emit(const Index &index, Type type) {
  if (std::optional<int64_t> known = index.asConstant())
    return integer(*known, type);
  return emitted.get({index, type.getAsOpaquePointer()}, [&] {
    // The constant is added last, so that neighbouring registers share the rest.
    if (int64_t constant = index.constantPart())
      return make<arith::AddIOp>(emit(index - constant, type), integer(constant, type));
    std::optional<Atom> atom = index.asAtom();
    if (!atom)
      return indices.emit(*this, getLoc(), index, type,
                          [&](Atom part) { return emit(Index({{part}, 1}), type); });
    if (const IndexAlgebra::Quotient *quotient = indices.asQuotient(*atom))
      return indices.emitQuotient(*this, getLoc(), *quotient,
                                  [&](const Index &part) { return emit(part, type); });
    Value value = indices.valueOf(*atom);
    return resize(function->isAncestor(value.getParentBlock()->getParentOp()) ? value
                                                                              : parameter(value),
                  type);
  });
}

Value CodeBuilder::compare(arith::CmpIPredicate predicate, const Index &a, const Index &b) {
  Value lhs = emit(a), rhs = emit(b);
  return make<arith::CmpIOp>(predicate, lhs, rhs);
}

Index CodeBuilder::variable(Value value, std::optional<Index> limit) {
  APInt known;
  if (matchPattern(value, m_ConstantInt(&known)))
    return known.getSExtValue();
  // One value may serve as several variables, each with its own range.
  return variables.get({value.getAsOpaquePointer(), limit},
                       [&] { return indices.addAlias(value, limit); });
}

Index CodeBuilder::opaque(const Index &index, const Index &limit) {
  return indices.addAlias(emit(index), limit);
}

Value CodeBuilder::parameter(Value onHost) {
  if (TypedAttr value; matchPattern(onHost, m_Constant(&value)))
    return constant(value);
  Type type = onHost.getType();
  auto [entry, isNew] = parameters.try_emplace(onHost);
  if (isNew) {
    hostArguments.push_back(onHost);
    entry->second = function.front().addArgument(
        isa<MemRefType>(type) ? LLVM::LLVMPointerType::get(getContext(), 1) : Type(getI64Type()),
        getLoc());
  }
  if (isa<MemRefType>(type))
    return entry->second;
  if (!isa<FloatType>(type))
    return resize(entry->second, type);
  return make<arith::BitcastOp>(type, resize(entry->second, getIntegerType(bitsOf(type))));
}

Value CodeBuilder::address(Value base, const Index &offset, int64_t elementBytes) {
  // Apart, the constant becomes an immediate, and the rest is shared.
  Type element = getIntegerType(8 * elementBytes);
  for (const Index &part : {offset - offset.constantPart(), Index(offset.constantPart())})
    if (part != 0)
      base = make<LLVM::GEPOp>(base.getType(), element, base, ValueRange(emit(part)));
  return base;
}

Value CodeBuilder::load(Type type, Value address, int64_t bytes) {
  return LLVM::LoadOp::create(*this, type, address, bytes);
}

void CodeBuilder::store(Value value, Value address, int64_t bytes) {
  LLVM::StoreOp::create(*this, value, address, bytes);
}

Value CodeBuilder::allocateShared(int64_t bytes) {
  Value start = make<SharedMemoryOp>(LLVM::LLVMPointerType::get(getContext(), 3));
  return address(start,
                 std::exchange(sharedBytes, sharedBytes + static_cast<int64_t>(llvm::alignTo(
                                                              bytes, kWidestAccessBytes))),
                 1);
}

CodeBuilder::Values CodeBuilder::toWords(ValueRange values) {
  Values words;
  for (Value value : values) {
    unsigned bits = bitsOf(value.getType());
    if (isa<FloatType>(value.getType()))
      value = make<arith::BitcastOp>(getIntegerType(bits), value);
    words.push_back(resize(value, getI32Type()));
    if (bits > 32)
      words.push_back(
          resize(make<arith::ShRUIOp>(value, integer(32, value.getType())), getI32Type()));
  }
  return words;
}

CodeBuilder::Values CodeBuilder::fromWords(ValueRange words, TypeRange types) {
  auto next = words.begin();
  return llvm::map_to_vector(types, [&](Type type) {
    Type bits = getIntegerType(bitsOf(type));
    Value value = resize(*next++, bits);
    if (bitsOf(type) > 32) {
      Value high = resize(*next++, bits);
      value = make<arith::OrIOp>(value, make<arith::ShLIOp>(high, integer(32, bits)));
    }
    return isa<FloatType>(type) ? make<arith::BitcastOp>(type, value) : resize(value, type);
  });
}

void CodeBuilder::storeWords(ValueRange values, Value memory, const Index &first) {
  for (auto [index, word] : llvm::enumerate(toWords(values)))
    store(word, address(memory, first + static_cast<int64_t>(index), 4), 4);
}

CodeBuilder::Values CodeBuilder::loadWords(TypeRange types, Value memory, const Index &first) {
  Values words;
  for (int64_t index = 0; index < countWords(types); ++index)
    words.push_back(load(getI32Type(), address(memory, first + index, 4), 4));
  return fromWords(words, types);
}

CodeBuilder::Values CodeBuilder::select(Value condition, const Values &a, const Values &b) {
  return llvm::map_to_vector(
      llvm::seq(a.size()), [&](size_t i) { return make<arith::SelectOp>(condition, a[i], b[i]); });
}

CodeBuilder::Values CodeBuilder::shuffle(const Values &values, gpu::ShuffleMode mode, Value offset,
                                         int64_t warpSize) {
  Values words = toWords(values);
  for (Value &own : words)
    own = gpu::ShuffleOp::create(*this, own, offset, word(warpSize), mode).getShuffleResult();
  return fromWords(words, ValueRange(values).getTypes());
}

void CodeBuilder::inBlock(Block *block, function_ref<void()> fill) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(block);
  size_t mark = undo.size();
  fill();
  for (; undo.size() > mark; undo.pop_back())
    undo.back()();
}

void CodeBuilder::ifThen(Value condition, function_ref<void()> fill) {
  if (!condition || matchPattern(condition, m_One()))
    return fill();
  if (!matchPattern(condition, m_Zero()))
    inBlock(scf::IfOp::create(*this, condition, /*withElseRegion=*/false).thenBlock(), fill);
}

CodeBuilder::Values CodeBuilder::computeIf(Value condition, const Values &otherwise,
                                           function_ref<Values()> compute) {
  return computeEither(condition, ValueRange(otherwise).getTypes(),
                       [&](bool holds) { return holds ? compute() : otherwise; });
}

CodeBuilder::Values CodeBuilder::computeEither(Value condition, TypeRange types,
                                               function_ref<Values(bool)> compute) {
  auto branch = scf::IfOp::create(*this, types, condition, /*withElseRegion=*/true);
  inBlock(branch.thenBlock(), [&] { scf::YieldOp::create(*this, compute(true)); });
  inBlock(branch.elseBlock(), [&] { scf::YieldOp::create(*this, compute(false)); });
  return branch.getResults();
}

CodeBuilder::Values CodeBuilder::poll(const Values &seen, function_ref<Value(ValueRange)> isMissing,
                                      function_ref<Values(ValueRange)> look) {
  auto nothing = [](auto...) {};
  auto op = scf::WhileOp::create(*this, ValueRange(seen).getTypes(), seen, nothing, nothing);
  inBlock(op.getBeforeBody(), [&] {
    scf::ConditionOp::create(*this, isMissing(op.getBeforeArguments()), op.getBeforeArguments());
  });
  inBlock(op.getAfterBody(), [&] { scf::YieldOp::create(*this, look(op.getAfterArguments())); });
  return op.getResults();
}

CodeBuilder::Values CodeBuilder::loop(int64_t first, const Index &end, ValueRange inits,
                                      function_ref<Values(const Index &, ValueRange)> step) {
  Value lower = emit(first), upper = emit(end), one = emit(1);
  auto op = scf::ForOp::create(*this, lower, upper, one, inits, [](auto...) {});
  inBlock(op.getBody(), [&] {
    scf::YieldOp::create(*this, step(variable(op.getInductionVar(), end), op.getRegionIterArgs()));
  });
  return op.getResults();
}

} // namespace warpfold
