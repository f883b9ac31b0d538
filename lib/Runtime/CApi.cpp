#include "warpfold-c/Runtime.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Executable.h"
#include "warpfold/Runtime/Files.h"

#include <algorithm>

using namespace warpfold;

static_assert(WARPFOLD_F32 == static_cast<int>(ElementType::F32) &&
              WARPFOLD_F8E4M3B11FNUZ == static_cast<int>(ElementType::Last));
static_assert(WARPFOLD_MAX_RANK == kMaxRank);

struct WarpfoldDevice {
  std::shared_ptr<Device> device;
};

struct WarpfoldExecutable : Executable {
  using Executable::Executable;
};

namespace {

thread_local std::string lastError;

template <typename Work>
bool attempt(Work work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception &error) {
    lastError = error.what();
    return false;
  }
}

template <typename T>
T &required(T *pointer, std::string_view name) {
  if (!pointer)
    throw Error("'", name, "' is null");
  return *pointer;
}

template <typename T>
std::span<T> requiredList(T *first, size_t count, std::string_view name) {
  return {count ? &required(first, name) : first, count};
}

Device &deviceOf(WarpfoldDevice *device) { return *required(device, "device").device; }

/// Valid until this thread's next call, which reuses the storage.
std::span<const Argument> argumentsOf(const WarpfoldCall &call) {
  thread_local std::vector<Argument> arguments;
  arguments.clear();
  for (const WarpfoldArgument &given :
       requiredList(call.arguments, call.argumentCount, "arguments")) {
    if (static_cast<unsigned>(given.element) > static_cast<unsigned>(ElementType::Last) ||
        given.rank > kMaxRank)
      throw Error("argument ", arguments.size(), " has an unknown element type or too many axes");
    arguments.push_back({static_cast<ElementType>(given.element),
                         given.data,
                         requiredList(given.shape, given.rank, "shape"),
                         {given.strides, given.strides ? given.rank : 0},
                         given.bits});
  }
  return arguments;
}

std::span<void *const> resultsOf(const WarpfoldCall &call) {
  return requiredList(call.results, call.resultCount, "results");
}

template <typename T>
const T &itemAt(const std::vector<T> &list, size_t index, std::string_view what) {
  if (index >= list.size())
    throw Error("there is no ", what, ' ', index, "; the program has ", list.size());
  return list[index];
}

WarpfoldType toC(const TensorType &type) {
  WarpfoldType converted = {static_cast<WarpfoldElement>(type.element), type.shape.size()};
  std::ranges::copy(type.shape, converted.shape);
  return converted;
}

void load(WarpfoldDevice *device, Program program, WarpfoldExecutable **executable) {
  WarpfoldExecutable *&loaded = required(executable, "executable");
  loaded = new WarpfoldExecutable(required(device, "device").device, std::move(program));
}

} // namespace

WarpfoldDevice *warpfold::wrap(std::shared_ptr<Device> device) {
  return new WarpfoldDevice{std::move(device)};
}

const char *warpfoldLastError() { return lastError.c_str(); }

bool warpfoldOpenCuda(int ordinal, WarpfoldDevice **device) {
  return attempt([&] {
    WarpfoldDevice *&opened = required(device, "device");
    opened = wrap(openCudaDevice(ordinal));
  });
}

bool warpfoldOpenHip(int ordinal, WarpfoldDevice **device) {
  return attempt([&] {
    WarpfoldDevice *&opened = required(device, "device");
    opened = wrap(openHipDevice(ordinal));
  });
}

void warpfoldCloseDevice(WarpfoldDevice *device) { delete device; }

bool warpfoldAllocate(WarpfoldDevice *device, size_t bytes, void **memory) {
  return attempt([&] {
    void *&allocated = required(memory, "memory");
    allocated = makeMemory(deviceOf(device), bytes).release();
  });
}

void warpfoldFree(WarpfoldDevice *device, void *memory) {
  if (device && memory)
    device->device->free(memory);
}

bool warpfoldWrite(WarpfoldDevice *device, void *to, const void *host, size_t bytes, void *stream) {
  return attempt([&] {
    if (bytes)
      deviceOf(device).write(to, host, bytes, static_cast<Stream>(stream));
  });
}

bool warpfoldRead(WarpfoldDevice *device, void *host, const void *from, size_t bytes,
                  void *stream) {
  return attempt([&] {
    if (bytes)
      deviceOf(device).read(host, from, bytes, static_cast<Stream>(stream));
  });
}

bool warpfoldLoad(WarpfoldDevice *device, const void *program, size_t bytes,
                  WarpfoldExecutable **executable) {
  return attempt([&] {
    std::string_view file(&required(static_cast<const char *>(program), "program"), bytes);
    load(device, deserializeProgram(file), executable);
  });
}

bool warpfoldLoadFile(WarpfoldDevice *device, const char *path, WarpfoldExecutable **executable) {
  return attempt([&] {
    load(device, deserializeProgram(readFile(&required(path, "path"), kMaxProgramBytes), path),
         executable);
  });
}

void warpfoldUnload(WarpfoldExecutable *executable) { delete executable; }

size_t warpfoldArgumentCount(const WarpfoldExecutable *executable) {
  return executable ? executable->program().parameters.size() : 0;
}

size_t warpfoldResultCount(const WarpfoldExecutable *executable) {
  return executable ? executable->program().results.size() : 0;
}

bool warpfoldArgumentType(const WarpfoldExecutable *executable, size_t index, WarpfoldType *type) {
  return attempt([&] {
    const Program &program = required(executable, "executable").program();
    required(type, "type") = toC(itemAt(program.parameters, index, "argument").type);
  });
}

bool warpfoldResultType(WarpfoldExecutable *executable, const WarpfoldCall *call, size_t index,
                        WarpfoldType *type) {
  return attempt([&] {
    std::vector<TensorType> types =
        required(executable, "executable").resultTypes(argumentsOf(required(call, "call")));
    required(type, "type") = toC(itemAt(types, index, "result"));
  });
}

bool warpfoldWorkspaceBytes(WarpfoldExecutable *executable, const WarpfoldCall *call,
                            size_t *bytes) {
  return attempt([&] {
    const WarpfoldCall &given = required(call, "call");
    required(bytes, "bytes") =
        required(executable, "executable").workspaceBytes(argumentsOf(given), resultsOf(given));
  });
}

bool warpfoldLaunch(WarpfoldExecutable *executable, const WarpfoldCall *call) {
  return attempt([&] {
    const WarpfoldCall &given = required(call, "call");
    required(executable, "executable")
        .launch(argumentsOf(given), resultsOf(given), static_cast<Stream>(given.stream),
                {given.workspace, given.workspaceBytes});
  });
}
