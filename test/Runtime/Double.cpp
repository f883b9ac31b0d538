#include "Double.h"

#include <algorithm>

namespace warpfold::fake {
namespace {

using Kind = Object::Kind;

template <typename Handle>
int create(Handle **handle, Kind kind) {
  if (state().current < 0)
    return kInvalidValue;
  auto object = std::make_unique<Object>(Object{kind});
  *handle = reinterpret_cast<Handle *>(object.get());
  state().objects[*handle] = std::move(object);
  return 0;
}

Object *find(const void *handle, Kind kind) {
  auto found = state().objects.find(handle);
  return found != state().objects.end() && found->second->kind == kind ? found->second.get()
                                                                       : nullptr;
}

int require(bool holds) { return holds ? 0 : kInvalidValue; }

int destroy(const void *handle, Kind kind) {
  return require(find(handle, kind) && state().objects.erase(handle));
}

bool isStream(Stream stream) { return !stream || find(stream, Kind::Stream); }

uint64_t captureOf(Stream stream) { return stream ? find(stream, Kind::Stream)->capture : 0; }

/// Whether a call that is not queued on a stream must be refused.
bool captureForbids() {
  return state().captureMode != kCaptureRelaxed &&
         std::ranges::any_of(state().objects, [](auto &entry) { return entry.second->capture; });
}

bool isAllocated(const void *address, size_t bytes) {
  auto *first = static_cast<const std::byte *>(address);
  auto after = state().allocations.upper_bound(first);
  if (after == state().allocations.begin())
    return false;
  auto &[start, storage] = *std::prev(after);
  return first + bytes <= start + (storage.size() - 256);
}

/// Does `work` now, or only notes it if the stream is under capture.
template <typename Work>
int queue(Stream stream, bool isValid, Work work) {
  if (!isValid || !isStream(stream) || state().current < 0)
    return kInvalidValue;
  if (captureOf(stream))
    state().captured.push_back(state().calls.back());
  else
    work();
  return 0;
}

} // namespace

State &state() {
  static State state;
  return state;
}

int init(unsigned flags) { return require(flags == 0); }

int driverVersion(int *version) {
  *version = kKind == DeviceKind::Cuda ? 12040 : 70125424;
  return 0;
}

int deviceCount(int *count) {
  *count = 2;
  return 0;
}

int deviceGet(int *device, int ordinal) {
  *device = ordinal;
  return require(ordinal == 0 || ordinal == 1);
}

int deviceName(char *name, int length, int device) {
  std::strncpy(name, "Test Double", length);
  return 0;
}

int deviceMemory(size_t *bytes, int device) {
  *bytes = kMemoryBytes;
  return 0;
}

int allocate(void **memory, size_t bytes) {
  if (captureForbids())
    return kIllegalWhileCapturing;
  if (bytes == 0 || state().current < 0)
    return kInvalidValue;
  if (bytes > kMemoryBytes)
    return kOutOfMemory;
  // Fresh device memory is not zero.
  std::vector<std::byte> storage(bytes + 256, std::byte{0xcd});
  std::byte *first = storage.data() + (-reinterpret_cast<uintptr_t>(storage.data()) & 255);
  *memory = first;
  state().allocations[first] = std::move(storage);
  return 0;
}

int free(void *memory) {
  return captureForbids() ? kIllegalWhileCapturing
                          : require(state().allocations.erase(static_cast<std::byte *>(memory)));
}

int write(void *to, const void *host, size_t bytes, Stream stream) {
  return queue(stream, isAllocated(to, bytes), [&] { std::memcpy(to, host, bytes); });
}

int read(void *host, const void *from, size_t bytes, Stream stream) {
  return queue(stream, isAllocated(from, bytes), [&] { std::memcpy(host, from, bytes); });
}

int copy(void *to, const void *from, size_t bytes, Stream stream) {
  return queue(stream, isAllocated(to, bytes) && isAllocated(from, bytes),
               [&] { std::memcpy(to, from, bytes); });
}

int fill(void *to, uint8_t byte, size_t bytes, Stream stream) {
  return queue(stream, isAllocated(to, bytes), [&] { std::memset(to, byte, bytes); });
}

int streamCreate(Stream *stream, unsigned flags) {
  return flags == kStreamNonBlocking ? create(stream, Kind::Stream) : kInvalidValue;
}

int streamDestroy(Stream stream) { return destroy(stream, Kind::Stream); }

int streamWait(Stream stream) {
  if (!isStream(stream))
    return kInvalidValue;
  return captureOf(stream) || captureForbids() ? kIllegalWhileCapturing : 0;
}

int eventCreate(Event *event, unsigned flags) { return create(event, Kind::Event); }
int eventDestroy(Event event) { return destroy(event, Kind::Event); }
int eventRecord(Event event, Stream stream) {
  return queue(stream, find(event, Kind::Event), [] {});
}
int eventWait(Event event) { return require(find(event, Kind::Event)); }

int eventElapsed(float *milliseconds, Event start, Event end) {
  *milliseconds = 2;
  return require(find(start, Kind::Event) && find(end, Kind::Event));
}

int captureBegin(Stream stream, int mode) {
  Object *object = find(stream, Kind::Stream);
  if (!object || object->capture)
    return kInvalidValue;
  object->capture = ++state().captures;
  return 0;
}

int captureEnd(Stream stream, void **recording) {
  Object *object = find(stream, Kind::Stream);
  if (!object || !object->capture)
    return kInvalidValue;
  object->capture = 0;
  return create(recording, Kind::Recording);
}

int captureInfo(Stream stream, int *status, uint64_t *id, void **, const void **, size_t *) {
  if (!isStream(stream))
    return kInvalidValue;
  *id = captureOf(stream);
  *status = *id != 0;
  return 0;
}

int captureModeSwap(int *mode) {
  std::swap(*mode, state().captureMode);
  return 0;
}

int graphBuild(Graph *graph, void *recording, uint64_t flags) {
  return find(recording, Kind::Recording) ? create(graph, Kind::Graph) : kInvalidValue;
}

int recordingDestroy(void *recording) { return destroy(recording, Kind::Recording); }
int graphLaunch(Graph graph, Stream stream) {
  return queue(stream, find(graph, Kind::Graph), [] {});
}
int graphDestroy(Graph graph) { return destroy(graph, Kind::Graph); }

int addModule(void **module, const std::vector<Function> &functions) {
  if (captureForbids())
    return kIllegalWhileCapturing;
  if (int status = create(module, Kind::Module))
    return status;
  for (const Function &function : functions)
    find(*module, Kind::Module)->functions[function.name] = function;
  return 0;
}

int moduleUnload(void *module) { return destroy(module, Kind::Module); }

int moduleFunction(void **function, void *module, const char *name) {
  Object *object = find(module, Kind::Module);
  if (!object || !object->functions.contains(name))
    return kInvalidValue;
  *function = &object->functions[name];
  return 0;
}

int addLaunch(const void *handle, Launched launch, void **arguments) {
  const auto &function = *static_cast<const Function *>(handle);
  bool fits = launch.workgroups > 0 && launch.threads <= function.maxThreads &&
              launch.sharedBytes <= function.maxSharedBytes &&
              launch.cluster <= function.maxCluster && launch.workgroups % launch.cluster == 0;
  if (int status = queue(launch.stream, fits, [] {}))
    return status;
  launch.kernel = function.name;
  for (size_t index = 0; index < function.argumentCount; ++index)
    launch.arguments.push_back(*static_cast<uint64_t *>(arguments[index]));
  state().launches.push_back(std::move(launch));
  return 0;
}

} // namespace warpfold::fake
