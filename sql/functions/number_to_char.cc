// to_char for numbers, and to_number.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "sql/functions/compiled.h"
#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/format_pattern.h"
#include "sql/functions/kernel.h"
#include "sql/functions/number_pattern.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using enum NumberField;

constexpr int32_t kMaxRoman = 3999;
constexpr size_t kRomanWidth = 15;

// Lays a rounded number, such as -12.50, over the places of a pattern: its digits and its point.
class NumberWriter {
 public:
  NumberWriter(const NumberPattern& pattern, Text number, int32_t decimals)
      : pattern_(pattern),
        fills_(pattern.Has(kFillMode)),
        is_negative_(number.starts_with('-')),
        digits_(number.substr(is_negative_ ? 1 : 0)) {
    const int32_t whole_places = pattern.whole_digits + pattern.shifted_digits;
    const auto whole_size = static_cast<int32_t>(std::min(digits_.find('.'), digits_.size()));
    leading_places_ = std::max(whole_places - whole_size, 0);
    if (whole_size > whole_places)
      digits_ = std::string(whole_places, '#') + '.' + std::string(decimals, '#');
    drops_leading_zero_ = !pattern.first_zero && digits_.starts_with('0') && decimals != 0;
    if (fills_ && pattern.Has(kPoint)) FindLastShown();

    has_brackets_ = pattern.Has(kBrackets) && (is_negative_ || !fills_);
    const bool omits_plus =
        !is_negative_ && fills_ && !pattern.Has(kAnchoredSign) && !pattern.Has(kPlus);
    owes_sign_ = !pattern.Has(kMinus) && !pattern.Has(kSign) && !omits_plus;
    const bool has_lead = leading_places_ > 0 || owes_sign_;
    last_place_ = whole_places + decimals + int32_t{pattern.Has(kPoint)} - (has_lead ? 1 : 2);
  }

  Text Write() {
    for (const NumberPatternItem& item : pattern_.items) Write(item);
    return Text(out_).substr(0, out_.find('\0'));  // It ends where the digits run out.
  }

 private:
  // FM drops the zeros at the end, but for those at a 0 of the pattern.
  void FindLastShown() {
    if (digits_.find('.') == std::string::npos) return;
    const auto last_zero = std::min<ptrdiff_t>(pattern_.digits_to_last_zero - leading_places_,
                                               std::ssize(digits_) - 1);
    const size_t last = std::max(static_cast<ptrdiff_t>(digits_.find_last_not_of('0')), last_zero);
    last_shown_ = last;
    ends_at_point_ = digits_[last] == '.';
  }

  void Pad() {
    if (!fills_) out_ += ' ';
  }

  void WriteOrPad(bool writes, char character) {
    if (!writes) return Pad();
    out_ += character;
  }

  char Sign() const { return is_negative_ ? '-' : '+'; }

  void Write(const NumberPatternItem& item) {
    switch (item.field) {
      case kLiteral:
        out_ += item.text;
        return;
      case kDigit:
      case kZeroDigit:
      case kPoint:
        WriteLeadingSign();
        WritePlace(item.field);
        WriteTrailingSign();
        ++place_;
        return;
      case kGroup:
        return WriteOrPad(follows_digit_, ',');
      case kCurrency:
        return out_.push_back(' ');
      case kMinus:
        return WriteOrPad(is_negative_, '-');
      case kPlus:
        return WriteOrPad(!is_negative_, '+');
      case kSign:
        return out_.push_back(Sign());
      case kOrdinal:
        return WriteOrdinal(item.text == "TH");
      default:
        return;
    }
  }

  bool AtDroppedZero() const { return drops_leading_zero_ && next_ == 0; }

  void WriteLeadingSign() {
    const bool at_start = place_ >= leading_places_ || place_ == pattern_.first_zero;
    if (!owes_sign_ || !at_start || (AtDroppedZero() && !ends_at_point_)) return;
    if (pattern_.Has(kAnchoredSign)) {
      if (pattern_.sign_trails) return;
      out_ += Sign();
    } else {
      WriteOrPad(is_negative_, has_brackets_ ? '<' : '-');
    }
    owes_sign_ = false;
  }

  void WritePlace(NumberField field) {
    if (place_ < leading_places_) {
      follows_digit_ = pattern_.first_zero && place_ >= *pattern_.first_zero;
      return WriteOrPad(follows_digit_, '0');
    }
    const char digit = digits_[next_];
    const bool is_dropped = last_shown_ && next_ > *last_shown_ && field != kZeroDigit;
    follows_digit_ = digit != '.' && !is_dropped && !AtDroppedZero();
    if (AtDroppedZero()) {
      WriteOrPad(ends_at_point_, '0');
    } else if (!is_dropped) {
      out_ += digit;
    }
    if (next_ < digits_.size()) ++next_;
  }

  void WriteTrailingSign() {
    if (place_ != last_place_ || next_ == last_shown_) return;
    if (has_brackets_ && !owes_sign_) out_ += is_negative_ ? '>' : ' ';
    if (pattern_.sign_trails) out_ += Sign();
  }

