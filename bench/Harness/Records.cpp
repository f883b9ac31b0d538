#include "Harness/Records.h"

#include <nlohmann/json.hpp>

namespace warpfold::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

std::string line(const Json &record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace

std::string caseRecord(const Case &benchCase) {
  Json inputs = Json::array();
  for (const Input &input : benchCase.inputs)
    inputs.push_back({{"type", typeName(input.type.element)},
                      {"shape", input.type.shape},
                      {"cold", input.isCold},
                      {"scale", input.scale}});
  return line({{"version", kVersion},
               {"name", benchCase.name},
               {"axes", benchCase.axes},
               {"inputs", inputs},
               {"source", benchCase.source}});
}

std::string candidateRecord(const Case &benchCase, size_t kernelIndex,
                            const KernelCandidates &kernel, const Candidate &candidate,
                            bool isDefault, const Trial *trial) {
  Json record{{"version", kVersion},
              {"case", benchCase.name},
              {"group", benchCase.group},
              {"kernel", kernelIndex},
              {"key", kernel.key},
              {"summary", kernel.summary},
              {"schedule", candidate.schedule},
              {"default", isDefault},
              {"predicted_ns", candidate.predictedNs},
              {"cost_terms", candidate.costTerms},
              {"knobs", candidate.knobs}};
  if (trial) {
    record["device"] = trial->device;
    record["round"] = trial->round;
    if (trial->error.empty())
      record["measured_ns"] = trial->measuredNs;
    else
      record["error"] = trial->error;
  }
  return line(record);
}

} // namespace warpfold::bench
