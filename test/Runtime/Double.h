// A stand-in for a vendor's library. It runs no kernels, but refuses what the real one would,
// records every launch, and can make any call fail.
#pragma once

#include "DriverCalls.h"

#include <cstring>
#include <map>

namespace warpfold::fake {

inline constexpr int kInvalidValue = 1, kIllegalWhileCapturing = 900, kInjected = 999;
inline constexpr size_t kMemoryBytes = 64 << 20;

/// A kernel as its code declares it.
struct Function {
  std::string name;
  size_t argumentCount = 0;
  unsigned maxThreads = 1024, maxSharedBytes = 0, maxCluster = 1;
};

struct Launched {
  std::string kernel;
  unsigned workgroups, threads, sharedBytes, cluster;
  bool overlap;
  Stream stream;
  std::vector<uint64_t> arguments;
};

/// Any handle that the library gives out.
struct Object {
  enum class Kind { Stream, Event, Recording, Graph, Module } kind;
  uint64_t capture = 0;
  std::map<std::string, Function> functions;
};

struct State {
  /// The names of the calls so far, as in DriverCalls.h.
  std::vector<std::string> calls;
  /// The position in `calls` that is to fail.
  size_t failAt = SIZE_MAX;
  std::vector<Launched> launches;
  /// The calls that were made on a stream under capture, and so became a graph's nodes.
  std::vector<std::string> captured;
  std::map<const std::byte *, std::vector<std::byte>> allocations;
  std::map<const void *, std::unique_ptr<Object>> objects;
  uint64_t captures = 0;
  int captureMode = 0;
  /// The device or context that is current, counted from 0; -1 for none.
  int current = -1;
};

State &state();

/// Each vendor's double defines these, and `deviceAttribute` and `moduleLoad`.
extern const DeviceKind kKind;
extern const char *const kTarget;

/// What the vendors' own calls share.
int addModule(void **module, const std::vector<Function> &functions);
int addLaunch(const void *function, Launched launch, void **arguments);

#define WARPFOLD_DECLARE(ours, cuda, hip, ...) int ours(__VA_ARGS__);
WARPFOLD_SHARED_CALLS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE

/// Logs a call, and fails it if that was asked for.
template <auto Body, const char *Name>
struct Logged;
template <typename Result, typename... Parameters, Result (*Body)(Parameters...), const char *Name>
struct Logged<Body, Name> {
  static Result call(Parameters... arguments) {
    state().calls.emplace_back(Name);
    if constexpr (std::is_same_v<Result, int>)
      if (state().calls.size() - 1 == state().failAt)
        return kInjected;
    return Body(arguments...);
  }
};

/// Exports `ours` under the vendor's name. An indirect function saves spelling out the parameters.
#define WARPFOLD_EXPORT(ours, theirs, Result, ...)                                                 \
  static constexpr char ours##Name[] = #ours;                                                      \
  extern "C" void *ours##Resolver() {                                                              \
    return reinterpret_cast<void *>(&Logged<ours, ours##Name>::call);                              \
  }                                                                                                \
  extern "C" Result theirs(__VA_ARGS__) __attribute__((ifunc(#ours "Resolver")));

} // namespace warpfold::fake
