// Reads dates and timestamps: plain ISO text at fixed positions, and anything else field by field.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "sql/types/datetime_text.h"
#include "sql/types/session_zone.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"
#include "sql/types/time_of_day.h"
#include "sql/types/time_zone.h"

namespace freshet {
namespace {

constexpr int32_t kMaxOffsetHours = 15;

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kIgnoredWords[] = {
    "sunday",   "sun", "monday", "mon",   "tuesday", "tue", "tues",     "wednesday", "wed", "weds",
    "thursday", "thu", "thur",   "thurs", "friday",  "fri", "saturday", "sat",       "at",  "on"};
constexpr std::string_view kRelativeWords[] = {"now", "today", "tomorrow", "yesterday"};

// A time as its text states it, before any check of range.
struct LocalTime {
  int64_t days = 0;
  int64_t micros_of_day = 0;
  std::optional<int32_t> offset_seconds;  // Nothing if the text names no zone.
  int infinity = 0;                       // Its sign, or 0 for a finite time.
};

// Takes a point and its digits, if they come next.
int64_t TakeMicros(TextScanner& scanner) {
  const TextScanner at_point = scanner;
  if (!scanner.Take('.')) return 0;
  int64_t micros = 0;
  size_t count = 0;
  for (; count < kMaxTimePrecision && IsDigit(scanner.Peek(count)); ++count)
    micros = micros * 10 + (scanner.Peek(count) - '0');
  scanner.Skip(count);
  constexpr int64_t kUnitOfLastDigit[] = {0, 100'000, 10'000, 1'000, 100, 10, 1};
  if (!IsDigit(scanner.Peek())) return micros * kUnitOfLastDigit[count];

  // PostgreSQL rounds in floating point, which decides where halves go.
  scanner = at_point;
  return std::llrint(scanner.TakeFraction() * 1e6);
}

// Too large for any field when they are not both digits.
int32_t TwoDigits(const char* text) {
  return IsDigit(text[0]) && IsDigit(text[1]) ? (text[0] - '0') * 10 + (text[1] - '0') : 10'000;
}

// Of the whole of `text`: nothing, Z, +02, -0500 or +05:30.
std::optional<int32_t> ParseIsoOffset(std::string_view text) {
  if (text.empty() || text == "Z") return 0;
  const bool has_minutes = text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if ((text[0] != '+' && text[0] != '-') || (text.size() != 3 && !has_minutes)) return std::nullopt;
  const int32_t hours = TwoDigits(&text[1]);
  const int32_t minutes = has_minutes ? TwoDigits(&text[text.size() - 2]) : 0;
  if (hours > kMaxOffsetHours || minutes > 59) return std::nullopt;
  return (hours * 60 + minutes) * (text[0] == '-' ? -60 : 60);
}

// Reads YYYY-MM-DD[ HH:MM:SS[.fraction][offset]]. What is unusual or wrong is left to FieldParser.
std::optional<LocalTime> ParseIso(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const CivilDate date = {TwoDigits(text.data()) * 100 + TwoDigits(&text[2]), TwoDigits(&text[5]),
                          TwoDigits(&text[8])};
  if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > kMonthsPerYear ||
      date.day < 1 || (date.day > 28 && date.day > DaysInMonth(date.year, date.month)))
    return std::nullopt;
  if (text.size() == 10) return LocalTime{.days = DaysFromCivil(date)};

  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || text[13] != ':' ||
      text[16] != ':')
    return std::nullopt;
  const int64_t hour = TwoDigits(&text[11]);
  const int64_t minute = TwoDigits(&text[14]);
  const int64_t second = TwoDigits(&text[17]);
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;

