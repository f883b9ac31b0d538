// What each device op computes, on every target.
#include "TestKernel.h"

using namespace warpfold;
using enum ElementType;

namespace {

class DeviceOps : public KernelTest {
protected:
  DeviceOps() { alsoAssemble = true; }
};

TEST_P(DeviceOps, ShufflesReadTheNamedLaneOrTheirOwn) {
  int64_t width = target().warpSize, threads = 128;
  std::vector<std::pair<std::string, int64_t>> shuffles;
  for (int64_t mask = 1; mask < width; ++mask)
    shuffles.emplace_back("xor", mask);
  for (const char *mode : {"up", "down", "idx"})
    for (int64_t offset : {int64_t{1}, int64_t{5}, width - 1})
      shuffles.emplace_back(mode, offset);
  std::string body;
  for (int64_t i = 0; const auto &[mode, offset] : shuffles) {
    body += concat("%v", i, ", %ok", i, " = gpu.shuffle ", mode, " %id, %c", offset,
                   ", %width : i32\n", "%row", i, " = arith.constant ", i * threads, " : i32\n",
                   "%at", i, " = arith.addi %row", i, ", %id : i32\n",
                   store(concat("%v", i), "%b0", concat("%at", i)));
    ++i;
  }
  HostTensor out = run({body, 1, threads}, {zeros(I32, threads * std::ssize(shuffles))})[0];
  for (int64_t at = 0; at < out.size(); ++at) {
    auto [mode, offset] = shuffles[at / threads];
    int64_t thread = at % threads, lane = thread % width;
    int64_t source = mode == "xor"    ? lane ^ offset
                     : mode == "up"   ? lane - offset
                     : mode == "down" ? lane + offset
                                      : offset;
    ASSERT_EQ(out.get(at), source >= 0 && source < width ? thread - lane + source : thread)
        << mode << " " << offset << " in thread " << thread;
  }
}

TEST_P(DeviceOps, StreamLoadsOfEveryWidthCopy) {
  for (auto [type, bytes] :
       {std::pair{"i8", 1}, {"i16", 2}, {"i32", 4}, {"vector<2xi32>", 8}, {"vector<4xi32>", 16}}) {
    HostTensor in = HostTensor::random({I8, {64 * bytes}}, 1);
    std::string body =
        concat(address("%p", "%b0", "%id", type), "warpfold.prefetch %p\n",
               "%v = warpfold.stream_load %p : ", type, "\n", store("%v", "%b1", "%id", type));
    EXPECT_EQ(run({body}, {in, zeros(I8, in.size())})[1], in) << type;
  }
}

/// Lays matrices out as the target table says, and expects their product.
TEST_P(DeviceOps, MatrixUnitMatchesTheTargetTable) {
  using enum MatrixUnit::Axis;
  for (ElementType element : {F16, BF16, I8}) {
    const MatrixUnit &unit = *target().findMatrixUnit(bitWidth(element));
    auto lhs = [](Point p) { return (p[Row] * 7 + p[Depth] * p[Depth] * 3) % 23 - 11; };
    auto rhs = [](Point p) { return (p[Column] * p[Depth] * 5 + p[Column] + p[Depth]) % 19 - 9; };
    auto start = [](Point p) { return p[Row] * 16 + p[Column]; };
    auto product = [&](Point p) {
      int64_t sum = start(p);
      for (p[Depth] = 0; p[Depth] < unit.lhs.tileSize(Depth); ++p[Depth])
        sum += lhs(p) * rhs(p);
      return sum;
    };
    std::vector<std::string> types;
    auto fragments = [&](const Layout &layout, ElementType type, auto valueAt) {
      int64_t count = countOf(layout.registers);
      types.push_back(concat("vector<", count, "x", typeName(type), ">"));
      HostTensor tensor = zeros(type, count * target().warpSize);
      for (int64_t i = 0; i < tensor.size(); ++i) {
        Point point = pointOf(layout.registers, i % count, 3);
        for (int axis = 0; int64_t step : pointOf(layout.lanes, i / count, 3))
          point[axis++] += step;
        tensor.set(i, static_cast<double>(valueAt(point)));
      }
      return tensor;
    };
    ElementType sum = element == I8 ? I32 : F32;
    std::vector buffers{fragments(unit.lhs, element, lhs), fragments(unit.rhs, element, rhs),
                        fragments(unit.accumulator, sum, start)};
    std::string body =
        concat(load("%a", "%b0", "%id", types[0]), load("%b", "%b1", "%id", types[1]),
               load("%c", "%b2", "%id", types[2]), "%d = warpfold.mma %a, %b, %c : ", types[0],
               ", ", types[1], ", ", types[2], "\n", store("%d", "%b2", "%id", types[2]));
    EXPECT_EQ(run({body, 1, target().warpSize}, buffers)[2],
              fragments(unit.accumulator, sum, product))
        << typeName(element);
  }
}

/// On AMD this is one packed instruction.
TEST_P(DeviceOps, DotProductOfTwoHalves) {
  const char *pair = "vector<2xf16>";
  std::string body = load("%x", "%b0", "%id", pair) + load("%y", "%b1", "%id", pair) +
                     load("%sum0", "%b2", "%id", "f32");
  for (int i : {0, 1}) {
    for (const char *name : {"%x", "%y"})
      body += concat(name, "h", i, " = vector.extract ", name, "[", i, "] : f16 from ", pair, "\n",
                     name, i, " = arith.extf ", name, "h", i, " : f16 to f32\n");
    body += concat("%sum", i + 1, " = math.fma %x", i, ", %y", i, ", %sum", i,
                   " fastmath<contract> : f32\n");
  }
  HostTensor x = HostTensor::random({F16, {128}}, 1), y = HostTensor::random({F16, {128}}, 2);
  HostTensor sums = HostTensor::random({F32, {64}}, 3);
  HostTensor out = run({body + store("%sum2", "%b2", "%id", "f32")}, {x, y, sums})[2];
  for (int64_t i = 0; i < out.size(); ++i)
    ASSERT_NEAR(out.get(i),
                sums.get(i) + x.get(2 * i) * y.get(2 * i) + x.get(2 * i + 1) * y.get(2 * i + 1),
                5e-7);
}

TEST_P(DeviceOps, DotProductOfFourBytes) {
  std::string body =
      load("%x", "%b0", "%id") + load("%y", "%b1", "%id") + "%sum0 = arith.addi %id, %c1 : i32\n";
  for (int i = 0; i < 4; ++i) {
    for (const char *name : {"%x", "%y"})
      body += concat(name, "s", i, " = arith.shrui ", name, ", %c", 8 * i, " : i32\n", name, "b", i,
                     " = arith.trunci ", name, "s", i, " : i32 to i8\n", name, i, " = arith.extsi ",
                     name, "b", i, " : i8 to i32\n");
    body += concat("%p", i, " = arith.muli %x", i, ", %y", i, " : i32\n%sum", i + 1,
                   " = arith.addi %sum", i, ", %p", i, " : i32\n");
  }
  HostTensor x = HostTensor::random({I8, {256}}, 1), y = HostTensor::random({I8, {256}}, 2);
  HostTensor out = run({body + store("%sum4", "%b2", "%id")}, {x, y, zeros(I32, 64)})[2];
  for (int64_t id = 0; id < out.size(); ++id) {
    auto expected = static_cast<double>(id + 1);
    for (int64_t i = 4 * id; i < 4 * id + 4; ++i)
      expected += x.get(i) * y.get(i);
    ASSERT_EQ(out.get(id), expected);
  }
}

TEST_P(DeviceOps, TheLastArrivalSeesTheOthersAndResetsTheCounter) {
  std::string body = concat("%first = arith.cmpi eq, %thread, %c0 : i32\nscf.if %first {\n",
                            store("%workgroup", "%b0", "%workgroup"), R"(
    %earlier = warpfold.arrive %b1, %c37
    %arrived = arith.addi %earlier, %c1 : i32
    %last = arith.cmpi eq, %arrived, %c37 : i32
    scf.if %last {
      %total = scf.for %i = %c0 to %c37 step %c1 iter_args(%sum = %c0) -> i32 : i32 {
        )",
                            load("%part", "%b0", "%i"), R"(
        %next = arith.addi %sum, %part : i32
        scf.yield %next : i32
      }
      )",
                            store("%total", "%b1", "%c1"), "}\n}");
  HostTensor out = run({body, 37}, {zeros(I32, 37), zeros(I32, 2)})[1];
  EXPECT_EQ(out.get(0), 0);
  EXPECT_EQ(out.get(1), 37 * 36 / 2);
}

