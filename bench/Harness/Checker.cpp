#include "Harness/Checker.h"

#include "warpfold/Runtime/Error.h"

#include <cmath>

namespace warpfold::bench {
namespace {

/// What the reference may compute and return for one case, in some tenths of a second.
constexpr int64_t kReferenceWork = 1 << 25, kReferenceElements = 1 << 16;
/// The most elements that are compared between contenders.
constexpr int64_t kComparedElements = 1 << 18;
constexpr const char *kSampleNote = "\n  (the positions are within a sample of the result)";

/// Widens the tolerances to what two sound implementations may differ by: a few roundings at the
/// size of the element, or of a typical one where terms cancel.
void loosen(ExpectedOutput &output) {
  const HostTensor &values = output.values;
  ElementType type = values.element();
  if (!isFloat(type))
    return;
  double epsilon = decode(type, encode(type, 1) + 1) - 1, smallest = decode(type, 1);
  double relative = std::max(4 * epsilon, 1e-4), squares = 0;
  for (int64_t i = 0; i < values.size(); ++i)
    squares += std::pow(values.get(i), 2);
  double typical = std::isfinite(squares) ? std::sqrt(squares / values.size()) : 0;
  output.tolerances.resize(values.size());
  for (int64_t i = 0; i < values.size(); ++i)
    output.tolerances[i] += relative * (std::abs(values.get(i)) + typical) + smallest;
}

} // namespace

Checker::Checker(const Case &benchCase, const Program &signature,
                 std::span<const HostTensor> inputs) {
  if (benchCase.expect) {
    auto [runs, values] = benchCase.expect(inputs);
    reference = {{{runs, values.shape()}}, {{"result 0", values, {}}}, kSampleNote};
    isSampled = !benchCase.leavesGaps;
    return;
  }

  std::vector<Run> steps;
  if (const auto &loop = benchCase.sampledLoop) {
    int64_t stepElements = elementCount(signature.results[0].shape) / loop->extent;
    steps = spreadRuns(loop->extent,
                       std::min(kReferenceWork / loop->work, kReferenceElements / stepElements));
    isSampled = steps.size() > 1;
  }
  if (!isSampled) {
    reference.outputs = computeReference(signature, inputs);
    for (const ExpectedOutput &output : reference.outputs)
      reference.selections.push_back(Selection::all(output.values.shape()));
    return;
  }

  const SampledLoop &loop = *benchCase.sampledLoop;
  auto along = [&](const Shape &shape, size_t axis) {
    int64_t slices = shape[axis] / loop.extent;
    std::vector<Run> runs;
    for (Run run : steps)
      runs.push_back({run.start * slices, run.count * slices});
    return Selection::along(shape, axis, runs);
  };
  Selection picked = along(signature.results[0].shape, loop.resultAxis);
  Program sample{.function = signature.function,
                 .source = loop.sourceFor(std::ssize(steps) * steps[0].count),
                 .parameters = signature.parameters,
                 .results = {{signature.results[0].element, picked.shape}}};
  std::vector<HostTensor> sampleInputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::optional<size_t> axis = loop.inputAxes[i];
    sampleInputs.push_back(axis ? along(inputs[i].shape(), *axis).gather(inputs[i]) : inputs[i]);
    sample.parameters[i].type = sampleInputs.back().type();
  }
  reference = {{picked}, computeReference(sample, sampleInputs), kSampleNote};
}

void Checker::Expectation::check(const Workload &workload) const {
  std::vector<HostTensor> actual;
  for (size_t i = 0; i < selections.size(); ++i)
    actual.push_back(workload.readOutput(i, selections[i]));
  if (auto mismatch = findMismatch(actual, outputs))
    throw Error(*mismatch, note);
}

void Checker::check(const Workload &workload, const std::string &contender, bool isPeer) {
  if (isPeer) {
    Expectation loose = reference;
    for (ExpectedOutput &output : loose.outputs)
      loosen(output);
    loose.check(workload);
  } else {
    reference.check(workload);
  }
  if (!isSampled)
    return;
  if (!firstPassed.outputs.empty())
    return firstPassed.check(workload);

  int64_t elements = elementCount(workload.outputType(0).shape);
  Selection picked = Selection::along({elements}, 0, spreadRuns(elements, kComparedElements));
  ExpectedOutput output{"result 0", workload.readOutput(0, picked), {}};
  // No sampled case has a NaN in its result, so one is the poison that was there before.
  for (int64_t i = 0; i < output.values.size(); ++i)
    if (std::isnan(output.values.get(i)))
      throw Error("part of the result is NaN, or was never written");
  loosen(output);
  firstPassed = {{picked},
                 {std::move(output)},
                 concat("\n  (the reference here is a sample of what ", contender, " gave)")};
}

} // namespace warpfold::bench
