// How long the compiler takes, from MLIR text to a program.

#include "Families/Family.h"
#include "Families/LinalgWriter.h"
#include "Families/Norms.h"
#include "Harness/Text.h"

namespace warpfold::bench {
namespace {

// Each program is `steps` of its op in a row. A step of `norm` is six ops.
constexpr std::string_view kTable = R"(
  set     op          steps
  kernel  matvec      1
  kernel  norm        1
  scaling elementwise 100,1000
  scaling norm        17,167)";

Case makeChain(const Point &point) {
  constexpr int64_t kMaxSteps = 10000;
  std::string op = getChoice(point, "op", {"matvec", "norm", "elementwise"});
  int64_t steps = getSize(point, "steps");
  if (steps > kMaxSteps)
    throw Error("steps is ", steps, ", but the most is ", kMaxSteps);
  Case made = LinalgWriter::makeCase({{'a', 4}, {'b', 4096}, {'c', 4096}}, [=](LinalgWriter &f) {
    ElementType type = op == "matvec" ? ElementType::F16 : ElementType::F32;
    LinalgWriter::Value first = f.argument("ac", {{type}}), x = first;
    for (int64_t step = 0; step < steps; ++step) {
      if (op == "matvec")
        x = f.convert(f.contract(x, f.argument("bc", {{type}, true, true}), "ab"), type);
      else if (op == "norm")
        x = writeRmsNorm(f, x, "a");
      else
        x = f.apply(step % 2 ? "arith.addf" : "arith.mulf", {x, first});
      x.loops = "ac";
    }
    return x;
  });
  made.name = concat("BM_compile_", op, "_", steps);
  made.timesCompiler = true;
  return made;
}

} // namespace

Family compileTimeFamily() { return {"compile", parseTable(kTable), makeChain}; }

} // namespace warpfold::bench
