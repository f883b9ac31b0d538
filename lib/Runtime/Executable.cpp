#include "warpfold/Runtime/Executable.h"

#include "Plan.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

namespace warpfold {
namespace {

constexpr int64_t kResultAlignment = 16;

/// A workspace's first sixteenth holds the counters, and its second the tickets. The split depends
/// on nothing but its size, so launches of other shapes never leave a temporary's bytes where a
/// counter is expected, nor still count where a ticket is taken.
constexpr int64_t kCounterShare = 16;

int64_t counterRegionBytes(size_t workspaceBytes) {
  return static_cast<int64_t>(workspaceBytes / kCounterShare / kRegionAlignment) * kRegionAlignment;
}

int64_t workspaceBytesFor(int64_t counterBytes, int64_t otherBytes) {
  int64_t share = std::max(counterBytes, alignRegion(otherBytes / (kCounterShare - 2) + 1));
  return counterBytes || otherBytes ? checkedMul(share, kCounterShare) : 0;
}

/// A line of work that runs in order, and so can share one workspace.
struct Queue {
  Stream stream;
  uint64_t capture;
  /// Set for the handle that means "this thread's stream" to both CUDA and HIP.
  std::thread::id thread;

  auto operator<=>(const Queue &) const = default;
};

constexpr uintptr_t kPerThreadStream = 2;

} // namespace

class Executable::State {
public:
  State(std::shared_ptr<Device> owner, Program compiled)
      : device(std::move(owner)), program(std::move(compiled)), module(device->load(program)),
        plan(program), addresses(program.buffers.size()) {
    staged.reserve(addresses.size());
    for (const std::string &data : program.constants) {
      std::byte *memory = constants.emplace_back(makeMemory(*device, data.size())).get();
      if (memory)
        device->write(memory, data.data(), data.size(), setUpStream());
    }
  }

  /// Plans a launch and finds the addresses of all but the workspace's buffers. Returns the size of
  /// the workspace that it needs.
  size_t prepare(std::span<const Argument> arguments, std::span<void *const> results) {
    plan.update(arguments);
    if (results.size() != program.results.size())
      throw Error("@", program.function, " has ", program.results.size(), " results, but got ",
                  results.size(), " buffers for them");
    staged.clear();
    stagingEnd = plan.temporaryBytes;
    for (uint32_t id = 0; id < addresses.size(); ++id) {
      const Buffer &buffer = program.buffers[id];
      if (buffer.kind == Buffer::Kind::Argument)
        bind(id, arguments[buffer.index].data);
      else if (buffer.kind == Buffer::Kind::Result)
        bind(id, results[buffer.index]);
      else
        addresses[id] =
            buffer.kind == Buffer::Kind::Constant ? constants[buffer.index].get() : nullptr;
    }
    return workspaceBytesFor(std::max(plan.counterBytes, plan.ticketBytes), stagingEnd);
  }

  /// The workspace that this executable keeps for `stream`.
  Workspace ownWorkspace(Stream stream, size_t bytes) {
    Queue queue{stream, device->captureId(stream)};
    if (reinterpret_cast<uintptr_t>(stream) == kPerThreadStream)
      queue.thread = std::this_thread::get_id();
    OwnWorkspace &own = workspaces[queue];
    if (own.bytes < bytes) {
      if (own.memory && queue.capture)
        heldByGraphs.push_back(std::move(own.memory));
      else if (own.memory)
        device->synchronize(stream);
      // Growing by half keeps a slowly growing shape from allocating at every launch.
      bytes = std::max<size_t>(bytes, alignRegion(static_cast<int64_t>(own.bytes / 2 * 3)));
      own = {};
      DeviceMemory memory = makeMemory(*device, bytes);
      // On the caller's stream this could become a graph's node, and be paid for at every replay.
      if (int64_t counterBytes = counterRegionBytes(bytes))
        device->fill(memory.get(), 0, 2 * counterBytes, setUpStream());
      device->synchronize(setUpStream());
      own = {std::move(memory), bytes};
    }
    return {own.memory.get(), own.bytes};
  }

  void enqueue(Stream stream, Workspace workspace, bool waitFirst) {
    if (workspace.data)
      bindWorkspace(workspace);

    // A kernel may read a constant argument before it waits, so it must not overlap the copy.
    bool mayOverlap = !waitFirst;
    for (const Staged &copy : staged) {
      if (copy.isRead) {
        device->copy(addresses[copy.buffer], copy.original, copy.bytes, stream);
        mayOverlap = false;
      }
    }
    for (const Plan::Step &step : plan.steps) {
      uint64_t arguments[kMaxKernelArguments];
      size_t count = 0;
      for (Launch::Operand operand : step.launch->operands)
        arguments[count++] = operand.isBuffer
                                 ? reinterpret_cast<uintptr_t>(addresses[operand.index])
                                 : static_cast<uint64_t>(plan.values[operand.index]);
      uint32_t kernel = step.launch->kernel;
      module->launch(kernel, step.workgroups, {arguments, count}, boundsFor(*step.launch),
                     mayOverlap && program.kernels[kernel].overlap, stream);
      mayOverlap = true;
    }
    for (const Staged &copy : staged)
      if (copy.isWritten)
        device->copy(copy.original, addresses[copy.buffer], copy.bytes, stream);
  }

