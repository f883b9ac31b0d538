#include "Harness/Summary.h"

#include "Harness/Timer.h"

#include <algorithm>
#include <cmath>

namespace warpfold::bench {
namespace {

template <typename Item>
Item &findOrAdd(std::vector<Item> &items, const std::string &name) {
  auto found = std::ranges::find(items, name, &Item::name);
  return found != items.end() ? *found : items.emplace_back(Item{name});
}

/// Two decimals, or a dash for no value.
std::string format(double value, const char *unit = "") {
  char text[48];
  std::snprintf(text, sizeof text, "%.2f%s", value, unit);
  return std::isfinite(value) ? text : "-";
}

/// The first column is aligned left, and the others right.
void printTable(std::FILE *out, const std::vector<std::vector<std::string>> &table) {
  std::vector<int> widths(table[0].size());
  for (const auto &row : table)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], int(row[i].size()));
  for (const auto &row : table) {
    std::fprintf(out, "%-*s", widths[0], row[0].c_str());
    for (size_t i = 1; i < row.size(); ++i)
      std::fprintf(out, "  %*s", widths[i], row[i].c_str());
    std::fputc('\n', out);
  }
}

} // namespace

void Summary::add(const std::string &groupName, const std::string &caseName,
                  const std::string &contender, bool isPeer, double seconds) {
  Group &group = findOrAdd(groups, groupName);
  if (isPeer)
    group.peer = contender;
  if (!std::ranges::count(group.contenders, contender))
    group.contenders.push_back(contender);
  findOrAdd(group.rows, caseName).seconds[contender].push_back(seconds);
}

void Summary::print(std::FILE *out) const {
  for (const Group &group : groups)
    print(out, group);
}

void Summary::print(std::FILE *out, const Group &group) const {
  std::string baseline = !group.peer.empty()                              ? group.peer
                         : std::ranges::count(group.contenders, fallback) ? fallback
                                                                          : group.contenders[0];
  std::vector<std::string> others = group.contenders;
  std::erase(others, baseline);
  auto microseconds = [](const Row &row, const std::string &contender) {
    auto found = row.seconds.find(contender);
    return found == row.seconds.end() ? NAN : median(found->second) * 1e6;
  };

  // Each other contender has a column for its time, and an untitled one for its speed-up.
  std::vector<std::vector<std::string>> table{{"Case", baseline}};
  for (const Row &row : group.rows)
    table.push_back({row.name, format(microseconds(row, baseline))});
  std::vector<std::string> means{"geometric mean", ""}, worst{"worst", ""};
  for (const std::string &contender : others) {
    table[0].insert(table[0].end(), {contender, ""});
    double logSum = 0, count = 0, least = NAN;
    for (size_t i = 0; i < group.rows.size(); ++i) {
      double time = microseconds(group.rows[i], contender);
      double speedUp = microseconds(group.rows[i], baseline) / time;
      table[i + 1].insert(table[i + 1].end(), {format(time), format(speedUp, "x")});
      if (std::isfinite(speedUp)) {
        logSum += std::log(speedUp);
        ++count;
        least = std::fmin(least, speedUp);
      }
    }
    means.insert(means.end(), {"", format(std::exp(logSum / count), "x")});
    worst.insert(worst.end(), {"", format(least, "x")});
  }
  if (group.rows.size() > 1 && !others.empty())
    table.insert(table.end(), {means, worst});

  std::fprintf(out, "\n%s: microseconds%s\n", group.name.c_str(),
               others.empty() ? "" : (", and speed-up over " + baseline).c_str());
  printTable(out, table);
}

} // namespace warpfold::bench
