#include "Launch.h"

#include <boost/context/fiber.hpp>

#include <atomic>
#include <numeric>
#include <thread>

namespace warpfold::simulator {
namespace {

using boost::context::fiber;

/// How many clusters one host thread has under way, where their interleaving matters.
constexpr unsigned kResidents = 6;
/// Boost's default size would link code that needs static thread storage, which Python may lack.
constexpr size_t kStackBytes = 256 << 10;

/// Runs `count` copies of `work` on this thread. Each gets a function that lets the others go on.
void interleave(unsigned count, uint64_t seed,
                const std::function<void(std::function<void()>)> &work) {
  std::vector<fiber> running;
  running.reserve(count);
  for (unsigned i = 0; i < count; ++i)
    running.emplace_back(std::allocator_arg, boost::context::fixedsize_stack(kStackBytes),
                         [&](fiber &&chooser) {
                           work([&] { chooser = std::move(chooser).resume(); });
                           return std::move(chooser);
                         });
  // The lesser of two draws favours the first, so that some get far ahead of others.
  std::minstd_rand random(seed);
  while (!running.empty()) {
    auto next =
        running.begin() +
        static_cast<ptrdiff_t>(std::min({random() % running.size(), random() % running.size()}));
    if (!(*next = std::move(*next).resume()))
      running.erase(next);
  }
}

} // namespace

void runGrid(const Grid &grid, uint32_t clusters, uint64_t seed, unsigned hostThreads) {
  // A stride that shares no factor with the count visits every cluster, and needs no table.
  std::mt19937_64 random(seed);
  uint64_t first = random() % clusters, stride = random() % clusters;
  while (std::gcd(stride, uint64_t{clusters}) != 1)
    ++stride;
  uint64_t warpSeed = random();

  std::atomic<uint64_t> next = 0;
  std::atomic<bool> hasFaulted = false;
  std::string fault;
  auto stop = [&](const std::string &message) {
    if (!hasFaulted.exchange(true))
      fault = message;
  };
  auto work = [&](const std::function<void()> &giveWay) {
    try {
      Cluster cluster(grid);
      // Nobody may go on waiting for a workgroup that has faulted.
      cluster.giveWay = [&] {
        giveWay();
        return !hasFaulted;
      };
      for (uint64_t turn = next++; turn < clusters && !hasFaulted; turn = next++)
        if (auto message =
                cluster.run((first + turn * stride) % clusters, warpSeed + turn * stride);
            !message.empty())
          return stop(message);
    } catch (const std::bad_alloc &) {
      stop(concat("the simulator has too little memory for the threads of kernel ",
                  grid.kernel.name));
    }
  };
  auto runHostThread = [&] {
    if (grid.sharesProgress)
      interleave(std::min(kResidents, clusters), warpSeed, work);
    else
      work([] {});
  };
  {
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < std::min(hostThreads, clusters); ++i)
      helpers.emplace_back(runHostThread);
    runHostThread();
  }
  if (hasFaulted)
    throw Error(fault);
}

} // namespace warpfold::simulator
