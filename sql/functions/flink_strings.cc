// Flink's functions of strings, where they differ from PostgreSQL's. Positions count characters.

#include <utf8proc.h>

#include <algorithm>
#include <iterator>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_kernel.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;

int64_t Length(Text text) { return static_cast<int64_t>(CountCharacters(text)); }

Text Left(Text text, int64_t count) noexcept {
  return FirstCharacters(text, std::max<int64_t>(count, 0));
}
Text Drop(Text text, int64_t count) { return text.substr(Left(text, count).size()); }
Text Right(Text text, int64_t count) noexcept {
  return count <= 0 ? "" : Drop(text, Length(text) - count);
}

MaybeText Substring(Text text, int64_t start, int64_t count) noexcept {
  if (count < 0) return std::nullopt;
  if (start >= 0) return Left(Drop(text, start - 1), count);
  const int64_t before = Length(text) + start;
  return before < 0 ? "" : Left(Drop(text, before), count);
}

// Flink leaves out the rest of the string if nothing is to be replaced.
Text Overlay(Text text, Text part, int64_t start, int64_t count, Arena& arena) {
  if (start <= 0 || start > Length(text)) return text;
  std::string& result = ResultBuffer();
  result.append(Left(text, start - 1)).append(part);
  if (count > 0) result += Drop(Drop(text, start - 1), count);
  return KeepResult(result, arena);
}

Text OverlayWhole(Text text, Text part, int64_t start, Arena& arena) {
  return Overlay(text, part, start, Length(part), arena);
}

int32_t Locate(Text part, Text text, int64_t start) noexcept {
  if (part.empty()) return 1;
  const size_t at = text.find(part, start > 1 ? Left(text, start - 1).size() : 0);
  return at == Text::npos ? 0 : static_cast<int32_t>(Length(text.substr(0, at)) + 1);
}

bool EndsWith(Text text, Text suffix) noexcept { return text.ends_with(suffix); }

// An empty string is found around every character.
Text Surround(Text text, Text filler, Arena& arena) {
  CheckResultSize(text.size() + (CountCharacters(text) + 1) * filler.size());
  std::string& result = ResultBuffer().append(filler);
  while (!text.empty()) result.append(TakeCharacter(text)).append(filler);
  return KeepResult(result, arena);
}

Text Replace(Text text, Text from, Text to, Arena& arena) {
  if (from.empty()) return Surround(text, to, arena);
  size_t at = text.find(from);
  if (at == Text::npos) return text;
  std::string& result = ResultBuffer();
  for (; at != Text::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    CheckResultSize(result.size());
    text.remove_prefix(at + from.size());
  }
  return KeepResult(result.append(text), arena);
}

// Without a separator, any white space is one.
MaybeText SplitIndex(Text text, Text separator, int64_t index) noexcept {
  if (text.empty() || index < 0) return std::nullopt;
  for (;; --index) {
    const size_t end = separator.empty()       ? text.find_first_of(" \t\n\v\f\r")
                       : separator.size() == 1 ? text.find(separator[0])
                                               : text.find(separator);
    if (index == 0) return text.substr(0, end);
    if (end == Text::npos) return std::nullopt;
    text.remove_prefix(end + std::max<size_t>(separator.size(), 1));
  }
}

ArrayOf<Text> Split(Text text, Text separator, Arena& arena, Scratch<CellListBuilder>& parts) {
  if (separator.empty()) {
    while (!text.empty()) parts.Add(TakeCharacter(text));
  } else if (!text.empty()) {
    for (size_t at = text.find(separator); at != Text::npos; at = text.find(separator)) {
      parts.Add(text.substr(0, at));
      text.remove_prefix(at + separator.size());
    }
    parts.Add(text);
  }
  return MakeArray(parts, arena);
}

// The first byte, with its sign.
int32_t Ascii(Text text) noexcept { return text.empty() ? 0 : static_cast<int8_t>(text[0]); }

Text Chr(int64_t code, Arena& arena) {
  if (code < 0) return "";
  std::string& result = ResultBuffer();
  AppendCharacter(static_cast<char32_t>(code & 0xff), result);
  CheckValidText(result);
  return arena.Copy(result);
}

