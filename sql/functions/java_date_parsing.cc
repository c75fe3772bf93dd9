// JavaDatePattern::Parse, which java_date_pattern.h declares.

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sql/functions/calendar.h"
#include "sql/functions/java_date_pattern.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Items = std::span<const JavaDateItem>;

constexpr size_t kMaxFieldDigits = 9;

struct Fields {
  int64_t year = 1970;
  int64_t month = 1;
  int64_t day = 1;
  std::optional<int64_t> day_of_year;
  int64_t hour = 0;
  std::optional<int64_t> hour_of_half;
  std::optional<bool> is_afternoon;
  int64_t minute = 0;
  int64_t second = 0;
  int64_t micros = 0;
  std::optional<int32_t> offset_seconds;
  Text zone_name;
};

bool IsNumeric(const JavaDateItem& item) {
  if (item.letter == 'M' || item.letter == 'L') return item.count < 3;
  return item.letter != '\0' && Text("yuYDdHkKhmsSn").find(item.letter) != Text::npos;
}

class DateReader {
 public:
  DateReader(Text text, JavaDateClass as)
      : in_(text),
        is_simple_(as == JavaDateClass::kSimpleFormat),
        ignores_case_(as != JavaDateClass::kFormatter) {}

  // Up to the bracket that closes the part, which it takes too.
  bool ReadPart(Items& items) {
    bool fits = true;
    while (!items.empty()) {
      const JavaDateItem& item = items.front();
      items = items.subspan(1);
      if (item.letter == ']' && !is_simple_) break;
      if (item.letter == '[' && !is_simple_) {
        DateReader attempt = *this;
        if (attempt.ReadPart(items)) *this = attempt;
      } else {
        fits = fits && Read(item, !items.empty() && IsNumeric(items.front()));
      }
    }
    return fits;
  }

  std::optional<ParsedJavaDate> Finish() {
    Fields& read = fields_;
    if (read.hour_of_half && (read.is_afternoon || ignores_case_))
      read.hour = *read.hour_of_half + (read.is_afternoon.value_or(false) ? 12 : 0);
    if (!is_simple_ && !(in_.done() && IsInRange())) return std::nullopt;
    const int64_t months = read.year * kMonthsPerYear + read.month - 1;
    if (months < 0 || months >= int64_t{100'000} * kMonthsPerYear) return std::nullopt;
    const CivilDate first{static_cast<int32_t>(months / kMonthsPerYear),
                          static_cast<int32_t>(months % kMonthsPerYear + 1), 1};
    if (!is_simple_) read.day = std::min<int64_t>(read.day, DaysInMonth(first.year, first.month));
    const int64_t days = DaysFromCivil(first) + read.day_of_year.value_or(read.day) - 1;
    const Int128 seconds = (Int128{read.hour} * 60 + read.minute) * 60 + read.second;
    return ParsedJavaDate{TimestampAt(days, seconds * kMicrosPerSecond + read.micros),
                          read.offset_seconds, read.zone_name};
  }

 private:
  bool IsInRange() const {
    const Fields& read = fields_;
    const bool ends_day = read.hour == 24 && read.minute + read.second + read.micros == 0;
    return read.month >= 1 && read.month <= kMonthsPerYear && read.day >= 1 && read.day <= 31 &&
           read.day_of_year.value_or(1) <= 366 && (read.hour < 24 || ends_day) &&
           read.minute < 60 && read.second < 60;
  }

  bool Take(Text word, bool ignores_case) {
    const Text next = in_.rest().substr(0, word.size());
    if (ignores_case ? !std::ranges::equal(next, word, {}, ToLower, ToLower) : next != word)
      return false;
    in_.Skip(word.size());
    return true;
  }

  // Its place from 1, or 0.
  int64_t TakeName(std::span<const Text> names, size_t count) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (((is_simple_ || count >= 4) && Take(names[i], ignores_case_)) ||
          ((is_simple_ || count < 4) && Take(names[i].substr(0, 3), ignores_case_)))
        return static_cast<int64_t>(i) + 1;
    }
    return 0;
  }

