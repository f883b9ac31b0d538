// Assembles PTX with NVIDIA's nvJitLink, which comes with the CUDA toolkit and with PyTorch.
#include "Steps.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/VendorLibrary.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>
#include <filesystem>

using namespace llvm;

namespace warpfold {
namespace {

namespace fs = std::filesystem;

/// Where the library may be. An empty folder leaves the search to the loader.
std::vector<std::string> libraryFiles() {
  std::vector<fs::path> folders;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *root = std::getenv(variable); root && *root)
      folders.push_back(fs::path(root) / "lib64");
  folders.emplace_back("/usr/local/cuda/lib64");
  folders.emplace_back();
  // When installed by pip, this library sits a few folders below NVIDIA's packages.
  Dl_info self;
  if (dladdr(reinterpret_cast<void *>(&libraryFiles), &self)) {
    fs::path folder = fs::path(self.dli_fname).lexically_normal().parent_path();
    for (int depth = 0; depth < 2; ++depth) {
      folder = folder.parent_path();
      for (const char *package : {"nvidia/cu13/lib", "nvidia/nvjitlink/lib"})
        folders.push_back(folder / package);
    }
  }
  std::vector<std::string> files;
  for (const fs::path &folder : folders)
    for (const char *name : {"libnvJitLink.so.13", "libnvJitLink.so.12"})
      files.push_back(folder / name);
  return files;
}

/// The calls of nvJitLink.h. Each returns zero for success.
struct JitLink {
  using Handle = struct Linker *;
  static constexpr int kPtxInput = 2;

  VendorCall<int, Handle *, uint32_t, const char **> create;
  VendorCall<int, Handle *> destroy;
  VendorCall<int, Handle, int, const void *, size_t, const char *> addData;
  VendorCall<int, Handle> complete;

  struct Output {
    VendorCall<int, Handle, size_t *> getSize;
    VendorCall<int, Handle, char *> get;

    std::string read(Handle handle) const {
      size_t size = 0;
      if (getSize(handle, &size) != 0)
        return {};
      std::string bytes(size, '\0');
      return size && get(handle, bytes.data()) == 0 ? bytes : std::string();
    }
  } cubin, errors, notes;

  JitLink() {
    VendorLibrary library("CUDA assembler", libraryFiles());
    library.find(create, "nvJitLinkCreate");
    library.find(destroy, "nvJitLinkDestroy");
    library.find(addData, "nvJitLinkAddData");
    library.find(complete, "nvJitLinkComplete");
    library.find(cubin.getSize, "nvJitLinkGetLinkedCubinSize");
    library.find(cubin.get, "nvJitLinkGetLinkedCubin");
    library.find(errors.getSize, "nvJitLinkGetErrorLogSize");
    library.find(errors.get, "nvJitLinkGetErrorLog");
    library.find(notes.getSize, "nvJitLinkGetInfoLogSize");
    library.find(notes.get, "nvJitLinkGetInfoLog");
  }

  /// Null if this version does not know the chip.
  Handle start(const Target &target) const {
    std::string chip = "-arch=" + target.name.str();
    const char *options[] = {chip.c_str(), "-Xptxas=-v", "-no-cache"};
    Handle handle = nullptr;
    if (create(&handle, std::size(options), options) == 0)
      return handle;
    if (handle)
      destroy(&handle);
    return nullptr;
  }
};

const std::optional<JitLink> &jitLink() {
  static const std::optional<JitLink> loaded = []() -> std::optional<JitLink> {
    try {
      return JitLink();
    } catch (const warpfold::Error &) {
      return std::nullopt;
    }
  }();
  return loaded;
}

/// Reads what `ptxas -v` says of each kernel.
std::vector<KernelUsage> readUsage(StringRef log) {
  Regex entry("Compiling entry function '([^']+)'"), frame("([0-9]+) bytes stack frame"),
      registers("Used ([0-9]+) registers");
  std::vector<KernelUsage> kernels;
  SmallVector<StringRef, 2> match;
  for (StringRef line : split(log, '\n')) {
    if (entry.match(line, &match))
      kernels.push_back({match[1].str()});
    else if (!kernels.empty() && frame.match(line, &match))
      kernels.back().spilledBytes += std::stoll(match[1].str());
    else if (!kernels.empty() && registers.match(line, &match))
      kernels.back().registers = std::stoll(match[1].str());
  }
  return kernels;
}

} // namespace

std::string missingAssembler(const Target &target) {
  if (!jitLink())
    return "NVIDIA's assembler, libnvJitLink.so from CUDA 12.4 or later, was not found; "
           "set CUDA_HOME to a CUDA toolkit";
  JitLink::Handle handle = jitLink()->start(target);
  if (!handle)
    return "the libnvJitLink.so that was found does not know " + target.name.str() +
           "; set CUDA_HOME to a newer CUDA toolkit";
  jitLink()->destroy(&handle);
  return {};
}

Expected<Binary> assembleCubin(const std::string &ptx, const Target &target) {
  const JitLink &calls = jitLink().value();
  JitLink::Handle handle = calls.start(target);
  if (!handle)
    return createStringError("cannot start NVIDIA's assembler");
  scope_exit finish([&] { calls.destroy(&handle); });
  Binary binary;
  if (calls.addData(handle, JitLink::kPtxInput, ptx.c_str(), ptx.size() + 1, "kernels.ptx") == 0 &&
      calls.complete(handle) == 0)
    binary = {calls.cubin.read(handle), readUsage(calls.notes.read(handle))};
  if (binary.bytes.empty())
    return createStringError(Twine("NVIDIA's assembler failed: ") +
                             calls.errors.read(handle).c_str());
  return binary;
}

} // namespace warpfold