  TextScanner scanner(text.substr(19));
  const int64_t micros =
      ((hour * 60 + minute) * 60 + second) * kMicrosPerSecond + TakeMicros(scanner);
  const std::optional<int32_t> offset = ParseIsoOffset(scanner.rest());
  if (!offset) return std::nullopt;
  return LocalTime{DaysFromCivil(date), micros, scanner.done() ? std::nullopt : offset};
}

bool IsOneOf(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::any_of(
      words, [word](std::string_view candidate) { return EqualsIgnoringCase(word, candidate); });
}

std::optional<int32_t> FindMonth(std::string_view word) {
  for (int32_t i = 0; i < kMonthsPerYear; ++i) {
    if (EqualsIgnoringCase(word, kMonths[i]) || EqualsIgnoringCase(word, kMonths[i].substr(0, 3)))
      return i + 1;
  }
  if (EqualsIgnoringCase(word, "sept")) return 9;
  return std::nullopt;
}

bool IsDateSeparator(char character) {
  return character == '-' || character == '/' || character == '.';
}

bool IsZoneCharacter(char character) {
  return IsLetter(character) || IsDigit(character) || character == '/' || character == '_' ||
         character == '+' || character == '-';
}

// Collects the fields of a text in whatever order they come, and then decides what they mean.
class FieldParser {
 public:
  FieldParser(std::string_view text, std::string_view type_name, DateSyntax syntax)
      : text_(text),
        type_name_(type_name),
        strict_(syntax == DateSyntax::kStrict),
        scanner_(text) {}

  LocalTime Parse() {
    const std::string_view whole = TrimSpaces(text_);
    if (EqualsIgnoringCase(whole, "infinity")) return {.infinity = 1};
    if (EqualsIgnoringCase(whole, "-infinity")) return {.infinity = -1};
    if (EqualsIgnoringCase(whole, "epoch"))
      return {.days = kUnixEpochMicros / kMicrosPerDay, .offset_seconds = 0};

    while (!scanner_.done()) ReadField();
    const CivilDate date = ResolveDate();
    const int64_t micros_of_day = ResolveTime();
    return {DaysFromCivil(date), micros_of_day, ResolveOffset(date, micros_of_day)};
  }

  // For `time`, which needs no date.
  Time ParseTimeOfDay() {
    if (EqualsIgnoringCase(TrimSpaces(text_), "allballs")) return {0};
    scanner_.TakeWhile(IsSpace);
    if (ToLower(scanner_.Peek()) == 't' && IsDigit(scanner_.Peek(1))) scanner_.Skip(1);
    TextScanner after_digits = scanner_;
    const std::string_view digits = after_digits.TakeDigits();
    const bool starts_date = digits.size() == 4 && IsDateSeparator(after_digits.Peek());
    if ((digits.size() == 4 || digits.size() == 6) && !starts_date && after_digits.Peek() != ':')
      ReadCompactClock(scanner_.TakeDigits());

    while (!scanner_.done()) ReadField();
    if (!clock_) throw SyntaxError();
    const int64_t micros_of_day = ResolveTime();
    if (number_count_ > 0 || named_month_ || zone_name_)
      ResolveOffset(ResolveDate(), micros_of_day);
    return {micros_of_day};
  }

 private:
  struct Clock {
    int32_t hour = 0;
    int32_t minute = 0;
    int32_t second = 0;
    int64_t micros = 0;
  };

  SqlError SyntaxError() const {
    return {SqlState::kInvalidDatetimeFormat,
            fmt::format("invalid input syntax for type {}: \"{}\"", type_name_, text_)};
  }

  SqlError RangeError() const {
    return {SqlState::kDatetimeFieldOverflow,
            fmt::format("date/time field value out of range: \"{}\"", text_)};
  }

  SqlError AmbiguityError(std::string_view what) const {
    return SqlError(SqlState::kInvalidDatetimeFormat,
                    fmt::format("ambiguous {} for type {}: \"{}\"", what, type_name_, text_))
        .WithHint("Write it as in ISO 8601, such as 2024-03-01 or 2024-03-01T12:30:00+01:00.");
  }

