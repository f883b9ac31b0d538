#pragma once

#include "warpfold/Runtime/Error.h"

#include <initializer_list>
#include <vector>

namespace warpfold::bench {

/// The pieces between separators, empty ones included.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (char c : text) {
    if (c == separator)
      pieces.emplace_back();
    else
      pieces.back() += c;
  }
  return pieces;
}

template <typename Range>
std::string join(const Range &pieces, std::string_view separator) {
  std::string text;
  bool isFirst = true;
  for (const auto &piece : pieces) {
    text += concat(isFirst ? "" : separator, piece);
    isFirst = false;
  }
  return text;
}

/// Replaces each name by its value wherever it stands in `text`.
inline std::string substitute(std::string text,
                              std::initializer_list<std::pair<std::string, std::string>> values) {
  for (const auto &[name, value] : values)
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += value.size())
      text.replace(at, name.size(), value);
  return text;
}

} // namespace warpfold::bench
