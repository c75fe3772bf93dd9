#include "sql/functions/java_date_pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>

#include "sql/functions/calendar.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr Text kKnownLetters = "GyuYQqMLwWDdFEecaHkKhmsSAnNzZXx";
constexpr size_t kMaxLetterCount = 19;
constexpr int kMaxOptionalDepth = 16;

[[noreturn]] void ThrowBadPattern(Text pattern, Text problem) {
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("invalid date pattern \"{}\": {}", pattern, problem));
}

// After the opening quote. Two quotes are one, inside or out.
std::string TakeQuoted(TextScanner& in, Text pattern) {
  if (in.Take('\'')) return "'";
  for (std::string text;; text += '\'') {
    text += in.TakeWhile([](char next) { return next != '\''; });
    if (!in.Take('\'')) ThrowBadPattern(pattern, "a quote is not closed");
    if (!in.Take('\'')) return text;
  }
}

void AppendPadded(int64_t value, size_t width, std::string& out) {
  if (value < 0) out += '-';
  if (width == 2 && value >= 0 && value < 100) {
    out += static_cast<char>('0' + value / 10);
    out += static_cast<char>('0' + value % 10);
    return;
  }
  char digits[20];
  const size_t size = std::to_chars(digits, std::end(digits), std::abs(value)).ptr - digits;
  if (size < width) out.append(width - size, '0');
  out.append(digits, size);
}

// An American week starts on Sunday, and the first of a year is the one with January 1.
int32_t DaysSinceSunday(int64_t days) { return DaysSinceMonday(days + 1); }

class DateWriter {
 public:
  DateWriter(TimestampTz time, const FlinkZone& zone, JavaDateClass as, std::string& out)
      : time_(time), zone_(zone), is_simple_(as == JavaDateClass::kSimpleFormat), out_(out) {
    const Timestamp local = zone.ToLocal(time);
    days_ = TimestampToDate(local).days;
    micros_ = local.micros - days_ * kMicrosPerDay;
    date_ = CivilFromDays(days_);
  }

  void Write(char letter, size_t count) {
    const int32_t saturday = days_ - DaysSinceSunday(days_) + 6;
    const int64_t hour = micros_ / kMicrosPerHour;
    switch (letter) {
      case 'y':
        return WriteYear(date_.year > 0 ? date_.year : 1 - date_.year, count);
      case 'u':
        return is_simple_ ? Number(DaysSinceMonday(days_) + 1, count)
                          : WriteYear(date_.year, count);
      case 'Y':
        return WriteYear(CivilFromDays(saturday).year, count);
      case 'M':
      case 'L':
        return count < 3 ? Number(date_.month, count) : Name(kJavaMonths[date_.month - 1], count);
      case 'd':
        return Number(date_.day, count);
      case 'H':
        return Number(hour, count);
      case 'm':
        return Number(micros_ / kMicrosPerMinute % 60, count);
      case 's':
        return Number(micros_ / kMicrosPerSecond % 60, count);
      case 'S':
        return WriteFraction(count);
      case 'k':
        return Number(hour == 0 ? 24 : hour, count);
      case 'K':
        return Number(hour % 12, count);
      case 'h':
        return Number((hour + 11) % 12 + 1, count);
      case 'a':
        return Word(hour < 12 ? "AM" : "PM");
      case 'G':
        return Word(date_.year > 0 ? "AD" : "BC");
      case 'Q':
      case 'q':
        return WriteQuarter((date_.month + 2) / 3, count);
      case 'w':
        return Number((DayOfYear(saturday) - 1) / kDaysPerWeek + 1, count);
      case 'W':
        return Number((date_.day - 1 + DaysSinceSunday(days_ - date_.day + 1)) / 7 + 1, count);
      case 'D':
        return Number(DayOfYear(days_), count);
      case 'F':
        return Number((date_.day - 1) / kDaysPerWeek + 1, count);
      case 'e':
      case 'c':
        if (count < 3) return Number(DaysSinceSunday(days_) + 1, count);
        [[fallthrough]];
      case 'E':
        return Name(kJavaWeekdays[DaysSinceMonday(days_)], count);
      case 'A':
        return Number(micros_ / 1000, count);
      case 'n':
        return Number(micros_ % kMicrosPerSecond * 1000, count);
      case 'N':
        return Number(micros_ * 1000, count);
      case 'z':
        return Word(zone_.Abbreviation(time_));
      default:
        return WriteOffset(letter, count);
    }
  }