  void WriteOrdinal(bool in_upper_case) {
    if (is_negative_ || pattern_.Has(kPoint) || digits_.starts_with('#')) return;
    if (!IsDigit(digits_.back())) {
      throw SqlError(SqlState::kInvalidTextRepresentation,
                     fmt::format("\"{}\" is not a number", digits_));
    }
    out_ += OrdinalSuffix(digits_, in_upper_case);
  }

  const NumberPattern& pattern_;
  bool fills_;
  bool is_negative_;
  std::string digits_;
  int32_t leading_places_ = 0;  // Those before the first digit.
  int32_t last_place_ = 0;
  bool drops_leading_zero_ = false;  // 0.5 is written .5.
  std::optional<size_t> last_shown_;
  bool ends_at_point_ = false;
  bool has_brackets_ = false;

  bool owes_sign_ = false;
  bool follows_digit_ = false;
  int32_t place_ = 0;
  size_t next_ = 0;  // In digits_.
  std::string& out_ = ResultBuffer();
};

Text WriteRoman(const NumberPattern& pattern, double number) {
  std::string& out = ResultBuffer();
  for (const auto& [field, text] : pattern.items) {
    if (field == kLiteral) out += text;
    if (field == kSign)
      throw SqlError(SqlState::kFeatureNotSupported, R"("SG" is not supported with "RN")");
    // A numeral has no sign and no groups, but their places stay.
    const bool is_padding = field == kGroup || field == kMinus || field == kPlus;
    if (field == kCurrency || (is_padding && !pattern.Has(kFillMode))) out += ' ';
    if (field != kRoman) continue;
    const std::string numeral = number >= 1 && number <= kMaxRoman
                                    ? RomanNumeral(static_cast<int32_t>(number), text == "RN")
                                    : std::string(kRomanWidth, '#');
    if (!pattern.Has(kFillMode)) out.append(kRomanWidth - numeral.size(), ' ');
    out += numeral;
  }
  return out;
}

// For NaN and the infinities.
std::string ScientificMask(const NumberPattern& pattern) {
  constexpr int32_t kExponentSize = 4;
  return ' ' + std::string(pattern.whole_digits, '#') + '.' +
         std::string(pattern.decimals + kExponentSize, '#');
}

// value * 10^places.
Numeric Shift(const Numeric& value, int32_t places, Arena& arena) {
  if (places == 0 || !value.is_finite()) return value;
  const CoefficientDigits digits(value);
  return Numeric::FromDigits(value.sign() < 0, digits.view(), value.scale - places, arena);
}

std::string Scientific(const NumberPattern& pattern, const Numeric& value, Arena& arena) {
  if (!value.is_finite()) return ScientificMask(pattern);
  const auto size = static_cast<int32_t>(CoefficientDigits(value).view().size());
  const int32_t exponent = value.is_zero() ? 0 : size - value.scale - 1;
  std::string text = value.sign() < 0 ? "" : " ";
  AppendNumeric(Round(Shift(value, -exponent, arena), pattern.decimals, arena), text);
  return text + fmt::format("e{:+03}", exponent);
}

Text FormatNumeric(const Numeric& value, Text pattern_text, Arena& arena) {
  const NumberPattern& pattern = Compiled<NumberPattern>(pattern_text);
  if (pattern.Has(kScientific)) return arena.Copy(Scientific(pattern, value, arena));
  if (pattern.Has(kRoman)) {
    const std::optional<int64_t> whole = NumericToInt64(value, "integer");
    if (!whole || static_cast<int32_t>(*whole) != *whole) ThrowIntegerOutOfRange("integer");
    return arena.Copy(WriteRoman(pattern, static_cast<double>(*whole)));
  }
  std::string number;
  AppendNumeric(Round(Shift(value, pattern.shifted_digits, arena), pattern.decimals, arena),
                number);
  return arena.Copy(NumberWriter(pattern, number, pattern.decimals).Write());
}

template <typename T>
Text FormatInteger(T value, Text pattern, Arena& arena) {
  return FormatNumeric(Numeric::FromInt64(value), pattern, arena);
}

// Shows no more digits than the type is sure of.
template <typename T>
Text FormatFloat(T value, Text pattern_text, Arena& arena) {
  const NumberPattern& pattern = Compiled<NumberPattern>(pattern_text);
  if (pattern.Has(kRoman)) return arena.Copy(WriteRoman(pattern, std::rint(value)));
  if (pattern.Has(kScientific)) {
    if (!std::isfinite(value)) return arena.Copy(ScientificMask(pattern));
    return arena.Copy(fmt::format("{: .{}e}", static_cast<double>(value), pattern.decimals));
  }
  const double shifted = value * static_cast<T>(std::pow(10, pattern.shifted_digits));
  const auto print = [](double number, int32_t decimals) -> std::string {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
    return fmt::format("{:.{}f}", number, decimals);
  };
  const auto whole_size = static_cast<int32_t>(print(std::abs(shifted), 0).size());
  const int32_t decimals =
      std::clamp(std::numeric_limits<T>::digits10 - whole_size, 0, pattern.decimals);
  return arena.Copy(NumberWriter(pattern, print(shifted, decimals), decimals).Write());
}

