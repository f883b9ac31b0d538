#include "warpfold/Target/Target.h"

#include "llvm/ADT/StringExtras.h"

namespace warpfold {
namespace {

using enum MatrixUnit::Axis;

/// `mma.sync` m16n8k16 for 16-bit elements and m16n8k32 for 8-bit ones, which differ only in how
/// many elements share a register (PTX ISA, "Matrix Fragments for mma").
MatrixUnit mmaSync(unsigned elementBits) {
  int64_t perWord = 32 / elementBits;
  Digit inWord{Depth, perWord, 1}, quad{Depth, 4, perWord}, half{Depth, 2, 4 * perWord};
  return {elementBits,
          {{inWord, {Row, 2, 8}, half}, {quad, {Row, 8, 1}}},
          {{inWord, half}, {quad, {Column, 8, 1}}},
          {{{Column, 2, 1}, {Row, 2, 8}}, {{Column, 4, 2}, {Row, 8, 1}}}};
}

Target nvidia(llvm::StringRef name, int64_t multiprocessors, double memoryBytesPerNs,
              int64_t threads, int64_t workgroups, int64_t sharedKiB, int64_t maxCluster) {
  // The driver keeps 1 KiB of shared memory for each workgroup. Overlap came with clusters.
  return {.name = name,
          .vendor = Vendor::Nvidia,
          .warpSize = 32,
          .multiprocessors = multiprocessors,
          .memoryBytesPerNs = memoryBytesPerNs,
          .residentThreads = threads,
          .residentWorkgroups = workgroups,
          .residentRegisters = 65536,
          .residentSharedBytes = sharedKiB * 1024,
          .maxSharedBytes = (sharedKiB - 1) * 1024,
          .maxCluster = maxCluster,
          .hasOverlap = maxCluster > 1,
          .hasAsyncCopy = true,
          .matrixUnits = {mmaSync(16), mmaSync(8)}};
}

} // namespace

const MatrixUnit *Target::findMatrixUnit(unsigned elementBits) const {
  for (const MatrixUnit &unit : matrixUnits)
    if (unit.elementBits == elementBits)
      return &unit;
  return nullptr;
}

llvm::ArrayRef<Target> allTargets() {
  static const std::vector<Target> targets = {
      nvidia("sm_80", 108, 1800, 2048, 32, 164, 1),   // A100
      nvidia("sm_86", 84, 850, 1536, 16, 100, 1),     // RTX 3090 Ti
      nvidia("sm_89", 128, 930, 1536, 24, 100, 1),    // RTX 4090
      nvidia("sm_90", 132, 3200, 2048, 32, 228, 16),  // H100
      nvidia("sm_100", 148, 7000, 2048, 32, 228, 16), // B200
      nvidia("sm_120", 170, 1650, 1536, 24, 100, 8),  // RTX 5090
      {.name = "gfx942",                              // MI300X
       .vendor = Vendor::Amd,
       .warpSize = 64,
       .multiprocessors = 304,
       .memoryBytesPerNs = 4300,
       .residentThreads = 2048,
       .residentWorkgroups = 32,
       .residentRegisters = 131072,
       .residentSharedBytes = 65536,
       .maxSharedBytes = 65536},
  };
  return targets;
}

const Target *findTarget(llvm::StringRef name) {
  for (const Target &target : allTargets())
    if (target.name.equals_insensitive(name))
      return &target;
  return nullptr;
}

std::string unknownTargetMessage(llvm::StringRef name) {
  auto names = llvm::map_range(allTargets(), [](const Target &target) { return target.name; });
  return "unknown target '" + name.str() + "'; the targets are " + llvm::join(names, ", ");
}

} // namespace warpfold
