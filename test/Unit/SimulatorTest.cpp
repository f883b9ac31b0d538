// The simulator catches wrong kernels.
#include "TestKernel.h"

using namespace warpfold;
using enum ElementType;

namespace {

const std::string kShared = "%shared = warpfold.shared_memory\n";

class Faults : public KernelTest {
protected:
  void expectFault(const TestKernel &kernel, std::string_view part) {
    try {
      run(kernel, {zeros(I32, 100), zeros(I32, 256)});
      ADD_FAILURE() << "no fault was reported";
    } catch (const Error &error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(part), std::string(error.what()));
    }
  }
};

TEST_P(Faults, GlobalAccessOutOfBounds) {
  expectFault({store("%id", "%b0", "%id"), 2},
              "kernel test: thread 36 of workgroup 1 writes 4 bytes at offset 400 of buffer 0, out "
              "of bounds: it has 400 bytes");
  expectFault(
      {concat("%before = arith.subi %id, %c1 : i32\n", address("%p", "%b1", "%before", "i32"),
              "%v = warpfold.stream_load %p : i32\n", store("%v", "%b0", "%id"))},
      "thread 0 of workgroup 0 reads 4 bytes at offset -4 of buffer 1, out of bounds");
}

TEST_P(Faults, MisalignedAccess) {
  expectFault(
      {concat(address("%p", "%b1", "%c1", "i32"), "%v = warpfold.stream_load %p : vector<2xi32>\n",
              store("%v", "%b0", "%c0", "vector<2xi32>"))},
      "misaligned: the access needs a multiple of 8");
  expectFault({concat(kShared, address("%p", "%shared", "%c2", "i8"),
                      "llvm.store %id, %p : i32, !llvm.ptr<3>"),
               1, 64, ", sharedBytes = 16"},
              "offset 2 of shared memory, misaligned");
}

TEST_P(Faults, SharedAccessOutOfBounds) {
  expectFault(
      {kShared + store("%id", "%shared", "%id"), 1, 64, ", sharedBytes = 252"},
      "thread 63 of workgroup 0 writes 4 bytes at offset 252 of shared memory, out of bounds");
}

TEST_P(Faults, DivergentBarrier) {
  expectFault({"%low = arith.cmpi ult, %id, %c64 : i32\nscf.if %low { gpu.barrier }", 1, 128},
              "diverges: it has exited while thread 0 of workgroup 0 is at a barrier");
}

TEST_P(Faults, DivergentShuffle) {
  expectFault({concat("%low = arith.cmpi ult, %id, %c5 : i32\nscf.if %low {\n",
                      "%v, %ok = gpu.shuffle xor %id, %c1, %width : i32\n",
                      store("%v", "%b0", "%id"), "}")},
              "thread 5 of workgroup 0 diverges");
}

TEST_P(Faults, AMissingBarrierReadsPoison) {
  std::string body =
      concat(kShared, store("%id", "%shared", "%id"), "%other = arith.xori %id, %c64 : i32\n",
             load("%v", "%shared", "%other"), store("%v", "%b0", "%id"));
  HostTensor out = run({body, 1, 128, ", sharedBytes = 512"}, {zeros(I32, 128)})[0];
  EXPECT_EQ(std::min(out.get(0), out.get(64)), -1);
}

TEST_P(Faults, WorkgroupsRunOutOfOrder) {
  // Each workgroup takes a ticket, which would be a race on a GPU.
  std::string body =
      concat("%first = arith.cmpi eq, %thread, %c0 : i32\nscf.if %first {\n",
             load("%ticket", "%b0", "%c0"), "%next = arith.addi %ticket, %c1 : i32\n",
             store("%next", "%b0", "%c0"), store("%workgroup", "%b1", "%ticket"), "}");
  HostTensor out = run({body, 50}, {zeros(I32, 1), zeros(I32, 50)})[1];
  std::vector<double> order(50);
  for (int64_t i = 0; i < out.size(); ++i)
    order[i] = out.get(i);
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  for (int64_t i = 0; i < out.size(); ++i)
    EXPECT_EQ(order[i], i);
}

TEST_P(Faults, DivisionsThatTrapOnTheHostDoNot) {
  HostTensor divisors = zeros(I32, 64);
  divisors.set(1, -1);
  divisors.set(2, 2);
  std::string body = concat(load("%d", "%b0", "%id"), "%least = arith.constant -2147483648 : i32\n",
                            "%q = arith.divsi %least, %d : i32\n", store("%q", "%b0", "%id"));
  EXPECT_EQ(run({body}, {divisors})[0].get(2), -(1 << 30));
}

class NvidiaFaults : public Faults {};

TEST_P(NvidiaFaults, AccessBeforeTheWait) {
  expectFault({store("%id", "%b1", "%id") + "warpfold.await_previous", 1, 64, ", overlap = true"},
              "writes 4 bytes at offset");
  expectFault({load("%v", "%b0", "%c3") + "warpfold.await_previous\n" + store("%v", "%b1", "%id"),
               1, 64, ", overlap = true"},
              "reads 4 bytes at offset 12 of buffer 0 before waiting for the previous kernel");
}

TEST_P(NvidiaFaults, SendToAMailboxThatMayNotBeOpen) {
  expectFault({concat(kShared, "warpfold.send %id, %shared, %shared, %c1\n"), 2, 64,
               ", sharedBytes = 16, cluster = 2"},
              "mailbox that may not be open yet");
}

TEST_P(NvidiaFaults, MailboxThatGetsTooFewBytes) {
  expectFault({concat(kShared, R"(
                 warpfold.open_mailbox %shared
                 warpfold.cluster_arrive
                 warpfold.cluster_wait
                 %isFirst = arith.cmpi ult, %thread, %c1 : i32
                 scf.if %isFirst {
                   warpfold.expect_bytes %shared, %c2
                 }
                 warpfold.await_mailbox %shared
                 )"),
               2, 64, ", sharedBytes = 16, cluster = 2"},
              "did not get the bytes it expects");
}

TEST_P(NvidiaFaults, ACopyThatIsStillPendingHasNotLanded) {
  std::string body = concat(kShared, store("%c7", "%shared", "%c0"), R"(
    warpfold.copy_async %b0, %shared
    warpfold.commit_copies
    warpfold.await_copies 1
    )",
                            load("%v", "%shared", "%c0"), store("%v", "%b1", "%id"));
  EXPECT_EQ(run({body, 1, 32, ", sharedBytes = 16"}, {zeros(I32, 4), zeros(I32, 32)})[1].get(0),
            -1);
}

INSTANTIATE_TEST_SUITE_P(On, Faults, testing::Values("sm_90", "gfx942"), KernelTest::nameOf);
INSTANTIATE_TEST_SUITE_P(On, NvidiaFaults, testing::Values("sm_90"), KernelTest::nameOf);

} // namespace
