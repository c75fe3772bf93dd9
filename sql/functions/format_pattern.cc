#include "sql/functions/format_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/types/sql_error.h"

namespace freshet {

void CheckFormatPatternSize(std::string_view pattern) {
  if (pattern.size() <= kMaxFormatPatternBytes) return;
  throw SqlError(SqlState::kProgramLimitExceeded, "format pattern is too long")
      .WithDetail(fmt::format("A pattern can have at most {} bytes.", kMaxFormatPatternBytes));
}

bool TakeKeyword(std::string_view& pattern, std::string_view keyword) {
  const std::string_view start = pattern.substr(0, keyword.size());
  if (start != keyword && !std::ranges::equal(start, keyword, {}, {}, ToAsciiLower)) return false;
  pattern.remove_prefix(keyword.size());
  return true;
}

std::string TakeLiteral(std::string_view& pattern) {
  if (!TakeKeyword(pattern, "\"")) {
    if (pattern.starts_with("\\\"")) pattern.remove_prefix(1);
    return std::string(TakeCharacter(pattern));
  }
  std::string text;
  while (!pattern.empty() && !TakeKeyword(pattern, "\"")) {
    if (pattern.size() > 1) TakeKeyword(pattern, "\\");
    text += TakeCharacter(pattern);
  }
  return text;
}

std::string_view OrdinalSuffix(std::string_view digits, bool in_upper_case) {
  const bool is_teen = digits.size() > 1 && digits[digits.size() - 2] == '1';
  const size_t index = is_teen || digits.back() > '3' ? 0 : digits.back() - '0';
  return std::string_view(in_upper_case ? "THSTNDRD" : "thstndrd").substr(2 * index, 2);
}

std::string RomanNumeral(int32_t number, bool in_upper_case) {
  constexpr std::pair<int32_t, std::string_view> kSymbols[] = {
      {1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
      {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
  std::string numeral;
  for (const auto& [value, symbol] : kSymbols) {
    for (; number >= value; number -= value) numeral += symbol;
  }
  if (!in_upper_case) std::ranges::transform(numeral, numeral.begin(), ToAsciiLower);
  return numeral;
}

}  // namespace freshet
