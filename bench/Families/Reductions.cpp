// One reduction, softmax or norm of one tensor. As in PyTorch, floats are computed in f32 and
// stored in the input's type. Peers/torch_ops.py has the same ops under the same names.

#include "Families/Family.h"
#include "Families/LinalgWriter.h"
#include "Families/Norms.h"
#include "Harness/Text.h"

#include <cmath>

namespace warpfold::bench {
namespace {

using Value = LinalgWriter::Value;

// The cost model is judged on `report` and `dynamic`, and fitted to the rest.
constexpr std::string_view kTable = R"(
  set     op          shape          axes type dynamic
  named   argmax      4x128256       1    f32  no
  named   softmax     4x128256       1    f32  no
  named   softmax     8192x4096      1    f16  no
  named   softmax     1024x131072    1    f16  no
  named   sum         1048576        0    f32  no
  named   sum         268435456      0    f32  no
  named   sum         4096x4096      1    f16  no
  named   sum         1048576x24     1    f16  no
  named   sum         16384x1000     0    f16  no
  named   layer_norm  8192x4096      1    f16  no
  named   rms_norm    4x4096         1    f16  no

  report  sum         65536          0    f32  no
  report  sum         16777216       0    i32  no
  report  sum         64x50257       1    bf16 no
  report  sum         8x1048576      1    f16  no
  report  sum         262144x100     1    f32  no
  report  sum         4096x4096      0    bf16 no
  report  sum         1000000x16     0    f32  no
  report  sum         64x512x768     1    f16  no
  report  sum         32x256x3136    0+2  f32  no
  report  sum         2048x8192      1    i8   no
  report  sum         1000x1001      1    f64  no
  report  mean        128x2048x49    2    f16  no
  report  mean        16x196x1024    1    f32  no
  report  max         4194304        0    f16  no
  report  max         32x32000       1    f32  no
  report  max         8192x2048      0    i32  no
  report  min         16384x333      1    bf16 no
  report  argmax      1x151936       1    bf16 no
  report  argmax      64x32000       1    f16  no
  report  argmin      65536x256      1    f32  no
  report  argmax      8x21x65536     1    f32  no
  report  softmax     1x262144       1    f32  no
  report  softmax     32x128x2048    2    bf16 no
  report  softmax     65536x64       1    f32  no
  report  log_softmax 512x50257      1    f16  no
  report  rms_norm    2048x8192      1    bf16 no
  report  layer_norm  12608x768      1    f32  no
  report  layer_norm  16x1600        1    f16  no
  report  variance    256x16384      1    f32  no
  report  l2_norm     100000x384     1    f16  no

  fit     sum         262144         0    f16  no
  fit     sum         4194304        0    f32  no
  fit     sum         67108864       0    bf16 no
  fit     sum         2x65536        1    f32  no
  fit     sum         128x131072     1    f16  no
  fit     sum         8192x1024      1    f32  no
  fit     sum         131072x128     1    f16  no
  fit     sum         2097152x7      1    f32  no
  fit     sum         3001x4099      1    f16  no
  fit     sum         8192x2048      0    f32  no
  fit     sum         262144x48      0    f16  no
  fit     sum         32x524288      0    f16  no
  fit     sum         16x1024x512    1    f32  no
  fit     sum         64x64x1024     0+2  f16  no
  fit     sum         512x32768      1    i8   no
  fit     mean        1024x512       1    f32  no
  fit     max         16x262144      1    bf16 no
  fit     min         2048x3000      0    f32  no
  fit     argmax      2x50257        1    f32  no
  fit     argmax      16x262144      1    f16  no
  fit     argmax      16384x1000     1    f32  no
  fit     softmax     8x32000        1    f16  no
  fit     softmax     256x65536      1    f32  no
  fit     softmax     32768x512      1    f16  no
  fit     softmax     2048x16384     1    bf16 no
  fit     log_softmax 131072x40      1    f32  no
  fit     rms_norm    1x8192         1    bf16 no
  fit     rms_norm    16384x2048     1    f16  no
  fit     layer_norm  4096x1024      1    f16  no
  fit     layer_norm  64x5120        1    f32  no

