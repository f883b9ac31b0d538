#include "Options/Inputs.h"
#include "warpfold/Compiler/DeviceChoice.h"
#include "warpfold/Reference/Reference.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"
#include "warpfold/Runtime/Invocation.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <list>

using namespace warpfold;

namespace {

/// How many elements of a result are printed when it is not saved.
constexpr int64_t kPrintedElements = 16;

std::string formatElement(const HostTensor &tensor, int64_t index) {
  if (tensor.element() == ElementType::I64)
    return concat(static_cast<int64_t>(tensor.getBits(index)));
  if (!isFloat(tensor.element()))
    return concat(static_cast<int64_t>(tensor.get(index)));
  // The fewest digits that give the number back.
  char digits[32];
  double value = tensor.get(index);
  return {digits, tensor.element() == ElementType::F64
                      ? std::to_chars(digits, std::end(digits), value).ptr
                      : std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr};
}

void print(size_t position, const HostTensor &tensor, int64_t limit) {
  std::string text = concat("result ", position, ": ", toString(tensor.type()), '=');
  for (int64_t index = 0; index < std::min(limit, tensor.size()); ++index)
    text += concat(index ? " " : "", formatElement(tensor, index));
  writeFile("-", concat(text, limit < tensor.size() ? " ...\n" : "\n"));
}

void checkOutputFlags(const Program &program, std::span<const std::string> flags) {
  size_t count =
      program.results.size() + std::ranges::count_if(program.parameters, &Parameter::isWritten);
  if (!flags.empty() && flags.size() != count)
    throw Error("@", program.function, " has ", count, " outputs (results, then written arguments)",
                ", but got ", flags.size(), " --output flags");
  for (const std::string &flag : flags) {
    if (flag != "-" && (flag.size() < 2 || !flag.starts_with('@')))
      throw Error("--output=", flag, " is neither a file, as in --output=@r.npy, nor - to print");
    if (flag != "-" && flag != "@/dev/null" && std::ranges::count(flags, flag) > 1)
      throw Error("--output=", flag, " is given twice");
  }
}

void check(const Program &program, std::span<const HostTensor> inputs,
           std::span<const HostTensor> outputs) {
  std::vector<ExpectedOutput> expected;
  try {
    expected = computeReference(program, inputs);
  } catch (const Error &) {
    for (std::string_view op : {"warpfold.kernel", "warpfold.launch"})
      if (program.source.find(op) != std::string::npos)
        throw Error("--check needs the original linalg, but this source holds ", op,
                    "; to check a schedule, pass it with --schedule");
    throw;
  }
  if (auto mismatch = findMismatch(outputs, expected))
    throw Error("the check failed: ", *mismatch);
}

/// Saves all of the files or none.
void deliver(std::span<const HostTensor> outputs, std::span<const std::string> flags) {
  std::list<PendingFile> files;
  for (size_t index = 0; index < flags.size(); ++index) {
    if (flags[index] == "-")
      print(index, outputs[index], outputs[index].size());
    else
      files.emplace_back(flags[index].substr(1), toNpy(outputs[index]));
  }
  for (PendingFile &file : files)
    file.commit();
}

} // namespace

int main(int argc, char **argv) {
  std::string path, deviceName = "auto";
  std::vector<std::string> inputFlags, outputFlags;
  int64_t seed = 0;
  bool shouldCheck = false, shouldExplain = false;
  CompileOptions options;

  CommandLine commandLine("warpfold-run", "Runs linalg on a GPU or on the simulator.");
  commandLine.add("file", path, "MLIR text or a compiled program; - is standard input");
  commandLine.require("file");
  commandLine.add("--device", deviceName, "auto, cuda, hip or sim; cuda:1 is a second GPU");
  commandLine.add("--input", inputFlags, kInputHelp);
  commandLine.add("--output", outputFlags,
                  "Once for each result, then each written argument: @r.npy, or - to print it");
  commandLine.add("--seed", seed, "Chooses the random data");
  commandLine.add("--check", shouldCheck, "Compare with a CPU reference, and exit 1 on a mismatch");
  commandLine.add("--explain", shouldExplain,
                  "Print the kernels formed, with each one's schedule, reason and resources");
  commandLine.addCompileOptions(options);
  commandLine.addScheduleOptions(options);

  return commandLine.run(argc, argv, [&] {
    ProgramSource source(path);
    std::string target = source.compiledTarget();
    DeviceChoice choice = chooseDevice(deviceName, target.empty() ? options.target : target);
    // The simulator runs any target, so there the source's own `warpfold.target` stands.
    bool isSimulated = choice.device->info().kind == DeviceKind::Simulator;
    if (!isSimulated && options.target.empty())
      options.target = choice.target;
    options.simulatorOnly = isSimulated && !shouldExplain;
    Executable executable(choice.device, source.take(commandLine, options));
    const Program &program = executable.program();
    checkOutputFlags(program, outputFlags);
    if (shouldExplain)
      writeFile("-", explain(program));

    std::vector<HostTensor> inputs = makeInputs(program, inputFlags, seed);
    if (!choice.notice.empty())
      commandLine.note(choice.notice);
    std::vector<HostTensor> outputs = run(executable, inputs);
    if (shouldCheck)
      check(program, inputs, outputs);

    deliver(outputs, outputFlags);
    for (size_t index = 0; outputFlags.empty() && index < outputs.size(); ++index)
      print(index, outputs[index], kPrintedElements);
    if (shouldCheck)
      writeFile(
          "-", concat("check passed on ", choice.device->info().name, " (", program.target, ")\n"));
    return 0;
  });
}
