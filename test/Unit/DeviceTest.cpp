// Streams, graphs and overlapped launches, on the simulator and on a GPU if there is one.
#include "ExpectError.h"
#include "warpfold-c/Runtime.h"
#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Runtime/Invocation.h"

#include <algorithm>
#include <thread>

namespace warpfold {
namespace {

using enum ElementType;

/// The sums of `rows` x `columns` integers, which are exact in any order.
std::string rowSums(std::string_view rows, std::string_view columns) {
  std::string in = concat("tensor<", rows, "x", columns, "xi32>"),
              out = concat("tensor<", rows, "xi32>");
  return concat("func.func @sums(%x: ", in, ") -> ", out, " {\n",
                "%zeros = arith.constant dense<0> : ", out, "\n",
                "%sums = linalg.reduce { arith.addi } ins(%x : ", in, ") outs(%zeros : ", out,
                ") dimensions = [1]\nreturn %sums : ", out, " }");
}

HostTensor expectedSums(const HostTensor &x) {
  HostTensor sums({I32, {x.shape()[0]}});
  for (int64_t index = 0; index < x.size(); ++index) {
    int64_t row = index / x.shape()[1];
    sums.setBits(row, sums.getBits(row) + x.getBits(index));
  }
  return sums;
}

/// The matrix that reverses a vector.
HostTensor reversal(int64_t size) {
  HostTensor matrix({F32, {size, size}});
  for (int64_t row = 0; row < size; ++row)
    matrix.set(row * size + (size - 1 - row), 1);
  return matrix;
}

class DeviceTest : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    choice = chooseDevice(isGpu() ? "auto" : "sim");
    if (!choice.notice.empty())
      GTEST_SKIP() << "needs a GPU, but would be " << choice.notice;
    device = choice.device.get();
  }

  static bool isGpu() { return GetParam() == std::string_view("gpu"); }
  /// The simulator is slow, and has no races for repeats to find.
  static int64_t pick(int64_t onGpu, int64_t simulated) { return isGpu() ? onGpu : simulated; }

  Program build(const std::string &source, std::vector<std::string> schedules = {}) const {
    return compile(source, "test",
                   {.target = choice.target, .schedules = schedules, .simulatorOnly = !isGpu()})
        .program;
  }

  /// Row sums that workgroups share through partial sums and counters in the workspace.
  Program splitSums(int64_t columns) const {
    Program program = build(rowSums("3", concat(columns)),
                            {concat("#warpfold.schedule<vector = [1, 4], lanes = [1, ",
                                    choice.target.starts_with("gfx9") ? 64 : 32, "], split = 8>")});
    EXPECT_GE(std::ranges::count(program.buffers, Buffer::Kind::Counters, &Buffer::kind), 1);
    return program;
  }

  /// Launches `step` from one buffer to the other and back, thousands of times on a GPU, and
  /// expects each launch to have added one to every element. `moving` is the argument that the
  /// previous launch has just written.
  void expectChainCounts(Executable &step, std::vector<HostTensor> inputs, size_t moving) {
    Invocation call(step, inputs);
    std::vector<Argument> there(call.arguments().begin(), call.arguments().end()), back = there;
    void *home = there[moving].data;
    back[moving].data = call.results()[0];
    OwnedStream stream = makeStream(*device);
    int64_t trips = pick(8, 1), replays = pick(4000, 2), direct = pick(500, 1);
    auto queueTrips = [&] {
      for (int64_t trip = 0; trip < trips; ++trip) {
        step.launch(there, call.results(), stream.get());
        step.launch(back, {&home, 1}, stream.get());
      }
    };
    OwnedGraph graph = capture(*device, stream.get(), queueTrips);
    for (int64_t replay = 0; replay < replays; ++replay)
      device->replay(graph.get(), stream.get());
    for (int64_t repeat = 0; repeat < direct; ++repeat)
      queueTrips();

    HostTensor &values = inputs[moving];
    device->read(values.bytes().data(), home, values.bytes().size(), stream.get());
    auto launches = static_cast<double>(2 * trips * (replays + direct));
    for (int64_t index = 0; index < values.size(); ++index)
      ASSERT_EQ(values.get(index), launches) << "element " << index;
    if (choice.target == "sm_90")
      EXPECT_TRUE(step.program().kernels.at(0).overlap);
  }

