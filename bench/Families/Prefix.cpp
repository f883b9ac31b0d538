// Running sums, selects of the elements below a bound, and sorts of keys. The CPU reference would
// take minutes at the largest size, so each op works out a sample of its own result.

#include "Families/Family.h"
#include "Harness/Text.h"

#include <algorithm>
#include <cmath>

namespace warpfold::bench {
namespace {

// `kept` is the percentage that a select keeps. A sort's keys are the AND of `ands` random words,
// so more of them mean less entropy. The cost model is fitted only to `fit`.
constexpr std::string_view kTable = R"(
  set    op               shape                            axis type                 offsets kept  ands
  sweep  scan,select,sort 65536,1048576,16777216,268435456 0    i32                  32,64   50    1
  sweep  scan,select,sort 65536,1048576,16777216,268435456 0    i8,i16,i64,f32,f64   32      50    1
  sweep  select           65536,1048576,16777216,268435456 0    i32                  32      1,99  1
  sweep  sort             65536,1048576,16777216,268435456 0    i32                  32      50    4

  odd    scan,select,sort 1000003,10000001,100000007       0    i8,i32,i64           32      50    1
  odd    scan,select      1000003,10000001,100000007       0    i32                  64      50    1

  rows   scan             4x128256,4096x4096,1000000x24    1    f32                  32      50    1
  rows   scan             16384x1000,1000000x16            0    f32                  32      50    1
  rows   select           64x50000                         1    f32                  32      50    1
  rows   sort             4x128256,4096x1024,65536x64      1    f32                  32      50    1

  fit    scan,select      24000,200000,3000000,50000000    0    i32                  32      50    1
  fit    scan,select      100000,1500000,40000000          0    i8,f64               32      50    1
  fit    scan,select      80000,900000,14000000,120000000  0    f32                  32      50    1
  fit    scan,select      50000,800000,12000000            0    i64                  32      50    1
  fit    scan,select      1200000,22000000,330000000       0    i32,i64              32      50    1
  fit    scan,select      950000,2400000,90000000          0    i64,f64              32      50    1
  fit    scan,select      600000,20000000                  0    i16                  32      50    1
  fit    scan             45000,75000                      0    i8,i16,i32           32      50    1
  fit    scan             700001,5000001,60000001          0    i8,i16,i32           32      50    1
  fit    scan,select      6x100000,3000x6000               1    f32                  32      50    1
  fit    scan,select      12x700000,24x120000,150x20000    1    f32                  32      50    1
  fit    select           40x30000,90x80000,500x9000       1    f32                  32      50    1
  fit    scan,select      400000,6000000                   0    i32,i64              32      50    1
  fit    scan             9000x1800,40000x400,20000x1200   0    f32                  32      50    1
  fit    scan             300000x40,48x400000              1    f32                  32      50    1
  fit    scan             6000x3000,500000x24              0    f32                  32      50    1
  fit    sort             50000,1500000,30000000           0    i16                  32      50    1
  fit    scan             200x256,3000x256,24000x256       0    i32                  32      50    1)";

constexpr int64_t kSampledElements = 1 << 16, kPivots = 64;

/// Calls `visit` with a zero of the C++ type.
template <typename Visit>
auto withType(ElementType type, Visit visit) {
  using enum ElementType;
  return type == I8    ? visit(int8_t())
         : type == I16 ? visit(int16_t())
         : type == I32 ? visit(int32_t())
         : type == I64 ? visit(int64_t())
         : type == F32 ? visit(float())
                       : visit(double());
}

template <typename T, typename Tensor>
std::span<T> elementsOf(Tensor &tensor) {
  return {reinterpret_cast<T *>(tensor.bytes().data()), size_t(tensor.size())};
}

/// Data with no period. Floats lie in [-1, 1), or are small whole numbers if their sums must be
/// exact.
void fill(HostTensor &tensor, int64_t ands, bool isSummed) {
  withType(tensor.element(), [&]<typename T>(T) {
    uint64_t state = 0;
    for (T &element : elementsOf<T>(tensor)) {
      uint64_t bits = ~uint64_t{0};
      for (int64_t i = 0; i < ands; ++i) {
        uint64_t mixed = state += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
        bits &= mixed ^ mixed >> 32;
      }
      element = !std::is_floating_point_v<T> ? T(bits)
                : isSummed                   ? T(int64_t(bits) % 8)
                                             : T(double(int64_t(bits)) * 0x1p-63);
    }
  });
}

/// Takes the values at chosen positions from a result that is worked out in order.
template <typename T>
class Sampler {
public:
  Sampler(ElementType type, std::vector<Run> runs)
      : sample{std::move(runs), HostTensor({type, {0}})} {
    int64_t count = 0;
    for (Run run : sample.runs)
      count += run.count;
    sample.values = HostTensor({type, {count}});
    next = elementsOf<T>(sample.values).data();
  }

