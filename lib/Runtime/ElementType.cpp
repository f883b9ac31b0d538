#include "warpfold/Runtime/ElementType.h"

#include "Bits.h"
#include "warpfold/Runtime/Shape.h"

#include <algorithm>
#include <cmath>

namespace warpfold {
namespace {

/// What a float type does with its highest codes.
enum class Specials {
  Ieee,     // The top exponent holds infinities and NaNs.
  NanAtTop, // All ones is NaN.
  NanAtMinusZero,
  None,
};

struct Format {
  std::string_view name;
  unsigned bits, mantissaBits = 0;
  int bias = 0;
  Specials specials = Specials::Ieee;

  uint64_t signBit() const { return 1ULL << (bits - 1); }
  uint64_t infinity() const { return signBit() - (1ULL << mantissaBits); }
  uint64_t nan() const { return specials == Specials::NanAtMinusZero ? signBit() : signBit() - 1; }
  uint64_t largest() const {
    if (specials == Specials::Ieee)
      return infinity() - 1;
    return signBit() - (specials == Specials::NanAtTop ? 2 : 1);
  }
};

constexpr Format kFormats[] = {
    {"i1", 1},
    {"i2", 2},
    {"i4", 4},
    {"i8", 8},
    {"i16", 16},
    {"i32", 32},
    {"i64", 64},
    {"f16", 16, 10, 15},
    {"bf16", 16, 7, 127},
    {"f32", 32, 23, 127},
    {"f64", 64, 52, 1023},
    {"f4E2M1FN", 4, 1, 1, Specials::None},
    {"f8E4M3FN", 8, 3, 7, Specials::NanAtTop},
    {"f8E5M2", 8, 2, 15},
    {"f8E4M3FNUZ", 8, 3, 8, Specials::NanAtMinusZero},
    {"f8E5M2FNUZ", 8, 2, 16, Specials::NanAtMinusZero},
    {"f8E8M0FNU", 8, 0, 127, Specials::NanAtTop},
    {"f8E4M3", 8, 3, 7},
    {"f8E3M4", 8, 4, 3},
    {"f8E4M3B11FNUZ", 8, 3, 11, Specials::NanAtMinusZero},
};
static_assert(std::size(kFormats) == static_cast<size_t>(ElementType::Last) + 1);

const Format &formatOf(ElementType type) { return kFormats[static_cast<size_t>(type)]; }

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

double decodeFloat(const Format &format, uint64_t bits) {
  uint64_t magnitude = bits & (format.signBit() - 1);
  double sign = bits & format.signBit() ? -1 : 1;
  if (format.specials == Specials::NanAtMinusZero && bits == format.nan())
    return NAN;
  if (magnitude > format.largest())
    return magnitude == format.infinity() ? sign * INFINITY : NAN;
  // Subnormals share the exponent of the smallest normals, and lack the leading one.
  uint64_t exponent = std::max<uint64_t>(magnitude >> format.mantissaBits, 1);
  uint64_t significand = magnitude - ((exponent - 1) << format.mantissaBits);
  return sign * std::ldexp(static_cast<double>(significand),
                           static_cast<int>(exponent - format.mantissaBits) - format.bias);
}

uint64_t encodeFloat(const Format &format, double value) {
  if (std::isnan(value))
    return format.nan();
  uint64_t limit = format.specials == Specials::Ieee ? format.infinity() : format.largest();
  uint64_t magnitude = limit;
  if (std::isfinite(value)) {
    int exponent = value == 0 ? 1 - format.bias : std::max(std::ilogb(value), 1 - format.bias);
    // A significand that rounds up to two carries into the exponent.
    double significand = std::nearbyint(
        std::ldexp(std::fabs(value), static_cast<int>(format.mantissaBits) - exponent));
    magnitude =
        std::min(limit, (static_cast<uint64_t>(exponent + format.bias - 1) << format.mantissaBits) +
                            static_cast<uint64_t>(significand));
  }
  bool hasSign = magnitude != 0 || format.specials != Specials::NanAtMinusZero;
  return hasSign && std::signbit(value) ? magnitude | format.signBit() : magnitude;
}

} // namespace

std::string_view typeName(ElementType type) { return formatOf(type).name; }

std::optional<ElementType> parseElementType(std::string_view name) {
  if (equalsIgnoringCase(name, "index"))
    return ElementType::I64;
  if (equalsIgnoringCase(name.substr(0, 2), "ui") || equalsIgnoringCase(name.substr(0, 2), "si"))
    name.remove_prefix(1);
  for (const Format &format : kFormats)
    if (equalsIgnoringCase(name, format.name))
      return static_cast<ElementType>(&format - kFormats);
  return std::nullopt;
}

unsigned bitWidth(ElementType type) { return formatOf(type).bits; }

int64_t storageBytes(ElementType type, int64_t count) {
  return checkedAdd(checkedMul(count, bitWidth(type)), 7) / 8;
}

double decode(ElementType type, uint64_t bits) {
  bits = zeroExtend(bits, bitWidth(type));
  switch (type) {
  case ElementType::I1:
    return static_cast<double>(bits);
  case ElementType::F32:
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  case ElementType::F64:
    return std::bit_cast<double>(bits);
  case ElementType::F8E8M0FNU: // A bare exponent, with no sign and no zero.
    return bits == 255 ? NAN : std::ldexp(1.0, static_cast<int>(bits) - 127);
  default:
    return isFloat(type) ? decodeFloat(formatOf(type), bits)
                         : static_cast<double>(signExtend(bits, bitWidth(type)));
  }
}

uint64_t encode(ElementType type, double value) {
  switch (type) {
  case ElementType::F32:
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  case ElementType::F64:
    return std::bit_cast<uint64_t>(value);
  case ElementType::F8E8M0FNU:
    // Scaling by 4/3 moves the midpoint of two powers of two onto the upper one.
    return std::isnan(value)
               ? 255
               : std::ilogb(std::clamp(std::fabs(value) / 0.75, 0x1p-127, 0x1p127)) + 127;
  default:
    if (isFloat(type))
      return encodeFloat(formatOf(type), value);
    if (!std::isfinite(value))
      return 0;
    auto magnitude = static_cast<uint64_t>(std::fmod(std::fabs(value), 0x1p64));
    return zeroExtend(value < 0 ? -magnitude : magnitude, bitWidth(type));
  }
}

} // namespace warpfold