TEST_P(DeviceOps, ABarrierPublishesSharedMemory) {
  std::string body =
      concat("%shared = warpfold.shared_memory\n", store("%id", "%shared", "%thread"),
             "gpu.barrier\n%other = arith.xori %thread, %c64 : i32\n",
             load("%v", "%shared", "%other"), store("%v", "%b0", "%id"));
  HostTensor out = run({body, 3, 128, ", sharedBytes = 512"}, {zeros(I32, 384)})[0];
  for (int64_t id = 0; id < out.size(); ++id)
    ASSERT_EQ(out.get(id), id ^ 64);
}

class NvidiaOps : public DeviceOps {
  void SetUp() override {
    KernelTest::SetUp();
    if (target().maxCluster == 1)
      GTEST_SKIP() << "the GPU has no clusters";
  }
};

TEST_P(NvidiaOps, AwaitedCopiesHaveLanded) {
  const char *type = "vector<4xi32>";
  HostTensor in = HostTensor::random({I32, {256}}, 1);
  std::string body =
      concat("%shared = warpfold.shared_memory\n", address("%from", "%b0", "%id", type),
             address("%to", "%shared", "%id", type), R"(
    warpfold.release_next
    warpfold.copy_async %from, %to
    warpfold.commit_copies
    warpfold.commit_copies
    warpfold.await_previous
    warpfold.await_copies 1
    )",
             load("%v", "%shared", "%id", type), store("%v", "%b1", "%id", type));
  EXPECT_EQ(
      run({body, 1, 64, ", sharedBytes = 1024, overlap = true", true}, {in, zeros(I32, 256)})[0],
      in);
}

