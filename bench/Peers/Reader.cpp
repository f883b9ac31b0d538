#include "Peers/Reader.h"

#include "Harness/Text.h"
#include "warpfold/Runtime/HostTensor.h"
#include "warpfold/Target/Target.h"

namespace warpfold::bench {
namespace {

constexpr int64_t kThreads = 256, kVectorBytes = 16;
constexpr int kLoadsPerThread[] = {2, 4, 8};
/// A thread reports when its words add up to this, which keeps the loads alive and checkable.
constexpr uint32_t kMarker = 0x12345678;

// Only a thread that writes waits for the previous launch, and one workgroup for the order of the
// stream. Loads past the end are clamped to it.
constexpr char kProgram[] = R"(module attributes {gpu.container_module} {
  func.func @read(%data: memref<?x4xi32> {warpfold.constant},
                  %found: memref<i32> {warpfold.written}) {
    %zero = arith.constant 0 : index
    %tile = arith.constant $TILE : index
    %vectors = memref.dim %data, %zero : memref<?x4xi32>
    %workgroups = arith.ceildivui %vectors, %tile : index
    warpfold.launch @kernels::@read workgroups(%workgroups)
        (%data, %found, %vectors : memref<?x4xi32>, memref<i32>, index)
    return
  }
  gpu.module @kernels {
    gpu.func @read(%data: !llvm.ptr<1>, %found: !llvm.ptr<1>, %vectors: i64) kernel attributes {
        warpfold.resources = #warpfold.resources<threads = $THREADS, overlap = $OVERLAP>} {
      $RELEASE
      %one = arith.constant 1 : i64
      %tile = arith.constant $TILE : i64
      %threads = arith.constant $THREADS : i64
      %marker = arith.constant $MARKER : i32
      %sum0 = arith.constant 0 : i32
      %threadIndex = gpu.thread_id x
      %workgroupIndex = gpu.block_id x
      %thread = arith.index_castui %threadIndex : index to i64
      %workgroup = arith.index_castui %workgroupIndex : index to i64
      %start = arith.muli %workgroup, %tile : i64
      %last = arith.subi %vectors, %one : i64
      %at0 = arith.addi %start, %thread : i64
      $LOADS
      $SUMS
      %end = arith.addi %start, %tile : i64
      %isLast = arith.cmpi uge, %end, %vectors : i64
      %isMarked = arith.cmpi eq, %sum$COUNT, %marker : i32
      %waits = arith.ori %isLast, %isMarked : i1
      scf.if %waits {
        $AWAIT
        scf.if %isMarked {
          llvm.store %marker, %found : i32, !llvm.ptr<1>
        }
      }
      gpu.return
    }
  }
})";

constexpr char kLoad[] = R"(
      %clamped$I = arith.minui %at$I, %last : i64
      %address$I = llvm.getelementptr %data[%clamped$I]
          : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, vector<4xi32>
      %vector$I = warpfold.stream_load %address$I : vector<4xi32>
      %at$NEXT = arith.addi %at$I, %threads : i64)";

constexpr char kSum[] = R"(
      %word$I = vector.extract %vector$VECTOR[$WORD] : i32 from vector<4xi32>
      %sum$NEXT = arith.addi %sum$I, %word$I : i32)";

std::string writeSource(int loadCount, bool overlap) {
  std::string loads, sums;
  for (int i = 0; i < loadCount; ++i)
    loads += substitute(kLoad, {{"$I", concat(i)}, {"$NEXT", concat(i + 1)}});
  for (int i = 0; i < 4 * loadCount; ++i)
    sums += substitute(kSum, {{"$I", concat(i)},
                              {"$NEXT", concat(i + 1)},
                              {"$VECTOR", concat(i / 4)},
                              {"$WORD", concat(i % 4)}});
  return substitute(kProgram, {{"$TILE", concat(kThreads * loadCount)},
                               {"$THREADS", concat(kThreads)},
                               {"$MARKER", concat(kMarker)},
                               {"$COUNT", concat(4 * loadCount)},
                               {"$OVERLAP", overlap ? "true" : "false"},
                               {"$RELEASE", overlap ? "warpfold.release_next" : ""},
                               {"$AWAIT", overlap ? "warpfold.await_previous" : ""},
                               {"$LOADS", loads},
                               {"$SUMS", sums}});
}

} // namespace

