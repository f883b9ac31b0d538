#include "Harness/Timer.h"

#include <algorithm>

namespace warpfold::bench {
namespace {

constexpr int64_t kMiB = 1 << 20;

struct RotationRule {
  /// What the copies add up to, within the bounds on their number.
  int64_t copiesBytes, minCopies, maxCopies;
  /// What a sample reads, within the bounds on its calls, so that starting a graph counts little.
  int64_t sampleBytes, minCalls, maxCalls;
};

// An H100 has 50 MB of L2. Peers/peer_method.py repeats the full rule.
constexpr RotationRule kFull{600 * kMiB, 2, 300, 2400 * kMiB, 6, 40};
// With only 200 MiB of copies, some schedules of a 32 MiB row sum looked 17% faster than they are.
constexpr RotationRule kQuick{600 * kMiB, 2, 300, 600 * kMiB, 2, 24};
// The simulator is slow and has no cache to defeat. Only tiny cases rotate, to test rotation.
constexpr RotationRule kSimulated{kMiB / 16, 1, 2, 0, 1, 1};

int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

} // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Rig::Rig(std::shared_ptr<Device> opened, bool isolated)
    : sharedDevice(std::move(opened)), ownedStream(makeStream(device())),
      start(makeEvent(device())), end(makeEvent(device())), isolated(isolated),
      // Long enough, too, to keep the stream busy until the launch has been queued.
      flushBytes(isSimulator() ? kMiB : std::max(512 * kMiB, 4 * device().info().l2Bytes)),
      flushMemory(makeMemory(device(), isolated ? flushBytes : 0)) {}

Rotation Rig::rotation(int64_t coldBytes, Effort effort) const {
  if (isolated)
    return {};
  const RotationRule &rule = isSimulator() ? kSimulated : effort == Effort::Full ? kFull : kQuick;
  if (!coldBytes)
    return {1, rule.maxCalls};
  int64_t copies = std::clamp(ceilDiv(rule.copiesBytes, coldBytes), rule.minCopies, rule.maxCopies);
  int64_t calls = std::clamp(rule.sampleBytes / coldBytes, rule.minCalls, rule.maxCalls);
  return {copies, ceilDiv(calls, copies) * copies};
}

void Rig::replicate(std::byte *memory, size_t bytes, size_t totalBytes) const {
  for (size_t done = bytes; done < totalBytes; done *= 2)
    device().copy(memory + done, memory, std::min(done, totalBytes - done), stream());
}

double Rig::seconds(const std::function<void()> &queue) const {
  device().record(start.get(), stream());
  queue();
  device().record(end.get(), stream());
  return device().elapsedSeconds(start.get(), end.get());
}

Timer::Timer(const Rig &rig, Call queueCall, Rotation rotation)
    : rig(&rig), call(std::move(queueCall)), rotation(rotation) {
  if (!rig.isolated)
    graph = capture(rig.device(), rig.stream(), [&] {
      for (int64_t i = 0; i < rotation.calls; ++i)
        call(i % rotation.copies);
    });
}

void Timer::queue() {
  Device &device = rig->device();
  Stream stream = rig->stream();
  // What comes first keeps the device busy while the host queues the timed part.
  if (!graph)
    device.fill(rig->flushMemory.get(), 0, rig->flushBytes, stream);
  else if (!rig->isSimulator())
    device.replay(graph.get(), stream);
  device.record(rig->start.get(), stream);
  if (graph)
    device.replay(graph.get(), stream);
  else
    call(0);
  device.record(rig->end.get(), stream);
}

double Timer::wait() { return rig->device().elapsedSeconds(rig->start.get(), rig->end.get()); }

std::vector<double> Timer::sample(int samples) {
  std::vector<double> seconds(rig->isSimulator() ? 1 : samples);
  for (double &one : seconds) {
    queue();
    one = wait() / rotation.calls;
  }
  return seconds;
}

double Timer::fastest(int samples) { return std::ranges::min(sample(samples)); }

double Timer::median(int samples) { return bench::median(sample(samples)); }

} // namespace warpfold::bench