  template <typename T>
  void SetOnce(std::optional<T>& field, T value) const {
    if (field) throw SyntaxError();
    field = value;
  }

  int32_t ToNumber(std::string_view digits) const {
    if (digits.empty()) throw SyntaxError();
    const std::optional<int64_t> value = DigitsValue(digits);
    if (!value || *value > std::numeric_limits<int32_t>::max()) throw RangeError();
    return static_cast<int32_t>(*value);
  }

  // As in 2024-061.
  bool HasDayOfYear() const {
    return !named_month_ && numbers_[0].size() > 2 && numbers_[1].size() == 3;
  }

  bool HasDate() const {
    return number_count_ + (named_month_ ? 1 : 0) >= numbers_.size() || HasDayOfYear();
  }

  void ReadField() {
    const char next = scanner_.Peek();
    if (IsDigit(next)) {
      ReadNumber();
    } else if (IsLetter(next)) {
      ReadWord();
    } else if (next == '+' || next == '-') {
      ReadOffset();
    } else if (IsSpace(next) || next == ',') {
      scanner_.Skip(1);
    } else {
      throw SyntaxError();
    }
  }

  void ReadNumber() {
    const std::string_view digits = scanner_.TakeDigits();
    const bool first = number_count_ == 0 && !named_month_;
    if (scanner_.Take(':')) {
      ReadClock(ToNumber(digits));
    } else if (HasDate()) {
      ReadCompactClock(digits);
    } else if (first && digits.size() >= 6 && !IsDateSeparator(scanner_.Peek())) {
      SplitCompactDate(digits);
    } else {
      numbers_[number_count_++] = digits;
      SkipDateSeparator();
    }
  }

  void SkipDateSeparator() {
    const char separator = scanner_.Peek();
    if (!IsDateSeparator(separator)) return;
    const bool continues = IsDigit(scanner_.Peek(1)) || IsLetter(scanner_.Peek(1));
    if (HasDate() || !continues || date_separator_.value_or(separator) != separator)
      throw SyntaxError();
    date_separator_ = separator;
    scanner_.Skip(1);
  }

  void SplitCompactDate(std::string_view digits) {
    // Any other length is more likely a count of seconds than a date in a far year.
    if (strict_ && digits.size() != 8) throw AmbiguityError("date");
    const size_t year_size = digits.size() - 4;
    numbers_ = {digits.substr(0, year_size), digits.substr(year_size, 2),
                digits.substr(year_size + 2)};
    number_count_ = numbers_.size();
    compact_date_ = true;
  }

  void ReadClock(int32_t hour) {
    Clock clock = {.hour = hour, .minute = ToNumber(scanner_.TakeDigits())};
    if (scanner_.Take(':')) {
      clock.second = ToNumber(scanner_.TakeDigits());
    } else if (scanner_.Peek() == '.') {
      if (strict_) throw AmbiguityError("time");
      clock = {.minute = clock.hour, .second = clock.minute};
    }
    clock.micros = TakeMicros(scanner_);
    SetOnce(clock_, clock);
  }

  void ReadCompactClock(std::string_view digits) {
    if (digits.size() != 4 && digits.size() != 6) throw SyntaxError();
    Clock clock = {.hour = TwoDigits(digits.data()), .minute = TwoDigits(&digits[2])};
    if (digits.size() == 6) {
      clock.second = TwoDigits(&digits[4]);
      clock.micros = TakeMicros(scanner_);
    }
    SetOnce(clock_, clock);
  }

