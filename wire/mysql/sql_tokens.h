// Splits MySQL's SQL into tokens. The text is one that a server has accepted or printed, so nothing
// here looks for mistakes in it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::mysql {

// What a statement's meaning depends on.
struct Dialect {
  bool reads_real_as_float() const { return (sql_mode & 1) != 0; }
  bool has_ansi_quotes() const { return (sql_mode & 4) != 0; }
  bool has_backslash_escapes() const { return (sql_mode & 1 << 20) == 0; }
  bool is_strict() const { return (sql_mode & 3 << 21) != 0; }

  bool is_mariadb = false;
  uint64_t sql_mode = 0;
};

struct Token {
  enum class Kind : uint8_t { kWord, kQuotedName, kString, kSymbol };

  // A keyword in any letter case, or a symbol.
  bool Is(std::string_view word) const;
  bool IsAny(std::initializer_list<std::string_view> words) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  Kind kind = Kind::kSymbol;
  std::string text;  // Without quotes and escapes. A number is a word.
};

inline constexpr size_t kMaxTokens = 250'000;

// Comments are left out, but for those that the server runs. Stops after kMaxTokens.
std::vector<Token> Tokenize(std::string_view text, Dialect dialect);

// Past the end there are only empty symbols.
class TokenCursor {
 public:
  explicit TokenCursor(std::span<const Token> tokens) : rest_(tokens) {}

  bool empty() const { return rest_.empty(); }
  std::span<const Token> rest() const { return rest_; }
  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();

  // Takes these words if they all come next.
  bool Accept(std::initializer_list<std::string_view> words);
  bool Accept(std::string_view word) { return Accept({word}); }
  bool AcceptAny(std::initializer_list<std::string_view> words);

  // What is in the parentheses that come next; nothing if none do.
  TokenCursor TakeGroup();

  // Up to the next comma outside parentheses, which is passed over.
  TokenCursor TakeItem();

  void Skip();  // A token or a group.

  // Whether these words stand together anywhere in the rest.
  bool Contains(std::initializer_list<std::string_view> words) const;

 private:
  std::span<const Token> rest_;
};

}  // namespace freshet::mysql