  DeviceChoice choice;
  Device *device = nullptr;
};

TEST_P(DeviceTest, TwoStreamsAtOnce) {
  int64_t columns = pick(1 << 20, 4096);
  Executable executable(choice.device, splitSums(columns));
  auto work = [&](uint64_t seed) {
    HostTensor x = HostTensor::random({I32, {3, columns}}, seed), expected = expectedSums(x);
    Invocation call(executable, {&x, 1});
    OwnedStream stream = makeStream(*device);
    for (int64_t round = 0; round < pick(50, 2); ++round) {
      device->fill(call.results()[0], 0xff, 12, stream.get());
      for (int64_t repeat = 0; repeat < pick(20, 1); ++repeat)
        call.launch(stream.get());
      ASSERT_TRUE(call.outputs(stream.get())[0] == expected) << "round " << round;
    }
  };
  std::jthread one(work, 1), two(work, 2);
}

TEST_P(DeviceTest, GraphReplaysOnNewData) {
  int64_t columns = pick(1 << 16, 4096);
  Program program = splitSums(columns);
  Executable executable(choice.device, program);
  Invocation call(executable, randomInputs(program));
  OwnedStream stream = makeStream(*device);
  // The first launch of all is the captured one, so the workspace is made during the capture.
  OwnedGraph graph = capture(*device, stream.get(), [&] { call.launch(stream.get()); });
  for (int64_t seed = 0; seed < pick(100, 3); ++seed) {
    HostTensor x = HostTensor::random({I32, {3, columns}}, seed);
    device->write(call.arguments()[0].data, x.bytes().data(), x.bytes().size(), stream.get());
    device->replay(graph.get(), stream.get());
    ASSERT_TRUE(call.outputs(stream.get())[0] == expectedSums(x)) << "replay " << seed;
  }
}

TEST_P(DeviceTest, PointersAlignedOnlyToTheirElement) {
  Executable executable(choice.device, build(rowSums("5", "1024")));
  HostTensor x = HostTensor::random({I32, {5, 1024}}, 0), sums({I32, {5}});
  DeviceMemory in = makeMemory(*device, x.bytes().size() + 16), out = makeMemory(*device, 36);
  OwnedStream stream = makeStream(*device);
  for (size_t offset : {4, 8, 12}) {
    Argument argument{I32, in.get() + offset, x.shape()};
    void *result = out.get() + offset;
    device->fill(out.get(), 0xff, 36, stream.get());
    device->write(argument.data, x.bytes().data(), x.bytes().size(), stream.get());
    auto launch = [&] { executable.launch({&argument, 1}, {&result, 1}, stream.get()); };
    OwnedGraph graph = offset == 8 ? capture(*device, stream.get(), launch) : OwnedGraph();
    graph ? device->replay(graph.get(), stream.get()) : launch();
    device->read(sums.bytes().data(), result, sums.bytes().size(), stream.get());
    EXPECT_TRUE(sums == expectedSums(x)) << "offset " << offset;
  }
}

TEST_P(DeviceTest, WorksOnAfterTooLittleMemory) {
  EXPECT_ERROR(device->allocate(size_t{1} << 50), "memory");
  Executable executable(choice.device, build(rowSums("2", "64")));
  HostTensor x = HostTensor::random({I32, {2, 64}}, 0);
  EXPECT_TRUE(run(executable, {&x, 1})[0] == expectedSums(x));
}

