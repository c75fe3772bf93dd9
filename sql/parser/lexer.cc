#include "sql/parser/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/parser/dialect_switch.h"
#include "sql/parser/errors.h"
#include "sql/parser/escapes.h"
#include "sql/parser/spelling.h"
#include "sql/parser/text_limits.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsNewline(char c) { return c == '\n' || c == '\r'; }
bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\f' || IsNewline(c); }
bool IsOperatorChar(char c) { return std::string_view("+-*/<>=~!@#%^&|`?").find(c) != kNotFound; }

bool IsWordStart(char c) {
  const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  return is_letter || c == '_' || static_cast<uint8_t>(c) >= 0x80;
}
bool IsTagChar(char c) { return IsWordStart(c) || IsDigit(c); }
bool IsWordChar(char c) { return IsTagChar(c) || c == '$'; }
bool IsKsqlWordChar(char c) { return IsTagChar(c) || c == '@'; }

class Lexer {
 public:
  Lexer(std::string_view sql, SqlDialect dialect, size_t start)
      : sql_(sql), dialect_(dialect), at_(start) {}

  Token Next() {
    Token token = Read();
    dialect_ = switch_.Follow(token).value_or(dialect_);
    return token;
  }

 private:
  bool is_flink() const { return dialect_ == SqlDialect::kFlink; }
  bool is_ksql() const { return dialect_ == SqlDialect::kKsql; }
  bool is_postgres() const { return dialect_ == SqlDialect::kPostgres; }

  Token Read() {
    SkipSpaceAndComments();
    start_ = at_;
    if (at_ == sql_.size()) return Finish(TokenKind::kEnd, "");
    const char first = Peek();
    if (IsDigit(first) || (first == '.' && IsDigit(Peek(1)) && !FollowsKsqlName()))
      return ReadNumber();
    if (IsWordStart(first) || (first == '@' && is_ksql())) return ReadWord();
    if (first == '\'') return ReadString(/*has_escapes=*/false);
    if (first == '"' || (first == '`' && !is_postgres())) return ReadQuotedName(first);
    if (AtOptionsHint() || AtHintEnd()) return ReadHintBracket();
    if (is_ksql() && LooksAt("${")) return ReadVariable();
    if (first == '$') return IsDigit(Peek(1)) ? ReadParameter() : ReadDollarString();
    if (is_ksql() && (LooksAt("->") || LooksAt(":="))) {
      at_ += 2;
      return Finish(TokenKind::kPunctuation, std::string(Written()));
    }
    if (IsOperatorChar(first)) return ReadOperator();
    at_ += LooksAt("::") ? 2 : 1;
    return Finish(TokenKind::kPunctuation, std::string(Written()));
  }

  char Peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool LooksAt(std::string_view text) const { return sql_.substr(at_).starts_with(text); }
  std::string_view Written() const { return sql_.substr(start_, at_ - start_); }

  void SkipWhile(bool (*matches)(char)) {
    while (at_ < sql_.size() && matches(sql_[at_])) ++at_;
  }

  Token Finish(TokenKind kind, std::string text) const {
    return {
        .kind = kind, .dialect = dialect_, .text = std::move(text), .position = start_, .end = at_};
  }

  SqlError Unterminated(std::string_view what) const {
    return SyntaxErrorNear(fmt::format("unterminated {}", what), sql_.substr(start_), start_);
  }

  // As in t.1st, where a name starts with a digit.
  bool FollowsKsqlName() const {
    return is_ksql() && at_ > 0 && (IsTagChar(sql_[at_ - 1]) || sql_[at_ - 1] == '`');
  }

  bool AtLineComment() const { return LooksAt("--") || (is_flink() && LooksAt("//")); }

  // Any other hint is a comment.
  bool AtOptionsHint() const {
    if (!is_flink() || is_in_hint_ || !LooksAt("/*+")) return false;
    const std::string hint = FoldToLower(sql_.substr(at_, sql_.find("*/", at_ + 2) - at_));
    constexpr std::string_view kName = "options";
    for (size_t at = hint.find(kName); at != kNotFound; at = hint.find(kName, at + 1)) {
      const size_t after = hint.find_first_not_of(" \t\r\n", at + kName.size());
      if (!IsWordChar(hint[at - 1]) && after != kNotFound && hint[after] == '(') return true;
    }
    return false;
  }

  bool AtHintEnd() const { return is_in_hint_ && LooksAt("*/"); }

  Token ReadHintBracket() {
    at_ += is_in_hint_ ? 2 : 3;
    is_in_hint_ = !is_in_hint_;
    return Finish(TokenKind::kPunctuation, std::string(Written()));
  }