  dynamic sum,softmax 16384x1000     1    f16  yes
  dynamic sum,softmax 2048x10000     1    f16  yes
  dynamic sum,softmax 128x100000     1    f16  yes
  dynamic sum,softmax 16x1000000     1    f16  yes
  dynamic sum         4x1000         1    f32  yes
  dynamic sum         4x1000000      1    f32  yes
  dynamic argmax      4x100000       1    f32  yes
  dynamic layer_norm  4096x4096      1    f16  yes
  grid    sum         24000          0    f32  no
  grid    sum         3000000        0    f16  no
  grid    sum         20000000       0    f32  no
  grid    sum         48x6000        1    f16  no
  grid    sum         600x20000      1    f32  no
  grid    sum         40000x3000     1    bf16 no
  grid    sum         700000x48      1    f32  no
  grid    sum         300x300        0    f32  no
  grid    sum         3000x12000     0    f16  no
  grid    sum         50000x320      0    f32  no
  grid    sum         40000x2400     0    bf16 no
  grid    sum         600x48x600     1    f16  no
  grid    sum         24x96x3136     0+2  f32  no
  grid    max         3000000x12     0    f32  no
  grid    max         6000x6001      1    f32  no
  grid    argmax      1x100000       1    f16  no
  grid    argmax      48x40000       1    f32  no
  grid    argmax      3000x9000      1    f16  no
  grid    argmax      6000x1500      0    f32  no
  grid    softmax     1x70000        1    f32  no
  grid    softmax     48x100000      1    f16  no
  grid    softmax     600x40000      1    f16  no
  grid    softmax     3000x3000      1    f32  no
  grid    softmax     200000x96      1    f16  no
  grid    softmax     1500x3000      0    f32  no
  grid    softmax     3000x10001     1    f16  no
  grid    log_softmax 600x600        1    f32  no
  grid    rms_norm    24x3072        1    f16  no
  grid    rms_norm    3000x6144      1    bf16 no
  grid    layer_norm  20000x1280     1    f32  no
  grid    layer_norm  300x24000      1    f16  no
  grid    softmax     300x30001      1    f16  no
  grid    log_softmax 100x90001      1    bf16 no
  grid    softmax     640x32001      1    bf16 no
  grid    softmax     16x51865       1    f32  no
  grid    softmax     40000x197      1    f16  no
  grid    layer_norm  2400x2731      1    f32  no
  grid    sum         200000x81      1    f16  no
  grid    sum         400000x25      1    f32  no
  grid    sum         96x30522       1    f16  no
  grid    max         12000x777      1    bf16 no
  grid    argmax      32x32001       1    f16  no
  grid    argmax      3x120000,4x131072 1  f32  no
  grid    argmax      8x131072       1    f32  no
  grid    argmax      40000x400      1    f16  no
  grid    sum         8x800000       1    f32  no
  grid    sum         40x700000      1    f16  no
  grid    sum         3000x5120      1    i8   no
  grid    sum         12000x1400     0    f16  no
  grid    rms_norm    1600x8192      1    f16  no
  grid    softmax     24x700000      1    f16  no
  grid    softmax     200x60000      1    bf16 no
  grid    sum         12x700000      1    f16  no
  grid    sum         200x60000      1    f16  no
  grid    sum         6x600000       1    f32  no
  grid    sum         100x30001      1    f16  no
  grid    sum         50000000       0    f32  no
  grid    argmax      100x20000      1    bf16 no
  grid    mean        300000x200     1    f16  no)";

Value writeExtreme(LinalgWriter &f, const Value &x, const std::string &kept, bool isLargest) {
  if (isFloat(x.element))
    return f.reduce(isLargest ? "arith.maximumf" : "arith.minimumf", x, kept,
                    isLargest ? -INFINITY : INFINITY);
  double limit = std::ldexp(1, int(bitWidth(x.element)) - 1);
  return f.reduce(isLargest ? "arith.maxsi" : "arith.minsi", x, kept,
                  isLargest ? -limit : limit - 1);
}

/// The ops that compute in f32.
Value writeWidened(LinalgWriter &f, const std::string &op, const Value &x, const std::string &kept,
                   ElementType stored) {
  if (op == "mean")
    return writeMean(f, x, kept);
  if (op == "l2_norm")
    return f.apply("math.sqrt", {f.reduce("arith.addf", f.apply("arith.mulf", {x, x}), kept, 0)});
  if (op.starts_with("weighted_")) {
    auto vector = [&] {
      return f.convert(f.argument(reducedLoops(x, kept), {.type = {stored}, .isCold = false}),
                       ElementType::F32);
    };
    Value scaled = writeWidened(f, op.substr(op.find('_') + 1), x, kept, stored);
    scaled = f.apply("arith.mulf", {scaled, vector()});
    return op.ends_with("layer_norm") ? f.apply("arith.addf", {scaled, vector()}) : scaled;
  }
  if (op == "rms_norm")
    return writeRmsNorm(f, x, kept);
  if (op == "variance" || op == "layer_norm") {
    Value centred = f.apply("arith.subf", {x, writeMean(f, x, kept)});
    return op == "variance" ? writeMean(f, f.apply("arith.mulf", {centred, centred}), kept)
                            : writeRmsNorm(f, centred, kept);
  }
  Value shifted = f.apply("arith.subf", {x, writeExtreme(f, x, kept, true)});
  Value powers = f.apply("math.exp", {shifted});
  Value total = f.reduce("arith.addf", powers, kept, 0);
  return op == "softmax" ? f.apply("arith.divf", {powers, total})
                         : f.apply("arith.subf", {shifted, f.apply("math.log", {total})});
}

Value writeOp(LinalgWriter &f, const std::string &op, const Value &x, const std::string &kept) {
  if (op == "max" || op == "min")
    return writeExtreme(f, x, kept, op == "max");
  if (op == "argmax" || op == "argmin")
    return f.findExtreme(x, kept, op == "argmax");
  if (!isFloat(x.element))
    return f.reduce("arith.addi", f.convert(x, ElementType::I32), kept, 0);
  Value wide = x.element == ElementType::F64 ? x : f.convert(x, ElementType::F32);
  return f.convert(op == "sum" ? f.reduce("arith.addf", wide, kept, 0)
                               : writeWidened(f, op, wide, kept, x.element),
                   x.element);
}

Case makeReduction(const Point &point) {
  std::string op = getChoice(point, "op",
                             {"sum", "mean", "max", "min", "argmax", "argmin", "softmax",
                              "log_softmax", "rms_norm", "layer_norm", "weighted_rms_norm",
                              "weighted_layer_norm", "variance", "l2_norm"});
  std::vector<std::string> types{"f16", "bf16", "f32"};
  if (op == "sum" || op == "max" || op == "min")
    types.insert(types.end(), {"f64", "i8", "i16", "i32"});
  ElementType type = getType(point, types);

  constexpr size_t kMaxLoops = 8;
  Shape shape = parseShape(point.at("shape"), "the shape");
  if (shape.size() > kMaxLoops)
    throw Error("the shape '", point.at("shape"), "' has more than ", kMaxLoops, " axes");
  Extents extents;
  std::string loops;
  for (int64_t extent : shape) {
    loops += char('a' + loops.size());
    extents[loops.back()] = extent;
  }
  std::string kept = loops;
  std::vector<std::string> axes = split(point.at("axes"), '+');
  for (const std::string &axis : axes)
    if (axis.size() != 1 || !std::erase(kept, char('a' + axis[0] - '0')))
      throw Error("axes is '", point.at("axes"), "', but must be distinct axes of ",
                  point.at("shape"), ", such as 0 or 0+2");
  if (op.starts_with("arg") && axes.size() != 1)
    throw Error(op, " takes one axis, not '", point.at("axes"), "'");

  Case made = LinalgWriter::makeCase(
      extents, [=](LinalgWriter &f) { return writeOp(f, op, f.argument(loops, {{type}}), kept); },
      getFlag(point, "dynamic"));
  made.name =
      concat("BM_", op, "_", join(shape, "x"), "_axis", join(axes, ""), "_", typeName(type));
  return made;
}

} // namespace

Family reductionsFamily() { return {"reductions", parseTable(kTable), makeReduction}; }

} // namespace warpfold::bench
