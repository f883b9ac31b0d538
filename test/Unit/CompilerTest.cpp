#include "warpfold/Compiler/Compiler.h"

#include "ExpectError.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Runtime/Invocation.h"

#include <future>

namespace warpfold {
namespace {

constexpr char kSums[] = R"(
  func.func @sums(%x: tensor<8x256xi32>) -> tensor<8xi32> {
    %zeros = arith.constant dense<0> : tensor<8xi32>
    %sums = linalg.reduce { arith.addi } ins(%x : tensor<8x256xi32>) outs(%zeros : tensor<8xi32>)
        dimensions = [1]
    return %sums : tensor<8xi32>
  })";

Program build(CompileOptions options) {
  options.simulatorOnly = true;
  return compile(kSums, "sums.mlir", options).program;
}

TEST(Compiler, GivesTheSameBytesOnEveryThread) {
  auto bytes = [] { return serialize(compile(kSums, "sums.mlir").program); };
  std::vector<std::future<std::string>> others;
  for (int thread = 0; thread < 4; ++thread)
    others.push_back(std::async(std::launch::async, bytes));
  std::string expected = bytes();
  for (std::future<std::string> &other : others)
    EXPECT_TRUE(other.get() == expected);
}

TEST(Compiler, KeepsEachStage) {
  std::vector<Stage> stages =
      compile(kSums, "sums.mlir", {.simulatorOnly = true, .keepStages = true}).stages;
  ASSERT_EQ(stages.size(), 7U);
  EXPECT_EQ(stages.front().name, "normalize");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "tensor<8x256xi32>", stages.front().ir);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "llvm.func", stages.back().ir);
}

TEST(Compiler, TakesATunedScheduleForItsKeyOnly) {
  KernelCandidates kernel = listCandidates(kSums, "sums.mlir").at(0);
  std::string usual = build({}).kernels.at(0).schedule, other = kernel.candidates.back().schedule;
  ASSERT_NE(usual, other);
  EXPECT_EQ(build({.tuning = {{kernel.key, {other}}}}).kernels.at(0).schedule, other);
  EXPECT_EQ(build({.tuning = {{kernel.key + "0", {other}}}}).kernels.at(0).schedule, usual);
}

TEST(Compiler, LayoutsReachTheSignatureAndTheKernel) {
  Program strided = build({.layouts = {{0, {1, kDynamic}, 4}}});
  EXPECT_EQ(strided.parameters[0].strides, (Shape{1, kDynamic}));
  EXPECT_EQ(strided.parameters[0].alignment, 4);
  std::shared_ptr<Device> device = chooseDevice("sim").device;
  Executable columnMajor(device, strided), rowMajor(device, build({}));
  std::vector<HostTensor> inputs = randomInputs(strided);
  EXPECT_TRUE(run(columnMajor, inputs) == run(rowMajor, inputs));
  EXPECT_ERROR(build({.layouts = {{0, {1}}}}), "for each axis");
}

TEST(Compiler, TellsAFaultOfTheSourceFromOneOfTheOptions) {
  EXPECT_THROW(compile("func.func", "a.mlir"), CompileError);
  EXPECT_ERROR(compile("func.func", "a.mlir"), "a.mlir:1:10: error:");
  EXPECT_ERROR(compile("func.func", "a.mlir", {.strategy = "none"}), "unknown strategy 'none'");
}

} // namespace
} // namespace warpfold
