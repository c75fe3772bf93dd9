#include "sql/types/catalog_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr std::string_view kPrivilegeLetters = "arwdDxtXUCTcsA";

bool IsOctalEscape(std::string_view text) {
  const auto is_octal = [](char digit) { return digit >= '0' && digit <= '7'; };
  return text.size() == 4 && text[0] == '\\' && std::ranges::all_of(text.substr(1), is_octal);
}

// The place of `mark`, outside double quotes.
size_t FindUnquoted(std::string_view text, char mark) {
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') is_quoted = !is_quoted;
    if (text[i] == mark && !is_quoted) return i;
  }
  return std::string_view::npos;
}

template <typename T, typename Parse>
std::vector<T> ParseWords(std::string_view text, Parse parse) {
  std::vector<T> elements;
  for (text = TrimSpaces(text); !text.empty();) {
    const auto length = static_cast<size_t>(std::ranges::find_if(text, IsSpace) - text.begin());
    elements.push_back(parse(text.substr(0, length)));
    text = TrimSpaces(text.substr(length));
  }
  return elements;
}

}  // namespace

Oid ParseOid(std::string_view text) {
  std::string_view digits = TrimSpaces(text);
  if (digits.size() > 1 && digits[0] == '+' && IsDigit(digits[1])) digits.remove_prefix(1);
  int64_t number = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number);
  if (error == std::errc::invalid_argument || end != last) {
    throw SqlError(SqlState::kInvalidTextRepresentation,
                   fmt::format("invalid input syntax for type oid: \"{}\"", text));
  }
  if (error != std::errc() ||
      !(std::in_range<uint32_t>(number) || std::in_range<int32_t>(number))) {
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   fmt::format("value \"{}\" is out of range for type oid", text));
  }
  return Oid(static_cast<uint32_t>(number));
}

ByteChar ParseByteChar(std::string_view text) {
  if (!IsOctalEscape(text)) return MakeByteChar(text.empty() ? '\0' : text[0]);
  int byte = 0;
  for (const char digit : text.substr(1)) byte = byte * 8 + (digit - '0');
  return MakeByteChar(static_cast<char>(byte));
}

void AppendByteChar(ByteChar value, std::string& out) {
  const auto byte = static_cast<uint8_t>(value.bytes.empty() ? '\0' : value.bytes[0]);
  if (byte < 0x80) {
    out += value.bytes;
  } else {
    out += fmt::format("\\{:03o}", byte);
  }
}

AclItem ParseAclItem(std::string_view text, Arena& arena) {
  const size_t equals = FindUnquoted(text, '=');
  if (equals == std::string_view::npos)
    throw SqlError(SqlState::kInvalidTextRepresentation, "missing \"=\" sign");
  const std::string_view rest = text.substr(equals + 1);
  for (const char letter : rest.substr(0, rest.find('/'))) {
    if (letter == '*' || kPrivilegeLetters.find(letter) != std::string_view::npos) continue;
    throw SqlError(SqlState::kInvalidTextRepresentation,
                   fmt::format("invalid mode character: must be one of \"{}\"", kPrivilegeLetters));
  }
  return {arena.Copy(text)};
}

std::string_view ParseReg(std::string_view text, Arena& arena) {
  if (text == "-") return MakeRegBytes(0, {}, arena);
  if (text.empty()) throw SqlError(SqlState::kInvalidName, "invalid name syntax");
  if (std::ranges::all_of(text, IsDigit)) return MakeRegBytes(ParseOid(text).value(), {}, arena);
  return MakeRegBytes(0, text, arena);
}

void AppendReg(std::string_view bytes, std::string& out) {
  if (!NameOfReg(bytes).empty()) {
    out += NameOfReg(bytes);
  } else if (OidOfReg(bytes) == 0) {
    out += '-';
  } else {
    AppendInteger(OidOfReg(bytes), out);
  }
}

Array ParseVector(std::string_view text, Type type, Arena& arena) {
  if (type == Int2VectorType()) return MakeInt2Vector(ParseWords<int16_t>(text, ParseInt16), arena);
  const auto parse = [](std::string_view word) { return ParseOid(word).value(); };
  return MakeOidVector(ParseWords<uint32_t>(text, parse), arena);
}

void AppendVector(Type type, Array vector, std::string& out) {
  const CellList elements = vector.elements();
  for (size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) out += ' ';
    if (const Cell element = elements[i]) AppendCellText(ElementType(type), *element, out);
  }
}

}  // namespace freshet