  void ReadOffset() {
    const bool negative = scanner_.TakeSign();
    scanner_.TakeWhile(IsSpace);
    const std::string_view digits = scanner_.TakeDigits();
    Clock offset = {.hour = ToNumber(digits)};
    if (scanner_.Take(':')) {
      offset.minute = ToNumber(scanner_.TakeDigits());
      if (scanner_.Take(':')) offset.second = ToNumber(scanner_.TakeDigits());
    } else if (digits.size() > 2) {
      offset = {.hour = offset.hour / 100, .minute = offset.hour % 100};
    }
    if (offset.hour > kMaxOffsetHours || offset.minute > 59 || offset.second > 59) {
      throw SqlError(SqlState::kInvalidTimeZoneDisplacement,
                     fmt::format("time zone displacement out of range: \"{}\"", text_));
    }
    const int32_t seconds = (offset.hour * 60 + offset.minute) * 60 + offset.second;
    SetOnce(offset_seconds_, negative ? -seconds : seconds);
  }

  void ReadWord() {
    const TextScanner at_word = scanner_;
    const std::string_view word = scanner_.TakeWhile(IsLetter);
    if (const auto month = FindMonth(word)) {
      if (HasDate()) throw SyntaxError();
      SetOnce(named_month_, *month);
      SkipDateSeparator();
    } else if (EqualsIgnoringCase(word, "am") || EqualsIgnoringCase(word, "pm")) {
      SetOnce(afternoon_, EqualsIgnoringCase(word, "pm"));
    } else if (EqualsIgnoringCase(word, "ad") || EqualsIgnoringCase(word, "bc")) {
      SetOnce(before_christ_, EqualsIgnoringCase(word, "bc"));
    } else if (EqualsIgnoringCase(word, "t")) {
      if (!HasDate() || clock_ || !IsDigit(scanner_.Peek())) throw SyntaxError();
    } else if (IsOneOf(word, kRelativeWords) && !strict_) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     fmt::format("date/time value \"{}\" is not supported", word));
    } else if (!IsOneOf(word, kIgnoredWords)) {
      scanner_ = at_word;
      ReadZone();
    }
  }

  void ReadZone() {
    const std::string_view name = scanner_.TakeWhile(IsZoneCharacter);
    const std::optional<ZoneAbbreviation> abbreviation = FindZoneAbbreviation(name);
    if (!abbreviation) return SetOnce(zone_name_, name);
    if (strict_ && abbreviation->ambiguous) throw AmbiguityError("time zone");
    SetOnce(offset_seconds_, abbreviation->offset_minutes * 60);
  }

  int32_t ResolveYear(std::string_view digits) const {
    if (strict_ && digits.size() < 4) throw AmbiguityError("date");
    const int32_t year = ToNumber(digits);
    const bool before_christ = before_christ_.value_or(false);
    if (digits.size() <= 2 && !before_christ) return year + (year < 70 ? 2000 : 1900);
    if (year == 0) throw RangeError();
    return before_christ ? 1 - year : year;
  }

  static CivilDate FromDayOfYear(int32_t year, int32_t day) {
    CivilDate date = {year, 1, day};
    for (; date.month < kMonthsPerYear && date.day > DaysInMonth(year, date.month); ++date.month)
      date.day -= DaysInMonth(year, date.month);
    return date;
  }

  // The year leads if it has three digits or more. Otherwise the order is month, day, year.
  CivilDate ResolveDate() const {
    if (!HasDate()) throw SyntaxError();
    const auto& [first, second, third] = numbers_;
    const bool year_leads = compact_date_ || first.size() > 2;
    CivilDate date = {};
    if (named_month_) {
      date = {ResolveYear(year_leads ? first : second), *named_month_,
              ToNumber(year_leads ? second : first)};
    } else if (HasDayOfYear()) {
      date = FromDayOfYear(ResolveYear(first), ToNumber(second));
    } else if (year_leads) {
      date = {ResolveYear(first), ToNumber(second), ToNumber(third)};
    } else {
      if (strict_) throw AmbiguityError("date");
      date = {ResolveYear(third), ToNumber(first), ToNumber(second)};
    }
    if (date.month < 1 || date.month > kMonthsPerYear || date.day < 1 ||
        date.day > DaysInMonth(date.year, date.month))
      throw RangeError();
    return date;
  }

  int64_t ResolveTime() const {
    Clock clock = clock_.value_or(Clock{});
    if (afternoon_) {
      if (clock.hour > 12) throw RangeError();
      clock.hour = clock.hour % 12 + (*afternoon_ ? 12 : 0);
    }
    if (clock.hour > 24 || clock.minute > 59 || clock.second > 60) throw RangeError();
    const int64_t micros = clock.hour * kMicrosPerHour + clock.minute * kMicrosPerMinute +
                           clock.second * kMicrosPerSecond + clock.micros;
    if (micros > kMicrosPerDay) throw RangeError();
    return micros;
  }

  std::optional<int32_t> ResolveOffset(CivilDate date, int64_t micros_of_day) const {
    if (!zone_name_) return offset_seconds_;
    if (offset_seconds_) throw SyntaxError();
    if (const auto offset = FindZoneOffset(*zone_name_, date, micros_of_day)) return offset;
    if (std::ranges::all_of(*zone_name_, IsLetter)) throw SyntaxError();
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("time zone \"{}\" not recognized", *zone_name_));
  }

  std::string_view text_;
  std::string_view type_name_;
  bool strict_;
  TextScanner scanner_;

  std::array<std::string_view, 3> numbers_;  // Of the date, as written.
  size_t number_count_ = 0;
  bool compact_date_ = false;
  std::optional<char> date_separator_;
  std::optional<int32_t> named_month_;
  std::optional<bool> before_christ_;
  std::optional<Clock> clock_;
  std::optional<bool> afternoon_;
  std::optional<int32_t> offset_seconds_;
  std::optional<std::string_view> zone_name_;
};

