// Exact, quick conversions of packed numbers. The hardware converts an integer to a float at a
// quarter of the rate of other arithmetic or less, and one at a time; these take one logic
// instruction and one subtraction for two.

#include "Evaluator.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace warpfold {
namespace {

int64_t bitsOf(Value value) {
  return value.getType().isIndex() ? 64 : value.getType().getIntOrFloatBitWidth();
}

/// The bits of a mantissa that are stored.
int64_t storedBits(Type type) { return cast<FloatType>(type).getFPMantissaWidth() - 1; }

Value wordAs(CodeBuilder &code, Value word, Type type) {
  if (!isa<VectorType>(type))
    return code.make<arith::BitcastOp>(type, word);
  return code.make<vector::BitCastOp>(
      type, code.make<vector::BroadcastOp>(VectorType::get(1, word.getType()), word));
}

Value floatConstant(CodeBuilder &code, double value, Type type) {
  FloatAttr scalar = code.getFloatAttr(getElementTypeOrSelf(type), value);
  auto vector = dyn_cast<VectorType>(type);
  return code.constant(vector ? TypedAttr(DenseElementsAttr::get(vector, scalar)) : scalar);
}

Value shiftBy(CodeBuilder &code, Value word, int64_t left) {
  return left >= 0 ? code.make<arith::ShLIOp>(word, code.word(left))
                   : code.make<arith::ShRUIOp>(word, code.word(-left));
}

Value mask(CodeBuilder &code, Value word, int64_t bits) {
  return code.make<arith::AndIOp>(word, code.word(bits));
}

Value maskAndFlip(CodeBuilder &code, Value word, Value kept, Value flipped) {
  return code.make<MaskAndFlipOp>(word.getType(), word, kept, flipped);
}

/// The bytes of `low` and `high`, numbered 0 to 7, that the four nibbles of `choices` name.
Value pickBytes(CodeBuilder &code, Value low, Value high, int64_t choices) {
  return code.make<PickBytesOp>(code.getI32Type(), low, high, code.word(choices));
}

int64_t bitsOfPower(CodeBuilder &code, int64_t power, FloatType type) {
  return static_cast<int64_t>(code.getFloatAttr(type, static_cast<double>(power))
                                  .getValue()
                                  .bitcastToAPInt()
                                  .getZExtValue());
}

/// Whether `value` is a converted integer, perhaps with a zero point taken away.
bool isConverted(Value value) {
  if (auto subtract = value.getDefiningOp<arith::SubFOp>())
    value = subtract.getLhs();
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(value.getDefiningOp());
}

constexpr int64_t kBothHalves = 0x10001;

/// Converts two signed fields that are one bit too long for the mantissa, as int8 is for bf16. In
/// the exponent, the sign bit doubles the power of two that is taken away.
Value throughExponent(CodeBuilder &code, const Field &field, FloatType half) {
  int64_t power = int64_t{1} << storedBits(half);
  Value word = shiftBy(code, field.word, -field.shift);
  auto part = [&](int64_t kept) {
    return wordAs(code,
                  maskAndFlip(code, word, code.word(kept * kBothHalves),
                              code.word(bitsOfPower(code, power, half) * kBothHalves)),
                  VectorType::get(2, half));
  };
  Value rest = part(power - 1);
  return code.make<arith::SubFOp>(rest, part(power));
}

/// Entry `entry` of the table that `load` reads, converted to `half`, as a word. Even a constant
/// table is loaded, because ptxas would set up a register anew for each use of a constant.
Value tableEntry(CodeBuilder &code, LoadOp load, int64_t entry, FloatType half) {
  int64_t bytes = bitsOf(load) / 8;
  Value value =
      code.load(load.getType(), code.address(code.parameter(load.getBuffer()), entry, bytes),
                std::gcd(entry * bytes, alignmentOf(load.getBuffer())));
  if (value.getType() != half)
    value = code.make<arith::TruncFOp>(half, value);
  return code.toWords(value)[0];
}

} // namespace

