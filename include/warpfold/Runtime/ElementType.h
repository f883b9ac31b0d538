#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpfold {

/// Integers are signless, as in MLIR, and `index` is `I64`. The numbers are stored in programs.
enum class ElementType : uint8_t {
  I1,
  I2,
  I4,
  I8,
  I16,
  I32,
  I64,
  F16,
  BF16,
  F32,
  F64,
  F4E2M1FN,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
  F8E8M0FNU,
  F8E4M3,
  F8E3M4,
  F8E4M3B11FNUZ,
  Last = F8E4M3B11FNUZ
};

/// As MLIR spells it.
std::string_view typeName(ElementType type);

/// Takes MLIR's spellings in any letter case, with `index`, `ui8`, `si8` and the like.
std::optional<ElementType> parseElementType(std::string_view name);

unsigned bitWidth(ElementType type);

inline bool isFloat(ElementType type) { return type >= ElementType::F16; }

/// The bytes that `count` packed elements take. Throws on overflow.
int64_t storageBytes(ElementType type, int64_t count);

/// The value of an element. Integers are read as signed, except that a set `i1` is 1.
double decode(ElementType type, uint64_t bits);

/// The element nearest to `value`, ties to even. A float type with no infinity saturates, and
/// integers are cut toward zero and wrap.
uint64_t encode(ElementType type, double value);

} // namespace warpfold
