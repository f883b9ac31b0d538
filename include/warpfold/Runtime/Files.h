#pragma once

#include <string>
#include <string_view>

namespace warpfold {

/// The whole of a file, or of standard input for `-`. Throws if it is longer than `maxBytes`.
std::string readFile(const std::string &path, size_t maxBytes = std::string::npos);

/// Replaces `path` by `contents` in one step, so a failure leaves the old file as it was.
/// `-` is standard output.
void writeFile(const std::string &path, std::string_view contents);

/// New contents for a file, written beside it. They replace it only on `commit`, so that several
/// outputs can all be written before any is touched.
class PendingFile {
public:
  PendingFile(std::string path, std::string_view contents);
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;
  ~PendingFile();

  void commit();

private:
  std::string path, temporary;
  /// Held here for a pipe or a terminal, which cannot be replaced.
  std::string unwritten;
};

} // namespace warpfold
