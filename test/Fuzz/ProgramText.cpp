#include "ProgramText.h"

#include "warpfold/Runtime/Error.h"

#include <algorithm>
#include <sstream>

namespace warpfold::fuzz {
namespace {

template <typename Items, typename Spell>
std::string list(const Items &items, Spell spell) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto &item : items)
    parts.emplace_back(std::invoke(spell, item));
  return join(parts);
}

int64_t find(const Axes &axes, const Axis &axis) {
  auto found = std::ranges::find(axes, axis);
  return found == axes.end() ? -1 : found - axes.begin();
}

} // namespace

std::string join(const std::vector<std::string> &parts) {
  std::string text;
  for (const std::string &part : parts)
    text += concat(text.empty() ? "" : ", ", part);
  return text;
}

std::string ProgramText::typeOf(const Array &array) const {
  std::string shape;
  for (const Axis &axis : array.axes)
    shape += axis.isDynamic ? "?x" : concat(axis.extent, 'x');
  return concat(usesMemrefs ? "memref<" : "tensor<", shape, typeName(array.element), array.layout,
                '>');
}

std::string ProgramText::typed(const std::vector<Array> &arrays) const {
  return concat(list(arrays, &Array::name), " : ",
                list(arrays, [&](const Array &array) { return typeOf(array); }));
}

std::string ProgramText::extentOf(const Axis &axis) {
  if (!axis.isDynamic)
    return concat(axis.extent);
  const Array &array =
      *std::ranges::find_if(sized, [&](const Array &known) { return find(known.axes, axis) >= 0; });
  std::string position = define(concat("arith.constant ", find(array.axes, axis), " : index"));
  return define(concat(usesMemrefs ? "memref.dim " : "tensor.dim ", array.name, ", ", position,
                       " : ", typeOf(array)));
}

void ProgramText::line(const std::string &line) { text += concat(indent, line, '\n'); }

std::string ProgramText::define(const std::string &op) {
  std::string name = concat("%v", names++);
  line(concat(name, " = ", op));
  return name;
}

Array ProgramText::defineArray(const std::string &op, ElementType element, const Axes &axes) {
  Array array{.element = element, .axes = axes};
  array.name = define(concat(op, ' ', typeOf(array)));
  return sized.emplace_back(array);
}

std::string ProgramText::addArgument(const std::string &declaration, TensorType type) {
  std::string name = concat("%arg", arguments.size());
  declarations.push_back(concat(name, ": ", declaration));
  arguments.push_back(std::move(type));
  return name;
}

Array ProgramText::argument(ElementType element, const Axes &axes) {
  Array array{.element = element, .axes = axes};
  Shape shape;
  for (const Axis &axis : axes)
    shape.push_back(axis.extent);
  std::vector<std::string> attributes;
  if (!axes.empty() && bitWidth(element) >= 8 && random.percent(usesMemrefs ? 40 : 12)) {
    std::vector<std::string> strides(axes.size());
    int64_t stride = random.oneOf({1, 1, 1, 2});
    bool isDynamic = random.percent(15), isReversed = random.percent(30);
    for (size_t step = 0; step < axes.size(); ++step) {
      size_t axis = isReversed ? step : axes.size() - 1 - step;
      strides[axis] = !isDynamic ? concat(stride) : usesMemrefs ? "?" : "-1";
      stride = stride * std::max<int64_t>(shape[axis], 1) + random.oneOf({0, 0, 3, 8});
      isDynamic |= axes[axis].isDynamic;
    }
    if (usesMemrefs)
      array.layout = concat(", strided<[", join(strides), "]>");
    else
      attributes.push_back(concat("warpfold.strides = array<i64: ", join(strides), '>'));
  }
  if (random.percent(6))
    attributes.push_back(concat("warpfold.alignment = ", (bitWidth(element) + 7) / 8));
  if (!usesMemrefs && random.percent(30))
    attributes.emplace_back("warpfold.constant");
  array.name =
      addArgument(concat(typeOf(array), attributes.empty() ? "" : " {" + join(attributes) + "}"),
                  {element, shape});
  return sized.emplace_back(array);
}

Scalar ProgramText::scalarArgument(ElementType type) {
  return {addArgument(std::string(typeName(type)), {type}), type};
}

Array ProgramText::empty(ElementType element, const Axes &axes) {
  std::vector<std::string> extents;
  for (const Axis &axis : axes)
    if (axis.isDynamic)
      extents.push_back(extentOf(axis));
  return defineArray(concat(usesMemrefs ? "memref.alloc(" : "tensor.empty(", join(extents), ") :"),
                     element, axes);
}

Array ProgramText::filled(const Scalar &value, const Axes &axes) {
  return named(concat("linalg.fill ins(", value.name, " : ", typeName(value.type), ')'), {},
               empty(value.type, axes), "", true);
}

Scalar ProgramText::constant(ElementType type, double value) {
  if (type == ElementType::I1)
    return {define(value != 0 ? "arith.constant true" : "arith.constant false"), type};
  std::ostringstream digits;
  if (isFloat(type))
    digits << "0x" << std::hex << encode(type, value);
  else
    digits << int64_t(value);
  return {define(concat("arith.constant ", digits.str(), " : ", typeName(type))), type};
}

