#include "GpuDevice.h"

#include "warpfold/Runtime/Error.h"

#include <charconv>

namespace warpfold {

int computeCapability(std::string_view target) {
  int capability = 0;
  if (target.starts_with("sm_"))
    std::from_chars(target.data() + 3, target.data() + target.size(), capability);
  return capability;
}

/// Makes the device current for one call.
class GpuDevice::Scope {
public:
  explicit Scope(GpuDevice &device) : device(device), previous(device.enter()) {}
  Scope(const Scope &) = delete;
  ~Scope() {
    if (previous)
      device.leave(previous);
  }

protected:
  GpuDevice &device;

private:
  uintptr_t previous;
};

/// Also permits the calls that a capture under way would refuse, such as allocating. That is sound
/// for a call whose effect is needed once, and not at each replay.
class GpuDevice::RelaxedScope : Scope {
public:
  explicit RelaxedScope(GpuDevice &device) : Scope(device) {
    device.check(device.calls.captureModeSwap, &mode);
  }
  RelaxedScope(const RelaxedScope &) = delete;
  ~RelaxedScope() { device.calls.captureModeSwap(&mode); }

private:
  int mode = kCaptureRelaxed;
};

template <typename Handle>
void GpuDevice::release(const VendorCall<int, Handle *> &call, Handle *handle) noexcept {
  try {
    RelaxedScope scope(*this);
    call(handle);
  } catch (const Error &) {
    // The driver has shut down or the context is lost, and the handle went with it.
    return;
  }
}

class GpuDevice::GpuModule final : public Module {
public:
  explicit GpuModule(GpuDevice &device) : device(device) {}
  GpuModule(const GpuModule &) = delete;
  ~GpuModule() override {
    if (handle)
      device.release(device.calls.moduleUnload, handle);
  }

  void load(const Program &program) {
    RelaxedScope scope(device);
    handle = device.loadCode(program);
    for (const Kernel &kernel : program.kernels) {
      Function function{nullptr, kernel.threads, kernel.sharedBytes, kernel.cluster};
      device.check(device.calls.moduleFunction, &function.handle, handle, kernel.name.c_str());
      device.configure(function);
      functions.push_back(function);
    }
  }