LocalTime ParseLocalTime(std::string_view text, std::string_view type_name, DateSyntax syntax) {
  if (const auto iso = ParseIso(text)) [[likely]]
    return *iso;
  return FieldParser(text, type_name, syntax).Parse();
}

[[noreturn]] void ThrowOutOfRange(std::string_view type_name, std::string_view text) {
  throw SqlError(SqlState::kDatetimeFieldOverflow,
                 fmt::format("{} out of range: \"{}\"", type_name, text));
}

Timestamp ToUtc(const LocalTime& time, std::string_view text) {
  if (time.infinity != 0) return time.infinity < 0 ? kTimestampMinusInfinity : kTimestampInfinity;
  const int64_t since_midnight =
      time.micros_of_day - time.offset_seconds.value_or(0) * kMicrosPerSecond;
  int64_t micros = 0;
  if (__builtin_mul_overflow(time.days, kMicrosPerDay, &micros) ||
      __builtin_add_overflow(micros, since_midnight, &micros) || !IsTimestampInRange(micros))
    ThrowOutOfRange("timestamp", text);
  return {micros};
}

}  // namespace

Date ParseDate(std::string_view text, DateSyntax syntax) {
  const LocalTime time = ParseLocalTime(text, "date", syntax);
  if (time.infinity != 0) return time.infinity < 0 ? kDateMinusInfinity : kDateInfinity;
  if (!IsDateInRange(time.days)) ThrowOutOfRange("date", text);
  return {static_cast<int32_t>(time.days)};
}

Timestamp ParseTimestamp(std::string_view text, DateSyntax syntax) {
  LocalTime time = ParseLocalTime(text, "timestamp", syntax);
  if (syntax == DateSyntax::kPostgres) time.offset_seconds = 0;
  return ToUtc(time, text);
}

Time ParseTime(std::string_view text) {
  return FieldParser(text, "time", DateSyntax::kPostgres).ParseTimeOfDay();
}

TimestampTz ParseTimestampTz(std::string_view text, DateSyntax syntax) {
  const LocalTime time = ParseLocalTime(text, "timestamp with time zone", syntax);
  const Timestamp moment = ToUtc(time, text);
  return time.offset_seconds ? TimestampTz{moment.micros} : FromSessionTime(moment);
}

}  // namespace freshet
