// The launch plan and the workspace, seen through the calls that reach the vendor's library.
#include "Fixture.h"

#include <algorithm>

namespace warpfold {
namespace {

class ExecutableTest : public DoubleTest {
protected:
  /// The buffers of the latest launch of `kChain`.
  struct Buffers {
    uint64_t x, a, b, c, counters, y;
  };

  Buffers latest() const {
    auto at = [&](size_t launch, size_t argument) {
      return driver.launches[driver.launches.size() - 5 + launch].arguments[argument];
    };
    return {at(0, 0), at(0, 1), at(1, 1), at(2, 1), at(3, 1), at(4, 1)};
  }

  bool isZero(uint64_t address, size_t bytes) {
    std::vector<char> data(bytes);
    device->read(data.data(), std::bit_cast<void *>(address), bytes, nullptr);
    return std::ranges::count(data, 0) == std::ssize(data);
  }

  int64_t countCalls(const char *name) const { return std::ranges::count(driver.calls, name); }
};

TEST_F(ExecutableTest, ReusesTheSpaceOfDeadTemporaries) {
  Executable executable(device, plan(kChain));
  run(executable, floats(1000));
  Buffers buffers = latest();
  EXPECT_GE(buffers.b, buffers.a + 4000);
  EXPECT_EQ(buffers.c, buffers.a);
  EXPECT_LE(buffers.counters + 4000, buffers.a);
  EXPECT_TRUE(isZero(buffers.counters, 4000));
}

TEST_F(ExecutableTest, WarmLaunchOnlyLaunches) {
  Executable executable(device, plan(kChain));
  Invocation large(executable, floats(1000)), small(executable, floats(10));
  large.launch();
  driver.calls.clear();
  small.launch();
  large.launch();
  EXPECT_EQ(countCalls("launch"), 10);
  EXPECT_EQ(countCalls("allocate") + countCalls("fill") + countCalls("streamWait"), 0);
}

TEST_F(ExecutableTest, GrownWorkspaceHasZeroCounters) {
  Executable executable(device, plan(kChain));
  run(executable, floats(10));
  run(executable, floats(5000));
  EXPECT_TRUE(isZero(latest().counters, 20000));
  EXPECT_EQ(driver.allocations.size(), 1U);
}

TEST_F(ExecutableTest, EachStreamAndCaptureHasItsOwnWorkspace) {
  Executable executable(device, plan(kChain));
  Invocation invocation(executable, floats(100));
  OwnedStream one = makeStream(*device), two = makeStream(*device);
  std::vector<uint64_t> counters;
  auto launchOn = [&](Stream stream) {
    invocation.launch(stream);
    counters.push_back(latest().counters);
  };
  launchOn(one.get());
  launchOn(two.get());
  capture(*device, one.get(), [&] { launchOn(one.get()); });
  capture(*device, one.get(), [&] { launchOn(one.get()); });
  launchOn(one.get());
  for (size_t index = 0; index < 4; ++index)
    EXPECT_EQ(std::ranges::count(counters, counters[index]), index == 0 ? 2 : 1);
}

TEST_F(ExecutableTest, CaptureRecordsOnlyKernelsAndKeepsWhatItOutgrows) {
  Program program = plan(kChain);
  OwnedStream stream = makeStream(*device);
  std::optional<Executable> executable;
  uint64_t outgrown = 0;
  capture(*device, stream.get(), [&] {
    executable.emplace(device, program);
    Invocation(*executable, floats(10)).launch(stream.get());
    outgrown = latest().counters;
    Invocation(*executable, floats(5000)).launch(stream.get());
  });
  EXPECT_EQ(driver.captured, std::vector<std::string>(10, "launch"));
  EXPECT_NE(latest().counters, outgrown);
  EXPECT_TRUE(isZero(outgrown, 40));
}

TEST_F(ExecutableTest, UsesTheCallersWorkspace) {
  Executable executable(device, plan(kChain));
  Invocation invocation(executable, floats(1000));
  auto launch = [&](std::byte *data, size_t bytes) {
    executable.launch(invocation.arguments(), invocation.results(), nullptr, {data, bytes});
  };
  size_t bytes = executable.workspaceBytes(invocation.arguments(), invocation.results());
  DeviceMemory memory = makeMemory(*device, bytes);
  driver.calls.clear();
  launch(memory.get(), bytes);
  EXPECT_EQ(countCalls("allocate"), 0);
  auto first = reinterpret_cast<uintptr_t>(memory.get());
  EXPECT_EQ(latest().counters, first);
  EXPECT_LE(latest().b + 4000, first + bytes);
  EXPECT_ERROR(launch(memory.get(), bytes - 1), "but this launch needs");
  EXPECT_ERROR(launch(memory.get() + 16, bytes), "must be aligned to 256");
}

TEST_F(ExecutableTest, StagesUnalignedBuffersWithoutOverlappingTheCopy) {
  Executable executable(device, plan(kChain));
  Invocation invocation(executable, floats(101));
  int64_t shape[] = {100};
  Argument x{ElementType::F32, static_cast<float *>(invocation.arguments()[0].data) + 1, shape};
  void *y = static_cast<float *>(invocation.results()[0]) + 1;
  driver.calls.clear();
  executable.launch({&x, 1}, {&y, 1});
  EXPECT_EQ(latest().x % 16 + latest().y % 16, 0U);
  EXPECT_EQ(std::memcmp(std::bit_cast<void *>(latest().x), x.data, 400), 0);
  EXPECT_EQ(std::memcmp(std::bit_cast<void *>(latest().y), y, 400), 0);
  EXPECT_EQ(countCalls("copy"), 2);
  EXPECT_FALSE(driver.launches[0].overlap);
  EXPECT_EQ(driver.launches[1].overlap, isCuda());
}

TEST_F(ExecutableTest, WaitFirstKeepsOnlyTheFirstKernelFromOverlapping) {
  Executable executable(device, plan(kChain));
  Invocation invocation(executable, floats(4));
  executable.launch(invocation.arguments(), invocation.results(), nullptr, {}, /*waitFirst=*/true);
  EXPECT_FALSE(driver.launches.at(0).overlap);
  EXPECT_EQ(driver.launches.at(1).overlap, isCuda());
}

TEST_F(ExecutableTest, NamesTheArgumentThatDoesNotFit) {
  Executable executable(device, plan(kChain));
  Invocation invocation(executable, floats(4));
  void *data = invocation.arguments()[0].data;
  int64_t shape[] = {2, 2}, huge[] = {INT64_MAX / 2};
  auto launch = [&](Argument x) { executable.launch({&x, 1}, invocation.results()); };
  using enum ElementType;
  EXPECT_ERROR(launch({F16, data, {shape, 1}}), "argument 0 is 2xf16, but @chain takes ?xf32");
  EXPECT_ERROR(launch({F32, data, shape}), "argument 0 is 2x2xf32");
  EXPECT_ERROR(launch({F32, data, {shape, 1}, {shape, 1}}), "argument 0 has stride 2 along axis 0");
  EXPECT_ERROR(launch({F32, nullptr, {shape, 1}}), "argument 0 is a null pointer");
  EXPECT_ERROR(launch({F32, data, huge}), "overflows 64 bits");
  EXPECT_ERROR(executable.launch({}, invocation.results()), "takes 1 arguments, but got 0");
  EXPECT_ERROR(executable.launch(invocation.arguments(), {}), "has 1 results, but got 0");
  EXPECT_TRUE(driver.launches.empty());
}

TEST_F(ExecutableTest, ChecksAndConditionsGuardTheArithmeticBehindThem) {
  Executable executable(device, plan(R"(
    func.func @f(%n: index, %d: index) {
      %c0 = arith.constant 0 : index
      %positive = arith.cmpi sge, %n, %c0 : index
      cf.assert %positive, "n is negative"
      %divides = arith.cmpi ne, %d, %c0 : index
      %quotient = arith.ceildivsi %n, %d : index
      %square = arith.muli %quotient, %quotient : index
      warpfold.launch @kernels::@number workgroups(%square) if(%divides) (%n : index)
      return
    })"));
  auto launch = [&](int64_t n, uint64_t d) {
    Argument arguments[] = {{.element = ElementType::I64, .bits = static_cast<uint64_t>(n)},
                            {.element = ElementType::I64, .bits = d}};
    executable.launch(arguments, {});
  };
  launch(7, 0);
  launch(0, 2);
  EXPECT_ERROR(launch(-1, 2), "n is negative");
  EXPECT_ERROR(launch(-1, 2), "n is negative");
  EXPECT_ERROR(launch(1LL << 20, 1), "workgroups, and the limit is");
  EXPECT_ERROR(launch(1LL << 32, 1), "overflows 64 bits");
  EXPECT_TRUE(driver.launches.empty());
  launch(7, 2);
  EXPECT_EQ(driver.launches.at(0).workgroups, 16U);
}

TEST_F(ExecutableTest, HostArithmeticFollowsArith) {
  struct Case {
    const char *op;
    int forMinusSevenAndTwo;
  };
  const Case cases[] = {
      // clang-format off
      {"addi", -5}, {"subi", -9}, {"muli", -14}, {"divsi", -3}, {"divui", 124}, {"remsi", -1},
      {"remui", 1}, {"ceildivsi", -3}, {"ceildivui", 125}, {"floordivsi", -4}, {"minsi", -7},
      {"minui", 2}, {"maxsi", 2}, {"maxui", -7}, {"andi", 0}, {"ori", -5}, {"xori", -5},
      {"shli", -28}, {"shrsi", -2}, {"shrui", 62}, {"cmpi eq,", 0}, {"cmpi ne,", 1},
      {"cmpi slt,", 1}, {"cmpi sle,", 1}, {"cmpi sgt,", 0}, {"cmpi sge,", 0}, {"cmpi ult,", 0},
      {"cmpi ule,", 0}, {"cmpi ugt,", 1}, {"cmpi uge,", 1},
      // clang-format on
  };
  std::string host = "func.func @f(%a: i8, %b: i8) {\n%one = arith.constant 1 : index\n";
  for (const Case &each : cases)
    host += concat("%", &each - cases, " = arith.", each.op, " %a, %b : i8\n",
                   "warpfold.launch @kernels::@number workgroups(%one) (%", &each - cases,
                   std::string_view(each.op).starts_with("cmpi") ? " : i1)\n" : " : i8)\n");
  Executable executable(device, plan(host + "return }"));
  Argument arguments[] = {{.element = ElementType::I8, .bits = 249},
                          {.element = ElementType::I8, .bits = 2}};
  executable.launch(arguments, {});
  for (const Case &each : cases)
    EXPECT_EQ(driver.launches.at(&each - cases).arguments[0], each.forMinusSevenAndTwo & 255U)
        << each.op;
}

TEST_F(ExecutableTest, UploadsConstantsPacked) {
  Executable executable(device, plan(R"(
    func.func @f() {
      %one = arith.constant 1 : index
      %a = warpfold.constant dense<[1, -2, 3]> : tensor<3xi4> -> memref<3xi4>
      %b = warpfold.constant dense<[true, false, true]> : tensor<3xi1> -> memref<3xi1>
      %c = warpfold.constant dense<1.0> : tensor<2xf16> -> memref<2xf16>
      %d = warpfold.constant dense<true> : tensor<10xi1> -> memref<10xi1>
      warpfold.launch @kernels::@pointers workgroups(%one) (%a, %b : memref<3xi4>, memref<3xi1>)
      warpfold.launch @kernels::@pointers workgroups(%one) (%c, %d : memref<2xf16>, memref<10xi1>)
      return
    })"));
  executable.launch({}, {});
  auto bytesOf = [&](size_t launch, size_t argument, size_t count) {
    return std::string(std::bit_cast<char *>(driver.launches.at(launch).arguments[argument]),
                       count);
  };
  EXPECT_EQ(bytesOf(0, 0, 2), "\xe1\x03");
  EXPECT_EQ(bytesOf(0, 1, 1), "\x05");
  EXPECT_EQ(bytesOf(1, 0, 4), std::string("\0\x3c\0\x3c", 4));
  EXPECT_EQ(bytesOf(1, 1, 2), "\xff\x03");
}

} // namespace
} // namespace warpfold
