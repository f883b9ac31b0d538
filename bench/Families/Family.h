#pragma once

#include "Harness/Case.h"

namespace warpfold::bench {

/// Cases of one kind. Every point has the same axes; `set` is one of them.
struct Family {
  std::string name;
  std::vector<Point> points;
  /// Throws if the value of an axis makes no sense.
  std::function<Case(const Point &)> makeCase;
};

Family matvecFamily();
Family reductionsFamily();
Family packedFamily();
Family prefixFamily();
Family blocksFamily();
Family compileTimeFamily();

/// Gives the family its `spread` set, if it has one.
void addSpread(Family &family);

/// The point of the matvec family for `MxNxK` or `BxMxNxK`.
Point matvecPoint(const std::string &shape);

/// What about `kept` percent of the prefix family's elements lie below.
double selectBound(ElementType type, int64_t kept);

/// Values for some axes.
using AxisValues = std::map<std::string, std::vector<std::string>>;

struct CaseQuery {
  /// Each is `family` or `family/set`.
  std::vector<std::string> families;
  std::vector<std::string> shapes;
  /// A point stays if it has one of the values of each filter, and then takes each value of each
  /// override in turn. Both pass over a family that lacks the axis.
  AxisValues filters, overrides;
};

std::vector<Case> findCases(const CaseQuery &query);

/// These read the value of an axis, and throw if it is not of their kind.
int64_t parseSize(const std::string &text, const std::string &axis);
Shape parseShape(const std::string &text, const std::string &axis);
std::string getChoice(const Point &point, const std::string &axis,
                      const std::vector<std::string> &choices);
ElementType getType(const Point &point, const std::vector<std::string> &choices);
inline int64_t getSize(const Point &point, const std::string &axis) {
  return parseSize(point.at(axis), axis);
}
inline bool getFlag(const Point &point, const std::string &axis) {
  return getChoice(point, axis, {"yes", "no"}) == "yes";
}

/// Points from a table with the axes' names in its first line and spaces between its columns. A
/// cell such as `1,4,16` makes a point of each value.
std::vector<Point> parseTable(std::string_view table);

} // namespace warpfold::bench
