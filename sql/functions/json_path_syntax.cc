#include "sql/functions/json_path_syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "sql/functions/ascii.h"
#include "sql/functions/regex.h"
#include "sql/types/jsonb.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Kind = PathNode::Kind;

constexpr Text kSpaces = " \t\n\r\f";
constexpr Text kWordEnds = " \t\n\r\f?%$.[]{}()|&!=<>@#,*:-+/\\\"";

struct Token {
  enum class Kind : uint8_t { kEnd, kSymbol, kWord, kNumber, kString, kVariable };

  Kind kind = Kind::kEnd;
  Text text;  // As written.
};

[[noreturn]] void ThrowSyntaxError(Text near) {
  throw SqlError(SqlState::kSyntaxError,
                 near.empty()
                     ? "syntax error at end of jsonpath input"
                     : fmt::format("syntax error at or near \"{}\" of jsonpath input", near));
}

[[noreturn]] void ThrowTooComplex() {
  throw SqlError(SqlState::kStatementTooComplex, "jsonpath is too complex")
      .WithDetail(fmt::format("A path may have {} tokens, nested {} deep.", kMaxJsonPathTokens,
                              kMaxJsonPathDepth));
}

bool HasDigitAt(Text text, size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

size_t EndOfWord(Text text, size_t start) {
  return std::min(text.find_first_of(kWordEnds, start), text.size());
}

size_t EndOfDigits(Text text, size_t at) {
  while (HasDigitAt(text, at)) ++at;
  return at;
}

size_t EndOfString(Text text, size_t quote) {
  for (size_t at = quote + 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  ThrowSyntaxError({});
}

size_t EndOfNumber(Text text) {
  size_t end = text[0] == '0' ? 1 : EndOfDigits(text, 0);
  if (text.substr(end).starts_with('.')) end = EndOfDigits(text, end + 1);
  if (end < text.size() && ToAsciiLower(text[end]) == 'e') {
    const bool has_sign =
        text.substr(end + 1).starts_with('-') || text.substr(end + 1).starts_with('+');
    const size_t exponent = end + (has_sign ? 2 : 1);
    if (HasDigitAt(text, exponent)) end = EndOfDigits(text, exponent);
  }
  if (EndOfWord(text, end) != end) ThrowSyntaxError(text.substr(0, end + 1));
  return end;
}

// `text` starts with no space.
Token FirstToken(Text text) {
  using enum Token::Kind;
  if (text.empty()) return {};
  if (text[0] == '"') return {kString, text.substr(0, EndOfString(text, 0))};
  if (text.starts_with("$\"")) return {kVariable, text.substr(0, EndOfString(text, 1))};
  if (text[0] == '$' && EndOfWord(text, 1) > 1)
    return {kVariable, text.substr(0, EndOfWord(text, 1))};
  if (HasDigitAt(text, text[0] == '.' ? 1 : 0)) return {kNumber, text.substr(0, EndOfNumber(text))};
  if (const size_t end = EndOfWord(text, 0); end > 0) return {kWord, text.substr(0, end)};
  for (const Text pair : {"&&", "||", "**", "==", "!=", "<>", "<=", ">="}) {
    if (text.starts_with(pair)) return {kSymbol, pair};
  }
  return {kSymbol, text.substr(0, 1)};
}

// A word stands for itself, and a string has JSON's escapes.
std::string Unquoted(Text token) {
  if (!token.starts_with('"')) return std::string(token);
  try {
    Arena arena;
    return std::string(ParseJsonb(token, arena).string());
  } catch (const SqlError&) {
    ThrowSyntaxError(token);
  }
}

PathNode Literal(Token token) {
  Arena arena;
  JsonbBuilder value;
  if (token.kind == Token::Kind::kNumber) {
    value.AddNumber(ParseNumeric(token.text, arena));
  } else if (token.kind == Token::Kind::kString) {
    value.AddString(Unquoted(token.text));
  } else {
    ParseJsonb(token.text, value);
  }
  return {Kind::kLiteral, std::string(value.Finish(arena).bytes)};
}

// From XQuery's flags, where . stops at a line's end unless there is an s.
std::string RegexFlags(Text flags) {
  if (flags.find_first_not_of("ismxq") != Text::npos)
    throw SqlError(SqlState::kSyntaxError, "invalid input syntax for type jsonpath");
  const auto has = [flags](char flag) { return flags.find(flag) != Text::npos; };
  const std::string letter_case = has('i') ? "i" : "";
  if (has('q')) return letter_case + 'q';
  if (has('x')) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "XQuery \"x\" flag (expanded regular expressions) is not implemented");
  }
  if (has('s')) return letter_case + (has('m') ? 'w' : 's');
  return letter_case + (has('m') ? 'n' : 'p');
}

