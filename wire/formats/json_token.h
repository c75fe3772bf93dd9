// JSON's values as they stand in a message, and the grammar of the scalar ones. Nothing here reads
// past the end that it is given.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace freshet {

struct JsonValue {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInteger,  // Digits alone, and few enough that `integer` holds them.
    kNumber,
    kString,
    kEscapedString,
    kNested,  // An object or array.
  };

  bool is_string() const { return kind == Kind::kString || kind == Kind::kEscapedString; }
  bool is_number() const { return kind == Kind::kInteger || kind == Kind::kNumber; }
  std::string_view unquoted() const { return {text.data() + 1, text.size() - 2}; }

  Kind kind = Kind::kNull;
  std::string_view text;  // As written, with a string's quotes.
  int64_t integer = 0;
};

// Appends the characters that the inside of a scanned string stands for. False if it has half of a
// surrogate pair, which is valid JSON but no character.
bool AppendUnescaped(std::string_view escaped, std::string& out);

// The scanners start at `at`, which is before `end`. They return where the value ends, or null if
// it is malformed, and leave what follows it to the caller.

// For a string with escapes or characters beyond ASCII, of which the first is at `special`.
const char* ScanSpecialString(const char* at, const char* special, const char* end,
                              JsonValue& value);
const char* ScanFractionAndExponent(const char* at, const char* end);
const char* ScanKeyword(const char* at, const char* end, JsonValue& value);

// The first quote, backslash, control character or byte beyond ASCII, or else `end`.
inline const char* SkipPlainCharacters(const char* at, const char* end) {
#if defined(__SSE2__)
  constexpr ptrdiff_t kWidth = sizeof(__m128i);
  if (end - at >= kWidth) {
    const auto specials = [](const char* block) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block));
      const __m128i quotes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
      const __m128i backslashes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
      const __m128i others = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '));  // Bytes are signed here.
      return static_cast<unsigned>(
          _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(quotes, backslashes), others)));
    };
    const char* last = end - kWidth;
    for (; at < last; at += kWidth) {
      if (const unsigned found = specials(at)) return at + std::countr_zero(found);
    }
    const unsigned found = specials(last);  // It overlaps bytes that are known to be plain.
    return found != 0 ? last + std::countr_zero(found) : end;
  }
#endif
  while (at < end && *at != '"' && *at != '\\' && static_cast<signed char>(*at) >= ' ') ++at;
  return at;
}

inline const char* ScanString(const char* at, const char* end, JsonValue& value) {
  const char* stop = SkipPlainCharacters(at + 1, end);
  if (stop == end || *stop != '"') [[unlikely]]
    return ScanSpecialString(at, stop, end, value);
  value.kind = JsonValue::Kind::kString;
  value.text = {at, stop + 1};
  return stop + 1;
}

inline bool IsJsonDigit(char character) { return character >= '0' && character <= '9'; }

inline const char* ScanNumber(const char* at, const char* end, JsonValue& value) {
  constexpr ptrdiff_t kSafeDigits = 18;
  const bool negative = *at == '-';
  const char* digits = negative ? at + 1 : at;
  const char* next = digits;
  uint64_t magnitude = 0;
  for (; next < end && IsJsonDigit(*next); ++next)
    magnitude = magnitude * 10 + static_cast<uint64_t>(*next - '0');
  if (next == digits || (*digits == '0' && next - digits > 1)) return nullptr;

  value.kind = next - digits <= kSafeDigits ? JsonValue::Kind::kInteger : JsonValue::Kind::kNumber;
  value.integer = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  if (next < end && (*next == '.' || *next == 'e' || *next == 'E')) {
    value.kind = JsonValue::Kind::kNumber;
    next = ScanFractionAndExponent(next, end);
    if (next == nullptr) return nullptr;
  }
  value.text = {at, next};
  return next;
}

inline const char* ScanScalar(const char* at, const char* end, JsonValue& value) {
  if (*at == '"') return ScanString(at, end, value);
  if (*at <= '9') return ScanNumber(at, end, value);
  return ScanKeyword(at, end, value);
}

}  // namespace freshet
