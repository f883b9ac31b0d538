// The f32 sequences here use four approximate instructions that both vendors have, each good to
// one or two ulp and each flushing subnormals. The polynomials are minimax fits for relative error.
#include "MathFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace warpfold {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;
using std::numbers::ln2;
using std::numbers::log2e;

constexpr double kSmallestNormal = 0x1p-126;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Each multiply costs up to half an ulp, and squaring doubles the error so far.
constexpr int64_t kLargestInlinePower = 8;

struct Instruction {
  StringLiteral nvidia, amd;
};
constexpr Instruction kExp2{"llvm.nvvm.ex2.approx.ftz", "llvm.amdgcn.exp2"};
constexpr Instruction kLog2{"llvm.nvvm.lg2.approx.ftz.f", "llvm.amdgcn.log"};
constexpr Instruction kRsqrt{"llvm.nvvm.rsqrt.approx.ftz.f", "llvm.amdgcn.rsq"};
constexpr Instruction kReciprocal{"llvm.nvvm.rcp.approx.ftz.f", "llvm.amdgcn.rcp"};

Value approximate(LoweringBuilder &b, const Instruction &instruction, Value x) {
  return b.intrinsic(b.target.vendor == Vendor::Nvidia ? instruction.nvidia : instruction.amd,
                     x.getType(), x);
}

Value fma(LoweringBuilder &b, Value x, Value y, Value z) { return b.make<math::FmaOp>(x, y, z); }
Value f32(LoweringBuilder &b, double value) { return b.real(b.getF32Type(), value); }

