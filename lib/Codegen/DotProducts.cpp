#include "Steps.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpfold {
namespace {

/// `addend + lhs[half] * rhs[half]` in f32, of two registers that each hold a pair of f16.
struct Step {
  Value *lhs, *rhs, *addend;
  uint64_t half;
};

std::optional<Step> matchStep(Value *value) {
  Step step{};
  uint64_t otherHalf = 0;
  auto widened = [](Value *&pair, uint64_t &half) {
    return m_FPExt(m_ExtractElt(m_Value(pair), m_ConstantInt(half)));
  };
  Type *pair = FixedVectorType::get(Type::getHalfTy(value->getContext()), 2);
  if (match(value,
            m_Intrinsic<Intrinsic::fma>(widened(step.lhs, step.half), widened(step.rhs, otherHalf),
                                        m_Value(step.addend))) &&
      cast<Instruction>(value)->hasAllowContract() && value->getType()->isFloatTy() &&
      step.lhs->getType() == pair && step.rhs->getType() == pair && step.half == otherHalf)
    return step;
  return std::nullopt;
}

} // namespace

void formDotProducts(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    std::optional<Step> second = matchStep(&instruction);
    if (!second || !second->addend->hasOneUse())
      continue;
    std::optional<Step> first = matchStep(second->addend);
    if (!first || first->lhs != second->lhs || first->rhs != second->rhs ||
        first->half == second->half)
      continue;
    IRBuilder<> b(&instruction);
    instruction.replaceAllUsesWith(b.CreateIntrinsic(
        Intrinsic::amdgcn_fdot2, {first->lhs, first->rhs, first->addend, /*clamp=*/b.getFalse()}));
    instruction.eraseFromParent();
  }
}

} // namespace warpfold
