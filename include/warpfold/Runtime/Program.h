#pragma once

#include "warpfold/Runtime/Shape.h"

namespace warpfold {

/// One argument of a program.
struct Parameter {
  /// Extents may be `kDynamic`.
  TensorType type;
  /// In elements, each perhaps `kDynamic`. Empty for row-major.
  Shape strides;
  /// A host value rather than a buffer. Its type has rank 0.
  bool isScalar = false;
  /// No kernel still in flight writes it, so it may be read early.
  bool isConstant = false;
  /// The program writes it in place.
  bool isWritten = false;
  /// What the kernels assume of its address, in bytes.
  int64_t alignment = 16;
};

/// An index into `Program::expressions`.
using ExpressionId = uint32_t;

/// One step of the integer arithmetic that turns the arguments' sizes into buffer sizes, grids and
/// kernel arguments. The ops are those of `arith`; the numbers are stored in programs.
struct Expression {
  // clang-format off
  enum class Op : uint8_t {
    Constant,       // `value`
    Scalar,         // the bits of argument `value`
    Extent, Stride, // of argument `value` along `axis`
    SignExtend, ZeroExtend, // of one operand; either truncates if `bits` is narrower
    Add, Sub, Mul, DivS, DivU, RemS, RemU, CeilDivS, CeilDivU, FloorDivS,
    MinS, MinU, MaxS, MaxU, And, Or, Xor, ShiftLeft, ShiftRightS, ShiftRightU,
    Equal, LessS, LessU,
    Select,
    Last = Select
  };
  // clang-format on

  Op op = Op::Constant;
  /// The width of the result.
  uint8_t bits = 64;
  /// Whether this is `index` arithmetic, where overflow is an error. Other integers wrap.
  bool isSize = false;
  int64_t value = 0;
  uint32_t axis = 0;
  /// Earlier expressions.
  std::vector<ExpressionId> operands;
};

/// A condition on the arguments, from `cf.assert`.
struct Check {
  ExpressionId condition = 0;
  std::string message;
};

/// Device memory that kernels are given.
struct Buffer {
  enum class Kind : uint8_t {
    Argument,
    Result,
    Constant,
    Temporary,
    Counters,
    Tickets,
    Last = Tickets
  };

  Kind kind = Kind::Temporary;
  /// Which argument, result or constant.
  uint32_t index = 0;
  /// The type of a result, a temporary, counters or tickets. These are row-major.
  ElementType element = ElementType::I8;
  std::vector<ExpressionId> extents;
};

/// What fits in the 4 KiB that a launch can pass.
inline constexpr uint32_t kMaxKernelArguments = 512;

/// One function of the device code.
struct Kernel {
  std::string name;
  /// Each argument is 64 bits: an address, or the bits of a scalar.
  uint32_t argumentCount = 0;
  uint32_t threads = 1, sharedBytes = 0, cluster = 1;
  /// It waits for its predecessor by itself, and so may start before that has finished.
  bool overlap = false;

  /// For reports. A number that is not known is -1.
  std::string schedule, reason;
  int64_t bytesMoved = -1, registers = -1, spillBytes = -1;
};

struct Launch {
  struct Operand {
    /// Whether `index` names a buffer or an expression.
    bool isBuffer = false;
    uint32_t index = 0;
  };

  uint32_t kernel = 0;
  /// Nothing is launched if either is zero.
  ExpressionId condition = 0, workgroups = 0;
  std::vector<Operand> operands;
};

/// The kernels in each form that a device loads. A form that was not built is empty.
struct DeviceCode {
  /// LLVM bitcode, for the simulator.
  std::string bitcode;
  /// PTX or AMDGCN text.
  std::string assembly;
  /// A cubin or an hsaco.
  std::string binary;
};

/// A compiled function: its signature, its kernels, and the plan for launching them.
struct Program {
  std::string function;
  /// The chip, such as `sm_90`.
  std::string target;
  /// The MLIR that it was compiled from, so that it can be checked against the reference.
  std::string source;

  std::vector<Parameter> parameters;
  /// Row-major and 16-byte aligned. Extents may be `kDynamic`.
  std::vector<TensorType> results;

  std::vector<Expression> expressions;
  std::vector<Check> checks;
  std::vector<Buffer> buffers;
  /// Packed data of the `Constant` buffers.
  std::vector<std::string> constants;
  std::vector<Kernel> kernels;
  std::vector<Launch> launches;
  DeviceCode code;
};

/// Throws unless every index in `program` is in range and every size is within its limit.
void validate(const Program &program);

/// The longest program file that is read.
inline constexpr size_t kMaxProgramBytes = size_t{4} << 30;

/// The bytes of a program file; docs/formats.md has the layout.
std::string serialize(const Program &program);

/// Whether `bytes` starts as a program file does.
bool isSerializedProgram(std::string_view bytes);

/// Throws if the file is damaged or of another version. `name` is for messages.
Program deserializeProgram(std::string_view bytes, std::string_view name = "program");

/// The kernels formed, each with its schedule, the reason for it and its resources.
std::string explain(const Program &program);

} // namespace warpfold
