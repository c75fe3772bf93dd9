#include "sql/types/byte_strings.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/cell.h"
#include "sql/types/output_style.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

// White space between encoded digits. It is less than IsSpace takes.
bool IsGap(char character) {
  return character == ' ' || character == '\n' || character == '\t' || character == '\r';
}

[[noreturn]] void ThrowBadEncoding(std::string message) {
  throw SqlError(SqlState::kInvalidParameterValue, std::move(message));
}

int TakeHexDigit(TextScanner& scanner) {
  if (scanner.done()) ThrowBadEncoding("invalid hexadecimal data: odd number of digits");
  const int digit = HexDigitValue(scanner.Peek());
  if (digit < 0) {
    ThrowBadEncoding(
        fmt::format("invalid hexadecimal digit: \"{}\"", FirstCharacters(scanner.rest(), 1)));
  }
  scanner.Skip(1);
  return digit;
}

// What follows a backslash.
char TakeEscapedByte(TextScanner& scanner) {
  if (scanner.Take('\\')) return '\\';
  int byte = 0;
  for (const char greatest : {'3', '7', '7'}) {
    if (scanner.Peek() < '0' || scanner.Peek() > greatest)
      throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input syntax for type bytea");
    byte = byte * 8 + (scanner.Peek() - '0');
    scanner.Skip(1);
  }
  return static_cast<char>(byte);
}

uint32_t Base64DigitValue(std::string_view rest) {
  const char digit = rest[0];
  if (digit >= 'A' && digit <= 'Z') return static_cast<uint32_t>(digit - 'A');
  if (digit >= 'a' && digit <= 'z') return static_cast<uint32_t>(digit - 'a' + 26);
  if (IsDigit(digit)) return static_cast<uint32_t>(digit - '0' + 52);
  if (digit == '+') return 62;
  if (digit == '/') return 63;
  ThrowBadEncoding(fmt::format("invalid symbol \"{}\" found while decoding base64 sequence",
                               FirstCharacters(rest, 1)));
}

Bytea Finish(const char* start, const char* end) {
  const auto size = static_cast<size_t>(end - start);
  CheckValueSize(size);
  return {{start, size}};
}

}  // namespace

Char FitChar(std::string_view text, int32_t modifier, bool is_explicit, Arena& arena) {
  if (modifier < 0) return {text};
  const std::string_view kept = TruncateVarchar(text, modifier);
  if (!is_explicit && text.find_first_not_of(' ', kept.size()) != std::string_view::npos) {
    throw SqlError(SqlState::kStringDataRightTruncation,
                   "value too long for type " + TypeName({TypeId::kChar, modifier}));
  }
  const size_t padding = static_cast<size_t>(VarcharLength(modifier)) - CountCharacters(kept);
  if (padding == 0) return {kept};
  char* padded = arena.Allocate(kept.size() + padding);
  std::fill_n(std::ranges::copy(kept, padded).out, padding, ' ');
  return {{padded, kept.size() + padding}};
}

Bytea ParseBytea(std::string_view text, Arena& arena) {
  return text.starts_with("\\x") ? DecodeHex(text.substr(2), arena) : DecodeEscapes(text, arena);
}

void AppendBytea(Bytea value, std::string& out) {
  if (!SessionStyle().escaped_bytea) {
    out += "\\x";
    return AppendHex(value.bytes, out);
  }
  for (const char byte : value.bytes) {
    if (byte < ' ' || byte > '~') {
      out += fmt::format("\\{:03o}", static_cast<uint8_t>(byte));
    } else {
      out.append(byte == '\\' ? 2 : 1, byte);
    }
  }
}

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    out += kDigits[static_cast<uint8_t>(byte) >> 4];
    out += kDigits[static_cast<uint8_t>(byte) & 0xfU];
  }
}

Bytea DecodeHex(std::string_view text, Arena& arena) {
  char* const start = arena.Allocate(text.size() / 2);
  char* out = start;
  TextScanner scanner(text);
  for (scanner.TakeWhile(IsGap); !scanner.done(); scanner.TakeWhile(IsGap)) {
    const int high = TakeHexDigit(scanner);
    const int low = TakeHexDigit(scanner);
    *out++ = static_cast<char>(high << 4 | low);
  }
  return Finish(start, out);
}

Bytea DecodeEscapes(std::string_view text, Arena& arena) {
  char* const start = arena.Allocate(text.size());
  char* out = start;
  for (TextScanner scanner(text); !scanner.done();) {
    const char next = scanner.Peek();
    scanner.Skip(1);
    *out++ = next == '\\' ? TakeEscapedByte(scanner) : next;
  }
  return Finish(start, out);
}

Bytea DecodeBase64(std::string_view text, Arena& arena) {
  char* const start = arena.Allocate(text.size() / 4 * 3);
  char* out = start;
  uint32_t group = 0;
  int digits = 0;
  int group_bytes = 3;  // Fewer from the first padding on.
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsGap(text[i])) continue;
    if (text[i] == '=' && group_bytes == 3) {
      if (digits < 2) ThrowBadEncoding("unexpected \"=\" while decoding base64 sequence");
      group_bytes = digits - 1;
    }
    group = group << 6 | (text[i] == '=' ? 0 : Base64DigitValue(text.substr(i)));
    if (++digits < 4) continue;
    for (int byte = 0; byte < group_bytes; ++byte)
      *out++ = static_cast<char>(group >> (16 - 8 * byte));
    digits = 0;
  }
  if (digits != 0) {
    throw SqlError(SqlState::kInvalidParameterValue, "invalid base64 end sequence")
        .WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.");
  }
  return Finish(start, out);
}

// A hyphen may follow any group of four digits, and braces may enclose it all.
Uuid ParseUuid(std::string_view text, Arena& arena) {
  const auto syntax_error = [text] {
    return SqlError(SqlState::kInvalidTextRepresentation,
                    fmt::format("invalid input syntax for type uuid: \"{}\"", text));
  };
  char bytes[kUuidBytes];
  TextScanner scanner(text);
  const bool in_braces = scanner.Take('{');
  for (size_t i = 0; i < kUuidBytes; ++i) {
    if (i > 0 && i % 2 == 0) scanner.Take('-');
    const int high = HexDigitValue(scanner.Peek());
    const int low = HexDigitValue(scanner.Peek(1));
    if (high < 0 || low < 0) throw syntax_error();
    bytes[i] = static_cast<char>(high << 4 | low);
    scanner.Skip(2);
  }
  if ((in_braces && !scanner.Take('}')) || !scanner.done()) throw syntax_error();
  return {arena.Copy({bytes, kUuidBytes})};
}

void AppendUuid(Uuid value, std::string& out) {
  for (size_t i = 0; i < value.bytes.size(); i += 2) {
    if (i >= 4 && i <= 10) out += '-';
    AppendHex(value.bytes.substr(i, 2), out);
  }
}

}  // namespace freshet
