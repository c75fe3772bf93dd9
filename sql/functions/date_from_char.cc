// to_date and to_timestamp, which read text by a pattern as leniently as PostgreSQL does.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "sql/functions/calendar.h"
#include "sql/functions/characters.h"
#include "sql/functions/compiled.h"
#include "sql/functions/date_pattern.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/session_zone.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Item = DatePatternItem;
using enum DateField;

constexpr std::array<Text, kMonthsPerYear> kRomanMonths = {"I",   "II",   "III", "IV", "V",  "VI",
                                                           "VII", "VIII", "IX",  "X",  "XI", "XII"};

enum class Convention : uint8_t { kNone, kGregorian, kIsoWeeks };

// What the text says. As in PostgreSQL, 0 is the same as not given.
struct Fields {
  Convention convention = Convention::kNone;
  int32_t before_christ = 0;
  int32_t century = 0;
  int32_t year = 0;
  int32_t year_digits = 0;
  int32_t month = 0;
  int32_t week_of_year = 0;
  int32_t week_of_month = 0;
  int32_t julian_day = 0;
  int32_t day_of_year = 0;
  int32_t day = 0;
  int32_t day_of_week = 0;  // From 1 for Sunday.
  bool has_12_hours = false;
  int32_t after_noon = 0;
  int32_t hour = 0;
  int32_t minute = 0;
  int32_t second = 0;
  int32_t second_of_day = 0;
  int32_t millis = 0;
  int32_t micros = 0;
  int32_t precision = -1;
  int32_t zone_sign = 0;  // 0 if no offset was read.
  int32_t zone_hour = 0;
  int32_t zone_minute = 0;
};

SqlError BadFormat(std::string message) {
  return {SqlState::kInvalidDatetimeFormat, std::move(message)};
}

Convention ConventionOf(DateField field) {
  for (const DateField iso : {kIsoYear, kIsoWeek, kIsoDayOfYear, kIsoDayOfWeek}) {
    if (field == iso) return Convention::kIsoWeeks;
  }
  const bool is_gregorian = (field >= kDay && field <= kYearWithComma && field != kQuarter) ||
                            field == kMonthName || field == kDayOfWeek;
  return is_gregorian ? Convention::kGregorian : Convention::kNone;
}

// A year of fewer than four digits is the one nearest to 2020.
int32_t CompleteYear(int32_t year) {
  if (year < 100) return year + (year < 70 ? 2000 : 1900);
  if (year < 1000) return year + (year < 520 ? 2000 : 1000);
  return year;
}

class DateReader {
 public:
  explicit DateReader(Text text) : scanner_(text) {}

  Fields Read(std::span<const Item> items) {
    if (!items.empty() && items[0].field != kFixedMode) SkipSpaces();
    for (; !items.empty() && !scanner_.done(); items = items.subspan(1)) {
      const Item& item = items[0];
      if (!item.is_field()) {
        SkipLiteral(item);
        continue;
      }
      if (item.field != kFixedMode) SkipSpaces();
      number_follows_ = items.size() > 1 && StartsWithDigit(items[1]);
      SetConvention(ConventionOf(item.field));
      ReadField(item);
      spare_skips_ = 0;
      SkipSpaces();
    }
    return fields_;
  }

 private:
  static bool StartsWithDigit(const Item& item) {
    if (!item.is_field()) return IsDigit(item.text[0]);
    constexpr DateField kWords[] = {kFixedMode, kMeridiem, kRomanMonth, kEra,     kMonthName,
                                    kDayName,   kZoneName, kZoneOffset, kZoneHour};
    return std::ranges::count(kWords, item.field) == 0;
  }

  void SkipSpaces() {
    if (!is_fixed_) spare_skips_ += std::ssize(scanner_.TakeWhile(IsSpace));
  }

  void SkipCharacter() {
    Text rest = scanner_.rest();
    scanner_.Skip(TakeCharacter(rest).size());
  }

  void SkipLiteral(const Item& item) {
    if (is_fixed_) return SkipCharacter();
    if (item.field == kSeparator ? IsDateSeparator(scanner_.Peek()) : spare_skips_ <= 0)
      return SkipCharacter();
    --spare_skips_;
  }

  void SetConvention(Convention convention) {
    if (convention == Convention::kNone) return;
    if (fields_.convention != Convention::kNone && fields_.convention != convention) {
      throw BadFormat("invalid combination of date conventions")
          .WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.");
    }
    fields_.convention = convention;
  }

