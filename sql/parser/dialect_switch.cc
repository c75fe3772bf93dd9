#include "sql/parser/dialect_switch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sql/parser/spelling.h"

namespace freshet {
namespace {

constexpr std::array<std::string_view, 3> kDialectNames = {"postgres", "flink", "ksql"};

}  // namespace

std::optional<SqlDialect> FindDialect(std::string_view name) {
  const auto* found = std::ranges::find(kDialectNames, FoldToLower(name));
  if (found == kDialectNames.end()) return std::nullopt;
  return static_cast<SqlDialect>(found - kDialectNames.begin());
}

std::string_view DialectName(SqlDialect dialect) {
  return kDialectNames[static_cast<size_t>(dialect)];
}

std::optional<SqlDialect> DialectSwitch::Follow(const Token& token) {
  if (token.kind != TokenKind::kPunctuation || token.text != ";") {
    awaited_ = After(token);
    return std::nullopt;
  }
  return std::exchange(awaited_, Awaited::kSet) == Awaited::kSemicolon ? named_ : std::nullopt;
}

DialectSwitch::Awaited DialectSwitch::After(const Token& token) {
  using enum Awaited;
  switch (awaited_) {
    case kSet:
      return token.text == "set" ? kName : kNextStatement;
    case kName:
      if (token.text == "session" || token.text == "local") return kName;
      return token.text == kDialectSetting ? kEquals : kNextStatement;
    case kEquals:
      return kValue;
    case kValue:
      named_ = FindDialect(token.text);
      return kSemicolon;
    case kSemicolon:
    case kNextStatement:
      break;
  }
  return kNextStatement;
}

}  // namespace freshet