  // Z, UTC, +08, +0800, +08:00 or GMT+08:00, or an abbreviation.
  bool ReadOffset(char letter) {
    const Text word = in_.TakeWhile(IsLetter);
    if (in_.Peek() != '+' && in_.Peek() != '-') {
      const bool is_utc = word == "Z" || (word == "z" && ignores_case_ && !is_simple_);
      const std::optional<ZoneAbbreviation> known = FindZoneAbbreviation(is_utc ? "UTC" : word);
      if (!known || (ToLower(letter) == 'x' && !is_utc)) return false;
      fields_.zone_name = word;
      fields_.offset_seconds = known->offset_minutes * 60;
      return true;
    }
    const int32_t sign = in_.TakeSign() ? -1 : 1;
    const Text hours = TakeDigits(2);
    in_.Take(':');
    const int64_t minutes =
        DigitsValue(hours).value_or(0) * 60 + DigitsValue(TakeDigits(2)).value_or(0);
    fields_.offset_seconds = sign * static_cast<int32_t>(minutes) * 60;
    return !hours.empty();
  }

  Text TakeDigits(size_t most) {
    return in_.TakeWhile([&most](char next) { return IsDigit(next) && most-- > 0; });
  }

  bool ReadNumber(const JavaDateItem& item, bool abuts) {
    const char letter = item.letter;
    if (is_simple_) in_.TakeWhile([](char next) { return next == ' '; });
    const bool is_fixed = abuts || (!is_simple_ && (item.count > 1 || letter == 'S'));
    const Text digits =
        TakeDigits(std::min(is_fixed ? item.count : kMaxFieldDigits, kMaxFieldDigits));
    if (digits.size() < (is_simple_ ? 1 : item.count)) return false;
    const int64_t value = DigitsValue(digits).value_or(0);
    switch (letter) {
      case 'u':
        if (is_simple_) break;  // The day of the week.
        [[fallthrough]];
      case 'y':
      case 'Y':
        fields_.year = value;
        if (digits.size() == 2 && item.count <= 2)
          fields_.year += is_simple_ && value >= 50 ? 1900 : 2000;
        break;
      case 'D':
        fields_.day_of_year = value;
        break;
      case 'd':
        fields_.day = value;
        break;
      case 'H':
      case 'k':
        fields_.hour = letter == 'k' && value == 24 ? 0 : value;
        break;
      case 'K':
      case 'h':
        fields_.hour_of_half = letter == 'h' && value == 12 ? 0 : value;
        return is_simple_ || value <= 12;
      case 'm':
        fields_.minute = value;
        break;
      case 's':
        fields_.second = value;
        break;
      case 'S':
        fields_.micros = is_simple_ ? value * 1000
                                    : value * kMicrosPerSecond /
                                          static_cast<int64_t>(kPowersOfTen[digits.size()]);
        break;
      case 'n':
        fields_.micros = value / 1000;
        break;
      default:
        fields_.month = value;
    }
    return true;
  }

  bool Read(const JavaDateItem& item, bool abuts) {
    if (IsNumeric(item)) return ReadNumber(item, abuts);
    switch (item.letter) {
      case '\0':
        return Take(item.literal, ignores_case_ && !is_simple_);
      case '[':
      case ']':
        return in_.Take(item.letter);
      case 'M':
      case 'L':
        fields_.month = TakeName(kJavaMonths, item.count);
        return fields_.month != 0;
      case 'E':
        return TakeName(kJavaWeekdays, item.count) != 0;
      case 'a':
        fields_.is_afternoon = Take("PM", ignores_case_);
        return *fields_.is_afternoon || Take("AM", ignores_case_);
      case 'z':
      case 'Z':
      case 'X':
      case 'x':
        return ReadOffset(item.letter);
      default:
        throw SqlError(
            SqlState::kFeatureNotSupported,
            fmt::format("reading a date by the letter {} is not supported", item.letter));
    }
  }

  TextScanner in_;
  bool is_simple_;
  bool ignores_case_;
  Fields fields_;
};

}  // namespace

std::optional<ParsedJavaDate> JavaDatePattern::Parse(Text text, JavaDateClass as) const {
  DateReader reader(text, as);
  Items items = items_;
  return reader.ReadPart(items) ? reader.Finish() : std::nullopt;
}

}  // namespace freshet
