#include "warpfold/Reference/Reference.h"
#include "warpfold/Runtime/Error.h"

#include <cmath>
#include <sstream>

namespace warpfold {
namespace {

constexpr int64_t kMismatchesShown = 4;

bool agrees(const HostTensor &got, const ExpectedOutput &expected, int64_t index) {
  if (got.getBits(index) == expected.values.getBits(index))
    return true;
  double tolerance = expected.tolerances.empty() ? 0 : expected.tolerances[index];
  if (!isFloat(got.element()) && tolerance == 0)
    return false;
  double x = got.get(index), y = expected.values.get(index);
  return std::isinf(tolerance) || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= tolerance;
}

void printElement(std::ostream &out, const HostTensor &tensor, int64_t index) {
  if (tensor.element() == ElementType::I64)
    out << int64_t(tensor.getBits(index));
  else
    out << tensor.get(index);
}

void printMismatch(std::ostream &out, const HostTensor &got, const ExpectedOutput &expected,
                   int64_t index) {
  out.precision(got.element() == ElementType::F64 ? 17 : 10);
  out << "\n  at [";
  Shape strides = rowMajorStrides(got.shape());
  for (size_t axis = 0; axis < strides.size(); ++axis)
    out << (axis == 0 ? "" : ", ") << index / strides[axis] % got.shape()[axis];
  out << "]: got ";
  printElement(out, got, index);
  out << ", expected ";
  printElement(out, expected.values, index);
  out.precision(3);
  if (!expected.tolerances.empty())
    out << " within " << expected.tolerances[index];
}

} // namespace

std::optional<std::string> findMismatch(std::span<const HostTensor> outputs,
                                        std::span<const ExpectedOutput> expected) {
  if (outputs.size() != expected.size())
    return concat("got ", outputs.size(), " outputs, expected ", expected.size());
  std::string message;
  for (size_t position = 0; position < outputs.size(); ++position) {
    const HostTensor &got = outputs[position];
    const ExpectedOutput &wanted = expected[position];
    std::string_view separator = message.empty() ? "" : "\n";
    if (got.type() != wanted.values.type()) {
      message += concat(separator, wanted.name, " is ", toString(got.type()), ", expected ",
                        toString(wanted.values.type()));
      continue;
    }
    int64_t wrong = 0;
    std::ostringstream examples;
    for (int64_t index = 0; index < got.size(); ++index)
      if (!agrees(got, wanted, index) && ++wrong <= kMismatchesShown)
        printMismatch(examples, got, wanted, index);
    if (wrong != 0)
      message += concat(separator, wanted.name, " differs from the reference in ", wrong, " of ",
                        got.size(), " elements", examples.str());
  }
  return message.empty() ? std::nullopt : std::optional(message);
}

} // namespace warpfold
