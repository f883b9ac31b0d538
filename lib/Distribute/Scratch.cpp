#include "Scratch.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using enum arith::CmpIPredicate;
using LLVM::AtomicOrdering;

namespace warpfold {
namespace {

Value allocateWords(Emitter &emitter, const Index &words, bool isZeroed) {
  KernelOp kernel = emitter.info.kernel;
  ImplicitLocOpBuilder host(kernel.getLoc(), kernel);
  Value size = emitter.code.indices.emit(host, host.getLoc(), words, host.getIndexType());
  auto type = MemRefType::get({ShapedType::kDynamic}, host.getI32Type());
  return emitter.code.parameter(isZeroed ? Value(CountersOp::create(host, type, size))
                                         : memref::AllocOp::create(host, type, size));
}

Value isFirstThread(Emitter &emitter) {
  return emitter.code.compare(eq, emitter.placement.thread, 0);
}

Value arrive(Emitter &emitter, Value counters, const Index &counter, const Index &count,
             bool isRelaxed) {
  CodeBuilder &code = emitter.code;
  return code.wordIf(isFirstThread(emitter), [&] {
    Value address = code.address(counters, counter, 4);
    return ArriveOp::create(code, code.getI32Type(), address,
                            code.resize(code.emit(count), code.getI32Type()), isRelaxed);
  });
}

/// Gives every thread the word of thread 0.
Value broadcast(Emitter &emitter, Value word) {
  CodeBuilder &code = emitter.code;
  Value cell = code.allocateShared(4);
  code.ifThen(isFirstThread(emitter), [&] { code.store(word, cell, 4); });
  gpu::BarrierOp::create(code);
  return code.load(word.getType(), cell, 4);
}

} // namespace

Value allocateScratch(Emitter &emitter, const Index &words, bool isZeroed) {
  return allocateWords(emitter, countTiles(emitter.info, emitter.plan) * words, isZeroed);
}

Value arriveAtTile(Emitter &emitter, bool isRelaxed) {
  return arrive(emitter, allocateScratch(emitter, 1, /*isZeroed=*/true),
                emitter.placement.tileNumber, emitter.placement.groups, isRelaxed);
}

Value isLastArrival(Emitter &emitter, Value arrival) {
  CodeBuilder &code = emitter.code;
  Index earlier = code.variable(broadcast(emitter, arrival));
  return code.compare(eq, earlier, emitter.placement.groups - 1);
}

Value takeTicket(Emitter &emitter) {
  Index workgroups = countTiles(emitter.info, emitter.plan) * emitter.placement.groups;
  return broadcast(emitter, arrive(emitter, allocateWords(emitter, 1, /*isZeroed=*/true), 0,
                                   workgroups, /*isRelaxed=*/true));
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
  LLVM::StoreOp::create(code, code.make<arith::OrIOp>(wide, tag()), address, 8, false, false, false,
                        isOrdered ? AtomicOrdering::release : AtomicOrdering::monotonic,
                        emitter->target.deviceScope());
}

void TaggedWords::clear(Value address) {
  CodeBuilder &code = emitter->code;
  LLVM::StoreOp::create(code, code.integer(0, code.getI64Type()), address, 8, false, false, false,
                        AtomicOrdering::monotonic, emitter->target.deviceScope());
}

TaggedWords::Values TaggedWords::look(ValueRange addresses) {
  CodeBuilder &code = emitter->code;
  Values seen;
  for (Value address : addresses)
    seen.push_back(
        LLVM::LoadOp::create(code, code.getI64Type(), address, 8, false, false, false, false,
                             isOrdered ? AtomicOrdering::acquire : AtomicOrdering::monotonic,
                             emitter->target.deviceScope()));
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
