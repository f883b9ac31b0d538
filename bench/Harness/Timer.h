#pragma once

#include "warpfold/Runtime/Device.h"

#include <functional>

namespace warpfold::bench {

/// Queues one call on the rig's stream, with the given copy of the cold inputs.
using Call = std::function<void(int64_t copy)>;

/// How many copies of the cold inputs there are, and how many calls make one sample.
struct Rotation {
  int64_t copies = 1, calls = 1;
};

enum class Effort { Quick, Full };

/// The device, the stream that everything runs on, and the method of timing.
class Rig {
public:
  Rig(std::shared_ptr<Device> device, bool isolated);

  Device &device() const { return *sharedDevice; }
  const std::shared_ptr<Device> &shareDevice() const { return sharedDevice; }
  Stream stream() const { return ownedStream.get(); }
  bool isIsolated() const { return isolated; }
  bool isSimulator() const { return device().info().kind == DeviceKind::Simulator; }
  /// To be appended wherever a time is shown.
  const char *caveat() const { return isSimulator() ? " (simulated on the CPU)" : ""; }

  /// A quick rotation has the copies of a full one, and fewer calls.
  Rotation rotation(int64_t coldBytes, Effort effort = Effort::Full) const;

  /// Fills `memory` with repeats of its first `bytes`.
  void replicate(std::byte *memory, size_t bytes, size_t totalBytes) const;

  /// The device time of what `queue` puts on the stream.
  double seconds(const std::function<void()> &queue) const;

private:
  friend class Timer;

  std::shared_ptr<Device> sharedDevice;
  OwnedStream ownedStream;
  OwnedEvent start, end;
  bool isolated;
  size_t flushBytes;
  DeviceMemory flushMemory;
};

/// Takes samples of one call: replays of a graph of calls, or single launches after a flush of L2.
class Timer {
public:
  /// `call` must have run once, so that its one-time set-up is not captured.
  Timer(const Rig &rig, Call call, Rotation rotation);

  int64_t callsPerSample() const { return rotation.calls; }

  /// The two halves of a sample. `wait` gives the seconds of all its calls.
  void queue();
  double wait();

  /// The least time of one call in several samples, which no hiccup of the host inflates.
  double fastest(int samples);
  double median(int samples);

private:
  std::vector<double> sample(int samples);

  const Rig *rig;
  Call call;
  Rotation rotation;
  OwnedGraph graph;
};

double median(std::vector<double> values);

/// The samples behind each reported time.
inline constexpr int kSamples = 7;

} // namespace warpfold::bench
