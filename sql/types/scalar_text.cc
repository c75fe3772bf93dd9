#include "sql/types/scalar_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "sql/types/output_style.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

[[noreturn]] void ThrowSyntax(std::string_view type_name, std::string_view text) {
  throw SqlError(SqlState::kInvalidTextRepresentation,
                 fmt::format("invalid input syntax for type {}: \"{}\"", type_name, text));
}

template <typename T>
T ParseNumber(std::string_view text, std::string_view type_name) {
  std::string_view number = TrimSpaces(text);
  if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
  const char* end = number.data() + number.size();
  T value = 0;
  const auto [stop, error] = std::from_chars(number.data(), end, value);
  if (error == std::errc::result_out_of_range) {
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   fmt::format("{}\"{}\" is out of range for type {}",
                               std::is_integral_v<T> ? "value " : "", text, type_name));
  }
  if (error != std::errc() || stop != end) ThrowSyntax(type_name, text);
  return value;
}

bool Abbreviates(std::string_view word, std::string_view full, size_t least_size = 1) {
  return word.size() >= least_size && EqualsIgnoringCase(word, full.substr(0, word.size()));
}

// Whether `scientific`, a large number such as "1.5e+22", lies exactly between two floats: then
// its odd factor is one bit longer than a float's significand.
bool IsBetweenFloats(std::string_view scientific, int significand_bits) {
  const size_t mark = scientific.find('e');
  int64_t exponent = DigitsValue(scientific.substr(mark + 2)).value_or(0) + 1;
  uint64_t odd = 0;
  for (const char character : scientific.substr(0, mark)) {
    if (!IsDigit(character)) continue;
    odd = odd * 10 + static_cast<uint64_t>(character - '0');
    --exponent;
  }
  if (exponent < 0) return false;
  odd >>= std::countr_zero(odd);
  for (; exponent > 0 && odd >> significand_bits == 0; --exponent) odd *= 5;
  return exponent == 0 && odd >> significand_bits == 1;
}

template <typename Float>
void AppendFloat(Float value, std::string& out) {
  using Limits = std::numeric_limits<Float>;
  if (std::isnan(value)) {
    out += "NaN";
    return;
  }
  if (std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
    return;
  }

  char text[32];
  if (const int8_t extra_digits = SessionStyle().extra_float_digits; extra_digits < 1) {
    const int digits = std::max(Limits::digits10 + extra_digits, 1);
    out.append(text,
               std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr);
    return;
  }

  const Float magnitude = std::abs(value);
  const auto plain_limit = static_cast<Float>(std::pow(10, Limits::digits10));
  if (magnitude == 0 || (magnitude >= static_cast<Float>(1e-4) && magnitude < plain_limit)) {
    out.append(text, std::to_chars(text, std::end(text), value, std::chars_format::fixed).ptr);
    return;
  }

  // The shortest text may name the value only thanks to ties going to even. PostgreSQL does not
  // rely on that, and prints more digits.
  char* end = std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr;
  auto decimals = std::count_if(text, std::find(text, end, 'e'), IsDigit) - 1;
  while (magnitude > 1 && IsBetweenFloats({text, end}, Limits::digits)) {
    end = std::to_chars(text, std::end(text), value, std::chars_format::scientific,
                        static_cast<int>(++decimals))
              .ptr;
  }
  out.append(text, end);
}

}  // namespace

bool ParseBool(std::string_view text) {
  const std::string_view word = TrimSpaces(text);
  if (Abbreviates(word, "true") || Abbreviates(word, "yes") || Abbreviates(word, "on", 2) ||
      word == "1")
    return true;
  if (Abbreviates(word, "false") || Abbreviates(word, "no") || Abbreviates(word, "off", 2) ||
      word == "0")
    return false;
  ThrowSyntax("boolean", text);
}

int16_t ParseInt16(std::string_view text) { return ParseNumber<int16_t>(text, "smallint"); }
int32_t ParseInt32(std::string_view text) { return ParseNumber<int32_t>(text, "integer"); }
int64_t ParseInt64(std::string_view text) { return ParseNumber<int64_t>(text, "bigint"); }
float ParseFloat32(std::string_view text) { return ParseNumber<float>(text, "real"); }
double ParseFloat64(std::string_view text) { return ParseNumber<double>(text, "double precision"); }

void AppendInteger(int64_t value, std::string& out) {
  char text[std::numeric_limits<int64_t>::digits10 + 2];
  const char* end = std::to_chars(text, std::end(text), value).ptr;
  out.append(text, static_cast<size_t>(end - text));
}

void AppendFloat32(float value, std::string& out) { AppendFloat(value, out); }
void AppendFloat64(double value, std::string& out) { AppendFloat(value, out); }

}  // namespace freshet
