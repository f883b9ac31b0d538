#pragma once

#include "Cluster.h"

#include "llvm/ADT/StringMap.h"

#include <cmath>
#include <cstring>

namespace warpfold::simulator {

/// One thread's execution of one GPU instruction. The kernel packs the operands into a buffer, with
/// no padding, and afterwards reads the result from the start of it.
class Call {
public:
  static constexpr size_t kMaxResultBytes = 256;

  Call(Thread &thread, std::byte *buffer, uint32_t site)
      : thread(thread), site(site), buffer(buffer), next(buffer) {}

  /// The next operand.
  template <typename T>
  T take() {
    T value;
    std::memcpy(static_cast<void *>(&value), next, sizeof(T));
    next += sizeof(T);
    return value;
  }

  template <typename T>
  void give(const T &result) {
    std::memcpy(buffer, static_cast<const void *>(&result), sizeof(T));
  }

  void pause(Stop::Kind kind) { thread.pause({kind, site}); }

  Thread &thread;

private:
  uint32_t site;
  std::byte *buffer, *next;
};

using Instruction = void (*)(Thread *, std::byte *buffer, uint32_t site);

/// The form in which a kernel calls `Body`.
template <void (*Body)(Call &)>
void instruction(Thread *thread, std::byte *buffer, uint32_t site) {
  Call call(*thread, buffer, site);
  Body(call);
}

inline float flush(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
}

/// Keyed by the full name of an intrinsic, or the opcode of an inline instruction.
using InstructionTable = llvm::StringMap<Instruction>;

void addMatrixInstructions(InstructionTable &table);

/// Null if the simulator does not know it.
Instruction findInstruction(llvm::StringRef name);

} // namespace warpfold::simulator
