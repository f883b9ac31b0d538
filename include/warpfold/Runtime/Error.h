#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace warpfold {

/// Joins strings and numbers into one string.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// Any failure that a user can cause. The message is ready to be shown.
class Error : public std::runtime_error {
public:
  /// `throw Error("argument ", index, " is missing")`.
  template <typename... Parts>
  explicit Error(std::string_view first, const Parts &...rest)
      : std::runtime_error(concat(first, rest...)) {}
  ~Error() override;
};

/// An error in a source program. The message holds MLIR's diagnostics, each with its location.
class CompileError : public Error {
public:
  using Error::Error;
  ~CompileError() override;
};

} // namespace warpfold
