// The program file. One list of fields for each type drives both the writer and the reader.
#include "Bits.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Program.h"

#include <cstring>
#include <tuple>
#include <zlib.h>

namespace warpfold {
namespace {

constexpr std::string_view kMagic = "\x89WFOLD\r\n";
/// Raise this with any change to the fields below, or to the numbers of an enum among them.
constexpr uint32_t kVersion = 1;

/// `T` is `Record`, const or not.
template <typename T, typename Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

auto fields(Is<TensorType> auto &t) { return std::tie(t.element, t.shape); }
auto fields(Is<Parameter> auto &p) {
  return std::tie(p.type, p.strides, p.isScalar, p.isConstant, p.isWritten, p.alignment);
}
auto fields(Is<Expression> auto &e) {
  return std::tie(e.op, e.bits, e.isSize, e.value, e.axis, e.operands);
}
auto fields(Is<Check> auto &c) { return std::tie(c.condition, c.message); }
auto fields(Is<Buffer> auto &b) { return std::tie(b.kind, b.index, b.element, b.extents); }
auto fields(Is<Kernel> auto &k) {
  return std::tie(k.name, k.argumentCount, k.threads, k.sharedBytes, k.cluster, k.overlap,
                  k.schedule, k.reason, k.bytesMoved, k.registers, k.spillBytes);
}
auto fields(Is<Launch::Operand> auto &o) { return std::tie(o.isBuffer, o.index); }
auto fields(Is<Launch> auto &l) {
  return std::tie(l.kernel, l.condition, l.workgroups, l.operands);
}
auto fields(Is<DeviceCode> auto &c) { return std::tie(c.bitcode, c.assembly, c.binary); }
auto fields(Is<Program> auto &p) {
  return std::tie(p.function, p.target, p.source, p.parameters, p.results, p.expressions, p.checks,
                  p.buffers, p.constants, p.kernels, p.launches, p.code);
}

struct Writer {
  std::string bytes;

  template <typename T>
  void write(const T &value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      write<uint64_t>(value.size());
      if constexpr (Is<T, std::string>)
        bytes += value;
      else
        for (const auto &item : value)
          write(item);
    } else {
      std::apply([&](const auto &...field) { (write(field), ...); }, fields(value));
    }
  }
};

struct Reader {
  std::string_view rest;

  std::string_view take(uint64_t count) {
    if (count > rest.size())
      throw Error("it ends too early");
    std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T read() {
    T value = {};
    read(value);
    return value;
  }

  template <typename T>
  void read(T &value) {
    if constexpr (Is<T, bool>) {
      value = read<uint8_t>() != 0;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(read<uint8_t>());
      if (value > T::Last)
        throw Error("it holds an unknown code");
    } else if constexpr (std::is_scalar_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (Is<T, std::string>) {
      value = take(read<uint64_t>());
    } else if constexpr (requires { value.size(); }) {
      // Growing as the items arrive keeps a false count from claiming memory.
      for (auto count = read<uint64_t>(); count > 0; --count)
        read(value.emplace_back());
    } else {
      std::apply([&](auto &...field) { (read(field), ...); }, fields(value));
    }
  }
};

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size());
}

Program parse(std::string_view bytes) {
  if (!isSerializedProgram(bytes))
    throw Error("it is not a compiled Warpfold program");
  Reader reader{bytes};
  if (reader.take(kMagic.size()) != kMagic)
    throw Error("its line endings were converted; copy it as a binary file");
  if (auto version = reader.read<uint32_t>(); version != kVersion)
    throw Error("its format version is ", version, ", but this release reads version ", kVersion,
                "; compile it again");
  if (auto expected = reader.read<uint32_t>(); expected != checksum(reader.rest))
    throw Error("it is damaged or cut short: the checksum does not match");
  auto program = reader.read<Program>();
  if (!reader.rest.empty())
    throw Error("it has bytes after its end");
  validate(program);
  return program;
}

} // namespace

std::string serialize(const Program &program) {
  Writer body, head{std::string(kMagic)};
  body.write(program);
  head.write(kVersion);
  head.write(checksum(body.bytes));
  return head.bytes + body.bytes;
}

bool isSerializedProgram(std::string_view bytes) { return bytes.starts_with(kMagic.substr(0, 6)); }

Program deserializeProgram(std::string_view bytes, std::string_view name) {
  try {
    return parse(bytes);
  } catch (const Error &error) {
    throw Error("cannot read '", name, "': ", error.what());
  }
}

} // namespace warpfold
