#include "Scalars.h"

#include "warpfold/Runtime/Error.h"

#include <cmath>

namespace warpfold::fuzz {

using enum ElementType;

ElementType pickType(Random &random) {
  return random.oneOf(
      {F32, F32, F32, F32, F16, F16, F16, BF16, BF16, F64, I32, I32, I8, I16, I64, I1});
}

Scalar convert(ProgramText &text, const Scalar &value, ElementType type) {
  unsigned from = bitWidth(value.type), to = bitWidth(type);
  if (value.type == type)
    return value;
  if (isFloat(value.type) && isFloat(type))
    return from == to ? convert(text, convert(text, value, F32), type)
                      : text.cast(from < to ? "arith.extf" : "arith.truncf", value, type);
  if (isFloat(type))
    return from > 8 ? convert(text, convert(text, value, I8), type)
                    : text.cast(from == 1 ? "arith.uitofp" : "arith.sitofp", value, type);
  if (!isFloat(value.type))
    return text.cast(from > to   ? "arith.trunci"
                     : from == 1 ? "arith.extui"
                                 : "arith.extsi",
                     value, type);
  Scalar wide = convert(text, value, value.type == F64 ? F64 : F32);
  if (type == I1)
    return text.compare("ogt", wide, text.constant(wide.type, 0.25));
  Scalar scaled = text.op("arith.mulf", {wide, text.constant(wide.type, 16)});
  Scalar capped = text.op("arith.minnumf", {scaled, text.constant(wide.type, 100)});
  return text.cast("arith.fptosi",
                   text.op("arith.maxnumf", {capped, text.constant(wide.type, -100)}), type);
}

Scalar applyUnary(ProgramText &text, Random &random, const Scalar &x) {
  if (x.type == I1)
    return text.op("arith.xori", {x, text.constant(I1, 1)});
  if (!isFloat(x.type))
    return text.op(random.oneOf({"arith.shli", "arith.shrsi", "arith.shrui", "arith.divsi",
                                 "arith.remui", "arith.floordivsi", "arith.muli"}),
                   {x, text.constant(x.type, double(random.between(1, 5)))});
  auto size = [&] { return text.op("math.absf", {x}); };
  switch (random.below(6)) {
  case 0:
    return text.op("math.exp", {text.op("arith.negf", {size()})});
  case 1:
    return text.op(random.oneOf({"math.sqrt", "math.rsqrt", "math.log", "math.log1p"}),
                   {text.op("arith.addf", {size(), text.constant(x.type, 0.5)})});
  case 2:
    return text.op(random.oneOf({"math.tanh", "math.erf", "math.floor", "math.sin"}), {x});
  case 3:
    return text.op("arith.mulf", {x, x});
  case 4:
    return text.op(random.oneOf({"arith.negf", "math.absf"}), {x});
  default:
    return text.op(random.oneOf({"arith.mulf", "arith.addf", "arith.divf", "arith.maximumf"}),
                   {x, text.constant(x.type, random.oneOf({0.3, -0.5, 2.0}))});
  }
}

Scalar applyBinary(ProgramText &text, Random &random, const Scalar &x, const Scalar &other) {
  Scalar y = convert(text, other, x.type);
  if (random.percent(10))
    return text.select(text.compare(isFloat(x.type) ? random.oneOf({"olt", "uge"})
                                                    : random.oneOf({"slt", "ugt", "ne"}),
                                    x, y),
                       x, applyUnary(text, random, y));
  if (!isFloat(x.type))
    return text.op(random.oneOf({"arith.addi", "arith.subi", "arith.muli", "arith.xori",
                                 "arith.ori", "arith.maxsi", "arith.minui"}),
                   {x, y});
  if (random.percent(15))
    return text.op("arith.divf", {x, text.op("arith.addf", {text.op("math.absf", {y}),
                                                            text.constant(x.type, 1)})});
  return text.op(random.oneOf({"arith.addf", "arith.addf", "arith.subf", "arith.mulf", "arith.mulf",
                               "arith.maximumf", "arith.minnumf"}),
                 {x, y});
}

Combiner pickCombiner(ProgramText &text, Random &random, ElementType type) {
  bool isSwapped = random.percent(50);
  auto plain = [&](const char *name, double initial) {
    return Combiner{initial, [&text, name, isSwapped](const Scalar &sum, const Scalar &x) {
                      return isSwapped ? text.op(name, {x, sum}) : text.op(name, {sum, x});
                    }};
  };
  const char *add = isFloat(type) ? "arith.addf" : "arith.addi";
  const char *multiply = isFloat(type) ? "arith.mulf" : "arith.muli";
  switch (random.below(type == I1 ? 1 : 12)) {
  case 0:
  case 1:
  case 2:
  case 3:
    if (isFloat(type))
      return random.oneOf({plain("arith.maximumf", -HUGE_VAL), plain("arith.minimumf", HUGE_VAL),
                           plain("arith.maxnumf", -HUGE_VAL), plain("arith.minnumf", NAN)});
    return random.oneOf({plain("arith.maxsi", -1), plain("arith.minsi", 0), plain("arith.maxui", 0),
                         plain("arith.minui", -1), plain("arith.andi", -1), plain("arith.ori", 0),
                         plain("arith.xori", 0), plain("arith.xori", 1)});
  case 4:
    return {3, [&text](const Scalar &sum, const Scalar &x) {
              return text.op(isFloat(x.type) ? "arith.subf" : "arith.subi", {sum, x});
            }};
  case 5: // Factors near one, or odd ones, keep a long product from vanishing.
    if (isFloat(type) && bitWidth(type) < 32)
      break;
    return {1, [&text, multiply](const Scalar &product, const Scalar &x) {
              Scalar one = text.constant(x.type, 1);
              if (!isFloat(x.type))
                return text.op(multiply, {product, text.op("arith.ori", {x, one})});
              Scalar small =
                  text.op(multiply, {text.op("math.tanh", {x}), text.constant(x.type, 1.0 / 4096)});
              return text.op(multiply, {product, text.op("arith.addf", {small, one})});
            }};
  case 6: // Horner's rule, whose order matters.
    return {1, [&text, add, multiply](const Scalar &sum, const Scalar &x) {
              Scalar base = text.constant(x.type, isFloat(x.type) ? 0.5 : 31);
              return text.op(add, {text.op(multiply, {sum, base}), x});
            }};
  default:
    break;
  }
  return plain(add, random.oneOf({0, 0, 0, 7}));
}

Selector pickSelector(ProgramText &text, Random &random, ElementType type, bool isMax) {
  std::string order = concat(isFloat(type) ? "o" : "s", isMax ? 'g' : 'l');
  std::string predicate = order + random.oneOf({'t', 't', 'e'});
  size_t form = random.below(isFloat(type) ? 3 : 1);
  return [&text, form, isMax, order, predicate](const Scalar &x, const Scalar &at,
                                                const Scalar &best, const Scalar &bestAt) {
    Scalar wins = text.compare(form == 2 ? order + 't' : predicate, x, best);
    if (form == 0)
      return std::vector{text.select(wins, x, best), text.select(wins, at, bestAt)};
    if (form == 1) // As torch-mlir writes it.
      return std::vector{text.op(isMax ? "arith.maximumf" : "arith.minimumf", {x, best}),
                         text.select(wins, at, bestAt)};
    // As StableHLO does: NaN wins, and the lower index breaks a tie.
    Scalar takesValue = text.op("arith.ori", {wins, text.compare("une", x, x)});
    Scalar tie =
        text.op("arith.andi", {text.compare("oeq", x, best), text.compare("slt", at, bestAt)});
    return std::vector{text.select(takesValue, x, best),
                       text.select(text.op("arith.ori", {takesValue, tie}), at, bestAt)};
  };
}

} // namespace warpfold::fuzz
