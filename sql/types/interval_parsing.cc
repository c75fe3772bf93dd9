// Reads intervals: "1 year 2 mons 03:04:05 ago", the SQL standard's "1-2 3 4:05:06", and ISO 8601's
// "P1Y2M3DT4H" and "P0001-02-03T04:00:00".
#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "sql/types/datetime_text.h"
#include "sql/types/numeric.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr size_t kMaxIntervalFields = 25;

// The first six are IntervalField's.
enum class Unit : uint8_t {
  kYear,
  kMonth,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  kWeek,
  kDecade,
  kCentury,
  kMillennium,
};

// In the order of Unit.
constexpr std::string_view kUnitSpellings[] = {
    "y yr yrs year years",
    "mon mons month months",
    "d day days",
    "h hr hrs hour hours",
    "m min mins minute minutes",
    "s sec secs second seconds",
    "ms msec msecs msecond mseconds millisecond milliseconds",
    "us usec usecs usecond useconds microsecond microseconds",
    "w week weeks",
    "dec decs decade decades",
    "c cent century centuries",
    "mil mils millennium millenniums millennia",
};

std::optional<Unit> FindUnit(std::string_view word) {
  for (size_t i = 0; i < std::size(kUnitSpellings); ++i) {
    for (TextScanner spellings(kUnitSpellings[i]); !spellings.done(); spellings.Take(' ')) {
      if (EqualsIgnoringCase(word, spellings.TakeWhile(IsLetter))) return static_cast<Unit>(i);
    }
  }
  return std::nullopt;
}

// Both parts have the same sign.
struct Quantity {
  int64_t whole = 0;
  double fraction = 0;
};

// Sums quantities, spilling their fractions into finer fields as PostgreSQL does.
class IntervalSum {
 public:
  void Add(Quantity quantity, Unit unit) {
    switch (unit) {
      case Unit::kMicrosecond:
        return AddMicros(quantity, 1);
      case Unit::kMillisecond:
        return AddMicros(quantity, 1000);
      case Unit::kSecond:
        return AddMicros(quantity, kMicrosPerSecond);
      case Unit::kMinute:
        return AddMicros(quantity, kMicrosPerMinute);
      case Unit::kHour:
        return AddMicros(quantity, kMicrosPerHour);
      case Unit::kDay:
        return AddDays(quantity, 1);
      case Unit::kWeek:
        return AddDays(quantity, 7);
      case Unit::kMonth:
        months_ += quantity.whole;
        return AddDays({.fraction = quantity.fraction}, kDaysPerMonth);
      case Unit::kYear:
        return AddYears(quantity, 1);
      case Unit::kDecade:
        return AddYears(quantity, 10);
      case Unit::kCentury:
        return AddYears(quantity, 100);
      case Unit::kMillennium:
        return AddYears(quantity, 1000);
    }
  }

  // Nothing if a field overflows.
  std::optional<Interval> Total(int sign) const {
    const Interval total = {static_cast<int64_t>(sign * micros_),
                            static_cast<int32_t>(sign * days_),
                            static_cast<int32_t>(sign * months_)};
    if (total.micros != sign * micros_ || total.days != sign * days_ ||
        total.months != sign * months_)
      return std::nullopt;
    return total;
  }

 private:
  void AddMicros(Quantity quantity, int64_t unit_micros) {
    double whole = 0;
    const double rest = std::modf(quantity.fraction * static_cast<double>(unit_micros), &whole);
    micros_ += Int128{quantity.whole} * unit_micros + std::llrint(whole) + std::llrint(rest);
  }

  void AddDays(Quantity quantity, int32_t unit_days) {
    double whole = 0;
    const double rest = std::modf(quantity.fraction * unit_days, &whole);
    days_ += Int128{quantity.whole} * unit_days + std::llrint(whole);
    AddMicros({.fraction = rest}, kMicrosPerDay);
  }

  void AddYears(Quantity quantity, int32_t unit_years) {
    months_ += Int128{quantity.whole} * unit_years * kMonthsPerYear +
               std::llrint(quantity.fraction * unit_years * kMonthsPerYear);
  }

  Int128 micros_ = 0;
  Int128 days_ = 0;
  Int128 months_ = 0;
};

class IntervalParser {
 public:
  IntervalParser(std::string_view text, IntervalQualifier qualifier)
      : text_(text), qualifier_(qualifier), scanner_(text) {}

  Interval Parse() {
    if (scanner_.Take('P')) {
      ReadIso();
    } else {
      ReadFields();
    }
    const std::optional<Interval> total = sum_.Total(ago_ ? -1 : 1);
    if (!total) throw RangeError();
    return *total;
  }

 private:
  struct Field {
    bool negative = false;
    std::string_view text;
  };

  SqlError SyntaxError() const {
    return {SqlState::kInvalidDatetimeFormat,
            fmt::format("invalid input syntax for type interval: \"{}\"", text_)};
  }

  SqlError RangeError() const {
    return {SqlState::kIntervalFieldOverflow,
            fmt::format("interval field value out of range: \"{}\"", text_)};
  }

  int64_t TakeInteger(TextScanner& scanner) const {
    if (!IsDigit(scanner.Peek())) throw SyntaxError();
    const std::optional<int64_t> value = DigitsValue(scanner.TakeDigits());
    if (!value) throw RangeError();
    return *value;
  }

  std::vector<Field> SplitFields() {
    std::vector<Field> fields;
    while (true) {
      scanner_.TakeWhile([](char next) { return IsSpace(next) || next == ',' || next == '@'; });
      if (scanner_.done()) return fields;
      Field field = {.text = scanner_.TakeWhile(IsLetter)};
      if (field.text.empty()) {
        field.negative = scanner_.TakeSign();
        scanner_.TakeWhile(IsSpace);
        field.text = scanner_.TakeWhile(
            [](char next) { return IsDigit(next) || next == '.' || next == ':' || next == '-'; });
      }
      if (field.text.empty() || fields.size() == kMaxIntervalFields) throw SyntaxError();
      fields.push_back(field);
    }
  }

