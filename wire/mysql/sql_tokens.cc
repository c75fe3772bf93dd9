#include "wire/mysql/sql_tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

namespace freshet::mysql {
namespace {

bool IsWordByte(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0;
}

void AppendEscaped(char letter, std::string& out) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr char kMeanings[] = {'\0', '\b', '\n', '\r', '\t', '\x1a'};
  if (letter == '%' || letter == '_') out += '\\';
  const size_t place = kLetters.find(letter);
  out += place == std::string_view::npos ? letter : kMeanings[place];
}

class SqlLexer {
 public:
  SqlLexer(std::string_view text, Dialect dialect) : rest_(text), dialect_(dialect) {}

  std::vector<Token> Run() {
    std::vector<Token> tokens;
    while (!rest_.empty() && tokens.size() < kMaxTokens) {
      if (!SkipBlank()) tokens.push_back(TakeToken());
    }
    return tokens;
  }

 private:
  bool SkipPrefix(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  void SkipPast(std::string_view end) {
    rest_.remove_prefix(std::min(rest_.find(end), rest_.size()));
    SkipPrefix(end);
  }

  // The server blanks the "!" of a comment that it did not run, before it logs the statement.
  bool SkipBlank() {
    const bool has_dashes =
        rest_.starts_with("--") && (rest_.size() == 2 || static_cast<uint8_t>(rest_[2]) <= ' ');
    if (absl::ascii_isspace(rest_[0]) || rest_[0] == ';') {
      rest_.remove_prefix(1);
    } else if (has_dashes || rest_[0] == '#') {
      SkipPast("\n");
    } else if (SkipPrefix("/*!") || (dialect_.is_mariadb && SkipPrefix("/*M!"))) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
      is_in_run_comment_ = true;
    } else if (SkipPrefix("/*")) {
      SkipPast("*/");
    } else if (is_in_run_comment_ && SkipPrefix("*/")) {
      is_in_run_comment_ = false;
    } else {
      return false;
    }
    return true;
  }

  Token TakeToken() {
    const char first = rest_[0];
    if (first == '`' || (first == '"' && dialect_.has_ansi_quotes()))
      return {Token::Kind::kQuotedName, TakeQuoted(/*has_escapes=*/false)};
    if (first == '\'' || first == '"')
      return {Token::Kind::kString, TakeQuoted(dialect_.has_backslash_escapes())};
    const size_t size = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
    Token token{size > 0 ? Token::Kind::kWord : Token::Kind::kSymbol,
                std::string(rest_.substr(0, std::max<size_t>(size, 1)))};
    rest_.remove_prefix(token.text.size());
    return token;
  }

  std::string TakeQuoted(bool has_escapes) {
    const char quote = TakeByte();
    std::string text;
    while (!rest_.empty()) {
      const char byte = TakeByte();
      if (byte == quote && !SkipPrefix({&quote, 1})) break;
      if (byte == '\\' && has_escapes && !rest_.empty()) {
        AppendEscaped(TakeByte(), text);
      } else {
        text += byte;
      }
    }
    return text;
  }

  char TakeByte() {
    const char byte = rest_[0];
    rest_.remove_prefix(1);
    return byte;
  }

  std::string_view rest_;
  Dialect dialect_;
  bool is_in_run_comment_ = false;
};

}  // namespace

bool Token::Is(std::string_view word) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) &&
         absl::EqualsIgnoreCase(text, {word.data(), word.size()});
}

bool Token::IsAny(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return Is(word); });
}

std::vector<Token> Tokenize(std::string_view text, Dialect dialect) {
  return SqlLexer(text, dialect).Run();
}

const Token& TokenCursor::Peek(size_t ahead) const {
  static const Token end;
  return ahead < rest_.size() ? rest_[ahead] : end;
}

const Token& TokenCursor::Take() {
  const Token& token = Peek();
  if (!empty()) rest_ = rest_.subspan(1);
  return token;
}

bool TokenCursor::Accept(std::initializer_list<std::string_view> words) {
  TokenCursor ahead = *this;
  for (const std::string_view word : words) {
    if (!ahead.Take().Is(word)) return false;
  }
  *this = ahead;
  return true;
}

bool TokenCursor::AcceptAny(std::initializer_list<std::string_view> words) {
  if (!Peek().IsAny(words)) return false;
  Take();
  return true;
}

TokenCursor TokenCursor::TakeGroup() {
  if (!Accept("(")) return TokenCursor({});
  const std::span<const Token> from = rest_;
  size_t size = 0;
  for (size_t depth = 1; !empty(); ++size) {
    const Token& token = Take();
    if (token.Is("(")) ++depth;
    if (token.Is(")") && --depth == 0) break;
  }
  return TokenCursor(from.first(size));
}

TokenCursor TokenCursor::TakeItem() {
  const std::span<const Token> from = rest_;
  while (!empty() && !Peek().Is(",")) Skip();
  const TokenCursor item(from.first(from.size() - rest_.size()));
  Take();
  return item;
}

void TokenCursor::Skip() {
  if (Peek().Is("(")) {
    TakeGroup();
  } else {
    Take();
  }
}

bool TokenCursor::Contains(std::initializer_list<std::string_view> words) const {
  for (TokenCursor at = *this; !at.empty(); at.Take()) {
    if (at.Accept(words)) return true;
  }
  return false;
}

}  // namespace freshet::mysql
