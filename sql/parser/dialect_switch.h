// Finds SET sql_dialect among tokens, since what follows it in the same text is spelt by other
// rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sql/ast/dialect.h"
#include "sql/parser/lexer.h"

namespace freshet {

inline constexpr std::string_view kDialectSetting = "sql_dialect";

std::optional<SqlDialect> FindDialect(std::string_view name);  // In any case.
std::string_view DialectName(SqlDialect dialect);

class DialectSwitch {
 public:
  // Takes each token in turn. Gives the new dialect at the semicolon that ends such a statement.
  std::optional<SqlDialect> Follow(const Token& token);

 private:
  enum class Awaited : uint8_t { kSet, kName, kEquals, kValue, kSemicolon, kNextStatement };

  Awaited After(const Token& token);

  Awaited awaited_ = Awaited::kSet;
  std::optional<SqlDialect> named_;
};

}  // namespace freshet
