#include "Options/Inputs.h"

#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"
#include "warpfold/Runtime/Invocation.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <strings.h>
#include <utility>

namespace warpfold {
namespace {

uint64_t parseElement(ElementType type, std::string_view text) {
  auto parse = [&](auto &number) {
    auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end();
  };
  if (double real = 0; isFloat(type) && parse(real))
    return encode(type, real);
  // Integers are signless, so both -1 and 255 are an i8.
  unsigned width = bitWidth(type);
  if (uint64_t natural = 0; !isFloat(type) && parse(natural) && natural >> (width - 1) <= 1)
    return natural;
  if (int64_t negative = 0; !isFloat(type) && parse(negative) && negative >> (width - 1) == -1)
    return negative;
  throw Error("'", text, "' is not a value of ", typeName(type));
}

/// One value for every element, or a value for each.
HostTensor parseLiteral(TensorType type, std::string_view text) {
  std::vector<uint64_t> values;
  for (size_t end = 0, start = 0; (start = text.find_first_not_of(", ", end)) != text.npos;) {
    end = text.find_first_of(", ", start);
    values.push_back(parseElement(type.element, text.substr(start, end - start)));
  }
  HostTensor tensor(std::move(type));
  if (values.size() != 1 && std::ssize(values) != tensor.size())
    throw Error(toString(tensor.type()), " has ", tensor.size(), " elements, but got ",
                values.size(), " values");
  for (int64_t index = 0; index < tensor.size(); ++index)
    tensor.setBits(index, values[values.size() == 1 ? 0 : index]);
  return tensor;
}

HostTensor makeInput(const Parameter &parameter, const std::string &flag, uint64_t seed) {
  auto checkType = [&](const TensorType &type) {
    if (!parameter.type.admits(type.element, type.shape))
      throw Error("it is ", toString(type), ", but the program takes ", toString(parameter.type));
  };
  if (flag.starts_with('@')) {
    std::string path = flag.substr(1);
    HostTensor tensor = parseNpy(readFile(path), parameter.type.element, path);
    checkType(tensor.type());
    return tensor;
  }
  if (flag.ends_with(".npy"))
    throw Error("a file is named with @, as in --input=@", flag);
  size_t equals = flag.find('=');
  TensorType type = parseTensorType(flag.substr(0, equals));
  checkType(type);
  if (equals == std::string::npos)
    return randomInput(parameter, std::move(type), seed);
  return parseLiteral(std::move(type), flag.substr(equals + 1));
}

} // namespace

ProgramSource::ProgramSource(const std::string &path)
    : name(path == "-" ? "<stdin>" : path), text(readFile(path, kMaxProgramBytes)) {
  if (isSerializedProgram(text))
    compiled = deserializeProgram(std::exchange(text, {}), name);
}

Program ProgramSource::take(const CommandLine &commandLine, const CompileOptions &options) {
  if (!compiled) {
    Compilation compilation = compile(text, name, options);
    std::fputs(compilation.diagnostics.c_str(), stderr);
    return std::move(compilation.program);
  }
  for (const std::string &flag : commandLine.givenCompileOptions())
    if (flag != "--target" || strcasecmp(options.target.c_str(), compiled->target.c_str()) != 0)
      throw Error("'", name, "' is already compiled (for ", compiled->target, "), so ", flag,
                  " cannot apply");
  return std::move(*compiled);
}

std::vector<HostTensor> makeInputs(const Program &program, std::span<const std::string> flags,
                                   uint64_t seed) {
  const std::vector<Parameter> &parameters = program.parameters;
  bool isStatic = std::ranges::all_of(parameters, &TensorType::isStatic, &Parameter::type);
  if (flags.empty() && isStatic)
    return randomInputs(program, seed);
  if (flags.size() != parameters.size()) {
    std::string wanted;
    for (const Parameter &parameter : parameters)
      wanted += concat(" --input=", toString(parameter.type));
    throw Error("@", program.function, " takes ", parameters.size(), " arguments, but got ",
                flags.size(), "; give", wanted.empty() ? " no --input" : wanted,
                isStatic ? "" : ", with a number for each ?");
  }
  std::vector<HostTensor> inputs;
  for (const std::string &flag : flags) {
    size_t index = inputs.size();
    try {
      inputs.push_back(makeInput(parameters[index], flag, (seed << 32) + index));
    } catch (const Error &error) {
      throw Error("argument ", index, " (--input=", flag, "): ", error.what());
    }
  }
  return inputs;
}

} // namespace warpfold
