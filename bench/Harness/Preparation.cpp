#include "Harness/Preparation.h"

#include "Options/Inputs.h"
#include "warpfold/Runtime/Error.h"

#include <cstring>

namespace warpfold::bench {
namespace {

/// Random data that repeats, which is far quicker to make. The period is whole bytes of any type
/// and has a large prime factor, so that rows do not line up with it.
HostTensor makeRandom(const Input &input, uint64_t seed) {
  constexpr int64_t kPeriod = int64_t(8) * 65521;
  HostTensor tensor(input.type);
  HostTensor period =
      HostTensor::random({tensor.element(), {std::min(kPeriod, tensor.size())}}, seed);
  if (input.scale != 1)
    for (int64_t i = 0; i < period.size(); ++i)
      period.set(i, period.get(i) * input.scale);
  std::span<std::byte> to = tensor.bytes(), from = period.bytes();
  for (size_t at = 0; at < to.size(); at += from.size())
    std::memcpy(&to[at], from.data(), std::min(from.size(), to.size() - at));
  if (input.adjust)
    input.adjust(tensor);
  return tensor;
}

/// The first program that compiled, or else the first.
std::shared_future<Program> findCompiled(const std::vector<std::shared_future<Program>> &programs) {
  for (const auto &program : programs) {
    try {
      program.get();
      return program;
    } catch (const Error &) {
      continue;
    }
  }
  return programs.front();
}

} // namespace

Program Variant::compile(const Case &benchCase) const {
  const std::string &source = isDynamic ? benchCase.dynamicSource : benchCase.source;
  return warpfold::compile(source, benchCase.path, options).program;
}

int64_t inputBytes(const Case &benchCase) {
  int64_t bytes = 0;
  for (const Input &input : benchCase.inputs)
    bytes = checkedAdd(bytes, storageBytes(input.type.element, elementCount(input.type.shape)));
  return bytes;
}

Preparation::Preparation(ThreadPool &pool, const Case &benchCase,
                         const std::vector<Variant> &variants)
    : benchCase(&benchCase) {
  std::vector<std::shared_future<Program>> signatures;
  for (const Variant &variant : variants) {
    programs.push_back(pool.submit([variant, &benchCase] { return variant.compile(benchCase); }));
    if (!variant.isDynamic)
      signatures.push_back(programs.back());
  }
  data = pool.submit([signatures, &benchCase] {
    Data made{findCompiled(signatures)};
    const Program &program = made.signature.get();
    // The reference trusts its inputs' sizes, so a user's must first have passed the program's
    // own checks, on the device.
    if (benchCase.isUsersFile()) {
      made.inputs = makeInputs(program, benchCase.inputFlags, 0);
      return made;
    }
    for (const Input &input : benchCase.inputs)
      made.inputs.push_back(makeRandom(input, made.inputs.size()));
    made.checker.emplace(benchCase, program, made.inputs);
    return made;
  });
}

void Preparation::wait() const {
  for (const auto &program : programs)
    program.wait();
  data.wait();
}

LoadedCase::LoadedCase(const Rig &rig, const Preparation &preparation)
    : LoadedCase(rig, *preparation.benchCase, preparation.data.get()) {}

LoadedCase::LoadedCase(const Rig &rig, const Case &benchCase, const Preparation::Data &data)
    : rig(&rig), buffers(rig, benchCase, data.signature.get(), data.inputs),
      checker(data.checker ? *data.checker
                           : Checker(benchCase, data.signature.get(), data.inputs)) {}

double LoadedCase::check(const Call &call, const std::string &contender, bool isPeer) {
  buffers.reset();
  double seconds = rig->seconds([&] { call(0); });
  checker.check(buffers, contender, isPeer);
  return seconds;
}

} // namespace warpfold::bench
