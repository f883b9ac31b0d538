#pragma once

#include <map>
#include <string>
#include <string_view>

namespace warpfold {

/// The schedule that a tuner found best for one kernel.
struct TunedSchedule {
  /// As printed in the IR: `#warpfold.schedule<...>`.
  std::string schedule;
  /// For a reader: the kernel, the device it was timed on, and the time.
  std::string summary, device;
  double microseconds = 0;
};

/// By `KernelCandidates::key`.
using Tuning = std::map<std::string, TunedSchedule>;

/// Reads the text of a tuning file; docs/formats.md has the format. `name` is for messages.
Tuning parseTuning(std::string_view text, std::string_view name);
Tuning readTuning(const std::string &path);

/// Replaces the file in one step.
void writeTuning(const std::string &path, const Tuning &tuning);

} // namespace warpfold
