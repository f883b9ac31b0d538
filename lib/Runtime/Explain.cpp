#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Program.h"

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

std::string describeLaunch(const Program &program, const Launch &launch) {
  const Kernel &kernel = program.kernels[launch.kernel];
  auto isConstant = [&](ExpressionId id) {
    return program.expressions[id].op == Expression::Op::Constant;
  };
  std::string text = concat("\nkernel ", kernel.name,
                            isConstant(launch.condition) ? "" : ", for some sizes only", '\n');
  auto addRow = [&](std::string label, const std::string &value) {
    label.resize(15, ' ');
    if (!value.empty())
      text += concat("  ", label, value, '\n');
  };
  addRow("schedule", kernel.schedule);
  addRow("reason", kernel.reason);
  addRow("launch",
         concat(isConstant(launch.workgroups) ? concat(program.expressions[launch.workgroups].value)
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
  size_t count = program.launches.size();
  std::string text = concat(describeSignature(program), " for ", program.target, ": ", count,
                            count == 1 ? " kernel\n" : " kernels\n");
  for (const Launch &launch : program.launches)
    text += describeLaunch(program, launch);
  return text;
}

} // namespace warpfold
