// Times loading and launching compiled programs of static size through the C API:
//   warpfold-time-launch a.wf b.wf
#include "warpfold-c/Runtime.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <vector>

namespace {

constexpr int kSamples = 21, kLaunches = 100;

void check(bool succeeded) {
  if (succeeded)
    return;
  std::fprintf(stderr, "warpfold-time-launch: error: %s\n", warpfoldLastError());
  std::exit(1);
}

double microsecondsOf(const std::function<void()> &work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Room for any element type, filled with bytes that are small finite numbers in all of them.
void *allocate(WarpfoldDevice *device, const WarpfoldType &type) {
  std::vector<unsigned char> bytes(
      std::accumulate(type.shape, type.shape + type.rank, size_t{8}, std::multiplies()));
  std::ranges::generate(
      bytes, [state = 1U]() mutable { return (state = state * 69069 + 1) >> 24 & 0xb7; });
  void *memory = nullptr;
  check(warpfoldAllocate(device, bytes.size(), &memory));
  check(warpfoldWrite(device, memory, bytes.data(), bytes.size(), nullptr));
  return memory;
}

void timeProgram(WarpfoldDevice *device, const char *path) {
  WarpfoldExecutable *executable = nullptr;
  double loading = microsecondsOf([&] { check(warpfoldLoadFile(device, path, &executable)); });

  std::vector<WarpfoldType> types(warpfoldArgumentCount(executable));
  std::vector<WarpfoldArgument> arguments;
  for (WarpfoldType &type : types) {
    check(warpfoldArgumentType(executable, arguments.size(), &type));
    if (std::any_of(type.shape, type.shape + type.rank, [](int64_t size) { return size < 0; })) {
      std::fprintf(stderr, "warpfold-time-launch: error: %s has a dynamic size\n", path);
      std::exit(1);
    }
    arguments.push_back({type.element, allocate(device, type), type.rank, type.shape});
  }
  std::vector<void *> results(warpfoldResultCount(executable));
  WarpfoldCall call{arguments.data(), arguments.size(), results.data(), results.size()};
  for (size_t index = 0; index < results.size(); ++index) {
    WarpfoldType type;
    check(warpfoldResultType(executable, &call, index, &type));
    results[index] = allocate(device, type);
  }

  std::vector<double> onHost, inAll;
  for (int sample = 0; sample < kSamples; ++sample) {
    inAll.push_back(microsecondsOf([&] {
      onHost.push_back(microsecondsOf([&] {
        for (int launch = 0; launch < kLaunches; ++launch)
          check(warpfoldLaunch(executable, &call));
      }));
      // A read waits for the stream.
      char byte = 0;
      check(warpfoldRead(device, &byte, results.empty() ? arguments[0].data : results[0], 1,
                         nullptr));
    }));
  }
  std::ranges::sort(onHost);
  std::ranges::sort(inAll);
  std::printf("%s: loads in %.2f ms; a launch takes %.2f us of host time, and %.2f us in all\n",
              path, loading / 1000, onHost[kSamples / 2] / kLaunches,
              inAll[kSamples / 2] / kLaunches);

  for (const WarpfoldArgument &argument : arguments)
    warpfoldFree(device, argument.data);
  for (void *result : results)
    warpfoldFree(device, result);
  warpfoldUnload(executable);
}

} // namespace

int main(int argc, char **argv) {
  WarpfoldDevice *device = nullptr;
  check(warpfoldOpenHip(0, &device) || warpfoldOpenCuda(0, &device));
  for (int index = 1; index < argc; ++index)
    timeProgram(device, argv[index]);
  warpfoldCloseDevice(device);
}