std::optional<Field> Evaluator::fieldAt(Value value, const Site &site) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != info.kernel.getBody())
    return std::nullopt;
  if (std::optional<Field> field = straddlingFieldAt(value, site); field || bitsOf(value) > 32)
    return field;
  if (auto load = dyn_cast<LoadOp>(op))
    return fieldOf(pieceAt(load, site), bitsOf(value));
  if (!isa<arith::AndIOp, arith::BitcastOp, arith::ExtSIOp, arith::ExtUIOp, arith::ShRSIOp,
           arith::ShRUIOp, arith::TruncIOp>(op))
    return std::nullopt;

  auto amountOf = [&](Operation *user) -> int64_t {
    APInt amount;
    return matchPattern(valueAt(user->getOperand(1), site), m_ConstantInt(&amount))
               ? static_cast<int64_t>(amount.getZExtValue())
               : -1;
  };
  // Shifting left and back is a way to cut off the top.
  Value source = op->getOperand(0);
  int64_t cut = 0;
  if (auto left = source.getDefiningOp<arith::ShLIOp>();
      left && isa<arith::ShRSIOp, arith::ShRUIOp>(op))
    source = left.getLhs(), cut = amountOf(left);
  std::optional<Field> field = cut < 0 ? std::nullopt : fieldAt(source, site);
  if (!field)
    return std::nullopt;
  int64_t width = bitsOf(source) - cut;
  field->bits = std::min({field->bits, width, bitsOf(value)});
  if (isa<arith::BitcastOp, arith::TruncIOp>(op))
    return field;

  bool extendsSign = isa<arith::ExtSIOp, arith::ShRSIOp>(op);
  int64_t amount = op->getNumOperands() == 2 ? amountOf(op) : 0;
  if (isa<arith::AndIOp>(op)) {
    if (amount <= 0 || !llvm::isMask_64(amount))
      return std::nullopt;
    width = llvm::popcount(static_cast<uint64_t>(amount)), amount = 0;
    field->bits = std::min(field->bits, width);
  }
  if (field->bits == width)
    field->isSigned = extendsSign;
  amount -= cut;
  if ((field->isSigned && !extendsSign) || amount < 0 || amount >= field->bits)
    return std::nullopt;
  field->shift += amount, field->bits -= amount;
  return field;
}

/// A field of an i64 that is made of two words, `(low | high << 32) >> shift & mask`.
std::optional<Field> Evaluator::straddlingFieldAt(Value value, const Site &site) {
  using matchers::m_Any;
  Value low, high, amount;
  APInt distance, kept, shift;
  auto widened = [](Value *word) { return m_Op<arith::ExtUIOp>(m_Any(word)); };
  auto both = m_Op<arith::OrIOp>(widened(&low),
                                 m_Op<arith::ShLIOp>(widened(&high), m_ConstantInt(&distance)));
  if (!matchPattern(value, m_Op<arith::AndIOp>(m_Op<arith::ShRUIOp>(both, m_Any(&amount)),
                                               m_ConstantInt(&kept))) ||
      bitsOf(value) != 64 || bitsOf(low) != 32 || bitsOf(high) != 32 || distance != 32 ||
      !kept.isMask() || kept.getActiveBits() >= 32 ||
      !matchPattern(valueAt(amount, site), m_ConstantInt(&shift)) || shift.uge(32))
    return std::nullopt;
  Field field{valueAt(low, site), shift.getSExtValue(), kept.getActiveBits()};
  if (field.shift + field.bits <= 32)
    return field;
  // The halves that meet make a word which keeps the field's place in its byte.
  if (field.shift >= 16 && field.bits <= 16)
    return Field{pickBytes(code, field.word, valueAt(high, site), 0x5432), field.shift - 16,
                 field.bits};
  Value rest = shiftBy(code, valueAt(high, site), 32 - field.shift);
  return Field{code.make<arith::OrIOp>(shiftBy(code, field.word, -field.shift), rest), 0,
               field.bits};
}

