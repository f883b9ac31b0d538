#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace warpfold {

/// A temporary folder, for the assembler and the linker, which work only on files.
class ScratchFolder {
public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    if (!folder.empty())
      std::ignore = llvm::sys::fs::remove_directories(folder);
  }

  /// Makes the folder, with one file in it.
  llvm::Error create(llvm::StringRef name, llvm::StringRef bytes) {
    if (std::error_code error = llvm::sys::fs::createUniqueDirectory("warpfold", folder)) {
      folder.clear();
      return llvm::createStringError("cannot make a temporary folder (see TMPDIR): " +
                                     error.message());
    }
    std::error_code error;
    llvm::raw_fd_ostream stream(path(name), error);
    if (!error) {
      stream << bytes;
      stream.close();
      error = stream.error();
      stream.clear_error();
    }
    return error ? llvm::createFileError(path(name), error) : llvm::Error::success();
  }

  std::string path(llvm::StringRef name) const { return (folder + "/" + name).str(); }

  /// Empty if there is no such file.
  std::string read(llvm::StringRef name) const {
    auto file = llvm::MemoryBuffer::getFile(path(name));
    return file ? (*file)->getBuffer().str() : std::string();
  }

private:
  llvm::SmallString<128> folder;
};

} // namespace warpfold