  void add(T value) {
    if (run < sample.runs.size() && position >= sample.runs[run].start) {
      *next++ = value;
      run += position + 1 == sample.runs[run].start + sample.runs[run].count;
    }
    ++position;
  }

  Sample sample;

private:
  T *next;
  size_t run = 0;
  int64_t position = 0;
};

template <typename T>
Sample expectScan(const HostTensor &input, size_t axis) {
  Sampler<T> sampler(input.element(), spreadRuns(input.size(), kSampledElements));
  int64_t inner = elementCount(ShapeRef(input.shape()).subspan(axis + 1));
  const T *next = elementsOf<const T>(input).data();
  for (int64_t done = 0; done < input.size(); done += inner * input.shape()[axis]) {
    // Integers wrap, which only unsigned ones may do in C++.
    std::vector<std::conditional_t<std::is_integral_v<T>, uint64_t, T>> sums(inner);
    for (int64_t step = 0; step < input.shape()[axis]; ++step)
      for (auto &sum : sums)
        sampler.add(T(sum += *next++));
  }
  return std::move(sampler.sample);
}

/// Of the first row.
template <typename T>
Sample expectSelect(const HostTensor &input, T bound) {
  std::span row = elementsOf<const T>(input).first(input.shape().back());
  int64_t count = std::ranges::count_if(row, [=](T value) { return value < bound; });
  Sampler<T> sampler(input.element(), spreadRuns(count, kSampledElements));
  for (T value : row)
    if (value < bound)
      sampler.add(value);
  return std::move(sampler.sample);
}

/// The first and last place of some keys of the first row, which counting finds without a sort.
template <typename T>
Sample expectSort(const HostTensor &input) {
  std::span row = elementsOf<const T>(input).first(input.shape().back());
  std::vector<T> pivots(row.begin(), row.begin() + std::min(kPivots, std::ssize(row)));
  std::ranges::sort(pivots);
  pivots.resize(kPivots, pivots.back());
  // Two counts for each pivot: the keys since the previous one, and those equal to it.
  std::vector<int64_t> counts(2 * kPivots);
  for (T key : row) {
    size_t first = 0;
    for (size_t half = kPivots / 2; half > 0; half /= 2)
      first += half * (pivots[first + half - 1] < key);
    counts[2 * first + (key == pivots[first])] += key <= pivots[first];
  }
  std::vector<Run> runs;
  std::vector<T> keys;
  for (int64_t pivot = 0, place = 0; pivot < kPivots; ++pivot) {
    int64_t first = place + counts[2 * pivot];
    place = first + counts[2 * pivot + 1];
    if (place == first)
      continue;
    runs.insert(runs.end(), {{first, 1}, {place - 1, 1}});
    keys.insert(keys.end(), 2, pivots[pivot]);
  }
  Sample sample{runs, HostTensor({input.element(), {std::ssize(keys)}})};
  std::ranges::copy(keys, elementsOf<T>(sample.values).begin());
  return sample;
}

constexpr std::string_view kScan = R"(func.func @main(%x: $ROWS) -> $ROWS {
  %zero = arith.constant $ZERO : $TYPE
  %sums = warpfold.scan ins(%x : $ROWS) outs(%x : $ROWS) dimension = $AXIS from (%zero : $TYPE) {
  ^bb0(%a: $TYPE, %b: $TYPE):
    %sum = arith.$ADD %a, %b : $TYPE
    warpfold.yield %sum : $TYPE
  }
  return %sums : $ROWS
}
)";

