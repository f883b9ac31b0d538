#include "Families/LinalgWriter.h"

#include "Harness/Text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace warpfold::bench {
namespace {

using Value = LinalgWriter::Value;

/// Every loop of `values`, in order.
std::string loopsOf(const std::vector<Value> &values) {
  std::set<char> loops;
  for (const Value &value : values)
    loops.insert(value.loops.begin(), value.loops.end());
  return {loops.begin(), loops.end()};
}

std::string conversion(const std::string &operand, ElementType from, ElementType to) {
  const char *op = !isFloat(to)                    ? "extsi"
                   : !isFloat(from)                ? "sitofp"
                   : bitWidth(from) < bitWidth(to) ? "extf"
                                                   : "truncf";
  return concat("arith.", op, " ", operand, " : ", typeName(from), " to ", typeName(to));
}

std::optional<size_t> axisOf(const Value &value, char loop) {
  size_t axis = value.loops.find(loop);
  return axis == std::string::npos ? std::nullopt : std::optional(axis);
}

} // namespace

Case LinalgWriter::makeCase(const Extents &extents, const Body &body, bool alsoDynamic) {
  LinalgWriter writer(extents, false);
  Case made{.source = writer.write(body), .inputs = writer.inputs};
  if (alsoDynamic)
    made.dynamicSource = LinalgWriter(extents, true).write(body);

  char longest = 0;
  for (char loop : writer.result.loops)
    if (!writer.reducedLoops.contains(loop) && (!longest || extents.at(loop) > extents.at(longest)))
      longest = loop;
  if (!longest)
    return made;
  SampledLoop &sampled = made.sampledLoop.emplace();
  sampled.extent = extents.at(longest);
  sampled.work = std::max<int64_t>(writer.work / sampled.extent, 1);
  for (const Value &argument : writer.arguments)
    sampled.inputAxes.push_back(axisOf(argument, longest));
  sampled.resultAxis = writer.result.loops.find(longest);
  sampled.sourceFor = [=](int64_t extent) {
    Extents smaller = extents;
    smaller[longest] = extent;
    return LinalgWriter(smaller, false).write(body);
  };
  return made;
}

std::string LinalgWriter::write(const Body &body) {
  result = body(*this);
  std::vector<std::string> signature;
  for (size_t i = 0; i < arguments.size(); ++i)
    signature.push_back(concat(arguments[i].name, ": ", typeOf(arguments[i]),
                               inputs[i].isConstant ? " {warpfold.constant}" : ""));
  return concat("func.func @main(", join(signature, ", "), ") -> ", typeOf(result), " {\n", code,
                "  return ", result.name, " : ", typeOf(result), "\n}\n");
}

std::string LinalgWriter::define(const std::string &text) {
  std::string name = concat("%", nextValue++);
  code += concat("  ", name, " = ", text, "\n");
  return name;
}

std::string LinalgWriter::typeOf(const Value &value) const {
  if (value.isScalar)
    return std::string(typeName(value.element));
  TensorType type{value.element, {}};
  for (char loop : value.loops)
    type.shape.push_back(isDynamic ? kDynamic : extents.at(loop));
  return concat("tensor<", toString(type), ">");
}

Value LinalgWriter::argument(const std::string &loops, Input input) {
  Value value{concat("%arg", arguments.size()), input.type.element, loops};
  for (char loop : loops) {
    if (isDynamic && !sizes.contains(loop)) {
      std::string axis = define(concat("arith.constant ", loops.find(loop), " : index"));
      sizes[loop] = define(concat("tensor.dim ", value.name, ", ", axis, " : ", typeOf(value)));
    }
    input.type.shape.push_back(extents.at(loop));
  }
  inputs.push_back(std::move(input));
  return arguments.emplace_back(std::move(value));
}

Value LinalgWriter::constant(ElementType type, double value) {
  char literal[32];
  if (!isFloat(type))
    std::snprintf(literal, sizeof literal, "%.0f", value);
  else if (std::isinf(value))
    std::snprintf(literal, sizeof literal, "0x%llX", (unsigned long long)encode(type, value));
  else
    std::snprintf(literal, sizeof literal, "%.9e", value);
  return {define(concat("arith.constant ", literal, " : ", typeName(type))), type, "", true};
}

Value LinalgWriter::count(const std::string &loops) {
  if (!isDynamic) {
    double points = 1;
    for (char loop : loops)
      points *= double(extents.at(loop));
    return constant(ElementType::F32, points);
  }
  std::string points = define("arith.constant 1 : index");
  for (char loop : loops)
    points = define(concat("arith.muli ", points, ", ", sizes.at(loop), " : index"));
  points = define(concat("arith.index_cast ", points, " : index to i64"));
  return {define(conversion(points, ElementType::I64, ElementType::F32)), ElementType::F32, "",
          true};
}

Value LinalgWriter::makeTensor(ElementType type, const std::string &loops,
                               std::optional<double> fill) {
  std::vector<std::string> dynamicSizes;
  for (char loop : isDynamic ? loops : "")
    dynamicSizes.push_back(sizes.at(loop));
  Value tensor{"", type, loops};
  tensor.name = define(concat("tensor.empty(", join(dynamicSizes, ", "), ") : ", typeOf(tensor)));
  if (fill)
    tensor.name =
        define(concat("linalg.fill ins(", constant(type, *fill).name, " : ", typeName(type),
                      ") outs(", tensor.name, " : ", typeOf(tensor), ") -> ", typeOf(tensor)));
  return tensor;
}

