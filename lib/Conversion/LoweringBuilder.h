#pragma once

#include "warpfold/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

namespace warpfold {

/// Builds the code that replaces one op, in few words. Vectors work wherever scalars do.
class LoweringBuilder : public mlir::ImplicitLocOpBuilder {
public:
  LoweringBuilder(mlir::Operation *op, const Target &target, Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener), target(target) {}

  const Target &target;

  template <typename Op, typename... Args>
  Op make(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }

  /// `element`, or a vector of it if `value` is a vector.
  static mlir::Type like(mlir::Value value, mlir::Type element) {
    auto vector = mlir::dyn_cast<mlir::VectorType>(value.getType());
    return vector ? vector.clone(element) : element;
  }

  mlir::Value integer(mlir::Type type, int64_t value) {
    mlir::Type element = mlir::getElementTypeOrSelf(type);
    unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
    return splat(type, getIntegerAttr(element, llvm::APInt(64, value).trunc(bits)));
  }
  mlir::Value real(mlir::Type type, double value) {
    return splat(type, getFloatAttr(mlir::getElementTypeOrSelf(type), value));
  }
  mlir::Value i32(int64_t value) { return integer(getI32Type(), value); }

  /// A binary op whose right operand is a constant.
  template <typename Op>
  mlir::Value withInteger(mlir::Value lhs, int64_t rhs) {
    return make<Op>(lhs, integer(lhs.getType(), rhs));
  }
  template <typename Op>
  mlir::Value withReal(mlir::Value lhs, double rhs) {
    return make<Op>(lhs, real(lhs.getType(), rhs));
  }
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value lhs, int64_t rhs) {
    return make<mlir::arith::CmpIOp>(predicate, lhs, integer(lhs.getType(), rhs));
  }
  mlir::Value compare(mlir::arith::CmpFPredicate predicate, mlir::Value lhs, double rhs) {
    return make<mlir::arith::CmpFOp>(predicate, lhs, real(lhs.getType(), rhs));
  }
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue, mlir::Value ifFalse) {
    return make<mlir::arith::SelectOp>(condition, ifTrue, ifFalse);
  }

  /// Reads the bits of each element as `element`.
  mlir::Value bitcast(mlir::Value value, mlir::Type element) {
    return make<mlir::arith::BitcastOp>(like(value, element), value);
  }
  /// Reads the bits of a whole scalar or vector as `type`.
  mlir::Value repack(mlir::Value value, mlir::Type type) {
    return value.getType() == type ? value : make<mlir::LLVM::BitcastOp>(type, value);
  }

  /// Widens or rounds each element to the float type `element`.
  mlir::Value convert(mlir::Value value, mlir::Type element) {
    mlir::Type from = mlir::getElementTypeOrSelf(value);
    if (from == element)
      return value;
    if (from.getIntOrFloatBitWidth() == element.getIntOrFloatBitWidth())
      return convert(convert(value, getF32Type()), element);
    if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
      return make<mlir::arith::ExtFOp>(like(value, element), value);
    return make<mlir::arith::TruncFOp>(like(value, element), value);
  }

  mlir::Value intrinsic(const llvm::Twine &name, mlir::Type type, mlir::ValueRange operands) {
    return make<mlir::LLVM::CallIntrinsicOp>(type, getStringAttr(name), operands).getResult(0);
  }

private:
  mlir::Value splat(mlir::Type type, mlir::TypedAttr value) {
    if (auto vector = mlir::dyn_cast<mlir::VectorType>(type))
      value = mlir::DenseElementsAttr::get(vector, mlir::Attribute(value));
    return make<mlir::arith::ConstantOp>(value);
  }
};

} // namespace warpfold
