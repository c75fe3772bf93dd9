// What the parsers of values share: ASCII character classes, and a cursor over text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace freshet {

inline bool IsDigit(char character) { return character >= '0' && character <= '9'; }
inline bool IsSpace(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}
inline char ToLower(char character) {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character | 0x20) : character;
}
inline bool IsLetter(char character) {
  return ToLower(character) >= 'a' && ToLower(character) <= 'z';
}

// -1 for what is no hexadecimal digit.
inline int HexDigitValue(char character) {
  if (IsDigit(character)) return character - '0';
  const char letter = ToLower(character);
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

inline bool EqualsIgnoringCase(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](char left, char right) { return ToLower(left) == right; });
}

inline std::string_view TrimSpaces(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Nothing if there are no digits, or too many.
inline std::optional<int64_t> DigitsValue(std::string_view digits) {
  int64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc())
    return std::nullopt;
  return value;
}

class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  char Peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  void Skip(size_t count) { rest_.remove_prefix(count); }

  bool Take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    Skip(1);
    return true;
  }

  template <typename Predicate>
  std::string_view TakeWhile(Predicate accepts) {
    size_t count = 0;
    while (count < rest_.size() && accepts(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    Skip(count);
    return taken;
  }

  std::string_view TakeDigits() { return TakeWhile(IsDigit); }

  // Takes a sign if there is one, and says whether it was a minus.
  bool TakeSign() { return !Take('+') && Take('-'); }

  // Takes a point and any digits after it, or gives 0 when no point comes next.
  double TakeFraction() {
    const char* point = rest_.data();
    double fraction = 0;
    if (Take('.') && !TakeDigits().empty()) std::from_chars(point, rest_.data(), fraction);
    return fraction;
  }

 private:
  std::string_view rest_;
};

}  // namespace freshet
