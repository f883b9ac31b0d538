#pragma once

#include "Harness/Selection.h"

#include <functional>
#include <map>
#include <memory>

namespace warpfold::bench {

/// A value for each named axis of a family, such as `M` = `4`.
using Point = std::map<std::string, std::string>;

struct Input {
  TensorType type;
  /// Calls rotate through copies of it, so that none finds it in L2.
  bool isCold = true;
  /// Declared `warpfold.constant`.
  bool isConstant = false;
  /// Random floats lie within this distance of zero.
  double scale = 1;
  /// Changes the random data, where not every value makes sense.
  std::function<void(HostTensor &)> adjust;
};

/// A loop whose steps are independent, so that the reference need compute only some of them.
struct SampledLoop {
  int64_t extent = 0;
  /// The scalar operations of one step.
  int64_t work = 0;
  /// The axis that follows the loop in each input, if any, and in the only result. Its extent is
  /// a multiple of the loop's.
  std::vector<std::optional<size_t>> inputAxes;
  size_t resultAxis = 0;
  /// The program with another extent for the loop.
  std::function<std::string(int64_t)> sourceFor;
};

/// Some elements of a result, by their row-major positions.
struct Sample {
  std::vector<Run> runs;
  HostTensor values;
};

/// y[b, m, n] = sum over k of x[b, m, k] * w[b, n, k], where the inputs are x and w.
struct Gemm {
  int64_t batch = 1, m = 1, n = 1, k = 1;
  /// The weights are stored as w[b, k, n].
  bool isKMajor = false;
};

/// One program on inputs of one size.
struct Case {
  /// Such as `BM_4_14336_4096`.
  std::string name;
  /// The cases of a group share a geometric mean.
  std::string group;
  /// Empty for a user's file.
  Point axes;

  std::string source;
  /// Names the source in messages.
  std::string path;
  /// The same program with dynamic extents, if that is to be timed as well.
  std::string dynamicSource;

  /// Empty for a user's file, whose inputs follow from its signature and from `inputFlags`.
  std::vector<Input> inputs;
  std::vector<std::string> inputFlags;

  std::optional<SampledLoop> sampledLoop;
  /// Gives part of the first result exactly, in place of the reference.
  std::function<Sample(std::span<const HostTensor>)> expect;
  /// Part of the first result is unspecified, so contenders need not agree on it.
  bool leavesGaps = false;
  std::optional<Gemm> gemm;
  /// What peers run in its place, such as the dense form of a quantized matvec.
  std::shared_ptr<Case> standIn;
  /// The time of interest is the compiler's.
  bool timesCompiler = false;

  bool isUsersFile() const { return axes.empty(); }
};

} // namespace warpfold::bench
