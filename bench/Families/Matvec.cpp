// y[B, M, N] = x[B, M, K] * w[B, N, K], summed in f32 and stored in the inputs' type.

#include "Families/Family.h"
#include "Families/LinalgWriter.h"
#include "Harness/Text.h"

namespace warpfold::bench {
namespace {

// `fit` and `report` are the two halves of a sweep of real models. The cost model is judged on
// `report`, and fitted to the rest; `grid` only fills the gaps between the others.
constexpr std::string_view kTable = R"(
  set      type     M      B   N      K     order constant
  headline f16,bf16 1,4,16 1   14336  4096  nk    yes
  headline f16,bf16 1,4,16 1   4096   14336 nk    yes
  headline f16,bf16 1,4,16 1   128256 4096  nk    yes
  headline f16,bf16 1,4,16 1   4096   4096  nk    yes
  headline f16,bf16 1,4,16 1   1024   4096  nk    yes

  fit      f16      2      1   4096   4096  nk    yes  # Llama 3 8B
  report   bf16     4      1   6144   4096  nk    yes
  fit      f16      2      1   28672  4096  nk    yes
  report   f16      8      1   4096   14336 nk    yes
  fit      bf16     1      1   11008  4096  nk    yes  # Llama 2 7B
  report   f16      16     1   4096   11008 nk    yes
  fit      f16      3      1   12288  4096  nk    yes
  report   bf16     32     1   32000  4096  nk    yes
  fit      f16      4      1   5120   5120  nk    yes  # Llama 2 13B
  report   f16      64     1   13824  5120  nk    yes
  fit      bf16     6      1   5120   13824 nk    yes
  report   f16      1      1   8192   8192  nk    yes  # Llama 3 70B, whole and over 8 GPUs
  fit      f16      12     1   1024   8192  nk    yes
  report   bf16     2      1   10240  8192  nk    yes
  fit      f16      48     1   1280   8192  nk    yes
  report   f16      8      1   8192   1024  nk    yes
  fit      bf16     24     1   7168   8192  nk    yes
  report   f16      1      1   8192   3584  nk    yes
  fit      f16      4      1   2048   2048  nk    yes  # Llama 3.2 1B and 3B
  report   bf16     2      1   512    2048  nk    yes
  fit      f16      8      1   8192   2048  nk    yes
  report   f16      1      1   2048   8192  nk    yes
  fit      bf16     16     1   3072   3072  nk    yes
  report   f16      3      1   8192   3072  nk    yes
  fit      f16      32     1   3072   8192  nk    yes
  report   bf16     4      1   896    896   nk    yes  # Qwen2.5 0.5B to 7B
  fit      f16      64     1   128    896   nk    yes
  report   f16      6      1   4864   896   nk    yes
  fit      bf16     1      1   896    4864  nk    yes
  report   f16      12     1   151936 896   nk    yes
  fit      f16      2      1   1536   1536  nk    yes
  report   bf16     48     1   256    1536  nk    yes
  fit      f16      8      1   8960   1536  nk    yes
  report   f16      24     1   1536   8960  nk    yes
  fit      bf16     1      1   3584   3584  nk    yes
  report   f16      4      1   512    3584  nk    yes
  fit      f16      2      1   18944  3584  nk    yes
  report   bf16     8      1   3584   18944 nk    yes
  fit      f16      1      1   9728   2560  nk    yes  # Qwen3 4B
  report   f16      16     1   2560   9728  nk    yes
  fit      bf16     3      1   2048   2304  nk    yes  # Gemma 2 and 3
  report   f16      32     1   9216   2304  nk    yes
  fit      f16      4      1   2304   9216  nk    yes
  report   bf16     64     1   14336  3584  nk    yes
  fit      f16      6      1   6912   1152  nk    yes
  report   f16      1      1   1152   6912  nk    yes
  fit      bf16     12     1   262144 640   nk    yes
  report   f16      2      1   2304   768   nk    yes  # GPT-2
  fit      f16      48     1   768    768   nk    yes
  report   bf16     8      1   3072   768   nk    yes
  fit      f16      24     1   768    3072  nk    yes
  report   f16      1      1   50257  768   nk    yes
  fit      bf16     4      1   4800   1600  nk    yes
  report   f16      2      1   1600   6400  nk    yes
  fit      f16      8      1   1408   2048  nk    yes  # Experts of DeepSeek-V2-Lite, Qwen3 30B and DeepSeek-V3
  report   bf16     1      1   2048   1408  nk    yes
  fit      f16      16     1   768    2048  nk    yes
  report   f16      3      1   2048   768   nk    yes
  fit      bf16     32     1   2048   7168  nk    yes
  report   f16      4      1   7168   2048  nk    yes
  fit      f16      64     1   576    7168  nk    yes
  report   bf16     6      1   1536   7168  nk    yes
  fit      f16      1      1   24576  1536  nk    yes
  report   f16      12     1   2880   2880  nk    yes  # gpt-oss
  fit      bf16     2      1   5760   2880  nk    yes
  report   f16      48     1   4544   4544  nk    yes  # Falcon 7B
  fit      f16      8      1   4672   4544  nk    yes
  report   bf16     24     1   18176  4544  nk    yes
  fit      f16      1      1   2304   768   kn    yes  # Weights stored K by N, as in GPT-2 and JAX
  report   f16      4      1   3072   768   kn    yes
  fit      bf16     8      1   768    3072  kn    yes
  report   bf16     1      1   6400   1600  kn    yes
  fit      f16      4      1   4096   4096  kn    yes
  report   bf16     2      1   14336  4096  kn    yes
  fit      bf16     1      1   4096   14336 kn    yes
  report   f16      16     1   8192   2048  kn    yes
  fit      f16      32     1   11008  4096  kn    yes
  report   f16      4      1   1024   4096  kn    yes
  fit      bf16     16     1   2048   8192  kn    yes
  report   f16      64     1   5120   5120  kn    yes
  fit      f16      4      1   50257  768   kn    yes
  report   f16      1      1   3584   18944 kn    yes
  fit      f16      1      1   32001  4096  nk    yes  # Odd N or K
  report   f16      4      1   30522  768   nk    yes
  fit      f16      4      1   4097   4095  nk    yes
  report   bf16     1      1   4099   4097  nk    yes
  fit      bf16     8      1   1000   1283  nk    yes
  report   f16      3      1   517    1283  nk    yes
  fit      f16      2      1   2730   1024  nk    yes
  report   f16      16     1   1024   2730  nk    yes
  fit      bf16     5      1   2048   5461  nk    yes
  report   f16      7      1   51865  1280  nk    yes
  fit      bf16     1      1   8      4096  nk    yes  # Tiny N: routers, reward heads and LoRA
  report   bf16     4      1   64     2048  nk    yes
  fit      bf16     16     1   256    7168  nk    yes
  report   f16      8      1   128    2048  nk    yes
  fit      f16      4      1   1      4096  nk    yes
  report   f16      32     1   16     4096  nk    yes
  fit      f16      2      1   16     14336 nk    yes
  report   bf16     1      1   32     2880  nk    yes
  fit      f16      1      1   4096   16    nk    yes  # Tiny K: LoRA and Mamba
  report   f16      4      1   14336  16    nk    yes
  fit      bf16     8      1   11008  64    nk    yes
  report   bf16     1      1   8192   32    nk    yes
  fit      f16      4      1   5120   160   nk    yes
  report   f16      16     1   1536   48    nk    yes
  fit      f16      1      4   4096   4096  nk    yes  # Batches: chosen experts, and attention heads over a cache
  report   f16      1      4   1024   4096  nk    yes
  fit      bf16     1      8   768    2048  nk    yes
  report   bf16     1      6   2048   1408  nk    yes
  fit      f16      4      2   14336  4096  nk    yes
  report   bf16     2      8   2048   7168  nk    yes
  fit      f16      4      32  4096   128   nk    yes
  report   f16      1      32  2048   128   nk    yes
  fit      f16      1      32  128    4096  kn    yes
  report   bf16     8      16  128    8192  kn    yes
  fit      bf16     4      128 512    128   nk    yes
  report   f16      16     64  1024   64    nk    yes
  fit      f32      1      1   4096   4096  nk    yes  # f32
  report   f32      4      1   3072   768   nk    yes
  fit      f32      8      1   1000   2048  nk    yes
  report   f32      1      1   11008  4096  nk    yes
  fit      f32      4      1   768    3072  kn    yes
  report   f32      2      1   4800   1600  kn    yes
  fit      f32      32     1   2048   2048  nk    yes
  report   f32      16     1   1024   4096  nk    yes

