#include "warpfold/Schedule/CostModel.h"

#include <array>
#include <cmath>

namespace warpfold {
namespace {

/// A row of weights for each input, and then a row of biases.
template <size_t Inputs, size_t Outputs>
using Layer = float[Inputs + 1][Outputs];

template <size_t Inputs, size_t First, size_t Second>
struct Network {
  Layer<Inputs, First> first;
  Layer<First, Second> second;
  Layer<Second, 1> last;
};

namespace reduction {
#include "Fitted/ReductionWeights.inc"
} // namespace reduction
namespace prefix {
#include "Fitted/PrefixWeights.inc"
} // namespace prefix

template <size_t Inputs, size_t Outputs>
std::array<float, Outputs> apply(const Layer<Inputs, Outputs> &layer,
                                 const std::array<float, Inputs> &inputs, float least) {
  std::array<float, Outputs> outputs = std::to_array(layer[Inputs]);
  for (size_t input = 0; input < Inputs; ++input)
    for (size_t output = 0; output < Outputs; ++output)
      outputs[output] += inputs[input] * layer[input][output];
  for (float &output : outputs)
    output = std::max(output, least);
  return outputs;
}

template <size_t Inputs, size_t First, size_t Second, size_t Count>
double predict(llvm::ArrayRef<double> terms, const float (&leasts)[Inputs],
               const float (&mosts)[Inputs],
               const Network<Inputs, First, Second> (&networks)[Count]) {
  // Outside the range that was measured, the correction stays as it is at the edge.
  std::array<float, Inputs> inputs{};
  for (auto [input, term, least, most] : llvm::zip(inputs, terms, leasts, mosts))
    input = std::clamp(static_cast<float>(term), least, most);

  // The networks disagree where nothing was measured. A search would head for whichever of those
  // places one of them flatters, so their spread counts against a schedule.
  double sum = 0, squares = 0, count = Count;
  for (const auto &network : networks) {
    double own = apply(network.last, apply(network.second, apply(network.first, inputs, 0), 0),
                       -HUGE_VALF)[0];
    sum += own, squares += own * own;
  }
  double mean = sum / count;
  return mean + std::sqrt(std::max(0.0, squares / count - mean * mean));
}

} // namespace

double predictCorrection(llvm::ArrayRef<double> terms, bool keepsOrder) {
  return keepsOrder ? predict(terms, prefix::kLeast, prefix::kMost, prefix::kNetworks)
                    : predict(terms, reduction::kLeast, reduction::kMost, reduction::kNetworks);
}

} // namespace warpfold
