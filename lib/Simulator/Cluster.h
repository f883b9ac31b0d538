#pragma once

#include "warpfold/Runtime/Device.h"
#include "warpfold/Runtime/Error.h"

#include <boost/context/detail/fcontext.hpp>

#include <array>
#include <functional>
#include <random>

namespace warpfold::simulator {

class Cluster;
struct Thread;

using KernelEntry = void (*)(Thread *, const uint64_t *arguments);

/// What the workgroups of one launch have in common.
struct Grid {
  const Kernel &kernel;
  std::string_view chip;
  uint32_t warpSize;
  std::span<const uint64_t> arguments;
  std::span<const BufferBounds> buffers;
  KernelEntry entry;
  size_t stackBytes;
  /// Whether workgroups can see each other's progress, so that it matters how they interleave.
  bool sharesProgress;
};

/// Why a thread gave up its turn. `site` tells the instructions of a kernel apart.
struct Stop {
  enum Kind : uint32_t { Exchange, Barrier, ClusterBarrier, Exit };

  Kind kind = Exit;
  uint32_t site = 0;

  bool operator==(const Stop &) const = default;
};

/// Where the lanes of a warp leave their operands of one warp-wide instruction.
struct Tray {
  static constexpr int kMaxLanes = 64, kMaxSide = 16, kMaxDepth = 64;

  uint32_t words[2][kMaxLanes];
  /// A matrix's rows (or columns), then its depth.
  float matrices[2][kMaxSide][kMaxDepth];
};

struct Workgroup {
  uint32_t index = 0;
  std::byte *shared = nullptr;
  bool hasExited = false, hasReleased = false;
  /// A thread of another workgroup that has written `shared` since the last cluster barrier.
  const Thread *visitor = nullptr;
};

enum class Access : uint32_t { Read, Write };

struct Thread {
  /// An asynchronous copy, which lands when its group is waited for.
  struct Copy {
    std::byte *to;
    std::array<std::byte, 16> bytes;
    uint32_t group;
  };

  Cluster *cluster;
  Workgroup *workgroup;
  /// Two, used in turn, since a lane may reach the next instruction while others still read.
  Tray *trays;
  uint32_t index, lane;

  boost::context::detail::fcontext_t context = nullptr;
  Stop stop;
  uint32_t exchanges = 0;
  /// Whether the previous kernel is known to have finished.
  bool hasWaited = false;
  std::vector<Copy> copies;
  uint32_t committedGroups = 0;

  Tray &nextTray() { return trays[exchanges++ % 2]; }

  /// Returns once all the threads that `stop` concerns have reached it.
  void pause(Stop stop);

  /// Ends the launch with a message that continues "thread 3 of workgroup 7 ".
  template <typename... Parts>
  [[noreturn]] void fail(const Parts &...parts);

  /// These fail unless the access is allowed.
  void checkGlobal(uint64_t address, uint32_t bytes, uint32_t alignment, Access access);
  void checkShared(uint64_t address, uint32_t bytes, uint32_t alignment, Access access);
  void checkClusterShared(uint64_t address, uint32_t bytes, uint32_t alignment, Access access);
};

/// Runs the clusters of a launch one after another on one host thread. Without clusters, each
/// workgroup is one.
///
/// The lanes of a warp take turns up to their next warp-wide instruction, and warps, in a random
/// order, up to their next barrier. So a missing barrier gives a wrong result, not a rare one.
class Cluster {
public:
  /// Shared memory starts as this: NaN in most float types, and -1 in the integers.
  static constexpr std::byte kPoison{0xff};

  explicit Cluster(const Grid &grid);
  Cluster(const Cluster &) = delete;
  Cluster &operator=(const Cluster &) = delete;

  /// Returns a message if a thread faults, and must not be called again after that.
  std::string run(uint32_t index, uint64_t seed);

  const Grid &grid;
  std::vector<Workgroup> workgroups;
  /// Called now and then between the turns of warps. It may let other clusters run, and ends this
  /// one's run by returning false.
  std::function<bool()> giveWay;

private:
  friend struct Thread;

  /// These return false after a fault.
  bool runWorkgroup(Workgroup &workgroup);
  bool runWarp(Thread *lanes);
  bool checkTogether(const Thread &first, const Thread &other);

  void report(const Thread &thread, const std::string &message);
  [[noreturn]] void abandon(Thread &thread);

  std::vector<Thread> threads;
  std::unique_ptr<Tray[]> trays;
  std::unique_ptr<std::byte[]> shared, stacks;
  std::vector<uint32_t> warpOrder, workgroupOrder;
  std::minstd_rand random;
  boost::context::detail::fcontext_t scheduler = nullptr;
  std::string fault;
};

template <typename... Parts>
void Thread::fail(const Parts &...parts) {
  cluster->report(*this, concat(parts...));
  cluster->abandon(*this);
}

} // namespace warpfold::simulator
