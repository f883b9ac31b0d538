#include "Steps.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpfold {
namespace {

/// One of the two f16 or four signed i8 of a 32-bit register.
struct Element {
  Value *word = nullptr;
  uint64_t place = 0;
};

std::optional<Element> matchElement(Value *value) {
  Element element;
  Value *byte = nullptr;
  uint64_t shift = 0;
  if (match(value, m_FPExt(m_ExtractElt(m_Value(element.word), m_ConstantInt(element.place)))) &&
      element.word->getType() == FixedVectorType::get(Type::getHalfTy(value->getContext()), 2))
    return element;
  if (!match(value, m_SExt(m_Value(byte))) || !byte->getType()->isIntegerTy(8) ||
      !match(byte, m_Trunc(m_Value(element.word))) || !element.word->getType()->isIntegerTy(32))
    return std::nullopt;
  if (Value *whole = nullptr;
      match(element.word, m_LShr(m_Value(whole), m_ConstantInt(shift))) && shift % 8 == 0)
    return Element{whole, shift / 8};
  return element;
}

/// `addend + lhs * rhs` in 32 bits, of elements at the same place in their registers.
struct Step {
  Element lhs, rhs;
  Value *addend;
};

std::optional<Step> matchStep(Value *value) {
  Value *x = nullptr, *y = nullptr, *addend = nullptr;
  bool matches =
      value->getType()->isFloatTy()
          ? match(value, m_Intrinsic<Intrinsic::fma>(m_Value(x), m_Value(y), m_Value(addend))) &&
                cast<Instruction>(value)->hasAllowContract()
          : value->getType()->isIntegerTy(32) &&
                match(value, m_c_Add(m_Value(addend), m_Mul(m_Value(x), m_Value(y))));
  if (!matches)
    return std::nullopt;
  std::optional<Element> lhs = matchElement(x), rhs = matchElement(y);
  if (!lhs || !rhs || lhs->place != rhs->place)
    return std::nullopt;
  return Step{*lhs, *rhs, addend};
}

/// The first of `count` chained steps that end in `last` and cover two registers in order.
std::optional<Step> matchChain(Value *last, uint64_t count) {
  std::optional<Step> step = matchStep(last);
  if (!step || step->lhs.place != count - 1)
    return std::nullopt;
  if (count == 1)
    return step;
  if (!step->addend->hasOneUse())
    return std::nullopt;
  std::optional<Step> first = matchChain(step->addend, count - 1);
  if (!first || first->lhs.word != step->lhs.word || first->rhs.word != step->rhs.word)
    return std::nullopt;
  return first;
}

} // namespace

void formDotProducts(Function &function, const Target &target) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    bool isFloat = instruction.getType()->isFloatTy();
    if (isFloat && !target.hasHalfDot)
      continue;
    std::optional<Step> first = matchChain(&instruction, isFloat ? 2 : 4);
    if (!first)
      continue;
    IRBuilder<> b(&instruction);
    SmallVector<Value *> operands{first->lhs.word, first->rhs.word, first->addend};
    Intrinsic::ID dot = Intrinsic::nvvm_idp4a_s_s;
    if (target.vendor == Vendor::Amd) {
      dot = isFloat ? Intrinsic::amdgcn_fdot2 : Intrinsic::amdgcn_sdot4;
      operands.push_back(/*clamp=*/b.getFalse());
    }
    instruction.replaceAllUsesWith(b.CreateIntrinsic(dot, operands));
    instruction.eraseFromParent();
  }
}

} // namespace warpfold
