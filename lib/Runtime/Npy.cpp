// numpy's .npy format: a magic string, a Python dictionary, then the elements.
#include "Bits.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/HostTensor.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace warpfold {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// A numpy type such as `<f4`.
struct Descriptor {
  bool isBigEndian = false;
  char kind = 0;
  unsigned bytes = 0;

  std::string name() const {
    std::string_view family = kind == 'f' ? "float" : kind == 'i' ? "int" : "uint";
    if (kind == 'V')
      return concat("a ", bytes, "-byte ml_dtypes type");
    return kind == 'b' ? "bool" : concat(family, bytes * 8);
  }
};

/// The numpy type that `element` is saved as.
Descriptor savedAs(ElementType element) {
  using enum ElementType;
  unsigned bytes = (bitWidth(element) + 7) / 8;
  if (element == F16 || element == F32 || element == F64)
    return {.kind = 'f', .bytes = bytes};
  if (element == I1)
    return {.kind = 'b', .bytes = 1};
  return {.kind = isFloat(element) || bitWidth(element) < 8 ? 'u' : 'i', .bytes = bytes};
}

bool canHold(Descriptor file, ElementType element) {
  Descriptor saved = savedAs(element);
  if (file.bytes != saved.bytes)
    return false;
  if (file.kind == 'i' || file.kind == 'u')
    return saved.kind != 'f';
  // ml_dtypes saves its types as raw bytes, except for this one.
  if (file.kind == 'f' && file.bytes == 1)
    return element == ElementType::F8E5M2;
  return file.kind == 'V' ? saved.kind == 'u' : file.kind == saved.kind;
}

struct Header {
  Descriptor descriptor;
  bool isColumnMajor = false;
  Shape shape;
};

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    Header header;
    unsigned seen = 0;
    expect("{");
    parseList("}", [&] {
      std::string_view key = parseString();
      expect(":");
      if (key == "descr") {
        header.descriptor = parseDescriptor();
        seen |= 1;
      } else if (key == "fortran_order") {
        header.isColumnMajor = take("True");
        if (!header.isColumnMajor)
          expect("False");
        seen |= 2;
      } else if (key == "shape") {
        header.shape = parseShape();
        seen |= 4;
      } else {
        throw Error("its header has an unknown key");
      }
    });
    if (seen != 7)
      throw Error("its header lacks one of 'descr', 'fortran_order' and 'shape'");
    return header;
  }