/// The coefficients go from the highest power down.
Value polynomial(LoweringBuilder &b, Value x, ArrayRef<double> coefficients) {
  Value sum = f32(b, coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = fma(b, sum, x, f32(b, coefficient));
  return sum;
}

Value scaleIf(LoweringBuilder &b, Value condition, Value x, double factor) {
  return b.select(condition, b.withReal<arith::MulFOp>(x, factor), x);
}

/// exp(x) = 2^n * 2^(x log2(e) - n). Only n is clamped, so the instruction itself handles NaN and
/// infinity, and the last multiply overflows or goes subnormal as it should.
Value exp(LoweringBuilder &b, Value x) {
  // Adding this rounds to an integer, and leaves n's exponent field in the lowest bits.
  constexpr double kRounder = 0x1.8p23 + 127;
  constexpr double kHigh = static_cast<float>(log2e);
  Value clamped = b.withReal<arith::MinNumFOp>(b.withReal<arith::MaxNumFOp>(x, -87), 88);
  Value rounded = fma(b, clamped, f32(b, kHigh), f32(b, kRounder));
  Value rest = fma(b, x, f32(b, kHigh), b.make<arith::SubFOp>(f32(b, kRounder), rounded));
  rest = fma(b, x, f32(b, log2e - kHigh), rest);
  Value power = b.withInteger<arith::ShLIOp>(b.bitcast(rounded, b.getI32Type()), 23);
  return b.make<arith::MulFOp>(approximate(b, kExp2, rest), b.bitcast(power, b.getF32Type()));
}

Value exp2(LoweringBuilder &b, Value x) {
  Value isTiny = b.compare(CmpFPredicate::OLT, x, -126);
  Value raised = b.select(isTiny, b.withReal<arith::AddFOp>(x, 64), x);
  return scaleIf(b, isTiny, approximate(b, kExp2, raised), 0x1p-64);
}

/// NVIDIA's logarithm has only an absolute error bound near 1, so it gives just the special
/// values. Otherwise x = 2^n (1 + f) with 1 + f near 1, and log(1 + f) = 2 atanh(f / (2 + f)).
Value log(LoweringBuilder &b, Value x, bool isBase2) {
  constexpr int64_t kRootOfHalf = 0x3f3504f3;
  Value isTiny = b.compare(CmpFPredicate::OLT, x, kSmallestNormal);
  Value normal = scaleIf(b, isTiny, x, 0x1p24);
  Value bits = b.bitcast(normal, b.getI32Type());
  Value field =
      b.withInteger<arith::AndIOp>(b.withInteger<arith::SubIOp>(bits, kRootOfHalf), 0xff800000);
  Value n = fma(b, b.make<arith::SIToFPOp>(b.getF32Type(), field), f32(b, 0x1p-23),
                b.select(isTiny, f32(b, -24), f32(b, 0)));
  Value mantissa = b.bitcast(b.make<arith::SubIOp>(bits, field), b.getF32Type());

  Value f = b.withReal<arith::SubFOp>(mantissa, 1);
  Value s =
      b.make<arith::MulFOp>(f, approximate(b, kReciprocal, b.withReal<arith::AddFOp>(mantissa, 1)));
  Value square = b.make<arith::MulFOp>(s, s);
  // Writing 2s as f - sf keeps the error of s out of the leading term.
  Value tail = fma(b, polynomial(b, square, {0.29871431, 0.399775565, 0.666667759}), square,
                   b.make<arith::NegFOp>(f));
  Value fraction = fma(b, s, tail, f);
  Value result = isBase2 ? fma(b, fraction, f32(b, log2e), n) : fma(b, n, f32(b, ln2), fraction);
  Value isOrdinary =
      b.compare(CmpIPredicate::ult, b.withInteger<arith::SubIOp>(bits, 1), 0x7f7fffff);
  return b.select(isOrdinary, result, approximate(b, kLog2, normal));
}

Value rsqrt(LoweringBuilder &b, Value x) {
  if (!x.getType().isF32())
    return b.make<arith::DivFOp>(b.real(x.getType(), 1), b.make<math::SqrtOp>(x));
  Value isTiny = b.compare(CmpFPredicate::OLT, x, kSmallestNormal);
  return scaleIf(b, isTiny, approximate(b, kRsqrt, scaleIf(b, isTiny, x, 0x1p24)), 0x1p12);
}

Value tanh(LoweringBuilder &b, Value x) {
  Value size = b.make<math::AbsFOp>(x);
  Value square = b.make<arith::MulFOp>(x, x);
  Value series = polynomial(
      b, square, {-0.00570493378, 0.0206390414, -0.0537397005, 0.133314416, -0.333332807});
  Value near = fma(b, b.make<arith::MulFOp>(series, square), size, size);
  Value power = approximate(b, kExp2, b.withReal<arith::MulFOp>(size, 2 * log2e));
  Value far = fma(b, approximate(b, kReciprocal, b.withReal<arith::AddFOp>(power, 1)), f32(b, -2),
                  f32(b, 1));
  Value isNear = b.compare(CmpFPredicate::OLT, size, 0.625);
  return b.make<math::CopySignOp>(b.select(isNear, near, far), x);
}

Value erf(LoweringBuilder &b, Value x) {
  Value size = b.make<math::AbsFOp>(x);
  Value series = polynomial(b, b.make<arith::MulFOp>(x, x),
                            {7.85379889e-05, -0.000801017566, 0.00518832589, -0.026853811,
                             0.112835854, -0.37612626, 0.128379166});
  // A fit of log2(erfc) from 1 to 4. It keeps falling after that, where erf rounds to 1.
  Value exponent = polynomial(
      b, b.withReal<arith::SubFOp>(size, 1),
      {-0.00166954054, 0.0130503187, -0.059214849, -1.21650982, -3.80721354, -2.66841674});
  Value far = b.make<arith::SubFOp>(f32(b, 1), approximate(b, kExp2, exponent));
  Value isNear = b.compare(CmpFPredicate::OLT, size, 1);
  return b.make<math::CopySignOp>(b.select(isNear, fma(b, series, size, size), far), x);
}

/// Calls a function of the math library by its OpenCL name, such as `_Z3powff`.
Value callLibrary(LoweringBuilder &b, StringRef function, ValueRange operands) {
  Type type = operands.front().getType();
  std::string name = "_Z" + std::to_string(function.size()) + function.str() +
                     std::string(operands.size(), type.isF32() ? 'f' : 'd');
  Operation *module =
      SymbolTable::getNearestSymbolTable(b.getBlock()->getParentOp()->getParentOp());
  auto callee = dyn_cast_or_null<LLVM::LLVMFuncOp>(SymbolTable::lookupSymbolIn(module, name));
  if (!callee) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&module->getRegion(0).front());
    callee = b.make<LLVM::LLVMFuncOp>(
        name, LLVM::LLVMFunctionType::get(type, SmallVector<Type>(operands.size(), type)));
  }
  return b.make<LLVM::CallOp>(callee, operands).getResult();
}

