#include "VendorOps.h"

#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace warpfold {
namespace {

constexpr int64_t kSimdsPerMultiprocessor = 4;

/// Values of the ISA's `DPP_CTRL` field. Those below 0x100 name a lane for each lane of a quad.
constexpr uint32_t kRowRotateRight = 0x120, kRowHalfMirror = 0x141;

/// The bound control and the full masks let the back end fold the move into the op that uses it.
Value dpp(LoweringBuilder &b, Value value, uint32_t control) {
  Type type = value.getType();
  return b.make<ROCDL::DPPUpdateOp>(type, b.make<LLVM::PoisonOp>(type), value, control,
                                    /*rowMask=*/0xfU, /*bankMask=*/0xfU, /*boundCtrl=*/true);
}

/// Reads the lane whose number differs by the bits of `mask`, which is below 16.
Value xorWithinRow(LoweringBuilder &b, Value value, uint32_t mask) {
  if (mask & 8)
    value = dpp(b, value, kRowRotateRight + 8);
  if (mask & 4) {
    value = dpp(b, value, kRowHalfMirror);
    mask ^= 7;
  }
  if (mask &= 3)
    value = dpp(b, value, mask | (1 ^ mask) << 2 | (2 ^ mask) << 4 | (3 ^ mask) << 6);
  return value;
}

/// With `value` as both operands, a swap leaves the lower partner's value in its first result and
/// the upper partner's in its second.
template <typename SwapOp>
Value xorBySwap(LoweringBuilder &b, Value value, Value lane, int64_t distance) {
  Type word = value.getType();
  Value pair = b.make<SwapOp>(LLVM::LLVMStructType::getLiteral(b.getContext(), {word, word}), value,
                              value, /*fi=*/false, /*boundControl=*/false);
  Value isLower =
      b.compare(arith::CmpIPredicate::eq, b.withInteger<arith::AndIOp>(lane, distance), 0);
  Value lower = b.make<LLVM::ExtractValueOp>(pair, 0);
  return b.select(isLower, b.make<LLVM::ExtractValueOp>(pair, 1), lower);
}

/// Null if only a general permute will do.
Value xorLanes(LoweringBuilder &b, Value value, uint32_t mask, const VendorOps::Lanes &lanes) {
  Type word = value.getType();
  LaneExchange exchange = b.target.laneExchange;
  if (mask >= 16 && exchange == LaneExchange::Crossbar) {
    // A swizzle's fields are an xor, an or and an and mask of five bits each.
    return mask < 32 ? b.make<ROCDL::DsSwizzleOp>(word, value, b.i32(mask << 10 | 0x1f)) : Value();
  }
  if (mask & 32)
    value = xorBySwap<ROCDL::Permlane32SwapOp>(b, value, lanes.lane(), 32);
  if (mask & 16) {
    value = exchange == LaneExchange::RowSwap
                ? xorBySwap<ROCDL::Permlane16SwapOp>(b, value, lanes.lane(), 16)
                : b.make<ROCDL::PermlaneX16Op>(word, value, value, b.i32(0x76543210),
                                               b.i32(0xfedcba98), /*fi=*/true,
                                               /*boundControl=*/false);
  }
  return xorWithinRow(b, value, mask & 15);
}

/// The instruction takes the high word first, and a byte for each choice.
Value pickBytes(LoweringBuilder &b, PickBytesOp op) {
  Value choices = b.withInteger<arith::AndIOp>(op.getChoices(), 0xffff);
  for (auto [distance, kept] : {std::pair(8, 0x00ff00ff), std::pair(4, 0x0f0f0f0f)})
    choices = b.withInteger<arith::AndIOp>(
        b.make<arith::OrIOp>(choices, b.withInteger<arith::ShLIOp>(choices, distance)), kept);
  return b.intrinsic("llvm.amdgcn.perm", op.getType(), {op.getHigh(), op.getLow(), choices});
}

/// Integers and, before gfx950, bf16 reach the matrix unit as plain bits.
Value packOperand(LoweringBuilder &b, Value fragment, const MatrixUnit &unit) {
  auto type = cast<VectorType>(fragment.getType());
  int64_t count = type.getNumElements();
  bool isMfma = unit.family == MatrixUnit::Family::Mfma;
  if (type.getElementType().isBF16() && !(isMfma && count == 8))
    return b.repack(fragment, type.clone(b.getI16Type()));
  if (!type.getElementType().isInteger())
    return fragment;
  return b.repack(fragment, isMfma && count <= 8 ? Type(b.getIntegerType(8 * count))
                                                 : VectorType::get(count / 4, b.getI32Type()));
}

StringRef mfmaName(Type element, int64_t depth) {
  using namespace ROCDL;
  if (element.isF16())
    return depth == 16 ? mfma_f32_16x16x16f16::getOperationName()
                       : mfma_f32_16x16x32_f16::getOperationName();
  if (element.isBF16())
    return depth == 16 ? mfma_f32_16x16x16bf16_1k::getOperationName()
                       : mfma_f32_16x16x32_bf16::getOperationName();
  return depth == 16   ? mfma_i32_16x16x16i8::getOperationName()
         : depth == 32 ? mfma_i32_16x16x32_i8::getOperationName()
                       : mfma_i32_16x16x64_i8::getOperationName();
}

Value arrive(LoweringBuilder &b, ArriveOp op) {
  Value last = b.withInteger<arith::SubIOp>(op.getCount(), 1);
  if (!op.getRelaxed())
    b.make<LLVM::FenceOp>(LLVM::AtomicOrdering::release, "agent");
  // LLVM 22 drops its own wait for the write-back if it sees no other access in flight.
  if (!op.getRelaxed() && b.target.releaseWritesBackL2)
    b.make<ROCDL::SWaitcntOp>(/*bitfield=*/0);
  auto before = b.make<LLVM::AtomicRMWOp>(
      LLVM::AtomicBinOp::uinc_wrap, op.getCounter(), last,
      op.getRelaxed() ? LLVM::AtomicOrdering::monotonic : LLVM::AtomicOrdering::acquire, "agent");
  // Counters are in the device's own memory. Not knowing that, LLVM would loop on a
  // compare-and-swap.
  auto *dialect = b.getContext()->getLoadedDialect<ROCDL::ROCDLDialect>();
  dialect->getNoRemoteMemoryAttrHelper().setAttr(before, b.getUnitAttr());
  dialect->getNoFineGrainedMemoryAttrHelper().setAttr(before, b.getUnitAttr());
  return before;
}

class AmdOps : public VendorOps {
  void registerDialect(DialectRegistry &registry) const override {
    registry.insert<ROCDL::ROCDLDialect>();
  }

