// Program files, tuning files, and how files are replaced.
#include "ExpectError.h"
#include "warpfold/Compiler/Tuning.h"
#include "warpfold/Runtime/Files.h"
#include "warpfold/Runtime/Program.h"

#include <filesystem>
#include <unistd.h>

namespace fs = std::filesystem;

namespace warpfold {
namespace {

Program sample() {
  using enum Expression::Op;
  return {.function = "f",
          .target = "sm_90",
          .parameters = {{.type = {ElementType::F16, {kDynamic}}}},
          .results = {{ElementType::F32, {kDynamic}}},
          .expressions = {{.op = Extent}, {.op = Add, .operands = {0, 0}}},
          .checks = {{1, "empty"}},
          .buffers = {{Buffer::Kind::Argument}, {Buffer::Kind::Result, 0, ElementType::F32, {1}}},
          .kernels = {{.name = "k", .argumentCount = 2, .threads = 32}},
          .launches = {{0, 0, 1, {{true, 1}, {false, 0}}}},
          .code = {.binary = std::string("a\0b", 3)}};
}

TEST(ProgramFile, RoundTrips) {
  std::string file = serialize(sample());
  Program read = deserializeProgram(file);
  EXPECT_EQ(read.code.binary, sample().code.binary);
  EXPECT_EQ(read.results, sample().results);
  EXPECT_EQ(serialize(read), file);
}

TEST(ProgramFile, RefusesAnyFlippedBitAndAnyTruncation) {
  const std::string file = serialize(sample());
  for (size_t position = 0; position < file.size(); ++position) {
    std::string flipped = file;
    flipped[position] ^= 4;
    EXPECT_ERROR(deserializeProgram(flipped, "p"), "cannot read 'p'");
    EXPECT_ERROR(deserializeProgram(file.substr(0, position), "p"), "cannot read 'p'");
  }
}

TEST(ProgramFile, NamesAnotherVersionAndConvertedLineEndings) {
  std::string file = serialize(sample());
  file[8] = 9;
  EXPECT_ERROR(deserializeProgram(file), "version is 9, but this release reads version 1");
  EXPECT_ERROR(deserializeProgram(file.erase(6, 1)), "line endings were converted");
}

TEST(ProgramFile, RefusesIndicesOutOfRange) {
  void (*const faults[])(Program &) = {
      [](Program &p) { p.expressions[0].axis = 1; },
      [](Program &p) { p.expressions[0].value = -1; },
      [](Program &p) { p.expressions[1].operands[0] = 1; },
      [](Program &p) { p.expressions[1].operands.pop_back(); },
      [](Program &p) { p.expressions[1].bits = 0; },
      [](Program &p) { p.checks[0].condition = 2; },
      [](Program &p) { p.buffers[0].index = 1; },
      [](Program &p) { p.buffers[1].extents.clear(); },
      [](Program &p) { p.buffers[1].kind = Buffer::Kind::Temporary; },
      [](Program &p) { p.launches[0].kernel = 1; },
      [](Program &p) { p.launches[0].operands[0].index = 2; },
      [](Program &p) { p.kernels[0].argumentCount = 3; },
      [](Program &p) { p.parameters[0].alignment = 3; },
  };
  for (auto fault : faults) {
    Program program = sample();
    fault(program);
    EXPECT_ERROR(deserializeProgram(serialize(program)), "out of range");
  }
}

class Files : public testing::Test {
protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }
  auto countFiles() const { return std::distance(fs::directory_iterator(folder), {}); }

  const fs::path folder = fs::path(testing::TempDir()) / concat("warpfold-test-", getpid());
  const std::string path = folder / "file";
};

TEST_F(Files, AFileChangesOnlyOnCommit) {
  writeFile(path, "old");
  {
    PendingFile abandoned(path, "new");
  }
  EXPECT_EQ(readFile(path), "old");
  EXPECT_EQ(countFiles(), 1);
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  writeFile(path, "old");
  fs::permissions(path, fs::perms::owner_all);
  fs::create_symlink(path, folder / "link");
  writeFile(folder / "link", "new");
  EXPECT_EQ(readFile(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
}

TEST_F(Files, FailuresNameTheFileAndTheCause) {
  EXPECT_ERROR(readFile(path), "file': No such file or directory");
  EXPECT_ERROR(readFile(folder), "Is a directory");
  EXPECT_ERROR(writeFile(folder, ""), "Is a directory");
  writeFile(path, "four");
  EXPECT_ERROR(readFile(path, 3), "longer than the limit of 3 bytes");
}

TEST_F(Files, TuningRoundTrips) {
  writeTuning(path, {{"k1", {"#warpfold.schedule<split = 2>", "a \"quoted\" sum", "H100", 1.25}}});
  TunedSchedule read = readTuning(path).at("k1");
  EXPECT_EQ(read.schedule, "#warpfold.schedule<split = 2>");
  EXPECT_EQ(read.summary, "a \"quoted\" sum");
  EXPECT_EQ(read.microseconds, 1.25);
}

TEST(TuningFile, SaysWhatIsWrong) {
  auto parse = [](std::string_view rest) {
    return parseTuning(concat("\xef\xbb\xbf{\"format\": \"warpfold-tuning\",\r\n", rest), "t");
  };
  EXPECT_TRUE(parse(R"("version": 1, "kernels": {}})").empty());
  EXPECT_ERROR(parse(R"("version": 2, "kernels": {}})"), "\"version\" is not 1");
  EXPECT_ERROR(parse(R"("version": 1, "kernels": {"k": {}}})"), "kernels.k.schedule");
  EXPECT_ERROR(parse(R"("version": 1,)"), "it is not JSON");
  EXPECT_ERROR(parse("\"x\": " + std::string(100000, '[')), "nest deeper than the limit");
  EXPECT_ERROR(parseTuning("[]", "t"), "not a tuning file");
}

} // namespace
} // namespace warpfold