Scalar ProgramText::op(std::string_view name, const std::vector<Scalar> &operands) {
  ElementType type = operands.back().type;
  return {define(concat(name, ' ', list(operands, &Scalar::name), " : ", typeName(type))), type};
}

Scalar ProgramText::cast(std::string_view name, const Scalar &value, ElementType type) {
  return {
      define(concat(name, ' ', value.name, " : ", typeName(value.type), " to ", typeName(type))),
      type};
}

Scalar ProgramText::compare(std::string_view predicate, const Scalar &lhs, const Scalar &rhs) {
  std::string name = concat(isFloat(lhs.type) ? "arith.cmpf " : "arith.cmpi ", predicate, ',');
  return {op(name, {lhs, rhs}).name, ElementType::I1};
}

Scalar ProgramText::select(const Scalar &condition, const Scalar &yes, const Scalar &no) {
  return op("arith.select", {condition, yes, no});
}

Scalar ProgramText::position(const Axis &axis, ElementType type) {
  if (axis.id == 0)
    return constant(type, 0);
  std::string index = define(concat("linalg.index ", find(loops, axis), " : index"));
  return {define(concat("arith.index_cast ", index, " : index to ", typeName(type))), type};
}

std::string ProgramText::operands(const std::vector<Array> &inputs,
                                  const std::vector<Array> &outputs) const {
  return concat(inputs.empty() ? "" : " ins(" + typed(inputs) + ")", " outs(", typed(outputs), ')');
}

void ProgramText::writeBlock(const std::vector<ElementType> &types, std::string_view yield,
                             const Body &body) {
  std::vector<Scalar> elements;
  line(concat("^bb0(",
              list(types,
                   [&](ElementType type) {
                     elements.push_back({concat("%v", names++), type});
                     return concat(elements.back().name, ": ", typeName(type));
                   }),
              "):"));
  indent += "  ";
  std::vector<Scalar> yielded = body(elements);
  line(concat(yield, ' ', list(yielded, &Scalar::name), " : ",
              list(yielded, [](const Scalar &value) { return typeName(value.type); })));
  indent.resize(indent.size() - 2);
}

/// Gives tensors new names, and the text that defines them.
std::string ProgramText::rename(std::vector<Array> &results) {
  if (usesMemrefs)
    return "";
  for (Array &result : results)
    result.name = concat("%v", names++);
  return list(results, &Array::name) + " = ";
}

std::vector<Array> ProgramText::rowOp(const std::string &op, const std::vector<Array> &inputs,
                                      const std::vector<Array> &outputs, const std::string &suffix,
                                      const std::vector<ElementType> &taken, const Body &body) {
  std::vector<Array> results = outputs;
  line(concat(rename(results), "warpfold.", op, operands(inputs, outputs), suffix,
              body ? " {" : ""));
  if (body) {
    writeBlock(taken, "warpfold.yield", body);
    line("}");
  }
  return results;
}

std::vector<Array> ProgramText::generic(const std::vector<Array> &inputs,
                                        const std::vector<Array> &outputs, const Body &body) {
  std::vector<Array> all = inputs, results = outputs;
  all.insert(all.end(), outputs.begin(), outputs.end());
  loops.clear();
  for (const Array &array : all)
    for (const Axis &axis : array.axes)
      if (axis.id != 0 && find(loops, axis) < 0)
        loops.push_back(axis);
  if (random.percent(40))
    loops = random.shuffled(loops);
  auto loop = [&](const Axis &axis) { return axis.id ? concat('d', find(loops, axis)) : "0"; };
  std::string maps = list(all, [&](const Array &array) {
    return concat("affine_map<(", list(loops, loop), ") -> (", list(array.axes, loop), ")>");
  });
  std::string kinds = list(loops, [&](const Axis &axis) {
    return find(outputs[0].axes, axis) < 0 ? "\"reduction\"" : "\"parallel\"";
  });
  line(concat(rename(results), "linalg.generic {indexing_maps = [", maps, "], iterator_types = [",
              kinds, "]}"));
  line(concat("   ", operands(inputs, outputs), " {"));
  std::vector<ElementType> types;
  types.reserve(all.size());
  for (const Array &array : all)
    types.push_back(array.element);
  writeBlock(types, "linalg.yield", body);
  line(usesMemrefs ? "}"
                   : concat("} -> (",
                            list(results, [&](const Array &array) { return typeOf(array); }), ')'));
  return results;
}

Array ProgramText::named(const std::string &op, const std::vector<Array> &inputs,
                         const Array &output, const std::string &suffix, bool spellsResult) {
  std::string whole = concat(op, operands(inputs, {output}), suffix);
  Array result = output;
  if (usesMemrefs)
    line(whole);
  else
    result.name = define(spellsResult ? concat(whole, " -> ", typeOf(output)) : whole);
  return result;
}

std::string ProgramText::finish(const std::vector<Array> &results) {
  std::string resultTypes;
  if (usesMemrefs) {
    for (const Array &result : results)
      named("linalg.copy", {result}, argument(result.element, result.axes), "", true);
    line("return");
  } else {
    resultTypes = list(results, [&](const Array &array) { return typeOf(array); });
    line("return " + typed(results));
  }
  return concat("func.func @f(", join(declarations), ") -> (", resultTypes, ") {\n", text, "}\n");
}

} // namespace warpfold::fuzz