bool IsAscii(Text text) {
  char bits = 0;
  for (const char byte : text) bits = static_cast<char>(bits | byte);
  return (bits & 0x80) == 0;
}

Text ChangeAsciiCase(Text text, bool to_upper, Arena& arena) {
  char* result = arena.Allocate(text.size());
  for (size_t i = 0; i < text.size(); ++i)
    result[i] = to_upper ? ToAsciiUpper(text[i]) : ToAsciiLower(text[i]);
  return {result, text.size()};
}

utf8proc_int32_t TakeCodePoint(Text& text) {
  return static_cast<utf8proc_int32_t>(FirstCodePoint(TakeCharacter(text)));
}

bool StartsWithLetter(Text text) {
  const utf8proc_category_t category = utf8proc_category(TakeCodePoint(text));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

// A small letter that has no capital of its own, such as ß, has those of the letters it folds to.
Text Upper(Text text, Arena& arena) {
  if (IsAscii(text)) return ChangeAsciiCase(text, /*to_upper=*/true, arena);
  std::string& result = ResultBuffer();
  while (!text.empty()) {
    const utf8proc_int32_t character = TakeCodePoint(text);
    utf8proc_int32_t folded[4];
    int unused = 0;
    const utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, std::ssize(folded), UTF8PROC_CASEFOLD, &unused);
    if (count <= 1 || count > std::ssize(folded) ||
        utf8proc_category(character) == UTF8PROC_CATEGORY_LU) {
      AppendCharacter(utf8proc_toupper(character), result);
      continue;
    }
    for (int i = 0; i < count; ++i) AppendCharacter(utf8proc_toupper(folded[i]), result);
  }
  return KeepResult(result, arena);
}

Text Lower(Text text, Arena& arena) {
  if (IsAscii(text)) return ChangeAsciiCase(text, /*to_upper=*/false, arena);
  std::string& result = ResultBuffer();
  for (Text previous; !text.empty();) {
    const Text character = TakeCharacter(text);
    if (character == "\u0130") {
      result += "i\u0307";
    } else if (character == "\u03a3" && StartsWithLetter(previous) && !StartsWithLetter(text)) {
      result += "\u03c2";  // The sigma that ends a word.
    } else {
      AppendCharacter(utf8proc_tolower(static_cast<int32_t>(FirstCodePoint(character))), result);
    }
    previous = character;
  }
  return KeepResult(result, arena);
}

// These three are false for NULL.
bool IsAllDigits(MaybeText text) noexcept {
  return text && !text->empty() && std::ranges::all_of(*text, IsDigit);
}

bool IsAllLetters(MaybeText text) noexcept {
  Text rest = text.value_or("");
  if (rest.empty()) return false;
  while (StartsWithLetter(rest)) TakeCharacter(rest);
  return rest.empty();
}

bool IsDecimal(MaybeText text) noexcept { return text && ReadFlinkDouble(*text); }

}  // namespace

void RegisterFlinkStrings(FunctionRegistry& registry) {
  for (const Text name : {"substring", "substr"})
    AddFlink<Substring>(registry, name).Defaults({"2147483647"});
  AddFlink<Left>(registry, "left");
  AddFlink<Right>(registry, "right");
  AddFlink<Overlay>(registry, "overlay");
  AddFlink<OverlayWhole>(registry, "overlay");
  AddFlink<Locate>(registry, "locate").Defaults({"1"});
  AddFlink<EndsWith>(registry, "endswith");
  registry.AddAs<EndsWith>("flink.endswith", {TypeId::kBytea, TypeId::kBytea}, TypeId::kBool)
      .Internal();
  AddFlink<Replace>(registry, "replace");
  AddFlink<SplitIndex>(registry, "split_index");
  AddFlink<Split>(registry, "split");
  AddFlink<Ascii>(registry, "ascii");
  AddFlink<Chr>(registry, "chr");
  AddFlink<Upper>(registry, "upper");
  AddFlink<Lower>(registry, "lower");
  AddFlink<IsAllDigits>(registry, "is_digit");
  AddFlink<IsAllLetters>(registry, "is_alpha");
  AddFlink<IsDecimal>(registry, "is_decimal");
}

}  // namespace freshet
