#include "warpfold/Simulator/Simulator.h"

#include "HostKernel.h"
#include "Launch.h"
#include "warpfold/Target/Target.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <unistd.h>

namespace warpfold {
namespace simulator {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::vector<std::function<void()>>;

constexpr std::align_val_t kAlignment{256};

/// A smaller launch ends sooner than optimizing it, or starting host threads for it, would.
bool isLarge(uint64_t threads, std::span<const BufferBounds> buffers) {
  uint64_t bytes = 0;
  for (const BufferBounds &buffer : buffers)
    bytes += buffer.bytes;
  return threads > (1 << 17) || bytes > (2 << 20);
}

/// Work runs at once unless its stream is being captured, so streams are only names.
class Simulator : public Device {
public:
  explicit Simulator(const SimulatorOptions &options)
      : seed(options.seed),
        hostThreads(llvm::hardware_concurrency(options.threads).compute_thread_count()) {
    about.name = "simulator";
    about.multiprocessors = hostThreads;
    about.memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  }

  const DeviceInfo &info() const override { return about; }

  void *allocate(size_t bytes) override {
    bool fits = bytes <= static_cast<size_t>(about.memoryBytes);
    if (void *memory = fits ? operator new(bytes, kAlignment, std::nothrow) : nullptr)
      return memory;
    throw Error("too little device memory: the simulator cannot allocate ", bytes, " bytes");
  }
  void free(void *memory) noexcept override { operator delete(memory, kAlignment); }

  void write(void *to, const void *host, size_t bytes, Stream) override { move(to, host, bytes); }
  void read(void *host, const void *from, size_t bytes, Stream) override {
    move(host, from, bytes);
  }
  void copy(void *to, const void *from, size_t bytes, Stream stream) override {
    queue(stream, [=] { move(to, from, bytes); });
  }
  void fill(void *to, uint8_t byte, size_t bytes, Stream stream) override {
    queue(stream, [=] { std::fill_n(static_cast<uint8_t *>(to), bytes, byte); });
  }

  Stream createStream() override { return reinterpret_cast<Stream>(new char); }
  void destroy(Stream stream) noexcept override { delete reinterpret_cast<char *>(stream); }
  void synchronize(Stream) override {}

  Event createEvent() override { return reinterpret_cast<Event>(new Clock::time_point); }
  void destroy(Event event) noexcept override { delete &timeOf(event); }
  void record(Event event, Stream stream) override {
    queue(stream, [=] { timeOf(event) = Clock::now(); });
  }
  double elapsedSeconds(Event start, Event end) override {
    return std::chrono::duration<double>(timeOf(end) - timeOf(start)).count();
  }

  void beginCapture(Stream stream) override {
    std::lock_guard lock(mutex);
    if (!captures.try_emplace(stream, Capture{++captureCount}).second)
      throw Error("the stream is already being captured");
  }
  Graph endCapture(Stream stream) override {
    std::lock_guard lock(mutex);
    auto capture = captures.extract(stream);
    if (!capture)
      throw Error("the stream is not being captured");
    return reinterpret_cast<Graph>(new Work(std::move(capture.mapped().work)));
  }
  uint64_t captureId(Stream stream) override {
    std::lock_guard lock(mutex);
    auto capture = captures.find(stream);
    return capture == captures.end() ? 0 : capture->second.id;
  }
  void replay(Graph graph, Stream stream) override {
    for (const auto &step : *reinterpret_cast<Work *>(graph))
      queue(stream, step);
  }
  void destroy(Graph graph) noexcept override { delete reinterpret_cast<Work *>(graph); }

  std::unique_ptr<Module> load(const Program &program) override;

  void queue(Stream stream, const std::function<void()> &step) {
    {
      std::lock_guard lock(mutex);
      if (auto capture = captures.find(stream); capture != captures.end())
        return capture->second.work.push_back(step);
    }
    step();
  }

  /// Each launch takes the next, so that a repeated launch runs in another order.
  std::atomic<uint64_t> seed;
  const unsigned hostThreads;

private:
  struct Capture {
    uint64_t id;
    Work work;
  };

