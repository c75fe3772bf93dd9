// Splits SQL text into tokens, by PostgreSQL's rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,  // A keyword or a bare name, in lower case. Only the grammar tells which.
  kQuotedName,
  kString,
  kInteger,
  kDecimal,
  kParameter,    // Its digits.
  kOperator,     // A run of operator characters.
  kPunctuation,  // ( ) [ ] , ; . : :: =>
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  uint32_t closer = 0;  // For "(": how many tokens further on its ")" is; 0 if it has none.
  std::string text;     // What it means: without quotes or escapes.
  size_t position = 0;
  size_t end = 0;
};

// The last token is a kEnd.
std::vector<Token> Tokenize(std::string_view sql);

// How many Tokenize would give, found without keeping them.
size_t CountTokens(std::string_view sql);

}  // namespace freshet
