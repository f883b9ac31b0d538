#include "Rehost.h"

#include "Instructions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"

namespace warpfold::simulator {
namespace {

using llvm::BasicBlock;
using llvm::CallInst;
using llvm::dyn_cast;
using llvm::Function;
using llvm::Type;
using llvm::Value;

/// Both vendors number them alike. Only the math library's tables are constant.
enum AddressSpace : unsigned { Shared = 3, Constant = 4, ClusterShared = 7 };

template <auto Check>
void check(Thread *thread, uint64_t address, uint32_t bytes, uint32_t alignment, Access access) {
  (thread->*Check)(address, bytes, alignment, access);
}

std::byte *sharedMemory(Thread *thread) { return thread->workgroup->shared; }

/// The name that `findInstruction` knows a call by. Empty if the host can run it as it is.
llvm::StringRef gpuInstructionName(const CallInst &call) {
  if (const auto *assembly = dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    // A loop around one instruction goes by the name of that instruction, which follows its label.
    llvm::StringRef text = assembly->getAsmString();
    return (text.starts_with("{") ? text.split(": ").second : text).take_until([](char c) {
      return c == ' ' || c == ';';
    });
  }
  const Function *callee = call.getCalledFunction();
  return callee && callee->isTargetIntrinsic() ? callee->getName() : "";
}

class Rehoster {
public:
  /// Makes the entry, and moves the body of `kernel` into it.
  explicit Rehoster(Function &kernel) : module(*kernel.getParent()), b(kernel.getContext()) {
    auto *type = llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy()}, false);
    entry = Function::Create(type, Function::ExternalLinkage, kEntryName, module);
    entry->setDoesNotThrow();
    b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", entry));
    buffer = b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), Call::kMaxResultBytes));
    for (llvm::Argument &argument : kernel.args()) {
      Value *word = b.CreateConstGEP1_32(b.getInt64Ty(), entry->getArg(1), argument.getArgNo());
      argument.replaceAllUsesWith(b.CreateLoad(argument.getType(), word));
    }
    llvm::Instruction *start = b.CreateBr(&kernel.getEntryBlock());
    entry->splice(entry->end(), &kernel);

    b.SetInsertPoint(start);
    for (Function &other : module)
      if (&other != entry && !other.hasLocalLinkage())
        other.deleteBody();
    for (llvm::GlobalVariable &global : module.globals()) {
      if (global.getAddressSpace() != Shared)
        continue;
      llvm::convertUsersOfConstantsToInstructions(&global);
      global.replaceAllUsesWith(callHost(sharedMemory, global.getType(), {}));
    }
  }

  llvm::Expected<Function *> run() {
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(entry))) {
      b.SetInsertPoint(&instruction);
      // With no liberties taken, the bits do not depend on how hard the host's back end tries.
      if (llvm::isa<llvm::FPMathOperator>(instruction))
        instruction.copyFastMathFlags(llvm::FastMathFlags());
      if (auto *load = dyn_cast<llvm::LoadInst>(&instruction))
        checkAccess(*load, load->getType(), Access::Read);
      else if (auto *store = dyn_cast<llvm::StoreInst>(&instruction))
        checkAccess(*store, store->getValueOperand()->getType(), Access::Write);
      else if (auto *atomic = dyn_cast<llvm::AtomicRMWInst>(&instruction))
        checkAccess(*atomic, atomic->getType(), Access::Write);
      else if (instruction.isIntDivRem())
        disarmDivision(instruction);
      else if (auto *call = dyn_cast<CallInst>(&instruction))
        if (llvm::StringRef name = gpuInstructionName(*call);
            !name.empty() && !replace(*call, name))
          return llvm::createStringError("it does not know the instruction " + name);
    }
    return entry;
  }

private:
  /// Calls `function` with the thread and then `operands`.
  template <typename HostFunction>
  Value *callHost(HostFunction *function, Type *result, llvm::SmallVector<Value *> operands) {
    operands.insert(operands.begin(), entry->getArg(0));
    auto types = llvm::map_to_vector(operands, [](Value *value) { return value->getType(); });
    Value *address =
        b.CreateIntToPtr(b.getInt64(reinterpret_cast<uint64_t>(function)), b.getPtrTy());
    return b.CreateCall(llvm::FunctionType::get(result, types, false), address, operands);
  }

  template <typename MemoryOp>
  void checkAccess(MemoryOp &op, Type *type, Access access) {
    unsigned space = op.getPointerAddressSpace();
    if (space == Constant || op.getParent()->isEntryBlock())
      return;
    auto *checker = space == Shared          ? check<&Thread::checkShared>
                    : space == ClusterShared ? check<&Thread::checkClusterShared>
                                             : check<&Thread::checkGlobal>;
    uint64_t bytes = module.getDataLayout().getTypeStoreSize(type);
    callHost(checker, b.getVoidTy(),
             {op.getPointerOperand(), b.getInt32(bytes),
              b.getInt32(std::min(op.getAlign().value(), llvm::bit_floor(bytes))),
              b.getInt32(static_cast<uint32_t>(access))});
    op.setMetadata(llvm::LLVMContext::MD_nontemporal, nullptr);
  }

  /// The host traps on a divisor of zero and on signed overflow, where a GPU gives some value.
  void disarmDivision(llvm::Instruction &division) {
    if (auto *constant = dyn_cast<llvm::ConstantInt>(division.getOperand(1)))
      if (constant->getValue().isStrictlyPositive())
        return;
    Type *type = division.getType();
    Value *dividend = b.CreateFreeze(division.getOperand(0));
    Value *divisor = b.CreateFreeze(division.getOperand(1));
    Value *traps = b.CreateIsNull(divisor);
    if (division.getOpcode() == llvm::Instruction::SDiv ||
        division.getOpcode() == llvm::Instruction::SRem) {
      Value *least =
          llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
      traps = b.CreateOr(traps, b.CreateAnd(b.CreateICmpEQ(dividend, least),
                                            b.CreateIsNull(b.CreateNot(divisor))));
    }
    division.setOperand(0, dividend);
    division.setOperand(1, b.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
  }

  bool replace(CallInst &call, llvm::StringRef name) {
    Instruction instruction = findInstruction(name);
    if (!instruction)
      return false;
    uint64_t offset = 0;
    for (Value *operand : call.args()) {
      b.CreateAlignedStore(operand, b.CreateConstGEP1_64(b.getInt8Ty(), buffer, offset),
                           llvm::Align());
      offset += module.getDataLayout().getTypeStoreSize(operand->getType());
    }
    if (offset > buffer->getAllocatedType()->getArrayNumElements())
      buffer->setAllocatedType(llvm::ArrayType::get(b.getInt8Ty(), offset));
    callHost(instruction, b.getVoidTy(), {buffer, b.getInt32(++sites)});
    if (!call.use_empty())
      call.replaceAllUsesWith(b.CreateAlignedLoad(call.getType(), buffer, llvm::Align()));
    call.eraseFromParent();
    return true;
  }

  llvm::Module &module;
  llvm::IRBuilder<> b;
  Function *entry;
  llvm::AllocaInst *buffer;
  uint32_t sites = 0;
};

} // namespace

llvm::Expected<Function *> rehost(llvm::Module &module, llvm::StringRef name,
                                  unsigned argumentCount) {
  Function *kernel = module.getFunction(name);
  if (!kernel || kernel->isDeclaration() || kernel->arg_size() != argumentCount)
    return llvm::createStringError("the program's bitcode does not hold it");
  return Rehoster(*kernel).run();
}

} // namespace warpfold::simulator
