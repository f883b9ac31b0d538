// The fragment formulas here are written from the ISA guides and share nothing with the target
// table, so that running a kernel checks the table.
#include "Instructions.h"

#include <bit>
#include <numeric>

namespace warpfold::simulator {
namespace {

struct Half {
  uint16_t bits;

  explicit operator float() const {
    uint32_t magnitude = (bits & 0x7fffU) << 13;
    float size = magnitude >= 0x0f800000 ? std::bit_cast<float>(magnitude | 0x7f800000)
                 : magnitude >= 0x800000 ? std::bit_cast<float>(magnitude + (112 << 23))
                                         : static_cast<float>(bits & 0x3ff) * 0x1p-24F;
    return bits & 0x8000 ? -size : size;
  }
};

struct BFloat {
  uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

/// In an operand, a row or column and a depth. In the accumulator, a row and a column.
struct Place {
  uint32_t outer, inner;
};

/// PTX ISA, "Matrix Fragments for mma.m16n8k16" and "for mma.m16n8k32".
template <typename Element>
struct MmaSync {
  static constexpr uint32_t kPerWord = 4 / sizeof(Element);
  static constexpr uint32_t kLhs = 4 * kPerWord, kRhs = 2 * kPerWord, kSums = 4,
                            kDepth = 8 * kPerWord;

  static Place lhs(uint32_t lane, uint32_t i) {
    uint32_t word = i / kPerWord;
    return {(lane >> 2) + (word == 0 || word == 2 ? 0 : 8),
            lane % 4 * kPerWord + i % kPerWord + (word >= 2 ? kDepth / 2 : 0)};
  }
  static Place rhs(uint32_t lane, uint32_t i) {
    return {lane >> 2, lane % 4 * kPerWord + i % kPerWord + (i >= kPerWord ? kDepth / 2 : 0)};
  }
  static Place sum(uint32_t lane, uint32_t i) {
    return {(lane >> 2) + (i >= 2 ? 8 : 0), lane % 4 * 2 + (i & 1)};
  }
};

/// CDNA ISA, "Matrix Arithmetic Instructions": one block of 16x16.
template <uint32_t Depth>
struct Mfma {
  static constexpr uint32_t kLhs = Depth / 4, kRhs = kLhs, kSums = 4, kDepth = Depth;

  static Place lhs(uint32_t lane, uint32_t i) { return {lane % 16, kLhs * (lane / 16) + i}; }
  static Place rhs(uint32_t lane, uint32_t i) { return lhs(lane, i); }
  static Place sum(uint32_t lane, uint32_t i) { return {4 * (lane / 16) + i, lane % 16}; }
};

/// RDNA 3 ISA, "Wave Matrix Multiply Accumulate": lanes 16 to 31 must repeat lanes 0 to 15.
struct Wmma3 {
  static constexpr uint32_t kLhs = 16, kRhs = 16, kSums = 8, kDepth = 16;

  static Place lhs(uint32_t lane, uint32_t i) { return {lane % 16, i}; }
  static Place rhs(uint32_t lane, uint32_t i) { return lhs(lane, i); }
  static Place sum(uint32_t lane, uint32_t i) { return {2 * i + lane / 16, lane % 16}; }
};

/// RDNA 4 ISA, "Matrix Element Storage in VGPRs".
template <typename Element>
struct Wmma4 {
  static constexpr uint32_t kLhs = 8, kRhs = 8, kSums = 8, kDepth = 16;