  void ReadField(const Item& item) {
    switch (item.field) {
      case kLiteral:
      case kSeparator:
        return;
      case kFixedMode:
        is_fixed_ = true;
        return;
      case kFraction:
        return ReadFraction(item);
      case kSecond:
        return ReadInto(item, fields_.second);
      case kSecondOfDay:
        return ReadInto(item, fields_.second_of_day);
      case kMinute:
        return ReadInto(item, fields_.minute);
      case kHour12:
        fields_.has_12_hours = true;
        [[fallthrough]];
      case kHour24:
        return ReadInto(item, fields_.hour);
      case kMeridiem:
        fields_.has_12_hours = true;
        return Set(item, fields_.after_noon, ReadWord(item, WordsOf(item)));
      case kDay:
        return ReadInto(item, fields_.day);
      case kDayOfYear:
      case kIsoDayOfYear:
        return ReadInto(item, fields_.day_of_year);
      case kWeekOfMonth:
        return ReadInto(item, fields_.week_of_month);
      case kWeekOfYear:
      case kIsoWeek:
        return ReadInto(item, fields_.week_of_year);
      case kMonth:
        return ReadInto(item, fields_.month);
      case kRomanMonth:
        return Set(item, fields_.month, ReadWord(item, kRomanMonths) + 1);
      case kMonthName:
        return Set(item, fields_.month, ReadWord(item, kMonthNames) + 1);
      case kQuarter:
        ReadNumber(item);
        return;
      case kYear:
      case kIsoYear:
        return ReadYear(item);
      case kYearWithComma:
        return ReadYearWithComma(item);
      case kCentury:
        return ReadInto(item, fields_.century);
      case kJulianDay:
        return ReadInto(item, fields_.julian_day);
      case kEra:
        return Set(item, fields_.before_christ, ReadWord(item, WordsOf(item)));
      case kDayName:
        return SetDaysAfterSunday(item, (ReadWord(item, kDayNames) + 1) % kDaysPerWeek);
      case kIsoDayOfWeek:
        return SetDaysAfterSunday(item, ReadNumber(item).value);
      case kDayOfWeek:
        return ReadInto(item, fields_.day_of_week);
      case kZoneHour:
        return ReadZoneHour(item);
      case kZoneMinute:
        if (fields_.zone_sign == 0) fields_.zone_sign = 1;
        return ReadInto(item, fields_.zone_minute);
      case kZoneName:
      case kZoneOffset:
        throw SqlError(
            SqlState::kFeatureNotSupported,
            fmt::format("formatting field \"{}\" is only supported in to_char", item.text));
    }
  }

  static void Set(const Item& item, int32_t& field, int32_t value) {
    if (field != 0 && field != value) {
      throw BadFormat(
          fmt::format("conflicting values for \"{}\" field in formatting string", item.text))
          .WithDetail("This value contradicts a previous setting for the same field type.");
    }
    field = value;
  }

  // PostgreSQL checks for a conflict before it converts, here as for fractions and short years.
  void SetDaysAfterSunday(const Item& item, int32_t days) {
    Set(item, fields_.day_of_week, days);
    fields_.day_of_week = days < kDaysPerWeek ? days + 1 : 1;
  }

  static SqlError BadValue(const Item& item, Text value) {
    return BadFormat(
        fmt::format("invalid value \"{}\" for \"{}\"", MakePrintable(value), item.text));
  }

  struct Number {
    int32_t value;
    int32_t size;  // In the text.
  };

  // A number that runs into the next has just its own width; any other takes all the digits.
  Number ReadNumber(const Item& item) {
    const size_t spaces = scanner_.TakeWhile(IsSpace).size();
    const Text own = scanner_.rest().substr(0, item.width);
    const bool has_own_width = number_follows_ && !item.is_unpadded && !item.is_ordinal;
    if (has_own_width && std::ssize(own) < item.width) {
      throw BadFormat(fmt::format("source string too short for \"{}\" formatting field", item.text))
          .WithDetail(fmt::format("Field requires {} characters, but only {} remain.", item.width,
                                  own.size()));
    }
    TextScanner number(has_own_width ? own : scanner_.rest());
    const size_t available = number.rest().size();
    const bool is_negative = number.TakeSign();
    const Text digits = number.TakeDigits();
    if (digits.empty() || (has_own_width && !number.done()))
      throw BadValue(item, own).WithDetail("Value must be an integer.");
    const int64_t magnitude = DigitsValue(digits).value_or(std::numeric_limits<int64_t>::max());
    if (magnitude > std::numeric_limits<int32_t>::max()) {
      throw SqlError(SqlState::kDatetimeFieldOverflow,
                     fmt::format("value for \"{}\" in source string is out of range", item.text));
    }
    const size_t size = available - number.rest().size();
    scanner_.Skip(size);
    SkipOrdinal(item);
    return {static_cast<int32_t>(is_negative ? -magnitude : magnitude),
            static_cast<int32_t>(spaces + size)};
  }

  void SkipOrdinal(const Item& item) {
    if (!item.is_ordinal) return;
    SkipCharacter();
    SkipCharacter();
  }

  void ReadInto(const Item& item, int32_t& field) { Set(item, field, ReadNumber(item).value); }

