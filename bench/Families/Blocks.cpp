// Programs of several kernels. Peers/torch_ops.py has the same ops under the same names.

#include "Families/Family.h"
#include "Families/LinalgWriter.h"
#include "Families/Norms.h"
#include "Harness/Text.h"

#include <cmath>

namespace warpfold::bench {
namespace {

using Value = LinalgWriter::Value;

// M samples of D features pass through a hidden layer of F.
constexpr std::string_view kTable = R"(
  set      op        M   D    F     type constant
  mlp      gated_mlp 4,1 896  4864  f16  yes
  mlp      gated_mlp 4,1 2048 8192  f16  yes
  mlp      gated_mlp 4,1 4096 14336 f16  yes
  gradient gradient  178 13   4096  f32  no)";

/// x + down(silu(gate(h)) * up(h)), where h is the RMS norm of x times a gain.
Case makeGatedMlp(int64_t samples, int64_t features, int64_t hidden, ElementType type,
                  bool isConstant) {
  // The features come twice, as a loop of the result (b) and as a reduced one (d).
  Extents extents{{'a', samples}, {'b', features}, {'c', hidden}, {'d', features}};
  Case made = LinalgWriter::makeCase(extents, [=](LinalgWriter &f) {
    auto weights = [&](const std::string &loops, int64_t summed) {
      return f.argument(loops, {{type}, true, isConstant, 2 / std::sqrt(double(summed))});
    };
    Value x = f.argument("ad", {.type = {type}, .isCold = false}), gain = weights("d", 4);
    Value gate = weights("cd", features), up = weights("cd", features);
    Value down = weights("bc", hidden);

    auto widen = [&](const Value &value) { return f.convert(value, ElementType::F32); };
    Value h = f.convert(f.apply("arith.mulf", {writeRmsNorm(f, widen(x), "a"), widen(gain)}), type);
    Value g = f.contract(h, gate, "ac"), u = f.contract(h, up, "ac");
    Value decay = f.apply("math.exp", {f.apply("arith.negf", {g})});
    Value silu =
        f.apply("arith.divf", {g, f.apply("arith.addf", {decay, f.constant(ElementType::F32, 1)})});
    Value y = f.contract(f.convert(f.apply("arith.mulf", {silu, u}), type), down, "ab");
    x.loops = "ab";
    return f.convert(f.apply("arith.addf", {widen(x), y}), type);
  });
  // Loop b looks independent but is tied to d, so the reference computes everything.
  made.sampledLoop.reset();
  return made;
}

/// The gradient of sum((w2 * tanh(w1 * x) - y)^2) by w1, with every input in L2.
Case makeGradient(int64_t samples, int64_t features, int64_t hidden, bool isConstant) {
  Extents extents{{'a', 2}, {'b', hidden}, {'c', samples}, {'d', features}};
  return LinalgWriter::makeCase(extents, [=](LinalgWriter &f) {
    Input input{{ElementType::F32}, false, isConstant};
    Value w1 = f.argument("bd", input), w2 = f.argument("ab", input);
    Value x = f.argument("dc", input), y = f.argument("ac", input);

    Value h = f.apply("math.tanh", {f.contract(w1, x, "bc")});
    Value error = f.apply("arith.subf", {f.contract(w2, h, "ac"), y});
    Value doubled = f.apply("arith.mulf", {error, f.constant(ElementType::F32, 2)});
    Value slope =
        f.apply("arith.subf", {f.constant(ElementType::F32, 1), f.apply("arith.mulf", {h, h})});
    return f.contract(f.apply("arith.mulf", {f.contract(w2, doubled, "bc"), slope}), x, "bd");
  });
}

Case makeBlock(const Point &point) {
  std::string op = getChoice(point, "op", {"gated_mlp", "gradient"});
  int64_t m = getSize(point, "M"), d = getSize(point, "D"), f = getSize(point, "F");
  bool isMlp = op == "gated_mlp", isConstant = getFlag(point, "constant");
  ElementType type = isMlp ? getType(point, {"f16", "bf16", "f32"}) : getType(point, {"f32"});
  Case made = isMlp ? makeGatedMlp(m, d, f, type, isConstant) : makeGradient(m, d, f, isConstant);
  made.name =
      concat("BM_", op, "_", m, "x", d, "x", f, "_", typeName(type), isConstant ? "" : "_variable");
  return made;
}

} // namespace

Family blocksFamily() { return {"blocks", parseTable(kTable), makeBlock}; }

} // namespace warpfold::bench