private:
  bool take(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token))
      throw Error("its header is malformed: expected ", token);
  }

  template <typename ParseItem>
  void parseList(std::string_view close, ParseItem parseItem) {
    while (!take(close)) {
      parseItem();
      if (!take(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    std::string_view quote = take("\"") ? "\"" : (expect("'"), "'");
    std::string_view text = rest.substr(0, rest.find(quote));
    rest.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  Descriptor parseDescriptor() {
    if (take("["))
      throw Error("it holds a structured array; save each field as an array of its own");
    std::string_view text = parseString();
    if (text.size() != 3 || !std::strchr("<>|=", text[0]) ||
        std::string_view("biufV").find(text[1]) == text.npos || text[2] < '1' || text[2] > '8')
      throw Error("it holds elements that are neither booleans, integers nor real floats");
    return {text[0] == '>', text[1], static_cast<unsigned>(text[2] - '0')};
  }

  Shape parseShape() {
    Shape shape;
    expect("(");
    parseList(")", [&] {
      if (shape.size() == kMaxRank)
        throw Error("it has more than ", kMaxRank, " axes");
      int64_t &extent = shape.emplace_back();
      auto [after, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
      if (error != std::errc() || extent < 0)
        throw Error("its header has an extent that is not a number from 0 to 2^63");
      rest.remove_prefix(after - rest.data());
      take("L"); // Python 2 on Windows
    });
    return shape;
  }

  std::string_view rest;
};

/// Leaves the elements in `bytes`.
Header takeHeader(std::string_view &bytes) {
  if (bytes.starts_with("PK"))
    throw Error("it is a zip archive, as from numpy.savez or torch.save; use numpy.save");
  if (!bytes.starts_with(kMagic))
    throw Error("it is not a .npy file; write one with numpy.save");
  auto take = [&](size_t count) {
    if (bytes.size() < count)
      throw Error("it ends inside its header");
    std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  unsigned major = static_cast<uint8_t>(take(kMagic.size() + 2)[kMagic.size()]);
  if (major < 1 || major > 3)
    throw Error("its format version is ", major, ", and only 1 to 3 are known");
  uint32_t length = 0;
  std::string_view field = take(major == 1 ? 2 : 4);
  std::memcpy(&length, field.data(), field.size());
  return HeaderParser(take(length)).parse();
}

void packSubByte(std::string_view data, char kind, HostTensor &tensor) {
  unsigned width = bitWidth(tensor.element());
  for (int64_t index = 0; index < tensor.size(); ++index) {
    uint64_t byte = static_cast<uint8_t>(data[index]);
    bool fits = kind == 'V' || kind == 'b' || zeroExtend(byte, width) == byte ||
                (kind == 'i' && signExtend(byte, width) == signExtend(byte, 8));
    if (!fits)
      throw Error("element ", index, " is ", kind == 'i' ? signExtend(byte, 8) : int64_t(byte),
                  ", which does not fit ", typeName(tensor.element()),
                  "; the file must hold one element in each byte");
    tensor.setBits(index, kind == 'b' ? byte != 0 : byte);
  }
}

HostTensor parse(std::string_view data, ElementType element) {
  auto [descriptor, isColumnMajor, shape] = takeHeader(data);
  if (!canHold(descriptor, element)) {
    Descriptor saved = savedAs(element);
    throw Error("it holds ", descriptor.name(), ", but ", typeName(element), " is needed; save ",
                saved.kind == 'u' ? "it with ml_dtypes, or its bits as " : "it as ", saved.name());
  }
  int64_t needed = checkedMul(elementCount(shape), descriptor.bytes);
  if (std::ssize(data) != needed)
    throw Error("its shape needs ", needed, " bytes of data, but it has ", data.size());

  HostTensor tensor({element, shape});
  std::span<std::byte> bytes = tensor.bytes();
  if (bitWidth(element) < 8)
    packSubByte(data, descriptor.kind, tensor);
  else if (needed)
    std::memcpy(bytes.data(), data.data(), needed);
  if (descriptor.isBigEndian)
    for (auto first = bytes.begin(); first != bytes.end(); first += descriptor.bytes)
      std::reverse(first, first + descriptor.bytes);
  if (!isColumnMajor || !needed)
    return tensor;
  std::ranges::reverse(shape);
  Shape strides = rowMajorStrides(shape);
  std::ranges::reverse(strides);
  return HostTensor::fromStrided(tensor.type(), strides, bytes);
}

} // namespace

HostTensor parseNpy(std::string_view bytes, ElementType element, std::string_view name) {
  try {
    return parse(bytes, element);
  } catch (const Error &error) {
    throw Error("cannot read '", name, "': ", error.what());
  }
}

std::string toNpy(const HostTensor &tensor) {
  Descriptor saved = savedAs(tensor.element());
  std::string header = concat("{'descr': '", saved.bytes == 1 ? '|' : '<', saved.kind, saved.bytes,
                              "', 'fortran_order': False, 'shape': (");
  for (int64_t extent : tensor.shape())
    header += concat(extent, ", ");
  header += "), }";
  // The data starts at a multiple of 64 bytes.
  constexpr size_t kPrefixBytes = 10;
  header.resize((kPrefixBytes + header.size() + 64) / 64 * 64 - kPrefixBytes - 1, ' ');
  header += '\n';

  std::string file = concat(kMagic, '\1', '\0', static_cast<char>(header.size()),
                            static_cast<char>(header.size() >> 8), header);
  if (bitWidth(tensor.element()) >= 8) {
    file.append(reinterpret_cast<const char *>(tensor.bytes().data()), tensor.bytes().size());
    return file;
  }
  for (int64_t index = 0; index < tensor.size(); ++index)
    file += static_cast<char>(tensor.getBits(index));
  return file;
}

} // namespace warpfold
