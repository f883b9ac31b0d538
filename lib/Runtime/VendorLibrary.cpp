#include "warpfold/Runtime/VendorLibrary.h"

#include "warpfold/Runtime/Error.h"

#include <dlfcn.h>

namespace warpfold {

VendorLibrary::VendorLibrary(std::string description, std::span<const std::string> files)
    : what(std::move(description)) {
  // A copy that is already in the process, such as PyTorch's, owns the caller's streams.
  for (int flags : {RTLD_NOLOAD, 0}) {
    for (const std::string &file : files) {
      handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
      if (handle)
        return;
    }
  }
  throw Error("no ", what, ": ", files.front(), " cannot be loaded");
}

void *VendorLibrary::findSymbol(const char *name) const {
  if (void *symbol = dlsym(handle, name))
    return symbol;
  throw Error("the ", what, " is too old: it lacks ", name);
}

} // namespace warpfold
