#include "Options/Inputs.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"

#include <cstdio>
#include <unistd.h>

using namespace warpfold;

int main(int argc, char **argv) {
  std::string input, output = "-", form = "program";
  bool shouldExplain = false;
  CompileOptions options;

  CommandLine commandLine("warpfold-compile", "Compiles linalg for a GPU. Needs no GPU.");
  commandLine.add("file", input, "MLIR text or a compiled program; - is standard input");
  commandLine.require("file");
  commandLine.add("-o,--output", output, "Where to write; - is standard output");
  commandLine.add("--emit", form, "program, llvm, ptx, cubin, amdgcn or hsaco");
  commandLine.add("--explain", shouldExplain,
                  "Print the kernels formed, with each one's schedule, reason and resources");
  commandLine.addCompileOptions(options);
  commandLine.addScheduleOptions(options);

  return commandLine.run(argc, argv, [&] {
    options.simulatorOnly = form == "llvm" && !shouldExplain;
    Program program = ProgramSource(input).take(commandLine, options);
    bool shouldEmit = !shouldExplain || commandLine.has("--emit") || commandLine.has("--output");
    if (shouldEmit) {
      std::string bytes = emit(program, form);
      if (output == "-" && isatty(STDOUT_FILENO) && bytes.find('\0') != std::string::npos)
        throw Error("a ", form, " is binary; name a file for it with -o");
      writeFile(output, bytes);
    }
    if (shouldExplain)
      std::fputs(explain(program).c_str(), shouldEmit && output == "-" ? stderr : stdout);
    return 0;
  });
}
