#include "sql/functions/date_pattern.h"

#include <optional>

#include "sql/functions/characters.h"
#include "sql/functions/format_pattern.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using enum DateField;

struct Keyword {
  Text name;
  DateField field;
  int width = 0;
};

// Each comes before any other that it starts with.
constexpr Keyword kKeywords[] = {
    {"A.D.", kEra, 4},
    {"A.M.", kMeridiem, 4},
    {"AD", kEra, 2},
    {"AM", kMeridiem, 2},
    {"B.C.", kEra, 4},
    {"BC", kEra, 2},
    {"CC", kCentury, 2},
    {"DAY", kDayName, 9},
    {"Day", kDayName, 9},
    {"DDD", kDayOfYear, 3},
    {"DD", kDay, 2},
    {"DY", kDayName, 3},
    {"Dy", kDayName, 3},
    {"D", kDayOfWeek, 1},
    {"FF1", kFraction, 1},
    {"FF2", kFraction, 2},
    {"FF3", kFraction, 3},
    {"FF4", kFraction, 4},
    {"FF5", kFraction, 5},
    {"FF6", kFraction, 6},
    {"FX", kFixedMode},
    {"HH24", kHour24, 2},
    {"HH12", kHour12, 2},
    {"HH", kHour12, 2},
    {"IDDD", kIsoDayOfYear, 3},
    {"ID", kIsoDayOfWeek, 1},
    {"IW", kIsoWeek, 2},
    {"IYYY", kIsoYear, 4},
    {"IYY", kIsoYear, 3},
    {"IY", kIsoYear, 2},
    {"I", kIsoYear, 1},
    {"J", kJulianDay, 1},
    {"MI", kMinute, 2},
    {"MM", kMonth, 2},
    {"MONTH", kMonthName, 9},
    {"Month", kMonthName, 9},
    {"MON", kMonthName, 3},
    {"Mon", kMonthName, 3},
    {"MS", kFraction, 3},
    {"OF", kZoneOffset},
    {"P.M.", kMeridiem, 4},
    {"PM", kMeridiem, 2},
    {"Q", kQuarter, 1},
    {"RM", kRomanMonth, 4},
    {"SSSSS", kSecondOfDay, 5},
    {"SSSS", kSecondOfDay, 4},
    {"SS", kSecond, 2},
    {"TZH", kZoneHour, 2},
    {"TZM", kZoneMinute, 2},
    {"TZ", kZoneName},
    {"US", kFraction, 6},
    {"WW", kWeekOfYear, 2},
    {"W", kWeekOfMonth, 1},
    {"Y,YYY", kYearWithComma},
    {"YYYY", kYear, 4},
    {"YYY", kYear, 3},
    {"YY", kYear, 2},
    {"Y", kYear, 1},
};

LetterCase CaseOf(Text keyword) {
  if (ToLower(keyword[0]) == keyword[0]) return LetterCase::kLower;
  const bool ends_in_lower = keyword.back() >= 'a';
  return ends_in_lower ? LetterCase::kCapitalized : LetterCase::kUpper;
}

// A prefix that no keyword follows is dropped.
std::optional<DatePatternItem> TakeField(Text& pattern) {
  const bool fills = TakeKeyword(pattern, "FM");
  const bool translates = !fills && TakeKeyword(pattern, "TM");
  const Text start = pattern;
  for (const auto& [name, field, width] : kKeywords) {
    if (!TakeKeyword(pattern, name)) continue;
    DatePatternItem item = {field, std::string(start.substr(0, name.size())), width};
    item.letter_case = CaseOf(item.text);
    item.is_unpadded = fills || (translates && (field == kMonthName || field == kDayName));
    item.is_ordinal_upper = pattern.starts_with("TH");
    item.is_ordinal = TakeKeyword(pattern, "TH");
    if (!item.is_ordinal && pattern.starts_with("SP")) pattern.remove_prefix(2);
    return item;
  }
  return std::nullopt;
}

}  // namespace

DatePattern::DatePattern(std::string_view pattern) {
  CheckFormatPatternSize(pattern);
  while (!pattern.empty()) {
    if (std::optional<DatePatternItem> item = TakeField(pattern)) {
      items.push_back(std::move(*item));
      continue;
    }
    const bool is_quoted = pattern.starts_with('"');
    const std::string literal = TakeLiteral(pattern);
    for (Text rest = literal; !rest.empty();) {
      const Text character = TakeCharacter(rest);
      const bool separates = !is_quoted && IsDateSeparator(character[0]);
      items.push_back({separates ? kSeparator : kLiteral, std::string(character)});
    }
  }
}

bool IsDateSeparator(char byte) {
  return IsSpace(byte) || (byte > ' ' && byte <= '~' && !IsLetter(byte) && !IsDigit(byte));
}

std::array<std::string_view, 2> WordsOf(const DatePatternItem& item) {
  using Words = std::array<Text, 2>;
  const bool has_dots = item.width == 4;
  if (item.field == kEra) return has_dots ? Words{"A.D.", "B.C."} : Words{"AD", "BC"};
  return has_dots ? Words{"A.M.", "P.M."} : Words{"AM", "PM"};
}

}  // namespace freshet