  void markKernel(LoweringBuilder &b, LLVM::LLVMFuncOp function,
                  ResourcesAttr resources) const override {
    auto *dialect = b.getContext()->getLoadedDialect<ROCDL::ROCDLDialect>();
    auto threads = static_cast<int32_t>(resources.getThreads());
    dialect->getKernelAttrHelper().setAttr(function, b.getUnitAttr());
    dialect->getReqdWorkGroupSizeAttrHelper().setAttr(function,
                                                      b.getDenseI32ArrayAttr({threads, 1, 1}));
    dialect->getFlatWorkGroupSizeAttrHelper().setAttr(
        function, b.getStringAttr(Twine(threads) + "," + Twine(threads)));
    int64_t resident = std::min(resources.getResidents() * threads, b.target.residentThreads);
    int64_t waves = llvm::divideCeilSigned(resident, b.target.warpSize * kSimdsPerMultiprocessor);
    dialect->getWavesPerEuAttrHelper().setAttr(function, b.getIntegerAttr(b.getI32Type(), waves));
  }

  Value threadId(LoweringBuilder &b, LLVM::ConstantRangeAttr range) const override {
    return b.make<ROCDL::ThreadIdXOp>(b.getI32Type(), range);
  }
  Value workgroupId(LoweringBuilder &b, LLVM::ConstantRangeAttr range) const override {
    return b.make<ROCDL::BlockIdXOp>(b.getI32Type(), range);
  }

