#include "wire/formats/json_token.h"

#include <utf8proc.h>

#include <array>
#include <charconv>
#include <optional>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

// The letters that may follow a backslash, apart from u, and what each stands for.
constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedCharacters = "\"\\/\b\f\n\r\t";

constexpr size_t kUnitEscapeBytes = 6;

// The UTF-16 code unit of the \uXXXX that `text` starts with.
std::optional<uint16_t> LeadingCodeUnit(std::string_view text) {
  if (text.size() < kUnitEscapeBytes || !text.starts_with("\\u")) return std::nullopt;
  const char* end = text.data() + kUnitEscapeBytes;
  uint16_t unit = 0;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

bool IsHighSurrogate(int32_t unit) { return unit >= 0xd800 && unit <= 0xdbff; }
bool IsLowSurrogate(int32_t unit) { return unit >= 0xdc00 && unit <= 0xdfff; }

// Takes the escape or pair of escapes that `text` starts with.
std::optional<int32_t> TakeCodePoint(std::string_view& text) {
  const int32_t first = LeadingCodeUnit(text).value_or(0);
  text.remove_prefix(kUnitEscapeBytes);
  if (IsLowSurrogate(first)) return std::nullopt;
  if (!IsHighSurrogate(first)) return first;

  const int32_t second = LeadingCodeUnit(text).value_or(0);
  if (!IsLowSurrogate(second)) return std::nullopt;
  text.remove_prefix(kUnitEscapeBytes);
  return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

const char* SkipEscape(const char* at, const char* end) {
  if (end - at >= 2 && kEscapeLetters.find(at[1]) != std::string_view::npos) return at + 2;
  return LeadingCodeUnit({at, end}) ? at + kUnitEscapeBytes : nullptr;
}

// Null unless there is at least one.
const char* SkipDigits(const char* at, const char* end) {
  const char* next = at;
  while (next < end && IsJsonDigit(*next)) ++next;
  return next == at ? nullptr : next;
}

}  // namespace

bool AppendUnescaped(std::string_view escaped, std::string& out) {
  while (true) {
    const size_t backslash = escaped.find('\\');
    out += escaped.substr(0, backslash);
    if (backslash == std::string_view::npos) return true;
    escaped.remove_prefix(backslash);

    if (escaped[1] != 'u') {
      out += kEscapedCharacters[kEscapeLetters.find(escaped[1])];
      escaped.remove_prefix(2);
      continue;
    }
    const std::optional<int32_t> code_point = TakeCodePoint(escaped);
    if (!code_point) return false;
    std::array<uint8_t, 4> bytes{};
    out.append(bytes.data(), bytes.data() + utf8proc_encode_char(*code_point, bytes.data()));
  }
}

const char* ScanSpecialString(const char* at, const char* special, const char* end,
                              JsonValue& value) {
  bool escaped = false;
  bool beyond_ascii = false;
  const char* next = special;
  while (next < end && *next != '"') {
    if (*next == '\\') {
      escaped = true;
      next = SkipEscape(next, end);
      if (next == nullptr) return nullptr;
    } else if (static_cast<signed char>(*next) < 0) {
      beyond_ascii = true;
      while (next < end && static_cast<signed char>(*next) < 0) ++next;
    } else {
      return nullptr;  // A control character.
    }
    next = SkipPlainCharacters(next, end);
  }
  if (next == end || (beyond_ascii && !IsValidText({special, next}))) return nullptr;
  value.kind = escaped ? JsonValue::Kind::kEscapedString : JsonValue::Kind::kString;
  value.text = {at, next + 1};
  return next + 1;
}

const char* ScanFractionAndExponent(const char* at, const char* end) {
  if (*at == '.') at = SkipDigits(at + 1, end);
  if (at == nullptr || at == end || (*at != 'e' && *at != 'E')) return at;
  ++at;
  if (at < end && (*at == '+' || *at == '-')) ++at;
  return SkipDigits(at, end);
}

const char* ScanKeyword(const char* at, const char* end, JsonValue& value) {
  for (const std::string_view keyword : {"null", "true", "false"}) {
    if (!std::string_view(at, end).starts_with(keyword)) continue;
    value.kind = *at == 'n' ? JsonValue::Kind::kNull : JsonValue::Kind::kBoolean;
    value.text = {at, keyword.size()};
    return at + keyword.size();
  }
  return nullptr;
}

}  // namespace freshet