/// The field behind the operand of an integer-to-float conversion, less a constant `bias`.
std::optional<Field> Evaluator::convertedFieldAt(Value integer, bool isSigned, const Site &site,
                                                 int64_t &bias) {
  constexpr int64_t kSmall = 1 << 16;
  APInt constant;
  Operation *op = integer.getDefiningOp();
  if (isSigned && isa_and_nonnull<arith::SubIOp, arith::AddIOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantInt(&constant)) && constant.isSignedIntN(12) &&
      isWithin(op->getOperand(0), true,
               std::min<int64_t>(kSmall, llvm::maxIntN(bitsOf(integer))) -
                   std::abs(constant.getSExtValue()))) {
    bias += isa<arith::SubIOp>(op) ? constant.getSExtValue() : -constant.getSExtValue();
    integer = op->getOperand(0);
  }
  std::optional<Field> field = fieldAt(integer, site);
  if (field && field->bits == bitsOf(integer))
    field->isSigned = isSigned;
  return field && (isSigned || !field->isSigned) ? field : std::nullopt;
}

/// Places a field in the mantissa of a power of two whose last place is worth what the field's is,
/// and takes that power away. For a vector type the word holds a second field 16 bits higher.
/// `zeroPoint`, if any, is taken away in the same step; it is whole, and at most half that power.
Value Evaluator::throughMantissa(const Field &field, int64_t bias, Type type, Value zeroPoint) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  int64_t room = storedBits(element), copies = isa<VectorType>(type) ? kBothHalves : 1;
  if (field.bits > room)
    return {};
  // Fields that fit in the mantissa together share one shift.
  int64_t place = field.shift % (room / field.bits * field.bits);
  place = place + field.bits > room ? 0 : place;
  int64_t power = int64_t{1} << (room - place),
          sign = field.isSigned ? int64_t{1} << (field.bits - 1) : 0;
  if (std::abs(power + sign + bias) > (zeroPoint ? 3 << (room - 1) : 2 << room))
    return {};
  int64_t powerBits = bitsOfPower(code, power, element);
  // Flipping the sign bit adds `sign` to a two's-complement field.
  Value word =
      maskAndFlip(code, shiftBy(code, field.word, place - field.shift),
                  code.word((llvm::maskTrailingOnes<uint32_t>(field.bits) << place) * copies),
                  code.word((powerBits | sign << place) * copies));
  Value excess = floatConstant(code, static_cast<double>(power + sign + bias), type);
  if (zeroPoint)
    excess = code.make<arith::AddFOp>(zeroPoint, excess);
  return code.make<arith::SubFOp>(wordAs(code, word, type), excess);
}

Value Evaluator::convertExactly(Value value, FloatType type) {
  if (value.getType() == type)
    return value;
  if (!value.getType().isF32())
    value = code.make<arith::ExtFOp>(code.getF32Type(), value);
  return type.isF32() ? value : code.make<arith::TruncFOp>(type, value);
}

Value Evaluator::convertInteger(Operation *op, const Site &site) {
  auto type = cast<FloatType>(op->getResult(0).getType());
  int64_t bias = 0;
  std::optional<Field> field =
      type.getWidth() == 16 || type.isF32()
          ? convertedFieldAt(op->getOperand(0), isa<arith::SIToFPOp>(op), site, bias)
          : std::nullopt;
  // The field 16 bits away is converted too, and whoever needs it finds it there.
  if (field && type.getWidth() == 16 && field->shift % 16 + field->bits <= 16)
    if (Value pair = throughMantissa({field->word, field->shift % 16, field->bits, field->isSigned},
                                     bias, VectorType::get(2, type)))
      return code.make<vector::ExtractOp>(pair, field->shift / 16);
  // The f32 is exact, so narrowing it rounds once, as the op does.
  Value wide = field ? throughMantissa(*field, bias, code.getF32Type()) : Value();
  return wide ? convertExactly(wide, type) : Value();
}

Value Evaluator::decodeScalar(Operation *op, const Site &site) {
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return convertInteger(op, site);
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) || bitsOf(op->getResult(0)) != 16 ||
      op->getBlock() != info.kernel.getBody() || info.reductionLoop < 0)
    return {};
  // A scale or zero point that a whole word shares is applied to both of a converted pair at once.
  for (int side : {0, 1}) {
    Value shared = op->getOperand(1 - side);
    if (!isConverted(op->getOperand(side)) || info.constantRunOf(shared) < 8)
      continue;
    auto half = valueAt(op->getOperand(side), site).getDefiningOp<vector::ExtractOp>();
    if (!half)
      continue;
    Type type = half.getSource().getType();
    Value operands[2];
    operands[side] = half.getSource();
    operands[1 - side] = code.make<vector::BroadcastOp>(type, valueAt(shared, site));
    return code.make<vector::ExtractOp>(code.share(mlir::clone(code, op, type, operands)),
                                        half.getStaticPosition()[0]);
  }
  return {};
}

