#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Program.h"

#include <algorithm>

namespace warpfold {
namespace {

std::string describeSignature(const Program &program) {
  std::string arguments, results;
  for (const Parameter &parameter : program.parameters)
    arguments +=
        concat(arguments.empty() ? "" : ", ", toString(parameter.type),
               parameter.isConstant ? " constant" : "", parameter.isWritten ? " written" : "");
  for (const TensorType &result : program.results)
    results += concat(results.empty() ? "" : ", ", toString(result));
  return concat(program.function, '(', arguments, ") -> (", results, ')');
}

bool isConstant(const Program &program, ExpressionId id) {
  return program.expressions[id].op == Expression::Op::Constant;
}

bool isVariant(const Program &program, const Launch &launch) {
  return !isConstant(program, launch.condition);
}

std::string countLaunches(const Program &program) {
  size_t variants = std::ranges::count_if(
      program.launches, [&](const Launch &launch) { return isVariant(program, launch); });
  size_t kernels = program.launches.size() - variants;
  std::string always = concat(kernels, kernels == 1 ? " kernel" : " kernels");
  if (variants == 0)
    return always;
  return concat(kernels == 0 ? "" : always + " and ", variants,
                variants == 1 ? " variant" : " variants", " that the sizes choose from");
}

std::string describeLaunch(const Program &program, const Launch &launch) {
  const Kernel &kernel = program.kernels[launch.kernel];
  std::string text =
      concat(isVariant(program, launch) ? "\nvariant " : "\nkernel ", kernel.name, '\n');
  auto addRow = [&](std::string label, const std::string &value) {
    label.resize(15, ' ');
    if (!value.empty())
      text += concat("  ", label, value, '\n');
  };
  addRow("schedule", kernel.schedule);
  addRow("reason", kernel.reason);
  addRow("launch", concat(isConstant(program, launch.workgroups)
                              ? concat(program.expressions[launch.workgroups].value)
                              : "?",
                          " workgroups of ", kernel.threads, " threads",
                          kernel.cluster > 1 ? concat(", in clusters of ", kernel.cluster) : "",
                          kernel.overlap ? ", overlapped" : ""));
  addRow("bytes moved", kernel.bytesMoved < 0 ? "set by the sizes" : concat(kernel.bytesMoved));
  addRow("registers", kernel.registers < 0 ? "unknown, as no machine code was made"
                                           : concat(kernel.registers, " a thread, ",
                                                    kernel.spillBytes, " bytes spilled"));
  addRow("shared memory", concat(kernel.sharedBytes, " bytes"));
  return text;
}

} // namespace

std::string explain(const Program &program) {
  std::string text = concat(describeSignature(program), " for ", program.target, ": ",
                            countLaunches(program), '\n');
  for (const Launch &launch : program.launches)
    text += describeLaunch(program, launch);
  return text;
}

} // namespace warpfold
