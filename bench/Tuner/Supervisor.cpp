#include "Tuner/Supervisor.h"

#include "warpfold/Runtime/Error.h"

#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace warpfold::bench {
namespace {

constexpr int kAbandoned = 75;

} // namespace

void abandonProcess() {
  std::fflush(nullptr);
  _exit(kAbandoned);
}

int supervise(std::span<const Case> cases,
              const std::function<int(size_t first, const BeginCase &begin)> &work) {
  void *page =
      mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED)
    throw Error("cannot share memory with the tuning process: ", std::strerror(errno));
  volatile size_t &current = *static_cast<size_t *>(page);

  for (size_t first = 0; first < cases.size(); first = current + 1) {
    current = first;
    std::fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      return work(first, [&](size_t index, unsigned limitSeconds) {
        current = index;
        alarm(limitSeconds);
      });
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      throw Error("cannot run the tuning process: ", std::strerror(errno));
    if (WIFEXITED(status) && WEXITSTATUS(status) != kAbandoned)
      return first ? 1 : WEXITSTATUS(status);
    const char *cause = WIFEXITED(status)             ? "the device was lost"
                        : WTERMSIG(status) == SIGALRM ? "it hung"
                                                      : strsignal(WTERMSIG(status));
    std::fprintf(stderr, "warpfold-bench: error: %s was not tuned: %s\n",
                 cases[current].name.c_str(), cause);
  }
  return 1;
}

} // namespace warpfold::bench