  // The index of the longest of `words` that comes next, each cut to the item's width.
  int32_t ReadWord(const Item& item, std::span<const Text> words) {
    int32_t best = 0;
    size_t best_size = 0;
    for (int32_t i = 0; i < std::ssize(words); ++i) {
      const Text word = words[i].substr(0, item.width);
      const Text next = scanner_.rest().substr(0, word.size());
      if (word.size() <= best_size || !std::ranges::equal(word, next, {}, ToLower, ToLower))
        continue;
      best = i;
      best_size = word.size();
    }
    if (best_size == 0) {
      throw BadValue(item, scanner_.TakeWhile([](char next) {
        return !IsSpace(next);
      })).WithDetail("The given value did not match any of the allowed values for this field.");
    }
    scanner_.Skip(best_size);
    return best;
  }

  // The digits are decimals: with MS, 25 is 250 milliseconds.
  void ReadFraction(const Item& item) {
    const char letter = ToLower(item.text[0]);
    if (letter == 'f') fields_.precision = item.width;
    const int32_t decimals = letter == 'm' ? 3 : kMaxTimePrecision;
    const auto [value, size] = ReadNumber(item);
    int32_t& field = letter == 'm' ? fields_.millis : fields_.micros;
    Set(item, field, value);
    field = static_cast<int32_t>(value * kPowersOfTen[std::max(decimals - size, 0)]);
  }

  void ReadYear(const Item& item) {
    const auto [year, size] = ReadNumber(item);
    Set(item, fields_.year, year);
    if (item.width < 4 && size < 4) fields_.year = CompleteYear(year);
    fields_.year_digits = item.width;
  }

  void ReadYearWithComma(const Item& item) {
    constexpr int64_t kMaxThousands = 1'000'000;
    const std::optional<int64_t> thousands = DigitsValue(scanner_.TakeDigits());
    const Text digits =
        scanner_.Take(',') ? TextScanner(scanner_.rest().substr(0, 3)).TakeDigits() : "";
    const std::optional<int64_t> rest = DigitsValue(digits);
    if (!thousands || *thousands > kMaxThousands || !rest)
      throw BadFormat("invalid input string for \"Y,YYY\"");
    scanner_.Skip(digits.size());
    SkipOrdinal(item);
    Set(item, fields_.year, static_cast<int32_t>(*thousands * 1000 + *rest));
    fields_.year_digits = 4;
  }

  // The minus may have been skipped as a separator.
  void ReadZoneHour(const Item& item) {
    const bool follows_minus = spare_skips_ > 0 && *(scanner_.rest().data() - 1) == '-';
    const bool has_plus = scanner_.Take('+') || scanner_.Take(' ');
    fields_.zone_sign = !has_plus && (scanner_.Take('-') || follows_minus) ? -1 : 1;
    ReadInto(item, fields_.zone_hour);
  }

  TextScanner scanner_;
  Fields fields_;
  bool is_fixed_ = false;
  bool number_follows_ = false;

  // How many more characters have been skipped since the last field than the pattern has had.
  int64_t spare_skips_ = 0;
};

[[noreturn]] void ThrowFieldOutOfRange(Text text) {
  throw SqlError(SqlState::kDatetimeFieldOverflow,
                 fmt::format("date/time field value out of range: \"{}\"", text));
}

// The year 0 is 1 BC.
int64_t YearOf(const Fields& fields) {
  const int64_t sign = fields.before_christ != 0 ? -1 : 1;
  const int64_t century = sign * fields.century;
  if (century == 0 || (fields.year != 0 && fields.year_digits > 2)) {
    const int64_t year = sign * fields.year;
    return year < 0 ? year + 1 : year;
  }
  if (fields.year == 0) return (century > 0 ? century - 1 : century) * 100 + 1;
  const int64_t within = fields.year % 100 == 0 ? 100 : fields.year % 100;
  return century > 0 ? (century - 1) * 100 + within : (century + 1) * 100 - within + 1;
}

int32_t CheckedField(int64_t value, Text text) {
  if (static_cast<int32_t>(value) != value) ThrowFieldOutOfRange(text);
  return static_cast<int32_t>(value);
}

// A day of the year fills in what the month and the day leave open.
CivilDate WithDayOfYear(CivilDate date, int64_t day_of_year, const Fields& fields, Text text) {
  if (date.year == 0 && fields.before_christ == 0)
    throw BadFormat("cannot calculate day of year without year information");
  if (fields.convention == Convention::kIsoWeeks)
    return CivilFromDays(CheckedField(FirstDayOfIsoYear(date.year) + day_of_year - 1, text));
  const CivilDate found =
      CivilFromDays(CheckedField(DaysFromCivil({date.year, 1, 1}) + day_of_year - 1, text));
  if (found.year != date.year) ThrowFieldOutOfRange(text);
  return {date.year, date.month <= 1 ? found.month : date.month,
          date.day <= 1 ? found.day : date.day};
}

