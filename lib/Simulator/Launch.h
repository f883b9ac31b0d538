#pragma once

#include "Cluster.h"

namespace warpfold::simulator {

/// Runs every cluster once, in an order drawn from `seed`. Throws the first fault.
void runGrid(const Grid &grid, uint32_t clusters, uint64_t seed, unsigned hostThreads);

} // namespace warpfold::simulator