PathNode Node(Kind kind, Text text, PathNode arg) {
  PathNode node{kind, std::string(text)};
  node.args.push_back(std::move(arg));
  return node;
}

PathNode Node(Kind kind, Text text, PathNode left, PathNode right) {
  PathNode node = Node(kind, text, std::move(left));
  node.args.push_back(std::move(right));
  return node;
}

// Predicates and values are parsed alike, and each operator checks which it was given.
class PathParser {
 public:
  explicit PathParser(Text text) : rest_(text) { Advance(); }

  void Parse(ParsedJsonPath& path) {
    if (token_.kind == Token::Kind::kEnd) {
      throw SqlError(SqlState::kInvalidTextRepresentation,
                     "invalid input syntax for type jsonpath: \"\"");
    }
    path.is_lax = Accept("lax") || !Accept("strict");
    path.root = ParseOr();
    if (token_.kind != Token::Kind::kEnd) Fail();
  }

 private:
  [[noreturn]] void Fail() const { ThrowSyntaxError(token_.text); }

  Token Advance() {
    if (++tokens_ > kMaxJsonPathTokens) ThrowTooComplex();
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
    const Token next = FirstToken(rest_);
    rest_.remove_prefix(next.text.size());
    return std::exchange(token_, next);
  }

  // Of a symbol, or a keyword in either case.
  bool At(Text wanted) const {
    return std::ranges::equal(token_.text, wanted, {}, [](char c) { return ToAsciiLower(c); });
  }

  bool AtAny(std::initializer_list<Text> wanted) const {
    return std::ranges::any_of(wanted, [&](Text text) { return At(text); });
  }

  bool Accept(Text wanted) {
    if (!At(wanted)) return false;
    Advance();
    return true;
  }

  void Expect(Text wanted) {
    if (!Accept(wanted)) Fail();
  }

  std::string ExpectString() {
    if (token_.kind != Token::Kind::kString) Fail();
    return Unquoted(Advance().text);
  }

  PathNode Predicate(PathNode node) const {
    if (!node.is_predicate()) Fail();
    return node;
  }

  PathNode Items(PathNode node) const {
    if (node.is_predicate()) Fail();
    return node;
  }

  PathNode ParseOr() {
    if (++depth_ > kMaxJsonPathDepth) ThrowTooComplex();
    PathNode left = ParseAnd();
    while (Accept("||"))
      left = Node(Kind::kOr, {}, Predicate(std::move(left)), Predicate(ParseAnd()));
    --depth_;
    return left;
  }

  PathNode ParseAnd() {
    PathNode left = ParseTest();
    while (Accept("&&"))
      left = Node(Kind::kAnd, {}, Predicate(std::move(left)), Predicate(ParseTest()));
    return left;
  }

  PathNode ParseTest() {
    if (Accept("!")) return Node(Kind::kNot, {}, At("exists") ? ParseExists() : ParseCondition());
    if (At("exists")) return ParseExists();
    PathNode left = ParseSum();
    if (left.is_predicate()) return left;
    if (AtAny({"==", "!=", "<>", "<", "<=", ">", ">="})) {
      const Text symbol = Advance().text;
      return Node(Kind::kComparison, symbol == "<>" ? "!=" : symbol, std::move(left),
                  Items(ParseSum()));
    }
    if (Accept("like_regex")) return ParseLikeRegex(std::move(left));
    if (!Accept("starts")) return left;
    Expect("with");
    if (token_.kind != Token::Kind::kString && token_.kind != Token::Kind::kVariable) Fail();
    return Node(Kind::kStartsWith, {}, std::move(left), ParsePrimary());
  }

  PathNode ParseLikeRegex(PathNode subject) {
    PathNode node = Node(Kind::kLikeRegex, ExpectString(), std::move(subject));
    node.flags = RegexFlags(Accept("flag") ? ExpectString() : "");
    Regex::Of(node.text, node.flags);  // A wrong pattern fails here, and not just a filter.
    return node;
  }

  PathNode ParseParenthesized() {
    Expect("(");
    PathNode inner = ParseOr();
    Expect(")");
    return inner;
  }

  PathNode ParseCondition() { return Predicate(ParseParenthesized()); }

  PathNode ParseExists() {
    Expect("exists");
    return Node(Kind::kExists, {}, Items(ParseParenthesized()));
  }

  PathNode ParseSum() {
    PathNode left = ParseProduct();
    while (AtAny({"+", "-"})) {
      const Text symbol = Advance().text;
      left = Node(Kind::kArithmetic, symbol, Items(std::move(left)), Items(ParseProduct()));
    }
    return left;
  }