int64_t DaysOf(const Fields& fields, Text text) {
  const auto week_start = [](int64_t week) { return (week - 1) * kDaysPerWeek; };
  CivilDate date = {CheckedField(YearOf(fields), text), 1, 1};
  if (fields.julian_day != 0)
    date = CivilFromDays(CheckedField(fields.julian_day - kJulianDayOfEpoch, text));
  int64_t day_of_year = fields.day_of_year;
  if (fields.week_of_year != 0 && fields.convention == Convention::kIsoWeeks) {
    const int64_t monday = FirstDayOfIsoYear(date.year) + week_start(fields.week_of_year);
    int64_t days_later = fields.day_of_week > 1 ? fields.day_of_week - 2 : kDaysPerWeek - 1;
    if (fields.day_of_week == 0) days_later = 0;
    date = CivilFromDays(CheckedField(monday + days_later, text));
  } else if (fields.week_of_year != 0) {
    day_of_year = week_start(fields.week_of_year) + 1;
  }
  if (fields.day != 0) date.day = fields.day;
  if (fields.week_of_month != 0)
    date.day = CheckedField(week_start(fields.week_of_month) + 1, text);
  if (fields.month != 0) date.month = fields.month;
  if (day_of_year != 0 && (date.month <= 1 || date.day <= 1))
    date = WithDayOfYear(date, day_of_year, fields, text);

  // Without a year, any month may have 31 days, and runs over into the next.
  const bool has_year = fields.year != 0 || fields.century != 0 || fields.julian_day != 0;
  if (!IsValidDate({date.year, date.month, has_year ? date.day : 1}) ||
      !IsValidDate({date.year, 1, date.day}))
    ThrowFieldOutOfRange(text);
  return DaysFromCivil(date);
}

int64_t MicrosOf(const Fields& fields, Text text) {
  int64_t hour = fields.hour != 0 ? fields.hour : fields.second_of_day / 3600;
  const int64_t minute = fields.minute != 0 ? fields.minute : fields.second_of_day / 60 % 60;
  const int64_t second = fields.second != 0 ? fields.second : fields.second_of_day % 60;
  const int64_t fraction = int64_t{fields.millis} * 1000 + fields.micros;
  if (fields.has_12_hours) {
    if (hour < 1 || hour > 12) {
      throw BadFormat(fmt::format("hour \"{}\" is invalid for the 12-hour clock", hour))
          .WithHint("Use the 24-hour clock, or give an hour between 1 and 12.");
    }
    hour = hour % 12 + (fields.after_noon != 0 ? 12 : 0);
  }
  if (std::min({hour, minute, second, fraction}) < 0 || hour >= 24 || minute >= 60 ||
      second >= 60 || fraction >= kMicrosPerSecond)
    ThrowFieldOutOfRange(text);
  return hour * kMicrosPerHour + minute * kMicrosPerMinute + second * kMicrosPerSecond + fraction;
}

int64_t OffsetOf(const Fields& fields, Text text) {
  if (fields.zone_hour < 0 || fields.zone_hour > kMaxOffsetHours || fields.zone_minute < 0 ||
      fields.zone_minute >= 60) {
    throw SqlError(SqlState::kInvalidTimeZoneDisplacement,
                   fmt::format("time zone displacement out of range: \"{}\"", text));
  }
  return fields.zone_sign *
         (fields.zone_hour * kMicrosPerHour + fields.zone_minute * kMicrosPerMinute);
}

struct Reading {
  Reading(Text text, Text pattern)
      : fields(DateReader(text).Read(Compiled<DatePattern>(pattern).items)),
        micros(MicrosOf(fields, text)),
        days(DaysOf(fields, text)),
        offset_micros(OffsetOf(fields, text)) {}

  Fields fields;
  int64_t micros;
  int64_t days;
  int64_t offset_micros;
};

TimestampTz ToTimestamp(Text text, Text pattern) {
  const Reading reading(text, pattern);
  Timestamp time = TimestampAt(reading.days, reading.micros - reading.offset_micros);
  if (reading.fields.zone_sign == 0) time = {FromSessionTime(time).micros};
  return {FitToModifier(time, reading.fields.precision).micros};
}

Date ToDate(Text text, Text pattern) {
  const int64_t days = Reading(text, pattern).days;
  if (!IsDateInRange(days))
    throw SqlError(SqlState::kDatetimeFieldOverflow,
                   fmt::format("date out of range: \"{}\"", text));
  return {static_cast<int32_t>(days)};
}

}  // namespace

void RegisterDateFromChar(FunctionRegistry& registry) {
  registry.Add<ToTimestamp>("to_timestamp");
  registry.Add<ToDate>("to_date");
}

}  // namespace freshet