  static void move(void *to, const void *from, size_t bytes) {
    if (bytes)
      std::memmove(to, from, bytes);
  }
  static Clock::time_point &timeOf(Event event) {
    return *reinterpret_cast<Clock::time_point *>(event);
  }

  DeviceInfo about;
  std::mutex mutex;
  std::map<Stream, Capture> captures;
  uint64_t captureCount = 0;
};

/// What a kernel leaves in its counters would spoil only some later launch.
void checkLeftZeroed(const Kernel &kernel, std::span<const BufferBounds> buffers) {
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    llvm::StringRef bytes(reinterpret_cast<const char *>(buffer.address),
                          buffer.isZeroed ? buffer.bytes : 0);
    if (size_t offset = bytes.find_first_not_of('\0'); offset != llvm::StringRef::npos)
      throw Error("kernel ", kernel.name, " leaves a counter set, at offset ", offset,
                  " of buffer ", number);
  }
}

/// Compiles each kernel for the host when it is first launched.
class SimulatedModule : public Module {
public:
  SimulatedModule(Simulator &device, const Program &program, const Target &target)
      : device(device), target(target), bitcode(program.code.bitcode), kernels(program.kernels) {}

  void launch(uint32_t kernel, uint32_t workgroups, std::span<const uint64_t> arguments,
              std::span<const BufferBounds> buffers, bool, Stream stream) override {
    checkLaunch(kernels.at(kernel), workgroups);
    device.queue(stream, [=, this, arguments = std::vector(arguments.begin(), arguments.end()),
                          buffers = std::vector(buffers.begin(), buffers.end())] {
      const Kernel &facts = kernels[kernel];
      bool large = isLarge(uint64_t{workgroups} * facts.threads, buffers);
      const HostKernel &code = compile(kernel, large);
      runGrid({facts, target.name, static_cast<uint32_t>(target.warpSize), arguments, buffers,
               code.entry, code.stackBytes, code.sharesProgress},
              workgroups / facts.cluster, device.seed++, large ? device.hostThreads : 1);
      checkLeftZeroed(facts, buffers);
    });
  }

private:
  /// Refuses what the chip's driver would.
  void checkLaunch(const Kernel &kernel, uint32_t workgroups) const {
    auto require = [&](bool holds, const auto &...what) {
      if (!holds)
        throw Error("kernel ", kernel.name, ": ", target.name.str(), " cannot launch ", what...);
    };
    require(kernel.threads % target.warpSize == 0 && kernel.threads <= kMaxThreads,
            "workgroups of ", kernel.threads, " threads");
    require(kernel.sharedBytes <= target.maxSharedBytes, "workgroups with ", kernel.sharedBytes,
            " bytes of shared memory");
    require(kernel.cluster <= target.maxCluster && workgroups % kernel.cluster == 0, workgroups,
            " workgroups in clusters of ", kernel.cluster);
  }

  const HostKernel &compile(uint32_t kernel, bool optimize) {
    std::lock_guard lock(mutex);
    return compiled.try_emplace({kernel, optimize}, bitcode, kernels[kernel], optimize)
        .first->second;
  }

  Simulator &device;
  const Target &target;
  const std::string bitcode;
  const std::vector<Kernel> kernels;
  std::mutex mutex;
  std::map<std::pair<uint32_t, bool>, HostKernel> compiled;
};

std::unique_ptr<Module> Simulator::load(const Program &program) {
  const Target *target = findTarget(program.target);
  if (!target)
    throw Error(unknownTargetMessage(program.target));
  if (program.code.bitcode.empty() && !program.kernels.empty())
    throw Error("the program holds no bitcode for the simulator");
  return std::make_unique<SimulatedModule>(*this, program, *target);
}

} // namespace
} // namespace simulator

std::unique_ptr<Device> createSimulator(const SimulatorOptions &options) {
  return std::make_unique<simulator::Simulator>(options);
}

} // namespace warpfold
