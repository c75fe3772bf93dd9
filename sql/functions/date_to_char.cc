// to_char, for timestamps and intervals.

#include <algorithm>
#include <cstdlib>

#include "sql/functions/ascii.h"
#include "sql/functions/calendar.h"
#include "sql/functions/compiled.h"
#include "sql/functions/date_pattern.h"
#include "sql/functions/families.h"
#include "sql/functions/format_pattern.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/scalar_text.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

using Text = std::string_view;
using enum DateField;

// An interval's years, months and days stand in for a date, and any of its parts can be negative.
struct Moment {
  TypeId type;
  CivilDate date;
  int32_t days;  // Since the epoch.
  int64_t micros;
  TimestampTz instant{};  // Of a timestamptz.
};

class DateWriter {
 public:
  explicit DateWriter(const Moment& moment)
      : moment_(moment), is_interval_(moment.type == TypeId::kInterval) {}

  Text Write(const DatePattern& pattern) {
    for (const DatePatternItem& item : pattern.items) {
      if (is_interval_ && item.field >= kEra) {
        throw SqlError(SqlState::kInvalidDatetimeFormat,
                       "invalid format specification for an interval value")
            .WithHint("Intervals are not tied to specific calendar dates.");
      }
      const bool counts_days = item.field >= kJulianDay && item.field <= kIsoYear;
      if (counts_days && !IsDateInRange(DaysFromCivil(moment_.date))) ThrowIntervalOutOfRange();
      Write(item);
    }
    return out_;
  }

 private:
  void Write(const DatePatternItem& item) {
    const auto [year, month, day] = moment_.date;
    const int64_t hour = moment_.micros / kMicrosPerHour;
    const int32_t weekday = DaysSinceMonday(moment_.days);
    switch (item.field) {
      case kLiteral:
      case kSeparator:
        out_ += item.text;
        return;
      case kFixedMode:
        return;
      case kFraction:
        return Fraction(item);
      case kSecond:
        return Number(item, moment_.micros % kMicrosPerMinute / kMicrosPerSecond);
      case kSecondOfDay:
        return Number(item, moment_.micros / kMicrosPerSecond, 1);
      case kMinute:
        return Number(item, moment_.micros % kMicrosPerHour / kMicrosPerMinute);
      case kHour12:
        return Number(item, hour % 12 == 0 ? 12 : hour % 12, hour < 0 ? 3 : 2);
      case kHour24:
        return Number(item, hour);
      case kMeridiem:
        return Word(item, WordsOf(item)[hour % 24 >= 12 ? 1 : 0]);
      case kDay:
        return Number(item, day, item.width);
      case kDayOfYear:
        return Number(item, OrdinalDay(), item.width);
      case kWeekOfMonth:
        return Number(item, (int64_t{day} - 1) / kDaysPerWeek + 1, item.width);
      case kWeekOfYear:
        return Number(item, (OrdinalDay() - 1) / kDaysPerWeek + 1, item.width);
      case kMonth:
        return Number(item, month);
      case kRomanMonth:
        return RomanMonth(item);
      case kQuarter:
        if (month != 0) Number(item, (month - 1) / 3 + 1);
        return;
      case kYear:
        return Year(item, year);
      case kYearWithComma:
        Digits(ShownYear(year) / 1000, 1);
        out_ += ',';
        Digits(ShownYear(year) % 1000, 3);
        return Ordinal(item, ShownYear(year));
      case kCentury:
        return Number(item, is_interval_ ? year / 100 : SkipZero(FloorDivide(year - 1, 100) + 1));
      case kJulianDay:
        return Number(item, moment_.days + kJulianDayOfEpoch);
      case kIsoDayOfYear:
        return Number(item, moment_.days - FirstDayOfIsoYear(IsoYear(moment_.days)) + 1);
      case kIsoWeek:
        return Number(item, IsoWeek(moment_.days));
      case kIsoYear:
        return Year(item, IsoYear(moment_.days));
      case kEra:
        return Word(item, WordsOf(item)[year <= 0 ? 1 : 0]);
      case kMonthName:
        return Word(item, kMonthNames[month - 1].substr(0, item.width));
      case kDayName:
        return Word(item, kDayNames[weekday].substr(0, item.width));
      case kDayOfWeek:
        return Number(item, (weekday + 1) % kDaysPerWeek + 1);
      case kIsoDayOfWeek:
        return Number(item, weekday + 1);
      case kZoneName:
        return Word(item, ZoneName());
      case kZoneOffset:
        OffsetHours(item.is_unpadded ? 0 : 2);
        if (OffsetSeconds() % 3600 == 0) return;
        out_ += ':';
        return Digits(std::abs(OffsetSeconds()) / 60 % 60, 2);
      case kZoneHour:
        return OffsetHours(2);
      case kZoneMinute:
        return Digits(std::abs(OffsetSeconds()) / 60 % 60, 2);
    }
  }

  std::string ZoneName() const {
    if (moment_.type != TypeId::kTimestampTz) return "";
    return SessionZone() != nullptr ? SessionZone()->Abbreviation(moment_.instant) : "UTC";
  }

