#pragma once

#include "Families/LinalgWriter.h"

namespace warpfold::bench {

/// The mean of f32 values over the loops that are not kept.
inline std::string reducedLoops(const LinalgWriter::Value &x, const std::string &kept) {
  std::string reduced = x.loops;
  for (char loop : kept)
    std::erase(reduced, loop);
  return reduced;
}

inline LinalgWriter::Value writeMean(LinalgWriter &f, const LinalgWriter::Value &x,
                                     const std::string &kept) {
  return f.apply("arith.divf",
                 {f.reduce("arith.addf", x, kept, 0), f.count(reducedLoops(x, kept))});
}

inline LinalgWriter::Value writeRmsNorm(LinalgWriter &f, const LinalgWriter::Value &x,
                                        const std::string &kept) {
  auto meanSquare = writeMean(f, f.apply("arith.mulf", {x, x}), kept);
  auto padded = f.apply("arith.addf", {meanSquare, f.constant(ElementType::F32, 1e-5)});
  return f.apply("arith.mulf", {x, f.apply("math.rsqrt", {padded})});
}

} // namespace warpfold::bench
