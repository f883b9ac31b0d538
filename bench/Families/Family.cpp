#include "Families/Family.h"

#include "Harness/Text.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace warpfold::bench {
namespace {

std::string lowered(std::string text) {
  for (char &c : text)
    c = char(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool contains(const std::vector<std::string> &values, const std::string &value) {
  return std::ranges::find(values, value) != values.end();
}

/// Each point with each of `values`.
std::vector<Point> expand(const std::vector<Point> &points, const std::string &axis,
                          const std::vector<std::string> &values) {
  std::vector<Point> expanded;
  for (const Point &point : points)
    for (const std::string &value : values)
      expanded.emplace_back(point)[axis] = value;
  return expanded;
}

void keep(std::vector<Point> &points, const std::string &axis,
          const std::vector<std::string> &values) {
  std::erase_if(points, [&](const Point &point) { return !contains(values, point.at(axis)); });
}

Family findFamily(const std::string &path) {
  size_t slash = path.find('/');
  std::vector<std::string> names;
  for (auto make : {matvecFamily, reductionsFamily, packedFamily, prefixFamily, blocksFamily,
                    compileTimeFamily}) {
    Family family = make();
    names.push_back(family.name);
    if (family.name != path.substr(0, slash))
      continue;
    addSpread(family);
    if (slash == std::string::npos)
      return family;
    std::set<std::string> sets;
    for (const Point &point : family.points)
      sets.insert(point.at("set"));
    if (!sets.contains(path.substr(slash + 1)))
      throw Error("there is no set '", path, "'; ", family.name, " has ", join(sets, ", "));
    keep(family.points, "set", {path.substr(slash + 1)});
    return family;
  }
  throw Error("there is no family '", path, "'; there are ", join(names, ", "));
}

} // namespace

std::vector<Case> findCases(const CaseQuery &query) {
  std::vector<Family> families;
  for (const std::string &shape : query.shapes)
    families.emplace_back(matvecFamily()).points = {matvecPoint(shape)};
  for (const std::string &path : query.families)
    families.push_back(findFamily(path));

  std::set<std::string> axes, names;
  std::vector<Case> cases;
  for (Family &family : families) {
    const Point first = family.points.front();
    for (const auto &[axis, value] : first)
      axes.insert(axis);
    for (const auto &[axis, values] : query.filters)
      if (first.contains(axis))
        keep(family.points, axis, values);
    for (const auto &[axis, values] : query.overrides)
      if (first.contains(axis))
        family.points = expand(family.points, axis, values);
    for (const Point &point : family.points) {
      Case made = family.makeCase(point);
      made.path = made.name;
      made.group = concat(family.name, "/", point.at("set"), made.group);
      made.axes = point;
      made.axes["family"] = family.name;
      if (names.insert(made.name).second)
        cases.push_back(std::move(made));
    }
  }
  for (const AxisValues *values : {&query.filters, &query.overrides})
    for (const auto &[axis, unused] : *values)
      if (!axes.contains(axis))
        throw Error("there is no axis '", axis, "'; ",
                    axes.empty() ? "only families and shapes have axes"
                                 : "the chosen cases have " + join(axes, ", "));
  return cases;
}

int64_t parseSize(const std::string &text, const std::string &axis) {
  int64_t size = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size() || size < 1)
    throw Error(axis, " needs a size from 1 to 2^63 - 1, not '", text, "'");
  return size;
}

Shape parseShape(const std::string &text, const std::string &axis) {
  Shape shape;
  for (const std::string &extent : split(lowered(text), 'x'))
    shape.push_back(parseSize(extent, concat(axis, " '", text, "'")));
  return shape;
}

std::string getChoice(const Point &point, const std::string &axis,
                      const std::vector<std::string> &choices) {
  std::string value = lowered(point.at(axis));
  if (!contains(choices, value))
    throw Error(axis, " is '", point.at(axis), "', but must be one of ", join(choices, ", "));
  return value;
}

ElementType getType(const Point &point, const std::vector<std::string> &choices) {
  return parseElementType(getChoice(point, "type", choices)).value();
}

std::vector<Point> parseTable(std::string_view table) {
  std::vector<std::string> axes;
  std::vector<Point> points;
  for (const std::string &line : split(table, '\n')) {
    std::vector<std::string> cells = split(line.substr(0, line.find('#')), ' ');
    std::erase(cells, "");
    if (cells.empty())
      continue;
    if (axes.empty()) {
      axes = cells;
      continue;
    }
    std::vector<Point> row(1);
    for (size_t i = 0; i < axes.size(); ++i)
      row = expand(row, axes[i], split(cells.at(i), ','));
    points.insert(points.end(), row.begin(), row.end());
  }
  return points;
}

} // namespace warpfold::bench