  int32_t OffsetSeconds() const {
    return moment_.type == TypeId::kTimestampTz ? SessionOffsetSeconds(moment_.instant) : 0;
  }

  void OffsetHours(int width) {
    out_ += OffsetSeconds() < 0 ? '-' : '+';
    Digits(std::abs(OffsetSeconds()) / 3600, width);
  }

  int64_t OrdinalDay() const {
    if (!is_interval_) return DayOfYear(moment_.days);
    const auto [years, months, days] = moment_.date;
    return (int64_t{years} * kMonthsPerYear + months) * kDaysPerMonth + days;
  }

  int32_t ShownYear(int32_t year) const { return is_interval_ ? year : std::abs(SkipZero(year)); }

  // The width includes any sign.
  void Digits(int64_t value, size_t width) {
    const size_t start = out_.size();
    AppendInteger(value, out_);
    const size_t zeros = width - std::min(width, out_.size() - start);
    out_.insert(value < 0 ? start + 1 : start, zeros, '0');
  }

  void Ordinal(const DatePatternItem& item, int64_t value) {
    if (item.is_ordinal) out_ += OrdinalSuffix(std::to_string(value), item.is_ordinal_upper);
  }

  void Number(const DatePatternItem& item, int64_t value, int width) {
    Digits(value, item.is_unpadded ? 0 : width);
    Ordinal(item, value);
  }

  void Number(const DatePatternItem& item, int64_t value) {
    Number(item, value, value < 0 ? item.width + 1 : item.width);
  }

  void Fraction(const DatePatternItem& item) {
    const auto unit = static_cast<int64_t>(kPowersOfTen[kMaxTimePrecision - item.width]);
    const int64_t value = moment_.micros % kMicrosPerSecond / unit;
    Digits(value, item.width);
    Ordinal(item, value);
  }

  void Year(const DatePatternItem& item, int32_t year) {
    const int32_t shown = ShownYear(year);
    const bool has_sign_place = item.width > 1 && ShownYear(moment_.date.year) < 0;
    Number(item, item.width == 4 ? shown : shown % static_cast<int32_t>(kPowersOfTen[item.width]),
           has_sign_place ? item.width + 1 : item.width);
  }

  // An interval's months count back from December if they are negative.
  void RomanMonth(const DatePatternItem& item) {
    const auto [year, month, day] = moment_.date;
    if (month == 0 && year == 0) return;
    int32_t number = month < 0 ? kMonthsPerYear + 1 + month : month;
    if (month == 0) number = year > 0 ? kMonthsPerYear : 1;
    Word(item, RomanNumeral(number, /*in_upper_case=*/true));
  }

  void Word(const DatePatternItem& item, Text word) {
    for (const char letter : word) {
      const bool is_upper = item.letter_case == LetterCase::kUpper;
      const char converted = is_upper ? ToAsciiUpper(letter) : ToAsciiLower(letter);
      out_ += item.letter_case == LetterCase::kCapitalized ? letter : converted;
    }
    if (!item.is_unpadded && std::ssize(word) < item.width)
      out_.append(item.width - word.size(), ' ');
  }

  Moment moment_;
  bool is_interval_;
  std::string& out_ = ResultBuffer();
};

std::optional<Text> Format(const Moment& moment, Text pattern, Arena& arena) {
  if (pattern.empty()) return std::nullopt;
  return KeepResult(DateWriter(moment).Write(Compiled<DatePattern>(pattern)), arena);
}

template <TypeId kType>
std::optional<Text> FormatTimestamp(Timestamp time, Text pattern, Arena& arena) {
  if (!IsFinite(time)) return std::nullopt;
  const TimestampTz instant{time.micros};
  if (kType == TypeId::kTimestampTz) time = ToSessionTime(instant);
  const int32_t days = TimestampToDate(time).days;
  return Format({kType, CivilFromDays(days), days, MicrosOfDay(time), instant}, pattern, arena);
}

std::optional<Text> FormatInterval(const Interval& interval, Text pattern, Arena& arena) {
  const CivilDate parts = {interval.months / kMonthsPerYear, interval.months % kMonthsPerYear,
                           interval.days};
  const int64_t days = DaysFromCivil(parts);
  const auto days_in_range = static_cast<int32_t>(IsDateInRange(days) ? days : 0);
  return Format({TypeId::kInterval, parts, days_in_range, interval.micros}, pattern, arena);
}

template <TypeId kType>
void RegisterForTimestamp(FunctionRegistry& registry) {
  registry.AddAs<FormatTimestamp<kType>>("to_char", {kType, TypeId::kText}, TypeId::kText);
}

}  // namespace

void RegisterDateToChar(FunctionRegistry& registry) {
  RegisterForTimestamp<TypeId::kTimestamp>(registry);
  RegisterForTimestamp<TypeId::kTimestampTz>(registry);
  registry.Add<FormatInterval>("to_char");
}

}  // namespace freshet
