// libcuda with two sm_90 devices and no cubin loader, so that the runtime must fall back to PTX.
#include "Double.h"

#include <algorithm>

namespace warpfold::fake {
namespace {

int contexts[2];

int errorText(int status, const char **text) {
  *text = status == kInjected ? "injected failure" : "invalid argument";
  return 0;
}

int contextRetain(void **context, int device) {
  *context = &contexts[device];
  return 0;
}

int contextGet(void **context) {
  *context = state().current < 0 ? nullptr : &contexts[state().current];
  return 0;
}

int contextSet(void *context) {
  state().current = context ? static_cast<int>(static_cast<int *>(context) - contexts) : -1;
  return 0;
}

/// Finds each `.entry name(.param ..., .param ...)`.
int moduleCompile(void **module, const void *image, unsigned, int *, void **) {
  std::vector<Function> functions;
  std::string_view ptx = static_cast<const char *>(image), entry = ".entry ";
  for (size_t at = 0; (at = ptx.find(entry)) != ptx.npos;) {
    ptx.remove_prefix(at + entry.size());
    std::string_view header = ptx.substr(0, ptx.find(')'));
    size_t count = header.find(".param") == header.npos ? 0 : std::ranges::count(header, ',') + 1;
    functions.push_back(
        {std::string(header.substr(0, header.find('('))), count, 1024, 48 << 10, 8});
  }
  return addModule(module, functions);
}

int functionSet(void *handle, int attribute, int value) {
  auto &function = *static_cast<Function *>(handle);
  if (attribute == cuda::kMaxDynamicSharedBytes && value <= 227 << 10)
    function.maxSharedBytes = value;
  else if (attribute == cuda::kAllowLargeClusters)
    function.maxCluster = 16;
  else
    return kInvalidValue;
  return 0;
}

int launch(const cuda::LaunchConfig *config, void *function, void **arguments, void **extra) {
  if (extra || config->grid[1] * config->grid[2] * config->block[1] * config->block[2] != 1)
    return kInvalidValue;
  Launched launched{"", config->grid[0], config->block[0], config->sharedBytes,
                    1,  false,           config->stream};
  for (const cuda::LaunchAttribute &attribute :
       std::span(config->attributes, config->attributeCount)) {
    if (attribute.id == cuda::kClusterDimension && attribute.value[1] * attribute.value[2] == 1)
      launched.cluster = attribute.value[0];
    else if (attribute.id == cuda::kProgrammaticSerialization)
      launched.overlap = attribute.value[0];
    else
      return kInvalidValue;
  }
  return addLaunch(function, launched, arguments);
}

} // namespace

const DeviceKind kKind = DeviceKind::Cuda;
const char *const kTarget = "sm_90";

int deviceAttribute(int *value, int attribute, int device) {
  const std::map<int, int> values = {
      {cuda::kMajor, 9}, {cuda::kMinor, 0}, {cuda::kMultiprocessors, 7}, {cuda::kL2Bytes, 4096}};
  *value = values.at(attribute);
  return 0;
}

int moduleLoad(void **module, const void *image) { return kInvalidValue; }

#define EXPORT_SHARED(ours, cuda, hip, ...) WARPFOLD_EXPORT(ours, cuda, int, __VA_ARGS__)
WARPFOLD_SHARED_CALLS(EXPORT_SHARED) // NOLINT(readability-identifier-naming)
WARPFOLD_CUDA_CALLS(WARPFOLD_EXPORT)

} // namespace warpfold::fake
