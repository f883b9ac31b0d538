#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace warpfold::bench {

/// Starts tasks in the order given, so a task may wait for an earlier one. The workers yield to
/// the thread that feeds the GPU.
class ThreadPool {
public:
  /// Zero is one thread for each core.
  explicit ThreadPool(unsigned threads);

  size_t size() const { return workers.size(); }

  template <typename Function>
  auto submit(Function function) {
    auto task = std::make_shared<std::packaged_task<decltype(function())()>>(std::move(function));
    auto future = task->get_future();
    push([task] { (*task)(); });
    return future;
  }

private:
  void push(std::function<void()> task);
  void work(const std::stop_token &stop);

  std::mutex mutex;
  std::condition_variable_any wake;
  std::deque<std::function<void()>> tasks;
  /// Last, so that they stop before the queue goes. Tasks not yet started are dropped.
  std::vector<std::jthread> workers;
};

} // namespace warpfold::bench