  // Members are destroyed in reverse order, so the device goes last.
  std::shared_ptr<Device> device;
  const Program program;
  std::unique_ptr<Module> module;
  /// Held for a whole launch, so that two threads on one stream never interleave their kernels.
  std::mutex mutex;
  Plan plan;

private:
  /// A buffer of the caller's that is too poorly aligned, and so is used through a copy.
  struct Staged {
    uint32_t buffer;
    void *original;
    int64_t offset, bytes;
    bool isRead, isWritten;
  };

  struct OwnWorkspace {
    DeviceMemory memory;
    size_t bytes = 0;
  };

  void bind(uint32_t id, void *data) {
    addresses[id] = static_cast<std::byte *>(data);
    const Buffer &buffer = program.buffers[id];
    const Plan::Placement &placement = plan.placements[id];
    const Parameter *parameter =
        buffer.kind == Buffer::Kind::Argument ? &program.parameters[buffer.index] : nullptr;
    auto address = reinterpret_cast<uintptr_t>(data);
    uintptr_t alignment = parameter ? parameter->alignment : kResultAlignment;
    if ((data && (address & (alignment - 1)) == 0) || placement.bytes == 0 ||
        placement.firstStep < 0)
      return;
    if (!data)
      throw Error(parameter ? "argument " : "result ", buffer.index, " is a null pointer");
    staged.push_back({id, data, stagingEnd, placement.bytes, parameter != nullptr,
                      !parameter || parameter->isWritten});
    stagingEnd = checkedAdd(stagingEnd, alignRegion(placement.bytes));
  }

  void bindWorkspace(Workspace workspace) {
    auto *counters = static_cast<std::byte *>(workspace.data);
    int64_t share = counterRegionBytes(workspace.bytes);
    std::byte *tickets = counters + share, *rest = tickets + share;
    for (size_t id = 0; id < addresses.size(); ++id) {
      using enum Buffer::Kind;
      Buffer::Kind kind = program.buffers[id].kind;
      if (std::byte *region = kind == Counters    ? counters
                              : kind == Tickets   ? tickets
                              : kind == Temporary ? rest
                                                  : nullptr)
        addresses[id] = region + plan.placements[id].offset;
    }
    for (const Staged &copy : staged)
      addresses[copy.buffer] = rest + copy.offset;
  }

  std::span<const BufferBounds> boundsFor(const Launch &launch) {
    if (!isSimulated)
      return {};
    bounds.clear();
    for (Launch::Operand operand : launch.operands) {
      if (!operand.isBuffer)
        continue;
      const Buffer &buffer = program.buffers[operand.index];
      bounds.push_back(
          {reinterpret_cast<uintptr_t>(addresses[operand.index]),
           static_cast<uint64_t>(plan.placements[operand.index].bytes),
           buffer.kind == Buffer::Kind::Constant || (buffer.kind == Buffer::Kind::Argument &&
                                                     program.parameters[buffer.index].isConstant),
           buffer.kind == Buffer::Kind::Tickets,
           buffer.kind == Buffer::Kind::Tickets || buffer.kind == Buffer::Kind::Counters});
    }
    return bounds;
  }

  /// A stream that no capture and no caller's work is tied to.
  Stream setUpStream() {
    if (!ownStream)
      ownStream = makeStream(*device);
    return ownStream.get();
  }

  const bool isSimulated = device->info().kind == DeviceKind::Simulator;
  OwnedStream ownStream;
  std::vector<DeviceMemory> constants;
  std::map<Queue, OwnWorkspace> workspaces;
  /// Workspaces that a capture has outgrown, but that its earlier launches still use.
  std::vector<DeviceMemory> heldByGraphs;

  /// The launch being prepared.
  std::vector<std::byte *> addresses;
  std::vector<Staged> staged;
  int64_t stagingEnd = 0;
  std::vector<BufferBounds> bounds;
};

Executable::Executable(std::shared_ptr<Device> device, Program program) {
  validate(program);
  state = std::make_unique<State>(std::move(device), std::move(program));
}

Executable::~Executable() = default;

const Program &Executable::program() const { return state->program; }

Device &Executable::device() const { return *state->device; }

std::vector<TensorType> Executable::resultTypes(std::span<const Argument> arguments) {
  std::lock_guard lock(state->mutex);
  state->plan.update(arguments);
  std::vector<TensorType> types = state->program.results;
  for (const Buffer &buffer : state->program.buffers)
    if (buffer.kind == Buffer::Kind::Result)
      std::ranges::transform(buffer.extents, types[buffer.index].shape.begin(),
                             [&](ExpressionId extent) { return state->plan.values[extent]; });
  return types;
}

void Executable::launch(std::span<const Argument> arguments, std::span<void *const> results,
                        Stream stream, Workspace workspace, bool waitFirst) {
  std::lock_guard lock(state->mutex);
  size_t needed = state->prepare(arguments, results);
  if (needed && !workspace.data)
    workspace = state->ownWorkspace(stream, needed);
  if (workspace.bytes < needed)
    throw Error("the workspace has ", workspace.bytes, " bytes, but this launch needs ", needed);
  if (reinterpret_cast<uintptr_t>(workspace.data) % kRegionAlignment)
    throw Error("the workspace must be aligned to ", kRegionAlignment, " bytes");
  state->enqueue(stream, workspace, waitFirst);
}

size_t Executable::workspaceBytes(std::span<const Argument> arguments,
                                  std::span<void *const> results) {
  std::lock_guard lock(state->mutex);
  return state->prepare(arguments, results);
}

} // namespace warpfold
