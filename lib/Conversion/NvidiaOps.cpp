#include "VendorOps.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace warpfold {
namespace {

/// One volatile PTX instruction, which LLVM keeps in order with all others like it. The simulator
/// knows these by their opcodes.
Value ptx(LoweringBuilder &b, const Twine &instruction, const Twine &constraints,
          ValueRange operands = {}, Type result = {}) {
  return b
      .make<LLVM::InlineAsmOp>(result, operands, instruction.str(), constraints.str(),
                               /*has_side_effects=*/true, /*is_align_stack=*/false,
                               LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
      .getRes();
}

Type structOf(VectorType type) {
  return LLVM::LLVMStructType::getLiteral(
      type.getContext(), SmallVector<Type>(type.getNumElements(), type.getElementType()));
}

Value structToVector(LoweringBuilder &b, Value fields, VectorType type) {
  Value vector = b.make<LLVM::PoisonOp>(type);
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    vector =
        b.make<LLVM::InsertElementOp>(vector, b.make<LLVM::ExtractValueOp>(fields, i), b.i32(i));
  return vector;
}

/// The 32-bit registers that hold `vector`, each as `type`.
SmallVector<Value> registersOf(LoweringBuilder &b, Value vector, Type type) {
  auto from = cast<VectorType>(vector.getType());
  int64_t count = from.getNumElements() * from.getElementTypeBitWidth() / 32;
  Value words = b.repack(vector, VectorType::get(count, type.isF32() ? type : b.getI32Type()));
  SmallVector<Value> registers;
  for (int64_t i = 0; i < count; ++i)
    registers.push_back(b.repack(b.make<LLVM::ExtractElementOp>(words, b.i32(i)), type));
  return registers;
}

/// Never `.nc`: ptxas moves such loads across `griddepcontrol.wait`.
Value streamLoad(LoweringBuilder &b, StreamLoadOp op) {
  auto load = [&](const Twine &rest, const Twine &results, Type type) {
    return ptx(b, "ld.global.L1::no_allocate.L2::128B." + rest, results + ",l", op.getAddress(),
               type);
  };
  if (auto vector = dyn_cast<VectorType>(op.getType())) {
    Value fields = vector.getNumElements() == 4
                       ? load("v4.b32 {$0, $1, $2, $3}, [$4];", "=r,=r,=r,=r", structOf(vector))
                       : load("v2.b32 {$0, $1}, [$2];", "=r,=r", structOf(vector));
    return structToVector(b, fields, vector);
  }
  unsigned bits = op.getType().getIntOrFloatBitWidth();
  if (bits == 8)
    return b.make<LLVM::TruncOp>(op.getType(), load("u8 $0, [$1];", "=h", b.getI16Type()));
  return load("b" + Twine(bits) + " $0, [$1];", bits == 16 ? "=h" : "=r", op.getType());
}

void copyAsync(LoweringBuilder &b, CopyAsyncOp op) {
  ptx(b, "cp.async.cg.shared.global.L2::128B [$0], [$1], 16;", "l,l,~{memory}",
      {op.getDestination(), op.getSource()});
}

void openMailbox(LoweringBuilder &b, OpenMailboxOp op) {
  ptx(b, "mbarrier.init.shared::cta.b64 [$0], 1;", "l,~{memory}", op.getMailbox());
  ptx(b, "fence.mbarrier_init.release.cluster;", "~{memory}");
}

/// Not part of opening: the assembler turns `mbarrier.init` into an instruction of the whole warp,
/// and racecheck reports any use of the mailbox that follows it with no barrier between.
void expectBytes(LoweringBuilder &b, ExpectBytesOp op) {
  ptx(b, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", "l,r,~{memory}",
      {op.getMailbox(), op.getBytes()});
}

void send(LoweringBuilder &b, SendOp op) {
  auto type = LLVM::LLVMPointerType::get(
      b.getContext(), static_cast<unsigned>(NVVM::NVVMMemorySpace::SharedCluster));
  Value address = b.make<NVVM::MapaOp>(type, op.getAddress(), op.getRank());
  Value mailbox = b.make<NVVM::MapaOp>(type, op.getMailbox(), op.getRank());
  ptx(b, "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [$0], $1, [$2];",
      "l,r,l,~{memory}", {address, op.getWord(), mailbox});
}

/// The braces keep the label local to each copy.
void awaitMailbox(LoweringBuilder &b, AwaitMailboxOp op) {
  ptx(b,
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [$0], 0; "
      "@!done bra again; }",
      "l,~{memory}", op.getMailbox());
}

/// Inline, because LLVM drops the ordering of an `atomicrmw`.
Value arrive(LoweringBuilder &b, ArriveOp op) {
  Value last = b.withInteger<arith::SubIOp>(op.getCount(), 1);
  return ptx(b,
             Twine("atom.") + (op.getRelaxed() ? "relaxed" : "acq_rel") +
                 ".gpu.global.inc.u32 $0, [$1], $2;",
             "=r,l,r,~{memory}", {op.getCounter(), last}, b.getI32Type());
}

/// Given an `and` and a `xor`, ptxas spends an instruction on each constant. But it turns a word
/// into predicates all at once only if it sees a plain `and` for each.
Value maskAndFlip(LoweringBuilder &b, MaskAndFlipOp op) {
  Value result =
      matchPattern(op.getFlipped(), m_Zero())
          ? ptx(b, "and.b32 $0, $1, $2;", "=r,r,r", {op.getWord(), op.getKept()}, op.getType())
          : ptx(b, "lop3.b32 $0, $1, $2, $3, $4;", "=r,r,r,r,n",
                {op.getWord(), op.getKept(), op.getFlipped(), b.i32((0xf0 & 0xcc) ^ 0xaa)},
                op.getType());
  result.getDefiningOp<LLVM::InlineAsmOp>().setHasSideEffects(false);
  return result;
}

/// Inline, because NVVM's op cannot take its left operand from registers.
Value warpgroupMma(LoweringBuilder &b, WarpgroupMmaOp op) {
  VectorType type = op.getType();
  int64_t count = type.getNumElements(), stepBytes = count / 4 * kSharedFragmentBytes;
  std::string results, ties, sumNames;
  for (int64_t i = 0; i < count; ++i) {
    results += "=f,", ties += std::to_string(i) + ",";
    sumNames += (i > 0 ? ", $" : "$") + std::to_string(i);
  }
  // Each instruction passes the sums on, which keeps every other use of them outside the run.
  SmallVector<Value> sums = registersOf(b, op.getAccumulator(), type.getElementType());
  auto onSums = [&](const Twine &instruction, ValueRange more) {
    std::string constraints = results + ties;
    for (Value operand : more)
      constraints += operand.getType().isInteger(64) ? "l," : "r,";
    llvm::append_range(sums, more);
    Value fields = ptx(b, instruction, constraints + "~{memory}", sums, structOf(type));
    sums = llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
      return b.make<LLVM::ExtractValueOp>(fields, i);
    });
    return fields;
  };