  void launch(uint32_t kernel, uint32_t workgroups, std::span<const uint64_t> arguments,
              std::span<const BufferBounds> buffers, bool overlap, Stream stream) override {
    void *pointers[kMaxKernelArguments];
    for (size_t index = 0; index < arguments.size(); ++index)
      pointers[index] = const_cast<uint64_t *>(&arguments[index]);
    Scope scope(device);
    device.launch(functions[kernel], workgroups, pointers, overlap, stream);
  }

private:
  GpuDevice &device;
  void *handle = nullptr;
  std::vector<Function> functions;
};

GpuDevice::GpuDevice(DeviceKind kind, const VendorLibrary &library)
    : deviceInfo{.kind = kind}, vendor(kind == DeviceKind::Cuda ? "CUDA" : "HIP") {
#define WARPFOLD_FIND(ours, cuda, hip, ...)                                                        \
  library.find(calls.ours, kind == DeviceKind::Cuda ? #cuda : #hip);
  WARPFOLD_SHARED_CALLS(WARPFOLD_FIND)
#undef WARPFOLD_FIND
}

int GpuDevice::open(int ordinal) {
  check(calls.init, 0);
  int count = 0, device = 0, version = 0;
  check(calls.deviceCount, &count);
  if (ordinal < 0 || ordinal >= count)
    throw Error("there is no ", vendor, " device ", ordinal, "; this machine has ", count);
  check(calls.deviceGet, &device, ordinal);
  char name[256] = {};
  size_t memoryBytes = 0;
  check(calls.deviceName, name, sizeof name - 1, device);
  check(calls.deviceMemory, &memoryBytes, device);
  check(calls.driverVersion, &version);
  deviceInfo.ordinal = ordinal;
  deviceInfo.name = name;
  deviceInfo.memoryBytes = static_cast<int64_t>(memoryBytes);
  // CUDA 12.4 is 12040, and HIP 6.2 is 60200000 plus a patch number.
  int major = deviceInfo.kind == DeviceKind::Cuda ? 1000 : 10'000'000;
  deviceInfo.driver = concat(vendor, ' ', version / major, '.', version % major / (major / 100));
  return device;
}

int GpuDevice::attribute(int id, int device) const {
  int value = 0;
  check(calls.deviceAttribute, &value, id, device);
  return value;
}

void GpuDevice::fail(const char *call, int status) const {
  throw Error(call, " failed: ", describeStatus(status), " (", vendor, " error ", status, ")");
}

void *GpuDevice::allocate(size_t bytes) {
  RelaxedScope scope(*this);
  void *memory = nullptr;
  int status = calls.allocate(&memory, bytes);
  if (status == kOutOfMemory)
    throw Error("out of device memory: cannot allocate ", bytes, " bytes on ", deviceInfo.name,
                ", which has ", deviceInfo.memoryBytes, " in all");
  if (status)
    fail(calls.allocate.name, status);
  return memory;
}

void GpuDevice::free(void *memory) noexcept { release(calls.free, memory); }

void GpuDevice::write(void *to, const void *host, size_t bytes, Stream stream) {
  RelaxedScope scope(*this);
  check(calls.write, to, host, bytes, stream);
  check(calls.streamWait, stream);
}

void GpuDevice::read(void *host, const void *from, size_t bytes, Stream stream) {
  RelaxedScope scope(*this);
  check(calls.read, host, from, bytes, stream);
  check(calls.streamWait, stream);
}

void GpuDevice::copy(void *to, const void *from, size_t bytes, Stream stream) {
  Scope scope(*this);
  check(calls.copy, to, from, bytes, stream);
}

void GpuDevice::fill(void *to, uint8_t byte, size_t bytes, Stream stream) {
  RelaxedScope scope(*this);
  check(calls.fill, to, byte, bytes, stream);
}

Stream GpuDevice::createStream() {
  RelaxedScope scope(*this);
  Stream stream = nullptr;
  check(calls.streamCreate, &stream, kStreamNonBlocking);
  return stream;
}

void GpuDevice::destroy(Stream stream) noexcept { release(calls.streamDestroy, stream); }

void GpuDevice::synchronize(Stream stream) {
  RelaxedScope scope(*this);
  check(calls.streamWait, stream);
}

Event GpuDevice::createEvent() {
  Scope scope(*this);
  Event event = nullptr;
  check(calls.eventCreate, &event, 0);
  return event;
}

void GpuDevice::destroy(Event event) noexcept { release(calls.eventDestroy, event); }

void GpuDevice::record(Event event, Stream stream) {
  Scope scope(*this);
  check(calls.eventRecord, event, stream);
}

double GpuDevice::elapsedSeconds(Event start, Event end) {
  RelaxedScope scope(*this);
  float milliseconds = 0;
  check(calls.eventWait, end);
  check(calls.eventElapsed, &milliseconds, start, end);
  return milliseconds * 1e-3;
}

void GpuDevice::beginCapture(Stream stream) {
  Scope scope(*this);
  check(calls.captureBegin, stream, kCaptureThreadLocal);
}

Graph GpuDevice::endCapture(Stream stream) {
  Scope scope(*this);
  void *recording = nullptr;
  check(calls.captureEnd, stream, &recording);
  Graph graph = nullptr;
  int status = calls.graphBuild(&graph, recording, 0);
  release(calls.recordingDestroy, recording);
  if (status)
    fail(calls.graphBuild.name, status);
  return graph;
}

uint64_t GpuDevice::captureId(Stream stream) {
  Scope scope(*this);
  int status = kNotCapturing;
  uint64_t id = 0;
  check(calls.captureInfo, stream, &status, &id, nullptr, nullptr, nullptr);
  return status == kNotCapturing ? 0 : id + 1;
}

void GpuDevice::replay(Graph graph, Stream stream) {
  Scope scope(*this);
  check(calls.graphLaunch, graph, stream);
}

void GpuDevice::destroy(Graph graph) noexcept { release(calls.graphDestroy, graph); }

std::unique_ptr<Module> GpuDevice::load(const Program &program) {
  if (!canRun(deviceInfo, program.target))
    throw Error("the program is for ", program.target, ", which ", deviceInfo.name,
                " cannot run; compile it for ", deviceInfo.target, ", or use the simulator");
  auto module = std::make_unique<GpuModule>(*this);
  if (program.kernels.empty())
    return module;
  if (program.code.assembly.empty() && program.code.binary.empty())
    throw Error("the program was compiled for the simulator only");
  module->load(program);
  return module;
}

} // namespace warpfold
