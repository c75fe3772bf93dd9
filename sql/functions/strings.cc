// Functions of text. Positions and lengths count characters, from 1. A result that is a part of an
// argument points into it.

#include <fmt/core.h>

#include <algorithm>

#include "sql/functions/ascii.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr size_t kMaxResultBytes = size_t{256} << 20;

char* AllocateResult(size_t bytes, Arena& arena) {
  if (bytes > kMaxResultBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded, "requested length too large")
        .WithDetail(fmt::format("A string can have at most {} bytes.", kMaxResultBytes));
  }
  return arena.Allocate(bytes);
}

// Returns the end of the copy.
char* Put(Text text, char* out) { return std::copy(text.begin(), text.end(), out); }

Text Concatenate(Text left, Text right, Arena& arena) {
  char* result = AllocateResult(left.size() + right.size(), arena);
  return {result, Put(right, Put(left, result))};
}

int32_t Length(Text text) noexcept { return static_cast<int32_t>(CountCharacters(text)); }
int32_t OctetLength(Text text) noexcept { return static_cast<int32_t>(text.size()); }
bool StartsWith(Text text, Text prefix) noexcept { return text.starts_with(prefix); }

template <char (*kConvert)(char)>
Text ChangeCase(Text text, Arena& arena) noexcept {
  char* result = arena.Allocate(text.size());
  return {result, std::transform(text.begin(), text.end(), result, kConvert)};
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
  if (count < 0) throw SqlError(SqlState::kSubstringError, "negative substring length not allowed");
  return SubstringFrom(Keep(text, int64_t{start} - 1 + count), start);
}

// Without these overloads, the pattern in substring(a FROM '1') would be read as a position.
Text SubstringByPattern(Text /*text*/, Text /*pattern*/) {
  throw SqlError(SqlState::kFeatureNotSupported,
                 "substring with a regular expression is not supported");
}

Text SubstringBySimilar(Text text, Text pattern, Text /*escape*/) {
  return SubstringByPattern(text, pattern);
}

int32_t Position(Text text, Text part) noexcept {
  const size_t offset = text.find(part);
  return offset == Text::npos ? 0 : Length({text.data(), offset}) + 1;
}

Text LastCharacter(Text text) {
  size_t start = text.size() - 1;
  while ((text[start] & 0xc0) == 0x80) --start;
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
Text TrimSpaces(Text text) noexcept {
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

int32_t FirstCodePoint(Text text) noexcept {
  if (text.empty()) return 0;
  const Text bytes = Keep(text, 1);
  if (bytes.size() == 1) return static_cast<uint8_t>(bytes[0]);
  int32_t code_point = bytes[0] & (0x7f >> bytes.size());
  for (size_t i = 1; i < bytes.size(); ++i) code_point = code_point << 6 | (bytes[i] & 0x3f);
  return code_point;
}

}  // namespace

void RegisterStringFunctions(FunctionRegistry& registry) {
  registry.Add<Concatenate>("||");
  for (const std::string_view name : {"length", "char_length", "character_length"})
    registry.Add<Length>(name);
  registry.Add<OctetLength>("octet_length");
  registry.Add<StartsWith>("starts_with");
  registry.Add<ChangeCase<ToAsciiUpper>>("upper");
  registry.Add<ChangeCase<ToAsciiLower>>("lower");
  registry.Add<Left>("left");
  registry.Add<Right>("right");
  for (const std::string_view name : {"substr", "substring"}) {
    registry.Add<SubstringFrom>(name);
    registry.Add<Substring>(name);
  }
  registry.Add<SubstringByPattern>("substring");
  registry.Add<SubstringBySimilar>("substring");
  registry.Add<Position>("position");
  registry.Add<Position>("strpos");
  registry.Add<TrimLeft>("ltrim");
  registry.Add<TrimSpaces<TrimLeft>>("ltrim");
  registry.Add<TrimRight>("rtrim");
  registry.Add<TrimSpaces<TrimRight>>("rtrim");
  registry.Add<TrimBoth>("btrim");
  registry.Add<TrimSpaces<TrimBoth>>("btrim");
  registry.Add<Replace>("replace");
  registry.Add<SplitPart>("split_part");
  registry.Add<Repeat>("repeat");
  registry.Add<Pad<Side::kLeft>>("lpad");
  registry.Add<PadWithSpaces<Side::kLeft>>("lpad");
  registry.Add<Pad<Side::kRight>>("rpad");
  registry.Add<PadWithSpaces<Side::kRight>>("rpad");
  registry.Add<FirstCodePoint>("ascii");
}

}  // namespace freshet