  static Place lhs(uint32_t lane, uint32_t i) {
    return {lane % 16,
            sizeof(Element) == 1 ? 8 * (lane / 16) + i : 8 * (i / 4) + 4 * (lane / 16) + i % 4};
  }
  static Place rhs(uint32_t lane, uint32_t i) { return lhs(lane, i); }
  static Place sum(uint32_t lane, uint32_t i) { return {8 * (lane / 16) + i, lane % 16}; }
};

/// `HasSigns` says that a flag precedes each operand, set if its elements are signed.
template <typename Unit, typename Element, bool HasSigns = false>
void multiply(Call &call) {
  Thread &thread = call.thread;
  auto &[lhs, rhs] = thread.nextTray().matrices;
  auto scatter = [&](auto &matrix, uint32_t count, Place (*placeOf)(uint32_t, uint32_t)) {
    bool isUnsigned = HasSigns && !(call.take<uint8_t>() & 1);
    for (uint32_t i = 0; i < count; ++i) {
      auto value = static_cast<float>(call.take<Element>());
      if (isUnsigned && value < 0)
        value += 256;
      Place place = placeOf(thread.lane, i);
      float &cell = matrix[place.outer][place.inner];
      if (std::is_same_v<Unit, Wmma3> && thread.lane >= 16 &&
          std::bit_cast<uint32_t>(cell) != std::bit_cast<uint32_t>(value))
        thread.fail("gives the matrix unit other operands than lane ", thread.lane - 16);
      cell = value;
    }
  };
  scatter(lhs, Unit::kLhs, Unit::lhs);
  scatter(rhs, Unit::kRhs, Unit::rhs);
  call.pause(Stop::Exchange);

  constexpr bool kIsInteger = std::is_integral_v<Element>;
  auto sums = call.take<std::array<std::conditional_t<kIsInteger, uint32_t, float>, Unit::kSums>>();
  for (uint32_t i = 0; i < Unit::kSums; ++i) {
    auto [row, column] = Unit::sum(thread.lane, i);
    double dot = -0.0;
    for (uint32_t k = 0; k < Unit::kDepth; ++k)
      dot += double{lhs[row][k]} * rhs[column][k];
    if constexpr (kIsInteger)
      sums[i] += static_cast<int32_t>(dot);
    else
      sums[i] = static_cast<float>(sums[i] + dot);
  }
  call.give(sums);
}

/// PTX ISA, "Register Fragments and Shared Memory Matrix Layouts" of `wgmma.mma_async`, with no
/// swizzle. Each warp has 16 of the rows, and here works through them alone.
template <typename Element>
void multiplyFromShared(Call &call, uint32_t tiles) {
  using Unit = MmaSync<Element>;
  using Row = std::array<Element, 8>;
  Thread &thread = call.thread;
  std::array<float, 64> sums{};
  std::generate_n(sums.begin(), tiles * Unit::kSums, [&] { return call.take<float>(); });
  auto &lhs = thread.nextTray().matrices[0];
  for (uint32_t i = 0; i < Unit::kLhs; ++i) {
    Place place = Unit::lhs(thread.lane, i);
    lhs[place.outer][place.inner] = static_cast<float>(call.take<Element>());
  }
  call.pause(Stop::Exchange);

  auto descriptor = call.take<uint64_t>();
  auto bytesAt = [&](int bit) { return (descriptor >> bit & 0x3fff) << 4; };
  std::byte *shared = thread.workgroup->shared;
  std::byte *start = shared + ((bytesAt(0) - reinterpret_cast<uint64_t>(shared)) & 0x3ffff);
  for (uint32_t i = 0; i < tiles * Unit::kSums; ++i) {
    auto [row, column] = Unit::sum(thread.lane, i % Unit::kSums);
    double dot = -0.0;
    for (uint32_t half = 0; half < 2; ++half) {
      std::byte *address =
          start + i / Unit::kSums * bytesAt(32) + half * bytesAt(16) + column * sizeof(Row);
      thread.checkShared(reinterpret_cast<uint64_t>(address), sizeof(Row), sizeof(Row),
                         Access::Read);
      Row rhs;
      std::memcpy(&rhs, address, sizeof(Row));
      for (uint32_t k = 0; k < rhs.size(); ++k)
        dot += double{lhs[row][8 * half + k]} * static_cast<float>(rhs[k]);
    }
    sums[i] = static_cast<float>(sums[i] + dot);
  }
  call.give(sums);
}

template <uint32_t Tiles>
void addWarpgroupInstructions(InstructionTable &table) {
  std::string stem = concat("wgmma.mma_async.sync.aligned.m64n", 8 * Tiles, "k16.f32");
  table[stem + ".f16.f16"] =
      instruction<+[](Call &call) { multiplyFromShared<Half>(call, Tiles); }>;
  table[stem + ".bf16.bf16"] =
      instruction<+[](Call &call) { multiplyFromShared<BFloat>(call, Tiles); }>;
  if constexpr (Tiles > 1)
    addWarpgroupInstructions<Tiles - 1>(table);
}

void dotOfBytes(Call &call) {
  auto [lhs, rhs] = call.take<std::array<std::array<int8_t, 4>, 2>>();
  call.give(std::inner_product(lhs.begin(), lhs.end(), rhs.begin(), call.take<uint32_t>()));
}

/// `v_dot2_f32_f16`, which flushes a subnormal addend.
void dotOfHalves(Call &call) {
  auto [a0, a1, b0, b1] = call.take<std::array<Half, 4>>();
  auto product = [](Half a, Half b) {
    return double{static_cast<float>(a)} * static_cast<float>(b);
  };
  call.give(static_cast<float>(product(a0, b0) + product(a1, b1) + flush(call.take<float>())));
}

template <typename Unit, typename Element, bool HasSigns = false>
constexpr Instruction kMultiply = instruction<multiply<Unit, Element, HasSigns>>;

} // namespace

void addMatrixInstructions(InstructionTable &table) {
  addWarpgroupInstructions<16>(table);
  table.insert({
      {"llvm.nvvm.mma.m16n8k16.row.col.f32.f32", kMultiply<MmaSync<Half>, Half>},
      {"llvm.nvvm.mma.m16n8k16.row.col.bf16", kMultiply<MmaSync<BFloat>, BFloat>},
      {"llvm.nvvm.mma.m16n8k32.row.col.s8", kMultiply<MmaSync<int8_t>, int8_t>},
      {"llvm.nvvm.idp4a.s.s", instruction<dotOfBytes>},
      {"llvm.amdgcn.sdot4", instruction<dotOfBytes>},
      {"llvm.amdgcn.fdot2", instruction<dotOfHalves>},
      {"llvm.amdgcn.mfma.f32.16x16x16f16", kMultiply<Mfma<16>, Half>},
      {"llvm.amdgcn.mfma.f32.16x16x32.f16", kMultiply<Mfma<32>, Half>},
      {"llvm.amdgcn.mfma.f32.16x16x16bf16.1k", kMultiply<Mfma<16>, BFloat>},
      {"llvm.amdgcn.mfma.f32.16x16x32.bf16", kMultiply<Mfma<32>, BFloat>},
      {"llvm.amdgcn.mfma.i32.16x16x16i8", kMultiply<Mfma<16>, int8_t>},
      {"llvm.amdgcn.mfma.i32.16x16x32.i8", kMultiply<Mfma<32>, int8_t>},
      {"llvm.amdgcn.mfma.i32.16x16x64.i8", kMultiply<Mfma<64>, int8_t>},
      {"llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16", kMultiply<Wmma3, Half>},
      {"llvm.amdgcn.wmma.f32.16x16x16.bf16.v8f32.v16i16", kMultiply<Wmma3, BFloat>},
      {"llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32", kMultiply<Wmma3, int8_t, true>},
      {"llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16", kMultiply<Wmma4<Half>, Half>},
      {"llvm.amdgcn.wmma.f32.16x16x16.bf16.v8f32.v8i16", kMultiply<Wmma4<BFloat>, BFloat>},
      {"llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v2i32", kMultiply<Wmma4<int8_t>, int8_t, true>},
  });
}

} // namespace warpfold::simulator
