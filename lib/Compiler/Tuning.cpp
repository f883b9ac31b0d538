#include "warpfold/Compiler/Tuning.h"

#include "warpfold/Compiler/Source.h"
#include "warpfold/Runtime/Error.h"
#include "warpfold/Runtime/Files.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

namespace json = llvm::json;

namespace warpfold {

/// Found by `llvm::json` through its argument.
static bool fromJSON(const json::Value &value, TunedSchedule &tuned, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("schedule", tuned.schedule) &&
         fields.mapOptional("summary", tuned.summary) &&
         fields.mapOptional("device", tuned.device) &&
         fields.mapOptional("microseconds", tuned.microseconds);
}

namespace {

constexpr llvm::StringLiteral kFormat = "warpfold-tuning";
constexpr int64_t kVersion = 1;
constexpr size_t kMaxTuningBytes = size_t{64} << 20;

Tuning parse(const std::string &text) {
  llvm::Expected<json::Value> file = json::parse(text);
  if (!file)
    throw Error("it is not JSON: ", llvm::toString(file.takeError()));
  const json::Object *top = file->getAsObject();
  if (!top || top->getString("format") != kFormat)
    throw Error("it is not a tuning file: its \"format\" is not \"", kFormat.str(), "\"");
  if (top->getInteger("version") != kVersion)
    throw Error("its \"version\" is not ", kVersion, ", which is what this release reads");
  Tuning tuning;
  json::Path::Root root;
  if (!json::ObjectMapper(*file, root).map("kernels", tuning))
    throw Error(llvm::toString(root.getError()));
  return tuning;
}

} // namespace

Tuning parseTuning(std::string_view text, std::string_view name) {
  // JSON's brackets and strings are MLIR's too, and its parser is as recursive.
  std::string decoded = decodeSource(text, name);
  screenSource(decoded, name);
  try {
    return parse(decoded);
  } catch (const Error &error) {
    throw Error("cannot read '", name, "': ", error.what());
  }
}

Tuning readTuning(const std::string &path) {
  return parseTuning(readFile(path, kMaxTuningBytes), path);
}

void writeTuning(const std::string &path, const Tuning &tuning) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("format", kFormat);
    out.attribute("version", kVersion);
    out.attributeObject("kernels", [&] {
      for (const auto &[key, tuned] : tuning) {
        out.attributeObject(key, [&] {
          out.attribute("summary", tuned.summary);
          out.attribute("schedule", tuned.schedule);
          out.attribute("device", tuned.device);
          // `attribute` would print seventeen digits.
          out.attributeBegin("microseconds");
          out.rawValueBegin() << llvm::format(
              "%.6g", std::isfinite(tuned.microseconds) ? tuned.microseconds : 0);
          out.rawValueEnd();
          out.attributeEnd();
        });
      }
    });
  });
  writeFile(path, text + "\n");
}

} // namespace warpfold
