#pragma once

#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/VendorLibrary.h"

namespace warpfold::bench {

/// A peer's library, whose functions all return zero for success.
class Library : VendorLibrary {
public:
  using VendorLibrary::VendorLibrary;

  bool has(const std::string &name) const {
    try {
      VendorCall<int> function;
      find(function, name.c_str());
      return true;
    } catch (const Error &) {
      return false;
    }
  }

  /// The function must take exactly these types.
  template <typename... Arguments>
  void call(const std::string &name, Arguments... arguments) const {
    VendorCall<int, Arguments...> function;
    find(function, name.c_str());
    if (int status = function(arguments...))
      throw Error(name, " failed with status ", status);
  }
};

} // namespace warpfold::bench