constexpr std::string_view kSelect = R"(func.func @main(%x: $ROWS) -> ($ROWS, $COUNTS) {
  %bound = arith.constant $BOUND : $TYPE
  %axis = arith.constant $AXIS : index
  %length = tensor.dim %x, %axis : $ROWS
  %room = tensor.empty($LENGTH) : $ROWS
  %cells = tensor.empty() : $COUNTS
  %kept, %counts = warpfold.select ins(%x : $ROWS) outs(%room, %cells : $ROWS, $COUNTS) dimension = $AXIS {
  ^bb0(%element: $TYPE):
    %keep = arith.$LESS, %element, %bound : $TYPE
    warpfold.yield %keep : i1
  }
  return %kept, %counts : $ROWS, $COUNTS
}
)";

constexpr std::string_view kSort = R"(func.func @main(%x: $ROWS) -> $ROWS {
  %sorted = warpfold.sort ins(%x : $ROWS) outs(%x : $ROWS) dimension = $AXIS
  return %sorted : $ROWS
}
)";

Case makePrefix(const Point &point) {
  std::string op = getChoice(point, "op", {"scan", "select", "sort"});
  ElementType type = getType(point, {"i8", "i16", "i32", "i64", "f32", "f64"});
  Shape shape = parseShape(point.at("shape"), "the shape");
  std::vector<std::string> axes;
  for (size_t axis = op == "scan" ? 0 : shape.size() - 1; axis < shape.size(); ++axis)
    axes.push_back(concat(axis));
  size_t axis = std::stoul(getChoice(point, "axis", axes));
  bool isWide = getChoice(point, "offsets", {"32", "64"}) == "64", real = isFloat(type);
  int64_t kept = getSize(point, "kept"), ands = getSize(point, "ands");
  if (kept > 99 || ands > 64)
    throw Error("kept is a percentage below 100, and ands is at most 64");
  double bound = selectBound(type, kept);

  auto write = [&](bool isDynamic) {
    TensorType rows{type, shape}, counts{isWide ? ElementType::I64 : ElementType::I32, shape};
    rows.shape[axis] = isDynamic ? kDynamic : shape[axis];
    counts.shape.pop_back();
    return substitute(std::string(op == "scan"     ? kScan
                                  : op == "select" ? kSelect
                                                   : kSort),
                      {{"$ROWS", concat("tensor<", toString(rows), ">")},
                       {"$COUNTS", concat("tensor<", toString(counts), ">")},
                       {"$LENGTH", isDynamic ? "%length" : ""},
                       {"$TYPE", concat(typeName(type))},
                       {"$AXIS", concat(axis)},
                       {"$ZERO", real ? "0.0" : "0"},
                       {"$ADD", real ? "addf" : "addi"},
                       {"$LESS", real ? "cmpf olt" : "cmpi slt"},
                       {"$BOUND", real ? std::to_string(bound) : concat(int64_t(bound))}});
  };
  Case made{.name = concat(
                "BM_", op, "_", join(shape, "x"), shape.size() > 1 ? concat("_axis", axis) : "",
                "_", typeName(type), op == "select" ? concat("_kept", kept) : "",
                op == "sort" && ands > 1 ? concat("_ands", ands) : "", isWide ? "_offsets64" : ""),
            .group = " " + op,
            .source = write(false),
            .dynamicSource = isWide ? write(true) : ""};
  made.inputs = {{.type = {type, shape}, .adjust = [=](HostTensor &x) {
                    fill(x, op == "sort" ? ands : 1, op == "scan");
                  }}};
  made.expect = [=](std::span<const HostTensor> inputs) {
    return withType(type, [&]<typename T>(T) {
      return op == "scan"     ? expectScan<T>(inputs[0], axis)
             : op == "select" ? expectSelect(inputs[0], T(bound))
                              : expectSort<T>(inputs[0]);
    });
  };
  made.leavesGaps = op == "select";
  return made;
}

} // namespace

double selectBound(ElementType type, int64_t kept) {
  // A multiple of 1/64 is exact in six decimals.
  double fraction = std::round(double(kept - 50) * 64 / 50) / 64;
  return isFloat(type) ? fraction : std::ldexp(fraction, int(bitWidth(type)) - 1);
}

Family prefixFamily() { return {"prefix", parseTable(kTable), makePrefix}; }

} // namespace warpfold::bench
