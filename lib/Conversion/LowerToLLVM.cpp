#include "VendorOps.h"
#include "warpfold/Conversion/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;

namespace warpfold {

#define GEN_PASS_DEF_LOWERTOLLVMPASS
#define GEN_PASS_REGISTRATION
#include "warpfold/Conversion/Passes.h.inc"

namespace {

constexpr StringLiteral kSharedMemoryName = "warpfold_shared";
constexpr unsigned kSharedAddressSpace = 3;

/// Lowers the ops of one kernel that upstream's conversions do not take.
class KernelLowering {
public:
  KernelLowering(gpu::GPUFuncOp kernel, const Target &target)
      : kernel(kernel), target(target),
        vendor(target.vendor == Vendor::Nvidia ? nvidiaOps() : amdOps()),
        resources(kernel->getAttrOfType<ResourcesAttr>(kResourcesAttr)) {}

  LogicalResult run() {
    if (failed(checkSignature()))
      return failure();
    if (kernel.getBody()
            .walk([&](Operation *op) { return WalkResult(lower(op)); })
            .wasInterrupted())
      return failure();

    // No argument is `noalias`, so that no load becomes `ld.global.nc`.
    LoweringBuilder b(kernel, target);
    auto type =
        LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), kernel.getArgumentTypes());
    auto function = b.make<LLVM::LLVMFuncOp>(kernel.getName(), type);
    function.getBody().takeBody(kernel.getBody());
    function.setConvergent(true);
    function.setNoUnwind(true);
    vendor.markKernel(b, function, resources);
    kernel.erase();
    return success();
  }

private:
  LogicalResult checkSignature() {
    if (!resources || !kernel.isKernel())
      return kernel.emitOpError() << "must be a kernel with " << kResourcesAttr;
    StringRef name = kernel.getName();
    auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
    if (name.size() < 2 || llvm::isDigit(name.front()) || !llvm::all_of(name, isWordCharacter))
      return kernel.emitOpError()
             << "needs a name that is a C identifier of two or more characters";
    for (Type type : kernel.getArgumentTypes())
      if (!isa<LLVM::LLVMPointerType>(type) && !type.isInteger(64))
        return kernel.emitOpError() << "takes " << type << ", but arguments are pointers or i64";
    if (resources.getThreads() % target.warpSize != 0 || resources.getThreads() > kMaxThreads ||
        resources.getThreads() <= 0)
      return kernel.emitOpError() << "has " << resources.getThreads()
                                  << " threads, but a workgroup on " << target.name
                                  << " has a multiple of " << target.warpSize << ", up to "
                                  << kMaxThreads;
    return success();
  }

  /// What `op` needs that the target lacks, or nothing.
  StringRef missingFeature(Operation *op) const {
    if (isa<CopyAsyncOp, CommitCopiesOp, AwaitCopiesOp>(op) && !target.hasAsyncCopy)
      return "asynchronous copies";
    if (isa<ReleaseNextOp, AwaitPreviousOp>(op) && !target.hasOverlap)
      return "overlapped launches";
    if (isa<OpenMailboxOp, ExpectBytesOp, ClusterArriveOp, ClusterWaitOp, SendOp, AwaitMailboxOp>(
            op) &&
        target.maxCluster == 1)
      return "clusters";
    if (isa<PublishFragmentsOp, WarpgroupMmaOp>(op) && target.warpgroup == 1)
      return "warpgroups";
    return {};
  }

