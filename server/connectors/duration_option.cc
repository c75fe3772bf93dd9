#include "server/connectors/duration_option.h"

#include <optional>
#include <utility>

#include "server/connectors/options.h"
#include "sql/types/text_scanner.h"

namespace freshet {

int64_t DurationOptionMillis(std::string_view option, const std::string& text) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"", 1},           {"ms", 1},          {"milli", 1},     {"millisecond", 1},
      {"s", 1000},       {"sec", 1000},      {"second", 1000}, {"m", 60'000},
      {"min", 60'000},   {"minute", 60'000}, {"h", 3'600'000}, {"hour", 3'600'000},
      {"d", 86'400'000}, {"day", 86'400'000}};
  TextScanner in(TrimSpaces(text));
  const std::optional<int64_t> count = DigitsValue(in.TakeDigits());
  std::string_view word = TrimSpaces(in.rest());
  if (word.size() > 2 && ToLower(word.back()) == 's') word.remove_suffix(1);
  for (const auto& [unit, unit_millis] : kUnits) {
    int64_t millis = 0;
    if (count && EqualsIgnoringCase(word, unit) &&
        !__builtin_mul_overflow(*count, unit_millis, &millis))
      return millis;
  }
  throw InvalidOptionValue(option, text).WithHint("Give a whole number and a unit, as in '10 s'.");
}

}  // namespace freshet