/// Brings two fields of one width into one word, 16 bits apart.
Field Evaluator::joinFields(const Field &low, const Field &high) {
  if (low.word == high.word && high.shift == low.shift + 16)
    return low;
  // Moving whole bytes or halves serves every other field in them too.
  bool sharesHalves = low.shift % 16 == high.shift % 16 && low.shift % 16 + low.bits <= 16;
  if (int64_t inByte = low.shift % 8;
      !sharesHalves && inByte == high.shift % 8 && inByte + low.bits <= 16) {
    auto twoBytes = [](int64_t first) { return first | (first + 1) % 8 << 4; };
    int64_t choices = twoBytes(low.shift / 8) | twoBytes(4 + high.shift / 8) << 8;
    return {pickBytes(code, low.word, high.word, choices), inByte, low.bits, low.isSigned};
  }
  int64_t place = sharesHalves ? low.shift % 16 : 0;
  Type halves = VectorType::get(2, code.getI16Type());
  auto half = [&](const Field &field) {
    int64_t start = field.shift - place, rest = start % 16;
    return code.make<vector::ExtractOp>(
        wordAs(code, shiftBy(code, field.word, rest ? -start : 0), halves), rest ? 0 : start / 16);
  };
  Value joined = code.make<vector::FromElementsOp>(halves, ValueRange{half(low), half(high)});
  joined = code.make<vector::BitCastOp>(VectorType::get(1, code.getI32Type()), joined);
  return {code.make<vector::ExtractOp>(joined, 0), place, low.bits, low.isSigned};
}

Value Evaluator::convertIntegerPair(Value value, const Site &a, const Site &b, FloatType half) {
  // A whole number taken from the converted field, as a symmetric format's midpoint is, joins the
  // bias.
  int64_t bias = 0;
  APFloat constant(0.0);
  if (auto subtract = value.getDefiningOp<arith::SubFOp>();
      subtract && matchPattern(subtract.getRhs(), m_ConstantFloat(&constant)) &&
      constant.isInteger() && std::abs(constant.convertToDouble()) <= 128)
    value = subtract.getLhs(), bias = static_cast<int64_t>(constant.convertToDouble());
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op))
    return {};

  Value integer = op->getOperand(0), zeroPoint;
  int64_t exact = int64_t{1} << storedBits(half);
  if (auto subtract = integer.getDefiningOp<arith::SubIOp>();
      subtract && isa<arith::SIToFPOp>(op) && !matchPattern(subtract.getRhs(), m_Constant()) &&
      2 * exact <= llvm::maxIntN(bitsOf(integer)) && bias == 0 &&
      isWithin(subtract.getLhs(), true, exact) && isWithin(subtract.getRhs(), true, exact / 2))
    integer = subtract.getLhs(), zeroPoint = subtract.getRhs();
  auto zeroAt = [&](const Site &site) {
    return code.make<arith::SIToFPOp>(half, valueAt(zeroPoint, site));
  };
  Value zeros = zeroPoint ? convertFields(zeroPoint, /*isSigned=*/true, 0, a, b, half) : Value();
  if (zeroPoint && !zeros)
    zeros = code.make<vector::FromElementsOp>(VectorType::get(2, half),
                                              ValueRange{zeroAt(a), zeroAt(b)});
  return convertFields(integer, isa<arith::SIToFPOp>(op), bias, a, b, half, zeros);
}

