// Functions of text. Positions and lengths count characters, from 1. A result that is a part of an
// argument points into it.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

// Returns the end of the copy.
char* Put(Text text, char* out) { return std::copy(text.begin(), text.end(), out); }

Text Concatenate(Text left, Text right, Arena& arena) {
  char* result = AllocateResult(left.size() + right.size(), arena);
  return {result, Put(right, Put(left, result))};
}

int32_t Length(Text text) noexcept { return static_cast<int32_t>(CountCharacters(text)); }
int32_t OctetLength(Text text) noexcept { return static_cast<int32_t>(text.size()); }
int32_t BitLength(Text text) { return BitsIn(text); }
int32_t LengthOfChar(Char text) noexcept { return Length(text.trimmed()); }
bool StartsWith(Text text, Text prefix) noexcept { return text.starts_with(prefix); }

template <char (*kConvert)(char)>
Text ChangeCase(Text text, Arena& arena) noexcept {
  char* result = arena.Allocate(text.size());
  return {result, std::transform(text.begin(), text.end(), result, kConvert)};
}

Text CapitalizeWords(Text text, Arena& arena) noexcept {
  char* result = arena.Allocate(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const bool in_word = i > 0 && (IsLetter(text[i - 1]) || IsDigit(text[i - 1]));
    result[i] = in_word ? ToAsciiLower(text[i]) : ToAsciiUpper(text[i]);
  }
  return {result, text.size()};
}

Text Reverse(Text text, Arena& arena) noexcept {
  const size_t size = text.size();
  char* result = arena.Allocate(size);
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    Put(character, result + text.size());
  }
  return {result, size};
}

// Both take a negative count for none.
Text Keep(Text text, int64_t count) { return FirstCharacters(text, std::max<int64_t>(count, 0)); }
Text Drop(Text text, int64_t count) {
  text.remove_prefix(Keep(text, count).size());
  return text;
}

Text Left(Text text, int32_t count) noexcept {
  return Keep(text, count >= 0 ? count : int64_t{Length(text)} + count);
}

Text Right(Text text, int32_t count) noexcept {
  return Drop(text, count >= 0 ? int64_t{Length(text)} - count : -int64_t{count});
}

Text SubstringFrom(Text text, int32_t start) noexcept { return Drop(text, int64_t{start} - 1); }

Text Substring(Text text, int32_t start, int32_t count) {
  if (count < 0) ThrowNegativeSubstringLength();
  return SubstringFrom(Keep(text, int64_t{start} - 1 + count), start);
}

Text Overlay(Text text, Text part, int32_t start, int32_t count, Arena& arena) {
  const Text before = Keep(text, int64_t{start} - 1);
  const Text after = SubstringFrom(text, OverlayEnd(start, count));
  char* result = AllocateResult(before.size() + part.size() + after.size(), arena);
  return {result, Put(after, Put(part, Put(before, result)))};
}

Text OverlayWhole(Text text, Text part, int32_t start, Arena& arena) {
  return Overlay(text, part, start, Length(part), arena);
}

int32_t Position(Text text, Text part) noexcept {
  const size_t offset = text.find(part);
  return offset == Text::npos ? 0 : Length({text.data(), offset}) + 1;
}

Text LastCharacter(Text text) {
  size_t start = text.size() - 1;
  while (IsContinuationByte(text[start])) --start;
  text.remove_prefix(start);
  return text;
}

// A search by bytes finds only whole characters, since none of UTF-8's is a part of another.
Text TrimLeft(Text text, Text characters) noexcept {
  while (!text.empty() && characters.find(Keep(text, 1)) != Text::npos) text = Drop(text, 1);
  return text;
}

Text TrimRight(Text text, Text characters) noexcept {
  while (!text.empty() && characters.find(LastCharacter(text)) != Text::npos)
    text.remove_suffix(LastCharacter(text).size());
  return text;
}