  // From the right, because what follows a number gives it its unit.
  void ReadFields() {
    const std::vector<Field> fields = SplitFields();
    auto unit = static_cast<Unit>(qualifier_.last);
    bool unit_lacks_number = false;
    for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
      if (field == fields.rbegin() && EqualsIgnoringCase(field->text, "ago")) {
        ago_ = true;
      } else if (IsLetter(field->text[0])) {
        const std::optional<Unit> named = FindUnit(field->text);
        if (!named || std::exchange(unit_lacks_number, true)) throw SyntaxError();
        unit = *named;
      } else {
        unit = ReadNumber(*field, unit);
        unit_lacks_number = false;
      }
    }
    if (units_seen_ == 0 || unit_lacks_number) throw SyntaxError();
  }

  // Returns the unit of a bare number to its left.
  Unit ReadNumber(const Field& field, Unit unit) {
    TextScanner scanner(field.text);
    const int sign = field.negative ? -1 : 1;
    const bool starts_at_point = scanner.Peek() == '.' && IsDigit(scanner.Peek(1));
    const int64_t whole = starts_at_point ? 0 : TakeInteger(scanner);
    if (scanner.Take(':')) {
      ReadClock(whole, sign, scanner);
      unit = Unit::kHour;
    } else if (scanner.Take('-')) {
      const int64_t months = TakeInteger(scanner);
      if (months >= kMonthsPerYear) throw RangeError();
      sum_.Add({sign * whole}, Unit::kYear);
      unit = Unit::kMonth;
      AddOnce({sign * months}, unit);
    } else {
      const double fraction = scanner.TakeFraction();
      AddOnce({sign * whole, sign * fraction}, unit);
      if (unit == Unit::kSecond && fraction != 0) AddDecimalsOfSecond(0);
    }
    if (!scanner.done()) throw SyntaxError();
    return unit == Unit::kHour ? Unit::kDay : unit;
  }

  void ReadClock(int64_t hours, int sign, TextScanner& scanner) {
    const bool minute_to_second =
        qualifier_.first == IntervalField::kMinute && qualifier_.last == IntervalField::kSecond;
    int64_t minutes = TakeInteger(scanner);
    int64_t seconds = 0;
    if (scanner.Take(':')) {
      seconds = TakeInteger(scanner);
    } else if (minute_to_second || scanner.Peek() == '.') {
      seconds = std::exchange(minutes, std::exchange(hours, 0));
    }
    if (minutes > 59 || seconds > 60) throw RangeError();
    AddOnce({sign * hours}, Unit::kHour);
    AddOnce({sign * minutes}, Unit::kMinute);
    AddOnce({sign * seconds}, Unit::kSecond);
    AddDecimalsOfSecond(sign * std::llrint(scanner.TakeFraction() * 1e6));
  }

  // They take the place of both finer units.
  void AddDecimalsOfSecond(int64_t micros) {
    AddOnce({}, Unit::kMillisecond);
    AddOnce({micros}, Unit::kMicrosecond);
  }

  void AddOnce(Quantity quantity, Unit unit) {
    const uint32_t bit = 1U << static_cast<int>(unit);
    if ((units_seen_ & bit) != 0) throw SyntaxError();
    units_seen_ |= bit;
    sum_.Add(quantity, unit);
  }

  void ReadIso() {
    if (scanner_.done()) throw SyntaxError();
    ReadIsoPart("YMDW", {Unit::kYear, Unit::kMonth, Unit::kDay, Unit::kWeek}, '-');
    if (scanner_.Take('T')) ReadIsoPart("HMS", {Unit::kHour, Unit::kMinute, Unit::kSecond}, ':');
    if (!scanner_.done()) throw SyntaxError();
  }

  // Numbers that each have a designator, or else three with separators between them.
  void ReadIsoPart(std::string_view designators, const std::vector<Unit>& units, char separator) {
    for (bool first = true; !scanner_.done() && scanner_.Peek() != 'T'; first = false) {
      const Quantity quantity = TakeIsoNumber();
      if (first && scanner_.Take(separator)) {
        sum_.Add(quantity, units[0]);
        sum_.Add(TakeIsoNumber(), units[1]);
        if (scanner_.Take(separator)) sum_.Add(TakeIsoNumber(), units[2]);
        return;
      }
      const size_t index = designators.find(scanner_.Peek());
      if (index == std::string_view::npos) throw SyntaxError();
      scanner_.Skip(1);
      sum_.Add(quantity, units[index]);
    }
  }

  Quantity TakeIsoNumber() {
    constexpr double kMaxExactWhole = 1e15;
    const std::string_view rest = scanner_.rest();
    double value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc() || !std::isfinite(value)) throw SyntaxError();
    if (std::abs(value) > kMaxExactWhole) throw RangeError();
    scanner_.Skip(static_cast<size_t>(end - rest.data()));
    return {static_cast<int64_t>(value), value - std::trunc(value)};
  }

  std::string_view text_;
  IntervalQualifier qualifier_;
  TextScanner scanner_;
  IntervalSum sum_;
  uint32_t units_seen_ = 0;
  bool ago_ = false;
};

}  // namespace

Interval ParseInterval(std::string_view text, int32_t modifier) {
  return FitToModifier(IntervalParser(text, IntervalQualifierOf(modifier)).Parse(), modifier);
}

}  // namespace freshet