  // The descriptor counts in 16 bytes: the start, and then the distances between the halves of a
  // fragment and between fragments (PTX ISA, "Matrix Descriptor Format").
  Value start = b.make<LLVM::PtrToIntOp>(b.getI64Type(), op.getRhs());
  start = b.withInteger<arith::AndIOp>(b.withInteger<arith::ShRUIOp>(start, 4), 0x3fff);
  int64_t strides = kSharedFragmentBytes / 32 << 16 | kSharedFragmentBytes / 16 << 32;

  // The fence must follow whatever writes the left operand.
  SmallVector<Value> words;
  for (Value fragment : op.getLhs())
    llvm::append_range(words, registersOf(b, fragment, b.getI32Type()));
  onSums("wgmma.fence.sync.aligned;", words);
  for (auto [step, fragment] : llvm::enumerate(op.getLhs())) {
    SmallVector<Value> operands(ArrayRef(words).slice(4 * step, 4));
    operands.push_back(
        b.withInteger<arith::AddIOp>(start, strides + static_cast<int64_t>(step) * stepBytes / 16));
    onSums(llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {{{2}}, "
                         "{{${3}, ${4}, ${5}, ${6}}, ${7}, 1, 1, 1, 0;",
                         2 * count, getElementTypeOrSelf(fragment), sumNames, 2 * count,
                         2 * count + 1, 2 * count + 2, 2 * count + 3, 2 * count + 4),
           operands);
  }
  ptx(b, "wgmma.commit_group.sync.aligned;", "~{memory}");
  return structToVector(b, onSums("wgmma.wait_group.sync.aligned 0;", {}), type);
}

class NvidiaOps : public VendorOps {
  void registerDialect(DialectRegistry &registry) const override {
    registry.insert<NVVM::NVVMDialect>();
  }

