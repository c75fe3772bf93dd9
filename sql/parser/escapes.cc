#include "sql/parser/escapes.h"

#include <charconv>
#include <cstdint>

#include "sql/parser/errors.h"

namespace freshet {
namespace {

struct Digits {
  uint32_t value = 0;
  size_t count = 0;
};

Digits ReadDigits(std::string_view text, size_t most, int base) {
  text = text.substr(0, most);
  Digits digits;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), digits.value, base).ptr;
  digits.count = static_cast<size_t>(end - text.data());
  return digits;
}

void AppendCodePoint(uint32_t code_point, std::string& out) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  int continuations = 1;
  if (code_point >= 0x800) continuations = 2;
  if (code_point >= 0x10000) continuations = 3;
  const uint32_t length_marker = 0xFF80U >> continuations;
  out += static_cast<char>(length_marker | code_point >> (6 * continuations));
  for (int left = continuations - 1; left >= 0; --left) {
    out += static_cast<char>(0x80U | (code_point >> (6 * left) & 0x3FU));
  }
}

bool IsUnicodeEscape(std::string_view text) {
  return text.starts_with("\\u") || text.starts_with("\\U");
}

// Reads \uXXXX or \UXXXXXXXX, and moves `position` past it.
uint32_t ReadCodeUnit(std::string_view sql, size_t& position) {
  const size_t wanted = sql[position + 1] == 'u' ? 4 : 8;
  const Digits digits = ReadDigits(sql.substr(position + 2), wanted, 16);
  if (digits.count != wanted) {
    throw SqlError(SqlState::kInvalidEscapeSequence, "invalid Unicode escape")
        .WithHint("Unicode escapes must be \\uXXXX or \\UXXXXXXXX.")
        .At(position);
  }
  position += 2 + wanted;
  return digits.value;
}

bool IsHighSurrogate(uint32_t unit) { return unit >= 0xD800 && unit <= 0xDBFF; }
bool IsLowSurrogate(uint32_t unit) { return unit >= 0xDC00 && unit <= 0xDFFF; }

size_t ReadUnicodeEscape(std::string_view sql, size_t start, std::string& out) {
  size_t end = start;
  uint32_t code_point = ReadCodeUnit(sql, end);
  if (IsHighSurrogate(code_point) && IsUnicodeEscape(sql.substr(end))) {
    const uint32_t low = ReadCodeUnit(sql, end);
    if (IsLowSurrogate(low)) code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (low & 0x3FF);
  }
  const std::string_view written = sql.substr(start, end - start);
  if (IsHighSurrogate(code_point) || IsLowSurrogate(code_point)) {
    throw SyntaxErrorNear("invalid Unicode surrogate pair", written, start);
  }
  if (code_point == 0 || code_point > 0x10FFFF) {
    throw SyntaxErrorNear("invalid Unicode escape value", written, start);
  }
  AppendCodePoint(code_point, out);
  return end;
}

}  // namespace

size_t ReadEscape(std::string_view sql, size_t position, std::string& out) {
  if (IsUnicodeEscape(sql.substr(position))) return ReadUnicodeEscape(sql, position, out);
  const std::string_view rest = sql.substr(position + 1);
  if (rest.empty()) return sql.size();

  if (const Digits octal = ReadDigits(rest, 3, 8); octal.count > 0) {
    out += static_cast<char>(octal.value);
    return position + 1 + octal.count;
  }
  if (const Digits hex = ReadDigits(rest.substr(1), 2, 16); rest[0] == 'x' && hex.count > 0) {
    out += static_cast<char>(hex.value);
    return position + 2 + hex.count;
  }
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kControls = "\b\f\n\r\t";
  const size_t control = kLetters.find(rest[0]);
  out += control == std::string_view::npos ? rest[0] : kControls[control];
  return position + 2;
}

}  // namespace freshet