  LogicalResult lower(Operation *op) {
    if (isa<scf::ForOp>(op))
      keepRolled(op);
    bool isDeviceOp =
        isa<StreamLoadOp, PrefetchOp, SharedMemoryOp, CopyAsyncOp, CommitCopiesOp, AwaitCopiesOp,
            ReleaseNextOp, AwaitPreviousOp, OpenMailboxOp, ExpectBytesOp, ClusterArriveOp,
            ClusterWaitOp, SendOp, AwaitMailboxOp, ArriveOp, WarpBarrierOp, BallotOp, MaskAndFlipOp,
            PickBytesOp, MoveOp, MmaOp, PublishFragmentsOp, WarpgroupMmaOp>(op);
    if (!isDeviceOp &&
        !isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::ShuffleOp, gpu::BarrierOp, gpu::ReturnOp>(op))
      return success();
    if (StringRef feature = missingFeature(op); !feature.empty())
      return op->emitOpError() << "needs " << feature << ", which " << target.name << " lacks";
    if (isa<BallotOp>(op) && !op->getResult(0).getType().isInteger(target.warpSize))
      return op->emitOpError() << "must give a bit for each of the " << target.warpSize
                               << " lanes of a warp on " << target.name;

    LoweringBuilder b(op, target);
    SmallVector<Value, 2> results;
    if (auto id = dyn_cast<gpu::ThreadIdOp>(op)) {
      results = {asIndex(b, id.getDimension() == gpu::Dimension::x ? threadId(b) : b.i32(0))};
    } else if (auto id = dyn_cast<gpu::BlockIdOp>(op)) {
      results = {asIndex(b, id.getDimension() == gpu::Dimension::x ? workgroupId(b) : b.i32(0))};
    } else if (auto exchange = dyn_cast<gpu::ShuffleOp>(op)) {
      if (failed(checkShuffle(exchange)))
        return failure();
      results = shuffle(b, exchange);
    } else if (auto mma = dyn_cast<MmaOp>(op)) {
      const MatrixUnit *unit = findUnit(mma);
      if (!unit)
        return failure();
      results = {vendor.mma(b, mma, *unit)};
    } else if (isa<SharedMemoryOp>(op)) {
      results = {b.make<LLVM::AddressOfOp>(sharedMemory())};
    } else if (isa<gpu::ReturnOp>(op)) {
      b.make<LLVM::ReturnOp>(ValueRange());
    } else if (Value result = vendor.lower(b, op)) {
      results = {result};
    }
    op->replaceAllUsesWith(results);
    op->erase();
    return success();
  }

