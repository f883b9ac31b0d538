#include "Staging.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace warpfold {

using enum arith::CmpIPredicate;
using Values = warpfold::CodeBuilder::Values;

Staging::Staging(Emitter &emitter) : emitter(emitter), code(emitter.code), info(emitter.info) {
  for (const Access &access : info.accesses) {
    if (!info.isScattered(access))
      continue;
    stores.push_back(&access);
    add(cast<StoreOp>(access.op).getValue());
  }
}

bool Staging::followsFromStaged(Value value) const {
  SetVector<Value> behind;
  behind.insert(value);
  for (size_t next = 0; next < behind.size(); ++next) {
    if (memories.contains(behind[next]) || !isSwept(behind[next]))
      continue;
    Operation *op = behind[next].getDefiningOp();
    if (!op || hasOffset(op) || op->getNumRegions() > 0)
      return false;
    behind.insert_range(op->getOperands());
  }
  return true;
}

Value Staging::recall(Value value, const Site &row, IRMapping &staged) {
  if (!isSwept(value))
    staged.map(value, emitter.evaluator.valueAt(value, row));
  if (!staged.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      recall(operand, row, staged);
    code.clone(*value.getDefiningOp(), staged);
  }
  return staged.lookup(value);
}

void Staging::put(const Site &site, Value slot, Value condition) {
  Values bits;
  for (Value value : memories.keys())
    bits.push_back(code.make<arith::BitcastOp>(code.getIntegerType(8 * bytesOf(value.getType())),
                                               emitter.evaluator.valueAt(value, site)));
  code.ifThen(condition, [&] {
    for (auto [own, memory] : llvm::zip(bits, memories.values())) {
      int64_t bytes = bytesOf(own.getType());
      code.store(own,
                 code.make<LLVM::GEPOp>(memory.getType(), own.getType(), memory, ValueRange(slot)),
                 bytes);
    }
  });
}

void Staging::store(const Site &row, Value count,
                    function_ref<Value(const Index &, IRMapping &)> positionOf) {
  const Distribution &plan = emitter.plan;
  SmallVector<Site> sites;
  for (int64_t first = 0; first < plan.tile.back() && !stores.empty(); first += plan.threads) {
    Index slot = emitter.placement.thread + first;
    Value isUsed = count ? hasRoomFor(code, slot, code.variable(count)) : Value();
    const Site &site = sites.emplace_back(emitter.placement.siteBeside(row, {slot, isUsed}));
    IRMapping staged;
    for (auto [value, memory] : memories) {
      int64_t bytes = bytesOf(value.getType());
      Value bits =
          code.load(code.getIntegerType(8 * bytes), code.address(memory, slot, bytes), bytes);
      staged.map(value, code.make<arith::BitcastOp>(value.getType(), bits));
      emitter.evaluator.setValue(value, site, staged.lookup(value));
    }
    emitter.evaluator.setValue(info.counting->getResult(0), site,
                               code.resize(positionOf(slot, staged), code.getIndexType()));
  }
  emitter.evaluator.store(stores, plan.layout, sites, /*condition=*/{});
}

} // namespace warpfold