  Value shuffle(LoweringBuilder &b, gpu::ShuffleOp op, Value value,
                const Lanes &lanes) const override {
    APInt offset;
    if (matchPattern(op.getOffset(), m_ConstantInt(&offset)) && offset.ult(b.target.warpSize)) {
      if (op.getMode() == gpu::ShuffleMode::IDX)
        return b.make<ROCDL::ReadlaneOp>(value.getType(), value, op.getOffset());
      if (op.getMode() == gpu::ShuffleMode::XOR)
        if (Value result = xorLanes(b, value, offset.getZExtValue(), lanes))
          return result;
    }
    Value byteAddress = b.withInteger<arith::ShLIOp>(lanes.source(), 2);
    return b.make<ROCDL::DsBpermuteOp>(value.getType(), byteAddress, value);
  }

  Value mma(LoweringBuilder &b, MmaOp op, const MatrixUnit &unit) const override {
    Type element = op.getLhs().getType().getElementType(), type = op.getType();
    Value lhs = packOperand(b, op.getLhs(), unit), rhs = packOperand(b, op.getRhs(), unit);
    Value sums = op.getAccumulator();
    if (unit.family == MatrixUnit::Family::Mfma) {
      Value noBroadcast = b.i32(0);
      StringRef name = mfmaName(element, unit.lhs.tileSize(MatrixUnit::Depth));
      return b
          .OpBuilder::create(b.getLoc(), b.getStringAttr(name),
                             {lhs, rhs, sums, noBroadcast, noBroadcast, noBroadcast}, type)
          ->getResult(0);
    }
    if (element.isF16())
      return b.make<ROCDL::wmma_f32_16x16x16_f16>(type, lhs, rhs, sums);
    if (element.isBF16())
      return b.make<ROCDL::wmma_f32_16x16x16_bf16>(type, lhs, rhs, sums);
    return b.make<ROCDL::wmma_i32_16x16x16_iu8>(type, /*signA=*/true, lhs, /*signB=*/true, rhs,
                                                sums,
                                                /*clamp=*/false);
  }

  Value lower(LoweringBuilder &b, Operation *op) const override {
    Value result;
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](gpu::BarrierOp) { b.make<ROCDL::BarrierOp>(); })
        .Case([&](StreamLoadOp load) {
          unsigned bytes = DataLayout().getTypeSize(load.getType());
          result = b.make<LLVM::LoadOp>(load.getType(), load.getAddress(), /*alignment=*/bytes,
                                        /*isVolatile=*/false, /*isNonTemporal=*/true);
        })
        // Only a hint, and these chips have no instruction for it.
        .Case([](PrefetchOp) {})
        .Case([&](ArriveOp arrival) { result = arrive(b, arrival); })
        .Case([&](WarpBarrierOp) {
          b.make<LLVM::FenceOp>(LLVM::AtomicOrdering::release, "wavefront");
          b.make<LLVM::CallIntrinsicOp>(b.getStringAttr("llvm.amdgcn.wave.barrier"), ValueRange());
          b.make<LLVM::FenceOp>(LLVM::AtomicOrdering::acquire, "wavefront");
        })
        .Case([&](MoveOp move) { result = move.getWord(); })
        .Case([&](BallotOp ballot) {
          result = b.make<ROCDL::BallotOp>(ballot.getType(), ballot.getBit());
        })
        .Case([&](MaskAndFlipOp logic) {
          result = b.make<arith::XOrIOp>(b.make<arith::AndIOp>(logic.getWord(), logic.getKept()),
                                         logic.getFlipped());
        })
        .Case([&](PickBytesOp pick) { result = pickBytes(b, pick); })
        .DefaultUnreachable("a device op has no AMD lowering");
    return result;
  }
};

} // namespace

const VendorOps &amdOps() {
  static const AmdOps ops;
  return ops;
}

} // namespace warpfold
