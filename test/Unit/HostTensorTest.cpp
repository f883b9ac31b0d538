#include "warpfold/Runtime/HostTensor.h"

#include "ExpectError.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <set>

namespace warpfold {
namespace {

using enum ElementType;
using llvm::APFloat;

const std::pair<ElementType, const llvm::fltSemantics *> kNarrowFloats[] = {
    {F16, &APFloat::IEEEhalf()},
    {BF16, &APFloat::BFloat()},
    {F4E2M1FN, &APFloat::Float4E2M1FN()},
    {F8E4M3FN, &APFloat::Float8E4M3FN()},
    {F8E5M2, &APFloat::Float8E5M2()},
    {F8E4M3FNUZ, &APFloat::Float8E4M3FNUZ()},
    {F8E5M2FNUZ, &APFloat::Float8E5M2FNUZ()},
    {F8E8M0FNU, &APFloat::Float8E8M0FNU()},
    {F8E4M3, &APFloat::Float8E4M3()},
    {F8E3M4, &APFloat::Float8E3M4()},
    {F8E4M3B11FNUZ, &APFloat::Float8E4M3B11FNUZ()},
};

TEST(ElementType, EveryCodeOfEveryNarrowFloatAgreesWithLlvm) {
  for (auto [type, semantics] : kNarrowFloats) {
    for (uint64_t bits = 0; bits >> bitWidth(type) == 0; ++bits) {
      APFloat expected(*semantics, llvm::APInt(bitWidth(type), bits));
      double value = decode(type, bits);
      ASSERT_EQ(std::isnan(value), expected.isNaN()) << typeName(type) << " " << bits;
      if (expected.isNaN())
        continue;
      ASSERT_EQ(value, expected.convertToDouble()) << typeName(type) << " " << bits;
      ASSERT_EQ(encode(type, value), bits) << typeName(type);
    }
  }
}

TEST(ElementType, RoundsToNearestEvenAndOverflowsAsTheTypeAllows) {
  EXPECT_EQ(decode(F16, encode(F16, 2049)), 2048);
  EXPECT_EQ(decode(F16, encode(F16, 2051)), 2052);
  EXPECT_EQ(decode(F16, encode(F16, 65519)), 65504);
  EXPECT_EQ(decode(F16, encode(F16, 65520)), INFINITY);
  EXPECT_EQ(decode(F8E4M3FN, encode(F8E4M3FN, -1e9)), -448);
  EXPECT_TRUE(std::isnan(decode(F8E4M3FNUZ, encode(F8E4M3FNUZ, NAN))));
  EXPECT_EQ(encode(F8E4M3FNUZ, -1e-9), 0U);
  EXPECT_EQ(decode(I4, encode(I4, -3.9)), -3);
}

TEST(Shape, ReadsFlags) {
  EXPECT_EQ(parseTensorType("517x1283xf32"), (TensorType{F32, {517, 1283}}));
  EXPECT_EQ(parseTensorType("4X0XBF16"), (TensorType{BF16, {4, 0}}));
  EXPECT_EQ(parseTensorType("index"), (TensorType{I64, {}}));
  EXPECT_ERROR(parseTensorType("4x4"), "the last by a type");
  EXPECT_ERROR(parseTensorType("-4xf32"), "not an element type");
  EXPECT_ERROR(parseTensorType("99999999999999999999xf32"), "overflows");
  EXPECT_ERROR(parseTensorType("4294967296x4294967296xf32"), "overflows");
  EXPECT_ERROR(HostTensor(parseTensorType("1000000x1000000000xf32")), "out of host memory");
}

TEST(HostTensor, PacksTheFirstElementLowest) {
  HostTensor nibbles({I4, {3}});
  nibbles.set(0, -1);
  nibbles.set(1, 2);
  nibbles.set(2, 7);
  nibbles.set(0, 1);
  ASSERT_EQ(nibbles.bytes().size(), 2U);
  EXPECT_EQ(nibbles.bytes()[0], std::byte{0x21});
  EXPECT_EQ(nibbles.bytes()[1], std::byte{0x07});
}

TEST(HostTensor, RandomDataIsSeededAndFillsItsRange) {
  for (ElementType type : {F16, BF16, F32, F64, F8E4M3FN, F4E2M1FN, I2, I4, I8}) {
    HostTensor data = HostTensor::random({type, {9999}}, 1);
    EXPECT_EQ(data, HostTensor::random({type, {9999}}, 1));
    EXPECT_NE(data, HostTensor::random({type, {9999}}, 2));
    std::set<double> values;
    for (int64_t index = 0; index < data.size(); ++index)
      values.insert(data.get(index));
    if (isFloat(type)) {
      EXPECT_NEAR(*values.begin(), -0.995, 0.0051) << typeName(type);
      EXPECT_NEAR(*values.rbegin(), 0.995, 0.0051) << typeName(type);
    } else {
      EXPECT_EQ(values.size(), 1U << bitWidth(type));
    }
  }
}

TEST(HostTensor, LaysOutByStrides) {
  HostTensor matrix = HostTensor::random({I8, {2, 3}}, 0);
  Shape strides = {1, 4};
  std::vector<std::byte> storage = matrix.toStrided(strides);
  ASSERT_EQ(storage.size(), 10U);
  EXPECT_EQ(storage[1 + 2 * 4], matrix.bytes()[5]);
  EXPECT_EQ(HostTensor::fromStrided(matrix.type(), strides, storage), matrix);
}

std::string npy(std::string_view descriptor, std::string_view shape,
                std::initializer_list<uint8_t> data, std::string_view isColumnMajor = "False") {
  std::string header = concat("{'descr': ", descriptor, ", 'fortran_order': ", isColumnMajor,
                              ", 'shape': (", shape, "), }\n");
  return concat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header,
                std::string(data.begin(), data.end()));
}

std::vector<double> valuesOf(const std::string &file, ElementType type) {
  HostTensor tensor = parseNpy(file, type, "a.npy");
  std::vector<double> values;
  for (int64_t index = 0; index < tensor.size(); ++index)
    values.push_back(tensor.get(index));
  return values;
}

using Values = std::vector<double>;

TEST(Npy, RoundTripsEveryType) {
  for (int type = 0; type <= static_cast<int>(Last); ++type) {
    for (const Shape &shape : {Shape{}, Shape{0, 2}, Shape{3, 5}}) {
      HostTensor tensor = HostTensor::random({static_cast<ElementType>(type), shape}, 0);
      EXPECT_EQ(parseNpy(toNpy(tensor), tensor.element(), "a.npy"), tensor) << type;
    }
  }
}

TEST(Npy, ReadsWhatNumpyAndMlDtypesSave) {
  EXPECT_EQ(valuesOf(npy("'>i2'", "2,", {1, 2, 255, 254}), I16), (Values{258, -2}));
  EXPECT_EQ(valuesOf(npy("'|u1'", "2, 3", {1, 4, 2, 5, 3, 6}, "True"), I8),
            (Values{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(valuesOf(npy("'|b1'", "3L,", {1, 0, 1}), I1), (Values{1, 0, 1}));
  EXPECT_EQ(valuesOf(npy("'<V2'", "", {0x80, 0x3f}), BF16), Values{1});
  EXPECT_EQ(valuesOf(npy("'<f1'", "", {0x3c}), F8E5M2), Values{1});
  EXPECT_EQ(valuesOf(npy("'<V1'", "2,", {0x0f, 0x07}), I4), (Values{-1, 7}));
  EXPECT_EQ(valuesOf(npy("'|i1'", "2,", {0xf8, 0x07}), I4), (Values{-8, 7}));
}

TEST(Npy, SaysWhatIsWrong) {
  EXPECT_ERROR(valuesOf(npy("'<f8'", "0,", {}), F32),
               "'a.npy': it holds float64, but f32 is needed");
  EXPECT_ERROR(valuesOf(npy("'<f2'", "0,", {}), BF16), "or its bits as uint16");
  EXPECT_ERROR(valuesOf(npy("'<u2'", "0,", {}), F16), "save it as float16");
  EXPECT_ERROR(valuesOf(npy("'|u1'", "1,", {0x21}), I4), "element 0 is 33, which does not fit i4");
  EXPECT_ERROR(valuesOf(npy("'|i1'", "2,", {1}), I8), "needs 2 bytes of data, but it has 1");
  EXPECT_ERROR(valuesOf(npy("'|O'", "1,", {}), I8), "neither booleans, integers nor real floats");
  EXPECT_ERROR(valuesOf(npy("[('a', '<i4')]", "1,", {}), I8), "structured array");
  EXPECT_ERROR(valuesOf(npy("'|i1'", "4294967296, 4294967296", {}), I8), "overflows");
  EXPECT_ERROR(valuesOf(npy("'|i1'", "-1,", {}), I8), "not a number from 0");
  EXPECT_ERROR(valuesOf(npy("'|i1'", "1,", {}).substr(0, 20), I8), "ends inside its header");
  EXPECT_ERROR(valuesOf("PK\3\4", I8), "zip archive");
  EXPECT_ERROR(valuesOf("1,2,3\n", I8), "not a .npy file");
}

} // namespace
} // namespace warpfold
