// ksqlDB's functions of strings. Those that take BYTES too count bytes there, and otherwise
// characters.

#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "sql/functions/characters.h"
#include "sql/functions/families.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/map.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using MaybeText = std::optional<Text>;
using Cells = Scratch<CellListBuilder>;

template <TypeId kId>
struct Sequence {
  static int64_t Length(Text text) {
    return static_cast<int64_t>(kId == TypeId::kText ? CountCharacters(text) : text.size());
  }

  static Text First(Text text, int64_t count) {
    const auto size = static_cast<size_t>(std::max<int64_t>(count, 0));
    return kId == TypeId::kText ? FirstCharacters(text, size) : text.substr(0, size);
  }

  static Text Substring(Text text, int32_t start, int32_t count) noexcept {
    text.remove_prefix(First(text, start < 0 ? Length(text) + start : start - 1).size());
    return First(text, count);
  }

  template <bool kAtStart>
  static MaybeText Pad(Text text, int32_t length, Text padding, Arena& arena) {
    if (length < 0 || padding.empty()) return std::nullopt;
    const int64_t missing = length - Length(text);
    if (missing <= 0) return First(text, length);
    const int64_t repeats = missing / Length(padding);
    CheckResultSize(repeats * padding.size());
    std::string& result = ResultBuffer();
    if (!kAtStart) result += text;
    for (int64_t i = 0; i < repeats; ++i) result += padding;
    result += First(padding, missing % Length(padding));
    if (kAtStart) result += text;
    return KeepResult(result, arena);
  }

  static Array Split(Text text, Text delimiter, Arena& arena, Cells& parts) {
    while (true) {
      const size_t end = delimiter.empty() ? First(text, 1).size() : text.find(delimiter);
      parts.Add(text.substr(0, end));
      if (end >= text.size()) return MakeArray(parts, arena);
      text.remove_prefix(end + delimiter.size());
    }
  }
};

Text ConcatWith(Text separator, VariadicArgs parts, Arena& arena) {
  std::string& result = ResultBuffer();
  Text before;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].is_null()) continue;
    result.append(std::exchange(before, separator)).append(parts[i].Get<Text>());
    CheckResultSize(result.size());
  }
  return KeepResult(result, arena);
}

Text Concat(VariadicArgs parts, Arena& arena) { return ConcatWith("", parts, arena); }

