#include "SmallFloats.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;

namespace warpfold {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

/// The fields and special codes of a signed float type.
struct Format {
  explicit Format(Type type)
      : semantics(cast<FloatType>(type).getFloatSemantics()), bits(type.getIntOrFloatBitWidth()),
        mantissaBits(static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1),
        bias(1 - APFloat::semanticsMinExponent(semantics)),
        hasInfinity(APFloat::semanticsHasInf(semantics)),
        hasNaN(APFloat::semanticsHasNaN(semantics)) {}

  static int64_t codeOf(const APFloat &value) {
    return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
  }
  int64_t sign() const { return static_cast<int64_t>(uint64_t{1} << (bits - 1)); }
  int64_t largest() const { return codeOf(APFloat::getLargest(semantics)); }
  int64_t nan() const { return codeOf(APFloat::getQNaN(semantics)); }
  /// The FNUZ types spend the code of -0 on their only NaN.
  bool hasNegativeZero() const { return !hasNaN || nan() != sign(); }

  const llvm::fltSemantics &semantics;
  unsigned bits;
  int mantissaBits, bias;
  bool hasInfinity, hasNaN;
};

/// Widens one value or a pair with one instruction. Null if the target has none.
Value decodeInHardware(LoweringBuilder &b, Value value) {
  Type small = getElementTypeOrSelf(value);
  bool isOcp = isa<Float8E4M3FNType, Float8E5M2Type>(small);
  bool isFnuz = isa<Float8E4M3FNUZType, Float8E5M2FNUZType>(small);
  if (!(b.target.fp8 == Fp8Encoding::Ocp && isOcp) &&
      !(b.target.fp8 == Fp8Encoding::Fnuz && isFnuz))
    return {};
  auto vector = dyn_cast<VectorType>(value.getType());
  if (vector && vector.getShape() != ArrayRef<int64_t>{2})
    return {};

  Value codes = b.bitcast(value, b.getI8Type());
  codes = vector ? b.repack(codes, b.getI16Type()) : b.make<arith::ExtUIOp>(b.getI16Type(), codes);
  bool isE4M3 = Format(small).mantissaBits == 3;
  Value pair;
  if (b.target.vendor == Vendor::Nvidia) {
    pair = b.intrinsic(isE4M3 ? "llvm.nvvm.e4m3x2.to.f16x2.rn" : "llvm.nvvm.e5m2x2.to.f16x2.rn",
                       VectorType::get(2, b.getF16Type()), codes);
  } else {
    Value word = b.make<arith::ExtUIOp>(b.getI32Type(), codes);
    pair = b.intrinsic(isE4M3 ? "llvm.amdgcn.cvt.pk.f32.fp8" : "llvm.amdgcn.cvt.pk.f32.bf8",
                       VectorType::get(2, b.getF32Type()), {word, b.integer(b.getI1Type(), 0)});
  }
  return vector ? pair : b.make<vector::ExtractOp>(pair, 0).getResult();
}

/// E8M0 is an f32's exponent field, except that code 0 is a number and code 255 is NaN.
Value decodeExponent(LoweringBuilder &b, Value value) {
  Type word = b.like(value, b.getI32Type());
  Value code = b.make<arith::ExtUIOp>(word, b.bitcast(value, b.getI8Type()));
  Value bits = b.withInteger<arith::MaxUIOp>(b.withInteger<arith::ShLIOp>(code, 23), 0x00400000);
  Value isNaN = b.compare(CmpIPredicate::eq, code, 255);
  return b.bitcast(b.select(isNaN, b.integer(word, 0x7fc00000), bits), b.getF32Type());
}

/// Puts the fields where `carrier` has its own, then multiplies to correct the bias. Subnormals
/// need no case of their own, since they land on the carrier's subnormals.
Value decodeWithBits(LoweringBuilder &b, Value value, Type carrier) {
  Format from(getElementTypeOrSelf(value)), to(carrier);
  Value code = b.bitcast(value, b.getIntegerType(from.bits));
  Value wide = b.make<arith::ExtSIOp>(b.like(value, b.getIntegerType(to.bits)), code);
  int shift = to.mantissaBits - from.mantissaBits;
  Value bits = b.withInteger<arith::ShLIOp>(wide, shift);
  if (from.bits + shift == to.bits)
    return b.bitcast(bits, carrier);
  bits = b.withInteger<arith::AndIOp>(bits, to.sign() | (from.sign() - 1) << shift);
  Value result =
      b.withReal<arith::MulFOp>(b.bitcast(bits, carrier), std::ldexp(1, to.bias - from.bias));
  if (!from.hasNaN)
    return result;

  Value isSpecial =
      from.hasNegativeZero()
          ? b.compare(CmpIPredicate::ugt, b.withInteger<arith::AndIOp>(wide, from.sign() - 1),
                      from.largest())
          : b.compare(CmpIPredicate::eq, wide, -from.sign());
  Value special = from.hasInfinity ? b.withInteger<arith::OrIOp>(bits, to.largest() + 1)
                                   : b.integer(bits.getType(), to.nan());
  return b.select(isSpecial, b.bitcast(special, carrier), result);
}

} // namespace

