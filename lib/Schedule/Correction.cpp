#include "warpfold/Schedule/CostModel.h"

#include <array>
#include <numeric>

namespace warpfold {
namespace {

/// Each row is one output's weights, and then its bias.
template <size_t Inputs, size_t Outputs>
using Layer = float[Outputs][Inputs + 1];

#include "CorrectionWeights.inc"

template <size_t Inputs, size_t Outputs>
std::array<float, Outputs> apply(const Layer<Inputs, Outputs> &layer,
                                 const std::array<float, Inputs> &inputs, bool isHidden) {
  std::array<float, Outputs> outputs;
  for (auto [output, weights] : llvm::zip(outputs, layer)) {
    output = std::inner_product(inputs.begin(), inputs.end(), weights, weights[Inputs]);
    output = isHidden ? std::max(output, 0.0F) : output;
  }
  return outputs;
}

} // namespace

double predictCorrection(llvm::ArrayRef<double> terms) {
  // Outside the range that was measured, the correction stays as it is at the edge.
  std::array<float, std::size(kLeast)> inputs{};
  for (auto [input, term, least, most] : llvm::zip(inputs, terms, kLeast, kMost))
    input = std::clamp(static_cast<float>(term), least, most);
  return apply(kLast, apply(kSecond, apply(kFirst, inputs, true), true), false)[0];
}

} // namespace warpfold
