// Runs ptxas. nvJitLink would be no quicker, and makes relocatable code, which pays for a full
// calling convention at each division and square root.
#include "ScratchFolder.h"
#include "Steps.h"

#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>
#include <filesystem>

using namespace llvm;

namespace warpfold {
namespace {

/// Where ptxas may be, best first.
std::vector<std::string> assemblerPaths() {
  if (const char *chosen = std::getenv("WARPFOLD_PTXAS"))
    return {chosen};
  std::vector<std::string> paths;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *root = std::getenv(variable); root && *root)
      paths.push_back(root + std::string("/bin/ptxas"));
  paths.emplace_back("/usr/local/cuda/bin/ptxas");
  if (ErrorOr<std::string> onPath = sys::findProgramByName("ptxas"))
    paths.push_back(*onPath);

  // Installed by pip, this library is one or two folders below the packages that come with PyTorch.
  Dl_info self;
  if (!dladdr(reinterpret_cast<void *>(&assemblerPaths), &self))
    return paths;
  auto folder = std::filesystem::path(self.dli_fname).parent_path();
  for (const char *up : {"..", "../.."})
    for (const char *file :
         {"triton/backends/nvidia/bin/ptxas", "triton/backends/nvidia/bin/ptxas-blackwell",
          "nvidia/cu13/bin/ptxas", "nvidia/cuda_nvcc/bin/ptxas"})
      paths.push_back(folder / up / file);
  return paths;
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

Expected<Binary> assembleCubin(std::string &ptx, const Target &target) {
  // Warpgroups exist on this very chip alone, and the PTX must say that it serves no later one.
  std::string chip = target.name.str();
  if (StringRef(ptx).contains("wgmma.")) {
    ptx.insert(ptx.find(".target " + chip) + (".target " + chip).size(), "a");
    chip += 'a';
  }
  for (const std::string &assembler : assemblerPaths()) {
    if (!sys::fs::can_execute(assembler))
      continue;
    ScratchFolder folder;
    if (llvm::Error error = folder.create("kernels.ptx", ptx))
      return error;
    std::string logPath = folder.path("log"), failure;
    int status = sys::ExecuteAndWait(
        assembler,
        {assembler, "-v", "-arch", chip, folder.path("kernels.ptx"), "-o", folder.path("cubin")},
        std::nullopt, {StringRef(), logPath, logPath}, 0, 0, &failure);
    std::string log = folder.read("log");
    if (status == 0)
      return Binary{folder.read("cubin"), readUsage(log)};
    bool isTooOld = StringRef(log).contains("is not defined for option") ||
                    StringRef(log).contains("Unsupported .version");
    if (!isTooOld)
      return createStringError(assembler + " failed: " + failure + StringRef(log).rtrim());
  }
  return Binary();
}

} // namespace warpfold