bool isSmallFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() <= 8;
}

Value decodeSmallFloat(LoweringBuilder &b, Value value, Type element) {
  Type small = getElementTypeOrSelf(value);
  if (isa<Float8E8M0FNUType>(small))
    return b.convert(decodeExponent(b, value), element);
  if (Value decoded = decodeInHardware(b, value))
    return b.convert(decoded, element);
  // The largest exponent of E5M2FNUZ is finite, where that of f16 is not.
  bool viaHalf = isa<Float8E5M2Type>(small) || (element.isF16() && !isa<Float8E5M2FNUZType>(small));
  return b.convert(decodeWithBits(b, value, viaHalf ? Type(b.getF16Type()) : b.getF32Type()),
                   element);
}

Value encodeSmallFloat(LoweringBuilder &b, Value value, FloatType element) {
  Type codeType = b.like(value, b.getIntegerType(element.getWidth()));
  if (isa<Float8E8M0FNUType>(element)) {
    Value bits = b.bitcast(b.convert(value, b.getF32Type()), b.getI32Type());
    Value exponent = b.withInteger<arith::ShRUIOp>(bits, 23);
    return b.bitcast(b.make<arith::TruncIOp>(codeType, exponent), element);
  }

  if (!getElementTypeOrSelf(value).isF64())
    value = b.convert(value, b.getF32Type());
  Type real = getElementTypeOrSelf(value);
  Format from(real), to(element);
  Type word = b.getIntegerType(from.bits);
  Value bits = b.bitcast(value, word);
  Value size = b.withInteger<arith::AndIOp>(bits, ~from.sign());
  Value magnitude = b.bitcast(size, real);

  // Adding just under half a step, and one more to an odd mantissa, rounds to nearest even.
  int shift = from.mantissaBits - to.mantissaBits;
  Value isOdd = b.withInteger<arith::AndIOp>(b.withInteger<arith::ShRUIOp>(size, shift), 1);
  int64_t offset =
      (int64_t{1} << (shift - 1)) - 1 - (int64_t{from.bias - to.bias} << from.mantissaBits);
  Value normal = b.withInteger<arith::AddIOp>(b.make<arith::AddIOp>(size, isOdd), offset);
  normal = b.withInteger<arith::ShRUIOp>(normal, shift);

  // The adder rounds a subnormal, beside a number whose last place is worth the smallest one.
  Value anchor = b.real(value.getType(), std::ldexp(1, 1 - to.bias + shift));
  Value subnormal = b.make<arith::SubIOp>(b.bitcast(b.make<arith::AddFOp>(magnitude, anchor), word),
                                          b.bitcast(anchor, word));
  Value isSubnormal = b.compare(CmpFPredicate::OLT, magnitude, std::ldexp(1, 1 - to.bias));

  // The code after the largest is infinity or NaN, if the type has either.
  Value code = b.withInteger<arith::MinUIOp>(b.select(isSubnormal, subnormal, normal),
                                             to.largest() + (to.hasNaN ? 1 : 0));
  if (to.hasInfinity)
    code = b.select(b.compare(CmpFPredicate::UNO, value, 0), b.integer(code.getType(), to.nan()),
                    code);
  Value sign = b.withInteger<arith::AndIOp>(
      b.withInteger<arith::ShRUIOp>(bits, from.bits - to.bits), to.sign());
  Value result = b.make<arith::OrIOp>(code, sign);
  if (!to.hasNegativeZero())
    result = b.select(b.compare(CmpIPredicate::eq, code, 0), code, result);
  return b.bitcast(b.make<arith::TruncIOp>(codeType, result), element);
}

} // namespace warpfold