/// The weights are constant, so they are read early. Each row takes an element that another
/// workgroup of the previous launch wrote.
TEST_P(DeviceTest, EachKernelWritesTheNextOnesActivations) {
  int64_t size = pick(2048, 64);
  Executable step(choice.device, build(concat("!w = tensor<", size, "x", size, "xf32> !v = tensor<",
                                              size, "xf32>", R"(
    func.func @step(%w: !w {warpfold.constant}, %x: !v) -> !v {
      %ones = arith.constant dense<1.0> : !v
      %y = linalg.matvec ins(%w, %x : !w, !v) outs(%ones : !v) -> !v
      return %y : !v
    })")));
  expectChainCounts(step, {reversal(size), HostTensor({F32, {size}})}, 1);
}

/// Each launch's result, transposed, is the next one's weights, which it may only prefetch.
TEST_P(DeviceTest, EachKernelWritesTheNextOnesWeights) {
  int64_t size = pick(128, 16);
  Executable step(choice.device, build(concat("!t = tensor<", size, "x", size, "xf32>", R"(
    func.func @step(%w: !t, %x: !t) -> !t {
      %ones = arith.constant dense<1.0> : !t
      %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
          affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
          ins(%x, %w : !t, !t) outs(%ones : !t) -> !t
      return %y : !t
    })")));
  expectChainCounts(step, {HostTensor({F32, {size, size}}), reversal(size)}, 0);
}

TEST_P(DeviceTest, CApiLoadsAndLaunches) {
  std::string file = serialize(build(rowSums("2", "?")));
  WarpfoldDevice *handle = wrap(choice.device);
  WarpfoldExecutable *executable = nullptr;
  EXPECT_FALSE(warpfoldLoad(handle, file.data(), file.size() - 1, &executable));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "damaged", warpfoldLastError());
  ASSERT_TRUE(warpfoldLoad(handle, file.data(), file.size(), &executable)) << warpfoldLastError();
  EXPECT_EQ(warpfoldArgumentCount(executable), 1U);
  EXPECT_EQ(warpfoldResultCount(executable), 1U);
  WarpfoldType type = {};
  ASSERT_TRUE(warpfoldArgumentType(executable, 0, &type));
  EXPECT_EQ(Shape(type.shape, type.shape + type.rank), (Shape{2, -1}));
  EXPECT_FALSE(warpfoldArgumentType(executable, 1, &type));

  int32_t x[] = {1, 2, 3, 4, 5, 6}, sums[2] = {};
  int64_t shape[] = {2, 3};
  WarpfoldArgument argument = {.element = WARPFOLD_I32, .rank = 2, .shape = shape};
  void *result = nullptr;
  WarpfoldCall call = {&argument, 1, &result, 1};
  ASSERT_TRUE(warpfoldResultType(executable, &call, 0, &type));
  EXPECT_EQ(Shape(type.shape, type.shape + type.rank), Shape{2});
  ASSERT_TRUE(warpfoldAllocate(handle, sizeof x, &argument.data) &&
              warpfoldAllocate(handle, sizeof sums, &result) &&
              warpfoldWrite(handle, argument.data, x, sizeof x, nullptr) &&
              warpfoldLaunch(executable, &call) &&
              warpfoldRead(handle, sums, result, sizeof sums, nullptr))
      << warpfoldLastError();
  EXPECT_EQ(sums[0], 6);
  EXPECT_EQ(sums[1], 15);

  argument.element = WARPFOLD_F32;
  EXPECT_FALSE(warpfoldLaunch(executable, &call));
  EXPECT_STREQ(warpfoldLastError(), "argument 0 is 2x3xf32, but @sums takes 2x?xi32");
  EXPECT_FALSE(warpfoldLaunch(executable, nullptr));
  warpfoldFree(handle, argument.data);
  warpfoldFree(handle, result);
  warpfoldUnload(executable);
  warpfoldCloseDevice(handle);
}

INSTANTIATE_TEST_SUITE_P(On, DeviceTest, testing::Values("simulator", "gpu"),
                         [](const auto &info) { return info.param; });

} // namespace
} // namespace warpfold
