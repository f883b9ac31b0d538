#pragma once

#include "warpfold/Runtime/Error.h"

#include <dlfcn.h>
#include <vector>

namespace warpfold::bench {

/// A shared library that stays loaded until the process ends.
class Library {
public:
  /// Takes the first of `files` that loads.
  explicit Library(const std::vector<std::string> &files) {
    for (const std::string &file : files)
      if ((handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)))
        return;
    throw Error(files.front(), " cannot be loaded");
  }

  bool has(const std::string &name) const { return dlsym(handle, name.c_str()); }

  /// Calls a function that takes exactly these types and returns zero for success.
  template <typename... Arguments>
  void call(const std::string &name, Arguments... arguments) const {
    auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle, name.c_str()));
    if (!function)
      throw Error("the library lacks ", name);
    if (int status = function(arguments...))
      throw Error(name, " failed with status ", status);
  }

private:
  void *handle = nullptr;
};

} // namespace warpfold::bench
