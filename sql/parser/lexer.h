// Splits SQL text into tokens, by the rules of its dialect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/dialect.h"

namespace freshet {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,  // A keyword or a bare name, in lower case. Only the grammar tells which.
  kQuotedName,
  kString,
  kHexString,  // Flink's x'...'.
  kInteger,
  kDecimal,
  kParameter,    // Its digits.
  kOperator,     // A run of operator characters.
  kPunctuation,  // ( ) [ ] , ; . : :: => ksqlDB's -> and :=, and the /*+ and */ around Flink's
                 // OPTIONS hint
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  SqlDialect dialect = SqlDialect::kPostgres;
  uint32_t closer = 0;  // For "(": how many tokens further on its ")" is; 0 if it has none.
  std::string text;     // What it means: without quotes or escapes.
  size_t position = 0;
  size_t end = 0;
};

// Reads from byte `start` on, and follows each SET sql_dialect. The last token is a kEnd.
std::vector<Token> Tokenize(std::string_view sql, SqlDialect dialect = SqlDialect::kPostgres,
                            size_t start = 0);

// Those of one statement: the last is its semicolon, or else a kEnd. None has a `closer`.
std::vector<Token> TokenizeStatement(std::string_view sql, SqlDialect dialect, size_t start);

// How many Tokenize would give, found without keeping them.
size_t CountTokens(std::string_view sql, SqlDialect dialect);

}  // namespace freshet
