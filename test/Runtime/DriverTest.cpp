// What the runtime asks of a vendor's library.
#include "Fixture.h"
#include "warpfold/Compiler/DeviceChoice.h"

namespace warpfold {
namespace {

using DriverTest = DoubleTest;

TEST_F(DriverTest, DescribesTheDevice) {
  const DeviceInfo &info = device->info();
  EXPECT_EQ(info.name, "Test Double");
  EXPECT_EQ(info.target, fake::kTarget);
  EXPECT_EQ(info.driver, isCuda() ? "CUDA 12.4" : "HIP 7.1");
  EXPECT_EQ(info.multiprocessors, 7);
  EXPECT_EQ(info.l2Bytes, 4096);
  EXPECT_ERROR(open(2), "device 2; this machine has 2");
}

TEST_F(DriverTest, AutoTakesTheGpuOnlyIfItRunsTheTarget) {
  EXPECT_EQ(chooseDevice(isCuda() ? "CUDA:1" : "hip:1").device->info().ordinal, 1);
  EXPECT_EQ(chooseDevice(isCuda() ? "cuda" : "hip").target, fake::kTarget);
  EXPECT_EQ(chooseDevice("auto", fake::kTarget).device->info().kind, fake::kKind);
  if (!isCuda())
    return;
  EXPECT_EQ(chooseDevice("auto", "sm_80").device->info().kind, DeviceKind::Cuda);
  DeviceChoice choice = chooseDevice("auto", "sm_100");
  EXPECT_EQ(choice.device->info().kind, DeviceKind::Simulator);
  EXPECT_EQ(choice.notice, "using the simulator (Test Double (sm_90) cannot run code for sm_100)");
}

TEST_F(DriverTest, RefusesCodeForAnotherChip) {
  Program program = plan(kChain);
  program.target = isCuda() ? "sm_100" : "gfx1100";
  EXPECT_ERROR(Executable(device, program), concat("compile it for ", fake::kTarget));
}

TEST_F(DriverTest, RefusesDamagedCode) {
  Program program = plan(kChain);
  program.code.assembly = "";
  program.code.binary = std::string(256, 'x');
  EXPECT_ERROR(Executable(device, program), "ModuleLoadData failed");
}

TEST_F(DriverTest, LeavesTheCallersDeviceCurrent) {
  driver.current = 0;
  std::shared_ptr<Device> second = open(1);
  makeMemory(*second, 16);
  EXPECT_EQ(driver.current, 0);
}

TEST_F(DriverTest, ReportsTooLittleMemory) {
  EXPECT_ERROR(device->allocate(fake::kMemoryBytes + 1), "out of device memory");
}

TEST_F(DriverTest, LaunchesWithTheKernelsResources) {
  Executable executable(device, plan(kChain, isCuda() ? ", sharedBytes = 100000, cluster = 16"
                                                      : ", sharedBytes = 60000"));
  OwnedStream stream = makeStream(*device);
  Invocation(executable, floats(100)).launch(stream.get());
  ASSERT_EQ(driver.launches.size(), 5U);
  const fake::Launched &first = driver.launches[0];
  EXPECT_EQ(first.kernel, "pointers");
  EXPECT_EQ(first.workgroups, 16U);
  EXPECT_EQ(first.threads, 64U);
  EXPECT_EQ(first.sharedBytes, isCuda() ? 100000U : 60000U);
  EXPECT_EQ(first.cluster, isCuda() ? 16U : 1U);
  EXPECT_EQ(first.overlap, isCuda());
  EXPECT_EQ(first.stream, stream.get());
}

/// Makes every call that the runtime has, failing each in turn.
TEST_F(DriverTest, ReportsTheFailureOfEveryCall) {
  Program program = plan(kChain);
  auto session = [&] {
    std::shared_ptr<Device> gpu = open(1);
    Executable executable(gpu, program);
    Invocation invocation(executable, floats(100));
    OwnedStream stream = makeStream(*gpu);
    OwnedEvent start = makeEvent(*gpu), end = makeEvent(*gpu);
    OwnedGraph graph = capture(*gpu, stream.get(), [&] { invocation.launch(stream.get()); });
    gpu->record(start.get(), stream.get());
    gpu->replay(graph.get(), stream.get());
    gpu->record(end.get(), stream.get());
    EXPECT_DOUBLE_EQ(gpu->elapsedSeconds(start.get(), end.get()), 2e-3);
    gpu->copy(invocation.results()[0], invocation.arguments()[0].data, 400, stream.get());
    EXPECT_EQ(invocation.outputs(stream.get()), floats(100));
  };
  driver = {};
  session();
  const std::vector<std::string> calls = driver.calls;

  // Releasing and restoring have nobody to report to, and a cubin has the PTX behind it.
  auto isRelease = [](std::string_view call) {
    return call.ends_with("Destroy") || call == "free" || call == "moduleUnload";
  };
  auto isScope = [](std::string_view call) {
    return call.starts_with("context") || call.starts_with("current") || call == "captureModeSwap";
  };
  for (size_t position = 0; position < calls.size(); ++position) {
    const std::string &call = calls[position];
    SCOPED_TRACE(concat("call ", position, ", ", call));
    driver = {.failAt = position};
    std::string error = errorOf(session);
    if (isRelease(call) || (isScope(call) && error == "no error") ||
        (isCuda() && call == "moduleLoad")) {
      EXPECT_EQ(error, "no error");
      continue;
    }
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "injected failure", error);
    EXPECT_TRUE(isScope(call) || (driver.allocations.empty() && driver.objects.empty()));
  }
  driver = {};
}

} // namespace
} // namespace warpfold
