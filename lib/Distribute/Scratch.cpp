#include "Scratch.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using LLVM::AtomicOrdering;

namespace warpfold {
namespace {

enum class Use { Temporary, Counters, Tickets };

Value allocateWords(Emitter &emitter, const Index &words, Use use) {
  KernelOp kernel = emitter.info.kernel;
  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  Value size = emitter.code.indices.emit(host, host.getLoc(), words, host.getIndexType());
  auto type = MemRefType::get({ShapedType::kDynamic}, host.getI32Type());
  return emitter.code.parameter(use == Use::Temporary
                                    ? Value(memref::AllocOp::create(host, type, size))
                                    : CountersOp::create(host, type, size, use == Use::Tickets));
}

Value isFirstThread(Emitter &emitter) {
  return emitter.code.compare(eq, emitter.placement.thread, 0);
}

} // namespace

Value allocateScratch(Emitter &emitter, const Index &words, bool isZeroed) {
  return allocateWords(emitter, countTiles(emitter.info, emitter.plan) * words,
                       isZeroed ? Use::Counters : Use::Temporary);
}

Value counterOfTile(Emitter &emitter) {
  return emitter.code.address(allocateScratch(emitter, 1, /*isZeroed=*/true),
                              emitter.placement.tileNumber, 4);
}

Value arrive(Emitter &emitter, Value counter, const Index &count, bool isRelaxed) {
  CodeBuilder &code = emitter.code;
  return code.computeIf(isFirstThread(emitter), {code.word(0)}, [&]() -> CodeBuilder::Values {
    return {ArriveOp::create(code, code.getI32Type(), counter,
                             code.resize(code.emit(count), code.getI32Type()), isRelaxed)};
  })[0];
}

Value broadcast(Emitter &emitter, Value word) {
  CodeBuilder &code = emitter.code;
  Value cell = code.allocateShared(4);
  code.ifThen(isFirstThread(emitter), [&] { code.store(word, cell, 4); });
  gpu::BarrierOp::create(code);
  return code.load(word.getType(), cell, 4);
}

Value loadAtomically(Emitter &emitter, Type type, Value address, bool acquires) {
  return LLVM::LoadOp::create(
      emitter.code, type, address, type.getIntOrFloatBitWidth() / 8, false, false, false, false,
      acquires ? AtomicOrdering::acquire : AtomicOrdering::monotonic, emitter.target.deviceScope());
}

void storeAtomically(Emitter &emitter, Value value, Value address, bool releases) {
  LLVM::StoreOp::create(emitter.code, value, address, value.getType().getIntOrFloatBitWidth() / 8,
                        false, false, false,
                        releases ? AtomicOrdering::release : AtomicOrdering::monotonic,
                        emitter.target.deviceScope());
}

Value inAnyLane(Emitter &emitter, Value condition) {
  CodeBuilder &code = emitter.code;
  Value lanes = BallotOp::create(code, code.getIntegerType(emitter.target.warpSize), condition);
  return code.make<arith::CmpIOp>(ne, lanes, code.integer(0, lanes.getType()));
}

Value takeTicket(Emitter &emitter) {
  const Distribution &plan = emitter.plan;
  Index tiles = countTiles(emitter.info, plan), groups = emitter.placement.groups;
  if (plan.looksBack)
    return arrive(emitter, allocateWords(emitter, 1, Use::Tickets), tiles * groups,
                  /*isRelaxed=*/true);
  Value counter = emitter.code.address(allocateWords(emitter, tiles, Use::Tickets),
                                       emitter.placement.tileNumber, 4);
  return arrive(emitter, counter, groups, /*isRelaxed=*/true);
}

void releaseNext(Emitter &emitter) {
  CodeBuilder &code = emitter.code;
  Value holdsTicket;
  // No ticket is negative, but the test keeps the assembler from moving the release up.
  if (emitter.ticket) {
    Value isTaken = code.make<arith::CmpIOp>(sge, emitter.ticket, code.word(0));
    holdsTicket = code.both(isFirstThread(emitter), isTaken);
  }
  code.ifThen(holdsTicket, [&] { ReleaseNextOp::create(code); });
}

TaggedWords::TaggedWords(Emitter &emitter, const Index &count, bool isOrdered)
    : emitter(&emitter), memory(allocateScratch(emitter, count * 2, /*isZeroed=*/true)),
      first(emitter.placement.tileNumber * count), isOrdered(isOrdered) {}

Value TaggedWords::tag() {
  return emitter->code.integer(int64_t{1} << 32, emitter->code.getI64Type());
}

Value TaggedWords::addressOf(const Index &word) {
  return emitter->code.address(memory, first + word, 8);
}

void TaggedWords::put(Value word, Value address) {
  CodeBuilder &code = emitter->code;
  Value wide = code.resize(word, code.getI64Type());
  storeAtomically(*emitter, code.make<arith::OrIOp>(wide, tag()), address, isOrdered);
}

void TaggedWords::clear(Value address) {
  storeAtomically(*emitter, emitter->code.integer(0, emitter->code.getI64Type()), address,
                  /*releases=*/false);
}

TaggedWords::Values TaggedWords::look(ValueRange addresses) {
  Values seen;
  for (Value address : addresses)
    seen.push_back(loadAtomically(*emitter, emitter->code.getI64Type(), address, isOrdered));
  return seen;
}

Value TaggedWords::isAnyMissing(ValueRange seen) {
  Value all = tag();
  for (Value word : seen)
    all = emitter->code.make<arith::AndIOp>(all, word);
  return emitter->code.make<arith::CmpIOp>(ne, all, tag());
}

TaggedWords::Values TaggedWords::untag(ValueRange seen) {
  Values words;
  for (Value word : seen)
    words.push_back(emitter->code.resize(word, emitter->code.getI32Type()));
  return words;
}

} // namespace warpfold