Text TrimBoth(Text text, Text characters) noexcept {
  return TrimRight(TrimLeft(text, characters), characters);
}

template <Text (*kTrim)(Text, Text) noexcept>
Text TrimBlanks(Text text) noexcept {
  return kTrim(text, " ");
}

// Of a part that is not empty, without overlaps.
size_t CountOccurrences(Text text, Text part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != Text::npos; at = text.find(part, at + part.size()))
    ++count;
  return count;
}

Text Replace(Text text, Text from, Text to, Arena& arena) {
  const size_t count = from.empty() ? 0 : CountOccurrences(text, from);
  if (count == 0) return text;
  char* result = AllocateResult(text.size() - count * from.size() + count * to.size(), arena);
  char* end = result;
  for (size_t i = 0; i < count; ++i) {
    const size_t at = text.find(from);
    end = Put(to, Put(text.substr(0, at), end));
    text.remove_prefix(at + from.size());
  }
  return {result, Put(text, end)};
}

Text Translate(Text text, Text from, Text to, Arena& arena) {
  std::string& result = ResultBuffer();
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    const int32_t place = Position(from, character);
    result += place == 0 ? character : Keep(SubstringFrom(to, place), 1);
  }
  return KeepResult(result, arena);
}

Text SplitPart(Text text, Text delimiter, int32_t field) {
  if (field == 0)
    throw SqlError(SqlState::kInvalidParameterValue, "field position must not be zero");
  if (delimiter.empty()) return field == 1 || field == -1 ? text : "";
  int64_t skipped = int64_t{field} - 1;
  if (field < 0) skipped = static_cast<int64_t>(CountOccurrences(text, delimiter)) + 1 + field;
  if (skipped < 0) return "";
  for (; skipped > 0; --skipped) {
    const size_t at = text.find(delimiter);
    if (at == Text::npos) return "";
    text.remove_prefix(at + delimiter.size());
  }
  return text.substr(0, text.find(delimiter));
}

// Without a delimiter, each character is a field. A field that equals `null_text` is NULL.
template <typename List>
List Split(Text text, std::optional<Text> delimiter, std::optional<Text> null_text, Arena& arena,
           Scratch<CellListBuilder>& fields) {
  const auto add = [&](Text field) { fields.Add(field == null_text ? Cell() : field); };
  if (!delimiter) {
    while (!text.empty()) add(TakeCharacter(text));
  } else if (!text.empty()) {
    for (size_t at = 0; !delimiter->empty() && (at = text.find(*delimiter)) != Text::npos;) {
      add(text.substr(0, at));
      text.remove_prefix(at + delimiter->size());
    }
    add(text);
  }
  return MakeArray(fields, arena);
}

template <typename List>
List SplitWithoutNulls(Text text, std::optional<Text> delimiter, Arena& arena,
                       Scratch<CellListBuilder>& fields) {
  return Split<List>(text, delimiter, std::nullopt, arena, fields);
}

char* PutRepeated(Text text, size_t count, char* out) {
  for (size_t i = 0; i < count; ++i) out = Put(text, out);
  return out;
}

Text Repeat(Text text, int32_t count, Arena& arena) {
  if (count <= 0 || text.empty()) return "";
  char* result = AllocateResult(text.size() * static_cast<size_t>(count), arena);
  return {result, PutRepeated(text, count, result)};
}

enum class Side : uint8_t { kLeft, kRight };

template <Side kSide>
Text Pad(Text text, int32_t length, Text fill, Arena& arena) {
  const int64_t missing = int64_t{length} - Length(text);
  if (missing <= 0 || fill.empty()) return Keep(text, length);
  const size_t repeats = missing / Length(fill);
  const Text rest = Keep(fill, missing % Length(fill));
  char* result = AllocateResult(text.size() + repeats * fill.size() + rest.size(), arena);
  char* end = kSide == Side::kRight ? Put(text, result) : result;
  end = Put(rest, PutRepeated(fill, repeats, end));
  return {result, kSide == Side::kLeft ? Put(text, end) : end};
}

