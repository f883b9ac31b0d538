#include "warpfold/Target/Target.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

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

/// MFMA 16x16: a lane holds `perLane` neighbouring depths of one row or column, and each row of
/// 16 lanes holds the next ones.
MatrixUnit mfma(unsigned elementBits, int64_t perLane) {
  Digit inLane{Depth, perLane, 1}, across{Depth, 4, perLane};
  return {elementBits,
          {{inLane}, {{Row, 16, 1}, across}},
          {{inLane}, {{Column, 16, 1}, across}},
          {{{Row, 4, 1}}, {{Column, 16, 1}, {Row, 4, 4}}},
          MatrixUnit::Family::Mfma};
}

/// RDNA 3's WMMA 16x16x16, where both halves of the warp hold the whole of each operand.
MatrixUnit wmmaCopied(unsigned elementBits) {
  Digit inLane{Depth, 16, 1}, copy{Digit::kCopy, 2, 0};
  return {elementBits,
          {{inLane}, {{Row, 16, 1}, copy}},
          {{inLane}, {{Column, 16, 1}, copy}},
          {{{Row, 8, 2}}, {{Column, 16, 1}, {Row, 2, 1}}},
          MatrixUnit::Family::Wmma};
}

/// RDNA 4's WMMA 16x16x16, where the halves of the warp take turns along the depth, 64 bits each.
MatrixUnit wmmaShared(unsigned elementBits) {
  int64_t perTurn = 64 / elementBits;
  Digits inLane{{Depth, perTurn, 1}};
  if (perTurn < 8)
    inLane.push_back({Depth, 8 / perTurn, 2 * perTurn});
  Digit across{Depth, 2, perTurn};
  return {elementBits,
          {inLane, {{Row, 16, 1}, across}},
          {inLane, {{Column, 16, 1}, across}},
          {{{Row, 8, 1}}, {{Column, 16, 1}, {Row, 2, 8}}},
          MatrixUnit::Family::Wmma};
}

Target nvidia(llvm::StringRef name, int64_t multiprocessors, double memoryBytesPerNs,
              int64_t threads, int64_t workgroups, int64_t sharedKiB, int64_t maxCluster,
              Fp8Encoding fp8, llvm::StringRef ptx, int64_t warpgroup = 1) {
  // The driver keeps 1 KiB of shared memory for each workgroup. Overlap came with clusters.
  return {.name = name,
          .vendor = Vendor::Nvidia,
          .warpSize = 32,
          .multiprocessors = multiprocessors,
          .memoryBytesPerNs = memoryBytesPerNs,
          .isFitted = true,
          .residentThreads = threads,
          .residentWorkgroups = workgroups,
          .residentRegisters = 65536,
          .residentSharedBytes = sharedKiB * 1024,
          .maxSharedBytes = (sharedKiB - 1) * 1024,
          .maxCluster = maxCluster,
          .hasOverlap = maxCluster > 1,
          .hasAsyncCopy = true,
          .matrixUnits = {mmaSync(16), mmaSync(8)},
          .warpgroup = warpgroup,
          .fp8 = fp8,
          .triple = "nvptx64-nvidia-cuda",
          .features = ptx};
}

constexpr llvm::StringLiteral kAmdTriple = "amdgcn-amd-amdhsa";

/// A multiprocessor is a compute unit: four SIMDs, each with 8 waves and 512 registers a lane.
Target cdna(llvm::StringRef name, int generation, int64_t multiprocessors, double memoryBytesPerNs,
            int64_t sharedKiB, std::vector<MatrixUnit> units, Fp8Encoding fp8) {
  return {.name = name,
          .vendor = Vendor::Amd,
          .warpSize = 64,
          .multiprocessors = multiprocessors,
          .memoryBytesPerNs = memoryBytesPerNs,
          .residentThreads = 2048,
          .residentWorkgroups = 32,
          .residentRegisters = 131072,
          .residentSharedBytes = sharedKiB * 1024,
          .maxSharedBytes = sharedKiB * 1024,
          .matrixUnits = std::move(units),
          .fp8 = fp8,
          .laneExchange = generation >= 4 ? LaneExchange::RowSwap : LaneExchange::Crossbar,
          .hasHalfDot = generation >= 3,
          .releaseWritesBackL2 = generation >= 3,
          .triple = kAmdTriple,
          // LLVM would form the dot product itself, and CDNA 2's flushes subnormal inputs.
          .features = generation >= 3 ? "+wavefrontsize64" : "+wavefrontsize64,-dot10-insts"};
}

/// A multiprocessor is a workgroup processor: four SIMDs, each with 16 waves and 1536 registers a
/// lane. One workgroup can use half of its LDS.
Target rdna(llvm::StringRef name, int64_t multiprocessors, double memoryBytesPerNs,
            std::vector<MatrixUnit> units, Fp8Encoding fp8) {
  return {.name = name,
          .vendor = Vendor::Amd,
          .warpSize = 32,
          .multiprocessors = multiprocessors,
          .memoryBytesPerNs = memoryBytesPerNs,
          .residentThreads = 2048,
          .residentWorkgroups = 32,
          .residentRegisters = 196608,
          .residentSharedBytes = 131072,
          .maxSharedBytes = 65536,
          .matrixUnits = std::move(units),
          .fp8 = fp8,
          .laneExchange = LaneExchange::RowPermute,
          .hasHalfDot = true,
          .triple = kAmdTriple,
          .features = "+wavefrontsize32"};
}

} // namespace

int64_t MatrixUnit::depthOf(int64_t vector) const {
  return countAlong(lhs.lanes, Depth) * std::lcm(vector, countAlong(lhs.registers, Depth));
}

const MatrixUnit *Target::findMatrixUnit(unsigned elementBits) const {
  for (const MatrixUnit &unit : matrixUnits)
    if (unit.elementBits == elementBits)
      return &unit;
  return nullptr;
}

llvm::ArrayRef<Target> allTargets() {
  using enum Fp8Encoding;
  static const std::vector<Target> targets = {
      nvidia("sm_80", 108, 1800, 2048, 32, 164, 1, None, "+ptx78"),       // A100
      nvidia("sm_86", 84, 850, 1536, 16, 100, 1, None, "+ptx78"),         // RTX 3090 Ti
      nvidia("sm_89", 128, 930, 1536, 24, 100, 1, Ocp, "+ptx81"),         // RTX 4090
      nvidia("sm_90", 132, 3200, 2048, 32, 228, 16, Ocp, "+ptx81", 4),    // H100
      nvidia("sm_100", 148, 7000, 2048, 32, 228, 16, Ocp, "+ptx86"),      // B200
      nvidia("sm_120", 170, 1650, 1536, 24, 100, 8, Ocp, "+ptx87"),       // RTX 5090
      cdna("gfx90a", 2, 104, 1350, 64, {mfma(16, 4), mfma(8, 4)}, None),  // MI210
      cdna("gfx942", 3, 304, 4300, 64, {mfma(16, 4), mfma(8, 8)}, Fnuz),  // MI300X
      cdna("gfx950", 4, 256, 6500, 160, {mfma(16, 8), mfma(8, 16)}, Ocp), // MI355X
      rdna("gfx1100", 48, 860, {wmmaCopied(16), wmmaCopied(8)}, None),    // RX 7900 XTX
      rdna("gfx1201", 32, 590, {wmmaShared(16), wmmaShared(8)}, Ocp),     // RX 9070 XT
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
