#include "warpfold/Runtime/Files.h"

#include "warpfold/Runtime/Error.h"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace warpfold {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE *)>;

[[noreturn]] void fail(std::string_view verb, const std::string &path, int error = errno) {
  throw Error("cannot ", verb, " '", path, "': ", std::strerror(error));
}

/// Returns zero or an `errno`.
int writeAll(FILE *file, std::string_view contents) {
  bool written = contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file) == 1;
  return written && std::fflush(file) == 0 ? 0 : errno;
}

} // namespace

std::string readFile(const std::string &path, size_t maxBytes) {
  File file = path == "-" ? File(stdin, [](FILE *) { return 0; })
                          : File(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    fail("read", path);

  auto checkLength = [&](size_t length) {
    if (length > maxBytes)
      throw Error("'", path, "' is longer than the limit of ", maxBytes, " bytes");
  };
  std::string contents;
  if (S_ISREG(status.st_mode)) {
    checkLength(status.st_size);
    contents.reserve(status.st_size);
  }
  char chunk[1 << 16];
  while (!std::feof(file.get())) {
    contents.append(chunk, std::fread(chunk, 1, sizeof chunk, file.get()));
    if (std::ferror(file.get()))
      fail("read", path);
    checkLength(contents.size());
  }
  return contents;
}

void writeFile(const std::string &path, std::string_view contents) {
  PendingFile(path, contents).commit();
}

PendingFile::PendingFile(std::string name, std::string_view contents) : path(std::move(name)) {
  struct stat status = {};
  bool exists = path != "-" && stat(path.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode))
    fail("write", path, EISDIR);
  if (path == "-" || (exists && !S_ISREG(status.st_mode))) {
    unwritten = contents;
    return;
  }
  if (exists) {
    // Replace the file that a link names, not the link.
    std::unique_ptr<char, void (*)(void *)> real(realpath(path.c_str(), nullptr), std::free);
    if (!real || access(real.get(), W_OK) != 0)
      fail("write", path);
    path = real.get();
  }

  static std::atomic<unsigned> serial;
  File file(nullptr, std::fclose);
  do {
    temporary = concat(path.substr(0, path.rfind('/') + 1), ".warpfold-", getpid(), '-', serial++);
    file.reset(std::fopen(temporary.c_str(), "wbxe"));
  } while (!file && errno == EEXIST);
  if (!file)
    fail("write", path);
  if (exists)
    fchmod(fileno(file.get()), status.st_mode & 0777);
  int error = writeAll(file.get(), contents);
  if (std::fclose(file.release()) != 0 && !error)
    error = errno;
  if (error) {
    unlink(temporary.c_str());
    fail("write", path, error);
  }
}

PendingFile::~PendingFile() {
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void PendingFile::commit() {
  if (!temporary.empty()) {
    if (std::rename(temporary.c_str(), path.c_str()) != 0)
      fail("write", path);
    temporary.clear();
    return;
  }
  File file = path == "-" ? File(stdout, [](FILE *) { return 0; })
                          : File(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (int error = file ? writeAll(file.get(), unwritten) : errno)
    fail("write", path, error);
}

} // namespace warpfold
