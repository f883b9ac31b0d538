#pragma once

#include "warpfold/Runtime/Program.h"

#include <functional>
#include <memory>

namespace warpfold {

/// Handles that a device gives meaning to. On a GPU they are the vendor's own, so a `CUstream`
/// from elsewhere can be cast to `Stream`. The null stream is the default one.
using Stream = struct StreamHandle *;
using Event = struct EventHandle *;
using Graph = struct GraphHandle *;

enum class DeviceKind { Cuda, Hip, Simulator };

struct DeviceInfo {
  DeviceKind kind = DeviceKind::Simulator;
  int ordinal = 0;
  /// Such as `NVIDIA H100 80GB HBM3`.
  std::string name;
  /// The chip, such as `sm_90`.
  std::string target;
  /// The version of the driver, for reports.
  std::string driver;
  int64_t multiprocessors = 0, memoryBytes = 0, l2Bytes = 0;
};

/// Whether code compiled for `target` runs on the device. Code for an NVIDIA chip runs on later
/// ones.
bool canRun(const DeviceInfo &device, std::string_view target);

/// The memory that one buffer argument of a kernel spans.
struct BufferBounds {
  uint64_t address = 0, bytes = 0;
  /// The kernel may read it before waiting for its predecessor.
  bool isConstant = false;
  /// The kernel may use it only until it lets its successor start.
  bool holdsTickets = false;
  /// The kernel finds it at zero, and must leave it so.
  bool isZeroed = false;
};

/// A program's kernels, loaded on a device.
class Module {
public:
  virtual ~Module();

  /// Queues `Program::kernels[kernel]` on a grid of at least one workgroup. With `overlap` it may
  /// start before its predecessor on the stream has finished. Only the simulator is given
  /// `buffers`, one for each argument that is a buffer.
  virtual void launch(uint32_t kernel, uint32_t workgroups, std::span<const uint64_t> arguments,
                      std::span<const BufferBounds> buffers, bool overlap, Stream stream) = 0;
};

/// One GPU, or the simulator: the vendor's calls and nothing else. Every failure throws `Error`,
/// except in the calls that release something. All calls are safe from any thread.
///
/// While a stream is being captured, calls that do not name that stream are still allowed.
class Device {
public:
  virtual ~Device();

  virtual const DeviceInfo &info() const = 0;

  /// Memory aligned to at least 256 bytes. `bytes` is not zero.
  virtual void *allocate(size_t bytes) = 0;
  virtual void free(void *memory) noexcept = 0;

  /// These two are ordered on the stream, and return when the copy is done.
  virtual void write(void *to, const void *host, size_t bytes, Stream stream) = 0;
  virtual void read(void *host, const void *from, size_t bytes, Stream stream) = 0;
  /// These two are queued, and can be captured.
  virtual void copy(void *to, const void *from, size_t bytes, Stream stream) = 0;
  virtual void fill(void *to, uint8_t byte, size_t bytes, Stream stream) = 0;

  /// A stream that is not ordered with any other, the default one included.
  virtual Stream createStream() = 0;
  virtual void destroy(Stream stream) noexcept = 0;
  virtual void synchronize(Stream stream) = 0;

  virtual Event createEvent() = 0;
  virtual void destroy(Event event) noexcept = 0;
  virtual void record(Event event, Stream stream) = 0;
  /// Waits for `end`.
  virtual double elapsedSeconds(Event start, Event end) = 0;

  /// Work queued on `stream` between these two calls is recorded instead of run.
  virtual void beginCapture(Stream stream) = 0;
  virtual Graph endCapture(Stream stream) = 0;
  /// Zero if `stream` is not being captured; otherwise a number that no other capture has.
  virtual uint64_t captureId(Stream stream) = 0;
  virtual void replay(Graph graph, Stream stream) = 0;
  virtual void destroy(Graph graph) noexcept = 0;

  /// Throws if this device cannot run the program's target. The module keeps no reference to
  /// `program`, and must not outlive the device.
  virtual std::unique_ptr<Module> load(const Program &program) = 0;
};

/// These load the vendor's library on first use, and throw if it or the GPU is missing.
std::shared_ptr<Device> openCudaDevice(int ordinal = 0);
std::shared_ptr<Device> openHipDevice(int ordinal = 0);

/// Gives a handle or memory back to its device.
struct Release {
  Device *device = nullptr;

  void operator()(std::byte *memory) const { device->free(memory); }
  template <typename Handle>
  void operator()(Handle *handle) const {
    device->destroy(handle);
  }
};

/// Owners, which must not outlive their device.
using DeviceMemory = std::unique_ptr<std::byte, Release>;
using OwnedStream = std::unique_ptr<StreamHandle, Release>;
using OwnedEvent = std::unique_ptr<EventHandle, Release>;
using OwnedGraph = std::unique_ptr<GraphHandle, Release>;

/// Null for zero bytes.
inline DeviceMemory makeMemory(Device &device, size_t bytes) {
  return {static_cast<std::byte *>(bytes ? device.allocate(bytes) : nullptr), {&device}};
}
inline OwnedStream makeStream(Device &device) { return {device.createStream(), {&device}}; }
inline OwnedEvent makeEvent(Device &device) { return {device.createEvent(), {&device}}; }

/// Records what `queue` puts on `stream`.
OwnedGraph capture(Device &device, Stream stream, const std::function<void()> &queue);

} // namespace warpfold
