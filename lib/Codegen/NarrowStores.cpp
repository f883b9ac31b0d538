// PTX lets a store take the low bits of a wider register, and LLVM writes a truncation that way.
// If the register came from a floating-point instruction, NVIDIA's assembler (13.0) converts its
// value to an integer instead. A copy into a register that is declared unsigned prevents that.
#include "Steps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace warpfold {

std::string protectNarrowStores(llvm::StringRef ptx) {
  // LLVM names registers of 16, 32 and 64 bits %rs, %r and %rd.
  llvm::Regex store(R"(^(.*st\.[^[]*[bus](8|16|32)[[:space:]]+\[.*\], )(%r([sd]?)[0-9]+);$)");
  std::string result;
  llvm::SmallVector<llvm::StringRef, 5> parts;
  for (llvm::StringRef line : llvm::split(ptx.rtrim(), '\n')) {
    bool isStore = line.contains("st.") && store.match(line, &parts);
    llvm::StringRef width = !isStore ? "" : parts[4] == "s" ? "16" : parts[4] == "d" ? "64" : "32";
    if (isStore && width != parts[2])
      result += llvm::formatv("\t{{ .reg .u{0} bits; mov.b{0} bits, {1}; {2}bits; }", width,
                              parts[3], parts[1].ltrim());
    else
      result += line;
    result += '\n';
  }
  return result;
}

} // namespace warpfold