Text Trim(Text text) noexcept {
  const auto is_blank = [](char byte) { return static_cast<uint8_t>(byte) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

utf8proc_int32_t CodePointOf(Text character) {
  return static_cast<utf8proc_int32_t>(FirstCodePoint(character));
}

Text Capitalize(Text text, Arena& arena) {
  std::string& result = ResultBuffer();
  for (bool starts_word = true; !text.empty();) {
    const Text character = TakeCharacter(text);
    const utf8proc_int32_t code = CodePointOf(character);
    AppendCharacter(starts_word ? utf8proc_toupper(code) : utf8proc_tolower(code), result);
    starts_word = IsSpace(character[0]);
  }
  return KeepResult(result, arena);
}

// Where the nth occurrence starts, counted from the character `from` on, or back if that is
// negative. Occurrences may overlap.
int32_t Instr(MaybeText text, MaybeText part, int32_t from, int32_t nth) noexcept {
  using Characters = Sequence<TypeId::kText>;
  if (!text || !part || nth < 1) return 0;
  const int64_t length = Characters::Length(*text);
  if (std::abs(int64_t{from}) > length) return 0;
  size_t at = 0;
  if (from >= 0) {
    at = text->find(*part, Characters::First(*text, from - 1).size());
    while (--nth > 0 && at != Text::npos) at = text->find(*part, at + 1);
  } else {
    at = Characters::First(*text, length + from + 1).rfind(*part);
    while (--nth > 0 && at != Text::npos) at = at == 0 ? Text::npos : text->rfind(*part, at - 1);
  }
  return at == Text::npos ? 0 : static_cast<int32_t>(CountCharacters(text->substr(0, at)) + 1);
}

MaybeText Elt(int32_t number, VariadicArgs choices) noexcept {
  if (number < 1 || std::cmp_greater(number, choices.size()) || choices[number - 1].is_null())
    return std::nullopt;
  return choices[number - 1].Get<Text>();
}

int32_t Field(MaybeText wanted, VariadicArgs choices) noexcept {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (!choices[i].is_null() && choices[i].Get<Text>() == wanted)
      return static_cast<int32_t>(i + 1);
  }
  return 0;
}

// Removes all up to and including the delimiter, and gives what came before that.
Text TakePart(Text& text, Text delimiter) {
  const Text part = text.substr(0, text.find(delimiter));
  text.remove_prefix(std::min(part.size() + delimiter.size(), text.size()));
  return part;
}

std::optional<Map> SplitToMap(Text text, Text between_entries, Text within_entry, Arena& arena,
                              Cells& cells) {
  if (between_entries.empty() || within_entry.empty() || between_entries == within_entry) return {};
  while (!text.empty()) {
    Text entry = TakePart(text, between_entries);
    if (entry.find(within_entry) == Text::npos) continue;
    cells.Add(TakePart(entry, within_entry));
    cells.Add(TakePart(entry, within_entry));
  }
  return MakeMap(cells, TypeId::kText, arena);
}

MaybeText CharacterOf(int32_t code, Arena& arena) {
  if (code < 0 || static_cast<char32_t>(code) > kMaxCodePoint) return std::nullopt;
  std::string& result = ResultBuffer();
  AppendCharacter(code, result);
  CheckValidText(result);
  return arena.Copy(result);
}

// Takes a backslash, a u and four hexadecimal digits.
std::optional<char32_t> TakeUtf16Unit(TextScanner& in) {
  if (!in.Take('\\') || !in.Take('u')) return std::nullopt;
  char32_t unit = 0;
  for (int i = 0; i < 4; ++i, in.Skip(1)) {
    if (HexDigitValue(in.Peek()) < 0) return std::nullopt;
    unit = unit * 16 + HexDigitValue(in.Peek());
  }
  return unit;
}

MaybeText CharactersOfEscapes(Text escapes, Arena& arena) {
  std::string& result = ResultBuffer();
  TextScanner in(escapes);
  do {
    std::optional<char32_t> code = TakeUtf16Unit(in);
    if (!code) return std::nullopt;
    if ((*code & 0xfc00) == 0xd800) {
      const char32_t low = TakeUtf16Unit(in).value_or(0);
      if ((low & 0xfc00) != 0xdc00) return std::nullopt;
      code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    }
    AppendCharacter(*code, result);
  } while (in.Peek() == '\\');
  CheckValidText(result);
  return KeepResult(result.append(in.rest()), arena);
}

// The first character of each stands in for a class of characters. NULL keeps that class.
struct Masks {
  MaybeText For(Text character) const {
    switch (utf8proc_category(CodePointOf(character))) {
      case UTF8PROC_CATEGORY_LU:
        return upper;
      case UTF8PROC_CATEGORY_LL:
        return lower;
      case UTF8PROC_CATEGORY_ND:
        return digit;
      default:
        return other;
    }
  }

  void Append(Text text, std::string& out) const {
    while (!text.empty()) {
      const Text character = TakeCharacter(text);
      const Text mask = For(character).value_or(character);
      if (mask.empty()) throw SqlError(SqlState::kInvalidParameterValue, "mask cannot be empty");
      out += FirstCharacters(mask, 1);
    }
  }

  MaybeText upper;
  MaybeText lower;
  MaybeText digit;
  MaybeText other;
};

// Parts the text `count` characters from one end, and masks one of the parts.
template <bool kCountsFromStart, bool kMasksStart>
Text MaskPart(Text text, int32_t count, MaybeText upper, MaybeText lower, MaybeText digit,
              MaybeText other, Arena& arena) {
  using Characters = Sequence<TypeId::kText>;
  if (count < 0)
    throw SqlError(SqlState::kInvalidParameterValue, "number of characters cannot be negative");
  const Text start =
      Characters::First(text, kCountsFromStart ? count : Characters::Length(text) - count);
  const Masks masks{upper, lower, digit, other};
  std::string& result = ResultBuffer();
  (kMasksStart ? masks : Masks()).Append(start, result);
  (kMasksStart ? Masks() : masks).Append(text.substr(start.size()), result);
  return KeepResult(result, arena);
}

Text Mask(Text text, MaybeText upper, MaybeText lower, MaybeText digit, MaybeText other,
          Arena& arena) {
  return MaskPart<true, false>(text, 0, upper, lower, digit, other, arena);
}

template <TypeId kId>
void RegisterForSequence(FunctionRegistry& registry) {
  using Of = Sequence<kId>;
  constexpr TypeId kInt32 = TypeId::kInt32;
  AddKsqlAs<Of::Substring>(registry, "substring", {kId, kInt32, kInt32}, kId)
      .Defaults({"2147483647"});
  AddKsqlAs<Of::template Pad<true>>(registry, "lpad", {kId, kInt32, kId}, kId);
  AddKsqlAs<Of::template Pad<false>>(registry, "rpad", {kId, kInt32, kId}, kId);
  AddKsqlAs<Of::Split>(registry, "split", {kId, kId}, ArrayType(kId));
  AddKsqlAs<Concat>(registry, "concat", {kId}, kId);
  AddKsqlAs<ConcatWith>(registry, "concat_ws", {kId, kId}, kId);
}

}  // namespace

void RegisterKsqlStrings(FunctionRegistry& registry) {
  using enum TypeId;
  RegisterForSequence<kText>(registry);
  RegisterForSequence<kBytea>(registry);
  AddKsql<Trim>(registry, "trim");
  AddKsql<Capitalize>(registry, "initcap");
  AddKsql<Instr>(registry, "instr").Defaults({"1", "1"});
  AddKsqlAs<Elt>(registry, "elt", {kInt32, kText}, kText);
  AddKsqlAs<Field>(registry, "field", {kText, kText}, kInt32);
  AddKsqlAs<SplitToMap>(registry, "split_to_map", {kText, kText, kText}, MapType(kText, kText));
  AddKsql<CharacterOf>(registry, "chr");
  AddKsql<CharactersOfEscapes>(registry, "chr");

  const std::initializer_list<Text> masks = {"X", "x", "n", "-"};
  AddKsql<Mask>(registry, "mask").Defaults(masks);
  AddKsql<MaskPart<true, true>>(registry, "mask_left").Defaults(masks);
  AddKsql<MaskPart<true, false>>(registry, "mask_keep_left").Defaults(masks);
  AddKsql<MaskPart<false, false>>(registry, "mask_right").Defaults(masks);
  AddKsql<MaskPart<false, true>>(registry, "mask_keep_right").Defaults(masks);
}

}  // namespace freshet
