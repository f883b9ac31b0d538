#pragma once

#include <span>
#include <string>

namespace warpfold {

/// A function of a vendor's library.
template <typename Result, typename... Parameters>
struct VendorCall {
  Result (*function)(Parameters...) = nullptr;
  const char *name = nullptr;

  Result operator()(Parameters... arguments) const { return function(arguments...); }
};

/// A shared library that is found at run time, and stays loaded until the process ends.
class VendorLibrary {
public:
  /// Takes one of `files` that is already in the process, or else the first that loads. Throws if
  /// none does. `what`, such as `CUDA driver`, is for messages.
  VendorLibrary(std::string what, std::span<const std::string> files);

  /// Throws if there is no such function.
  template <typename Result, typename... Parameters>
  void find(VendorCall<Result, Parameters...> &call, const char *name) const {
    call = {reinterpret_cast<Result (*)(Parameters...)>(findSymbol(name)), name};
  }

private:
  void *findSymbol(const char *name) const;

  std::string what;
  void *handle = nullptr;
};

} // namespace warpfold