  void markKernel(LoweringBuilder &b, LLVM::LLVMFuncOp function,
                  ResourcesAttr resources) const override {
    using NVVM::NVVMDialect;
    auto alongX = [&](int64_t size) {
      return b.getDenseI32ArrayAttr({static_cast<int32_t>(size), 1, 1});
    };
    function->setAttr(NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
    function->setAttr(NVVMDialect::getReqntidAttrName(), alongX(resources.getThreads()));
    function->setAttr(NVVMDialect::getMinctasmAttrName(),
                      b.getIntegerAttr(b.getI32Type(), resources.getResidents()));
    if (resources.getCluster() > 1)
      function->setAttr(NVVMDialect::getClusterDimAttrName(), alongX(resources.getCluster()));
  }

  Value threadId(LoweringBuilder &b, LLVM::ConstantRangeAttr range) const override {
    return b.make<NVVM::ThreadIdXOp>(b.getI32Type(), range);
  }
  Value workgroupId(LoweringBuilder &b, LLVM::ConstantRangeAttr range) const override {
    return b.make<NVVM::BlockIdXOp>(b.getI32Type(), range);
  }

  Value shuffle(LoweringBuilder &b, gpu::ShuffleOp op, Value value, const Lanes &) const override {
    using gpu::ShuffleMode;
    ShuffleMode mode = op.getMode();
    NVVM::ShflKind kind = mode == ShuffleMode::XOR    ? NVVM::ShflKind::bfly
                          : mode == ShuffleMode::UP   ? NVVM::ShflKind::up
                          : mode == ShuffleMode::DOWN ? NVVM::ShflKind::down
                                                      : NVVM::ShflKind::idx;
    Value everyLane = b.i32(-1), bound = b.i32(mode == ShuffleMode::UP ? 0 : 31);
    return b.make<NVVM::ShflOp>(value.getType(), everyLane, value, op.getOffset(), bound, kind,
                                UnitAttr());
  }

  Value mma(LoweringBuilder &b, MmaOp op, const MatrixUnit &unit) const override {
    using NVVM::MMATypes;
    Type element = op.getLhs().getType().getElementType();
    MMATypes kind = element.isF16()    ? MMATypes::f16
                    : element.isBF16() ? MMATypes::bf16
                                       : MMATypes::s8;
    Type word = element.isF16() ? Type(VectorType::get(2, element)) : b.getI32Type();
    std::optional<NVVM::MMAIntOverflow> overflow;
    if (kind == MMATypes::s8)
      overflow = NVVM::MMAIntOverflow::wrapped;
    VectorType type = op.getType();
    SmallVector<Value> lhs = registersOf(b, op.getLhs(), word);
    SmallVector<Value> rhs = registersOf(b, op.getRhs(), word);
    SmallVector<Value> sums = registersOf(b, op.getAccumulator(), type.getElementType());
    Value fields = b.make<NVVM::MmaOp>(
        structOf(type), lhs, rhs, sums,
        ArrayRef<int64_t>{16, 8, unit.lhs.tileSize(MatrixUnit::Depth)}, std::nullopt, overflow,
        std::array{kind, kind}, std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
    return structToVector(b, fields, type);
  }

  Value lower(LoweringBuilder &b, Operation *op) const override {
    Value result;
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](gpu::BarrierOp) { b.make<NVVM::Barrier0Op>(); })
        .Case([&](StreamLoadOp load) { result = streamLoad(b, load); })
        .Case([&](PrefetchOp prefetch) {
          ptx(b, "prefetch.global.L2 [$0];", "l", prefetch.getAddress());
        })
        .Case([&](CopyAsyncOp copy) { copyAsync(b, copy); })
        // LLVM's intrinsics for these waits do not stop its back end from sinking loads past them.
        .Case([&](CommitCopiesOp) { ptx(b, "cp.async.commit_group;", "~{memory}"); })
        .Case([&](AwaitCopiesOp await) {
          ptx(b, "cp.async.wait_group $0;", "n,~{memory}", b.i32(await.getPending()));
        })
        .Case([&](ReleaseNextOp) { ptx(b, "griddepcontrol.launch_dependents;", ""); })
        .Case([&](AwaitPreviousOp) { ptx(b, "griddepcontrol.wait;", "~{memory}"); })
        .Case([&](OpenMailboxOp open) { openMailbox(b, open); })
        .Case([&](ExpectBytesOp expect) { expectBytes(b, expect); })
        .Case([&](ClusterArriveOp) { b.make<NVVM::ClusterArriveRelaxedOp>(b.getUnitAttr()); })
        .Case([&](ClusterWaitOp) { b.make<NVVM::ClusterWaitOp>(b.getUnitAttr()); })
        .Case([&](SendOp word) { send(b, word); })
        .Case([&](AwaitMailboxOp await) { awaitMailbox(b, await); })
        .Case([&](ArriveOp arrival) { result = arrive(b, arrival); })
        .Case([&](PublishFragmentsOp) { ptx(b, "fence.proxy.async.shared::cta;", "~{memory}"); })
        .Case([&](WarpgroupMmaOp mma) { result = warpgroupMma(b, mma); })
        .Case([&](WarpBarrierOp) { b.make<NVVM::SyncWarpOp>(b.i32(-1)); })
        // Grids have one dimension, which the assembler does not know.
        .Case([&](MoveOp move) {
          result = b.make<arith::AddIOp>(move.getWord(), b.make<NVVM::BlockIdYOp>(move.getType()));
        })
        .Case([&](BallotOp ballot) {
          result = b.make<NVVM::VoteSyncOp>(ballot.getType(), b.i32(-1), ballot.getBit(),
                                            NVVM::VoteSyncKind::ballot);
        })
        .Case([&](MaskAndFlipOp logic) { result = maskAndFlip(b, logic); })
        .Case([&](PickBytesOp pick) {
          result = b.intrinsic("llvm.nvvm.prmt", pick.getType(), pick.getOperands());
        })
        .DefaultUnreachable("a device op has no NVIDIA lowering");
    return result;
  }
};

} // namespace

const VendorOps &nvidiaOps() {
  static const NvidiaOps ops;
  return ops;
}

} // namespace warpfold