  PathNode ParseProduct() {
    PathNode left = ParseSigned();
    while (AtAny({"*", "/", "%"})) {
      const Text symbol = Advance().text;
      left = Node(Kind::kArithmetic, symbol, Items(std::move(left)), Items(ParseSigned()));
    }
    return left;
  }

  PathNode ParseSigned() {
    if (!AtAny({"+", "-"})) return ParseChain();
    if (++depth_ > kMaxJsonPathDepth) ThrowTooComplex();
    const Text symbol = Advance().text;
    PathNode node = Node(Kind::kSign, symbol, Items(ParseSigned()));
    --depth_;
    return node;
  }

  PathNode ParseChain() {
    PathNode start = ParsePrimary();
    if (start.is_predicate() && Accept("is")) {
      Expect("unknown");
      return Node(Kind::kIsUnknown, {}, std::move(start));
    }
    if (!AtAny({".", "[", "?"})) return start;
    PathNode chain =
        start.kind == Kind::kChain ? std::move(start) : Node(Kind::kChain, {}, std::move(start));
    while (AtAny({".", "[", "?"})) chain.args.push_back(ParseStep());
    return chain;
  }

  PathNode ParsePrimary() {
    if (At("(")) return ParseParenthesized();
    if (Accept("$")) return {Kind::kRoot};
    if (Accept("@")) {
      if (open_filters_ > 0) return {Kind::kCurrent};
      throw SqlError(SqlState::kSyntaxError, "@ is not allowed in root expressions");
    }
    if (Accept("last")) {
      if (open_subscripts_ > 0) return {Kind::kLast};
      throw SqlError(SqlState::kSyntaxError, "LAST is allowed only in array subscripts");
    }
    if (token_.kind == Token::Kind::kVariable)
      return {Kind::kVariable, Unquoted(Advance().text.substr(1))};
    const Text text = token_.text;
    const bool is_literal = token_.kind == Token::Kind::kNumber ||
                            token_.kind == Token::Kind::kString || text == "true" ||
                            text == "false" || text == "null";
    if (!is_literal) Fail();
    return Literal(Advance());
  }

  PathNode ParseStep() {
    if (Accept("[")) return ParseSubscripts();
    if (Accept("?")) {
      ++open_filters_;
      PathNode filter = Node(Kind::kFilter, {}, ParseCondition());
      --open_filters_;
      return filter;
    }
    Expect(".");
    if (Accept("*")) return {Kind::kAllMembers};
    if (Accept("**")) return ParseLevels();
    if (token_.kind == Token::Kind::kString) return {Kind::kMember, ExpectString()};
    if (token_.kind != Token::Kind::kWord) Fail();
    std::string name(Advance().text);
    if (!At("(")) return {Kind::kMember, std::move(name)};
    return ParseMethod(std::move(name));
  }

  PathNode ParseMethod(std::string name) {
    for (char& character : name) character = ToAsciiLower(character);
    if (name == "datetime") {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("jsonpath item method .{}() is not supported", name));
    }
    constexpr Text kMethods[] = {"abs", "ceiling", "double", "floor", "keyvalue", "size", "type"};
    if (std::ranges::count(kMethods, name) == 0) Fail();
    Expect("(");
    Expect(")");
    return {Kind::kMethod, std::move(name)};
  }

  PathNode ParseSubscripts() {
    PathNode node{Accept("*") ? Kind::kAllElements : Kind::kSubscripts};
    if (node.kind == Kind::kSubscripts) {
      ++open_subscripts_;
      do {
        PathNode& range = node.args.emplace_back(Node(Kind::kRange, {}, Items(ParseOr())));
        if (Accept("to")) range.args.push_back(Items(ParseOr()));
      } while (Accept(","));
      --open_subscripts_;
    }
    Expect("]");
    return node;
  }

  PathNode ParseLevels() {
    PathNode node{Kind::kDescendants};
    if (!Accept("{")) return node;
    node.first_level = ParseLevel();
    node.last_level = Accept("to") ? ParseLevel() : node.first_level;
    Expect("}");
    return node;
  }

  uint32_t ParseLevel() {
    if (Accept("last")) return PathNode::kDeepest;
    if (token_.text.empty() || EndOfDigits(token_.text, 0) != token_.text.size()) Fail();
    return ParseInt32(Advance().text);
  }

  Text rest_;
  Token token_;
  size_t tokens_ = 0;
  size_t depth_ = 0;
  int open_filters_ = 0;
  int open_subscripts_ = 0;
};

}  // namespace

ParsedJsonPath::ParsedJsonPath(Text text) { PathParser(text).Parse(*this); }

}  // namespace freshet
