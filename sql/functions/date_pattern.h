// The patterns of to_char, to_date and to_timestamp, such as 'YYYY-MM-DD HH24:MI'.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// Those from kEra on mean nothing for an interval.
enum class DateField : uint8_t {
  kLiteral,
  kSeparator,  // A space or punctuation outside quotes, which reading treats loosely.
  kFixedMode,  // FX, which ends that.
  kFraction,
  kSecond,
  kSecondOfDay,
  kMinute,
  kHour12,
  kHour24,
  kMeridiem,
  kDay,
  kDayOfYear,
  kWeekOfMonth,
  kWeekOfYear,
  kMonth,
  kRomanMonth,
  kQuarter,
  kYear,
  kYearWithComma,
  kCentury,
  kJulianDay,
  kIsoDayOfYear,
  kIsoWeek,
  kIsoYear,
  kEra,
  kMonthName,
  kDayName,
  kDayOfWeek,
  kIsoDayOfWeek,
  kZoneName,
  kZoneOffset,
  kZoneHour,
  kZoneMinute,
};

enum class LetterCase : uint8_t { kUpper, kLower, kCapitalized };

struct DatePatternItem {
  bool is_field() const { return field > DateField::kSeparator; }

  DateField field = DateField::kLiteral;
  std::string text;  // The keyword as it was written, or one character.

  // The digits of a number, or the letters of a name.
  int width = 0;

  LetterCase letter_case = LetterCase::kUpper;
  bool is_unpadded = false;  // By FM, or for a name by TM.
  bool is_ordinal = false;
  bool is_ordinal_upper = false;
};

struct DatePattern {
  explicit DatePattern(std::string_view pattern);

  std::vector<DatePatternItem> items;
};

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

bool IsDateSeparator(char byte);

// The two words that kMeridiem or kEra chooses from: AM and PM, or AD and BC, perhaps with dots.
std::array<std::string_view, 2> WordsOf(const DatePatternItem& item);

}  // namespace freshet
