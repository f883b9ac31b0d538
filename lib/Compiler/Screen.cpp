// One pass over the tokens of a source, before MLIR's parser sees it.
#include "warpfold/Compiler/Compiler.h"
#include "warpfold/Compiler/Source.h"
#include "warpfold/Runtime/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace warpfold {
namespace {

constexpr size_t kMaxDepth = 512, kMaxOperators = 256, kMaxValues = 100'000, kMaxDigits = 1000;
constexpr size_t kMaxAliasBytes = size_t{16} << 20;

/// What replaces an op that MLIR has removed, or nothing.
std::string replacementFor(StringRef op) {
  if (!op.consume_front("linalg."))
    return "";
  if (op == "elemwise_unary")
    return "linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(...) outs(...), "
           "or a named op such as linalg.exp";
  if (op == "elemwise_binary")
    return "linalg.elementwise kind=#linalg.elementwise_kind<add> ins(...) outs(...), "
           "or a named op such as linalg.add";
  auto [base, side] = op.split("_transpose_");
  if ((base != "matmul" && base != "batch_matmul") || (side != "a" && side != "b"))
    return "";
  std::string_view batch = base == "matmul" ? "" : "b, ";
  auto map = [&](std::string_view axes) {
    return concat("affine_map<(", batch, "m, n, k) -> (", batch, axes, ")>");
  };
  return concat("linalg.", base.str(), " indexing_maps = [", map(side == "a" ? "k, m" : "m, k"),
                ", ", map(side == "b" ? "n, k" : "k, n"), ", ", map("m, n"),
                "] ins(...) outs(...)");
}

class Screen {
public:
  Screen(std::string_view text, std::string_view name) : text(text), name(name), rest(text) {}

  void run() {
    for (StringRef previous; advance(); previous = token) {
      char first = token.front();
      if (StringRef("([{<").contains(first)) {
        open += first;
        reach(open.size());
      } else if (size_t kind = StringRef(")]}>").find(first); kind != StringRef::npos) {
        close("([{<"[kind]);
      } else if (first == '#' || first == '!') {
        visitAlias();
      } else if (first == '"' || llvm::isAlpha(first)) {
        visitName();
      } else if (llvm::isDigit(first) && token.size() > kMaxDigits) {
        fail(concat("a number is longer than the limit of ", kMaxDigits, " digits"));
      } else if (first == '=' && previous.starts_with("%") && ++values > kMaxValues) {
        fail(concat("the program defines more values than the limit of ", kMaxValues));
      }
      countOperators();
    }
  }

private:
  /// What an alias stands for, with the aliases inside it written out.
  struct Alias {
    size_t depth = 0, bytes = 0;
  };

  [[noreturn]] void fail(std::string_view message) const {
    throw CompileError(formatDiagnostic(text, name, token.data() - text.data(), "error", message));
  }

  void skipSpace() {
    // MLIR's lexer takes a zero byte for a space.
    auto trim = [&] { rest = rest.drop_while([](char c) { return !c || llvm::isSpace(c); }); };
    for (trim(); rest.starts_with("//"); trim())
      rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
  }

  bool advance() {
    skipSpace();
    if (rest.empty())
      return false;
    size_t length = 1;
    auto extend = [&](StringRef alsoAllowed) {
      while (length < rest.size() &&
             (llvm::isAlnum(rest[length]) || alsoAllowed.contains(rest[length])))
        ++length;
    };
    char first = rest.front();
    if (first == '"') {
      while (length < rest.size() && rest[length] != '"' && rest[length] != '\n')
        length += rest[length] == '\\' ? 2 : 1;
      ++length;
    } else if (StringRef("%#!^").contains(first)) {
      // A name such as `%0` is digits alone, and so ends before a minus sign.
      extend(rest.size() > 1 && llvm::isDigit(rest[1]) ? "" : "_$.-");
    } else if (llvm::isAlpha(first) || first == '_' || first == '@') {
      extend("_$.");
    } else if (rest.starts_with("0x")) {
      extend("");
    } else if (llvm::isDigit(first)) {
      length = rest.take_while(llvm::isDigit).size();
    } else if (rest.starts_with("->")) {
      length = 2;
    }
    token = rest.take_front(length);
    rest = rest.drop_front(token.size());
    skipSpace();
    if (defining)
      defining->bytes += token.size();
    return true;
  }

  void reach(size_t depth) {
    if (depth > kMaxDepth)
      fail(concat("brackets, regions and aliases nest deeper than the limit of ", kMaxDepth));
    if (defining)
      defining->depth = std::max(defining->depth, depth);
  }

  /// `<` and `>` are also comparisons, so a `>` closes only a `<` that is innermost.
  void close(char opener) {
    size_t match = open.rfind(opener);
    if (match != std::string::npos && (opener != '<' || match + 1 == open.size()))
      open.resize(match);
  }

  void visitAlias() {
    if (open.empty() && rest.starts_with("=")) {
      defining = &(aliases[token] = {});
      return;
    }
    auto found = aliases.find(token);
    if (found == aliases.end())
      return;
    Alias used = found->second;
    reach(open.size() + used.depth);
    if (defining && (defining->bytes += used.bytes) > kMaxAliasBytes)
      fail(concat("an alias expands past the limit of ", kMaxAliasBytes, " bytes"));
  }

  void visitName() {
    // In the generic form, an op's name is a string before its operands.
    StringRef op = rest.starts_with("(") ? token.trim('"') : token;
    if (open.empty() && (op == "module" || op == "builtin.module" || op == "func.func"))
      defining = nullptr;
    if (std::string replacement = replacementFor(op); !replacement.empty())
      fail(concat("MLIR has removed '", op.str(), "'; write ", replacement));
  }

  /// An affine expression is parsed by one recursive call for each operator.
  void countOperators() {
    if (StringRef(",={}:").contains(token.front()))
      operators = 0;
    bool isOperator = token == "+" || token == "-" || token == "*" || token == "mod" ||
                      token == "floordiv" || token == "ceildiv";
    if (isOperator && ++operators > kMaxOperators)
      fail(concat("an affine expression has more operators than the limit of ", kMaxOperators));
  }

  std::string_view text, name;
  StringRef rest, token;
  /// The brackets around the current token.
  std::string open;
  llvm::StringMap<Alias> aliases;
  Alias *defining = nullptr;
  size_t operators = 0, values = 0;
};

} // namespace

void screenSource(std::string_view text, std::string_view name) {
  if (text.size() > kMaxSourceBytes)
    throw CompileError(name, ": error: the source is longer than the limit of ", kMaxSourceBytes,
                       " bytes");
  Screen(text, name).run();
}

} // namespace warpfold
