#pragma once

#include "DriverCalls.h"
#include "warpfold/Runtime/VendorLibrary.h"

namespace warpfold {

/// 90 for `sm_90`, and 0 for anything that is not an NVIDIA chip.
int computeCapability(std::string_view target);

/// All that CUDA and HIP have in common. A subclass adds how its vendor selects the device, loads
/// code and launches it.
class GpuDevice : public Device {
public:
  const DeviceInfo &info() const override { return deviceInfo; }

  void *allocate(size_t bytes) override;
  void free(void *memory) noexcept override;
  void write(void *to, const void *host, size_t bytes, Stream stream) override;
  void read(void *host, const void *from, size_t bytes, Stream stream) override;
  void copy(void *to, const void *from, size_t bytes, Stream stream) override;
  void fill(void *to, uint8_t byte, size_t bytes, Stream stream) override;

  Stream createStream() override;
  void destroy(Stream stream) noexcept override;
  void synchronize(Stream stream) override;

  Event createEvent() override;
  void destroy(Event event) noexcept override;
  void record(Event event, Stream stream) override;
  double elapsedSeconds(Event start, Event end) override;

  void beginCapture(Stream stream) override;
  Graph endCapture(Stream stream) override;
  uint64_t captureId(Stream stream) override;
  void replay(Graph graph, Stream stream) override;
  void destroy(Graph graph) noexcept override;

  std::unique_ptr<Module> load(const Program &program) override;

protected:
  /// A loaded kernel.
  struct Function {
    void *handle = nullptr;
    uint32_t threads, sharedBytes, cluster;
  };

  GpuDevice(DeviceKind kind, const VendorLibrary &library);

  /// Starts the driver and fills in what both vendors report alike. Returns the device's handle.
  int open(int ordinal);
  int attribute(int id, int device) const;

  /// Makes this the thread's device. Returns what `leave` needs to restore the one before, or zero
  /// if there is nothing to restore.
  virtual uintptr_t enter() = 0;
  virtual void leave(uintptr_t previous) noexcept = 0;
  virtual std::string describeStatus(int status) const = 0;
  virtual void *loadCode(const Program &program) = 0;
  /// Asks for whatever the kernel needs beyond the default limits.
  virtual void configure(const Function &function) {}
  virtual void launch(const Function &function, uint32_t workgroups, void **arguments, bool overlap,
                      Stream stream) = 0;

  template <typename... Parameters>
  void check(const VendorCall<int, Parameters...> &call,
             std::type_identity_t<Parameters>... arguments) const {
    if (int status = call(arguments...))
      fail(call.name, status);
  }

  struct {
#define WARPFOLD_DECLARE(ours, cuda, hip, ...) VendorCall<int, __VA_ARGS__> ours;
    WARPFOLD_SHARED_CALLS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE
  } calls;
  DeviceInfo deviceInfo;

private:
  class Scope;
  class RelaxedScope;
  class GpuModule;

  [[noreturn]] void fail(const char *call, int status) const;

  template <typename Handle>
  void release(const VendorCall<int, Handle *> &call, Handle *handle) noexcept;

  std::string_view vendor;
};

} // namespace warpfold
