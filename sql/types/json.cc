#include "sql/types/json.h"

#include <fmt/core.h>

#include <cstring>

#include "sql/types/json_lexer.h"

namespace freshet {
namespace {

// Looks at eight bytes at once: subtracting n from each sets the high bit of one that was below n.
size_t UnescapedPrefixSize(std::string_view text) {
  constexpr uint64_t kOnes = ~uint64_t{0} / 0xff;
  size_t size = 0;
  for (uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, text.data() + size, sizeof word);
    const uint64_t borrows =
        (word - kOnes * ' ') | ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes);
    if ((borrows & ~word & kOnes << 7) != 0) break;
  }
  const auto is_plain = [](uint8_t byte) { return byte >= ' ' && byte != '"' && byte != '\\'; };
  while (size < text.size() && is_plain(text[size])) ++size;
  return size;
}

// The functions here trust the text to be valid.

size_t StringSize(std::string_view text) {
  size_t at = 1;
  while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

size_t ContainerSize(std::string_view text) {
  size_t at = 0;
  size_t depth = 0;
  do {
    const char next = text[at];
    if (next == '[' || next == '{') ++depth;
    if (next == ']' || next == '}') --depth;
    at += next == '"' ? StringSize(text.substr(at)) : 1;
  } while (depth > 0);
  return at;
}

bool IsSeparator(char character) {
  return IsJsonSpace(character) || character == ',' || character == ':';
}

bool IsCloser(char character) { return character == ']' || character == '}'; }

void SkipSeparators(std::string_view& text) {
  while (IsSeparator(text[0])) text.remove_prefix(1);
}

// Of a value inside a container.
Json TakeValue(std::string_view& text) {
  size_t size = 0;
  if (text[0] == '"') {
    size = StringSize(text);
  } else if (text[0] == '[' || text[0] == '{') {
    size = ContainerSize(text);
  } else {
    while (!IsSeparator(text[size]) && !IsCloser(text[size])) ++size;
  }
  const Json value = {text.substr(0, size)};
  text.remove_prefix(size);
  SkipSeparators(text);
  return value;
}

}  // namespace

std::string_view JsonKindName(JsonKind kind) {
  constexpr std::string_view kNames[] = {"null", "string", "number", "boolean", "array", "object"};
  return kNames[static_cast<size_t>(kind)];
}

JsonKind Json::kind() const {
  const std::string_view text = trimmed().bytes;
  switch (text.empty() ? 'n' : text[0]) {
    case 'n':
      return JsonKind::kNull;
    case '"':
      return JsonKind::kString;
    case 't':
    case 'f':
      return JsonKind::kBool;
    case '[':
      return JsonKind::kArray;
    case '{':
      return JsonKind::kObject;
    default:
      return JsonKind::kNumber;
  }
}

Json Json::trimmed() const { return {TrimSpaces(bytes)}; }

std::string_view Json::string(Arena& arena) const {
  std::string scratch;
  const std::string_view text = UnescapeJsonString(trimmed().bytes, scratch);
  return scratch.empty() ? text : arena.Copy(text);
}

JsonCursor::JsonCursor(Json container)
    : rest_(container.trimmed().bytes.substr(1)),
      is_object_(container.kind() == JsonKind::kObject) {
  SkipSeparators(rest_);
}

bool JsonCursor::Next() {
  if (IsCloser(rest_[0])) return false;
  if (is_object_) key_ = TakeValue(rest_);
  value_ = TakeValue(rest_);
  return true;
}

void AppendJsonString(std::string_view text, std::string& out) {
  constexpr std::string_view kSpecials = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  while (true) {
    const size_t plain = UnescapedPrefixSize(text);
    out.append(text.data(), plain);
    if (plain == text.size()) break;
    const char character = text[plain];
    text.remove_prefix(plain + 1);
    if (const size_t special = kSpecials.find(character); special < kLetters.size()) {
      out += '\\';
      out += kLetters[special];
    } else {
      out += fmt::format("\\u{:04x}", static_cast<uint8_t>(character));
    }
  }
  out += '"';
}

}  // namespace freshet