/// Null unless `integer` is a field at both sites, and short enough.
Value Evaluator::convertFields(Value integer, bool isSigned, int64_t bias, const Site &a,
                               const Site &b, FloatType half, Value zeros) {
  int64_t sameBias = 0;
  std::optional<Field> low = convertedFieldAt(integer, isSigned, a, bias);
  std::optional<Field> high = convertedFieldAt(integer, isSigned, b, sameBias);
  if (!low || !high || low->bits != high->bits || low->isSigned != high->isSigned)
    return {};
  if (low->bits > storedBits(half))
    return half.isBF16() && low->bits == 8 && low->isSigned && bias == 0 && !zeros
               ? throughExponent(code, joinFields(*low, *high), half)
               : Value();
  return throughMantissa(joinFields(*low, *high), bias, VectorType::get(2, half), zeros);
}

/// Looks two nibbles up in a table of at most 16 entries, which is held in registers with its low
/// and high bytes apart. Four nibbles that share half a word are looked up at once.
Value Evaluator::lookUpPair(Value value, const Site &a, const Site &b, FloatType half) {
  if (value.getType() != half)
    return {};
  if (auto narrow = value.getDefiningOp<arith::TruncFOp>(); narrow && !narrow.getRoundingmode())
    value = narrow.getIn();
  auto load = value.getDefiningOp<LoadOp>();
  Value index = load ? tableIndexOf(info, load) : Value();
  std::optional<Field> low = index ? fieldAt(index, a) : std::nullopt;
  std::optional<Field> high = low ? fieldAt(index, b) : low;
  auto isNibble = [&](const Field &field) {
    return field.bits == 4 && field.shift % 4 == 0 && (bitsOf(index) == 4 || !field.isSigned);
  };
  if (!high || !isNibble(*low) || !isNibble(*high))
    return {};

  // An index past the end reads the last entry, as it does in memory.
  int64_t last = cast<MemRefType>(load.getBuffer().getType()).getNumElements() - 1;
  auto tableWord = [&](int64_t first, int64_t byte) {
    return tableWords.get({load.getOperation(), first + byte}, [&] {
      auto twoEntries = [&](int64_t entry) {
        Value lower = tableEntry(code, load, std::min(entry, last), half);
        Value upper = tableEntry(code, load, std::min(entry + 1, last), half);
        return code.make<arith::OrIOp>(lower, shiftBy(code, upper, 16));
      };
      Value lower = twoEntries(first);
      return pickBytes(code, lower, twoEntries(first + 2), 0x6420 + 0x1111 * byte);
    });
  };
  auto fourBytes = [&](const Field &field, int64_t byte) {
    int64_t start = field.shift / 16 * 16;
    Value inHalf = shiftBy(code, mask(code, field.word, 0x77777777), -start);
    Value whichHalf = shiftBy(code,
                              maskAndFlip(code, shiftBy(code, field.word, -1),
                                          code.word(0x44444444), code.word(0x32103210)),
                              -start);
    auto pickFrom = [&](int64_t first) {
      Value words[] = {tableWord(first, byte), tableWord(first + 4, byte)};
      return code.make<PickBytesOp>(code.getI32Type(), words[0], words[1], inHalf);
    };
    Value lower = pickFrom(0), upper = pickFrom(8);
    return code.make<PickBytesOp>(code.getI32Type(), lower, upper, whichHalf);
  };
  auto choicesOf = [](const Field &field) { return field.shift % 16 / 4 * 0x11 + 0x40; };
  auto entriesOf = [&](const Field &field, int64_t choices) {
    Value lowBytes = fourBytes(field, 0);
    return pickBytes(code, lowBytes, fourBytes(field, 1), choices);
  };
  Type type = VectorType::get(2, half);
  if (low->word == high->word && low->shift / 16 == high->shift / 16)
    return wordAs(code, entriesOf(*low, choicesOf(*low) | choicesOf(*high) << 8), type);
  Value first = entriesOf(*low, choicesOf(*low));
  return wordAs(code, pickBytes(code, first, entriesOf(*high, choicesOf(*high)), 0x5410), type);
}