Reader::Reader(const Rig &rig, ThreadPool &pool, const CompileOptions &given)
    : rig(rig), found(makeMemory(rig.device(), sizeof kMarker)) {
  CompileOptions options{.target = given.target, .simulatorOnly = given.simulatorOnly};
  std::vector<std::future<Program>> programs;
  for (int loads : kLoadsPerThread)
    if (programs.empty() || !rig.isSimulator())
      programs.push_back(pool.submit([=] {
        return compile(writeSource(loads, findTarget(options.target)->hasOverlap), "read", options)
            .program;
      }));
  for (auto &program : programs)
    check(*kernels.emplace_back(std::make_unique<Executable>(rig.shareDevice(), program.get())));
}

void Reader::launch(Executable &kernel, std::byte *data, int64_t bytes) {
  int64_t shape[] = {bytes / kVectorBytes, 4};
  Argument arguments[] = {{ElementType::I32, data, shape}, {ElementType::I32, found.get()}};
  kernel.launch(arguments, {}, rig.stream());
}

void Reader::check(Executable &kernel) {
  constexpr int64_t kBytes = 3 * kThreads * 8 * kVectorBytes, kNowhere = -1;
  Device &device = rig.device();
  DeviceMemory data = makeMemory(device, kBytes);
  for (int64_t at : {int64_t(0), kBytes / 2 + 4, kBytes - 4, kNowhere}) {
    device.fill(data.get(), 0, kBytes, rig.stream());
    device.fill(found.get(), 0, sizeof kMarker, rig.stream());
    if (at != kNowhere)
      device.write(data.get() + at, &kMarker, sizeof kMarker, rig.stream());
    device.synchronize(rig.stream());
    launch(kernel, data.get(), kBytes);
    uint32_t seen = 0;
    device.read(&seen, found.get(), sizeof seen, rig.stream());
    if ((seen == kMarker) != (at != kNowhere))
      throw Error("the read-only kernel does not read what it is given");
  }
}

void Reader::reserve(size_t bytes) {
  if (bytes <= memoryBytes)
    return;
  HostTensor random = HostTensor::random({ElementType::I32, {1 << 14}}, 0);
  bytes = std::max(bytes, random.bytes().size());
  memory.reset();
  memoryBytes = 0;
  memory = makeMemory(rig.device(), bytes);
  memoryBytes = bytes;
  rig.device().write(memory.get(), random.bytes().data(), random.bytes().size(), rig.stream());
  rig.replicate(memory.get(), random.bytes().size(), bytes);
  rig.device().synchronize(rig.stream());
}

Timer Reader::time(int64_t bytes) {
  constexpr int64_t kAlignment = 512;
  bytes = std::max<int64_t>((bytes + kAlignment - 1) / kAlignment, 1) * kAlignment;
  reserve(bytes * rig.rotation(bytes).copies);
  auto makeTimer = [&](Executable &kernel, Effort effort) {
    Call call = [=, this, &kernel](int64_t copy) {
      launch(kernel, memory.get() + copy * bytes, bytes);
    };
    return Timer(rig, call, rig.rotation(bytes, effort));
  };
  std::map<double, Executable *> bySpeed;
  for (const auto &kernel : kernels)
    bySpeed[kernels.size() > 1 ? makeTimer(*kernel, Effort::Quick).fastest(2) : 0] = kernel.get();
  return makeTimer(*bySpeed.begin()->second, Effort::Full);
}

double Reader::measureCeiling() {
  int64_t bytes = rig.isSimulator()
                      ? 1 << 20
                      : std::min<int64_t>(1 << 30, rig.device().info().memoryBytes / 16);
  return double(bytes) / time(bytes).median(kSamples);
}

} // namespace warpfold::bench
