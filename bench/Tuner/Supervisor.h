#pragma once

#include "Harness/Case.h"

#include <span>

namespace warpfold::bench {

/// Says that work on a case begins, and how many seconds it may take before it counts as hung.
using BeginCase = std::function<void(size_t index, unsigned limitSeconds)>;

/// Ends the process, so that `supervise` carries on in a new one.
[[noreturn]] void abandonProcess();

/// Runs `work` on the cases from `first` on, in a child process. A kernel that faults or hangs
/// takes the GPU's context with it, and only a new process gets another; so if the child dies, a
/// new one starts at the next case. Returns 0 if every child did.
///
/// The caller must have started no thread and opened no device.
int supervise(std::span<const Case> cases,
              const std::function<int(size_t first, const BeginCase &begin)> &work);

} // namespace warpfold::bench