Value Evaluator::convertFloatPair(Value value, const Site &a, const Site &b, FloatType half) {
  std::optional<Field> low = fieldAt(value, a), high = low ? fieldAt(value, b) : low;
  if (!high || low->bits != bitsOf(value) || high->bits != low->bits)
    return {};
  Type type = VectorType::get(2, half);
  if (value.getType() == half) {
    Field both = joinFields(*low, *high);
    return wordAs(code, both.word, type);
  }
  if (isa<Float4E2M1FNType>(value.getType())) {
    // In the lowest exponent bits of a half, the code is its own value times a power of two.
    Field both = joinFields(*low, *high);
    int64_t place = storedBits(half) - 1;
    Value size =
        mask(code, shiftBy(code, both.word, place - both.shift), (7 << place) * kBothHalves);
    Value word = maskAndFlip(code, shiftBy(code, both.word, 12 - both.shift),
                             code.word(0x8000 * kBothHalves), size);
    int scale = -APFloat::semanticsMinExponent(half.getFloatSemantics());
    Value placed = wordAs(code, word, type);
    return code.make<arith::MulFOp>(placed, floatConstant(code, std::ldexp(1.0, scale), type));
  }
  if (!isa<Float8E4M3FNType, Float8E5M2Type>(value.getType()))
    return {};
  Value word = shiftBy(code, low->word, -low->shift);
  if (low->word != high->word || high->shift != low->shift + 8)
    word = maskAndFlip(code, word, code.word(0xff),
                       mask(code, shiftBy(code, high->word, 8 - high->shift), 0xff00));
  Value pair = code.make<arith::ExtFOp>(
      VectorType::get(2, code.getF16Type()),
      wordAs(code, code.resize(word, code.getI16Type()), VectorType::get(2, value.getType())));
  if (half.isF16())
    return pair;
  return code.make<arith::TruncFOp>(
      type, code.make<arith::ExtFOp>(VectorType::get(2, code.getF32Type()), pair));
}

Value Evaluator::pairAt(Value value, const Site &a, const Site &b, FloatType half) {
  Type type = VectorType::get(2, half);
  Operation *op = value.getDefiningOp();
  if (op && op->getBlock() == info.kernel.getBody() && info.isSwept(op)) {
    if (isa<arith::ExtFOp>(op))
      return pairAt(op->getOperand(0), a, b, half);
    if (Value pair = convertIntegerPair(value, a, b, half))
      return pair;
    if (Value pair = lookUpPair(value, a, b, half))
      return pair;
    if (Value pair = convertFloatPair(value, a, b, half))
      return pair;
    if (value.getType() == half && isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op)) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value v) { return pairAt(v, a, b, half); });
      return code.share(mlir::clone(code, op, type, operands));
    }
  }
  auto halfAt = [&](const Site &site) { return convertExactly(valueAt(value, site), half); };
  return code.make<vector::FromElementsOp>(type, ValueRange{halfAt(a), halfAt(b)});
}

Value Evaluator::bytesAt(Value value, ArrayRef<Site> sites) {
  Value word = code.word(0);
  std::optional<Field> first = fieldAt(value, sites[0]);
  bool isWholeWord = first.has_value();
  for (auto [byte, site] : llvm::enumerate(sites)) {
    std::optional<Field> field = isWholeWord ? fieldAt(value, site) : std::nullopt;
    isWholeWord = field && field->word == first->word && field->bits == 8 &&
                  field->shift == static_cast<int64_t>(8 * byte);
  }
  if (isWholeWord)
    return first->word;
  for (auto [byte, site] : llvm::enumerate(sites))
    word = code.make<arith::OrIOp>(word, shiftBy(code, mask(code, valueAt(value, site), 0xff),
                                                 static_cast<int64_t>(8 * byte)));
  return word;
}

std::optional<Field> Evaluator::sourceFieldAt(Value value, const Site &site) {
  Operation *op = value.getDefiningOp();
  if (auto load = dyn_cast_or_null<LoadOp>(op); load && tableIndexOf(info, load))
    return std::nullopt;
  if (std::optional<Field> field = fieldAt(value, site);
      field || !op || op->getNumOperands() == 0 || hasOffset(op))
    return field;
  // Of several operands, the one that changes fastest holds the codes.
  auto operands = op->getOperands();
  return sourceFieldAt(*llvm::min_element(operands,
                                          [&](Value a, Value b) {
                                            return info.constantRunOf(a) < info.constantRunOf(b);
                                          }),
                       site);
}

} // namespace warpfold
