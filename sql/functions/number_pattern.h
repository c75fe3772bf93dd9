// The patterns of to_char and to_number for numbers, such as 'FM9,990.00'.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

enum class NumberField : uint8_t {
  kLiteral,
  kDigit,         // 9
  kZeroDigit,     // 0
  kPoint,         // . and D
  kGroup,         // , and G
  kCurrency,      // L, which is a space under the C locale
  kMinus,         // MI
  kPlus,          // PL
  kSign,          // SG
  kRoman,         // RN
  kOrdinal,       // TH
  kAnchoredSign,  // S. It and those below act on the whole pattern, and not at their place.
  kBrackets,      // PR
  kFillMode,      // FM
  kShift,         // V
  kScientific,    // EEEE
  kBlank,         // B
  kIgnored,       // C and SP
};

struct NumberPatternItem {
  NumberField field;
  std::string text;  // A literal's, or the keyword as it was written.
};

struct NumberPattern {
  explicit NumberPattern(std::string_view pattern);  // Throws 42601 if its parts conflict.

  bool Has(NumberField field) const { return (fields >> static_cast<int>(field) & 1) != 0; }

  std::vector<NumberPatternItem> items;
  uint32_t fields = 0;  // A bit for each that occurs.

  // Digits before the point, after it, and after V.
  int32_t whole_digits = 0;
  int32_t decimals = 0;
  int32_t shifted_digits = 0;

  std::optional<int32_t> first_zero;  // The place of the first 0 before the point.
  int32_t digits_to_last_zero = 0;
  bool sign_trails = false;  // Whether S follows the digits.
};

}  // namespace freshet
