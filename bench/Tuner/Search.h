#pragma once

#include "warpfold/Compiler/Candidates.h"

#include <map>
#include <optional>
#include <span>

namespace warpfold::bench {

/// Decides which of a kernel's candidates to try next. No candidate is given twice.
class Search {
public:
  /// `candidates` are sorted by predicted cost. `known` has been tried already.
  Search(std::span<const Candidate> candidates, size_t known);

  /// By turns, the best predicted candidate and one of a seeded spread of the rest.
  std::optional<size_t> explore();
  /// The candidate that differs least from one of the fastest so far.
  std::optional<size_t> climb();

  void report(size_t candidate, double seconds) { bySeconds.emplace(seconds, candidate); }
  /// The fastest candidates so far, best first.
  std::vector<size_t> leaders(size_t count) const;
  double bestSeconds() const { return bySeconds.begin()->first; }

private:
  /// The first untried candidate from `start` on, wrapping round.
  std::optional<size_t> takeFrom(size_t start);

  /// The numbers in each candidate's schedule, all in one order.
  std::vector<std::vector<int64_t>> fields;
  std::vector<bool> isTried;
  std::multimap<double, size_t> bySeconds;
  uint64_t explored = 0, climbed = 0;
};

} // namespace warpfold::bench
