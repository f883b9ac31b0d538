#pragma once

#include "Expression.h"

namespace warpfold {

/// Every region of a workspace starts at a multiple of this.
inline constexpr int64_t kRegionAlignment = 256;

inline int64_t alignRegion(int64_t bytes) {
  return checkedAdd(bytes, kRegionAlignment - 1) / kRegionAlignment * kRegionAlignment;
}

/// A program worked out for one set of sizes: which kernels run, on what grids, and where each
/// temporary lies. Working it out again for other sizes allocates nothing.
class Plan {
public:
  /// One launch that takes place.
  struct Step {
    const Launch *launch;
    uint32_t workgroups;
  };

  struct Placement {
    int64_t bytes = 0;
    /// Among the temporaries or among the counters.
    int64_t offset = 0;
    /// The steps between which it is in use; `firstStep` is -1 if it never is.
    int64_t firstStep = -1, lastStep = -1;

    /// Where the next region can start.
    int64_t end() const { return alignRegion(checkedAdd(offset, bytes)); }
  };

  /// `program` must outlive the plan.
  explicit Plan(const Program &program);

  /// Quick if the arguments have the types, sizes and scalar values that the last ones had.
  /// Throws if they do not fit the signature or fail a check.
  void update(std::span<const Argument> arguments);

  ExpressionValues values;
  std::vector<Step> steps;
  /// One for each of the program's buffers.
  std::vector<Placement> placements;
  int64_t temporaryBytes = 0, counterBytes = 0, ticketBytes = 0;

private:
  bool remember(std::span<const Argument> arguments);
  void checkSignature(std::span<const Argument> arguments) const;
  void sizeBuffers(std::span<const Argument> arguments);
  int64_t rowMajorBytes(const Buffer &buffer) const;
  void chooseSteps();
  void placeBuffers();
  void placeTemporary(Placement &placement);

  const Program &program;
  /// All that the plan depends on, flattened. Only meaningful while `isCurrent`.
  std::vector<int64_t> remembered;
  bool isCurrent = false;
  /// The temporaries in use at one step, by offset.
  std::vector<const Placement *> live;
};

} // namespace warpfold
