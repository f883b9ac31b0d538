#pragma once

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace warpfold::bench {

/// The closing table: each case's times side by side, and how much faster each contender is than
/// a baseline, with a geometric mean for each group.
class Summary {
public:
  /// A group's baseline is its peer. Without one it is `fallback`, if that ran.
  explicit Summary(std::string fallback) : fallback(std::move(fallback)) {}

  void add(const std::string &group, const std::string &caseName, const std::string &contender,
           bool isPeer, double seconds);

  void print(std::FILE *out) const;

private:
  struct Row {
    std::string name;
    /// Each contender's samples.
    std::map<std::string, std::vector<double>> seconds;
  };
  struct Group {
    std::string name, peer;
    std::vector<std::string> contenders;
    std::vector<Row> rows;
  };

  void print(std::FILE *out, const Group &group) const;

  std::string fallback;
  std::vector<Group> groups;
};

} // namespace warpfold::bench
