#include "sql/functions/number_pattern.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "sql/functions/format_pattern.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using Text = std::string_view;
using enum NumberField;

// Each comes before any other that it starts with.
constexpr std::pair<Text, NumberField> kKeywords[] = {
    {"9", kDigit},  {"0", kZeroDigit},     {".", kPoint},     {"D", kPoint},
    {",", kGroup},  {"G", kGroup},         {"L", kCurrency},  {"MI", kMinus},
    {"PL", kPlus},  {"SG", kSign},         {"SP", kIgnored},  {"S", kAnchoredSign},
    {"RN", kRoman}, {"TH", kOrdinal},      {"PR", kBrackets}, {"FM", kFillMode},
    {"V", kShift},  {"EEEE", kScientific}, {"B", kBlank},     {"C", kIgnored},
};

NumberPatternItem TakeItem(Text& pattern) {
  const Text start = pattern;
  for (const auto& [name, field] : kKeywords) {
    if (TakeKeyword(pattern, name)) return {field, std::string(start.substr(0, name.size()))};
  }
  return {kLiteral, TakeLiteral(pattern)};
}

void CheckCanFollow(const NumberPattern& pattern, NumberField field) {
  const auto forbid = [&](NumberField later, std::initializer_list<NumberField> earlier,
                          const char* message) {
    const auto occurs = [&](NumberField other) { return pattern.Has(other); };
    if (field == later && std::ranges::any_of(earlier, occurs))
      throw SqlError(SqlState::kSyntaxError, message);
  };
  forbid(kScientific, {kScientific}, R"(cannot use "EEEE" twice)");
  if (field != kLiteral) forbid(field, {kScientific}, R"("EEEE" must be the last pattern used)");
  forbid(kScientific,
         {kFillMode, kAnchoredSign, kBrackets, kMinus, kPlus, kSign, kRoman, kShift, kBlank},
         R"("EEEE" is incompatible with other formats)");
  forbid(kDigit, {kBrackets}, R"("9" must be ahead of "PR")");
  forbid(kZeroDigit, {kBrackets}, R"("0" must be ahead of "PR")");
  forbid(kPoint, {kPoint}, "multiple decimal points");
  forbid(kPoint, {kShift}, R"(cannot use "V" and decimal point together)");
  forbid(kShift, {kPoint}, R"(cannot use "V" and decimal point together)");
  forbid(kAnchoredSign, {kAnchoredSign}, R"(cannot use "S" twice)");
  forbid(kAnchoredSign, {kPlus, kMinus, kSign, kBrackets},
         R"(cannot use "S" and "PL"/"MI"/"SG"/"PR" together)");
  forbid(kMinus, {kAnchoredSign}, R"(cannot use "S" and "MI" together)");
  forbid(kPlus, {kAnchoredSign}, R"(cannot use "S" and "PL" together)");
  forbid(kSign, {kAnchoredSign}, R"(cannot use "S" and "SG" together)");
  forbid(kBrackets, {kAnchoredSign, kPlus, kMinus, kSign},
         R"(cannot use "PR" and "S"/"PL"/"MI"/"SG" together)");
}

void CountDigit(NumberPattern& pattern, bool is_zero) {
  if (is_zero && !pattern.first_zero && !pattern.Has(kPoint))
    pattern.first_zero = pattern.whole_digits;
  if (!is_zero && pattern.Has(kShift)) {
    ++pattern.shifted_digits;
  } else if (pattern.Has(kPoint)) {
    ++pattern.decimals;
  } else {
    ++pattern.whole_digits;
    pattern.sign_trails = false;
  }
  if (is_zero) pattern.digits_to_last_zero = pattern.whole_digits + pattern.decimals;
}

}  // namespace

NumberPattern::NumberPattern(std::string_view pattern) {
  CheckFormatPatternSize(pattern);
  while (!pattern.empty()) {
    const NumberField field = items.emplace_back(TakeItem(pattern)).field;
    CheckCanFollow(*this, field);
    if (field == kDigit || field == kZeroDigit) CountDigit(*this, field == kZeroDigit);
    if (field == kAnchoredSign) sign_trails = true;
    fields |= uint32_t{1} << static_cast<int>(field);
  }
  if (shifted_digits > 0) sign_trails = false;
}

}  // namespace freshet