template <Side kSide>
Text PadWithSpaces(Text text, int32_t length, Arena& arena) {
  return Pad<kSide>(text, length, " ", arena);
}

int32_t Ascii(Text text) noexcept { return static_cast<int32_t>(FirstCodePoint(text)); }

Text Chr(int32_t code, Arena& arena) {
  if (code < 0)
    throw SqlError(SqlState::kInvalidParameterValue, "character number must be positive");
  if (code == 0) throw SqlError(SqlState::kProgramLimitExceeded, "null character not permitted");
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (is_surrogate || static_cast<char32_t>(code) > kMaxCodePoint) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("requested character {} for encoding: {}",
                               is_surrogate ? "not valid" : "too large", code));
  }
  std::string character;
  AppendCharacter(code, character);
  return arena.Copy(character);
}

template <typename T>
Text ToHex(T value, Arena& arena) noexcept {
  char digits[2 * sizeof(T)];
  const auto bits = static_cast<std::make_unsigned_t<T>>(value);
  return arena.Copy({digits, std::to_chars(digits, std::end(digits), bits, 16).ptr});
}

}  // namespace

void RegisterStringFunctions(FunctionRegistry& registry) {
  registry.Add<Concatenate>("||");
  for (const std::string_view name : {"length", "char_length", "character_length"}) {
    registry.Add<Length>(name);
    registry.Add<LengthOfChar>(name);
  }
  registry.Add<BitLength>("bit_length");
  registry.AddAs<OctetLength>("octet_length", {TypeId::kChar}, TypeId::kInt32);
  registry.Add<OctetLength>("octet_length");
  for (const std::string_view name : {"^@", "starts_with"}) registry.Add<StartsWith>(name);
  registry.Add<ChangeCase<ToAsciiUpper>>("upper");
  registry.Add<ChangeCase<ToAsciiLower>>("lower");
  registry.Add<CapitalizeWords>("initcap");
  registry.Add<Reverse>("reverse");
  registry.Add<Left>("left");
  registry.Add<Right>("right");
  for (const std::string_view name : {"substr", "substring"}) {
    registry.Add<SubstringFrom>(name);
    registry.Add<Substring>(name);
  }
  registry.Add<Overlay>("overlay");
  registry.Add<OverlayWhole>("overlay");
  registry.Add<Position>("position");
  registry.Add<Position>("strpos");
  registry.Add<TrimLeft>("ltrim");
  registry.Add<TrimBlanks<TrimLeft>>("ltrim");
  registry.Add<TrimRight>("rtrim");
  registry.Add<TrimBlanks<TrimRight>>("rtrim");
  registry.Add<TrimBoth>("btrim");
  registry.Add<TrimBlanks<TrimBoth>>("btrim");
  registry.Add<Replace>("replace");
  registry.Add<Translate>("translate");
  registry.Add<SplitPart>("split_part");
  registry.Add<Split<ArrayOf<Text>>>("string_to_array");
  registry.Add<SplitWithoutNulls<ArrayOf<Text>>>("string_to_array");
  registry.Add<Split<SetOf<Text>>>("string_to_table");
  registry.Add<SplitWithoutNulls<SetOf<Text>>>("string_to_table");
  registry.Add<Repeat>("repeat");
  registry.Add<Pad<Side::kLeft>>("lpad");
  registry.Add<PadWithSpaces<Side::kLeft>>("lpad");
  registry.Add<Pad<Side::kRight>>("rpad");
  registry.Add<PadWithSpaces<Side::kRight>>("rpad");
  registry.Add<Ascii>("ascii");
  registry.Add<Chr>("chr");
  registry.Add<ToHex<int32_t>>("to_hex");
  registry.Add<ToHex<int64_t>>("to_hex");
}

}  // namespace freshet
