// libamdhip64 with two gfx942 devices. It takes a code object only if its ELF header and metadata
// are what ROCm's loader needs, and holds each launch to that metadata.
#include "Double.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

namespace warpfold::fake {
namespace {

using Elf = object::ELF64LEFile;

constexpr unsigned kSharedBytes = 64 << 10;

const char *errorText(int status) {
  return status == kInjected ? "injected failure" : "invalid argument";
}

int currentGet(int *device) {
  *device = state().current = std::max(state().current, 0);
  return 0;
}

int currentSet(int device) {
  state().current = device;
  return 0;
}

int properties(hip::Properties *properties, int device) {
  std::strcpy(properties->chip, "gfx942:sramecc+:xnack-");
  return 0;
}

int launch(void *function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
           unsigned blockY, unsigned blockZ, unsigned sharedBytes, Stream stream, void **arguments,
           void **extra) {
  if (extra || gridY * gridZ * blockY * blockZ != 1)
    return kInvalidValue;
  return addLaunch(function, {"", gridX, blockX, sharedBytes, 1, false, stream}, arguments);
}

/// Nothing if the runtime could not launch this kernel with a 64-bit value for each argument.
std::optional<Function> readKernel(msgpack::MapDocNode &kernel) {
  Function function{kernel[".name"].getString().str()};
  function.maxThreads = kernel[".max_flat_workgroup_size"].getUInt();
  function.maxSharedBytes = kSharedBytes - kernel[".group_segment_fixed_size"].getUInt();
  for (msgpack::DocNode &node : kernel[".args"].getArray(/*Convert=*/true)) {
    msgpack::MapDocNode &argument = node.getMap();
    if (argument[".value_kind"].getString().starts_with("hidden_"))
      continue;
    if (argument[".size"].getUInt() != 8 ||
        argument[".offset"].getUInt() != 8 * function.argumentCount++)
      return std::nullopt;
  }
  if (kernel[".wavefront_size"].getUInt() != 64 ||
      kernel[".symbol"].getString() != function.name + ".kd")
    return std::nullopt;
  return function;
}

StringRef findMetadata(const Elf &elf) {
  StringRef metadata;
  for (const Elf::Elf_Phdr &segment : cantFail(elf.program_headers())) {
    if (segment.p_type != ELF::PT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (const Elf::Elf_Note &note : elf.notes(segment, error))
      if (note.getName() == "AMDGPU" && note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata = note.getDescAsStringRef(segment.p_align);
    cantFail(std::move(error));
  }
  return metadata;
}

} // namespace

const DeviceKind kKind = DeviceKind::Hip;
const char *const kTarget = "gfx942";

int deviceAttribute(int *value, int attribute, int device) {
  *value = std::map<int, int>{{hip::kMultiprocessors, 7}, {hip::kL2Bytes, 4096}}.at(attribute);
  return 0;
}

int moduleLoad(void **module, const void *image) {
  // Like the real call, this one is given no length, and takes it from the header.
  const auto &header = *static_cast<const Elf::Elf_Ehdr *>(image);
  if (!header.checkMagic() || header.e_type != ELF::ET_DYN || header.e_machine != ELF::EM_AMDGPU ||
      header.e_ident[ELF::EI_OSABI] != ELF::ELFOSABI_AMDGPU_HSA ||
      (header.e_flags & ELF::EF_AMDGPU_MACH) != ELF::EF_AMDGPU_MACH_AMDGCN_GFX942)
    return kInvalidValue;
  size_t bytes = header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
  Elf elf = cantFail(Elf::create({static_cast<const char *>(image), bytes}));

  msgpack::Document document;
  if (!document.readFromBlob(findMetadata(elf), /*Multi=*/false))
    return kInvalidValue;
  std::vector<Function> functions;
  for (msgpack::DocNode &kernel : document.getRoot().getMap()["amdhsa.kernels"].getArray()) {
    std::optional<Function> function = readKernel(kernel.getMap());
    if (!function)
      return kInvalidValue;
    functions.push_back(*function);
  }
  return addModule(module, functions);
}

#define EXPORT_SHARED(ours, cuda, hip, ...) WARPFOLD_EXPORT(ours, hip, int, __VA_ARGS__)
WARPFOLD_SHARED_CALLS(EXPORT_SHARED) // NOLINT(readability-identifier-naming)
WARPFOLD_HIP_CALLS(WARPFOLD_EXPORT)

} // namespace warpfold::fake
