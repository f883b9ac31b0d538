#pragma once

#include "Space.h"

#include "warpfold/Schedule/CostModel.h"

namespace warpfold {

struct Choice {
  Schedule schedule;
  CostModel::Estimate estimate;
  std::optional<Space::Setting> setting;
};

/// Nothing if the schedule cannot apply.
std::optional<Choice> priceSchedule(KernelInfo &info, const Constraints &constraints,
                                    const Schedule &schedule);

/// The cheapest schedule that a descent through the space finds.
std::optional<Choice> chooseSchedule(KernelInfo &info, const Constraints &constraints);

/// A wide sample of the space, cheapest first, for a tuner to time.
std::vector<Choice> sampleSchedules(KernelInfo &info, const Constraints &constraints);

} // namespace warpfold
