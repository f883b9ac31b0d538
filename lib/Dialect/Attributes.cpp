#include "warpfold/Dialect/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#define GET_ATTRDEF_CLASSES
#include "warpfold/Dialect/Attributes.cpp.inc"

namespace warpfold {
namespace {

template <typename Owner>
struct Field {
  StringLiteral name;
  int64_t Owner::*member;
};

constexpr Field<Schedule::Tiling> kLists[] = {{"vector", &Schedule::Tiling::vector},
                                              {"lanes", &Schedule::Tiling::lanes},
                                              {"unroll", &Schedule::Tiling::unroll},
                                              {"warps", &Schedule::Tiling::warps}};
constexpr Field<Schedule> kNumbers[] = {
    {"warpgroup", &Schedule::warpgroup}, {"split", &Schedule::split},
    {"cluster", &Schedule::cluster},     {"pipeline", &Schedule::pipeline},
    {"prefetch", &Schedule::prefetch},   {"residents", &Schedule::residents}};

/// No field can usefully be larger, and products of a few such values cannot overflow.
constexpr int64_t kLargestValue = 4096;

ParseResult parseNumber(AsmParser &parser, StringRef name, int64_t least, int64_t &value) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseInteger(value))
    return failure();
  if (value < least || value > kLargestValue)
    return parser.emitError(loc) << "'" << name << "' takes values from " << least << " to "
                                 << kLargestValue << ", not " << value;
  return success();
}

ParseResult parseList(AsmParser &parser, StringRef name, int64_t least,
                      SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseNumber(parser, name, least, values.emplace_back());
  });
}

ParseResult parseField(AsmParser &parser, SMLoc loc, StringRef name, Schedule &schedule) {
  SmallVector<int64_t> values;
  for (auto [listName, member] : kLists) {
    if (name != listName)
      continue;
    if (parseList(parser, name, 1, values))
      return failure();
    if (!schedule.loops.empty() && schedule.loops.size() != values.size())
      return parser.emitError(loc) << "'" << name << "' has " << values.size()
                                   << " entries, but an earlier list has " << schedule.loops.size();
    schedule.loops.resize(values.size());
    for (auto [tiling, value] : llvm::zip(schedule.loops, values))
      tiling.*member = value;
    return success();
  }
  if (name == "split" && succeeded(parser.parseOptionalKeyword("all"))) {
    schedule.split = Schedule::kEveryTile;
    return success();
  }
  for (auto [numberName, member] : kNumbers)
    if (name == numberName)
      return parseNumber(parser, name, Schedule().*member, schedule.*member);
  if (name != "matrix")
    return parser.emitError(loc)
           << "unknown field '" << name << "'; a schedule has vector, lanes, "
           << "unroll, warps, matrix, warpgroup, split, cluster, pipeline, prefetch and residents";
  if (parseList(parser, name, -1, values))
    return failure();
  if (values.size() != 2)
    return parser.emitError(loc, "'matrix' names two loops: the rows and the columns");
  schedule.matrix = {static_cast<int>(values[0]), static_cast<int>(values[1])};
  return success();
}

} // namespace

llvm::hash_code hash_value(const Schedule &schedule) { // NOLINT(readability-identifier-naming)
  llvm::hash_code hash = llvm::hash_value(schedule.matrix ? schedule.matrix->rows : -2);
  for (auto [name, member] : kNumbers)
    hash = llvm::hash_combine(hash, schedule.*member);
  for (const Schedule::Tiling &tiling : schedule.loops)
    hash = llvm::hash_combine(hash, tiling.vector, tiling.lanes, tiling.unroll, tiling.warps);
  return hash;
}

Attribute ScheduleAttr::parse(AsmParser &parser, Type) {
  Schedule schedule;
  llvm::StringSet<> seen;
  auto field = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef name;
    if (parser.parseKeyword(&name) || parser.parseEqual())
      return failure();
    if (!seen.insert(name).second)
      return parser.emitError(loc) << "'" << name << "' is given twice";
    return parseField(parser, loc, name, schedule);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, field))
    return {};
  return get(parser.getContext(), schedule);
}

void ScheduleAttr::print(AsmPrinter &printer) const {
  Schedule schedule = getValue();
  llvm::ListSeparator comma;
  raw_ostream &os = printer.getStream();
  os << '<';
  for (auto [name, member] : kLists) {
    auto values = llvm::map_range(schedule.loops, [&](auto &tiling) { return tiling.*member; });
    // The first list is always there, to say how many loops there are.
    if (name != kLists[0].name && llvm::all_of(values, [](int64_t value) { return value == 1; }))
      continue;
    os << comma << name << " = [";
    llvm::interleaveComma(values, os);
    os << ']';
  }
  if (schedule.matrix)
    os << comma << "matrix = [" << schedule.matrix->rows << ", " << schedule.matrix->columns << ']';
  for (auto [name, member] : kNumbers)
    if (member == &Schedule::split && schedule.splitsEveryTile())
      os << comma << "split = all";
    else if (schedule.*member != Schedule().*member)
      os << comma << name << " = " << schedule.*member;
  os << '>';
}

void WarpfoldDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "warpfold/Dialect/Attributes.cpp.inc"
      >();
}

} // namespace warpfold