 private:
  void Word(Text word) { out_ += word; }
  void Number(int64_t value, size_t count) { AppendPadded(value, count, out_); }

  void Name(Text name, size_t count) {
    if (count < 4) return Word(name.substr(0, 3));
    Word(count == 4 || is_simple_ ? name : name.substr(0, 1));
  }

  void WriteYear(int32_t year, size_t count) { Number(count == 2 ? year % 100 : year, count); }

  void WriteQuarter(int32_t quarter, size_t count) {
    constexpr Text kOrdinals[] = {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
    if (count == 4) return Word(kOrdinals[quarter - 1]);
    if (count == 3) Word("Q");
    Number(quarter, count == 2 ? 2 : 1);
  }

  void WriteFraction(size_t count) {
    if (is_simple_) return Number(micros_ % kMicrosPerSecond / 1000, count);
    const size_t start = out_.size();
    Number(micros_ % kMicrosPerSecond, kMaxTimePrecision);
    out_.resize(start + count, '0');
  }

  void WriteOffset(char letter, size_t count) {
    const int32_t minutes = zone_.OffsetSeconds(time_) / 60;
    if (letter == 'X' && minutes == 0) return Word("Z");
    Word(minutes < 0 ? "-" : "+");
    Number(std::abs(minutes) / 60, 2);
    if (letter != 'Z' && count == 1 && (is_simple_ || minutes % 60 == 0)) return;
    if (count == 5 || (letter != 'Z' && count == 3)) Word(":");
    Number(std::abs(minutes) % 60, 2);
  }

  TimestampTz time_;
  const FlinkZone& zone_;
  bool is_simple_;
  std::string& out_;
  int32_t days_ = 0;
  int64_t micros_ = 0;  // Of the day.
  CivilDate date_{};
};

}  // namespace

JavaDatePattern::JavaDatePattern(Text pattern) {
  int depth = 0;
  for (TextScanner in(pattern); !in.done();) {
    const char next = in.Peek();
    if (IsLetter(next)) {
      if (kKnownLetters.find(next) == Text::npos)
        ThrowBadPattern(pattern, fmt::format("the letter {} is not supported", next));
      items_.push_back({next, in.TakeWhile([next](char other) { return other == next; }).size()});
      if (items_.back().count > kMaxLetterCount) ThrowBadPattern(pattern, "too many letters");
    } else if (in.Take('\'')) {
      items_.push_back({.literal = TakeQuoted(in, pattern)});
    } else if (in.Take('[') || in.Take(']')) {
      depth += next == '[' ? 1 : -1;
      if (depth > kMaxOptionalDepth) ThrowBadPattern(pattern, "its brackets nest too deeply");
      if (depth < 0) ThrowBadPattern(pattern, "a bracket is not opened");
      items_.push_back({next});
    } else {
      const auto is_literal = [](char other) {
        return !IsLetter(other) && other != '\'' && other != '[' && other != ']';
      };
      items_.push_back({.literal = std::string(in.TakeWhile(is_literal))});
    }
  }
}

bool JavaDatePattern::HasAnyOf(Text letters) const {
  return std::ranges::any_of(items_, [letters](const JavaDateItem& item) {
    return letters.find(item.letter) != Text::npos;
  });
}

void JavaDatePattern::Format(TimestampTz time, const FlinkZone& zone, JavaDateClass as,
                             std::string& out) const {
  DateWriter writer(time, zone, as, out);
  for (const JavaDateItem& item : items_) {
    if (item.letter == '\0') {
      out += item.literal;
    } else if (IsLetter(item.letter)) {
      writer.Write(item.letter, item.count);
    } else if (as == JavaDateClass::kSimpleFormat) {
      out += item.letter;
    }
  }
}

}  // namespace freshet
