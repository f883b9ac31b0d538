#include "Families/Example.h"

#include "Families/Family.h"
#include "Harness/Text.h"

#include <algorithm>
#include <numeric>
#include <regex>

namespace warpfold::bench {
namespace {

/// Letters and numbers joined by `*` and `/`.
std::string evaluate(const std::string &formula, const Point &sizes) {
  if (sizes.contains(formula))
    return sizes.at(formula);
  auto productOf = [&](const std::string &factors) {
    int64_t product = 1;
    for (const std::string &factor : split(factors, '*'))
      product = checkedMul(product, sizes.contains(factor) ? getSize(sizes, factor)
                                                           : parseSize(factor, formula));
    return product;
  };
  std::vector<std::string> parts = split(formula, '/');
  int64_t above = productOf(parts[0]), below = parts.size() > 1 ? productOf(parts[1]) : 1;
  if (above % below != 0)
    throw Error(formula, " must be a whole number, but is ", above, "/", below);
  return concat(above / below);
}

struct Resized {
  struct Alias {
    std::string definition;
    std::vector<std::string> formulas;
  };

  Resized(const std::string &name, const std::string &function, const Point &sizes) {
    static const std::regex kSize(R"(([<x [])(\d+|b?f16$))");
    for (std::string line : split(exampleFiles().at(name), '\n')) {
      if (line.starts_with("func.func @") && !line.starts_with("func.func @" + function + "("))
        line.insert(line.find('@'), "private ");
      if (size_t comment = line.find("// ["); comment != std::string::npos) {
        std::vector<std::string> formulas =
            split(substitute(line.substr(comment + 4), {{" ", ""}, {"]", ""}}), ',');
        std::string rest = line.substr(0, line.find_last_not_of(' ', comment - 1) + 1);
        line.clear();
        for (const std::string &formula : formulas) {
          std::smatch size;
          std::regex_search(rest, size, kSize);
          line += concat(size.prefix(), size[1], evaluate(formula, sizes));
          rest = size.suffix();
        }
        line += rest;
        aliases[line.substr(0, line.find(' '))] = {line.substr(line.find('=') + 2), formulas};
      }
      source += line + "\n";
    }
  }

  /// `type` is a scalar type, or an alias of a tensor type.
  TensorType typeOf(const std::string &type) const {
    if (!aliases.contains(type))
      return parseTensorType(type);
    std::string text = substitute(aliases.at(type).definition, {{"tensor<", ""}, {">", ""}});
    size_t element = std::min(text.find('!'), text.size());
    return parseTensorType(
        text.substr(0, element) +
        (element < text.size() ? aliases.at(text.substr(element)).definition : std::string()));
  }

  std::optional<size_t> axisOf(const std::string &type, char letter) const {
    for (size_t axis = 0; aliases.contains(type) && axis < aliases.at(type).formulas.size(); ++axis)
      if (aliases.at(type).formulas[axis][0] == letter)
        return axis;
    return std::nullopt;
  }

  std::string source;
  std::map<std::string, Alias> aliases;
};

} // namespace

Case resizeExample(const std::string &name, const std::string &function, const Point &sizes,
                   char sampled) {
  Resized example(name, function, sizes);
  Case made{.source = example.source};
  std::smatch signature;
  static const std::regex kSignature(R"(func.func @\w+\(([^)]*)\) -> (\S+))");
  std::regex_search(example.source, signature, kSignature);

  // One step of the sampled loop is a whole slice of each operand.
  SampledLoop loop{.extent = getSize(sizes, {sampled})};
  for (const std::string &argument : split(signature[1].str(), ',')) {
    std::string type = split(argument.substr(argument.find(':') + 2), ' ')[0];
    TensorType tensor = example.typeOf(type);
    std::optional<size_t> axis = loop.inputAxes.emplace_back(example.axisOf(type, sampled));
    loop.extent = axis ? std::gcd(loop.extent, tensor.shape[*axis]) : loop.extent;
    made.inputs.push_back({tensor, /*isCold=*/axis.has_value(),
                           argument.find("warpfold.constant") != std::string::npos});
  }
  std::optional<size_t> resultAxis = example.axisOf(signature[2], sampled);
  if (!resultAxis)
    return made;
  int64_t step = getSize(sizes, {sampled}) / loop.extent;
  if (sizes.contains("block")) {
    step = std::lcm(step, getSize(sizes, "block"));
    loop.extent = getSize(sizes, {sampled}) / step;
  }
  loop.resultAxis = *resultAxis;
  loop.work = elementCount(example.typeOf(signature[2]).shape) / loop.extent *
              (sizes.contains("K") ? 2 * getSize(sizes, "K") : 1);
  loop.sourceFor = [=](int64_t steps) {
    Point smaller = sizes;
    smaller[{sampled}] = concat(steps * step);
    return Resized(name, function, smaller).source;
  };
  made.sampledLoop = loop;
  return made;
}

} // namespace warpfold::bench
