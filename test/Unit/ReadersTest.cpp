// Feeds each reader damaged copies of a good input. It must refuse one, or give something that
// survives being written and read again. `--gtest_repeat=N --gtest_shuffle` tries other damage.
#include "warpfold/Compiler/Tuning.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"
#include "warpfold/Runtime/HostTensor.h"
#include "warpfold/Runtime/Program.h"

#include <cstring>
#include <filesystem>
#include <gtest/gtest.h>
#include <random>
#include <unistd.h>
#include <zlib.h>

namespace warpfold {
namespace {

constexpr int kCopies = 4000;

std::string storedFile(const std::string &name) {
  return readFile(WARPFOLD_SOURCE_DIR "/test/Tools/Inputs/" + name);
}

void damage(std::string &text, std::mt19937 &random) {
  const std::string words[] = {
      "0",  "-1",   "9223372036854775807", "4294967296",        "1e999", "x", "?", "[", "(", ",",
      "\"", "\r\n", "\xff\xff\xff\x7f",    std::string(8, '\0')};
  size_t at = random() % (text.size() + 1), length = random() % 9;
  const std::string &word = words[random() % std::size(words)];
  switch (random() % 5) {
  case 0:
    text.erase(at, length);
    break;
  case 1:
    text.insert(at, word);
    break;
  case 2:
    text.insert(at, text.substr(random() % (text.size() + 1), length));
    break;
  case 3:
    text.replace(at, word.size(), word);
    break;
  default:
    text.replace(at, 1, 1, static_cast<char>(random() % 2 ? random() : random() % 4));
  }
}

/// `read` throws to refuse an input, and gives whether what it accepted is sound.
template <typename Read>
void feedDamaged(const std::string &good, Read read) {
  ASSERT_TRUE(read(good));
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                              : 0);
  int refused = 0;
  for (int copy = 0; copy < kCopies; ++copy) {
    std::string text = good;
    for (unsigned faults = 1 + random() % 3; faults > 0; --faults)
      damage(text, random);
    try {
      ASSERT_TRUE(read(text)) << testing::PrintToString(text);
    } catch (const Error &) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kCopies) << "no damaged input got past the first checks";
}

TEST(Readers, Npy) {
  using enum ElementType;
  for (ElementType type : {I1, I4, BF16, F64}) {
    std::string file = toNpy(HostTensor::random({type, {2, 3, 4}}, 0));
    if (type != I4)
      file.replace(file.find("False"), 5, "True ");
    feedDamaged(file, [&](const std::string &text) {
      HostTensor tensor = parseNpy(text, type, "a.npy");
      return parseNpy(toNpy(tensor), type, "b.npy") == tensor;
    });
  }
}

TEST(Readers, ShapeFlag) {
  feedDamaged("517x1283x2xf32", [](const std::string &text) {
    TensorType type = parseTensorType(text);
    return elementCount(type.shape) >= 0 && parseTensorType(toString(type)) == type;
  });
}

TEST(Readers, Program) {
  Program program = deserializeProgram(storedFile("matvec-v1.wf"));
  program.code = {}, program.source = {};
  feedDamaged(serialize(program), [](std::string text) {
    // With its checksum put right, the damage reaches the fields.
    constexpr size_t kHead = 16;
    if (text.size() > kHead) {
      uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef *>(&text[kHead]), text.size() - kHead);
      std::memcpy(&text[kHead - sizeof sum], &sum, sizeof sum);
    }
    std::string again = serialize(deserializeProgram(text));
    return again.size() == text.size() && serialize(deserializeProgram(again)) == again;
  });
}

TEST(Readers, Tuning) {
  std::string path = concat(testing::TempDir(), "warpfold-tuning-", getpid());
  feedDamaged(storedFile("tuning-v1.json"), [&](const std::string &text) {
    Tuning tuning = parseTuning(text, "t");
    writeTuning(path, tuning);
    return std::ranges::equal(tuning, readTuning(path), [](const auto &a, const auto &b) {
      return a.first == b.first && a.second.schedule == b.second.schedule;
    });
  });
  std::filesystem::remove(path);
}

} // namespace
} // namespace warpfold