// Each part of the pattern takes about one character, and what is no part of a number is skipped.
class NumberReader {
 public:
  NumberReader(const NumberPattern& pattern, Text text) : pattern_(pattern), scanner_(text) {}

  Numeric Read(Arena& arena) {
    for (const NumberPatternItem& item : pattern_.items) {
      if (!scanner_.done()) Read(item);
    }
    if (digits_.ends_with('.')) digits_.pop_back();
    const Numeric number = ParseNumeric(sign_ + digits_, arena);
    const auto size = static_cast<int32_t>(CoefficientDigits(number).view().size());
    if (size - number.scale > pattern_.whole_digits + pattern_.shifted_digits)
      throw SqlError(SqlState::kNumericValueOutOfRange, "numeric field overflow");
    if (!pattern_.Has(kShift)) return number;
    constexpr int32_t kScaleOfPower = 16;  // PostgreSQL multiplies by a power of ten.
    return Round(Shift(number, -pattern_.shifted_digits, arena), kScaleOfPower, arena);
  }

 private:
  void Read(const NumberPatternItem& item) {
    switch (item.field) {
      case kLiteral:
        return scanner_.Skip(FirstCharacters(scanner_.rest(), CountCharacters(item.text)).size());
      case kDigit:
      case kZeroDigit:
      case kPoint:
        return ReadPlace(item.field);
      case kGroup:
        if (!pattern_.Has(kFillMode)) scanner_.Take(',');
        return;
      case kCurrency:
        return SkipText(1);
      case kMinus:
        return ReadSign("-");
      case kPlus:
        return ReadSign("+");
      case kSign:
        return ReadSign("+-");
      case kOrdinal:
        if (!pattern_.Has(kPoint)) SkipText(2);
        return;
      default:
        return;
    }
  }

  void SkipCharacter() { scanner_.Skip(FirstCharacters(scanner_.rest(), 1).size()); }

  void SkipText(int count) {
    for (; count > 0 && Text("0123456789.,+-").find(scanner_.Peek()) == Text::npos; --count)
      SkipCharacter();
  }

  bool TakeSign(Text signs) {
    if (signs.find(scanner_.Peek()) == Text::npos) return false;
    sign_ = scanner_.Peek() == '+' ? '+' : '-';
    scanner_.Skip(1);
    return true;
  }

  void ReadSign(Text signs) {
    if (!TakeSign(signs)) SkipText(1);
  }

  void ReadPlace(NumberField field) {
    scanner_.Take(' ');
    const bool has_digit = digits_.find_first_not_of('.') != std::string::npos;
    if (sign_ == ' ' && field != kPoint && !has_digit)
      TakeSign(pattern_.Has(kBrackets) ? "+-<" : "+-");

    const char next = scanner_.Peek();
    const size_t point = digits_.find('.');
    const bool has_point = point != std::string::npos;
    const bool is_part = IsDigit(next) || (next == '.' && pattern_.Has(kPoint) && !has_point);
    const bool is_full = has_point && std::cmp_greater(digits_.size() - point, pattern_.decimals);
    if (is_part && is_full) return SkipCharacter();
    if (is_part) digits_ += next;

    const bool wants_sign = sign_ == ' ' && (has_digit || IsDigit(next));
    const bool has_sign_field = pattern_.Has(kMinus) || pattern_.Has(kPlus) || pattern_.Has(kSign);
    if (wants_sign && !is_part && has_sign_field && TakeSign("+-")) return;
    SkipCharacter();
    if (wants_sign && is_part && pattern_.Has(kAnchoredSign)) TakeSign("+-");
  }

  const NumberPattern& pattern_;
  TextScanner scanner_;
  char sign_ = ' ';
  std::string digits_;  // With the point.
};

std::optional<Numeric> ToNumber(Text text, Text pattern_text, Arena& arena) {
  if (pattern_text.empty()) return std::nullopt;
  const NumberPattern& pattern = Compiled<NumberPattern>(pattern_text);
  if (pattern.Has(kScientific) || pattern.Has(kRoman)) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("\"{}\" not supported for input", pattern.Has(kRoman) ? "RN" : "EEEE"));
  }
  return NumberReader(pattern, text).Read(arena);
}

}  // namespace

void RegisterNumberToChar(FunctionRegistry& registry) {
  registry.Add<FormatNumeric>("to_char");
  registry.Add<FormatInteger<int32_t>>("to_char");
  registry.Add<FormatInteger<int64_t>>("to_char");
  registry.Add<FormatFloat<float>>("to_char");
  registry.Add<FormatFloat<double>>("to_char");
  registry.Add<ToNumber>("to_number");
}

}  // namespace freshet
