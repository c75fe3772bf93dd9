#include "sql/types/java_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string_view>

#include "sql/types/scalar_text.h"

namespace freshet {
namespace {

// The powers of ten at which a first digit may stand in a number without an exponent.
constexpr int kLeastPlainFloatPower = -3;
constexpr int kGreatestPlainFloatPower = 6;
constexpr int kLeastPlainDecimalPower = -6;

// `power` is that of the first digit. There is a point only if digits follow it.
void AppendPlainDigits(std::string_view digits, int64_t power, std::string& out) {
  if (power < 0) {
    out.append("0.").append(static_cast<size_t>(-power - 1), '0').append(digits);
    return;
  }
  const auto whole = static_cast<size_t>(power + 1);
  out += digits.substr(0, whole);
  if (digits.size() > whole) {
    out.append(".").append(digits.substr(whole));
  } else {
    out.append(whole - digits.size(), '0');
  }
}

// Java 17 gives a whole number that fits a long all of its digits, but for those far below its
// precision: the float 123456792 is 1.23456792E8, where 1.2345679E8 would do.
template <typename Float>
void AppendLargeWholeAsJava(Float value, std::string& out) {
  const int spare_bits = std::ilogb(value) - std::numeric_limits<Float>::digits - 1;
  uint64_t unit = 1;
  while (spare_bits > 0 && unit * 10 <= uint64_t{1} << spare_bits) unit *= 10;
  const uint64_t rounded = (static_cast<uint64_t>(value) + unit / 2) / unit * unit;

  char text[24];
  const std::string_view digits(text, std::to_chars(text, std::end(text), rounded).ptr);
  const size_t count = std::max<size_t>(digits.find_last_not_of('0') + 1, 2);
  AppendPlainDigits(digits.substr(0, count), 0, out);
  out += 'E';
  AppendInteger(std::ssize(digits) - 1, out);
}

template <typename Float>
void AppendAsJava(Float value, std::string& out) {
  if (!std::isfinite(value)) return AppendFloat64(value, out);
  if (std::signbit(value)) out += '-';
  const int bits = value == 0 ? 0 : std::ilogb(value);
  if (bits >= std::numeric_limits<Float>::digits && bits < std::numeric_limits<int64_t>::digits)
    return AppendLargeWholeAsJava(std::abs(value), out);

  // Java takes at least two digits, so the least double is 4.9E-324 and not 5.0E-324.
  constexpr auto kScientific = std::chars_format::scientific;
  char text[32];
  char* end = std::to_chars(text, std::end(text), std::abs(value), kScientific).ptr;
  if (text[1] != '.')
    end = std::to_chars(text, std::end(text), std::abs(value), kScientific, 1).ptr;
  const char* mark = std::find(text, end, 'e');
  int power = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, power);

  if (power < kLeastPlainFloatPower || power > kGreatestPlainFloatPower) {
    out.append(text, static_cast<size_t>(mark - text)).append("E");
    return AppendInteger(power, out);
  }
  text[1] = text[0];
  const std::string_view digits(text + 1, mark[-1] == '0' ? mark - 1 : mark);
  AppendPlainDigits(digits, power, out);
  if (std::ssize(digits) <= power + 1) out += ".0";
}

// Of digits / 10^scale.
void AppendAsBigDecimal(bool negative, std::string_view digits, int64_t scale, std::string& out) {
  if (negative) out += '-';
  const int64_t power = std::ssize(digits) - 1 - scale;
  if (scale >= 0 && power >= kLeastPlainDecimalPower) return AppendPlainDigits(digits, power, out);
  AppendPlainDigits(digits, 0, out);
  out += power < 0 ? "E" : "E+";
  AppendInteger(power, out);
}

}  // namespace

void AppendJavaFloat(float value, std::string& out) { AppendAsJava(value, out); }
void AppendJavaDouble(double value, std::string& out) { AppendAsJava(value, out); }

void AppendJavaDecimal(const Numeric& value, std::string& out) {
  if (!value.is_finite()) return AppendNumeric(value, out);
  const CoefficientDigits digits(value);
  AppendAsBigDecimal(value.sign() < 0, value.is_zero() ? "0" : digits.view(), value.scale, out);
}

void AppendStrippedJavaDecimal(const Numeric& value, std::string& out) {
  if (!value.is_finite()) return AppendNumeric(value, out);
  if (value.is_zero()) return out.push_back('0');
  const CoefficientDigits digits(value);
  const int64_t zeros = std::ssize(digits.view()) - std::ssize(digits.significant());
  AppendAsBigDecimal(value.sign() < 0, digits.significant(), value.scale - zeros, out);
}

}  // namespace freshet
