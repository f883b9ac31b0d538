#pragma once

#include "warpfold/Schedule/Distribution.h"

#include <array>

namespace warpfold {

/// What limits the choice of schedules.
struct Constraints {
  const Target &target;
  Strategy strategy;
  bool batchInvariant, overlaps;
  /// For a kernel of dynamic size: extents, besides the estimated ones, that it should suit.
  std::vector<Point> otherSizes;
};

/// The schedules worth considering for one kernel, as a few knobs that mean the same whatever its
/// loops are: so many lanes on the reduction, so many warps on the outputs, and so on.
class Space {
public:
  enum Knob {
    Family,
    Narrowing,
    DepthLanes,
    DepthWarps,
    OutputWarps,
    OutputUnroll,
    Trim,
    ReuseUnroll,
    DepthUnroll,
    Sharing,
    Pipeline,
    Prefetch,
    NumKnobs
  };
  using Setting = std::array<int, NumKnobs>;

  Space(KernelInfo &info, const Constraints &constraints);

  /// Each knob turns from 0 to one less than its range.
  int rangeOf(int knob) const { return ranges[knob]; }
  /// Different for each setting that is in range.
  uint64_t numberOf(const Setting &setting) const {
    uint64_t number = 0;
    for (int knob = 0; knob < NumKnobs; ++knob)
      number = number * ranges[knob] + setting[knob];
    return number;
  }
  /// `setting` with the knobs that may not turn put right.
  Setting confine(Setting setting) const;
  /// Settings to start a search from.
  std::vector<Setting> seeds() const;
  /// Nothing if the setting is wasteful for this kernel, or outside the strategy.
  std::optional<Schedule> build(const Setting &setting);

private:
  bool isOrderFixedAlong(int loop) const { return constraints.batchInvariant && loop == depthLoop; }
  int64_t widestVector(const Access &access, int loop);
  int64_t roomAlong(int loop, const Point &tile) const;
  bool placeMatrix(const Setting &setting, Schedule &schedule, Point &tile);
  bool placeLanes(const Setting &setting, Schedule &schedule, Point &tile);
  bool placeOutputs(const Setting &setting, Schedule &schedule, Point &tile);
  bool placeWarpgroup(const Setting &setting, Schedule &schedule, Point &tile);
  bool trim(const Setting &setting, Schedule &schedule, Point &tile);
  bool placeDepth(const Setting &setting, Schedule &schedule, Point &tile);
  bool matchContractions(int64_t vector);
  int lastFamily();
  void fixDepthOrder();

  KernelInfo &info;
  Constraints constraints;
  Setting ranges;
  /// Knobs that may not turn; -1 for the others.
  Setting fixed;
  int depthLoop;
  /// The parallel loops that the dominant access moves along, nearest first, and those along which
  /// it is used again.
  llvm::SmallVector<int> outputLoops, reuseLoops;
  Point vectors;
  /// A scan that is split at every tile can have vectors that do not divide its length.
  int64_t splitVector = 1;
  /// How far ahead of its row a sweep may start, under the setting that is being built.
  int64_t lead = 0;
  const MatrixUnit *unit = nullptr;
  llvm::SmallVector<Contraction, 2> contractions;
  bool isPerOutput, sharesOperands = false;
};

/// Whether a schedule gives each output to whole warps, as warp reduction does.
bool isWarpReduction(const Schedule &schedule, KernelInfo &info, const Target &target);

} // namespace warpfold
