#include "ScratchFolder.h"
#include "Steps.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

/// Stands in for the calls of lld that CMakeLists.txt lists.
extern "C" void warpfoldDoNothing() {}

using namespace llvm;

namespace warpfold {
namespace {

/// Reads the metadata note that the runtime launches kernels by.
Expected<std::vector<KernelUsage>> readUsage(StringRef hsaco) {
  auto file = object::ELF64LEFile::create(hsaco);
  if (!file)
    return file.takeError();
  msgpack::Document metadata;
  for (const auto &section : cantFail(file->sections())) {
    if (section.sh_type != ELF::SHT_NOTE)
      continue;
    llvm::Error error = llvm::Error::success();
    for (auto note : file->notes(section, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata.readFromBlob(note.getDescAsStringRef(section.sh_addralign), /*Multi=*/false);
    if (error)
      return error;
  }
  std::vector<KernelUsage> kernels;
  for (auto &node : metadata.getRoot().getMap(true)["amdhsa.kernels"].getArray(true)) {
    auto &kernel = node.getMap();
    kernels.push_back({kernel[".name"].getString().str(),
                       static_cast<int64_t>(kernel[".vgpr_count"].getUInt()),
                       static_cast<int64_t>(kernel[".private_segment_fixed_size"].getUInt())});
  }
  return kernels;
}

} // namespace

Expected<Binary> linkHsaco(StringRef object) {
  ScratchFolder folder;
  if (llvm::Error error = folder.create("kernels.o", object))
    return error;
  std::string input = folder.path("kernels.o"), output = folder.path("hsaco");
  {
    // lld keeps its state in globals.
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    std::string log;
    raw_string_ostream stream(log);
    lld::Result result = lld::lldMain(
        {"ld.lld", "-shared", "--no-undefined", "--threads=1", input.c_str(), "-o", output.c_str()},
        stream, stream, {{lld::Gnu, &lld::elf::link}});
    if (result.retCode != 0)
      return createStringError("cannot link the code object: " + log);
  }

  std::string linked = folder.read("hsaco");
  auto kernels = readUsage(linked);
  if (!kernels)
    return kernels.takeError();
  return Binary{std::move(linked), std::move(*kernels)};
}

} // namespace warpfold