  void SkipSpaceAndLineComments() {
    for (SkipWhile(IsSpace); AtLineComment(); SkipWhile(IsSpace)) {
      SkipWhile([](char c) { return !IsNewline(c); });
    }
  }

  void SkipSpaceAndComments() {
    for (SkipSpaceAndLineComments(); LooksAt("/*") && !AtOptionsHint();
         SkipSpaceAndLineComments()) {
      SkipBlockComment();
    }
  }

  void SkipBlockComment() {
    start_ = at_;
    size_t depth = 0;
    do {
      if (at_ == sql_.size()) throw Unterminated("/* comment");
      if (LooksAt("/*") && (depth == 0 || is_postgres())) {  // Only there do they nest.
        ++depth;
        at_ += 2;
      } else if (LooksAt("*/")) {
        --depth;
        at_ += 2;
      } else {
        ++at_;
      }
    } while (depth > 0);
  }

  void RefuseTrailingJunk(std::string_view after) {
    if (!IsWordStart(Peek())) return;
    SkipWhile(IsWordChar);
    throw SyntaxErrorNear(fmt::format("trailing junk after {}", after), Written(), start_);
  }

  Token ReadNumber() {
    TokenKind kind = TokenKind::kInteger;
    SkipWhile(IsDigit);
    if (Peek() == '.' && Peek(1) != '.') {
      kind = TokenKind::kDecimal;
      ++at_;
      SkipWhile(IsDigit);
    }
    const size_t exponent_digits = Peek(1) == '+' || Peek(1) == '-' ? 2 : 1;
    if ((Peek() == 'e' || Peek() == 'E') && IsDigit(Peek(exponent_digits))) {
      kind = TokenKind::kDecimal;
      at_ += exponent_digits;
      SkipWhile(IsDigit);
    }
    if (is_ksql() && kind == TokenKind::kInteger && IsWordStart(Peek())) return ReadWord();
    RefuseTrailingJunk("numeric literal");
    return Finish(kind, std::string(Written()));
  }

  Token ReadParameter() {
    ++at_;
    SkipWhile(IsDigit);
    RefuseTrailingJunk("parameter");
    return Finish(TokenKind::kParameter, std::string(Written().substr(1)));
  }

  Token ReadVariable() {
    at_ += 2;
    SkipWhile(IsKsqlWordChar);
    if (Peek() != '}') throw SyntaxErrorNear("unterminated variable", Written(), start_);
    ++at_;
    return Finish(TokenKind::kPunctuation, std::string(Written()));
  }

  // The other dialects match a column to a record's member by its whole name, and so cut none.
  std::string_view FitName(std::string_view name) const {
    if (is_postgres()) return TruncateToBytes(name, kMaxIdentifierBytes);
    if (name.size() <= kMaxFlinkNameBytes) return name;
    throw SqlError(SqlState::kNameTooLong, "name is too long")
        .WithDetail(fmt::format("It may have at most {} bytes.", kMaxFlinkNameBytes))
        .At(start_);
  }

  Token ReadWord() {
    SkipWhile(is_ksql() ? IsKsqlWordChar : IsWordChar);
    std::string word = FoldToLower(FitName(Written()));
    if (Peek() == '\'' && (!is_ksql() || word == "e")) {
      if (word == "x" && is_flink())
        return Finish(TokenKind::kHexString, ReadString(/*has_escapes=*/false).text);
      if (word == "e") return ReadString(/*has_escapes=*/true);
      if (word == "b" || word == "x") throw NotSupported("a bit string", start_);
      if (word == "n") throw NotSupported("a national character string", start_);
    }
    if (word == "u" && (LooksAt("&'") || LooksAt("&\""))) throw NotSupported("U& quoting", start_);
    return Finish(TokenKind::kWord, std::move(word));
  }

  Token ReadQuotedName(char quote) {
    std::string name;
    for (++at_; Peek() != quote || Peek(1) == quote; at_ += Peek() == quote ? 2 : 1) {
      if (at_ == sql_.size()) throw Unterminated("quoted identifier");
      name += Peek();
    }
    ++at_;
    if (name.empty()) throw SyntaxErrorNear("zero-length delimited identifier", Written(), start_);
    return Finish(TokenKind::kQuotedName, std::string(FitName(name)));
  }

  // Two quoted strings with a line break between them are one.
  bool SkipToContinuation() {
    const size_t end = at_;
    SkipSpaceAndLineComments();
    const std::string_view gap = sql_.substr(end, at_ - end);
    if (Peek() == '\'' && std::any_of(gap.begin(), gap.end(), IsNewline)) return true;
    at_ = end;
    return false;
  }