  grid     f16      1,5,14,40 1   640    1280  nk    yes
  grid     f16      2,5       1   768    1024  nk    yes
  grid     f16      1,3       1   2560   640   nk    yes
  grid     f16      1,8       1   384    3072  nk    yes
  grid     f16      2,12      1   6144   40    nk    yes
  grid     f16      33,64     1   9216   4096  nk    yes
  grid     f16      24,64     1   4096   5120  nk    yes
  grid     f16      30,64     1   7168   3072  kn    yes
  grid     f16      20,50,64  1   15360  3840  nk    yes
  grid     f16      16,40,64  1   12288  6144  nk    yes
  grid     f16      32,52     1   4864   4352  nk    yes
  grid     f16      24,64     1   4608   6144  kn    yes
  grid     bf16     40,64     1   14336  2560  kn    yes
  grid     f16      64        1   2304   9216  nk    yes
  grid     f16      48        1   65536  2048  nk    yes
  grid     f16      1,7,28,56 1   1792   2560  nk    yes
  grid     bf16     2,10,36   1   5632   1792  nk    yes
  grid     f16      1,4,20,60 1   3328   6656  nk    yes
  grid     bf16     1,6,44    1   13312  3328  nk    yes
  grid     f16      3,9,30    1   4608   12288 nk    yes
  grid     f16      1,7,18,64 1   20480  5376  nk    yes
  grid     f16      1,8,26    1   100352 1024  nk    yes
  grid     f16      2,13      1   8704   20480 nk    yes
  grid     f16      1,6,40    1   320    10240 nk    yes
  grid     f16      1,9       1   40960  96    nk    yes
  grid     f16      1,5,18,60 1   1792   1280  kn    yes
  grid     bf16     1,3,12,48 1   5632   5376  kn    yes
  grid     f16      2,8       1   20480  3328  kn    yes
  grid     f16      1,6       1   2560   20480 kn    yes
  grid     f16      1,3,16    1   6145   2049  nk    yes
  grid     f16      1,8       1   3001   3001  kn    yes
  grid     f32      1,4,16    1   5632   3328  nk    yes
  grid     f32      1,10      1   3328   1792  kn    yes
  grid     f16      1,8       6   1792   2560  nk    yes
  grid     f16      2         48  2048   96    nk    yes
  grid     f16      1,4       24  96     3072  kn    yes
  grid     f16      1,4,16    1   3328   3328  nk    no
  grid     f16      1,4       1   13312  5376  nk    no
  grid     f16      4         1   1280   3328  nk    no)";

Case makeMatvec(const Point &point) {
  Gemm gemm{getSize(point, "B"), getSize(point, "M"), getSize(point, "N"), getSize(point, "K"),
            getChoice(point, "order", {"nk", "kn"}) == "kn"};
  ElementType type = getType(point, {"f16", "bf16", "f32"});
  bool isConstant = getFlag(point, "constant");

  // The loops a, b, c and d stand for B, M, N and K, which is the order of `linalg.batch_matmul`.
  std::string batch = gemm.batch > 1 ? "a" : "";
  Case made = LinalgWriter::makeCase(
      {{'a', gemm.batch}, {'b', gemm.m}, {'c', gemm.n}, {'d', gemm.k}}, [=](LinalgWriter &f) {
        auto x = f.argument(batch + "bd", {.type = {type}, .isCold = false});
        auto w = f.argument(batch + (gemm.isKMajor ? "dc" : "cd"),
                            {.type = {type}, .isConstant = isConstant});
        return f.convert(f.contract(x, w, batch + "bc"), type);
      });
  made.gemm = gemm;
  made.name = concat("BM_", gemm.m, "_", gemm.n, "_", gemm.k,
                     gemm.batch > 1 ? concat("_batch", gemm.batch) : "",
                     type == ElementType::F16 ? "" : concat("_", typeName(type)),
                     gemm.isKMajor ? "_kn" : "", isConstant ? "" : "_variable");
  if (point.at("set") == "headline")
    made.group = concat(" ", typeName(type), " M=", gemm.m);
  if (!isConstant)
    made.group += " variable";
  return made;
}

} // namespace

Family matvecFamily() { return {"matvec", parseTable(kTable), makeMatvec}; }

Point matvecPoint(const std::string &text) {
  Shape shape = parseShape(text, "the shape");
  if (shape.size() == 3)
    shape.insert(shape.begin(), 1);
  if (shape.size() != 4)
    throw Error("the shape '", text, "' is neither MxNxK nor BxMxNxK");
  return {{"set", "shapes"},       {"B", concat(shape[0])}, {"M", concat(shape[1])},
          {"N", concat(shape[2])}, {"K", concat(shape[3])}, {"type", "f16"},
          {"order", "nk"},         {"constant", "yes"}};
}

} // namespace warpfold::bench
