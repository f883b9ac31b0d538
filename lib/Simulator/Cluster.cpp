#include "Cluster.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

namespace warpfold::simulator {
namespace {

// Boost's bare contexts, because its fiber class would unwind a faulted thread with an exception,
// which cannot pass through the kernel's frames.
using boost::context::detail::fcontext_t;
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

/// Whoever is resumed stores the place to come back to.
void switchTo(fcontext_t to, fcontext_t &back) {
  transfer_t from = jump_fcontext(to, static_cast<void *>(&back));
  *static_cast<fcontext_t *>(from.data) = from.fctx;
}

/// One fiber plays the same thread of every workgroup that its host thread runs.
[[noreturn]] void runThread(transfer_t creator) {
  Thread &thread = *static_cast<Thread *>(creator.data);
  switchTo(creator.fctx, thread.context);
  const Grid &grid = thread.cluster->grid;
  while (true) {
    thread.exchanges = thread.committedGroups = 0;
    thread.hasWaited = !grid.kernel.overlap;
    thread.copies.clear();
    grid.entry(&thread, grid.arguments.data());
    thread.pause({Stop::Exit});
  }
}

std::string nameOf(const Thread &thread) {
  return concat("thread ", thread.index, " of workgroup ", thread.workgroup->index);
}

const char *describe(Stop stop) {
  static constexpr const char *kTexts[] = {"is at a shuffle or matrix instruction",
                                           "is at a barrier", "is at a cluster barrier",
                                           "has exited"};
  return kTexts[stop.kind];
}

const char *verb(Access access) { return access == Access::Read ? "reads " : "writes "; }

bool contains(uint64_t start, uint64_t size, uint64_t address, uint32_t bytes) {
  return address - start < size && bytes <= size - (address - start);
}

} // namespace

void Thread::pause(Stop at) {
  stop = at;
  switchTo(lane + 1 < cluster->grid.warpSize ? this[1].context : cluster->scheduler, context);
}

void Thread::checkGlobal(uint64_t address, uint32_t bytes, uint32_t alignment, Access access) {
  std::span<const BufferBounds> buffers = cluster->grid.buffers;
  bool isAligned = (address & (alignment - 1)) == 0;
  for (const BufferBounds &buffer : buffers)
    if (contains(buffer.address, buffer.bytes, address, bytes) && isAligned &&
        (buffer.holdsTickets ? !workgroup->hasReleased
                             : hasWaited || (buffer.isConstant && access == Access::Read)))
      return;

  auto distance = [&](const BufferBounds &buffer) {
    uint64_t end = buffer.address + buffer.bytes;
    return address < buffer.address ? buffer.address - address
           : address < end          ? 0
                                    : address - end + 1;
  };
  auto nearest = std::ranges::min_element(buffers, {}, distance);
  if (nearest == buffers.end())
    fail(verb(access), "global memory, but the launch has no buffers");
  auto failWith = [&](const auto &...reason) {
    fail(verb(access), bytes, " bytes at offset ", static_cast<int64_t>(address - nearest->address),
         " of buffer ", nearest - buffers.begin(), reason...);
  };
  if (!contains(nearest->address, nearest->bytes, address, bytes))
    failWith(", out of bounds: it has ", nearest->bytes, " bytes");
  if (!isAligned)
    failWith(", misaligned: the access needs a multiple of ", alignment);
  failWith(nearest->holdsTickets ? " after letting the next kernel start"
                                 : " before waiting for the previous kernel");
}

void Thread::checkShared(uint64_t address, uint32_t bytes, uint32_t alignment, Access access) {
  auto start = reinterpret_cast<uint64_t>(workgroup->shared);
  uint32_t size = cluster->grid.kernel.sharedBytes;
  auto failWith = [&](const auto &...reason) {
    fail(verb(access), bytes, " bytes at offset ", static_cast<int64_t>(address - start),
         " of shared memory", reason...);
  };
  if (!contains(start, size, address, bytes))
    failWith(", out of bounds: it has ", size, " bytes");
  if (address & (alignment - 1))
    failWith(", misaligned: the access needs a multiple of ", alignment);
}

void Thread::checkClusterShared(uint64_t address, uint32_t bytes, uint32_t alignment,
                                Access access) {
  for (Workgroup &owner : cluster->workgroups) {
    auto start = reinterpret_cast<uint64_t>(owner.shared);
    if (!contains(start, cluster->grid.kernel.sharedBytes, address, bytes))
      continue;
    if (owner.hasExited)
      fail(verb(access), "the shared memory of workgroup ", owner.index, ", which may have exited");
    if (&owner != workgroup)
      owner.visitor = this;
    address += reinterpret_cast<uint64_t>(workgroup->shared) - start;
    return checkShared(address, bytes, alignment, access);
  }
  fail(verb(access), bytes, " bytes of the cluster's shared memory, out of bounds");
}

Cluster::Cluster(const Grid &grid)
    : grid(grid), workgroups(grid.kernel.cluster), warpOrder(grid.kernel.threads / grid.warpSize),
      workgroupOrder(workgroups.size()) {
  // An odd number of cache lines keeps the stacks' tops out of each other's cache sets.
  constexpr size_t kLine = 64;
  size_t stackBytes = llvm::alignTo(grid.stackBytes, kLine) | kLine;
  size_t sharedBytes = llvm::alignTo(grid.kernel.sharedBytes, kLine);
  size_t count = workgroups.size() * grid.kernel.threads;
  stacks = std::make_unique_for_overwrite<std::byte[]>(count * stackBytes);
  shared = std::make_unique_for_overwrite<std::byte[]>(workgroups.size() * sharedBytes);
  trays = std::make_unique_for_overwrite<Tray[]>(2 * count / grid.warpSize);

  threads.reserve(count);
  for (size_t rank = 0; rank < workgroups.size(); ++rank) {
    workgroups[rank].shared = shared.get() + rank * sharedBytes;
    for (uint32_t index = 0; index < grid.kernel.threads; ++index) {
      Tray *warpTrays = &trays[2 * (threads.size() / grid.warpSize)];
      threads.push_back({this, &workgroups[rank], warpTrays, index, index % grid.warpSize});
      fcontext_t fresh =
          make_fcontext(stacks.get() + threads.size() * stackBytes, stackBytes, runThread);
      threads.back().context = jump_fcontext(fresh, &threads.back()).fctx;
    }
  }
}

std::string Cluster::run(uint32_t index, uint64_t seed) {
  random.seed(seed);
  std::iota(warpOrder.begin(), warpOrder.end(), 0);
  std::iota(workgroupOrder.begin(), workgroupOrder.end(), 0);
  for (uint32_t rank = 0; rank < workgroups.size(); ++rank) {
    workgroups[rank] = {index * grid.kernel.cluster + rank, workgroups[rank].shared};
    std::fill_n(workgroups[rank].shared, grid.kernel.sharedBytes, kPoison);
  }

  do {
    std::ranges::shuffle(workgroupOrder, random);
    for (uint32_t rank : workgroupOrder)
      if (!runWorkgroup(workgroups[rank]))
        return fault;
    for (uint32_t rank = 0; rank < workgroups.size(); ++rank) {
      if (!checkTogether(threads.front(), threads[size_t{rank} * grid.kernel.threads]))
        return fault;
      workgroups[rank].visitor = nullptr;
    }
  } while (threads.front().stop.kind == Stop::ClusterBarrier);
  return {};
}

bool Cluster::runWorkgroup(Workgroup &workgroup) {
  Thread *members = &threads[(&workgroup - workgroups.data()) * size_t{grid.kernel.threads}];
  do {
    std::ranges::shuffle(warpOrder, random);
    for (size_t warp : warpOrder)
      if (!runWarp(members + warp * grid.warpSize))
        return false;
    for (size_t warp = 1; warp < warpOrder.size(); ++warp)
      if (!checkTogether(*members, members[warp * grid.warpSize]))
        return false;
  } while (members->stop.kind == Stop::Barrier);

  workgroup.hasExited = members->stop.kind == Stop::Exit;
  if (workgroup.hasExited && workgroup.visitor)
    report(*workgroup.visitor, concat("writes the shared memory of workgroup ", workgroup.index,
                                      ", which may have exited"));
  return fault.empty();
}

bool Cluster::runWarp(Thread *lanes) {
  constexpr unsigned kTurnsInARow = 8;
  do {
    if (random() % kTurnsInARow == 0 && !giveWay())
      return false;
    switchTo(lanes->context, scheduler);
    if (!fault.empty())
      return false;
    for (uint32_t lane = 1; lane < grid.warpSize; ++lane)
      if (!checkTogether(*lanes, lanes[lane]))
        return false;
  } while (lanes->stop.kind == Stop::Exchange);
  return true;
}

bool Cluster::checkTogether(const Thread &first, const Thread &other) {
  if (first.stop == other.stop)
    return true;
  report(other,
         concat("diverges: it ", describe(other.stop), " while ", nameOf(first), " ",
                first.stop.kind == other.stop.kind ? "is at another" : describe(first.stop)));
  return false;
}

void Cluster::report(const Thread &thread, const std::string &message) {
  fault = concat("kernel ", grid.kernel.name, ": ", nameOf(thread), " ", message);
}

void Cluster::abandon(Thread &thread) {
  switchTo(scheduler, thread.context);
  llvm_unreachable("a faulted thread was resumed");
}

} // namespace warpfold::simulator