  void ReadStringPart(bool has_escapes, std::string& text) {
    ++at_;
    while (Peek() != '\'' || Peek(1) == '\'') {
      if (at_ == sql_.size()) throw Unterminated("quoted string");
      if (has_escapes && Peek() == '\\') {
        at_ = ReadEscape(sql_, at_, text);
      } else {
        text += Peek();
        at_ += Peek() == '\'' ? 2 : 1;
      }
    }
    ++at_;
  }

  Token ReadString(bool has_escapes) {
    std::string text;
    do {
      ReadStringPart(has_escapes, text);
    } while (SkipToContinuation());
    if (has_escapes) CheckValidText(text);  // An escape can spell any byte.
    return Finish(TokenKind::kString, std::move(text));
  }

  Token ReadDollarString() {
    ++at_;
    SkipWhile(IsTagChar);
    if (Peek() != '$') throw SyntaxErrorNear("syntax error", "$", start_);
    ++at_;
    const std::string_view delimiter = Written();
    const size_t close = sql_.find(delimiter, at_);
    if (close == kNotFound) throw Unterminated("dollar-quoted string");
    std::string text(sql_.substr(at_, close - at_));
    at_ = close + delimiter.size();
    return Finish(TokenKind::kString, std::move(text));
  }

  bool ContinuesOperator() const {
    if (Peek() == '`' && !is_postgres()) return false;
    return IsOperatorChar(Peek()) && !AtLineComment() && !LooksAt("/*") && !AtHintEnd();
  }

  Token ReadOperator() {
    while (ContinuesOperator()) {
      ++at_;
      if (at_ - start_ > kMaxIdentifierBytes) {
        throw SyntaxErrorNear("operator too long", Written(), start_);
      }
    }
    // So that a=-1 is a comparison, an operator of the standard's characters never ends in a sign.
    if (!is_postgres() || Written().find_first_of("~!@#%^&|`?") == kNotFound) {
      while (at_ - start_ > 1 && (sql_[at_ - 1] == '+' || sql_[at_ - 1] == '-')) --at_;
    }
    if (is_ksql() && Written().starts_with("<>")) at_ = start_ + 2;  // As in ARRAY<STRUCT<>>.
    if (Written() == "=>") return Finish(TokenKind::kPunctuation, "=>");
    return Finish(TokenKind::kOperator, std::string(Written() == "!=" ? "<>" : Written()));
  }

  std::string_view sql_;
  SqlDialect dialect_;
  DialectSwitch switch_;
  bool is_in_hint_ = false;
  size_t start_ = 0;  // Of the token or comment being read.
  size_t at_;
};

// Links the newest token to its "(" if it is a ")". `open` holds those not yet closed.
void MatchParenthesis(std::vector<Token>& tokens, std::vector<size_t>& open) {
  const Token& token = tokens.back();
  if (token.kind != TokenKind::kPunctuation) return;
  const size_t index = tokens.size() - 1;
  if (token.text == "(") {
    open.push_back(index);
    if (open.size() > kMaxExpressionDepth) {
      throw TooComplex(kMaxExpressionDepth, "levels of parentheses").At(token.position);
    }
  } else if (token.text == ")" && !open.empty()) {
    tokens[open.back()].closer = static_cast<uint32_t>(index - open.back());
    open.pop_back();
  }
}

}  // namespace

std::vector<Token> Tokenize(std::string_view sql, SqlDialect dialect, size_t start) {
  Lexer lexer(sql, dialect, start);
  std::vector<Token> tokens;
  std::vector<size_t> open;
  do {
    if (tokens.size() == kMaxTokens) throw TooComplex(kMaxTokens, "tokens");
    tokens.push_back(lexer.Next());
    MatchParenthesis(tokens, open);
  } while (tokens.back().kind != TokenKind::kEnd);
  return tokens;
}

std::vector<Token> TokenizeStatement(std::string_view sql, SqlDialect dialect, size_t start) {
  Lexer lexer(sql, dialect, start);
  std::vector<Token> tokens;
  for (;;) {
    if (tokens.size() == kMaxTokens) throw TooComplex(kMaxTokens, "tokens").At(tokens[0].position);
    const Token& token = tokens.emplace_back(lexer.Next());
    const bool is_semicolon = token.kind == TokenKind::kPunctuation && token.text == ";";
    if (is_semicolon || token.kind == TokenKind::kEnd) return tokens;
  }
}

size_t CountTokens(std::string_view sql, SqlDialect dialect) {
  Lexer lexer(sql, dialect, /*start=*/0);
  size_t count = 1;
  while (lexer.Next().kind != TokenKind::kEnd) {
    if (count++ == kMaxTokens) throw TooComplex(kMaxTokens, "tokens");
  }
  return count;
}

}  // namespace freshet
