#include "Harness/ThreadPool.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace warpfold::bench {

ThreadPool::ThreadPool(unsigned threads) {
  cpu_set_t cores;
  if (!threads)
    threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  for (unsigned i = 0; i < threads; ++i)
    workers.emplace_back([this](const std::stop_token &stop) { work(stop); });
}

void ThreadPool::push(std::function<void()> task) {
  std::lock_guard lock(mutex);
  tasks.push_back(std::move(task));
  wake.notify_one();
}

void ThreadPool::work(const std::stop_token &stop) {
  // On Linux, each thread has a priority of its own.
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 10);
  while (true) {
    std::unique_lock lock(mutex);
    wake.wait(lock, stop, [&] { return !tasks.empty(); });
    if (stop.stop_requested())
      return;
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    lock.unlock();
    task();
  }
}

} // namespace warpfold::bench
