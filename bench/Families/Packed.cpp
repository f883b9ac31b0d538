// The programs of examples/quantized and examples/columns, at full size.

#include "Families/Example.h"
#include "Families/Family.h"
#include "Families/LinalgWriter.h"
#include "Harness/Text.h"
#include "warpfold/Runtime/HostTensor.h"

#include <algorithm>

namespace warpfold::bench {
namespace {

// G is the size of a group of weights, and W the width of a packed value.
constexpr std::string_view kTable = R"(
  set      op          M      N         K     G      W           type     format
  headline linear      1,4,16 14336     4096  128    -           f16      int4,int4_tiled,int8,fp8
  headline linear      1,4,16 4096      14336 128    -           f16      int4,int4_tiled,int8,fp8
  headline linear      1,4,16 128256    4096  128    -           f16      int4,int4_tiled,int8,fp8
  headline linear      1,4,16 4096      4096  128    -           f16      int4,int4_tiled
  headline linear      1,4,16 1024      4096  128    -           f16      int4,int4_tiled

  formats  linear      4      14336     4096  128    -           f16      int4_zero_point,int8_int8,gptq,awq
  formats  linear      4      14336     4096  128    -           f16      gptq_act_order,gptq_sorted
  formats  linear      4      14336     4096  32,64  -           f16      int4
  formats  linear      4      14336     4096  256    -           f16      int4
  formats  linear      4      14336     4096  128    2,3,6       f16      any_width
  formats  linear      4      14336     4096  64     -           f16      nf4
  formats  linear      4      14336     4096  32     -           f16      gguf_q4_0,gguf_q8_0
  formats  linear      4      14336     4096  128    -           bf16     int4,int8,fp8
  formats  linear      4      14336     4096  32     -           bf16     mxfp4
  formats  linear      4      14336     4096  128    -           f16      experts

  fit      linear      2      6144      4096  128    -           f16      int4
  fit      linear      8      28672     4096  128    -           bf16     int4
  fit      linear      1      11008     4096  64     -           f16      int4
  fit      linear      32     4096      11008 128    -           f16      int4
  fit      linear      3      5120      13824 256    -           f16      int4
  fit      linear      1      8192      8192  32     -           bf16     int4
  fit      linear      12     1280      8192  128    -           f16      int4
  fit      linear      4      4864      896   64     -           f16      int4
  fit      linear      2      2048      2048  128    -           f16      int4_zero_point
  fit      linear      16     3584      18944 64     -           bf16     int4_zero_point
  fit      linear      1      4096      4096  128    -           f16      gptq,awq
  fit      linear      8      8192      3584  128    -           f16      gptq,awq
  fit      linear      1      3072      8192  128    -           f16      int8
  fit      linear      24     9216      2304  128    -           bf16     int8
  fit      linear      8      1536      8960  128    -           f16      int8_int8
  fit      linear      2      7168      2048  128    -           bf16     fp8
  fit      linear      8      1536      7168  128    -           f16      fp8
  fit      linear      1      5760      2880  32     -           bf16     mxfp4
  fit      linear      1      4096      4096  64     -           bf16     nf4
  fit      linear      1      8192      2048  32     -           f16      gguf_q4_0
  fit      linear      40,64  9216      4096  128    -           f16      int4
  fit      linear      20,56  4096      7168  64     -           bf16     int4
  fit      linear      28     7168      3072  128    -           f16      gptq,awq
  fit      linear      2,14   5120      5120  32     -           f16      gguf_q4_0,gguf_q8_0
  fit      linear      10     8192      4096  128    -           f16      int8,fp8
  fit      linear      1      768       2048  128    -           bf16     experts

  report   linear      1      13824     5120  80     -           f16      int4
  report   linear      5      3584      18944 128    -           bf16     int4
  report   linear      24     14336     3584  64     -           f16      int4
  report   linear      48     8192      8192  128    -           f16      int4
  report   linear      2      50257     768   48     -           f16      int4
  report   linear      7      2880      2880  160    -           f16      int4_zero_point
  report   linear      3      9216      2304  128    5           f16      any_width
  report   linear      12     5120      13824 128    -           bf16     int8,fp8
  report   linear      32     11008     4096  128    -           f16      gptq,awq
  report   linear      8      6144      4096  32     -           f16      gguf_q4_0,gguf_q8_0