TEST_P(NvidiaOps, WorkgroupsOfAClusterSendToEachOther) {
  std::string body = concat(R"(
    %shared = warpfold.shared_memory
    %mailbox = llvm.getelementptr %shared[64] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i32
    %own = llvm.getelementptr %shared[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
    %bytes = arith.constant 256 : i32
    %isFirst = arith.cmpi ult, %thread, %c1 : i32
    scf.if %isFirst {
      warpfold.open_mailbox %mailbox
    }
    warpfold.cluster_arrive
    warpfold.cluster_wait
    scf.if %isFirst {
      warpfold.expect_bytes %mailbox, %bytes
    }
    %rank = arith.andi %workgroup, %c3 : i32
    %other = arith.xori %rank, %c2 : i32
    warpfold.send %id, %own, %mailbox, %other
    warpfold.await_mailbox %mailbox
    %v = llvm.load %own : !llvm.ptr<3> -> i32
    )",
                            store("%v", "%b0", "%id"));
  HostTensor out = run({body, 12, 64, ", sharedBytes = 272, cluster = 4"}, {zeros(I32, 768)})[0];
  for (int64_t id = 0; id < out.size(); ++id)
    ASSERT_EQ(out.get(id), id ^ 128);
}

std::vector<std::string> everyPlatform() {
  std::vector<std::string> names = targetNames();
  names.emplace_back("gpu");
  return names;
}

INSTANTIATE_TEST_SUITE_P(On, DeviceOps, testing::ValuesIn(everyPlatform()), KernelTest::nameOf);
INSTANTIATE_TEST_SUITE_P(On, NvidiaOps, testing::Values("sm_90", "sm_120", "gpu"),
                         KernelTest::nameOf);

} // namespace