Value LinalgWriter::generic(const std::vector<Value> &operands, const std::vector<Value> &outputs,
                            const std::string &text, const std::string &yielded) {
  std::string loops = loopsOf(operands);
  std::vector<std::string> iterators, maps, parameters, yieldedTypes;
  int64_t points = 1;
  for (char loop : loops) {
    bool isParallel = axisOf(outputs[0], loop).has_value();
    iterators.push_back(isParallel ? "\"parallel\"" : "\"reduction\"");
    if (!isParallel)
      reducedLoops.insert(loop);
    points = checkedMul(points, extents.at(loop));
  }
  work = checkedAdd(work, points);

  struct List {
    std::vector<std::string> names, types;
    std::string text() const { return concat(join(names, ", "), " : ", join(types, ", ")); }
  } ins, outs;
  auto add = [&](List &list, const Value &value, const std::string &parameter) {
    list.names.push_back(value.name);
    list.types.push_back(typeOf(value));
    maps.push_back(
        concat("affine_map<(", join(loops, ", "), ") -> (", join(value.loops, ", "), ")>"));
    parameters.push_back(concat(parameter, ": ", typeName(value.element)));
  };
  for (const Value &operand : operands)
    add(ins, operand, concat("%", char('a' + ins.names.size())));
  std::vector<std::string> results;
  for (const Value &output : outputs) {
    add(outs, output, concat("%out", results.size()));
    yieldedTypes.emplace_back(typeName(output.element));
    results.push_back(concat("%", nextValue++));
  }
  code +=
      concat("  ", join(results, ", "), " = linalg.generic {indexing_maps = [", join(maps, ", "),
             "],\n      iterator_types = [", join(iterators, ", "), "]}\n      ins(", ins.text(),
             ") outs(", outs.text(), ") {\n  ^bb0(", join(parameters, ", "), "):\n    ",
             substitute(text, {{"\n", "\n    "}}), "\n    linalg.yield ", yielded, " : ",
             join(yieldedTypes, ", "), "\n  } -> (", join(outs.types, ", "), ")\n");
  return {results.back(), outputs.back().element, outputs.back().loops};
}

Value LinalgWriter::map(const std::vector<Value> &operands, ElementType type,
                        const std::string &text) {
  return generic(operands, {makeTensor(type, loopsOf(operands))}, text);
}

Value LinalgWriter::apply(const std::string &op, const std::vector<Value> &operands) {
  // Front ends use a scalar in the body directly.
  std::vector<Value> tensors;
  std::vector<std::string> names;
  for (const Value &operand : operands) {
    names.push_back(operand.isScalar ? operand.name : concat("%", char('a' + tensors.size())));
    if (!operand.isScalar)
      tensors.push_back(operand);
  }
  ElementType type = operands[0].element;
  return map(tensors, type, concat("%r = ", op, " ", join(names, ", "), " : ", typeName(type)));
}

Value LinalgWriter::convert(const Value &value, ElementType type) {
  if (value.element == type)
    return value;
  return map({value}, type, "%r = " + conversion("%a", value.element, type));
}

Value LinalgWriter::reduce(const std::string &op, const Value &value, const std::string &kept,
                           double initial) {
  return generic({value}, {makeTensor(value.element, kept, initial)},
                 concat("%r = ", op, " %a, %out0 : ", typeName(value.element)));
}

Value LinalgWriter::contract(const Value &lhs, const Value &rhs, const std::string &kept) {
  std::string text;
  auto widen = [&](const Value &value, const std::string &name) {
    if (value.element == ElementType::F32)
      return name;
    text += concat(name, "32 = ", conversion(name, value.element, ElementType::F32), "\n");
    return name + "32";
  };
  std::string a = widen(lhs, "%a"), b = widen(rhs, "%b");
  text += concat("%product = arith.mulf ", a, ", ", b, " : f32\n",
                 "%r = arith.addf %out0, %product : f32");
  return generic({lhs, rhs}, {makeTensor(ElementType::F32, kept, 0)}, text);
}

Value LinalgWriter::findExtreme(const Value &value, const std::string &kept, bool isLargest) {
  std::string text = substitute("%index = linalg.index $LOOP : index\n"
                                "%position = arith.index_cast %index : index to i64\n"
                                "%best = arith.$OP %a, %out0 : $TYPE\n"
                                "%wins = arith.cmpf $ORDER, %a, %out0 : $TYPE\n"
                                "%r = arith.select %wins, %position, %out1 : i64",
                                {{"$LOOP", concat(loopsOf({value}).find_first_not_of(kept))},
                                 {"$OP", isLargest ? "maximumf" : "minimumf"},
                                 {"$ORDER", isLargest ? "ogt" : "olt"},
                                 {"$TYPE", concat(typeName(value.element))}});
  return generic({value},
                 {makeTensor(value.element, kept, isLargest ? -INFINITY : INFINITY),
                  makeTensor(ElementType::I64, kept, 0)},
                 text, "%best, %r");
}

} // namespace warpfold::bench