  /// The schedule has chosen the unrolling, so ptxas must not add its own.
  static void keepRolled(Operation *loop) {
    MLIRContext *context = loop->getContext();
    auto unroll = LLVM::LoopUnrollAttr::get(context, /*disable=*/BoolAttr::get(context, true), {},
                                            {}, {}, {}, {}, {});
    loop->setAttr("loop_annotation",
                  LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, unroll, {}, {}, {}, {}, {}, {},
                                                {}, {}, {}, {}, {}));
  }

  static LLVM::ConstantRangeAttr below(LoweringBuilder &b, int64_t end) {
    return LLVM::ConstantRangeAttr::get(b.getContext(), 32, 0, end);
  }
  static Value asIndex(LoweringBuilder &b, Value id) {
    return b.make<arith::IndexCastUIOp>(b.getIndexType(), id);
  }
  Value threadId(LoweringBuilder &b) {
    return vendor.threadId(b, below(b, resources.getThreads()));
  }
  Value workgroupId(LoweringBuilder &b) { return vendor.workgroupId(b, below(b, INT32_MAX)); }

  LogicalResult checkShuffle(gpu::ShuffleOp op) const {
    APInt width;
    Type type = op.getValue().getType();
    if (!matchPattern(op.getWidth(), m_ConstantInt(&width)) || width != target.warpSize ||
        !(type.isInteger(32) || type.isF32()))
      return op.emitOpError() << "must move an i32 or an f32 across all " << target.warpSize
                              << " lanes of a warp on " << target.name;
    return success();
  }

  SmallVector<Value, 2> shuffle(LoweringBuilder &b, gpu::ShuffleOp op) {
    auto lane = [&] { return b.withInteger<arith::AndIOp>(threadId(b), target.warpSize - 1); };
    auto wanted = [&]() -> Value {
      switch (op.getMode()) {
      case gpu::ShuffleMode::XOR:
        return b.make<arith::XOrIOp>(lane(), op.getOffset());
      case gpu::ShuffleMode::UP:
        return b.make<arith::SubIOp>(lane(), op.getOffset());
      case gpu::ShuffleMode::DOWN:
        return b.make<arith::AddIOp>(lane(), op.getOffset());
      case gpu::ShuffleMode::IDX:
        break;
      }
      return op.getOffset();
    };
    auto exists = [&](Value other) {
      return b.compare(arith::CmpIPredicate::ult, other, target.warpSize);
    };
    auto source = [&] {
      Value other = wanted();
      return b.select(exists(other), other, lane());
    };
    Value word = vendor.shuffle(b, op, b.repack(op.getValue(), b.getI32Type()), {lane, source});
    return {b.repack(word, op.getValue().getType()),
            op.getValid().use_empty() ? Value() : exists(wanted())};
  }

  /// Reports an error and returns null unless the operands are fragments of one of the target's
  /// units.
  const MatrixUnit *findUnit(MmaOp op) const {
    Type element = op.getLhs().getType().getElementType();
    const MatrixUnit *unit = target.findMatrixUnit(element.getIntOrFloatBitWidth());
    if (!unit) {
      op.emitOpError() << "needs a matrix unit for " << element << ", which " << target.name
                       << " lacks";
      return nullptr;
    }
    Builder b(op);
    Type sum = element.isInteger() ? Type(b.getI32Type()) : b.getF32Type();
    SmallVector<Type> fragments{VectorType::get(countOf(unit->lhs.registers), element),
                                VectorType::get(countOf(unit->rhs.registers), element),
                                VectorType::get(countOf(unit->accumulator.registers), sum)};
    if (llvm::equal(op->getOperandTypes(), fragments))
      return unit;
    op.emitOpError() << "takes " << op->getOperandTypes() << ", but the fragments on "
                     << target.name << " are " << fragments;
    return nullptr;
  }

  /// An external array of no size stands for the memory that the launch asks for.
  LLVM::GlobalOp sharedMemory() {
    auto module = kernel->getParentOfType<gpu::GPUModuleOp>();
    if (auto global = module.lookupSymbol<LLVM::GlobalOp>(kSharedMemoryName))
      return global;
    auto b = OpBuilder::atBlockBegin(module.getBody());
    return LLVM::GlobalOp::create(b, module.getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                                  /*isConstant=*/false, LLVM::Linkage::External, kSharedMemoryName,
                                  Attribute(), kWidestAccessBytes, kSharedAddressSpace);
  }

  gpu::GPUFuncOp kernel;
  const Target &target;
  const VendorOps &vendor;
  ResourcesAttr resources;
};

LogicalResult convertUpstreamOps(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect("llvm", "nvvm", "rocdl");
  target.addLegalOp<gpu::GPUModuleOp>();
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyFullConversion(module, target, std::move(patterns), config);
}

struct LowerToLLVM : impl::LowerToLLVMPassBase<LowerToLLVM> {
  void getDependentDialects(DialectRegistry &registry) const override {
    LowerToLLVMPassBase::getDependentDialects(registry);
    nvidiaOps().registerDialect(registry);
    amdOps().registerDialect(registry);
  }

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Target *target = getTarget(module);
    if (!target)
      return signalPassFailure();
    for (auto kernel : llvm::make_early_inc_range(module.getOps<gpu::GPUFuncOp>()))
      if (failed(KernelLowering(kernel, *target).run()))
        return signalPassFailure();
    if (failed(convertUpstreamOps(module)))
      return signalPassFailure();

    Builder b(module);
    module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(), b.getStringAttr(target->triple));
    module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                    b.getStringAttr(llvm::Triple(target->triple).computeDataLayout()));
  }
};

} // namespace

void addLoweringPasses(OpPassManager &pipeline) {
  OpPassManager &kernels = pipeline.nest<gpu::GPUModuleOp>();
  kernels.addPass(createExpandArithmeticPass());
  kernels.addPass(createLowerToLLVMPass());
}

void registerConversionPasses() { registerLoweringPasses(); }

} // namespace warpfold
