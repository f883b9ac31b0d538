#pragma once

#include "warpfold/Analysis/Layout.h"

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace warpfold {

enum class Vendor { Nvidia, Amd };

/// The 8-bit floats that an instruction widens: E4M3FN and E5M2, or E4M3FNUZ and E5M2FNUZ.
enum class Fp8Encoding { None, Ocp, Fnuz };

/// How the lanes of a warp read each other's registers. AMD's lanes come in rows of 16, within
/// which every chip uses DPP; they differ in how they reach another row.
enum class LaneExchange {
  /// `shfl.sync`, for any pattern.
  Shuffle,
  /// `ds_swizzle` and `ds_bpermute`, which use the crossbar of the LDS but not its memory.
  Crossbar,
  /// `v_permlane16_swap` and `v_permlane32_swap`.
  RowSwap,
  /// `v_permlanex16`.
  RowPermute
};

/// One matrix instruction: accumulator[row, column] += lhs[row, depth] * rhs[column, depth].
struct MatrixUnit {
  /// The loops that the fragments' layouts step along.
  enum Axis { Row, Column, Depth };

  /// 16 stands for f16 and bf16 into f32, and 8 for i8 into i32.
  unsigned elementBits;
  Layout lhs, rhs, accumulator;

  enum class Family { MmaSync, Mfma, Wmma };
  Family family = Family::MmaSync;

  /// The stretch of the depth that one instruction draws on, when lanes hold vectors this long.
  /// With less than an instruction's worth in a vector, it takes several from each lane.
  int64_t depthOf(int64_t vector) const;
};

/// The size of the columns' fragment of a `warpfold.warpgroup_mma`, and the most that it takes.
inline constexpr int64_t kSharedFragmentBytes = 256, kMaxSharedFragments = 16;

/// What the compiler knows of one chip. Code asks for these facts, never for a chip's name.
struct Target {
  llvm::StringRef name;
  Vendor vendor;
  int64_t warpSize;

  /// The size and speed of the chip's best-known product, for the cost model alone.
  int64_t multiprocessors;
  double memoryBytesPerNs;
  /// Whether the chip is like the one that the cost model's correction was fitted on.
  bool isFitted = false;

  /// The limits of one multiprocessor, and of one workgroup on it.
  int64_t residentThreads, residentWorkgroups, residentRegisters, residentSharedBytes;
  int64_t maxSharedBytes;

  /// 1 where there are no clusters.
  int64_t maxCluster = 1;
  /// Whether a kernel can start before its predecessor ends (programmatic dependent launch).
  bool hasOverlap = false;
  /// Whether `warpfold.copy_async` exists.
  bool hasAsyncCopy = false;
  std::vector<MatrixUnit> matrixUnits;
  /// How many warps run a `warpfold.warpgroup_mma` together; 1 where there is none.
  int64_t warpgroup = 1;

  Fp8Encoding fp8 = Fp8Encoding::None;
  LaneExchange laneExchange = LaneExchange::Shuffle;
  /// Whether there is a `v_dot2_f32_f16` that keeps subnormal f16 inputs.
  bool hasHalfDot = false;
  /// Whether each die has its own L2, which a release at the scope of the device must write back.
  bool releaseWritesBackL2 = false;
  /// LLVM's names for the triple and for features beyond the chip's own. On NVIDIA that is the
  /// oldest PTX version that serves, so that old drivers load it.
  llvm::StringRef triple, features;

  const MatrixUnit *findMatrixUnit(unsigned elementBits) const;
  /// LLVM's name for the scope of all threads on the device.
  llvm::StringRef deviceScope() const { return vendor == Vendor::Nvidia ? "device" : "agent"; }
  llvm::StringRef workgroupScope() const {
    return vendor == Vendor::Nvidia ? "block" : "workgroup";
  }
};

/// The most threads in a workgroup, on every target.
inline constexpr int64_t kMaxThreads = 1024;

llvm::ArrayRef<Target> allTargets();

/// Null if there is no such target.
const Target *findTarget(llvm::StringRef name);

/// The message for a name that `findTarget` does not know.
std::string unknownTargetMessage(llvm::StringRef name);

} // namespace warpfold