/// For the functions whose f32 versions in the library flush subnormals or lack the range.
Value callLibraryInF64(LoweringBuilder &b, StringRef function, ValueRange operands) {
  auto wide = llvm::map_to_vector(operands, [&](Value x) { return b.convert(x, b.getF64Type()); });
  return b.convert(callLibrary(b, function, wide), operands.front().getType());
}

template <typename Multiply>
Value multiplyOut(LoweringBuilder &b, Value x, uint64_t power) {
  if (power == 1)
    return x;
  Value root = multiplyOut<Multiply>(b, x, power / 2);
  Value square = b.make<Multiply>(root, root);
  return power % 2 ? b.make<Multiply>(square, x) : square;
}

/// Null unless the power is a small integer or plus or minus a half.
Value constantPower(LoweringBuilder &b, Value x, double power) {
  Type type = x.getType();
  if (power == 0)
    return b.real(type, 1);
  if (std::abs(power) == 0.5) {
    // Unlike a root, a power is positive at -0 and at -infinity.
    Value isInfinite = b.compare(CmpFPredicate::OEQ, x, -kInfinity);
    Value base = b.select(isInfinite, b.real(type, kInfinity), x);
    return b.make<math::AbsFOp>(power > 0 ? b.make<math::SqrtOp>(base) : rsqrt(b, base));
  }
  if (power != std::trunc(power) || std::abs(power) > kLargestInlinePower)
    return {};
  Value product = multiplyOut<arith::MulFOp>(b, x, static_cast<uint64_t>(std::abs(power)));
  return power > 0 ? product : b.make<arith::DivFOp>(b.real(type, 1), product);
}

Value floatPower(LoweringBuilder &b, Value x, Value power) {
  APFloat constant(0.0);
  if (matchPattern(power, m_ConstantFloat(&constant)))
    if (Value result = constantPower(b, x, constant.convertToDouble()))
      return result;
  // Larger powers give the same results, and overflow inside the library.
  power = b.withReal<arith::MaximumFOp>(b.withReal<arith::MinimumFOp>(power, 0x1p64), -0x1p64);
  return callLibrary(b, "pow", {x, power});
}

Value floatToIntegerPower(LoweringBuilder &b, Value x, Value power) {
  APInt constant;
  if (matchPattern(power, m_ConstantInt(&constant)))
    if (Value result = constantPower(b, x, constant.signedRoundToDouble()))
      return result;
  // An f32 could not tell large odd powers from even ones.
  return callLibraryInF64(b, "pow", {x, b.make<arith::SIToFPOp>(b.getF64Type(), power)});
}

