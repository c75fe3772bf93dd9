#include "wire/formats/java_json.h"

#include <utf8proc.h>

#include <cstdint>

#include "sql/types/java_text.h"
#include "wire/formats/json_token.h"

namespace freshet {
namespace {

constexpr uint8_t kLeastFourByteLead = 0xf0;

void AppendCodeUnit(uint32_t unit, std::string& out) {
  out += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789ABCDEF"[(unit >> shift) & 0xf];
}

void AppendAsciiEscape(char character, std::string& out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  const size_t place = kNamed.find(character);
  if (place == std::string_view::npos) return AppendCodeUnit(static_cast<uint8_t>(character), out);
  out += '\\';
  out += "\"\\bfnrt"[place];
}

void AppendQuotedAsJava(std::string_view text, bool splits_astral, std::string& out) {
  const char* at = text.data();
  const char* end = at + text.size();
  out += '"';
  while (true) {
    const char* special = SkipPlainCharacters(at, end);
    out.append(at, static_cast<size_t>(special - at));
    if (special == end) break;
    at = special + 1;
    const auto* lead = reinterpret_cast<const uint8_t*>(special);
    int32_t code_point = 0;
    if (*lead < 0x80) {
      AppendAsciiEscape(*special, out);
    } else if (splits_astral && *lead >= kLeastFourByteLead &&
               utf8proc_iterate(lead, end - special, &code_point) == 4) {
      AppendCodeUnit(0xd800 + ((code_point - 0x10000) >> 10), out);
      AppendCodeUnit(0xdc00 + (code_point & 0x3ff), out);
      at = special + 4;
    } else {
      out += *special;
    }
  }
  out += '"';
}

void AppendCompactContainer(Json container, std::string& out) {
  const bool is_object = container.kind() == JsonKind::kObject;
  out += is_object ? '{' : '[';
  const size_t start = out.size();
  for (JsonCursor cursor(container); cursor.Next();) {
    if (out.size() > start) out += ',';
    if (is_object) {
      AppendCompactJson(cursor.key(), out);
      out += ':';
    }
    AppendCompactJson(cursor.value(), out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

void AppendJavaJsonString(std::string_view text, std::string& out) {
  AppendQuotedAsJava(text, /*splits_astral=*/true, out);
}

void AppendCompactJson(Json value, std::string& out) {
  const JsonKind kind = value.kind();
  const std::string_view text = value.bytes;
  Arena arena;
  if (kind == JsonKind::kArray || kind == JsonKind::kObject) {
    AppendCompactContainer(value, out);
  } else if (kind == JsonKind::kString && text.find('\\') != std::string_view::npos) {
    AppendQuotedAsJava(value.string(arena), /*splits_astral=*/false, out);
  } else if (kind == JsonKind::kNumber && text.find_first_of(".eE") != std::string_view::npos) {
    AppendStrippedJavaDecimal(ParseNumeric(text, arena), out);
  } else {
    out += text == "-0" ? "0" : text;
  }
}

bool EscapeControlCharacters(std::string_view message, std::string& out) {
  out.clear();
  bool in_string = false;
  bool is_escaped = false;
  for (const char character : message) {
    if (in_string && !is_escaped && static_cast<uint8_t>(character) < ' ') {
      AppendAsciiEscape(character, out);
    } else {
      out += character;
    }
    if (character == '"' && !is_escaped) in_string = !in_string;
    is_escaped = character == '\\' && !is_escaped;
  }
  return out.size() > message.size();
}

}  // namespace freshet