  columns  sum         -      268435456 -     -      1,4,7,8,11  -        plain
  columns  sum         -      268435456 -     -      16,21       -        plain
  columns  sum         -      268435456 -     -      3,11        -        fastlanes
  columns  count_below -      268435456 -     -      11          -        plain
  columns  look_up_sum -      268435456 -     -      8           -        plain
  columns  unpack      -      268435456 -     -      4,11        -        plain,fastlanes
  columns  look_up     -      268435456 -     -      8           -        plain)";

constexpr int64_t kChosenExperts = 2;

/// The names of the examples in a folder.
std::vector<std::string> formatsIn(const std::string &folder) {
  std::vector<std::string> names;
  for (const auto &[path, text] : exampleFiles())
    if (path.starts_with(folder))
      names.push_back(path.substr(folder.size()));
  return names;
}

/// Keeps the `kept` bits of every `period`th byte from `first`, and adds `added`.
auto confineBytes(size_t first, size_t period, int kept, int added) {
  return [=](HostTensor &tensor) {
    std::span<std::byte> bytes = tensor.bytes();
    for (size_t at = first; at < bytes.size(); at += period)
      bytes[at] = std::byte((int(bytes[at]) & kept) + added);
  };
}

/// Random bits would make scales that overflow or are NaN, and experts, groups or columns that do
/// not exist.
void confineInputs(const std::string &format, std::vector<Input> &inputs) {
  if (format.starts_with("gguf"))
    inputs[1].adjust = confineBytes(1, inputs[1].type.shape.back(), 0x8f, 0x20);
  else if (format == "mxfp4")
    inputs[2].adjust = confineBytes(0, 1, 7, 120);
  else if (format.starts_with("int8"))
    inputs[2].scale = 1.0 / 256;
  else if (format.starts_with("gptq_"))
    inputs[4].adjust =
        [count = inputs[format == "gptq_sorted" ? 4 : 3].type.shape[0]](HostTensor &numbers) {
          for (int64_t i = 0; i < numbers.size(); ++i)
            numbers.set(i, double(std::abs(int64_t(numbers.get(i))) % count));
        };
  else if (format == "experts")
    inputs[1].adjust = [](HostTensor &chosen) {
      for (int64_t i = 0; i < chosen.size(); ++i)
        chosen.set(i, double(chosen.size() - 1 - i));
    };
}

Case makeLinear(const Point &point) {
  std::string format = getChoice(point, "format", formatsIn("quantized/"));
  std::string type = getChoice(point, "type", {"f16", "bf16"});
  int64_t m = getSize(point, "M"), n = getSize(point, "N"), k = getSize(point, "K");
  bool isGguf = format.starts_with("gguf"), hasGroups = !isGguf && !format.starts_with("int8");
  if (isGguf && type != "f16")
    throw Error(format, " has only the type f16");

  Point sizes = point;
  sizes["T"] = type;
  sizes["A"] = concat(kChosenExperts);
  // Every expert is chosen once, so that all the bytes count.
  sizes["E"] = concat(checkedMul(m, kChosenExperts));
  Case made = resizeExample("quantized/" + format, "linear", sizes, 'N');
  confineInputs(format, made.inputs);
  made.name =
      concat("BM_", m, "_", n, "_", k, "_", format,
             format == "any_width" ? concat("_w", getSize(point, "W")) : "",
             hasGroups ? concat("_g", getSize(point, "G")) : "", type == "f16" ? "" : "_" + type);
  if (point.at("set") == "headline")
    made.group = concat(" ", format, " M=", m);

  Point dense = matvecPoint(format == "experts" ? concat(sizes["E"], "x1x", n, "x", k)
                                                : concat(m, "x", n, "x", k));
  made.standIn = std::make_shared<Case>(matvecFamily().makeCase(dense));
  made.standIn->name += "_dense";
  return made;
}

Case makeColumn(const Point &point, const std::string &op) {
  std::string format = getChoice(point, "format", formatsIn("columns/"));
  int64_t count = getSize(point, "N"), width = getSize(point, "W");
  int64_t block = format == "fastlanes" ? 1024 : 32;
  if (width > 32 || count % block != 0)
    throw Error(format, " needs a W of at most 32, and an N that is a multiple of ", block);
  Point sizes{{"N", concat(count)},
              {"W", concat(width)},
              {"D", concat(1 << std::min<int64_t>(width, 12))},
              {"block", concat(block)}};
  Case made = resizeExample("columns/" + format, op, sizes, 'N');
  if (op == "count_below") {
    made.inputs[1].adjust = [](HostTensor &base) { base.set(0, 1000); };
    made.inputs[2].adjust = [=](HostTensor &bound) { bound.set(0, 1000 + (1 << width / 2)); };
  }
  made.name = concat("BM_", op, "_", count, "_", format, "_w", width);

  // A copy of as many bytes as unpacking moves, or a sum of a column that is already unpacked.
  bool unpacks = made.sampledLoop.has_value();
  int64_t words = unpacks ? (count + count / 32 * width) / 2 : count;
  made.group = unpacks ? " to memory" : " folded";
  made.standIn = std::make_shared<Case>(LinalgWriter::makeCase({{'a', words}}, [=](auto &f) {
    auto column = f.argument("a", {{ElementType::I32}});
    return unpacks ? f.apply("arith.ori", {column, column}) : f.reduce("arith.addi", column, "", 0);
  }));
  made.standIn->axes = {{"op", unpacks ? "copy" : "sum"}};
  made.standIn->name = concat("BM_", made.standIn->axes["op"], "_", words, "_unpacked");
  return made;
}

Case makePacked(const Point &point) {
  std::string op =
      getChoice(point, "op",
                {"linear", "unpack", "look_up", "sum", "look_up_sum", "min", "max", "count_below"});
  return op == "linear" ? makeLinear(point) : makeColumn(point, op);
}

} // namespace

Family packedFamily() { return {"packed", parseTable(kTable), makePacked}; }

} // namespace warpfold::bench