Value integerPower(LoweringBuilder &b, Value x, Value power) {
  APInt constant;
  if (matchPattern(power, m_ConstantInt(&constant)) && constant.isStrictlyPositive())
    return multiplyOut<arith::MulIOp>(b, x, constant.getZExtValue());

  Type type = x.getType();
  Value one = b.integer(type, 1);
  auto loop =
      b.make<scf::ForOp>(b.i32(0), b.i32(type.isIndex() ? 64 : type.getIntOrFloatBitWidth()),
                         b.i32(1), ValueRange{one, power});
  b.setInsertionPointToStart(loop.getBody());
  Value product = loop.getRegionIterArg(0), bits = loop.getRegionIterArg(1);
  Value factor = b.select(b.compare(CmpIPredicate::slt, bits, 0), x, one);
  product = b.make<arith::MulIOp>(b.make<arith::MulIOp>(product, product), factor);
  b.make<scf::YieldOp>(ValueRange{product, b.make<arith::AddIOp>(bits, bits)});
  b.setInsertionPointAfter(loop);

  // A negative power truncates to zero, except that of 1 or -1, where only its parity counts.
  Value isUnit =
      b.make<arith::OrIOp>(b.compare(CmpIPredicate::eq, x, 1), b.compare(CmpIPredicate::eq, x, -1));
  return b.select(b.make<arith::OrIOp>(isUnit, b.compare(CmpIPredicate::sge, power, 0)),
                  loop.getResult(0), b.integer(type, 0));
}

/// Null if `op` has no inline f32 sequence.
Value expandInline(LoweringBuilder &b, Operation *op, Value x) {
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  bool isQuick = flags && arith::bitEnumContainsAll(flags.getFastMathFlagsAttr().getValue(),
                                                    arith::FastMathFlags::afn);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) {
        return isQuick ? approximate(b, kExp2, b.withReal<arith::MulFOp>(x, log2e)) : exp(b, x);
      })
      .Case([&](math::Exp2Op) { return isQuick ? approximate(b, kExp2, x) : exp2(b, x); })
      .Case([&](math::LogOp) { return log(b, x, /*isBase2=*/false); })
      .Case([&](math::Log2Op) { return log(b, x, /*isBase2=*/true); })
      .Case([&](math::TanhOp) { return tanh(b, x); })
      .Case([&](math::ErfOp) { return erf(b, x); })
      .Default(Value());
}

} // namespace

Value expandMathFunction(LoweringBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  if (x.getType().isF32())
    if (Value result = expandInline(b, op, x))
      return result;
  StringRef name = op->getName().stripDialect();
  auto isInClass = [&](llvm::FPClassTest test) -> Value {
    return b.make<LLVM::IsFPClass>(b.getI1Type(), x, static_cast<uint32_t>(test));
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](math::RsqrtOp) { return rsqrt(b, x); })
      .Case([&](math::PowFOp power) { return floatPower(b, x, power.getRhs()); })
      .Case([&](math::FPowIOp power) { return floatToIntegerPower(b, x, power.getRhs()); })
      .Case([&](math::IPowIOp power) { return integerPower(b, x, power.getRhs()); })
      .Case([&](math::IsInfOp) { return isInClass(llvm::fcInf); })
      .Case([&](math::IsNormalOp) { return isInClass(llvm::fcNormal); })
      .Case([&](math::ClampFOp clamp) {
        return b.make<arith::MaximumFOp>(b.make<arith::MinimumFOp>(x, clamp.getMax()),
                                         clamp.getMin());
      })
      .Case([&](arith::RemFOp) { return callLibraryInF64(b, "fmod", op->getOperands()); })
      .Case([&](math::ErfcOp) { return callLibraryInF64(b, name, x); })
      // The library loses the sign of zero in these.
      .Case<math::AsinOp, math::AtanOp, math::ErfOp, math::ExpM1Op, math::SinOp, math::TanOp>(
          [&](Operation *) {
            Value result = callLibrary(b, name, x);
            return b.select(b.compare(CmpFPredicate::OEQ, x, 0), x, result);
          })
      .Case<math::AcosOp, math::AcoshOp, math::AsinhOp, math::Atan2Op, math::AtanhOp, math::CbrtOp,
            math::CosOp, math::CoshOp, math::ExpOp, math::Exp2Op, math::LogOp, math::Log10Op,
            math::Log1pOp, math::Log2Op, math::SinhOp, math::TanhOp>(
          [&](Operation *) { return callLibrary(b, name, op->getOperands()); })
      .Default(Value());
}

} // namespace warpfold
