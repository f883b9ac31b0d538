#include "Expression.h"
#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <bit>

namespace warpfold {
namespace {

void require(bool holds, std::string_view what) {
  if (!holds)
    throw Error("the program is inconsistent: ", what, " is out of range");
}

void validateShape(ShapeRef shape) {
  require(shape.size() <= kMaxRank, "a rank");
  for (int64_t extent : shape)
    require(extent >= kDynamic, "an extent or stride");
}

void validateParameter(const Parameter &parameter) {
  size_t rank = parameter.type.shape.size();
  validateShape(parameter.type.shape);
  validateShape(parameter.strides);
  require(parameter.strides.empty() || parameter.strides.size() == rank, "a number of strides");
  require(!parameter.isScalar || (rank == 0 && !parameter.isWritten), "a scalar's rank");
  require(parameter.alignment <= 256 && parameter.alignment > 0 &&
              std::has_single_bit<uint64_t>(parameter.alignment),
          "an alignment");
}

void validateExpression(const Program &program, size_t id) {
  using enum Expression::Op;
  const Expression &expression = program.expressions[id];
  require(expression.bits >= 1 && expression.bits <= 64, "an integer's width");
  require(expression.operands.size() == operandCount(expression.op), "a number of operands");
  for (ExpressionId operand : expression.operands)
    require(operand < id, "an operand");
  if (expression.op != Scalar && expression.op != Extent && expression.op != Stride)
    return;
  require(static_cast<uint64_t>(expression.value) < program.parameters.size(), "an argument");
  const Parameter &parameter = program.parameters[expression.value];
  require(expression.op == Scalar ? parameter.isScalar
                                  : expression.axis < parameter.type.shape.size(),
          "an axis");
}

void validateBuffers(const Program &program) {
  using enum Buffer::Kind;
  std::vector<unsigned> buffersOfResult(program.results.size());
  for (const Buffer &buffer : program.buffers) {
    require(buffer.extents.size() <= kMaxRank, "a rank");
    for (ExpressionId extent : buffer.extents)
      require(extent < program.expressions.size(), "a buffer's extent");
    if (buffer.kind == Argument)
      require(buffer.index < program.parameters.size() &&
                  !program.parameters[buffer.index].isScalar,
              "an argument");
    if (buffer.kind == Constant)
      require(buffer.index < program.constants.size(), "a constant");
    if (buffer.kind == Result) {
      require(buffer.index < program.results.size(), "a result");
      const TensorType &type = program.results[buffer.index];
      require(type.element == buffer.element && type.shape.size() == buffer.extents.size(),
              "a result's type");
      ++buffersOfResult[buffer.index];
    }
  }
  require(std::ranges::count(buffersOfResult, 1) == std::ssize(buffersOfResult),
          "a result's number of buffers");
}

void validateLaunch(const Program &program, const Launch &launch) {
  size_t expressions = program.expressions.size();
  require(launch.kernel < program.kernels.size(), "a kernel");
  require(launch.condition < expressions && launch.workgroups < expressions, "a grid");
  require(launch.operands.size() == program.kernels[launch.kernel].argumentCount,
          "a number of kernel arguments");
  for (Launch::Operand operand : launch.operands)
    require(operand.index < (operand.isBuffer ? program.buffers.size() : expressions),
            "a kernel argument");
}

} // namespace

void validate(const Program &program) {
  for (const Parameter &parameter : program.parameters)
    validateParameter(parameter);
  for (const TensorType &result : program.results)
    validateShape(result.shape);
  for (size_t id = 0; id < program.expressions.size(); ++id)
    validateExpression(program, id);
  for (const Check &check : program.checks)
    require(check.condition < program.expressions.size(), "a check");
  validateBuffers(program);
  for (const Kernel &kernel : program.kernels) {
    require(kernel.argumentCount <= kMaxKernelArguments, "a number of kernel arguments");
    require(kernel.threads >= 1 && kernel.threads <= 1024, "a number of threads");
    require(kernel.cluster >= 1, "a cluster size");
  }
  for (const Launch &launch : program.launches)
    validateLaunch(program, launch);
}

} // namespace warpfold
